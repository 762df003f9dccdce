import { type Kysely, sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../database.ts';

type AnyTables = Kysely<Record<string, Record<string, unknown>>>;

/** PostgreSQL has its own of these, or fills them itself. */
const NOT_COPIED = /^(sqlite_|kysely_|search_index|installation$|locks$|tallies$)/;

async function copyTable(from: AnyTables, to: AnyTables, table: string): Promise<number> {
  // This leaves out generated columns.
  const { rows: columns } = await raw<{ name: string }>`select name from pragma_table_info(${table})`.execute(from);
  const names = columns.map(({ name }) => name);
  let [copied, last] = [0, 0];
  while (true) {
    const rows = await from
      .selectFrom(table)
      .select([...names, raw<number>`rowid`.as('source_row')])
      .where(raw`rowid`, '>', last)
      .orderBy(raw`rowid`)
      .limit(ROWS_PER_STATEMENT)
      .execute();
    if (rows.length === 0) break;
    await to
      .insertInto(table)
      .values(rows.map(({ source_row: _row, ...row }) => row))
      .execute();
    copied += rows.length;
    last = Number(rows.at(-1)?.source_row);
  }
  if (names.includes('seq'))
    await raw`select setval(pg_get_serial_sequence(${table}, 'seq'), ${last + 1}, false)`.execute(to);
  await raw`analyze ${raw.table(table)}`.execute(to);
  return copied;
}

/** Replaces all that PostgreSQL holds with what SQLite does, both being migrated alike. Resolves to the row counts. */
export async function copyFromSqlite(from: Sql, to: Sql): Promise<Record<string, number>> {
  // In the order that they were made, so each comes after those that it refers to.
  const { rows } = await raw<{
    name: string;
  }>`select name from sqlite_master where type = 'table' order by rowid`.execute(from);
  const tables = rows.map(({ name }) => name).filter((name) => !NOT_COPIED.test(name));
  await raw`truncate tallies, search_index, ${raw.join(tables.map((table) => raw.table(table)))}`.execute(to);
  const counts: Record<string, number> = {};
  for (const table of tables)
    counts[table] = await copyTable(from as unknown as AnyTables, to as unknown as AnyTables, table);
  const carried = await from
    .selectFrom('installation')
    .select(['restored_at', 'known_until', 'generation', 'key_check'])
    .executeTakeFirstOrThrow();
  await to.updateTable('installation').set(carried).execute();
  return counts;
}
