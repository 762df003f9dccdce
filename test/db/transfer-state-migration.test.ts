import BetterSqlite from 'better-sqlite3';
import { Kysely, Migrator, PostgresDialect, SqliteDialect, sql } from 'kysely';
import pg from 'pg';
import { expect, test } from 'vitest';
import { MIGRATIONS } from '../../server/src/db/migrate.ts';
import { testDatabase } from '../support/postgres.ts';
import { transferRow } from '../support/rows.ts';
import { ON_POSTGRES } from '../support/towline.ts';

const OPEN = { status: 'queued', ended_at: null };
const error = JSON.stringify({ code: 'disk_full', message: 'A NUL \0 and "code":"other".', permanent: false });

// Each case is the old columns of a transfer, and then its new columns.
const CASES = [
  [OPEN, { hold: null, error_code: null }],
  [{ ...OPEN, paused: 1 }, { hold: 'user' }],
  [{ ...OPEN, paused: 1, restored: 1 }, { hold: 'restore' }],
  [{ ...OPEN, paused: 1, restored: 1, stays_paused: 1 }, { hold: 'restore_and_user' }],
  [{ status: 'cancelled', restored: 1, stays_paused: 1 }, { hold: 'restore' }],
  [
    { status: 'failed', restored: 1, error },
    { hold: 'restore', error, error_code: 'disk_full' },
  ],
];

test('migration 021 converts the flags of transfers to holds, and extracts the codes of their errors', async () => {
  const dialect = ON_POSTGRES
    ? new PostgresDialect({ pool: new pg.Pool({ connectionString: await testDatabase() }) })
    : new SqliteDialect({ database: new BetterSqlite(':memory:') });
  const database = new Kysely({ dialect });
  const user = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 0, created_at: 0 };
  const migrations = Object.fromEntries(
    Object.entries(MIGRATIONS).map(([name, up]) => [name, { up: (db) => up(db, ON_POSTGRES ? 'postgres' : 'sqlite') }]),
  );
  async function migrateRows(db) {
    await sql`begin`.execute(db);
    const migrator = new Migrator({
      db,
      provider: { getMigrations: async () => migrations },
      disableTransactions: true,
    });
    expect((await migrator.migrateTo('020-run-listings')).error).toBeUndefined();
    await db.insertInto('users').values(user).execute();
    for (const [index, [columns]] of CASES.entries())
      await db
        .insertInto('transfers')
        .values(transferRow(user, index, columns))
        .execute();
    expect((await migrator.migrateToLatest()).error).toBeUndefined();
    return db.selectFrom('transfers').selectAll().orderBy('seq').execute();
  }
  const rows = await database
    .connection()
    .execute(migrateRows)
    .finally(() => database.destroy());
  expect(rows).toMatchObject(CASES.map(([, expected]) => expected));
});
