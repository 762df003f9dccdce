// The worker's lease: renewing claims, and taking back the claims of an unresponsive worker.

import { inBatches } from '@towline/shared';
import { compileOnce, isAnyOf } from '../db/compile-once.ts';
import { isClaimed } from '../db/conditions.ts';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { TransferRow } from '../db/schema.ts';
import { checkpointOf } from '../db/transfer-row.ts';
import type { StopRequest } from '../model/job.ts';
import { stopRequestOf } from './changes.ts';
import { freeGroupFromTab } from './outcomes.ts';
import { changeEach, type QueueContext, type RowChanges, type Transaction, transact } from './transaction.ts';

const extendLeases = compileOnce((sql, { tokens, until }: { tokens: string[]; until: number }) =>
  sql
    .updateTable('transfers')
    .set({ claim_expires_at: until })
    .where(isClaimed)
    .where(isAnyOf(sql, 'claim_token', tokens))
    .returning(['claim_token', 'status', 'cancel_reason', 'hold', 'outdated']),
);

/** Extends these leases. Resolves to the claims that must stop, because they are lost or a stop was requested. */
export async function renew(
  { database }: QueueContext,
  tokens: string[],
  leaseMs: number,
): Promise<Map<string, StopRequest>> {
  const held = new Map<string | null, StopRequest | null>();
  // With no tokens, an empty write still confirms that the database is available.
  if (tokens.length === 0) await database.write(async () => {});
  for (const batch of inBatches(tokens, ROWS_PER_STATEMENT)) {
    const { rows } = await database.write((sql, { now }) => extendLeases(sql, { tokens: batch, until: now + leaseMs }));
    for (const row of rows) held.set(row.claim_token, stopRequestOf(row));
  }
  const stopRequests = new Map<string, StopRequest>();
  for (const token of tokens) {
    const stopRequest = held.has(token) ? held.get(token) : 'keep';
    if (stopRequest) stopRequests.set(token, stopRequest);
  }
  return stopRequests;
}

async function releaseClaim(transaction: Transaction, row: TransferRow, changes: RowChanges): Promise<TransferRow> {
  await freeGroupFromTab(transaction, row);
  return transaction.apply(row, { type: 'interrupt', cause: 'crash' }, changes);
}

/** Takes a claim back from an unresponsive worker, which may still wake up and continue to write. */
export function takeBackClaim(transaction: Transaction, row: TransferRow): Promise<TransferRow> {
  const checkpoint = checkpointOf(row);
  return releaseClaim(transaction, row, { checkpoint: toJson(checkpoint && { ...checkpoint, contested: true }) });
}

/** Takes back the claims whose lease has expired. Resolves to the milliseconds until the next expiry. */
export async function reap(context: QueueContext): Promise<number> {
  const { reaped, msLeft } = await transact(context, async (transaction) => {
    const claims = transaction.sql.selectFrom('transfers').where(isClaimed);
    const { now } = transaction.writing;
    const expired = await claims.selectAll().where('claim_expires_at', '<=', now).execute();
    for (const row of expired) await takeBackClaim(transaction, row);
    const first = await claims.select('claim_expires_at').orderBy('claim_expires_at').limit(1).executeTakeFirst();
    return { reaped: expired.length, msLeft: (first?.claim_expires_at ?? Number.POSITIVE_INFINITY) - now };
  });
  if (reaped > 0) await context.changes.announceCapacity();
  return msLeft;
}

/** Takes back one claim before its lease expires, because its worker has ignored a stop request. */
export async function revoke(context: QueueContext, id: string, token: string): Promise<TransferRow[]> {
  const rows = await changeEach(context, [id], (transaction, row) =>
    row.claim_token === token ? takeBackClaim(transaction, row) : row,
  );
  await context.changes.announceCapacity();
  return rows;
}

/** Call at startup if this server is the only node. Every claim then belongs to a dead process. */
export function reapAll(context: QueueContext): Promise<void> {
  return transact(context, async (transaction) => {
    for (const row of await transaction.sql.selectFrom('transfers').selectAll().where(isClaimed).execute())
      await releaseClaim(transaction, row, {});
  });
}
