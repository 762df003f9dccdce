import { join } from 'node:path';
import BetterSqlite from 'better-sqlite3';
import fc from 'fast-check';
import { Kysely, Migrator, sql as raw, SqliteDialect } from 'kysely';
import { expect, test } from 'vitest';
import * as initial from '../../server/src/db/migrations/001-initial.ts';
import * as watching from '../../server/src/db/migrations/002-watching.ts';
import { countByStatus } from '../../server/src/db/queue-counts.ts';
import { endOf } from '../support/account.ts';
import { noise } from '../support/bytes.ts';
import { releasedTransferRow, transferRow } from '../support/rows.ts';
import { startSite } from '../support/site.ts';
import { InProcess } from '../support/towline.ts';

test.for(['a', 'b', 'c'])(
  'a failing write (%s) is rolled back without affecting the other writes in the same database commit',
  (failing) =>
    new InProcess().withDatabase(async (database) => {
      const write = (name) =>
        database.write(async (sql) => {
          const insert = sql.insertInto('settings').values({ name, value: '1' });
          await insert.execute();
          if (name === failing) await insert.execute();
          return name;
        });
      const others = ['a', 'b', 'c'].filter((name) => name !== failing);
      const results = await Promise.allSettled(['a', 'b', 'c'].map(write));
      expect(results.flatMap(({ value }) => value ?? [])).toEqual(others);
      expect(await database.read.selectFrom('settings').select('name').orderBy('name').execute()).toEqual(
        others.map((name) => ({ name })),
      );
    }),
);

test('a database from a newer Towline is refused', async () => {
  const server = new InProcess();
  await server.withDatabase((database) =>
    database.write((sql) => raw`insert into kysely_migration values ('999-future', '2999-01-01')`.execute(sql)),
  );
  await expect(server.start()).rejects.toThrow('999-future');
});

test('the stored status counts match the rows after any insert, update or delete', async () => {
  const server = new InProcess();
  const users = [await server.addUser('ann'), await server.addUser('bob')];
  const status = fc.constantFrom('queued', 'running', 'done');
  let made = 0;
  const some = (query, modulus) => query.where(raw`seq % ${raw.lit(modulus)}`, '=', 0);
  const step = fc.oneof(
    fc
      .array(fc.tuple(fc.constantFrom(...users), status), { minLength: 1 })
      .map(
        (rows) => (sql) =>
          sql.insertInto('transfers').values(rows.map(([user, one]) => transferRow(user, made++, { status: one }))),
      ),
    fc
      .tuple(
        fc.integer({ min: 1, max: 4 }),
        fc.record(
          { status, dismissed: fc.constantFrom(0, 1), owner_id: fc.constantFrom(...users.map(({ id }) => id)) },
          { requiredKeys: ['status'] },
        ),
      )
      .map(
        ([modulus, changes]) =>
          (sql) =>
            some(sql.updateTable('transfers').set(changes), modulus),
      ),
    fc.integer({ min: 2, max: 5 }).map((modulus) => (sql) => some(sql.deleteFrom('transfers'), modulus)),
  );
  const removeBob = (sql) => sql.deleteFrom('users').where('name', '=', 'bob');
  await server.withDatabase(async (database) => {
    for (const change of [...fc.sample(step, { seed: 7, numRuns: 60 }), removeBob]) {
      await database.write((sql) => change(sql).execute());
      const rows = await database.read.selectFrom('transfers').selectAll().execute();
      for (const only of [{}, { owner_id: users[0].id, dismissed: 0 }]) {
        const matching = rows.filter((row) => Object.entries(only).every(([column, value]) => row[column] === value));
        for (const [one, count] of Object.entries(await countByStatus(database.read, only)))
          expect(count).toBe(matching.filter((row) => row.status === one).length);
      }
    }
  });
});

test('a SQLite database from before migration 003 is upgraded intact, and its queued transfer runs', async () => {
  const server = new InProcess({ TOWLINE_DATABASE_URL: undefined });
  const site = await startSite((visit) => visit.file(noise(9)));
  const old = new Kysely({
    dialect: new SqliteDialect({
      database: new BetterSqlite(join(server.dataDir, 'towline.db')).exec('pragma journal_mode = wal'),
    }),
  });
  const migrations = {
    '001-initial': { up: (db) => initial.up(db, 'sqlite') },
    '002-watching': { up: (db) => watching.up(db, 'sqlite') },
  };
  await new Migrator({ db: old, provider: { getMigrations: async () => migrations } }).migrateToLatest();
  const user = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 0, created_at: 0 };
  await old.insertInto('users').values(user).execute();
  const waiting = { url: `${site.url}/a`, site: site.url, status: 'queued', ended_at: null, due_at: 1 };
  await old
    .insertInto('transfers')
    .values([releasedTransferRow(user, 1), releasedTransferRow(user, 2), releasedTransferRow(user, 3, waiting)])
    .execute();
  await old.destroy();

  const owner = await server.signIn(user);
  await server.start();
  expect([endOf(await owner.ended('seed-3')), (await owner.call('list', { query: { limit: 1 } })).total]).toEqual([
    'done',
    3,
  ]);
});
