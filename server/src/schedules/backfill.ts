import {
  addDays,
  dateUnitOf,
  inBatches,
  invalidField,
  limits,
  type PlannedRun,
  Problem,
  type Run,
} from '@towline/shared';
import { sql as raw, type SelectQueryBuilder } from 'kysely';
import { type Author, audit } from '../db/audit.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { RunRow } from '../db/schedule-schema.ts';
import type { Schema } from '../db/schema.ts';
import { DAY } from '../lib/clock.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { Calendar, UNIT_MS } from '../model/calendar.ts';
import { applyInBulk } from '../queue/apply-in-bulk.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { Occurrence, requestTemplate } from './occurrence.ts';
import { IS_SETTLING } from './settling.ts';
import { type NamedSchedule, settingsOf } from './stored-schedule.ts';

const MAX_SKIPPED = { listed: 1000, counted: 10_000 };
const EARLIEST_DAY = '1900-01-01';

const IN_PROGRESS = 'The run is in progress. Backfill makes it check for missing files now.';

const SKIP_REASONS: Partial<Record<Run['state'], string>> = {
  done: 'The run has already succeeded.',
  unchanged: 'The run has already succeeded.',
  waiting: IN_PROGRESS,
  fetching: IN_PROGRESS,
};

export const LEFT_OUT_NOTE = 'It was left out after a restore. Retry its transfer if the file is wanted.';

type ExistingRun = Pick<RunRow, 'due_at' | 'state' | 'note' | 'link_hash'>;

function skipReasonOf(run: ExistingRun | undefined): string | undefined {
  return run && (run.note === LEFT_OUT_NOTE && run.state === 'cancelled' ? LEFT_OUT_NOTE : SKIP_REASONS[run.state]);
}

export interface BackfillRequest {
  from: string;
  to: string;
  dryRun: boolean;
}

export function newRun(schedule_id: string, due_at: number): RunRow {
  const blank = { state: 'waiting', backfill: 0, look_at: 0, sightings: null, files: 0, note: null } as const;
  return {
    schedule_id,
    due_at,
    asked_at: due_at,
    ended_at: null,
    link_hash: null,
    problem: null,
    left_out: null,
    ...blank,
  };
}

function tooManyRunsError(limit: string): Problem {
  return invalidField('from', `A backfill can ${limit}. Choose fewer days.`);
}

function selectRuns(sql: Sql, scheduleId: string): SelectQueryBuilder<Schema, 'runs', ExistingRun> {
  return sql.selectFrom('runs').select(['due_at', 'state', 'note', 'link_hash']).where('schedule_id', '=', scheduleId);
}

/**
 * Finds the run at the planned time. Failing that, finds a run that requested the same files before the schedule's time
 * was changed.
 */
async function findExistingRun(
  sql: Sql,
  scheduleId: string,
  calendar: Calendar,
  planned: Occurrence,
  { start, end }: { start: number; end: number },
): Promise<ExistingRun | undefined> {
  const runs = selectRuns(sql, scheduleId);
  const exactMatch = await runs.where('due_at', '=', planned.dueAt).executeTakeFirst();
  if (exactMatch) return exactMatch;
  const other = await runs
    .where('due_at', '>=', start)
    .where('due_at', '<=', end)
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return other && calendar.last(other.due_at) !== other.due_at && planned.isSameAs(other) ? other : undefined;
}

/**
 * Plans the runs of a backfill. If several times always request the same files, such as all times of one day for a link
 * with `{date}`, only the last of them is planned.
 */
async function planBackfill(
  sql: Sql,
  row: NamedSchedule,
  { from, to }: BackfillRequest,
  now: number,
): Promise<PlannedRun[]> {
  const settings = settingsOf(row);
  const [calendar, unit] = [new Calendar(settings), dateUnitOf(requestTemplate(settings))];
  const until = Date.parse(to) > now + DAY ? now : Math.min(calendar.startOf(addDays(to, 1)) - 1, now);
  const plan: PlannedRun[] = [];
  const counts = { fetching: 0, skipped: 0 };
  for (
    let first = Date.parse(from) > now + DAY ? null : calendar.next(calendar.startOf(from) - 1);
    first !== null && first <= until;
  ) {
    await yieldIfBusy();
    const end = Math.min(calendar.endOf(unit, first), until);
    const time = Math.max(first, calendar.last(end) ?? first);
    const planned = new Occurrence(settings, time, calendar);
    const run = await findExistingRun(sql, row.id, calendar, planned, {
      start: unit === 'day' ? calendar.startOf(calendar.dayOf(time)) : calendar.endOf(unit, time) + 1 - UNIT_MS[unit],
      end,
    });
    const occurrence = new Occurrence(settings, run?.due_at ?? time, calendar);
    const skipped =
      skipReasonOf(run) ?? (planned.supersededAt <= until ? 'A later run requests the same files.' : null);
    counts[skipped ? 'skipped' : 'fetching'] += 1;
    if (counts.fetching > limits.backfillRuns)
      throw tooManyRunsError(`start at most ${limits.backfillRuns.toLocaleString('en')} runs`);
    if (counts.skipped > MAX_SKIPPED.counted)
      throw tooManyRunsError(`skip at most ${MAX_SKIPPED.counted.toLocaleString('en')} runs`);
    if (!skipped || counts.skipped <= MAX_SKIPPED.listed) plan.push(occurrence.plan(skipped));
    first = calendar.next(time);
  }
  return plan;
}

/**
 * Makes runs that are waiting for a file check again now. For a folder, the run stores the time of the next check. For a
 * link, the run's transfer stores that time. Files that are settling keep their settle time.
 */
async function checkAgainNow(sql: Sql, scheduleId: string, dueTimes: number[], now: number): Promise<void> {
  await sql
    .updateTable('runs')
    .set({ look_at: 0 })
    .where('schedule_id', '=', scheduleId)
    .where('due_at', 'in', dueTimes)
    .where('state', '=', 'waiting')
    .where(raw<boolean>`not ${IS_SETTLING}`)
    .execute();
  const transfers = sql
    .selectFrom('run_files')
    .select('transfer_id')
    .where('schedule_id', '=', scheduleId)
    .where('due_at', 'in', dueTimes)
    .where('status', '=', 'open');
  await applyInBulk(sql, raw`id in ${transfers} and error_code = 'not_there'`, { type: 'end_retry_delay' }, now);
}

/**
 * Repeats the past runs of the given days that have not succeeded. A dry run returns the same plan and changes nothing.
 */
export async function backfill(
  { database, clock, changes }: QueueContext,
  author: Author,
  row: NamedSchedule,
  request: BackfillRequest,
): Promise<PlannedRun[]> {
  if (request.to < request.from) throw invalidField('to', 'The last day must not be before the first day.');
  if (request.from < EARLIEST_DAY) throw invalidField('from', 'Check the year of the first day.');
  const now = clock.now();
  const plan = await planBackfill(database.read, row, request, now);
  if (request.dryRun) return plan;

  const dueTimes = plan.flatMap(({ dueAt, skipped }) => (skipped ? [] : Date.parse(dueAt)));
  const activeTimes = plan.flatMap(({ dueAt, skipped }) => (skipped === IN_PROGRESS ? Date.parse(dueAt) : []));
  const lateSkipReasons = await database.write(async (sql) => {
    const stored = await sql.selectFrom('schedules').select('revision').where('id', '=', row.id).executeTakeFirst();
    if (stored?.revision !== row.revision)
      throw new Problem('wrong_state', 'The schedule has just been changed. Try again.');
    for (const times of inBatches(activeTimes, ROWS_PER_STATEMENT)) await checkAgainNow(sql, row.id, times, now);
    const reasons = new Map<number, string | undefined>();
    for (const times of inBatches(dueTimes, ROWS_PER_STATEMENT)) {
      for (const run of await selectRuns(sql, row.id).where('due_at', 'in', times).execute())
        reasons.set(run.due_at, skipReasonOf(run));
      const restartColumns = {
        state: 'waiting',
        backfill: 1,
        asked_at: now,
        look_at: 0,
        sightings: null,
        note: null,
      } as const;
      const runs = times.flatMap((time) => (reasons.get(time) ? [] : { ...newRun(row.id, time), ...restartColumns }));
      if (runs.length === 0) continue;
      await sql
        .insertInto('runs')
        .values(runs)
        .onConflict((conflict) => conflict.columns(['schedule_id', 'due_at']).doUpdateSet(restartColumns))
        .execute();
    }
    if (dueTimes.length > 0) await audit(sql, author, 'schedule.backfilled', row, `${request.from} to ${request.to}`);
    return reasons;
  });
  if (activeTimes.length > 0) await changes.announceCapacity();
  // Another backfill may have started the same runs in the meantime.
  return plan.map((run) => ({ ...run, skipped: run.skipped ?? lateSkipReasons.get(Date.parse(run.dueAt)) ?? null }));
}
