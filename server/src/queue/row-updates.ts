import { inBatches } from '@towline/shared';
import { type Expression, sql as raw, type SqlBool, type Updateable } from 'kysely';
import { compileOnce, padToPowerOfTwo } from '../db/compile-once.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import {
  type StateChanges,
  TRANSITION_COLUMNS,
  type TransferEvent,
  type TransferState,
  transition,
} from '../model/transition.ts';

export type RowUpdate = Updateable<Schema['transfers']> & { seq: number };

/** Changes to anything but the state of a transfer, which only `transition` may change. */
export type RowChanges = Updateable<Schema['transfers']> & { [Column in keyof TransferState]?: never };

const ROWS_PER_UPDATE = 16;

const updateOne = compileOnce((sql, { seq, ...changes }: RowUpdate) =>
  sql.updateTable('transfers').set(changes).where('seq', '=', seq),
);

const updateSeveral = compileOnce((sql, { seq: seqs = [], ...columns }: Record<string, unknown[]>) => {
  const assignments = Object.entries(columns).map(([name, values]) => {
    const cases = seqs.map((seq, index) => raw`when ${seq} then ${values[index]}`);
    return [name, raw`case seq ${raw.join(cases, raw` `)} else ${raw.ref(name)} end`];
  });
  return sql
    .updateTable('transfers')
    .set(Object.fromEntries(assignments))
    .where('seq', 'in', seqs as number[]);
});

/**
 * Each update must be for a different row. On PostgreSQL, updates of the same columns share a statement, because each
 * statement is a round trip under the write lock.
 */
export async function updateRows(sql: Sql, updates: RowUpdate[]): Promise<void> {
  if (updates.length === 1 || sql.dialect === 'sqlite') {
    for (const update of updates) await updateOne(sql, update);
    return;
  }
  const byColumns = new Map<string, Record<string, unknown>[]>();
  for (const update of updates as Record<string, unknown>[]) {
    const columns = Object.keys(update)
      .filter((name) => update[name] !== undefined)
      .join();
    if (!byColumns.get(columns)?.push(update)) byColumns.set(columns, [update]);
  }
  for (const [columns, sameColumns] of byColumns)
    for (const batch of inBatches(sameColumns, ROWS_PER_UPDATE).map(padToPowerOfTwo))
      await updateSeveral(
        sql,
        Object.fromEntries(columns.split(',').map((name) => [name, batch.map((row) => row[name])])),
      );
}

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
