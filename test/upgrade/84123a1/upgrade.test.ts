// Tests the upgrade on data that the released program wrote. See ../generate.ts for how the data is generated, and
// usage.ts for what it contains.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { channelSettingsSchema } from '@towline/shared';
import { Webhook } from 'standardwebhooks';
import { expect, test } from 'vitest';
import { storedSecretsSchema } from '../../../server/src/connections/connection-settings.ts';
import { storageSchemaOf } from '../../../server/src/db/json.ts';
import { SecretBox } from '../../../server/src/db/secret-box.ts';
import { endOf, PASSWORD } from '../../support/account.ts';
import { startHook } from '../../support/inbox.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startSite } from '../../support/site.ts';
import { compareAnswers } from '../differences.ts';
import { contentOf, nameIn, RESUMED_FROM, SECRETS } from '../inputs.ts';
import { allTransfers, expectEventually, findByName, upgrade } from '../upgraded.ts';

const HOUR = 3_600_000;

/** The intended differences in API replies. Each must occur. The first three are in the changelog. */
const INTENDED = [
  { path: /^\/connections.* (partner|locked) temporaryName$/, before: '.{name}.{id}.tmp', after: 'towline-{id}.tmp' },
  { path: /^\/status.* days [01]$/, before: 'not_due', after: 'unwatched' },
  { path: /^\/schedules.* disabled ifExists$/, before: 'keep_both', after: undefined },
  // A transfer of a schedule or feed waits for the first round of work, which revises it to the current settings.
  { path: /^\/transfers.* (absent-yet.txt|stock.csv) nextAttemptAt$/, after: '9999-01-01T00:00:00.000Z' },
  // These values depend on the process and the disk, not on the data.
  { path: /^\/files\/space freeBytes$/, account: 'ann' },
  { path: /^\/status.* loops \w+ (lastRoundAt|healthy)$/ },
];

/** Starts the upgraded server. The site now has every file, and every connection to the partner works. */
async function startUpgraded({ works = true } = {}) {
  const [partner, hook] = [await PARTNERS.webdav(), await startHook()];
  const site = await startSite((visit) => visit.file(contentOf(nameIn(visit))));
  const servers = { partner, offline: partner, stuck: partner, site, hook };
  return { ...servers, ...(await upgrade('84123a1', { servers, folders: { partner: partner.root }, works })) };
}

test('the API gives the same replies as the released version', async () => {
  const { fixture, server, app } = await startUpgraded({ works: false });
  expect(await compareAnswers(fixture, server, ['ann', 'bob'], INTENDED)).toEqual({ unintended: [], unusedRules: [] });
  expect(app.restoredTransfers).toBe(0);
});

test('passwords, sessions, secrets and the quota still work', async () => {
  const { fixture, server, ann, bob, hook } = await startUpgraded();
  for (const name of ['ann', 'bob'])
    expect((await ann.call('login', { body: { name, password: PASSWORD } })).user.name).toBe(name);
  const session = await fetch(`${server.url}api/session`, { headers: { cookie: fixture.cookie } });
  expect((await session.json()).user.name).toBe('ann');

  const tooLarge = { query: { name: 'large.bin' }, content: new Blob([Buffer.alloc(5000)]) };
  await expect(bob.call('upload', tooLarge)).rejects.toMatchObject({ code: 'no_room' });

  const channels = fixture.ann['/channels'].items;
  const tested = {};
  for (const name of ['hook', 'ntfy', 'slack']) {
    expect(await ann.call('testChannel', { id: findByName(channels, name).id })).toMatchObject({ ok: true });
    tested[name] = hook.posts.at(-1);
  }
  const signer = new Webhook(Buffer.from(SECRETS.webhook).toString('base64'));
  const { headers, body } = tested.hook;
  expect(headers['webhook-signature']).toBe(
    signer.sign(headers['webhook-id'], new Date(headers['webhook-timestamp'] * 1000), body),
  );
  expect(tested.ntfy.headers.authorization).toBe(`Bearer ${SECRETS.ntfy}`);

  // These have no server to test against, so their secrets are read from the database.
  const box = new SecretBox(readFileSync(join(server.dataDir, 'secret.key'), 'utf8'));
  const secretsOf = (table, name, schema) =>
    server.withDatabase(async ({ read }) => {
      const row = await read.selectFrom(table).selectAll().where('name', '=', name).executeTakeFirstOrThrow();
      return box.open(row.secrets, row.id, schema);
    });
  expect(await secretsOf('connections', 'bank', storedSecretsSchema)).toEqual(SECRETS.sftp);
  expect(await secretsOf('connections', 'bucket', storedSecretsSchema)).toEqual(SECRETS.s3);
  expect(await secretsOf('channels', 'mail', storageSchemaOf(channelSettingsSchema))).toMatchObject(SECRETS.email);
});

test('unfinished transfers resume from their bytes, and nothing is done twice', async () => {
  const { fixture, server, ann, cat, site, partner } = await startUpgraded();
  const before = fixture.ann['/transfers?limit=200'].items;
  await expectEventually(server, async () => (await allTransfers(cat)).map(endOf)).toEqual(['done', 'done', 'done']);
  await ann.ended(findByName(before, 'absent-yet.txt').id);
  expect(await ann.get(findByName(before, 'later.txt').id)).toMatchObject({ status: 'queued', attempts: 0 });

  server.clock.skip(2 * HOUR);
  const open = before.filter(({ status, paused }) => status === 'queued' && !paused);
  for (const { id, name } of open) expect([name, endOf(await ann.ended(id))]).toEqual([name, 'done']);
  const paused = await ann.get(findByName(before, 'paused.txt').id);
  expect(paused).toMatchObject({ status: 'queued', paused: true, attempts: 0 });
  await ann.call('resume', { id: paused.id, body: {} });
  expect(endOf(await ann.ended(paused.id))).toBe('done');

  expect(site.visits.map((visit) => `${nameIn(visit)} from ${visit.from}`).sort()).toEqual([
    'absent-yet.txt from 0',
    `half-running.txt from ${RESUMED_FROM}`,
    `half.txt from ${RESUMED_FROM}`,
    'later.txt from 0',
    'paused.txt from 0',
  ]);
  for (const path of ['/half.txt', '/absent-yet.txt'])
    expect(site.visits.find((visit) => visit.path === path).headers).toMatchObject({
      ...SECRETS.headers,
      authorization: `Basic ${btoa(decodeURIComponent(SECRETS.userInfo))}`,
    });
  expect((await ann.get(findByName(before, 'half.txt').id)).verified).toBe(true);

  const gained = (paths, tree, prefix = '') => paths.filter((path) => !tree[prefix + path]);
  const texts = (paths, read) => Promise.all(paths.map(async (path) => [path, String(await read(path))]));
  const whole = (path, source = path.split('/').at(-1)) => [path, String(contentOf(source))];
  expect(await texts(gained(ann.files(), fixture.files.data, 'files/ann/'), (path) => ann.read(path))).toEqual([
    whole('awaited/absent-yet.txt'),
    whole('half.txt'),
    whole('later-own.txt', 'link-done-home.txt'),
    whole('later-remote.txt', 'source.txt'),
    whole('later.txt'),
    whole('paused.txt'),
  ]);
  expect(await texts(cat.files(), (path) => cat.read(path))).toEqual([
    whole('committed.txt'),
    whole('half-running.txt'),
  ]);
  expect(await texts(gained(partner.files(), fixture.files.partner), partner.read)).toEqual([
    whole('stuck/moving.txt'),
    ...['fetched.txt', 'stock.csv', 'uploaded.txt'].flatMap((name) => [
      whole(`waited/${name}`),
      [`waited/${name}.done`, ''],
    ]),
  ]);
  expect(partner.files().filter((path) => path.startsWith('stuck/'))).toEqual(['stuck/moving.txt']);
  expect(await allTransfers(ann)).toHaveLength(before.length);
  expect((await ann.call('listAlerts')).items).toHaveLength(fixture.ann['/alerts'].items.length);
  expect(server.events.filter(({ level }) => level === 'error')).toEqual([]);
});

test('failed and cancelled transfers of every source can be retried', async () => {
  const { fixture, ann, partner } = await startUpgraded();
  const ended = fixture.ann['/transfers?limit=200'].items.filter(({ name }) => /-(failed|cancelled)-/.test(name));
  // Cancelling the upload deleted its only copy.
  const lost = findByName(ended, 'upload-cancelled-partner.txt');
  await ann.call('retry', { id: lost.id, body: {} });
  expect(endOf(await ann.ended(lost.id))).toBe('failed source_missing');

  const retriable = ended.filter((transfer) => transfer !== lost);
  expect(retriable).toHaveLength(13);
  for (const { id, name, destination } of retriable) {
    await ann.call('retry', { id, body: destination ? { ifExists: 'replace' } : { checksum: '' } });
    expect([name, endOf(await ann.ended(id))]).toEqual([name, 'done']);
    const source = { own: 'link-done-home.txt', remote: 'source.txt' }[name.split('-')[0]] ?? name;
    expect(destination ? await partner.read(`in/${name}`) : ann.read(name)).toEqual(contentOf(source));
  }
});

test('the ledger keeps its keys, including those of a removed connection', async () => {
  const { fixture, server, ann, bob, cat, partner } = await startUpgraded();
  const site = `http://127.0.0.1:${fixture.ports.site}`;
  await ann.call('addConnection', { body: { name: 'former', ...partner.settings(fixture.ports.partner) } });
  for (const destination of ['partner', 'former']) {
    const key = { destination, businessKey: 'no. 7' };
    expect((await ann.download(`${site}/invoice-${destination}.txt`, key)).delivery).toBe('sent_before');
    expect(endOf(await ann.download(`${site}/invoice-other.txt`, key))).toBe('failed already_delivered');
  }
  expect(partner.files().filter((path) => path.startsWith('invoice'))).toEqual([]);
  const others = await bob.download(`${site}/invoice-other.txt`, { destination: 'partner', businessKey: 'no. 7' });
  expect(others.delivery).toBe('sent');

  await expectEventually(server, async () => findByName(await allTransfers(cat), 'moving.txt').status).toBe('done');
  const again = await cat.download(`${site}/moving.txt`, { destination: 'stuck', businessKey: 'no. 9' });
  expect(again.delivery).toBe('sent_before');

  const report = findByName(fixture.bob['/transfers?limit=200'].items, 'Bericht für März.txt');
  const repeated = await bob.call('queue', { body: { url: report.url }, headers: { 'idempotency-key': 'report' } });
  expect(repeated.id).toBe(report.id);
});

test('feeds and schedules continue, and fetch no file twice', async () => {
  const { fixture, server, ann, partner, hook } = await startUpgraded();
  const idOf = (list, name) => ({ id: findByName(fixture.ann[list].items, name).id });
  const arrivals = async (name) => (await ann.call('listArrivals', idOf('/feeds', name))).items.map((one) => one.name);
  const runs = async (name) =>
    (await ann.call('listRuns', idOf('/schedules', name))).items.map(({ state, files }) => `${state} ${files}`);
  const filesIn = (folder) => ann.files().filter((path) => path.startsWith(`${folder}/`));

  await expectEventually(server, () => runs('awaited')).toEqual(['done 1']);
  await partner.put('sales/tuesday.csv', 'new', server.clock.now());
  ann.write('payroll/late.csv', 'new');
  server.clock.skip(HOUR);
  await expectEventually(server, () => filesIn('copies')).toEqual(['copies/monday.csv', 'copies/tuesday.csv']);
  await expectEventually(server, () => Promise.all(['sales', 'stock', 'settling'].map(arrivals))).toEqual([
    ['tuesday.csv', 'monday.csv'],
    ['stock.csv'],
    ['slow.csv'],
  ]);
  const told = () => hook.posts.map(({ body }) => JSON.parse(body)).map(({ type, text }) => type ?? (text && 'slack'));
  await expectEventually(server, () => told().sort()).toEqual(['feed.recovered', 'slack']);

  await partner.put('out/second.csv', 'new');
  server.clock.skip(23 * HOUR);
  await expectEventually(server, () => Promise.all(['mailbox', 'rates', 'disabled'].map(runs))).toEqual([
    ['done 1', 'done 1'],
    ['done 1', 'done 1', 'done 1'],
    [],
  ]);
  expect(filesIn('mailbox')).toEqual(['mailbox/first.csv', 'mailbox/second.csv']);
});
