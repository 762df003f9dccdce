import { inBatches } from '@towline/shared';
import { type Expression, sql as raw, type SqlBool } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { type StateChanges, TRANSITION_COLUMNS, type TransferEvent, transition } from '../model/transition.ts';

/**
 * Sends an event to every transfer that meets the condition, with one statement for many transfers. It writes no history,
 * updates no group or run, and notifies nobody. So the event must not end a transfer or reopen an ended transfer.
 */
export async function applyInBulk(
  sql: Sql,
  condition: Expression<SqlBool>,
  event: TransferEvent,
  now: number,
): Promise<void> {
  const rows = await sql
    .selectFrom('transfers')
    .select(['seq', ...TRANSITION_COLUMNS])
    .where(condition)
    .execute();
  const seqsByChanges = new Map<string, number[]>();
  for (const row of rows) {
    const changes = JSON.stringify(transition(row, event, now)?.changes);
    if (changes && !seqsByChanges.get(changes)?.push(row.seq)) seqsByChanges.set(changes, [row.seq]);
  }
  for (const [changes, seqs] of seqsByChanges)
    for (const batch of inBatches(seqs, ROWS_PER_STATEMENT))
      await sql
        .updateTable('transfers')
        .set({ ...(JSON.parse(changes) as StateChanges), revision: raw`revision + 1` })
        .where('seq', 'in', batch)
        .execute();
}
