// The worker lease: renewing claims, and taking back those of a worker that has fallen silent.

import { inBatches } from '@towline/shared';
import type { Halt } from '../core/job.ts';
import { compileOnce, padded } from '../db/compile-once.ts';
import { isClaimed } from '../db/conditions.ts';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { TransferRow } from '../db/schema.ts';
import { checkpointOf } from '../db/transfer-row.ts';
import { haltOf } from './changes.ts';
import { changeEach, type QueueContext, type Transaction, transact } from './transaction.ts';
import { release } from './transitions.ts';

const extend = compileOnce((sql, { tokens, until }: { tokens: string[]; until: number }) =>
  sql
    .updateTable('transfers')
    .set({ claim_expires_at: until })
    .where(isClaimed)
    .where('claim_token', 'in', tokens)
    .returning(['claim_token', 'status', 'cancel_reason', 'hold', 'outdated']),
);

/** Extends these worker leases. Resolves to the claims that must stop, because they are lost or have been asked to. */
export async function renew({ database }: QueueContext, tokens: string[], leaseMs: number): Promise<Map<string, Halt>> {
  const held = new Map<string | null, Halt | null>();
  // With none, it still shows that the database answers.
  if (tokens.length === 0) await database.write(async () => {});
  for (const some of inBatches(tokens, ROWS_PER_STATEMENT)) {
    const { rows } = await database.write((sql, { now }) =>
      extend(sql, { tokens: padded(some), until: now + leaseMs }),
    );
    for (const row of rows) held.set(row.claim_token, haltOf(row));
  }
  const halts = new Map<string, Halt>();
  for (const token of tokens) {
    const halt = held.has(token) ? held.get(token) : 'keep';
    if (halt) halts.set(token, halt);
  }
  return halts;
}

/** From a worker that is silent, but may wake up and go on writing. */
export function takeBack(transaction: Transaction, row: TransferRow): Promise<TransferRow> {
  const checkpoint = checkpointOf(row);
  return release(transaction, row, { checkpoint: toJson(checkpoint && { ...checkpoint, contested: true }) }, 'crash');
}

/** Takes back the claims whose worker lease has run out. Resolves to the time until the next one would. */
export async function reap(context: QueueContext): Promise<number> {
  const { reaped, msLeft } = await transact(context, async (transaction) => {
    const claims = transaction.sql.selectFrom('transfers').where(isClaimed);
    const { now } = transaction.writing;
    const expired = await claims.selectAll().where('claim_expires_at', '<=', now).execute();
    for (const row of expired) await takeBack(transaction, row);
    const first = await claims.select('claim_expires_at').orderBy('claim_expires_at').limit(1).executeTakeFirst();
    return { reaped: expired.length, msLeft: (first?.claim_expires_at ?? Number.POSITIVE_INFINITY) - now };
  });
  if (reaped > 0) await context.changes.announceRoom();
  return msLeft;
}

/** Takes back one claim before its lease has run out, since its worker has not done what it was asked. */
export async function revoke(context: QueueContext, id: string, token: string): Promise<TransferRow[]> {
  const rows = await changeEach(context, [id], (transaction, row) =>
    row.claim_token === token ? takeBack(transaction, row) : row,
  );
  await context.changes.announceRoom();
  return rows;
}

/** For a server that is alone with its database, and so knows at its start that every claim is a dead process's. */
export function reapAll(context: QueueContext): Promise<void> {
  return transact(context, async (transaction) => {
    for (const row of await transaction.sql.selectFrom('transfers').selectAll().where(isClaimed).execute())
      await release(transaction, row, {}, 'crash');
  });
}
