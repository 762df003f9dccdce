// Decides which of a schedule's failures raise an alert: a new cause immediately, and a known cause once a day.

import { formatDuration, inBatches } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { z } from 'zod';
import { type NewAlert, raiseAlert } from '../alerts/raising/raise-alert.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/json.ts';
import type { RunRow } from '../db/schedule-schema.ts';
import type { TransferRow } from '../db/schema.ts';
import { failureOf, optionsOf } from '../db/transfer-row.ts';
import { DAY } from '../lib/clock.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { hashOf } from './run-files.ts';

const outageSchema = z.object({
  since: z.number(),
  /**
   * The `asked_at` of the run that last raised an alert. The end time of a run varies, so using it would make a daily
   * schedule skip days.
   */
  alertedFor: z.number(),
  /** The schedule's owner at the last alert. Null if the next failure must raise an alert. */
  alertedOwnerId: z.string().nullable(),
  /** True if no alert was raised for the outage, so that none is raised when it ends. */
  isSilent: z.boolean().optional(),
});
type Outage = z.infer<typeof outageSchema>;

/** `key` is a hash of the cause and the owner. */
const emptyAlarmSchema = z.object({ key: z.string(), askedAt: z.number() });
type EmptyAlarm = z.infer<typeof emptyAlarmSchema>;

type FailedRun = Pick<RunRow, 'schedule_id' | 'due_at' | 'asked_at' | 'backfill'>;

interface RunFailure {
  run: FailedRun;
  state: 'failed' | 'nothing';
  note: string | null;
  /** `text` stays the same when the same failure repeats. */
  causes: { text: string; transferId: string | null }[];
  isEmptyFolder?: boolean;
}

function transferHasStatus(...statuses: string[]): RawBuilder<boolean> {
  return raw`exists (select 1 from run_files
    where run_files.transfer_id = schedule_failures.transfer_id and status in (${raw.join(statuses)}))`;
}

async function readOutage(
  sql: Sql,
  id: string,
): Promise<{ outage: Outage | null; emptyAlarm: EmptyAlarm | null; ownerId: string }> {
  const row = await sql
    .selectFrom('schedules')
    .select(['outage', 'empty_alarm', 'owner_id'])
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
  return {
    outage: fromJson(row.outage, outageSchema),
    emptyAlarm: fromJson(row.empty_alarm, emptyAlarmSchema),
    ownerId: row.owner_id,
  };
}

async function writeOutage(sql: Sql, id: string, outage: Outage | null): Promise<void> {
  await sql
    .updateTable('schedules')
    .set({ outage: toJson(outage) })
    .where('id', '=', id)
    .execute();
}

async function writeEmptyAlarm(sql: Sql, id: string, alarm: EmptyAlarm | null): Promise<void> {
  await sql
    .updateTable('schedules')
    .set({ empty_alarm: toJson(alarm) })
    .where('id', '=', id)
    .execute();
}

/** A day that a backfill misses is not an outage. Neither is a day that is missed while later runs succeed. */
async function isHistoricalFailure(sql: Sql, { run, causes }: RunFailure): Promise<boolean> {
  if (run.backfill) return true;
  // A slow transfer of a regular run can still start an outage.
  if (causes.some(({ transferId }) => transferId)) return false;
  const later = await sql
    .selectFrom('runs')
    .select('due_at')
    .where('schedule_id', '=', run.schedule_id)
    .where('due_at', '>', run.due_at)
    .where('state', 'in', ['done', 'unchanged'])
    .limit(1)
    .executeTakeFirst();
  return later !== undefined;
}

/** Resolves to whether any of the causes is new. */
async function recordCauses(sql: Sql, failed_at: number, { run, state, note, causes }: RunFailure): Promise<boolean> {
  const { schedule_id, due_at } = run;
  const common = { schedule_id, state, note, due_at, failed_at };
  const [transferIds, slice] = [new Map(causes.map(({ text, transferId }) => [text, transferId])), new TimeSlice()];
  let hasNewCause = false;
  for (const batch of inBatches([...transferIds], ROWS_PER_STATEMENT)) {
    const rows = batch.map(([text, transfer_id]) => ({ ...common, cause: hashOf(text), transfer_id }));
    const knownCauses = await sql
      .selectFrom('schedule_failures')
      .select('cause')
      .where('schedule_id', '=', schedule_id)
      .where(
        'cause',
        'in',
        rows.map(({ cause }) => cause),
      )
      .execute();
    hasNewCause ||= knownCauses.length < rows.length;
    await sql
      .insertInto('schedule_failures')
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .columns(['schedule_id', 'cause'])
          .doUpdateSet({ note, due_at, failed_at, transfer_id: raw`excluded.transfer_id` })
          .where('schedule_failures.due_at', '<=', due_at),
      )
      .execute();
    await slice.next();
  }
  return hasNewCause;
}

/** Every alarm of a schedule goes through this function. */
export async function reportFailure(sql: Sql, now: number, failure: RunFailure, alert: NewAlert): Promise<void> {
  const { schedule_id: id, asked_at } = failure.run;
  // An alert without a subject belongs to no outage, so it is never sent in place of an outage's alarm.
  if (await isHistoricalFailure(sql, failure))
    return raiseAlert(sql, now, { ...alert, subjectId: undefined, causeId: id });
  const { outage, emptyAlarm, ownerId } = await readOutage(sql, id);
  const hasNewCause = await recordCauses(sql, now, failure);
  if (!hasNewCause && outage?.alertedOwnerId === ownerId && asked_at < outage.alertedFor + DAY) return;
  const { since = now, alertedFor = 0 } = outage ?? {};
  if (failure.isEmptyFolder) {
    const key = hashOf(`${ownerId} ${failure.causes[0]?.text}`);
    // A folder that only gets an occasional file is empty again after each file. Report that only once a day.
    if (emptyAlarm?.key === key && asked_at < emptyAlarm.askedAt + DAY)
      return writeOutage(sql, id, outage ?? { since, alertedFor, alertedOwnerId: null, isSilent: true });
    await writeEmptyAlarm(sql, id, { key, askedAt: asked_at });
  }
  await writeOutage(sql, id, { since, alertedFor: Math.max(alertedFor, asked_at), alertedOwnerId: ownerId });
  const reminder =
    hasNewCause || outage?.isSilent
      ? ''
      : `\nThis is a reminder. The problem began ${formatDuration(now - since)} ago.`;
  await raiseAlert(sql, now, { ...alert, subjectId: id, body: alert.body + reminder });
}

/** A listed link may get a new signature in each run, so only its key in the listing is stable. */
function causeOf(row: Pick<TransferRow, 'source_kind' | 'url' | 'options'> & { file: string }): string {
  return `transfer ${row.source_kind === 'link' && optionsOf(row).isListed ? row.file : row.url}`;
}

/**
 * Raises the alert for a failed transfer, or for a group's failed transfers. The alert may be suppressed during a
 * schedule's outage.
 */
export async function reportFailedTransfers(
  sql: Sql,
  now: number,
  [column, id]: ['id' | 'group_id', string],
  alert: NewAlert,
): Promise<void> {
  const rows = await sql
    .selectFrom('transfers')
    .innerJoin('run_files', 'transfer_id', 'transfers.id')
    .innerJoin('runs', (join) =>
      join.onRef('runs.schedule_id', '=', 'run_files.schedule_id').onRef('runs.due_at', '=', 'run_files.due_at'),
    )
    .select(['runs.schedule_id', 'runs.due_at', 'asked_at', 'backfill'])
    .select(['transfer_id', 'file', 'source_kind', 'url', 'options', 'run_files.error'])
    .where(`transfers.${column}`, '=', id)
    .where('run_files.status', '=', 'failed')
    .where('run_files.error', 'is not', null)
    .orderBy('runs.due_at', 'desc')
    .execute();
  const [run] = rows;
  if (!run) return raiseAlert(sql, now, alert);
  const causes = rows.map((row) => ({ text: causeOf(row), transferId: row.transfer_id }));
  return reportFailure(sql, now, { run, state: 'failed', note: failureOf(run)?.message ?? null, causes }, alert);
}

/**
 * Call for a failed run. Deletes the failures of files that have since succeeded, so that another failure of such a
 * file counts as new.
 */
export async function deleteResolvedFailures(sql: Sql, id: string): Promise<void> {
  const isOfSchedule = raw<boolean>`schedule_id = ${id}`;
  const isResolved = transferHasStatus('done', 'unchanged');
  // Keep the last failure, so that the recovery is reported.
  const open = sql
    .selectFrom('schedule_failures')
    .select('cause')
    .where(isOfSchedule)
    .where(({ not }) => not(isResolved));
  if (await open.limit(1).executeTakeFirst())
    await sql.deleteFrom('schedule_failures').where(isOfSchedule).where(isResolved).execute();
}

/**
 * Call for a successful run. Resolves to the outage's start time if this ends a reported outage, and to null otherwise.
 */
export async function endOutage(sql: Sql, { schedule_id: id, due_at, asked_at }: FailedRun): Promise<number | null> {
  const { outage } = await readOutage(sql, id);
  if (!outage) return null;
  // A run that started after a transfer failed would have requested that file again if it were still wanted.
  const isObsolete = raw<boolean>`due_at <= ${due_at}
    and (transfer_id is null or (failed_at <= ${asked_at} and not ${transferHasStatus('open')}))`;
  const { numDeletedRows } = await sql
    .deleteFrom('schedule_failures')
    .where('schedule_id', '=', id)
    .where(raw<boolean>`((${isObsolete}) or ${transferHasStatus('done', 'unchanged')})`)
    .executeTakeFirst();
  const remaining = sql.selectFrom('schedule_failures').select('cause').where('schedule_id', '=', id);
  if (await remaining.limit(1).executeTakeFirst()) return null;
  await writeOutage(sql, id, null);
  return numDeletedRows > 0 && !outage.isSilent ? outage.since : null;
}

/**
 * Makes the next failure raise an alert. After an edit or a pause, the user needs to know whether the schedule still
 * fails.
 */
export async function alertAtNextFailure(sql: Sql, id: string): Promise<void> {
  await writeEmptyAlarm(sql, id, null);
  const { outage } = await readOutage(sql, id);
  if (outage) await writeOutage(sql, id, { ...outage, alertedOwnerId: null });
}

/**
 * Call after a late alarm, so that the schedule's next failure does not repeat it. Does nothing for the id of a feed or
 * connection.
 */
export async function markOwnerAlerted(sql: Sql, id: string, ownerId: string): Promise<void> {
  const row = await sql.selectFrom('schedules').select('outage').where('id', '=', id).executeTakeFirst();
  const outage = fromJson(row?.outage ?? null, outageSchema);
  if (outage) await writeOutage(sql, id, { ...outage, alertedOwnerId: ownerId });
}

/** Moves the outage's times back after the clock was ahead. An outage dated in the future could never end. */
export async function rewindOutage(sql: Sql, id: string, now: number): Promise<void> {
  await writeEmptyAlarm(sql, id, null);
  const { outage } = await readOutage(sql, id);
  if (!outage) return;
  const [since, alertedFor] = [Math.min(outage.since, now), Math.min(outage.alertedFor, now)];
  await writeOutage(sql, id, { ...outage, since, alertedFor });
  for (const column of ['due_at', 'failed_at'] as const)
    await sql
      .updateTable('schedule_failures')
      .set(column, now)
      .where('schedule_id', '=', id)
      .where(column, '>', now)
      .execute();
}
