import type { TransferRow } from '../db/schema.ts';
import { changeEach, type QueueContext, type RowChanges, type Transaction } from './context.ts';

export function canRetry(row: TransferRow): boolean {
  return row.status === 'failed' || row.status === 'cancelled';
}

/**
 * Queues a failed or cancelled transfer again with a full budget. `request` replaces parts of what was asked for.
 * A delivery that had failed in a restored backup may have gone through since, so it waits for someone's word,
 * unless `request` gives that word as `restored: 0`.
 */
export function requeue(transaction: Transaction, row: TransferRow, request: RowChanges = {}): Promise<TransferRow> {
  const afresh = { status: 'queued', mode: 'background', due_at: 0, retries: 0, furthest_bytes: row.bytes } as const;
  const waits = row.status === 'failed' ? (request.restored ?? row.restored) : 0;
  const hold = { restored: waits, paused: waits, stays_paused: 0 } as const;
  return transaction.update(
    row,
    { ...request, ...afresh, ...hold, error: null, cancel_reason: null, ended_at: null, dismissed: 0 },
    { type: 'retried' },
  );
}

export function retry(context: QueueContext, ids: readonly string[], request: RowChanges = {}): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) => (canRetry(row) ? requeue(transaction, row, request) : row));
}
