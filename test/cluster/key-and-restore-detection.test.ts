import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, Migrator, PostgresDialect, sql } from 'kysely';
import pg from 'pg';
import { expect, test } from 'vitest';
import * as initial from '../../server/src/db/migrations/001-initial.ts';
import * as watching from '../../server/src/db/migrations/002-watching.ts';
import * as nodes from '../../server/src/db/migrations/003-nodes.ts';
import { backUp } from '../support/backup.ts';
import { sample } from '../support/matrix.ts';
import { runSql, testDatabase } from '../support/postgres.ts';
import { InProcess, Program, startInProcess } from '../support/towline.ts';

const LATER = { startAt: '2999-01-01T00:00:00Z' };
const OLD_USER = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 1, created_at: 0 };

const startTogether = (server, settings) => Promise.all([1, 2, 3].map(() => server.sibling(settings).start()));

test('a node with a different secret key is refused while other nodes run, even if no secret is stored', async () => {
  const { server } = await startInProcess();
  await expect(server.sibling({ TOWLINE_SECRET_KEY: 'k'.repeat(32) }).start()).rejects.toThrow(
    'the same key as the running nodes',
  );
  await server.sibling().start();
});

test('a vacuum or a simultaneous start is not mistaken for a restore, and a later node does not hold resumed transfers again', async () => {
  const { server, ann } = await startInProcess();
  const { id } = await ann.queue('http://127.0.0.1:9/a', LATER);
  await server.stop();
  await runSql(server.settings.TOWLINE_DATABASE_URL, 'vacuum (full, freeze)');
  const [same] = await startTogether(server);
  expect((await ann.at(same).call('restore')).restoredAt).toBeNull();

  const [loaded] = await startTogether(server, await (await backUp(server))());
  expect(await ann.at(loaded).call('resumeRestored')).toEqual({ count: 1 });
  await loaded.sibling().start();
  expect((await ann.at(loaded).get(id)).paused).toBe(false);
});

/** Creates an installation in format 003, which predates restore detection. */
async function createFormat003Installation() {
  const server = new InProcess();
  await server.prepare();
  const pool = new pg.Pool({ connectionString: server.settings.TOWLINE_DATABASE_URL });
  const old = new Kysely({ dialect: new PostgresDialect({ pool }) });
  const steps = Object.entries({ '001-initial': initial, '002-watching': watching, '003-nodes': nodes });
  const migrations = Object.fromEntries(steps.map(([name, { up }]) => [name, { up: (db) => up(db, 'postgres') }]));
  const provider = { getMigrations: async () => migrations };
  await old.connection().execute(async (db) => {
    await sql`begin`.execute(db);
    await new Migrator({ db, provider, disableTransactions: true }).migrateToLatest();
    await sql`commit`.execute(db);
  });
  const { id } = await old.updateTable('installation').set({ state: 'bound' }).returning('id').executeTakeFirst();
  await old.insertInto('users').values(OLD_USER).execute();
  await old.destroy();
  writeFileSync(join(server.dataDir, 'postgres.id'), id);
  writeFileSync(join(server.dataDir, 'secret.key'), 'k'.repeat(32));
  return server;
}

test.for(sample(['--quiet', '--single-transaction']))(
  'a dump of format 003 loaded with %j is detected as a restore, but an upgrade is not',
  async (option) => {
    const server = await createFormat003Installation();
    const loaded = server.sibling(await (await backUp(server, [option]))());
    const restoredAt = async (one) => (await (await (await one.start()).signIn(OLD_USER)).call('restore')).restoredAt;
    expect([await restoredAt(server), await restoredAt(loaded)]).toEqual([null, expect.any(String)]);
  },
);

test('a move to PostgreSQL does not count as a restore, and does not hide a real restore', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_DATABASE_URL: undefined });
  const { id } = await ann.queue('http://me:secret@127.0.0.1:9/a', LATER);
  const backup = server.sibling(await (await backUp(server))());
  await server.stop();
  const isHeldAfterMove = async (one) => {
    one.settings.TOWLINE_DATABASE_URL = await testDatabase();
    await new Program(one.settings).command(['move-to-postgres']);
    return (await ann.at(await one.start()).get(id)).restored;
  };
  expect([await isHeldAfterMove(server), await isHeldAfterMove(backup)]).toEqual([false, true]);
});
