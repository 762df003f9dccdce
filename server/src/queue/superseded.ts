import { type RawBuilder, sql as raw } from 'kysely';
import type { Job } from '../core/job.ts';
import { hasFile } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { currentPathOf, fileKey, fileKeyOf } from './follow-file.ts';

/** The transfers that the job's schedule has ordered for later due times. A backfill is submitted after those. */
function isOfLaterRun(id: string): RawBuilder<boolean> {
  return raw`transfers.id in (select later.transfer_id from run_files as own
    join run_files as later on later.schedule_id = own.schedule_id and later.due_at > own.due_at
    where own.transfer_id = ${id})`;
}

/**
 * Whether a later transfer has saved a file at this path. Two files do not count: a file that was saved before this
 * job's start time, and a file that came from the same source before this job began.
 */
export async function isSuperseded(sql: Sql, { id, destination, options }: Job, path: string): Promise<boolean> {
  const own = await sql
    .selectFrom('transfers')
    .innerJoin('history', 'transfer_seq', 'transfers.seq')
    .select(['transfers.seq', 'url', 'at'])
    .where('id', '=', id)
    .where('type', '=', 'attempt')
    .orderBy('history.seq')
    .limit(1)
    .executeTakeFirst();
  if (!own) return false;
  const later = await sql
    .selectFrom('transfers')
    .select(['path', 'moved_to'])
    .where('destination_id', '=', destination.id)
    .where(hasFile)
    .where(fileKey, '=', fileKeyOf(path))
    .where((row) => row.or([row('seq', '>', own.seq), isOfLaterRun(id)]))
    // A user can start a transfer before its start time.
    .where('ended_at', '>=', Math.min(options.startAt ?? 0, own.at))
    .where((row) => row.or([row('url', '!=', own.url), row('ended_at', '>=', own.at)]))
    .execute();
  return later.some((row) => currentPathOf(row) === path);
}
