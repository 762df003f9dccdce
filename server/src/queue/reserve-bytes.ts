import type { Space } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { compileOnce } from '../db/compile-once.ts';
import { holdsBytes, isClaimedBy } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { mayUse } from '../db/usage-rights.ts';
import type { Job } from '../model/job.ts';
import type { QueueContext } from './transaction.ts';

/**
 * Matches the transfers whose staged bytes count against a user's quota: all transfers that the user has sent,
 * including those for a team, unless they are staged in a server folder. Bytes that the user can no longer discard do
 * not count.
 */
export function countsAgainstQuotaOf(userId: string): RawBuilder<boolean> {
  return raw`${holdsBytes} and staged_outside = 0 and sender_id = ${userId} and ${mayUse(userId, 'owner_id')}`;
}

/**
 * Returns how much of a user's quota is used by unfinished transfers: `keptBytes` for stopped transfers, and
 * `reservedBytes` for running ones.
 */
export async function heldBytes(
  sql: Sql,
  userId: string,
  exceptId = '',
): Promise<Pick<Space, 'keptBytes' | 'reservedBytes'>> {
  const rows = await sql
    .selectFrom('transfers')
    .select(['reserved_bytes', 'claim_token'])
    .where(countsAgainstQuotaOf(userId))
    .where('id', '!=', exceptId)
    .execute();
  const held = { keptBytes: 0, reservedBytes: 0 };
  for (const row of rows) held[row.claim_token ? 'reservedBytes' : 'keptBytes'] += row.reserved_bytes;
  return held;
}

/**
 * Reserves `min` bytes of the sender's quota for a job, plus up to `spare` more. Summing and reserving share one
 * transaction, so concurrent downloads cannot exceed the quota. If the reservation is refused, `bytes` is the available
 * space.
 */
export function reserveBytes(
  { database }: QueueContext,
  job: Job,
  min: number,
  spare: number,
): Promise<{ granted: boolean; bytes: number }> {
  return database.write(async (sql) => {
    const user = await sql
      .selectFrom('users')
      .select(['quota_bytes', 'used_bytes'])
      .where('id', '=', job.senderId)
      .executeTakeFirstOrThrow();
    const { keptBytes, reservedBytes } = await heldBytes(sql, job.senderId, job.id);
    const availableBytes = (user.quota_bytes ?? Number.MAX_SAFE_INTEGER) - user.used_bytes - keptBytes - reservedBytes;
    if (min > Math.max(availableBytes, 0)) return { granted: false, bytes: Math.max(availableBytes, 0) };

    const bytes = min + Math.max(0, Math.min(spare, Math.floor((availableBytes - min) / 16)));
    await sql
      .updateTable('transfers')
      .set({ reserved_bytes: bytes, staged_outside: 0 })
      .where(isClaimedBy(job))
      .execute();
    return { granted: true, bytes };
  });
}

export const addUsedBytes = compileOnce((sql, { id, size }: { id: string; size: number }) =>
  sql
    .updateTable('users')
    .set((user) => ({ used_bytes: user('used_bytes', '+', size) }))
    .where('id', '=', id),
);
