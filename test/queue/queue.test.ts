import { describe, expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(100 * KiB);
const MINUTE = 60_000;
const stallsAtFirst = (visit) => visit.file(FILE, { fault: !visit.from && { at: 50 * KiB, kind: 'stall' } });
const queueAll = async (user, urls) =>
  (await user.call('queueBatch', { body: { transfers: urls.map((url) => ({ url })) } })).items;
const numbered = (site, prefix, count) =>
  Array.from({ length: count }, (_, number) => `${site.url}/${prefix}${number}`);

/** Starts a site that holds its first request until `letThrough()` is called, and answers all others immediately. */
async function gatedSite() {
  const site = await startSite((visit) => visit.number > 1 && visit.file(FILE));
  site.letThrough = () => site.visits[0].file(FILE);
  return site;
}

describe('claiming', () => {
  test('respects the node limit and the site limit, and a full site does not block other sites', async () => {
    const { ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '5', TOWLINE_MAX_PER_SITE: '2' });
    const sites = [await startSite(() => {}), await startSite(() => {}), await startSite(() => {})];
    await Promise.all(sites.flatMap((site) => numbered(site, 'f', 6)).map((url) => ann.queue(url)));
    await expect.poll(() => sites.map((site) => site.visits.length).sort()).toEqual([1, 2, 2]);
    expect([await ann.count('running'), await ann.count('queued')]).toEqual([5, 13]);
  });

  test('finds runnable transfers in order behind any number of blocked ones', async () => {
    const { server, ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '2', TOWLINE_MAX_PER_SITE: '1' });
    const order = [];
    const answer = (visit) => order.push(visit.path) && visit.file(FILE);
    const [full, one, other] = [await startSite(() => {}), await startSite(answer), await startSite(answer)];
    const startAt = new Date(Date.now() + 60 * MINUTE).toISOString();
    await ann.call('queueBatch', { body: { transfers: Array(1100).fill({ url: `${full.url}/later`, startAt }) } });
    const last = await ann.queue(`${one.url}/later`, { startAt });
    const open = [`${other.url}/1`, `${one.url}/2`, `${one.url}/3`, `${other.url}/4`];
    await ann.ended((await queueAll(ann, [...numbered(full, '', 100), ...open])).at(-1).id);
    server.clock.skip(60 * MINUTE);
    await ann.ended(last.id);
    expect([order, full.visits.length]).toEqual([['/1', '/2', '/3', '/4', '/later'], 1]);
  });

  test('serves users round-robin', async () => {
    const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
    const [bob, site] = [await server.addUser('bob'), await gatedSite()];
    const anns = await queueAll(ann, numbered(site, 'a', 4));
    await until('the first', () => site.visits[0]);
    await queueAll(bob, numbered(site, 'b', 2));
    site.letThrough();
    await ann.ended(anns[3].id);
    expect(site.visits.map(({ path }) => path.slice(1))).toEqual(['a0', 'b0', 'a1', 'b1', 'a2', 'a3']);
  });

  test('starts transfers that were moved to the front first', async () => {
    const { ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '1' });
    const site = await gatedSite();
    const transfers = await queueAll(ann, numbered(site, '', 5));
    await until('the first', () => site.visits[0]);
    for (const index of [3, 4]) await ann.call('moveToFront', { id: transfers[index].id });
    site.letThrough();
    await ann.ended(transfers[2].id);
    expect(site.visits.map(({ path }) => path.slice(1))).toEqual(['0', '4', '3', '1', '2']);
  });

  test("waits for a transfer's start time", async () => {
    const { server, ann } = await startInProcess();
    const site = await startSite((visit) => visit.file(FILE));
    const startAt = new Date(Date.now() + 60 * MINUTE).toISOString();
    const later = await ann.queue(`${site.url}/later`, { startAt });
    await ann.download(`${site.url}/now`);
    expect(await ann.get(later.id)).toMatchObject({ status: 'queued', nextAttemptAt: startAt });
    server.clock.skip(60 * MINUTE);
    expect(endOf(await ann.ended(later.id))).toBe('done');
  });
});

describe('submitting', () => {
  test('twice with the same idempotency key creates one transfer per user', async () => {
    const { server, ann } = await startInProcess();
    const [bob, site] = [await server.addUser('bob'), await startSite(() => {})];
    const submit = async (user) =>
      (await user.call('queue', { body: { url: site.url }, headers: { 'idempotency-key': 'k' } })).id;
    const [first, second, bobs] = await Promise.all([submit(ann), submit(ann), submit(bob)]);
    expect(second).toBe(first);
    expect(bobs).not.toBe(first);
  });

  test('a batch queues all of its transfers in order, or none', async () => {
    const { ann } = await startInProcess();
    const site = await startSite(() => {});
    await expect(queueAll(ann, [site.url, 'nonsense'])).rejects.toMatchObject({
      code: 'invalid_input',
      errors: [{ field: 'transfers.1.url' }],
    });
    await expect(queueAll(ann, numbered(site, '', 10_001))).rejects.toThrow('at most 10,000');
    expect(await ann.count()).toBe(0);
    const urls = numbered(site, '', 10_000);
    expect((await queueAll(ann, urls)).map(({ url }) => url)).toEqual(urls);
  });

  test('a batch twice with the same idempotency key stores it once', async () => {
    const { ann } = await startInProcess();
    const body = { transfers: numbered(await startSite(() => {}), '', 300).map((url) => ({ url })) };
    const submit = async () =>
      (await ann.call('queueBatch', { body, headers: { 'idempotency-key': 'k' } })).items.map(({ id }) => id);
    const [first, second] = await Promise.all([submit(), submit()]);
    expect([second, new Set(first).size, await ann.count()]).toEqual([first, 300, 300]);
  });

  test('a NUL, a huge size or a very long host, which PostgreSQL would refuse, causes no internal error', async () => {
    const { ann } = await startInProcess();
    const site = await startSite((visit) =>
      visit.raw(`HTTP/1.1 200 OK\r\ncontent-length: ${'9'.repeat(15)}\r\n\r\n`, FILE),
    );
    const { id } = await ann.queue(site.url);
    expect((await ann.when(id, ({ error }) => error)).error.code).toBe('disk_full');
    await ann.queue(`http://${noise(7000).toString('hex')}.invalid/`, { startAt: '2999-01-01T00:00:00Z' });
    await ann.call('createToken', { body: { label: 'a\0b' } });
    await expect(ann.get('a\0b')).rejects.toMatchObject({ code: 'not_found' });
    expect((await ann.call('list', { query: { search: '\0', cursor: '9'.repeat(15) } })).items).toHaveLength(2);
    expect((await ann.fetch('/transfers/progress?ids=a%00b')).status).toBe(200);
  });

  test('many files with the same name overwrites none of them', async () => {
    const { ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '16' });
    const site = await startSite((visit) => visit.file(Buffer.from(`\0${visit.path}`)));
    for (const { id } of await queueAll(ann, numbered(site, 'db.tar.xz?', 30))) {
      const { url, path } = await ann.ended(id);
      expect(site.url + ann.read(path).subarray(1)).toBe(url);
    }
    expect(ann.files()).toEqual(
      ['db.tar.xz', ...Array.from({ length: 29 }, (_, index) => `db (${index + 1}).tar.xz`)].sort(),
    );
  });
});

test('a transient error is retried after each configured delay, and every event is logged and stored', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '10m,1h' });
  const site = await startSite((visit) => visit.reply(500));
  const { id } = await ann.queue(`${site.url}/a.bin?token=hush`);
  for (const [attempt, delay] of [10 * MINUTE, 60 * MINUTE].entries()) {
    const { nextAttemptAt } = await ann.when(
      id,
      (transfer) => transfer.nextAttemptAt && transfer.attempts === attempt + 1,
    );
    expect(Math.abs((Date.parse(nextAttemptAt) - server.clock.now()) / delay - 1)).toBeLessThan(0.21);
    server.clock.skipTo(nextAttemptAt);
  }
  expect(endOf(await ann.ended(id))).toBe('failed http_error');

  const steps = ['attempt', 'waiting', 'attempt', 'waiting', 'attempt', 'failed'];
  const logged = () => server.events.filter(({ transfer }) => transfer === id);
  expect(await ann.events(id)).toEqual(steps);
  await expect.poll(() => logged().map(({ event }) => event)).toEqual(steps.map((step) => `transfer.${step}`));
  expect(logged().at(-1)).toMatchObject({ attempt: 3, url: `${site.url}/a.bin`, error: { httpStatus: 500 } });
});

describe('partially downloaded bytes', () => {
  async function failedHalfway(settings = {}) {
    const { server, ann } = await startInProcess(settings);
    const site = await startSite((visit) => {
      if (visit.number === 1) return visit.file(FILE, { fault: { at: 50 * KiB, kind: 'cut' } });
      return visit.path.endsWith('fresh') ? visit.file(FILE) : visit.reply(403);
    });
    const transfer = await ann.download(`${site.url}/a.bin?stale`, { headers: { 'x-key': 'secret' } });
    expect(transfer).toMatchObject({ status: 'failed', bytes: 50 * KiB });
    return { server, ann, site, id: transfer.id };
  }

  test('are reused when the link is replaced', async () => {
    const { ann, site, id } = await failedHalfway();
    await ann.call('retry', { id, body: { url: `${site.url}/a.bin?fresh` } });
    expect((await ann.ended(id)).sha256).toBe(hashOf(FILE));
    expect([site.visits.at(-1).from, site.visits.at(-1).headers['x-key']]).toEqual([46 * KiB, 'secret']);
  });

  test("are reused for a link on another site, which does not receive the first site's headers", async () => {
    const { ann, id } = await failedHalfway();
    const mirror = await startSite((visit) => visit.file(FILE));
    await ann.call('retry', { id, body: { url: `${mirror.url}/a.bin` } });
    expect((await ann.ended(id)).sha256).toBe(hashOf(FILE));
    expect([mirror.visits[0].from, mirror.visits[0].headers['x-key']]).toEqual([46 * KiB, undefined]);
  });

  test('are deleted when the transfer is cancelled', async () => {
    const { server, ann, id } = await failedHalfway();
    expect((await ann.call('cancel', { id })).bytes).toBe(0);
    expect(server.staged()).toEqual([]);
  });

  test('are deleted after TOWLINE_KEEP_PARTIAL has passed', async () => {
    const { server, ann, id } = await failedHalfway({ TOWLINE_KEEP_PARTIAL: '1h' });
    await server.stop();
    server.clock.skip(59 * MINUTE);
    await server.start();
    await server.stop();
    expect(server.staged()).toHaveLength(1);
    await server.start();
    server.clock.skip(11 * MINUTE);
    await expect.poll(() => server.staged()).toEqual([]);
    expect((await ann.get(id)).bytes).toBe(0);
  });

  test('are reused after a pause and a restart', async () => {
    const { server, ann } = await startInProcess();
    const site = await startSite(stallsAtFirst);
    const { id } = await ann.queue(`${site.url}/a.bin`);
    await ann.when(id, ({ bytes }) => bytes === 50 * KiB);
    expect(await ann.call('pause', { id })).toMatchObject({ status: 'queued', paused: true, bytes: 50 * KiB });
    await server.stop();
    await server.start();
    expect(await ann.get(id)).toMatchObject({ status: 'queued', paused: true });
    await ann.call('resume', { id, body: {} });
    expect(await ann.ended(id)).toMatchObject({ sha256: hashOf(FILE), attempts: 1 });
    expect(site.visits.map(({ from }) => from)).toEqual([0, 46 * KiB]);
  });
});

test("bulk actions affect only the caller's transfers with the matching status", async () => {
  const { server, ann } = await startInProcess();
  let mended = false;
  const site = await startSite((visit) =>
    visit.path.startsWith('/bad') && !mended ? visit.reply(404) : visit.file(FILE),
  );
  const bob = await server.addUser('bob');
  const bobs = await bob.download(`${site.url}/bad`);
  for (const name of ['good', 'bad1', 'bad2']) await ann.download(`${site.url}/${name}`);
  await ann.queue(`${site.url}/later`, { startAt: '2999-01-01T00:00:00Z' });

  expect(await ann.call('clearFinished')).toEqual({ count: 1 });
  expect((await ann.call('overview')).items.map(({ name }) => name).sort()).toEqual(['bad1', 'bad2', 'later']);
  mended = true;
  expect(await ann.call('retryFailed')).toEqual({ count: 2 });
  await expect.poll(() => ann.count('done')).toBe(3);
  expect(await ann.call('clearHistory')).toEqual({ count: 3 });
  expect(await ann.call('cancelWaiting')).toEqual({ count: 1 });
  expect([await ann.count(), ann.files(), endOf(await bob.get(bobs.id))]).toEqual([
    1,
    ['bad1', 'bad2', 'good'],
    'failed http_error',
  ]);
});
