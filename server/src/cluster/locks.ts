// Named locks that only one node can hold at a time. Each lock is a lease that expires by the database's clock.
import { randomUUID } from 'node:crypto';
import type { Database, Sql } from '../db/database.ts';
import { type Clock, DAY, sleep } from '../lib/clock.ts';

const POLL_INTERVAL_MS = 50;

export interface Lock {
  name: string;
  token: string;
}

/**
 * Resolves to the lock, or to the milliseconds that the current holder has left. An expired lock still counts as held
 * unless `mayTakeOver` is set.
 */
export function acquireLock(
  database: Database,
  name: string,
  leaseMs: number,
  mayTakeOver: boolean,
): Promise<Lock | number> {
  return database.write(async (sql, { now }) => {
    const holder = await sql.selectFrom('locks').select('expires_at').where('name', '=', name).executeTakeFirst();
    const isFromWrongClock = holder && holder.expires_at > now + leaseMs + DAY;
    if (holder && ((holder.expires_at > now && !isFromWrongClock) || !mayTakeOver)) return holder.expires_at - now;
    const lock = { name, token: randomUUID(), expires_at: now + leaseMs };
    await sql
      .insertInto('locks')
      .values(lock)
      .onConflict((conflict) => conflict.column('name').doUpdateSet(lock))
      .execute();
    return lock;
  });
}

export async function ownsLock(sql: Sql, { name, token }: Lock): Promise<boolean> {
  return (await sql.selectFrom('locks').select('token').where('name', '=', name).executeTakeFirst())?.token === token;
}

/** Extends the lock's lease. Resolves to false if the lock has been lost. */
export async function renewLock(database: Database, { name, token }: Lock, leaseMs: number): Promise<boolean> {
  const { numUpdatedRows } = await database.write((sql, { now }) =>
    sql
      .updateTable('locks')
      .set({ expires_at: now + leaseMs })
      .where((row) => row.and({ name, token }))
      .executeTakeFirstOrThrow(),
  );
  return numUpdatedRows > 0;
}

/** Never rejects, because a lock that cannot be released expires by itself. */
export async function releaseLock(database: Database, { name, token }: Lock): Promise<void> {
  await database
    .write((sql) =>
      sql
        .deleteFrom('locks')
        .where((row) => row.and({ name, token }))
        .execute(),
    )
    .catch(() => {});
}

/**
 * Runs short work under a lock that all nodes share. The lock is not renewed, so after `leaseMs` the next caller stops
 * waiting for it.
 */
export async function withClusterLock<T>(
  { database, clock, leaseMs }: { database: Database; clock: Clock; leaseMs: number },
  name: string,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  while (true) {
    signal.throwIfAborted();
    const lock = await acquireLock(database, name, leaseMs, true);
    if (typeof lock !== 'number') return work().finally(() => releaseLock(database, lock));
    await sleep(clock, POLL_INTERVAL_MS, signal);
  }
}
