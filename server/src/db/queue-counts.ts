import { type TransferStatus, transferStatusSchema } from '@towline/shared';
import type { Sql } from './database.ts';
import type { TransferRow } from './schema.ts';

/**
 * Returns the number of transfers in each status. It reads the counters that triggers maintain, and does not scan the
 * transfers.
 */
export async function countByStatus(
  sql: Sql,
  { owners, ...filter }: { owners?: string[]; dismissed?: 0 } = {},
): Promise<Record<TransferStatus, number>> {
  const tallies = await sql
    .selectFrom('tallies')
    .select(['status', 'count'])
    .where((row) => row.and(filter))
    .$if(owners !== undefined, (query) => query.where('owner_id', 'in', owners ?? []))
    .execute();
  const counts = Object.fromEntries(transferStatusSchema.options.map((status) => [status, 0]));
  for (const { status, count } of tallies) counts[status] = (counts[status] ?? 0) + count;
  return counts as Record<TransferStatus, number>;
}

/** Returns the oldest queued transfer that is neither paused nor waiting for a chosen start time. */
export function oldestWaiting(
  sql: Sql,
  ownerId: string,
  now: number,
): Promise<Pick<TransferRow, 'name' | 'created_at'> | undefined> {
  return sql
    .selectFrom('transfers')
    .select(['name', 'created_at'])
    .where('owner_id', '=', ownerId)
    .where('status', '=', 'queued')
    .where('hold', 'is', null)
    .where((row) => row.or([row('due_at', '<=', now), row('error', 'is not', null)]))
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst();
}
