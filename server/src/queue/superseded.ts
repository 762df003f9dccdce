import type { Job } from '../core/job.ts';
import { hasFile } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { currentPathOf, fileKey, fileKeyOf } from './follow-file.ts';

/**
 * Whether a transfer that was submitted after this job has overtaken it, and saved a file at this path. A job that
 * began only after that file was saved, such as a download with a start time, has the newer content.
 */
export async function isSuperseded(sql: Sql, { id, destination }: Job, path: string): Promise<boolean> {
  const own = await sql
    .selectFrom('transfers')
    .innerJoin('history', 'transfer_seq', 'transfers.seq')
    .select(['transfers.seq', 'at'])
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
    .where('ended_at', '>=', own.at)
    .execute();
  return later.some((row) => currentPathOf(row) === path);
}
