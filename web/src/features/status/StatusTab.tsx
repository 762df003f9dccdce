import { type Connection, formatDuration, referenceTo, type Schedule, type Status } from '@towline/shared';
import './status.css';
import type { ReactNode } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { useSession } from '../../api/session.ts';
import { Button } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { describeConnectionProblem } from '../../ui/connection-state.ts';
import { capitalize, dayOf, formatCount, formatDateTime, formatList } from '../../ui/format.ts';
import { ErrorNotice, Notice } from '../../ui/Notice.tsx';
import { ALERTS_HREF, expectedFileHref, pageHref, scheduleHref } from '../../ui/route.ts';
import { Section } from '../../ui/Section.tsx';
import { zoneOf } from '../../ui/timing.ts';
import { FeedGrid } from './FeedGrid.tsx';

const POLLING_OPTIONS = { refetchInterval: 3000 };
const MAX_NAMES_SHOWN = 10;

/** What each of the server's loops does. */
const LOOP_TASKS: Record<string, string> = {
  worker: 'transferring files',
  scheduler: 'running schedules',
  checker: 'checking expected files',
  alerts: 'sending alerts',
};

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
  const isAdmin = useSession()?.user?.admin;
  const accepting = useApiMutation('acceptClock', 'status');
  const accept = (): unknown =>
    askToConfirm({
      title: 'Continue with the clock’s current time?',
      text: `Every run and deadline between now and ${formatDateTime(until)} will happen again, so files may be delivered a second time.`,
      submitLabel: 'Continue',
      danger: true,
      run: () => accepting.mutateAsync({}),
    });
  return (
    <Notice tone="bad">
      <div className="cluster spread">
        <span>
          The server’s clock has moved backwards. Schedules and expected files are paused until the clock is corrected
          or reaches {formatDateTime(until)} again.
        </span>
        {isAdmin && <Button onClick={accept}>The clock is correct</Button>}
      </div>
    </Notice>
  );
}

/** Returns why a schedule needs attention (it is failing, or its next run will fail), or null if it needs none. */
function describeScheduleProblem(schedule: Schedule): string | null {
  const { failing, problem, nextRunAt } = schedule;
  if (!nextRunAt) return null;
  if (problem || !failing) return problem;
  const outcome = failing.state === 'failed' ? 'failed' : 'found no file';
  return `The run of ${formatDateTime(failing.dueAt, zoneOf(schedule))} ${outcome}. ${failing.note ?? ''}`;
}

function ProblemNotices({ status, connections }: { status: Status; connections: Connection[] }): ReactNode {
  const missingFeeds = status.feeds
    .filter((feed) => feed.status === 'missing')
    .sort((a, b) => Number(Boolean(a.acknowledged)) - Number(Boolean(b.acknowledged)));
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
          The server has stopped {formatList(stoppedLoops.map(({ name }) => LOOP_TASKS[name] ?? name))}, so this page
          may be out of date. See the server’s log for the cause.
        </Notice>
      )}
      {missingFeeds.slice(0, MAX_NAMES_SHOWN).map(({ id, name, team, acknowledged }) => (
        <Notice key={id} tone={acknowledged ? 'warn' : 'bad'}>
          <a href={expectedFileHref(id)}>Expected file “{name}”</a>
          {team && ` of the team ${team}`} is missing. {acknowledged && `Acknowledged by ${acknowledged.by}.`}
        </Notice>
      ))}
      {missingFeeds.length > MAX_NAMES_SHOWN && (
        <Notice tone="bad">
          And{' '}
          <a href={pageHref('expected-files')}>
            {formatCount(missingFeeds.length - MAX_NAMES_SHOWN, 'other missing file')}
          </a>
          .
        </Notice>
      )}
      {problemSchedules.slice(0, MAX_NAMES_SHOWN).map((schedule) => (
        <Notice key={schedule.id} tone="bad">
          <a href={scheduleHref(schedule.id)}>Schedule “{schedule.name}”</a>: {describeScheduleProblem(schedule)}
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
          Alerts cannot be sent to <a href={ALERTS_HREF}>the channel “{name}”</a>. {reason}
        </Notice>
      ))}
    </>
  );
}

export function StatusTab(): ReactNode {
  const { data: status, error } = useApiQuery('status', { query: { today: dayOf() } }, POLLING_OPTIONS);
  const connections = useApiQuery('listConnections', {}, POLLING_OPTIONS).data?.items ?? [];
  const counts = useSession()?.counts;
  if (!status) return <ErrorNotice error={error} />;
  const { queue, loops, feeds } = status;
  const isLoopUsed: Record<string, boolean> = { scheduler: Boolean(counts?.schedules), checker: feeds.length > 0 };
  const errorBadge = (label: string): ReactNode => <span className="badge bad">{label}</span>;

  return (
    <>
      <ErrorNotice error={error} />
      <ProblemNotices status={status} connections={connections} />
      {feeds.length > 0 && (
        <Section title="Expected files by day" description="Each row uses the days of its own time zone.">
          <FeedGrid status={status} />
        </Section>
      )}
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
          <Section title="Last successful use">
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
        <Section title="Server">
          <StatList
            rows={loops
              .filter(({ name, healthy }) => isLoopUsed[name] !== false || !healthy)
              .map(({ name, healthy }) => [
                capitalize(LOOP_TASKS[name] ?? name),
                healthy ? <span className="badge good">Working</span> : errorBadge('Stopped'),
              ])}
          />
        </Section>
      </div>
    </>
  );
}
