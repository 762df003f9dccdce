// Inserts or updates many rows with one statement. The rows travel as one JSON parameter, so the statement's text
// depends only on the columns, and both databases prepare it once.

import { CompiledQuery } from 'kysely';
import { nameStatement } from './compile-once.ts';
import { type Sql, toStorable } from './database.ts';
import type { Schema } from './schema.ts';

type Row = Record<string, unknown>;

/** Consecutive rows that set the same columns. */
interface Run {
  columns: string[];
  rows: Row[];
}

function runsOf(rows: readonly Row[]): Run[] {
  const runs: Run[] = [];
  for (const row of rows) {
    const columns = Object.keys(row).filter((name) => row[name] !== undefined);
    const run = runs.at(-1);
    if (run?.columns.length === columns.length && run.columns.every((name, index) => name === columns[index]))
      run.rows.push(row);
    else runs.push({ columns, rows: [row] });
  }
  return runs;
}

/** Returns a query that selects the rows, and the query's parameter. */
function selectRows({ dialect }: Sql, table: string, { columns, rows }: Run): [string, string] {
  const values = rows.map((row) => columns.map((name) => toStorable(row[name])));
  if (dialect === 'sqlite') {
    const fields = columns.map((name, index) => `value ->> ${index} as "${name}"`);
    return [`select ${fields.join()} from jsonb_each(?)`, JSON.stringify(values)];
  }
  const objects = values.map((row) => Object.fromEntries(columns.map((name, index) => [name, row[index]])));
  return [`select ${quoted(columns)} from json_populate_recordset(null::${table}, $1)`, JSON.stringify(objects)];
}

function quoted(columns: string[]): string {
  return columns.map((name) => `"${name}"`).join();
}

async function execute<Result>(sql: Sql, text: string, parameters: unknown[]): Promise<Result[]> {
  nameStatement(text);
  return (await sql.executeQuery<Result>(CompiledQuery.raw(text, parameters))).rows;
}

/** Inserts the rows in their order, and skips rows whose key exists. Resolves to the inserted rows' `returning` columns. */
export async function insertRows<Result>(
  sql: Sql,
  table: keyof Schema,
  rows: readonly Row[],
  returning?: string,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const run of runsOf(rows)) {
    const [select, json] = selectRows(sql, table, run);
    // Without `where`, SQLite would read `on` as the start of a join condition.
    const insert = `insert into ${table} (${quoted(run.columns)}) ${select} where true on conflict do nothing`;
    results.push(...(await execute<Result>(sql, returning ? `${insert} returning ${returning}` : insert, [json])));
  }
  return results;
}

/** Each update must be for a different row. */
export async function updateRows(
  sql: Sql,
  table: 'transfers',
  updates: readonly (Row & { seq: number })[],
): Promise<void> {
  for (const run of runsOf(updates)) {
    const [select, json] = selectRows(sql, table, run);
    const assignments = run.columns.flatMap((name) => (name === 'seq' ? [] : `"${name}" = changed."${name}"`));
    const update = `update ${table} set ${assignments.join()} from (${select}) as changed where ${table}.seq = changed.seq`;
    // The list stops PostgreSQL from reading the whole table with a plan that it prepared while the table was small.
    if (sql.dialect === 'sqlite') await execute(sql, update, [json]);
    else await execute(sql, `${update} and ${table}.seq = any($2)`, [json, run.rows.map(({ seq }) => seq)]);
  }
}
