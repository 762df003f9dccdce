import { type Connection, formatDuration, referenceTo, type Schedule, type Status } from '@towline/shared';
import { AcknowledgeButton, describeAcknowledgement } from '../../ui/Acknowledgement.tsx';
import './status.css';
import { type ReactNode, useState } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { describeConnectionProblem } from '../../ui/connection-state.ts';
import { FormDialog } from '../../ui/Dialog.tsx';
import { formatCount, formatDateTime, localToday } from '../../ui/format.ts';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { pageHref } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { FeedGrid } from './FeedGrid.tsx';

const POLLING_OPTIONS = { refetchInterval: 3000 };
const MAX_NAMES_SHOWN = 10;

function formatTimeSince(iso: string): string {
  return formatDuration(Date.now() - Date.parse(iso));
}

function StatList({ rows }: { rows: [name: string, value: ReactNode][] }): ReactNode {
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
  const isAdmin = useApiQuery('session', {}).data?.user?.admin;
  const [isConfirming, setIsConfirming] = useState(false);
  const accepting = useApiMutation('acceptClock', 'status');
  return (
    <Notice tone="bad">
      <div className="cluster spread">
        <span>
          The server’s clock has gone back. Feeds and schedules wait until it is put right, or shows{' '}
          {formatDateTime(until)} again.
        </span>
        {isAdmin && <Button onClick={() => setIsConfirming(true)}>The clock is right</Button>}
      </div>
      {isConfirming && (
        <FormDialog
          title="Go on from the clock’s time?"
          submitLabel="Go on"
          danger
          onClose={() => setIsConfirming(false)}
          onSubmit={() => accepting.mutateAsync({})}
        >
          <p>
            Every run and deadline between now and {formatDateTime(until)} then happens again, and files may be
            delivered a second time.
          </p>
        </FormDialog>
      )}
    </Notice>
  );
}

/** Returns why a schedule needs attention (it is failing, or its next run will fail), or null if it needs none. */
function describeScheduleProblem({ failing, problem, nextRunAt }: Schedule): string | null {
  if (!nextRunAt) return null;
  if (problem || !failing) return problem;
  const outcome = failing.state === 'failed' ? 'failed' : 'found nothing';
  return `Its run of ${formatDateTime(failing.dueAt)} ${outcome}. ${failing.note ?? ''}`;
}

function ProblemNotices({ status, connections }: { status: Status; connections: Connection[] }): ReactNode {
  const allMissing = status.feeds
    .filter((feed) => feed.status === 'missing')
    .sort((a, b) => Number(Boolean(a.acknowledged)) - Number(Boolean(b.acknowledged)));
  const missingTeamFeeds = allMissing.filter(({ team }) => team).slice(0, MAX_NAMES_SHOWN);
  const otherMissingFeeds = allMissing.filter((feed) => !missingTeamFeeds.includes(feed));
  const stoppedLoops = status.loops.filter(({ healthy }) => !healthy);
  const failingChannels =
    useApiQuery('listChannels', {}, POLLING_OPTIONS).data?.items.filter((channel) => channel.failing) ?? [];
  const problemSchedules =
    useApiQuery('listSchedules', {}, POLLING_OPTIONS).data?.items.filter(describeScheduleProblem) ?? [];
  return (
    <>
      {status.clockBehindUntil && <ClockNotice until={status.clockBehindUntil} />}
      {stoppedLoops.length > 0 && !status.clockBehindUntil && (
        <Notice tone="bad">
          Towline’s {stoppedLoops.map(({ name }) => name).join(' and ')} has stopped, so this page may be out of date.
          See the server’s log.
        </Notice>
      )}
      {missingTeamFeeds.map((feed) => (
        <Notice key={feed.id} tone={feed.acknowledged ? 'warn' : 'bad'}>
          <div className="cluster spread">
            <span className="grow">
              <a href={pageHref('status', { tab: 'feeds' })}>Feed “{feed.name}”</a> of {feed.team} is missing.{' '}
              {describeAcknowledgement(feed)}
            </span>
            <AcknowledgeButton feed={feed} />
          </div>
        </Notice>
      ))}
      {otherMissingFeeds.length > 0 && (
        <Notice tone="bad">
          {formatCount(otherMissingFeeds.length, 'feed')} missing:{' '}
          {otherMissingFeeds
            .slice(0, MAX_NAMES_SHOWN)
            .map(({ name }) => name)
            .join(', ')}
          .
        </Notice>
      )}
      {problemSchedules.slice(0, MAX_NAMES_SHOWN).map((schedule) => (
        <Notice key={schedule.id} tone="bad">
          <a href={pageHref('status', { tab: 'schedules' })}>Schedule “{schedule.name}”</a>:{' '}
          {describeScheduleProblem(schedule)}
        </Notice>
      ))}
      {problemSchedules.length > MAX_NAMES_SHOWN && (
        <Notice tone="bad">And {formatCount(problemSchedules.length - MAX_NAMES_SHOWN, 'other schedule')}.</Notice>
      )}
      {connections.filter(describeConnectionProblem).map((connection) => (
        <Notice key={connection.id} tone="bad">
          <a href={pageHref('connections')}>Connection “{connection.name}”</a>:{' '}
          {describeConnectionProblem(connection)?.message}
        </Notice>
      ))}
      {failingChannels.map(({ id, name, failing: reason }) => (
        <Notice key={id} tone="warn">
          Alerts are not reaching “{name}”. {reason}
        </Notice>
      ))}
    </>
  );
}

export function StatusTab(): ReactNode {
  const { data: status, error } = useApiQuery('status', { query: { today: localToday() } }, POLLING_OPTIONS);
  const connections = useApiQuery('listConnections', {}, POLLING_OPTIONS).data?.items ?? [];
  if (!status) return <ErrorNotice error={error} />;
  const { queue, loops, feeds } = status;
  const errorBadge = (label: string): ReactNode => <span className="badge bad">{label}</span>;

  return (
    <>
      <ErrorNotice error={error} />
      <ProblemNotices status={status} connections={connections} />
      <Section
        title="Feeds by day"
        description={feeds.length > 0 && 'The days are those of each feed’s own time zone.'}
      >
        {feeds.length > 0 ? (
          <FeedGrid status={status} />
        ) : (
          <p className="quiet">
            Nothing is expected yet. <a href={pageHref('status', { tab: 'feeds' })}>Add a feed</a>, and Towline tells
            you when its file does not come.
          </p>
        )}
      </Section>
      <div className="columns status-cards">
        <Section title="Queue">
          <StatList
            rows={[
              ['Running', queue.running.toLocaleString()],
              ['Waiting', queue.waiting.toLocaleString()],
              ['Longest wait', queue.oldestAt ? formatTimeSince(queue.oldestAt) : 'None'],
            ]}
          />
        </Section>
        {connections.length > 0 && (
          <Section title="Last success">
            <StatList
              rows={connections.map((connection) => {
                const [name, { lastSuccessAt }, problem] = [
                  referenceTo(connection),
                  connection,
                  describeConnectionProblem(connection),
                ];
                return [
                  name,
                  problem ? errorBadge(problem.label) : lastSuccessAt ? formatDateTime(lastSuccessAt) : 'Never',
                ];
              })}
            />
          </Section>
        )}
        <Section title="Last round">
          <StatList
            rows={loops.map(({ name, healthy, lastRoundAt }) => [
              name.replace(/^./, (first) => first.toUpperCase()),
              !healthy ? errorBadge('Stopped') : lastRoundAt ? `${formatTimeSince(lastRoundAt)} ago` : 'Starting',
            ])}
          />
        </Section>
      </div>
    </>
  );
}
