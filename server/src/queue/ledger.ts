// Which business keys have gone to which connection. It outlives the history, the partner's copy and the connection.

import { sql as raw } from 'kysely';
import type { LedgerEntry } from '../core/deliveries.ts';
import type { Commit, Job } from '../core/job.ts';
import type { Sql } from '../db/database.ts';
import type { ConnectionRow } from '../db/schema.ts';

function keyOf(job: Job): { connection_id: string; business_key: string } {
  return { connection_id: job.destination.id, business_key: job.businessKey ?? '' };
}

/** The entry that another transfer has made for this job's key, on its connection or else on one that this succeeds. */
export async function ledgerEntry(sql: Sql, job: Job): Promise<LedgerEntry | null> {
  if (job.businessKey === null) return null;
  const own = job.destination.id;
  const former = await sql.selectFrom('former_connections').select('id').where('heir_id', '=', own).execute();
  // One query reads the entry and its transfer. Between two queries, a delivery could end and then look interrupted.
  const entries = await sql
    .selectFrom('ledger')
    .leftJoin('transfers as unfinished', (join) =>
      join.onRef('unfinished.id', '=', 'ledger.transfer_id').on('unfinished.ended_at', 'is', null),
    )
    .selectAll('ledger')
    .select('unfinished.id as unfinished_id')
    .where('ledger.business_key', '=', job.businessKey)
    .where('ledger.connection_id', 'in', [own, ...former.map(({ id }) => id)])
    .where('ledger.transfer_id', '!=', job.id)
    .execute();
  const entry = entries.find(({ connection_id }) => connection_id === own) ?? entries[0];
  if (!entry) return null;
  const { path, sha256, delivered_at, unfinished_id } = entry;
  return { path, sha256, deliveredAt: delivered_at, isUnderWay: unfinished_id !== null };
}

/** Made before publishing, with no time, so that a delivery which may have happened stops a second one too. */
export async function writeLedger(
  sql: Sql,
  job: Job,
  { path, sha256 }: Commit,
  deliveredAt: number | null,
): Promise<void> {
  if (job.businessKey === null) return;
  // The connection may have been moved to a team since the job was claimed.
  const owner_id = raw<string>`coalesce((select owner_id from connections where id = ${job.destination.id}), ${job.owner.id})`;
  const entry = { transfer_id: job.id, path, sha256, delivered_at: deliveredAt };
  await sql
    .insertInto('ledger')
    .values({ ...keyOf(job), ...entry, owner_id })
    .onConflict((conflict) => conflict.columns(['connection_id', 'business_key']).doUpdateSet(entry))
    .execute();
}

/** For a delivery that certainly did not happen. A resend leaves its entry, which also stands for the earlier delivery. */
export async function withdrawFromLedger(sql: Sql, job: Job): Promise<void> {
  if (job.businessKey !== null && !job.resend)
    await sql
      .deleteFrom('ledger')
      .where((row) => row.and(keyOf(job)))
      .where('transfer_id', '=', job.id)
      .execute();
}

/** Before a connection is removed: its keys, and those that it has inherited, wait under its name for an heir. */
export async function bequeathKeys(sql: Sql, { id, owner_id, name }: ConnectionRow): Promise<void> {
  await sql.updateTable('former_connections').set({ name, heir_id: null }).where('heir_id', '=', id).execute();
  await sql.insertInto('former_connections').values({ id, owner_id, name }).execute();
}

/** For a connection that has just been given its name, by being added or renamed. */
export async function inheritKeys(
  sql: Sql,
  { id, owner_id, name }: Pick<ConnectionRow, 'id' | 'owner_id' | 'name'>,
): Promise<void> {
  await sql
    .updateTable('former_connections')
    .set({ heir_id: id })
    .where((row) => row.and({ owner_id, name }))
    .where('heir_id', 'is', null)
    .execute();
}

/** A user who has removed a connection, and adds it again for a team, brings its keys along. */
export async function passKeysOn(sql: Sql, userId: string, { owner_id, name }: ConnectionRow): Promise<void> {
  if (owner_id === userId) return;
  const waiting = sql
    .updateTable('former_connections')
    .set({ owner_id })
    .where((row) => row.and({ owner_id: userId, name }));
  for (const { id } of await waiting.where('heir_id', 'is', null).returning('id').execute())
    await sql.updateTable('ledger').set({ owner_id }).where('connection_id', '=', id).execute();
}
