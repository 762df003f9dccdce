import { copyFileSync, existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { describe, expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { distantCron } from '../support/clock.ts';
import { startHook } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { runSql, testDatabase } from '../support/postgres.ts';
import { freePort } from '../support/processes.ts';
import { tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program, startProgram } from '../support/towline.ts';

const FILE = noise(100 * KiB);
const ON_SQLITE = { TOWLINE_DATABASE_URL: undefined };
const outcomeOf = ({ code, stdout, stderr }) => `${code} ${stdout}${stderr}`;
const move = (server, url) =>
  server.command(['move-to-postgres'], { env: { TOWLINE_DATABASE_URL: url } }).then(outcomeOf);
const tryToServe = (server, env) => server.command(['serve'], { env: { TOWLINE_PORT: '0', ...env } }).then(outcomeOf);

/** Returns every row of every table that holds user data. */
function readAllRows(server) {
  return server.withDatabase(async ({ read }) => {
    const tables = (await read.introspection.getTables()).map(({ name }) => name).sort();
    const contents = {};
    for (const table of tables.filter((name) => !/^(installation|locks|witness|search_index.*)$/.test(name))) {
      const { rows } = await sql`select * from ${sql.table(table)}`.execute(read);
      contents[table] = rows
        .filter(({ count }) => count !== 0)
        .map((row) => JSON.stringify(row))
        .sort();
    }
    return contents;
  });
}

test('move-to-postgres moves every row, and transfers that were in progress resume', async () => {
  const { server, ann } = await startProgram(ON_SQLITE);
  const [partner, hook] = [await PARTNERS.folder(), await startHook()];
  const site = await startSite((visit) => {
    if (visit.path === '/gone') return visit.reply(404);
    if (visit.path !== '/half') return visit.file(FILE);
    return visit.headers.authorization
      ? visit.file(FILE, { fault: !visit.from && { at: 50 * KiB, kind: 'stall' } })
      : visit.reply(401);
  });
  hook.isDown = true;
  await ann.call('changeSettings', { body: { historyDays: 90 } });
  await ann.call('addChannel', { body: { name: 'hook', type: 'webhook', url: hook.url } });
  await ann.call('addConnection', { body: { name: 'partner', ...partner.settings() } });
  await ann.call('addFeed', { body: { name: 'Übersicht', pattern: '*.bin', every: '1h', settle: '0s', owner: 'me' } });
  const schedule = await ann.call('addSchedule', {
    body: { name: 'daily', cron: distantCron(), timezone: 'UTC', url: `${site.url}/{date:DD}` },
  });
  const yesterday = new Date(Date.now() - 86_400_000).toISOString().slice(0, 10);
  await ann.call('backfill', { id: schedule.id, body: { from: yesterday, to: yesterday } });
  await ann.download(`${site.url}/sent`, { destination: 'partner', businessKey: 'invoice 1' });
  for (const name of ['日本語.bin', 'gone']) await ann.download(`${site.url}/${name}`);
  const later = { url: `${site.url}/later`, startAt: '2999-01-01T00:00:00Z' };
  await ann.call('queueBatch', { body: { transfers: Array(600).fill(later) } });
  const half = await ann.queue(`http://me:secret@${site.host}/half`);
  await ann.when(half.id, ({ bytes }) => bytes === 50 * KiB);
  await until('the arrival', async () => (await ann.call('listFeeds')).items[0].lastArrivalAt);

  const url = await testDatabase();
  expect(await move(server, url)).toMatch(/^2 Another Towline server is already using.*Stop that server/);
  await server.stop();
  await server.withDatabase((database) => database.write((db) => sql`update run_files set position = 7`.execute(db)));
  const before = await readAllRows(server);
  expect(await move(server, url)).toMatch(/^0 Moved everything to PostgreSQL. Accounts: 1. Transfers: 605./);
  expect(await tryToServe(server)).toMatch(/^2 .* belongs to an installation that uses PostgreSQL/);
  expect(await move(server, url)).toMatch(/^2 .* already uses PostgreSQL/);

  server.settings.TOWLINE_DATABASE_URL = url;
  expect(await readAllRows(server)).toEqual(before);
  await server.start();
  expect([(await ann.ended(half.id)).sha256, site.visits.findLast(({ path }) => path === '/half').from]).toEqual([
    hashOf(FILE),
    46 * KiB,
  ]);
  const again = await ann.download(`${site.url}/sent`, { destination: 'partner', businessKey: 'invoice 1' });
  expect([again.delivery, (await ann.call('list', { query: {} })).items[0].id, await ann.count()]).toEqual([
    'sent_before',
    again.id,
    606,
  ]);
});

fullMatrixTest('an interrupted move is completed by running the command again', async () => {
  const { server, ann } = await startProgram(ON_SQLITE);
  const { id } = await ann.download((await startSite((visit) => visit.file(FILE))).url);
  await server.stop();
  const [url, file] = [await testDatabase(), join(server.dataDir, 'towline.db')];
  await move(server, url);
  renameSync(`${file}.moved`, file);
  await runSql(url, "update installation set state = 'moving'");

  expect(await tryToServe(server)).toMatch(/^2 /);
  expect(await tryToServe(server, { TOWLINE_DATABASE_URL: url })).toMatch(/^2 .*move-to-postgres/);
  expect(await move(server, url)).toMatch(/^0 /);
  server.settings.TOWLINE_DATABASE_URL = url;
  await server.start();
  expect([endOf(await ann.get(id)), await ann.count()]).toEqual(['done', 1]);
});

fullMatrixTest('a move into a database that is in use is refused, and neither database changes', async () => {
  const [{ server: other, ann }, { server }] = [await startProgram(), await startProgram(ON_SQLITE)];
  await server.stop();
  expect(await move(server, other.settings.TOWLINE_DATABASE_URL)).toMatch(/^2 .* is already used by Towline/);
  expect([await ann.count(), existsSync(join(server.dataDir, 'towline.db'))]).toEqual([0, true]);
  await server.start();
});

describe('a node refuses to start and reports the reason', () => {
  fullMatrixTest('if its data folder or its database belongs to a different installation', async () => {
    const { server } = await startProgram();
    const unmounted = tempFolder();
    expect(await tryToServe(server, { TOWLINE_DATA_DIR: unmounted })).toMatch(
      /^2 .* is not this installation's data folder/,
    );
    expect(await tryToServe(server, { TOWLINE_DATABASE_URL: await testDatabase() })).toMatch(
      /^2 .* belongs to a different database/,
    );
    expect(outcomeOf(await server.command(['backup', tempFolder()]))).toMatch(/^2 .*pg_dump/);
    for (const name of ['postgres.id', 'secret.key']) copyFileSync(join(server.dataDir, name), join(unmounted, name));
    await server.sibling({ TOWLINE_DATA_DIR: unmounted }).start();
  });

  test('if its database cannot be used, without showing the password', async () => {
    const server = new Program(ON_SQLITE);
    const url = new URL(await testDatabase());
    const role = `role_${url.pathname.slice(1)}`;
    await runSql(url.href, `create role ${role} login; revoke create on schema public from public`);
    const withPassword = (changes) => Object.assign(new URL(url), { password: 'hunter2', ...changes }).href;
    const latin = await testDatabase("encoding 'LATIN1' template template0");
    const outcomes = [
      await tryToServe(server, { TOWLINE_DATABASE_URL: withPassword({ pathname: 'missing' }) }),
      await tryToServe(server, { TOWLINE_DATABASE_URL: withPassword({ username: role }) }),
      await tryToServe(server, { TOWLINE_DATABASE_URL: latin }),
      outcomeOf(
        await server.command(['token', 'create', 'ann'], {
          env: { TOWLINE_DATABASE_URL: withPassword({ port: await freePort() }) },
        }),
      ),
    ];
    const reasons = [
      '"missing" does not exist',
      'permission denied for schema',
      'needs UTF8',
      'is not responding: connect ECONNREFUSED',
    ];
    expect(outcomes).toEqual(reasons.map((reason) => expect.stringMatching(`^2 .*TOWLINE_DATABASE_URL.*${reason}`)));
    expect(outcomes.join()).not.toContain('hunter2');
  });
});
