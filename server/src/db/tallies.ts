import { type TransferStatus, transferStatusSchema } from '@towline/shared';
import type { Sql } from './database.ts';

/** How many transfers have each status, without counting them: triggers keep the numbers. */
export async function countByStatus(
  sql: Sql,
  only: { user_id?: string; dismissed?: 0 } = {},
): Promise<Record<TransferStatus, number>> {
  const tallies = await sql
    .selectFrom('tallies')
    .select(['status', 'count'])
    .where((row) => row.and(only))
    .execute();
  const counts = Object.fromEntries(transferStatusSchema.options.map((status) => [status, 0]));
  for (const { status, count } of tallies) counts[status] = (counts[status] ?? 0) + count;
  return counts as Record<TransferStatus, number>;
}
