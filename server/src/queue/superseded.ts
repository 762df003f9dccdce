import type { Job } from '../core/job.ts';
import { hasFile } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { currentPathOf, fileKey, fileKeyOf } from './follow-file.ts';

/**
 * Whether a transfer that was submitted after this job has overtaken it, and saved a file at this path. Two files do
 * not count: one that was saved before this job's start time, and one that came from the same source before this job began.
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
    .where('seq', '>', own.seq)
    .where('ended_at', '>=', options.startAt ?? 0)
    .where((row) => row.or([row('url', '!=', own.url), row('ended_at', '>=', own.at)]))
    .execute();
  return later.some((row) => currentPathOf(row) === path);
}
