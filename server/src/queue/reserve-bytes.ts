import type { Space } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import type { Job } from '../core/job.ts';
import { compileOnce } from '../db/compile-once.ts';
import { holdsBytes, isClaimedBy } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { mayUse } from '../db/usable.ts';
import type { QueueContext } from './transaction.ts';

/**
 * The transfers whose staged bytes count against a user's quota: all that the user has sent, also for a team, unless
 * they are staged in a server folder. Bytes that the user can no longer drop do not count.
 */
export function countsAgainstQuotaOf(userId: string): RawBuilder<boolean> {
  return raw`${holdsBytes} and staged_outside = 0 and sender_id = ${userId} and ${mayUse(userId, 'owner_id')}`;
}

/** What a user's unfinished transfers take of their quota: the stopped ones, and those that run. */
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
 * Sets `min` bytes of the sender's quota aside for a job, and up to `spare` more. Adding up and reserving share one
 * transaction, so downloads that race cannot overshoot. If it is refused, `bytes` is what there would be room for.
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
    const room = (user.quota_bytes ?? Number.MAX_SAFE_INTEGER) - user.used_bytes - keptBytes - reservedBytes;
    if (min > Math.max(room, 0)) return { granted: false, bytes: Math.max(room, 0) };

    const bytes = min + Math.max(0, Math.min(spare, Math.floor((room - min) / 16)));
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
