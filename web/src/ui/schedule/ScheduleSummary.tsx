import { formatLocation, type Run, type Schedule } from '@towline/shared';
import type { ReactNode } from 'react';
import { capitalize, formatCount, formatDateTime, joinDetails } from '../format.ts';
import type { Tone } from '../Notice.tsx';
import { describeDuration, describeInterval, describeTiming, zoneOf } from '../timing.ts';

const RUN_STATES: Record<Run['state'], [string, Tone]> = {
  waiting: ['Checking for files', 'busy'],
  fetching: ['Transferring', 'busy'],
  done: ['Done', 'good'],
  unchanged: ['Nothing new', 'good'],
  nothing: ['No file found', 'warn'],
  failed: ['Failed', 'bad'],
  merged: ['Merged into the next run', 'idle'],
  cancelled: ['Cancelled', 'idle'],
};

export function RunBadge({ run }: { run: Pick<Run, 'state'> }): ReactNode {
  const [label, tone] = RUN_STATES[run.state];
  return <span className={`badge ${tone}`}>{label}</span>;
}

/** Describes the state of a schedule: disabled, or the result of its last failed or latest run. */
export function ScheduleBadge({ schedule: { enabled, failing, lastRun } }: { schedule: Schedule }): ReactNode {
  const run = failing ?? lastRun;
  return enabled ? run && <RunBadge run={run} /> : <span className="badge idle">Disabled</span>;
}

export function describeRunFiles({ follow, from }: Schedule, { state, files }: Run): string | null {
  return state === 'done' ? formatCount(files, follow || from ? 'new file' : 'file') : null;
}

/** Returns the run's note. For a run that waits for files, says how long it waits. */
export function describeRunNote(
  { askEvery, waitFor, settle }: Schedule,
  { state, note, isSettling }: Run,
): string | null {
  if (isSettling)
    return `Towline has found new files, and will fetch each file once it has been unchanged for ${describeDuration(settle)}.`;
  if (state !== 'waiting' || waitFor === '0s') return note;
  return `${note ?? 'No new file is ready yet.'} Towline checks again ${describeInterval(askEvery)}, for up to ${describeDuration(waitFor)}.`;
}

function describeSource(schedule: Schedule): string {
  const { url, from, fromFolder, pattern, follow } = schedule;
  if (url) return `${follow ? 'Follows' : 'Downloads'} ${url}`;
  const files = pattern === '*' ? 'new files' : `new ${pattern} files`;
  return `Fetches ${files} from ${formatLocation(from, fromFolder)}`;
}

/** Says what a schedule fetches, where the files go, and when it runs. All times are in the schedule's time zone. */
export function ScheduleSummary({ schedule }: { schedule: Schedule }): ReactNode {
  const { nextRunAt, lastRun, destination, folder, keepLast, problem, failing } = schedule;
  const lastFiles = lastRun && describeRunFiles(schedule, lastRun);
  const note =
    (lastRun?.isSettling && describeRunNote(schedule, lastRun)) ||
    ((schedule.isIncomplete || schedule.changedTo) && lastRun?.note) ||
    failing?.note ||
    (lastRun?.state === 'waiting' && describeRunNote(schedule, lastRun)) ||
    (Boolean(schedule.enabled) && lastRun?.state === 'failed' && lastRun.note);
  return (
    <>
      <p className="quiet">
        {describeSource(schedule)} {schedule.url && schedule.follow ? 'and saves new files in' : 'to'}{' '}
        {formatLocation(destination, folder)}
      </p>
      <p className="quiet">
        {joinDetails([
          capitalize(describeTiming(schedule)),
          keepLast && `keeps the newest ${formatCount(Number(keepLast), 'file')}`,
          lastRun && `last run ${formatDateTime(lastRun.dueAt, zoneOf(schedule))}${lastFiles ? ` (${lastFiles})` : ''}`,
          nextRunAt && `next run ${formatDateTime(nextRunAt, zoneOf(schedule))}`,
        ])}
      </p>
      {problem && <p className="row-note">{problem}</p>}
      {note && <p className="row-note">{note}</p>}
    </>
  );
}
