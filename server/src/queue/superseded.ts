import { type RawBuilder, sql as raw } from 'kysely';
import { hasFile } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { Job } from '../model/job.ts';
import { currentPathOf, fileKey, fileKeyOf } from './file-changes.ts';

/**
 * Matches the transfers that the job's schedule requested for later due times. `seq` does not show this, because a
 * backfill is submitted after them.
 */
function isOfLaterRun(id: string): RawBuilder<boolean> {
  return raw`transfers.id in (select later.transfer_id from run_files as own
    join run_files as later on later.schedule_id = own.schedule_id and later.due_at > own.due_at
    where own.transfer_id = ${id})`;
}

/**
 * Whether a later transfer has saved a file at this path. Two cases do not count: a file that was saved before this
 * job's start time, and a file that came from the same source before this job began.
 */
export async function isSuperseded(sql: Sql, { id, destination, options }: Job, path: string): Promise<boolean> {
  const firstAttempt = await sql
    .selectFrom('transfers')
    .innerJoin('history', 'transfer_seq', 'transfers.seq')
    .select(['transfers.seq', 'url', 'at'])
    .where('id', '=', id)
    .where('type', '=', 'attempt')
    .orderBy('history.seq')
    .limit(1)
    .executeTakeFirst();
  if (!firstAttempt) return false;
  const later = await sql
    .selectFrom('transfers')
    .select(['path', 'moved_to'])
    .where('destination_id', '=', destination.id)
    .where(hasFile)
    .where(fileKey, '=', fileKeyOf(path))
    .where((row) => row.or([row('seq', '>', firstAttempt.seq), isOfLaterRun(id)]))
    // A user can start a transfer before its start time.
    .where('ended_at', '>=', Math.min(options.startAt ?? 0, firstAttempt.at))
    .where((row) => row.or([row('url', '!=', firstAttempt.url), row('ended_at', '>=', firstAttempt.at)]))
    .execute();
  return later.some((row) => currentPathOf(row) === path);
}
