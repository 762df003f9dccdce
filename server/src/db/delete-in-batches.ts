import { sql as raw } from 'kysely';
import { TimeSlice } from '../lib/time-slice.ts';
import type { Sql } from './database.ts';

export const ROWS_PER_BATCH = 2000;

/**
 * For feeds and schedules: the child tables that can grow without limit, each with the column by which it is indexed.
 */
const CHILD_TABLES = {
  feed: { arrivals: 'name', sightings: 'name', deadlines: 'due_at' },
  schedule: { run_files: 'file', index_dates: 'file', listed_keys: 'path', runs: 'due_at' },
};

/**
 * Deletes a feed or a schedule in batches, in the caller's transaction. A single cascading delete would block the event
 * loop on SQLite.
 */
export async function deleteInBatches(sql: Sql, kind: keyof typeof CHILD_TABLES, id: string): Promise<void> {
  const slice = new TimeSlice();
  for (const [table, column] of Object.entries(CHILD_TABLES[kind])) {
    const [fromChildRows, order] = [
      raw`from ${raw.table(table)} where ${raw.ref(`${kind}_id`)} = ${id}`,
      raw.ref(column),
    ];
    const deleteBatch = raw`delete ${fromChildRows} and ${order} <= (select ${order} ${fromChildRows} order by ${order} limit 1 offset ${raw.lit(ROWS_PER_BATCH)})`;
    while ((await deleteBatch.execute(sql)).numAffectedRows) await slice.next();
  }
  await sql.deleteFrom(`${kind}s`).where('id', '=', id).execute();
}
