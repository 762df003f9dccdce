import { type Connection, formatDuration, referenceTo, type Schedule, type Status } from '@towline/shared';
import { AcknowledgeButton, acknowledgementOf } from '../../ui/Acknowledgement.tsx';
import './status.css';
import { type ReactNode, useState } from 'react';
import { useChange, useReply } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { troubleOf } from '../../ui/connection-state.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatMoment, localDay } from '../../ui/format.ts';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { hrefOf } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { FeedGrid } from './FeedGrid.tsx';

const LIVE = { refetchInterval: 3000 };
const MAX_NAMED = 10;

function ago(iso: string): string {
  return formatDuration(Date.now() - Date.parse(iso));
}

function Facts({ rows }: { rows: [name: string, value: ReactNode][] }): ReactNode {
  return (
    <ul className="rows">
      {rows.map(([name, value]) => (
        <li key={name}>
          <span className="grow">{name}</span>
          <span className="quiet">{value}</span>
        </li>
      ))}
    </ul>
  );
}

function ClockNotice({ until }: { until: string }): ReactNode {
  const isAdmin = useReply('session', {}).data?.user?.admin;
  const [asking, setAsking] = useState(false);
  const accepting = useChange('acceptClock', 'status');
  return (
    <Notice tone="bad">
      <div className="cluster spread">
        <span>
          The server’s clock has gone back. Feeds and schedules wait until it is put right, or shows{' '}
          {formatMoment(until)} again.
        </span>
        {isAdmin && <Button onClick={() => setAsking(true)}>The clock is right</Button>}
      </div>
      {asking && (
        <FormDialog
          title="Go on from the clock’s time?"
          submitLabel="Go on"
          danger
          onClose={() => setAsking(false)}
          onSubmit={() => accepting.mutateAsync({})}
        >
          <p>
            Every run and deadline between now and {formatMoment(until)} then happens again, and files may be delivered
            a second time.
          </p>
        </FormDialog>
      )}
    </Notice>
  );
}

/** Why a schedule needs attention: it is failing, or its next run will fail. */
function faultOf({ failing, problem, nextRunAt }: Schedule): string | null {
  if (!nextRunAt) return null;
  if (problem || !failing) return problem;
  const ending = failing.state === 'failed' ? 'failed' : 'found nothing';
  return `Its run of ${formatMoment(failing.dueAt)} ${ending}. ${failing.note ?? ''}`;
}

function Verdict({ status, connections }: { status: Status; connections: Connection[] }): ReactNode {
  const allMissing = status.feeds
    .filter((feed) => feed.status === 'missing')
    .sort((a, b) => Number(Boolean(a.acknowledged)) - Number(Boolean(b.acknowledged)));
  const ofTeams = allMissing.filter(({ team }) => team).slice(0, MAX_NAMED);
  const missing = allMissing.filter((feed) => !ofTeams.includes(feed));
  const stopped = status.loops.filter(({ healthy }) => !healthy);
  const failing = useReply('listChannels', {}, LIVE).data?.items.filter((channel) => channel.failing) ?? [];
  const schedules = useReply('listSchedules', {}, LIVE).data?.items.filter(faultOf) ?? [];
  return (
    <>
      {status.clockBehindUntil && <ClockNotice until={status.clockBehindUntil} />}
      {stopped.length > 0 && !status.clockBehindUntil && (
        <Notice tone="bad">
          Towline’s {stopped.map(({ name }) => name).join(' and ')} has stopped, so this page may be out of date. See
          the server’s log.
        </Notice>
      )}
      {ofTeams.map((feed) => (
        <Notice key={feed.id} tone={feed.acknowledged ? 'warn' : 'bad'}>
          <div className="cluster spread">
            <span className="grow">
              <a href={hrefOf('status', { tab: 'feeds' })}>Feed “{feed.name}”</a> of {feed.team} is missing.{' '}
              {acknowledgementOf(feed)}
            </span>
            <AcknowledgeButton feed={feed} />
          </div>
        </Notice>
      ))}
      {missing.length > 0 && (
        <Notice tone="bad">
          {formatCount(missing.length, 'feed')} missing:{' '}
          {missing
            .slice(0, MAX_NAMED)
            .map(({ name }) => name)
            .join(', ')}
          .
        </Notice>
      )}
      {schedules.slice(0, MAX_NAMED).map((schedule) => (
        <Notice key={schedule.id} tone="bad">
          <a href={hrefOf('status', { tab: 'schedules' })}>Schedule “{schedule.name}”</a>: {faultOf(schedule)}
        </Notice>
      ))}
      {schedules.length > MAX_NAMED && (
        <Notice tone="bad">And {formatCount(schedules.length - MAX_NAMED, 'other schedule')}.</Notice>
      )}
      {connections.filter(troubleOf).map((connection) => (
        <Notice key={connection.id} tone="bad">
          <a href={hrefOf('connections')}>Connection “{connection.name}”</a>: {troubleOf(connection)?.message}
        </Notice>
      ))}
      {failing.map(({ id, name, failing: reason }) => (
        <Notice key={id} tone="warn">
          Alerts are not reaching “{name}”. {reason}
        </Notice>
      ))}
    </>
  );
}

export function StatusTab(): ReactNode {
  const { data: status, error } = useReply('status', { query: { today: localDay() } }, LIVE);
  const connections = useReply('listConnections', {}, LIVE).data?.items ?? [];
  if (!status) return <ErrorNotice error={error} />;
  const { queue, loops, feeds } = status;
  const bad = (word: string): ReactNode => <span className="badge bad">{word}</span>;

  return (
    <>
      <ErrorNotice error={error} />
      <Verdict status={status} connections={connections} />
      <Section title="Feeds by day" about={feeds.length > 0 && 'The days are those of each feed’s own time zone.'}>
        {feeds.length > 0 ? (
          <FeedGrid status={status} />
        ) : (
          <p className="quiet">
            Nothing is expected yet. <a href={hrefOf('status', { tab: 'feeds' })}>Add a feed</a>, and Towline tells you
            when its file does not come.
          </p>
        )}
      </Section>
      <div className="columns status-cards">
        <Section title="Queue">
          <Facts
            rows={[
              ['Running', queue.running.toLocaleString()],
              ['Waiting', queue.waiting.toLocaleString()],
              ['Longest wait', queue.oldestAt ? ago(queue.oldestAt) : 'None'],
            ]}
          />
        </Section>
        {connections.length > 0 && (
          <Section title="Last success">
            <Facts
              rows={connections.map((connection) => {
                const [name, { lastSuccessAt }, trouble] = [referenceTo(connection), connection, troubleOf(connection)];
                return [name, trouble ? bad(trouble.word) : lastSuccessAt ? formatMoment(lastSuccessAt) : 'Never'];
              })}
            />
          </Section>
        )}
        <Section title="Last round">
          <Facts
            rows={loops.map(({ name, healthy, lastRoundAt }) => [
              name.replace(/^./, (first) => first.toUpperCase()),
              !healthy ? bad('Stopped') : lastRoundAt ? `${ago(lastRoundAt)} ago` : 'Starting',
            ])}
          />
        </Section>
      </div>
    </>
  );
}
