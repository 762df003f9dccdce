// After a restore, work that the backup shows as unfinished may have been done since. It stays on hold
// until someone says that it may go on.

import { sql as raw } from 'kysely';
import { isClaimed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { applyInBulk } from './apply-in-bulk.ts';
import { takeBackClaim } from './leases.ts';
import { Transaction } from './transaction.ts';

const ROWS_PER_WRITE = 5000;

/**
 * Puts the next batch of transfers on hold. Resolves to the batch's last `seq`, or to null if no transfers are left. It
 * announces nothing, because no node is working yet. Failed deliveries are marked too: see `requeue`.
 */
export async function holdRestored(sql: Sql, afterSeq: number, now: number): Promise<number | null> {
  const batch = await sql
    .selectFrom('transfers')
    .select('seq')
    .where('seq', '>', afterSeq)
    .orderBy('seq')
    .limit(ROWS_PER_WRITE)
    .execute();
  const lastSeq = batch.at(-1)?.seq;
  if (lastSeq === undefined) return null;
  const isInBatch = raw<boolean>`seq > ${afterSeq} and seq <= ${lastSeq} and status != 'done'`;

  const transaction = new Transaction(sql, now, { now, notify: () => {} });
  for (const row of await sql.selectFrom('transfers').selectAll().where(isClaimed).where(isInBatch).execute())
    await takeBackClaim(transaction, row);
  await transaction.groups.apply(sql, now);
  await applyInBulk(sql, isInBatch, { type: 'restore' }, now);
  return lastSeq;
}

/** Does nothing for a database without accounts, which is new whichever data folder it was given. */
export async function recordRestore(sql: Sql, now: number): Promise<void> {
  if (!(await sql.selectFrom('users').select('id').limit(1).executeTakeFirst())) return;
  // Drop pending source deletions and moves, because the fetched copies may not have been restored.
  await sql.deleteFrom('source_actions').execute();
  // The installation that the backup came from may still be using these staging folders.
  await sql.deleteFrom('staging_folders').execute();
  const latest = [
    await sql.selectFrom('history').select('at').orderBy('seq', 'desc').limit(1).executeTakeFirst(),
    await sql.selectFrom('transfers').select('created_at as at').orderBy('seq', 'desc').limit(1).executeTakeFirst(),
  ];
  const knownUntil = Math.max(...latest.map((row) => row?.at ?? 0));
  await sql
    .updateTable('installation')
    .set({ restored_at: now, known_until: knownUntil || null })
    .execute();
}

/** Zero if there has been no restore. */
export async function lastRestoreAt(sql: Sql): Promise<number> {
  return (await sql.selectFrom('installation').select('restored_at').executeTakeFirstOrThrow()).restored_at ?? 0;
}
