// Records which business keys were delivered to which connection. The ledger outlives the history, the partner's copy
// and the connection.

import { sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import type { ConnectionRow } from '../db/schema.ts';
import type { LedgerEntry } from '../model/deliveries.ts';
import type { Commit, Job } from '../model/job.ts';

function keyOf(job: Job): { connection_id: string; business_key: string } {
  return { connection_id: job.destination.id, business_key: job.businessKey ?? '' };
}

/**
 * Returns the entry that another transfer created for this job's key, on the job's connection or else on one of its
 * predecessors.
 */
export async function ledgerEntry(sql: Sql, job: Job): Promise<LedgerEntry | null> {
  if (job.businessKey === null) return null;
  const connectionId = job.destination.id;
  const former = await sql.selectFrom('former_connections').select('id').where('heir_id', '=', connectionId).execute();
  // One query reads both the entry and its transfer. Between two queries, a delivery could end and then appear
  // interrupted.
  const entries = await sql
    .selectFrom('ledger')
    .leftJoin('transfers as unfinished', (join) =>
      join.onRef('unfinished.id', '=', 'ledger.transfer_id').on('unfinished.ended_at', 'is', null),
    )
    .selectAll('ledger')
    .select('unfinished.id as unfinished_id')
    .where('ledger.business_key', '=', job.businessKey)
    .where('ledger.connection_id', 'in', [connectionId, ...former.map(({ id }) => id)])
    .where('ledger.transfer_id', '!=', job.id)
    .execute();
  const entry = entries.find(({ connection_id }) => connection_id === connectionId) ?? entries[0];
  if (!entry) return null;
  const { path, sha256, delivered_at, unfinished_id } = entry;
  return { path, sha256, deliveredAt: delivered_at, isInProgress: unfinished_id !== null };
}

/**
 * The entry is first written before publishing, with a null `deliveredAt`, so that a delivery which may have happened
 * also blocks a second one.
 */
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

/**
 * For a delivery that certainly did not happen. A resend keeps its entry, which also represents the earlier delivery.
 */
export async function withdrawFromLedger(sql: Sql, job: Job): Promise<void> {
  if (job.businessKey !== null && !job.resend)
    await sql
      .deleteFrom('ledger')
      .where((row) => row.and(keyOf(job)))
      .where('transfer_id', '=', job.id)
      .execute();
}

/** Call before removing a connection. Its keys, including inherited keys, are kept under its name for a successor. */
export async function keepKeysForSuccessor(sql: Sql, { id, owner_id, name }: ConnectionRow): Promise<void> {
  await sql.updateTable('former_connections').set({ name, heir_id: null }).where('heir_id', '=', id).execute();
  await sql.insertInto('former_connections').values({ id, owner_id, name }).execute();
}

/**
 * Call after a connection is added or renamed. It inherits the keys of removed connections with the same owner and
 * name.
 */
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

/** If a user removes a connection and adds it again for a team, its keys move to the team. */
export async function moveKeysToTeam(sql: Sql, userId: string, { owner_id, name }: ConnectionRow): Promise<void> {
  if (owner_id === userId) return;
  const updateFormer = sql
    .updateTable('former_connections')
    .set({ owner_id })
    .where((row) => row.and({ owner_id: userId, name }));
  for (const { id } of await updateFormer.where('heir_id', 'is', null).returning('id').execute())
    await sql.updateTable('ledger').set({ owner_id }).where('connection_id', '=', id).execute();
}
