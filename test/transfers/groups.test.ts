import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { startHook } from '../support/inbox.ts';
import { numbered, serveTree, startIndex, writeTree } from '../support/indexes.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { withPartner } from '../support/partner-setup.ts';
import { startRedis } from '../support/redis.ts';
import { Program, SHORT_LEASE, startInProcess } from '../support/towline.ts';
import { beforeAndAfter, startWithTrap } from '../support/trap.ts';

const HOUR = 3_600_000;
const SLOW = noise(100 * KiB);
const WITH_REDIS = { TOWLINE_REDIS_URL: undefined };

/** Stalls files whose names start with "slow" halfway, until `site.instead` is replaced. */
const stalling = (visit, path) =>
  path.startsWith('slow') && visit.file(SLOW, { fault: { at: 50 * KiB, kind: 'stall' } });
const add = (ann, body, headers) => ann.call('addGroup', { body, headers });
const alertsOf = async (ann) => (await ann.call('listAlerts')).items.map(({ title }) => title);
const members = async (ann, group) => (await ann.call('list', { query: { group, limit: 1000 } })).items;

test('a batch appears as one group, lists its failed files first, and ends with one alert', async () => {
  const { server, ann } = await startInProcess();
  const [site, hook] = [await startIndex({ a: '1', c: '22' }), await startHook()];
  await ann.call('addChannel', {
    body: { name: 'ops', type: 'webhook', url: hook.url, events: ['transfer.failed', 'transfer.done'] },
  });
  const body = { transfers: ['a', 'b', 'c', 'd'].map((name) => ({ url: `${site.url}/${name}` })) };
  const { group: id } = await ann.call('queueBatch', { body });
  expect(await ann.groupEnded(id)).toMatchObject({
    name: 'a and 3 more',
    status: 'failed',
    files: { total: 4, done: 2, failed: 2 },
    bytes: 3,
  });
  expect(await ann.call('overview')).toMatchObject({ items: [], groups: [{ id }] });
  expect((await ann.call('listGroupFiles', { id, query: { limit: 3 } })).items.map(({ name }) => name)).toEqual([
    'b',
    'd',
    'a',
  ]);
  expect(await alertsOf(ann)).toEqual(['2 of 4 files failed: a and 3 more']);

  Object.assign(site.files, { b: '1', d: '1' });
  await Promise.all([1, 2].map(() => ann.call('retryGroup', { id, body: {} })));
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'done', totalBytes: 5 });
  expect(site.sent.sort()).toEqual(['a', 'b', 'c', 'd']);
  expect(await alertsOf(ann)).toEqual(['Done: a and 3 more', '2 of 4 files failed: a and 3 more']);

  await server.stop();
  await server.start();
  expect((await ann.group(id)).files.done).toBe(4);
  await ann.call('dismissGroup', { id });
  expect(await ann.call('overview')).toMatchObject({ groups: [], counts: { done: 0 } });
  await ann.call('clearHistory');
  await expect(ann.group(id)).rejects.toMatchObject({ code: 'not_found' });
});

test('failures are reported after an hour if the group is still open', async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex({});
  const transfers = [{ url: `${site.url}/a` }, { url: `${site.url}/b`, startAt: '2999-01-01T00:00:00Z' }];
  const { group } = await ann.call('queueBatch', { body: { transfers } });
  await ann.groupWhen(group, ({ files }) => files.failed === 1);
  expect(await alertsOf(ann)).toEqual([]);
  server.clock.skip(HOUR);
  await expect.poll(() => alertsOf(ann)).toEqual(['1 of 2 files failed so far: a and 1 more']);
});

test('a repeated request with the same idempotency key returns the same group, and other users cannot find the group', async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex({ a: '1', b: '2' });
  const key = { 'idempotency-key': 'k' };
  const [one, two] = await Promise.all([1, 2].map(() => add(ann, { url: site.url }, key)));
  const body = { transfers: ['a', 'b'].map((name) => ({ url: `${site.url}/${name}`, folder: 'list' })) };
  const lists = await Promise.all([1, 2].map(() => ann.call('queueBatch', { body, headers: key })));
  expect([two.id, lists[1].group, (await ann.call('overview')).groups.length]).toEqual([one.id, lists[0].group, 2]);

  const bob = await server.addUser('bob');
  for (const name of [
    'getGroup',
    'listGroupFiles',
    'cancelGroup',
    'pauseGroup',
    'resumeGroup',
    'retryGroup',
    'backgroundGroup',
    'dismissGroup',
  ])
    await expect(bob.call(name, { id: one.id })).rejects.toMatchObject({ code: 'not_found' });
  await expect(members(bob, one.id)).rejects.toMatchObject({ code: 'not_found' });
  await expect(add(bob, { transfer: lists[0].items[0].id })).rejects.toMatchObject({ code: 'not_found' });
  expect((await bob.call('progress', { query: { ids: one.id } })).groups).toEqual([]);
});

fullMatrixTest('pause, resume, cancel and retry apply to every file of a group that needs several steps', async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex(
    { ...numbered(4, (n) => `slow${n}.txt`), ...numbered(300, (n) => `z${n}.txt`) },
    stalling,
  );
  const { id } = await add(ann, { url: site.url });
  await ann.groupWhen(id, ({ status, bytes }) => status === 'running' && bytes === 200 * KiB);
  await ann.call('pauseGroup', { id });
  await ann.groupWhen(id, ({ files }) => files.running === 0);
  await server.clock.rounds('tasks');
  expect(await ann.group(id)).toMatchObject({ paused: true, bytes: 200 * KiB });
  expect([(await members(ann, id)).every(({ paused }) => paused), site.sent]).toEqual([true, []]);

  await ann.call('resumeGroup', { id });
  await ann.groupWhen(id, ({ files }) => files.running === 4);
  await Promise.all([1, 2].map(() => ann.call('cancelGroup', { id })));
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'cancelled', files: { cancelled: 304 }, bytes: 0 });
  expect([server.staged(), site.sent, await alertsOf(ann)]).toEqual([[], [], []]);

  site.instead = () => false;
  await ann.call('retryGroup', { id, body: {} });
  expect(await ann.groupEnded(id, { seconds: 50 })).toMatchObject({ status: 'done', files: { done: 304 } });
  expect(ann.files()).toHaveLength(304);
});

test('a cancelled listing adds no more files, and its retry adds only the remaining files', async () => {
  const { server, ann } = await startInProcess();
  const held = [];
  const site = await startIndex({ a: '1', 'sub/b': '2' }, (visit, path) => path === 'sub/' && held.push(visit));
  const { id } = await add(ann, { url: site.url });
  await ann.groupWhen(id, ({ files }) => files.done === 1 && held.length === 1);
  expect((await ann.call('cancelGroup', { id })).status).toBe('cancelled');
  await held[0].closed;
  await server.clock.rounds('tasks');
  expect(await ann.group(id)).toMatchObject({ files: { total: 1 }, error: { code: 'listing_cancelled' } });
  site.instead = () => false;
  await ann.call('retryGroup', { id, body: {} });
  expect([(await ann.groupEnded(id)).status, site.sent]).toEqual(['done', ['a', 'sub/b']]);
});

test('a temporarily failing listing is retried, and a forbidden folder does not stop the other folders', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ 'busy/a': '1', 'private/b': '2', c: '3' }, (visit, path) => {
    const isBusy = path === '' ? visit.number === 1 : path === 'busy/' && visit.number < 8;
    return (isBusy || path === 'private/') && !visit.reply(isBusy ? 503 : 403);
  });
  const group = await ann.downloadGroup({ url: site.url });
  expect([group.status, ann.files(), site.sent.sort()]).toEqual(['failed', ['busy/a', 'c'], ['busy/a', 'c']]);
  expect(group.error.message).toContain('"private/" could not be listed');
});

test('an immediate group runs four files on one lease, and is cancelled when the lease expires', async () => {
  const redis = await startRedis();
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: redis.url });
  const site = await startIndex({ a: '1', ...numbered(9, (n) => `slow${n}`) }, stalling);
  const { id, mode } = await add(ann, { url: site.url, now: true });
  await ann.groupWhen(id, ({ files, bytes }) => files.done === 1 && bytes > 200 * KiB);
  expect([mode, site.open]).toEqual(['immediate', 4]);
  // The immediate group uses none of the site's slots for background transfers.
  expect((await ann.download(`${site.url}/a`, { folder: 'x' })).status).toBe('done');
  expect((await ann.call('progress', { query: { ids: id } })).groups).toMatchObject([{ id, files: { running: 4 } }]);

  await redis.ageHeartbeats(10_000);
  const ended = await ann.groupEnded(id);
  expect(ended).toMatchObject({ status: 'cancelled', cancelReason: 'lease_expired', files: { done: 1, cancelled: 9 } });
  expect(server.staged()).toHaveLength(4);
});

test('an immediate group runs at most four files when many become due or are retried', async () => {
  const { server, ann } = await startInProcess({ ...WITH_REDIS, TOWLINE_RETRY_DELAYS: '2s' });
  const site = await startIndex(
    numbered(60, (n) => `slow${n}.txt`),
    (visit, path) => path && !visit.reply(visit.number < 10 ? 404 : 503),
  );
  const { id } = await add(ann, { url: site.url, now: true });
  const waiting = async () =>
    (await members(ann, id)).filter(({ status, error }) => status === 'queued' && error).length;
  await expect.poll(waiting).toBe(16);
  site.instead = stalling;
  await ann.call('retryGroup', { id, body: {} });
  await ann.call('cancelWaiting');
  server.clock.skip(3000);
  await ann.groupWhen(id, ({ bytes }) => bytes >= 200 * KiB);
  await server.clock.rounds('tasks');
  expect(await ann.group(id)).toMatchObject({ mode: 'immediate', files: { running: 4, failed: 0, cancelled: 0 } });
  expect([site.maxOpen, site.visits.length]).toEqual([4, 1 + 8 + 16 + 4]);
});

test('a retry immediately after a cancel loses no running file', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex(
    numbered(6, (n) => `slow${n}`),
    stalling,
  );
  const { id } = await add(ann, { url: site.url });
  await ann.groupWhen(id, ({ bytes }) => bytes === 200 * KiB);
  site.instead = () => false;
  const cancelling = ann.call('cancelGroup', { id });
  await ann.groupWhen(id, ({ cancelReason }) => cancelReason, { everyMs: 1 });
  await Promise.all([cancelling, ann.call('retryGroup', { id, body: {} })]);
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'done', files: { done: 6 } });
});

test("retrying a file or deleting it from the history neither repeats the group's alert nor hides a failure", async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ c: '1' });
  const body = { transfers: ['a', 'b', 'c'].map((name) => ({ url: `${site.url}/${name}` })) };
  const {
    group: id,
    items: [a, b],
  } = await ann.call('queueBatch', { body });
  await ann.groupEnded(id);
  site.files.a = '1';
  await ann.call('retry', { id: a.id, body: {} });
  await ann.ended(a.id);
  await ann.call('forget', { id: b.id });
  expect(await ann.group(id)).toMatchObject({ status: 'failed', files: { total: 3, done: 2, failed: 1 } });
  expect(await alertsOf(ann)).toEqual(['2 of 3 files failed: a and 2 more']);
});

test('bulk actions also apply to listings, and keep the history of an unfinished group', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ slow: '1', a: '1', 'sub/b': '2' }, (visit) => !visit.reply(403));
  const { id } = await ann.downloadGroup({ url: site.url });
  expect(await alertsOf(ann)).toEqual(['Listing failed: 127.0.0.1']);
  site.instead = (visit, path) => path === 'sub/' || stalling(visit, path);
  expect(await ann.call('retryFailed')).toEqual({ count: 1 });
  await ann.groupWhen(id, ({ files, bytes }) => files.done === 1 && bytes > KiB);
  expect(await ann.call('clearHistory')).toEqual({ count: 0 });
  await ann.call('cancelWaiting');
  site.visits.find(({ path }) => path === '/slow').response.end(SLOW.subarray(50 * KiB));
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'cancelled', files: { done: 2 } });
  await ann.call('clearFinished');
  expect([(await ann.call('overview')).groups, (await alertsOf(ann)).length]).toEqual([[], 1]);
});

test.each([
  ['its tab is frozen', (ann, id) => ann.call('leave', { body: { ids: [id], tab: 'frozen' } })],
  ['its user moves it there', (ann, id) => ann.call('backgroundGroup', { id })],
  ['the server restarts', ({ server }) => server.stop().then(() => server.start())],
])('an immediate batch continues in the background if %s', async (_case, free) => {
  const { ann } = await startInProcess(WITH_REDIS);
  const site = await startIndex(
    numbered(8, (n) => `slow${n}`),
    stalling,
  );
  const transfers = Object.keys(site.files).map((name) => ({ url: `${site.url}/${name}` }));
  const { group: id } = await ann.call('queueBatch', { body: { transfers, now: true } });
  await ann.groupWhen(id, ({ bytes }) => bytes === 200 * KiB);
  await free(ann, id);
  await ann.groupWhen(id, ({ mode }) => mode === 'background');
  await ann.call('leave', { body: { ids: [id], tab: 'closed' } });
  await expect
    .poll(async () => (await members(ann, id)).map(({ mode, cancelReason }) => `${mode} ${cancelReason}`))
    .toEqual(Array(8).fill('background null'));
});

test('a repeated group reports a changed file, replaces it only on request, and does not download an unchanged file', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({
    same: 'same',
    changed: 'old',
    edited: 'theirs',
    deleted: 'back',
    large: noise(2 * MiB),
  });
  await ann.downloadGroup({ url: site.url });
  Object.assign(site.files, { changed: 'new', large: noise(3 * MiB) });
  ann.write('edited', 'my own');
  rmSync(join(ann.home, 'deleted'));
  site.sent.length = 0;

  const { id, files } = await ann.downloadGroup({ url: site.url });
  expect(files).toMatchObject({ done: 1, skipped: 1, failed: 3 });
  expect((await members(ann, id)).filter(({ error }) => error).map(endOf)).toEqual(Array(3).fill('failed name_taken'));
  expect([site.sent.includes('same'), String(ann.read('changed')), String(ann.read('edited'))]).toEqual([
    false,
    'old',
    'my own',
  ]);

  await expect.poll(() => ann.server.staged()).toEqual([]);
  await ann.call('retryGroup', { id, body: { ifExists: 'replace' } });
  expect((await ann.groupEnded(id)).status).toBe('done');
  expect(ann.files().map((path) => ann.read(path).length)).toEqual([3, 4, 6, 3 * MiB, 4]);
  expect(String(ann.read('changed'))).toBe('new');
});

test.each([
  ['with the history cleared', {}, ['a', 'b']],
  ['keeping both', { ifExists: 'keep_both' }, ['a', 'a (1)', 'b']],
])('a repeated group creates no copies of existing files, %s', async (_case, options, expected) => {
  const { ann } = await startInProcess();
  const site = await startIndex({ a: '1', b: '2' });
  if (options.ifExists) ann.write('a', 'mine');
  await ann.downloadGroup({ url: site.url, ...options });
  await ann.call('clearHistory');
  expect((await ann.downloadGroup({ url: site.url, ...options })).files.skipped).toBe(2);
  await expect.poll(() => [ann.files(), ann.server.staged()]).toEqual([expected, []]);
});

test.each([
  [undefined, 'new', 'done', ['old', 'new']],
  [undefined, 'old', 'done', ['old', 'old']],
  ['fail', 'new', 'failed name_taken', ['old']],
  ['fail', 'old', 'done', ['old']],
  ['replace', 'new', 'done', ['new']],
])('in a home, ifExists %s with %s content ends as %s', async (ifExists, content, end, contents) => {
  const { ann } = await startInProcess();
  const site = await startIndex({ a: content });
  ann.write('a', 'old');
  expect(endOf(await ann.download(`${site.url}/a`, { ifExists }))).toBe(end);
  expect(ann.files().map((path) => String(ann.read(path)))).toEqual(contents);
});

test('a replaced file stops counting towards the quota, and a numbered copy can be replaced too', async () => {
  const { server } = await startInProcess();
  const [bob, site] = [await server.addUser('bob', { quotaBytes: MiB }), await startIndex({})];
  for (let n = 0; n < 6; n += 1) {
    site.files.a = noise(300 * KiB, String(n));
    expect((await bob.downloadGroup({ url: site.url, ifExists: 'replace' })).status).toBe('done');
  }
  site.files.a = 'last';
  for (const ifExists of ['keep_both', 'replace']) await bob.downloadGroup({ url: site.url, ifExists });
  expect(bob.files().map((path) => String(bob.read(path)))).toEqual(['last', 'last']);
});

test('a repeated group detects a file replaced by an older version on a site that reports only dates', async () => {
  const { ann } = await startInProcess();
  const { root, url } = await serveTree('Python', { a: 'newer', b: 'same' });
  await ann.downloadGroup({ url });
  writeTree(root, { a: 'older' });
  utimesSync(join(root, 'a'), 1e9, 1e9);
  expect((await ann.downloadGroup({ url, ifExists: 'replace' })).files).toMatchObject({ done: 1, skipped: 1 });
  expect(String(ann.read('a'))).toBe('older');
});

test('a repeated group detects a file on a connection whose only change is its size', async () => {
  const { ann, partner } = await withPartner('sftp');
  for (const content of ['short', 'and longer']) {
    writeTree(partner.root, { a: content });
    await ann.downloadGroup({ from: 'partner', ifExists: 'replace' });
    expect(String(ann.read('a'))).toBe(content);
  }
});

test('a folder is never replaced, and only one of several transfers with the same name is saved', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex(numbered(8, String));
  ann.write('taken/mine', 'x');
  expect(endOf(await ann.download(`${site.url}/0`, { name: 'taken', ifExists: 'replace' }))).toBe('failed name_taken');
  const transfers = Object.keys(site.files).map((name) => ({
    url: `${site.url}/${name}`,
    name: 'one',
    ifExists: 'fail',
  }));
  const { group } = await ann.call('queueBatch', { body: { transfers } });
  expect([(await ann.groupEnded(group)).files, ann.files()]).toMatchObject([
    { done: 1, failed: 7 },
    ['one', 'taken/mine'],
  ]);
});

test('a group is delivered to a connection that is renamed meanwhile, and repeating it sends nothing', async () => {
  const { ann, partner, id, proper } = await withPartner('folder');
  const site = await startIndex({ a: '1', 'x/b': '2' });
  const group = await add(ann, { url: site.url, destination: 'partner', folder: 'set' });
  await ann.call('changeConnection', { id, body: { ...proper, name: 'bank' } });
  expect(await ann.groupEnded(group.id)).toMatchObject({ status: 'done', destination: 'bank' });
  expect((await ann.downloadGroup({ url: site.url, destination: 'bank', folder: 'set' })).files.skipped).toBe(2);
  expect(partner.files()).toEqual(['set/a', 'set/x/b']);
});

test.each(
  sample(
    [
      ...beforeAndAfter('commit of queued').map((step) => [step, 2]),
      ...beforeAndAfter('commit of committing', 'commit of done').map((step) => [step, 5]),
    ],
    2,
  ),
)('a crash %s loses and duplicates no files', async (step, time) => {
  const server = new Program(SHORT_LEASE);
  const ann = await server.addUser('ann');
  const site = await startIndex(numbered(30, (n) => `${n % 3}/${n}.txt`));
  await startWithTrap(server, step, { time });
  const { id } = await add(ann, { url: site.url });
  expect(await server.process.ended).toBe('SIGKILL');
  await server.start();
  const { status, files } = await ann.groupEnded(id);
  expect([status, files.total, files.done + files.skipped]).toEqual(['done', 30, 30]);
  expect(Object.fromEntries(ann.files().map((path) => [path, String(ann.read(path))]))).toEqual(site.files);
});

test.each(sample(beforeAndAfter('commit of committing', 'commit of done')))(
  'a crash %s leaves a replaced file intact',
  async (step) => {
    const server = new Program(SHORT_LEASE);
    const [ann, site] = [await server.addUser('ann'), await startIndex({ a: 'new' })];
    ann.write('a', 'old');
    await startWithTrap(server, step);
    await ann.queue(`${site.url}/a`, { ifExists: 'replace' }).catch(() => {});
    await server.process.ended;
    expect(['old', 'new']).toContain(String(ann.read('a')));
    await server.start();
    await expect.poll(() => ann.count('done')).toBe(1);
    expect([ann.files(), String(ann.read('a'))]).toEqual([['a'], 'new']);
  },
);

test('the command line expands a link only with --expand', async () => {
  const server = new Program(WITH_REDIS);
  const [ann, site] = [await server.addUser('ann'), await startIndex({ p1: '1', p2: '2', 'p[1-3]': 'literal' })];
  await server.start();
  const get = (...args) =>
    server.command(['get', `${site.url}/p[1-3]`, ...args], { env: { TOWLINE_TOKEN: ann.token } });
  expect([(await get()).code, ann.files()]).toEqual([0, ['p[1-3]']]);
  const { code, stderr } = await get('--expand', '-d', 'x');
  expect([code === 0, ann.files()]).toEqual([false, ['p[1-3]', 'x/p1', 'x/p2']]);
  expect(stderr).toMatch(/failed, 2 of 3 files.*\n {2}Failed p3: .*404/);
  expect((await get('--expand', '-d', 'x', '--exclude', 'p3')).stdout).toContain(
    'done, 2 of 2 files, 2 B, 2 already existed',
  );
  const [{ id }] = (await ann.call('overview')).groups;
  site.files.p3 = '3';
  expect((await server.command(['retry', id], { env: { TOWLINE_TOKEN: ann.token } })).stdout).toContain(id);
  expect((await ann.groupEnded(id)).status).toBe('done');
  expect((await get('--expand', '-o', 'one')).stderr).toContain('"name" applies to a single file');
});
