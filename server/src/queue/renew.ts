import type { Halt } from '../core/job.ts';
import { isClaimed } from '../db/conditions.ts';
import { haltOf } from './changes.ts';
import type { QueueContext } from './context.ts';

/** Extends these worker leases. Resolves to the claims that must stop, because they are lost or have been asked to. */
export async function renew({ database }: QueueContext, tokens: string[], leaseMs: number): Promise<Map<string, Halt>> {
  // With none, it still shows that the database answers.
  const rows = await database.write(async (sql, { now }) =>
    tokens.length === 0
      ? []
      : sql
          .updateTable('transfers')
          .set({ claim_expires_at: now + leaseMs })
          .where(isClaimed)
          .where('claim_token', 'in', tokens)
          .returning(['claim_token', 'status', 'cancel_reason', 'paused', 'outdated'])
          .execute(),
  );
  const held = new Map(rows.map((row) => [row.claim_token, haltOf(row)]));
  const halts = new Map<string, Halt>();
  for (const token of tokens) {
    const halt = held.has(token) ? held.get(token) : 'keep';
    if (halt) halts.set(token, halt);
  }
  return halts;
}
