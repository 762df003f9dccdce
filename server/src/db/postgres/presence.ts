import { sql as raw } from 'kysely';
import type { Sql } from '../database.ts';

const PRESENCE_LOCK = 0x746f776d;

/** Each node runs this on its notifier's connection. The node counts as running while that connection is open. */
export const ACQUIRE_PRESENCE_LOCK = `select pg_advisory_lock_shared(${PRESENCE_LOCK})`;

export async function countRunningNodes(sql: Sql): Promise<number> {
  const { rows } = await raw`
    select 1 from pg_locks join pg_database on pg_database.oid = pg_locks.database
    where locktype = 'advisory' and objid = ${raw.lit(PRESENCE_LOCK)} and datname = current_database()`.execute(sql);
  return rows.length;
}
