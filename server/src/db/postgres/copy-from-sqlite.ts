import { type Kysely, sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../database.ts';

type AnyTables = Kysely<Record<string, Record<string, unknown>>>;

/** PostgreSQL has its own version of these tables, or fills them itself. */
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

/**
 * Replaces the contents of PostgreSQL with those of SQLite. Both must have the same migrations. Resolves to the row
 * count of each table.
 */
export async function copyFromSqlite(from: Sql, to: Sql): Promise<Record<string, number>> {
  // Copy the tables in creation order, so that each table comes after the tables that it references.
  const { rows } = await raw<{
    name: string;
  }>`select name from sqlite_master where type = 'table' order by rowid`.execute(from);
  const tables = rows.map(({ name }) => name).filter((name) => !NOT_COPIED.test(name));
  await raw`truncate tallies, search_index, ${raw.join(tables.map((table) => raw.table(table)))}`.execute(to);
  const counts: Record<string, number> = {};
  for (const table of tables)
    counts[table] = await copyTable(from as unknown as AnyTables, to as unknown as AnyTables, table);
  const installation = await from
    .selectFrom('installation')
    .select(['restored_at', 'known_until', 'generation', 'key_check'])
    .executeTakeFirstOrThrow();
  await to.updateTable('installation').set(installation).execute();
  return counts;
}
