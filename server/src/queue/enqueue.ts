import { inBatches } from '@towline/shared';
import type { Insertable } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { insertRows } from '../db/write-rows.ts';
import { mapInSlices, TimeSlice } from '../lib/time-slice.ts';
import type { Job } from '../model/job.ts';
import { initialStatus, type TransferState } from '../model/transition.ts';
import { claimMany } from './claim-rows.ts';
import { type Ownership, ownershipAt } from './owners.ts';
import { type QueueContext, type Transaction, transact } from './transaction.ts';

export type NewTransfer = Omit<
  Insertable<Schema['transfers']>,
  'created_at' | 'search_text' | 'owner_id' | 'asker_id' | Exclude<keyof TransferState, 'mode' | 'hold'>
> & { asker_id?: string };

export type NewGroup = Omit<Insertable<Schema['groups']>, 'created_at' | 'owner_id' | 'asker_id'>;

type Searchable = NewTransfer & { search_text: string; asker_id: string };

function toSearchable(transfer: NewTransfer): Searchable {
  return { asker_id: transfer.sender_id, ...transfer, search_text: searchTextOf(transfer) };
}

/** Returns the ownership for each destination id. */
async function ownersOf(sql: Sql, transfers: NewTransfer[]): Promise<Map<string, Ownership>> {
  const owners = new Map<string, Ownership>();
  for (const { sender_id, destination_kind: kind, destination_id: id } of transfers)
    if (!owners.has(id)) owners.set(id, await ownershipAt(sql, sender_id, kind === 'connection' ? id : null));
  return owners;
}

/**
 * Stores all of one sender's transfers, or none. For a known idempotency key, the transfer that was first stored is
 * returned.
 */
async function insert(transaction: Transaction, transfers: Searchable[]): Promise<TransferRow[]> {
  const { sql, now, changed, groups } = transaction;
  const owners = await ownersOf(sql, transfers);
  const rows: TransferRow[] = [];
  const slice = new TimeSlice();
  for (const batch of inBatches(transfers, ROWS_PER_STATEMENT)) {
    if (rows.length > 0) await slice.next();
    const values = batch.map((transfer) => ({
      ...transfer,
      owner_id: transfer.sender_id,
      ...owners.get(transfer.destination_id),
      status: initialStatus(transfer.mode),
      created_at: now,
    }));
    const inserted = await insertRows<TransferRow>(sql, 'transfers', values, '*');
    for (const row of inserted) {
      changed.push({ row });
      groups.recordChange(null, row);
      transaction.statuses.add(row.status);
    }
    for (const row of inserted) if (row.resend) await transaction.auditLedgerOverride(row);
    const stored = inserted.length === batch.length ? inserted : await findByIdempotencyKeys(sql, batch);
    const byKey = new Map(stored.map((row) => [row.idempotency_key ?? row.id, row]));
    rows.push(...batch.map(({ id, idempotency_key }) => byKey.get(idempotency_key ?? id) as TransferRow));
  }
  return rows;
}

function findByIdempotencyKeys(sql: Sql, transfers: Searchable[]): Promise<TransferRow[]> {
  const keys = transfers.map(({ idempotency_key }) => idempotency_key ?? '');
  return sql
    .selectFrom('transfers')
    .selectAll()
    .where('asker_id', '=', transfers[0]?.asker_id ?? '')
    .where('idempotency_key', 'in', keys)
    .execute();
}

export async function enqueueWithin(transaction: Transaction, transfer: NewTransfer): Promise<TransferRow> {
  return (await insert(transaction, [toSearchable(transfer)]))[0] as TransferRow;
}

export function enqueueAllWithin(transaction: Transaction, transfers: NewTransfer[]): Promise<TransferRow[]> {
  return insert(transaction, transfers.map(toSearchable));
}

/** Does nothing if a group with the same id or idempotency key exists. Resolves to whether the group was added. */
export async function addGroup({ sql, now, groups }: Transaction, group: NewGroup, ownerId?: string): Promise<boolean> {
  const owner_id = ownerId ?? (await ownershipAt(sql, group.sender_id, group.destination_id ?? null)).owner_id;
  const added = await sql
    .insertInto('groups')
    .values({ ...group, owner_id, asker_id: group.sender_id, created_at: now })
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (added) groups.touch(group.id);
  return added !== undefined;
}

/**
 * If several of the transfers are new, they become one group and take its mode. A group has a single owner, which is
 * the owner of the first transfer. Transfers with another owner are queued separately, in the background.
 */
export async function enqueueAsGroup(
  context: QueueContext,
  transfers: NewTransfer[],
  groupOf: (members: NewTransfer[]) => NewGroup,
): Promise<TransferRow[]> {
  const prepared = await mapInSlices(transfers, toSearchable);
  return transact(context, async (transaction) => {
    const newKeys = new Set(prepared.map(({ id, idempotency_key }) => idempotency_key ?? id));
    const slice = new TimeSlice();
    for (const batch of prepared[0]?.idempotency_key ? inBatches(prepared, ROWS_PER_STATEMENT) : []) {
      for (const { idempotency_key } of await findByIdempotencyKeys(transaction.sql, batch))
        newKeys.delete(idempotency_key ?? '');
      await slice.next();
    }
    if (newKeys.size < 2) return insert(transaction, prepared);
    const owners = await ownersOf(transaction.sql, prepared);
    const ownerId = [...owners.values()][0]?.owner_id;
    const isMember = ({ destination_id }: NewTransfer): boolean => owners.get(destination_id)?.owner_id === ownerId;
    const members = prepared.filter(isMember);
    const group = members.length > 1 ? groupOf(members) : null;
    if (group) await addGroup(transaction, group, ownerId);
    return insert(
      transaction,
      prepared.map((transfer) => ({
        ...transfer,
        ...(group && isMember(transfer) ? { group_id: group.id, mode: group.mode } : { mode: 'background' }),
      })),
    );
  });
}

/** Prepares as much as possible before the transaction, because other writers wait for it. */
export async function enqueue(context: QueueContext, transfers: NewTransfer[]): Promise<TransferRow[]> {
  const prepared = await mapInSlices(transfers, toSearchable);
  return transact(context, (transaction) => insert(transaction, prepared));
}

/**
 * Stores and claims an upload, which only the process that received the request can read. `job` is null if the
 * idempotency key was already known.
 */
export function enqueueClaimed(
  context: QueueContext,
  transfer: NewTransfer,
  leaseMs: number,
): Promise<{ row: TransferRow; job: Job | null }> {
  return transact(context, async (transaction) => {
    const row = await enqueueWithin(transaction, transfer);
    const user = await transaction.sql
      .selectFrom('users')
      .selectAll()
      .where('id', '=', row.owner_id)
      .executeTakeFirstOrThrow();
    const [job] = await claimMany(transaction, row.id === transfer.id ? [{ row, owner: user }] : [], leaseMs);
    return { row, job: job ?? null };
  });
}
