import { sql as raw } from 'kysely';
import { TimeSlice } from '../lib/time-slice.ts';
import type { Sql } from './database.ts';

export const ROWS_PER_STEP = 2000;

/** For each of these, the tables that can hold any number of its rows, with the column by which they are indexed. */
const PARTS = {
  feed: { arrivals: 'name', sightings: 'name', deadlines: 'due_at' },
  schedule: { run_files: 'file', index_dates: 'file', listed_keys: 'path', runs: 'due_at' },
};

/** Deletes a feed or a schedule in the caller's transaction. One cascade would hold up the event loop on SQLite. */
export async function deleteInSteps(sql: Sql, kind: keyof typeof PARTS, id: string): Promise<void> {
  const slice = new TimeSlice();
  for (const [table, column] of Object.entries(PARTS[kind])) {
    const [own, order] = [raw`from ${raw.table(table)} where ${raw.ref(`${kind}_id`)} = ${id}`, raw.ref(column)];
    const step = raw`delete ${own} and ${order} <= (select ${order} ${own} order by ${order} limit 1 offset ${raw.lit(ROWS_PER_STEP)})`;
    while ((await step.execute(sql)).numAffectedRows) await slice.next();
  }
  await sql.deleteFrom(`${kind}s`).where('id', '=', id).execute();
}
