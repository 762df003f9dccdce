// After a restore, work that the backup shows as unfinished may have been done since. It stays on hold
// until someone says that it may go on.

import { sql as raw } from 'kysely';
import { isClaimed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { takeBack } from './leases.ts';
import { applyInBulk } from './row-updates.ts';
import { Transaction } from './transaction.ts';

const ROWS_PER_WRITE = 5000;

/**
 * Holds the next stretch of transfers, and resolves to the `seq` that it ends at, or to null if there was none. It
 * announces nothing, since no node is at work yet. Failed deliveries are marked too: see `retry`.
 */
export async function holdRestored(sql: Sql, afterSeq: number, now: number): Promise<number | null> {
  const stretch = await sql
    .selectFrom('transfers')
    .select('seq')
    .where('seq', '>', afterSeq)
    .orderBy('seq')
    .limit(ROWS_PER_WRITE)
    .execute();
  const lastSeq = stretch.at(-1)?.seq;
  if (lastSeq === undefined) return null;
  const isInStretch = raw<boolean>`seq > ${afterSeq} and seq <= ${lastSeq} and status != 'done'`;

  const transaction = new Transaction(sql, now, { now, tell: () => {} });
  for (const row of await sql.selectFrom('transfers').selectAll().where(isClaimed).where(isInStretch).execute())
    await takeBack(transaction, row);
  await transaction.groups.apply(sql, now);
  await applyInBulk(sql, isInStretch, { type: 'restore' }, now);
  return lastSeq;
}

/** A database without accounts is a new one, whatever folder it was given. */
export async function recordRestore(sql: Sql, now: number): Promise<void> {
  if (!(await sql.selectFrom('users').select('id').limit(1).executeTakeFirst())) return;
  // The files that these were fetched to may not have been restored.
  await sql.deleteFrom('source_actions').execute();
  // The installation that the backup was taken of may still be staging in them.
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

/** Zero if there has been none. */
export async function lastRestoreAt(sql: Sql): Promise<number> {
  return (await sql.selectFrom('installation').select('restored_at').executeTakeFirstOrThrow()).restored_at ?? 0;
}
