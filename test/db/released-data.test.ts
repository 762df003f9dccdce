// Tests upgrading rows in the form that the release with migration 003 wrote.
import { createHash } from 'node:crypto';
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { feedSettingsSchema, scheduleSettingsSchema } from '@towline/shared';
import BetterSqlite from 'better-sqlite3';
import { Kysely, Migrator, PostgresDialect, SqliteDialect, sql } from 'kysely';
import pg from 'pg';
import { expect, test } from 'vitest';
import * as initial from '../../server/src/db/migrations/001-initial.ts';
import * as watching from '../../server/src/db/migrations/002-watching.ts';
import * as nodes from '../../server/src/db/migrations/003-nodes.ts';
import { SecretBox } from '../../server/src/db/secret-box.ts';
import { endOf } from '../support/account.ts';
import { hashOf } from '../support/bytes.ts';
import { SkippingClock } from '../support/clock.ts';
import { startHook } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { releasedTransferRow } from '../support/rows.ts';
import { startSite } from '../support/site.ts';
import { InProcess } from '../support/towline.ts';

const KEY = 'k'.repeat(64);
const box = new SecretBox(KEY);
const at = (day, time) => Date.parse(`2027-06-0${day}T${time}:00Z`);
const DAILY = { cron: '0 6 * * *', timezone: 'UTC' };

async function storeAsReleased(server, tables) {
  await server.prepare();
  const url = server.settings.TOWLINE_DATABASE_URL;
  const kind = url ? 'postgres' : 'sqlite';
  const dialect = url
    ? new PostgresDialect({ pool: new pg.Pool({ connectionString: url }) })
    : new SqliteDialect({
        database: new BetterSqlite(join(server.dataDir, 'towline.db')).exec('pragma journal_mode = wal'),
      });
  const db = new Kysely({ dialect });
  const steps = Object.entries({ '001-initial': initial, '002-watching': watching, '003-nodes': nodes });
  const migrations = Object.fromEntries(steps.map(([name, { up }]) => [name, { up: (on) => up(on, kind) }]));
  const provider = { getMigrations: async () => migrations };
  await db.connection().execute(async (on) => {
    await sql`begin`.execute(on);
    await new Migrator({ db: on, provider, disableTransactions: true }).migrateToLatest();
    await sql`commit`.execute(on);
  });
  for (const [table, rows] of Object.entries(tables))
    for (const row of rows) await db.insertInto(table).values(row).execute();
  await db.destroy();
  writeFileSync(join(server.dataDir, 'secret.key'), KEY);
}

test('feeds, schedules, runs and the ledger are upgraded intact, and continue where they stopped', async () => {
  const [bank, hook, site] = [
    await PARTNERS.folder(),
    await startHook(),
    await startSite((visit) => visit.file(Buffer.from('1'))),
  ];
  const server = new InProcess({}, { clock: new SkippingClock(at(3, '06:30')) });
  const user = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 1, created_at: 0 };
  const own = (id, settings) => ({
    id,
    user_id: 'old',
    name: settings.name,
    settings: JSON.stringify(settings),
    secrets: box.seal({}, id),
  });
  await bank.put('out/taken.csv', '1');
  const stamp = `1 ${statSync(join(bank.root, 'out/taken.csv')).mtimeMs}`;

  const connection = { name: 'bank', ...bank.settings(), maxAtOnce: 1, marker: '', temporaryName: '.{name}.{id}.tmp' };
  const feed = feedSettingsSchema.parse({
    ...DAILY,
    name: 'sales',
    connection: 'bank',
    folder: 'in',
    pattern: '*',
    grace: '1h',
    owner: 'me',
    channels: ['removed', 'ops'],
    forwardTo: { destination: null, folder: 'copy' },
  });
  const { secrets: _none, ...feedRow } = own('f', feed);
  const link = scheduleSettingsSchema.parse({
    ...DAILY,
    name: 'link',
    url: `${site.url}/{date}.csv`,
    destination: 'bank',
    folder: 'new',
  });
  const files = {
    ...scheduleSettingsSchema.parse({
      ...DAILY,
      name: 'files',
      from: 'bank',
      fromFolder: 'out',
      settle: '0s',
      waitFor: '0s',
    }),
    ifExists: 'fail',
  };
  const ids = ['a', 'b', 'c', 'd', 'e'].map((letter) => letter.repeat(16));
  const run = (schedule_id, day, state, id, look_at = null) => ({
    schedule_id,
    due_at: at(day, '06:00'),
    state,
    backfill: 0,
    deadline_at: at(day, '08:00'),
    look_at,
    transfer_ids: JSON.stringify([id]),
  });
  const scheduled = (day, changes) => {
    const key = createHash('sha256')
      .update(`schedule s ${at(day, '06:00')}`)
      .digest('hex');
    const request = {
      url: `${site.url}/2027-06-0${day}.csv`,
      site: site.url,
      destination: 'bank',
      destination_id: 'c',
      folder: 'old',
    };
    return releasedTransferRow(user, day, {
      id: ids[day],
      ...request,
      idempotency_key: key,
      business_key: key,
      ...changes,
    });
  };
  const entry = (destination) => ({
    user_id: 'old',
    destination,
    business_key: '4711',
    transfer_id: 'x',
    path: 'a.xml',
    sha256: hashOf(Buffer.from('1')),
    delivered_at: 1,
  });
  await storeAsReleased(server, {
    users: [user],
    connections: [{ ...own('c', connection), max_at_once: 1 }],
    ledger: [entry('bank'), entry('removed')],
    channels: [
      {
        id: 'h',
        user_id: 'old',
        name: 'ops',
        type: 'webhook',
        target: '',
        events: '[]',
        secrets: box.seal({ name: 'ops', type: 'webhook', url: hook.url }, 'h'),
      },
    ],
    feeds: [
      {
        ...feedRow,
        since: at(1, '00:00'),
        due_at: at(3, '06:00'),
        listed_at: at(3, '06:29'),
        last_arrival_at: at(2, '05:00'),
      },
    ],
    deadlines: [{ feed_id: 'f', due_at: at(2, '06:00'), state: 'on_time', met_at: at(2, '05:00') }],
    schedules: [
      { ...own('s', link), due_at: at(4, '06:00') },
      own('u', { ...link, name: 'disabled', enabled: false }),
      { ...own('t', files), due_at: at(3, '06:00') },
    ],
    transfers: [
      scheduled(1, { status: 'failed', error: '{"code":"not_there","message":"no","permanent":true}' }),
      scheduled(2, {}),
      scheduled(4, { status: 'queued', ended_at: null }),
      scheduled(3, { status: 'queued', ended_at: null, folder: 'new' }),
    ],
    runs: [
      run('u', 3, 'fetching', ids[4], 0),
      run('s', 1, 'nothing', ids[1]),
      run('s', 2, 'failed', ids[2]),
      run('s', 3, 'fetching', ids[3], 0),
      run('t', 2, 'done', ids[0]),
    ],
    taken: [{ schedule_id: 't', path: 'out/taken.csv', stamp, transfer_id: ids[0] }],
  });

  const owner = await server.signIn(user);
  await server.start();
  const states = async (id) =>
    (await owner.call('listRuns', { id })).items.map((one) => `${one.state} ${one.files}`).reverse();
  await expect.poll(() => states('s')).toEqual(['nothing 0', 'done 1', 'done 1']);
  await expect.poll(() => states('t')).toEqual(['done 1', 'nothing 0']);
  expect([endOf(await owner.ended(ids[4])), await states('u')]).toEqual(['cancelled user', ['cancelled 1']]);
  await owner.call('retry', { id: ids[1], body: {} });
  await expect.poll(() => states('s')).toEqual(['done 1', 'done 1', 'done 1']);
  expect(bank.files()).toEqual(['new/2027-06-01.csv', 'new/2027-06-03.csv', 'out/taken.csv']);
  expect(await owner.call('getSchedule', { id: 's' })).toMatchObject(link);
  expect(await owner.call('getFeed', { id: 'f' })).toMatchObject({ ...feed, channels: ['ops'], status: 'ok' });
  server.clock.skipTo(at(3, '07:01'));
  await expect.poll(() => hook.messages('feed.missing')).toHaveLength(1);

  await owner.call('addConnection', { body: { ...connection, name: 'removed' } });
  for (const destination of ['bank', 'removed'])
    expect((await owner.download(`${site.url}/a.xml`, { destination, businessKey: '4711' })).delivery).toBe(
      'sent_before',
    );
});

fullMatrixTest(
  "after the upgrade, a queued forward uses its feed's current settings, and a channel that was notified of an open outage is notified of its end",
  async () => {
    const [bank, hook] = [await PARTNERS.folder(), await startHook()];
    const server = new InProcess({}, { clock: new SkippingClock(at(3, '06:30')) });
    const user = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 1, created_at: 0 };
    await bank.put('in/a.csv', '1');
    const feed = feedSettingsSchema.parse({
      ...DAILY,
      name: 'sales',
      connection: 'bank',
      folder: 'in',
      pattern: 'b*',
      owner: 'me',
      forwardTo: { destination: null, folder: 'now' },
    });
    const key = createHash('sha256').update('feed f a.csv 1 1').digest('hex');
    const waiting = {
      url: 'connection://bank/in/a.csv',
      source_id: 'c',
      source_path: 'in/a.csv',
      status: 'queued',
      ended_at: null,
    };
    await storeAsReleased(server, {
      users: [user],
      connections: [
        {
          id: 'c',
          user_id: 'old',
          name: 'bank',
          settings: JSON.stringify({ name: 'bank', ...bank.settings(), temporaryName: '.{id}' }),
          secrets: box.seal({}, 'c'),
          max_at_once: 1,
        },
      ],
      channels: [
        {
          id: 'h',
          user_id: 'old',
          name: 'ops',
          type: 'webhook',
          target: '',
          events: '["feed.missing"]',
          secrets: box.seal({ name: 'ops', type: 'webhook', url: hook.url }, 'h'),
        },
      ],
      feeds: [
        {
          id: 'f',
          user_id: 'old',
          name: 'sales',
          settings: JSON.stringify(feed),
          since: 0,
          due_at: at(4, '06:00'),
          missed_due_at: at(3, '06:00'),
          missing_since: at(3, '06:00'),
        },
      ],
      arrivals: [{ feed_id: 'f', name: 'a.csv', stamp: '1 1', size: 1, at: at(2, '05:00'), late: 0 }],
      transfers: [releasedTransferRow(user, 1, { ...waiting, folder: 'before', idempotency_key: key })],
    });
    const owner = await server.signIn(user);
    await server.start();
    await expect.poll(() => owner.files()).toEqual(['now/a.csv']);
    await owner.call('removeFeed', { id: 'f' });
    await expect.poll(() => hook.messages('feed.closed')).toHaveLength(1);
  },
);

test('a transfer that finished before the upgrade follows its renamed file, and recognizes the file by its hash', async () => {
  const server = new InProcess();
  const user = { id: 'old', name: 'old', name_key: 'old', password_hash: '', admin: 1, created_at: 0 };
  const done = (number) => releasedTransferRow(user, number, { bytes: 4, sha256: hashOf(Buffer.from('same')) });
  await storeAsReleased(server, { users: [user], transfers: [done(1), done(2)] });
  const old = await (await server.start()).signIn(user);
  old.write('episode-1.mp3', 'same');
  old.write('episode-2.mp3', 'else');
  await old.call('renameFile', { body: { path: 'episode-1.mp3', name: 'heard.mp3' } });
  expect([
    await old.call('checkSavedFile', { id: 'seed-1' }),
    await old.call('checkSavedFile', { id: 'seed-2' }),
  ]).toMatchObject([{ path: 'heard.mp3', fileGone: false }, { fileGone: true }]);
});
