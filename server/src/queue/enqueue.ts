import { inBatches } from '@towline/shared';
import type { Insertable } from 'kysely';
import type { Job } from '../core/job.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { type QueueContext, type Transaction, transact } from './context.ts';
import { take } from './take.ts';

export type NewTransfer = Omit<Insertable<Schema['transfers']>, 'created_at' | 'status' | 'search_text'>;

/** Stores all of one user's transfers or none. One whose idempotency key is known comes back as it was first stored. */
async function insert({ sql, now, changed }: Transaction, transfers: NewTransfer[]): Promise<TransferRow[]> {
  const rows: TransferRow[] = [];
  for (const batch of inBatches(transfers, ROWS_PER_STATEMENT)) {
    const values = batch.map((transfer) => ({
      ...transfer,
      status: transfer.mode === 'immediate' ? ('prepared' as const) : ('queued' as const),
      search_text: searchTextOf(transfer),
      created_at: now,
    }));
    const inserted = await sql
      .insertInto('transfers')
      .values(values)
      .onConflict((conflict) => conflict.doNothing())
      .returningAll()
      .execute();
    changed.push(...inserted);
    const stored = inserted.length === batch.length ? inserted : await withKeysOf(sql, batch);
    const byKey = new Map(stored.map((row) => [row.idempotency_key ?? row.id, row]));
    rows.push(...batch.map(({ id, idempotency_key }) => byKey.get(idempotency_key ?? id) as TransferRow));
  }
  return rows;
}

function withKeysOf(sql: Sql, transfers: NewTransfer[]): Promise<TransferRow[]> {
  const keys = transfers.map(({ idempotency_key }) => idempotency_key ?? '');
  return sql
    .selectFrom('transfers')
    .selectAll()
    .where('user_id', '=', transfers[0]?.user_id ?? '')
    .where('idempotency_key', 'in', keys)
    .execute();
}

export function enqueue(context: QueueContext, transfers: NewTransfer[]): Promise<TransferRow[]> {
  return transact(context, (transaction) => insert(transaction, transfers));
}

/** For an upload, which only the process that has its request can fetch. There is no job if its key was known. */
export function enqueueClaimed(
  context: QueueContext,
  transfer: NewTransfer,
  leaseMs: number,
): Promise<{ row: TransferRow; job: Job | null }> {
  return transact(context, async (transaction) => {
    const [row] = (await insert(transaction, [transfer])) as [TransferRow];
    const user = await transaction.sql
      .selectFrom('users')
      .selectAll()
      .where('id', '=', row.user_id)
      .executeTakeFirstOrThrow();
    return { row, job: row.id === transfer.id ? await take(transaction, row, user, leaseMs) : null };
  });
}
