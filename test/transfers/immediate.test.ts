import { describe, expect, test } from 'vitest';
import { afterNewlines, endOf } from '../support/account.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(200 * KiB);

/** Starts an immediate download that has received half of its file. The site then stalls until `finish()` is called. */
async function startHalfDownload(settings = {}) {
  const redis = await startRedis();
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: redis.url, ...settings });
  const site = await startSite((visit) => visit.file(FILE, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' } }));
  const id = await ann.startNow(`${site.url}/file.bin?signature=hush`);
  await ann.when(id, ({ bytes }) => bytes === 100 * KiB);
  const finish = () => site.visits[0].response.end(FILE.subarray(100 * KiB));
  const poll = (user = ann) => user.call('progress', { query: { ids: id } });
  return { redis, server, ann, site, id, finish, poll };
}

describe('the lease', () => {
  test('is renewed by each poll, and expires after ten seconds without a poll even if the site is stalled', async () => {
    const { redis, server, ann, site, id, poll } = await startHalfDownload();
    for (let beat = 0; beat < 2; beat += 1) {
      await poll();
      await redis.ageHeartbeats(7000);
      await server.clock.rounds('leases');
    }
    expect((await ann.get(id)).status).toBe('running');
    await redis.ageHeartbeats(3000);
    expect(endOf(await ann.ended(id))).toBe('cancelled lease_expired');
    await expect.poll(() => site.open).toBe(0);
    expect(ann.files()).toEqual([]);
  });

  test('is not renewed by any other request', async () => {
    const { redis, server, ann, id, poll } = await startHalfDownload();
    const bob = await server.addUser('bob');
    await redis.ageHeartbeats(5000);
    await Promise.all([
      ann.get(id),
      ann.count('running'),
      ann.call('overview'),
      ann.api.send('start', { id }),
      poll(bob),
    ]);
    expect(await redis.client.pttl(`towline:heartbeat:{towline}${id}`)).toBeLessThanOrEqual(55_000);
  });

  test('also covers the wait before a retry', async () => {
    const redis = await startRedis();
    const { ann } = await startInProcess({ TOWLINE_REDIS_URL: redis.url, TOWLINE_RETRY_DELAYS: '1h' });
    const id = await ann.startNow(`${(await startSite((visit) => visit.reply(503))).url}/a`);
    expect(await ann.when(id, ({ nextAttemptAt }) => nextAttemptAt)).toMatchObject({
      mode: 'immediate',
      status: 'queued',
      error: { httpStatus: 503 },
    });
    await redis.ageHeartbeats(10_000);
    expect(endOf(await ann.ended(id))).toBe('cancelled lease_expired');
  });

  test('stores only expiring keys in Redis, and never the link', async () => {
    const { redis } = await startHalfDownload();
    for (const key of await redis.client.keys('*')) {
      expect(key).toMatch(/^towline:[\w:{}-]+$/);
      expect(await redis.client.get(key)).not.toMatch(/file|hush/);
      expect(await redis.client.pttl(key)).toBeGreaterThan(0);
    }
  });
});

describe('start', () => {
  test('sends headers and newlines immediately, lets a second call join, and ends with the transfer', async () => {
    const { ann, site, id, finish } = await startHalfDownload();
    const responses = await Promise.all([ann.api.send('start', { id }), ann.api.send('start', { id })]);
    expect(responses[0].headers.get('x-accel-buffering')).toBe('no');
    const replies = await Promise.all(responses.map((response) => afterNewlines(response, 2)));
    finish();
    for (const response of replies) {
      const text = await response.text();
      expect(text).toMatch(/^\n\n+\{/);
      expect(JSON.parse(text)).toMatchObject({ status: 'done', mode: 'immediate', sha256: hashOf(FILE) });
    }
    expect(site.visits).toHaveLength(1);
  });

  test("beyond the user's limit is answered with 429, and can be retried later", async () => {
    const { server, ann, site, id } = await startHalfDownload({
      TOWLINE_MAX_IMMEDIATE: '1',
      TOWLINE_MAX_PER_SITE: '1',
    });
    const second = await ann.call('prepare', { body: { url: `${site.url}/second` } });
    expect((await ann.fetch(`/transfers/${second.id}/start`, { method: 'POST' })).status).toBe(429);
    const bob = await server.addUser('bob');
    await bob.when(await bob.startNow(`${site.url}/his`), ({ bytes }) => bytes > 0);
    await ann.call('cancel', { id });
    await ann.api.send('start', { id: second.id });
    await ann.when(second.id, ({ status }) => status === 'running');
  });

  test('that is never called lets the prepared transfer expire after five minutes without contacting the site', async () => {
    const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: (await startRedis()).url });
    const site = await startSite((visit) => visit.file(FILE));
    const { id } = await ann.call('prepare', { body: { url: site.url } });
    server.clock.skip(290_000);
    await server.clock.rounds('leases');
    expect((await ann.get(id)).status).toBe('prepared');
    server.clock.skip(10_000);
    await ann.ended(id);
    expect(endOf(await ann.call('start', { id }))).toBe('cancelled lease_expired');
    expect(site.visits).toEqual([]);
  });
});

describe('leaving', () => {
  test('by cancelling closes the socket and deletes the bytes', async () => {
    const { server, ann, site, id } = await startHalfDownload();
    expect(await ann.call('cancel', { id })).toMatchObject({ status: 'cancelled', cancelReason: 'user', bytes: 0 });
    expect(server.staged()).toEqual([]);
    await expect.poll(() => site.open).toBe(0);
  });

  test('by closing the tab keeps the bytes for a retry', async () => {
    const { ann, site, id } = await startHalfDownload();
    await ann.call('leave', { body: { ids: [id], tab: 'closed' } });
    expect(await ann.ended(id)).toMatchObject({ cancelReason: 'tab_closed', bytes: 100 * KiB });
    await ann.call('retry', { id, body: {} });
    expect(await ann.ended(id)).toMatchObject({ status: 'done', mode: 'background', sha256: hashOf(FILE) });
    expect(site.visits[1].from).toBe(96 * KiB);
  });

  test('does not affect a download that was moved to the background', async () => {
    const { redis, server, ann, id, finish } = await startHalfDownload();
    await ann.call('background', { id });
    await ann.call('leave', { body: { ids: [id], tab: 'closed' } });
    await redis.ageHeartbeats(20_000);
    await server.clock.rounds('leases');
    finish();
    expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1 });
  });
});

describe('a problem that the user did not cause moves a download to the background', () => {
  test.for([
    ['a frozen tab', ({ ann, id }) => ann.call('leave', { body: { ids: [id], tab: 'frozen' } })],
    ['Redis stopping', ({ redis }) => redis.stop()],
    ['Redis freezing', ({ redis }) => redis.child.kill('SIGSTOP')],
    ['Redis losing its keys', ({ redis }) => redis.client.flushall()],
    ['Redis running out of memory', ({ redis }) => redis.client.config('SET', 'maxmemory', '1')],
    [
      'the server itself being suspended',
      ({ redis, server }) => Promise.all([server.clock.skip(15_000), redis.ageHeartbeats(15_000)]),
    ],
  ])('%s', async ([, trouble]) => {
    const run = await startHalfDownload();
    await trouble(run);
    await run.ann.when(run.id, ({ mode }) => mode === 'background');
    run.finish();
    expect(await run.ann.ended(run.id)).toMatchObject({ status: 'done', attempts: 1 });
  });

  test('a server restart, which also ends a waiting start request and costs no attempt', async () => {
    const { server, ann, id } = await startHalfDownload();
    const blocked = await ann.api.send('start', { id });
    await server.stop();
    expect(await blocked.json()).toMatchObject({ status: 'queued', mode: 'background', attempts: 0, bytes: 100 * KiB });
    await server.start();
    expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1, sha256: hashOf(FILE) });
  });
});

test('without Redis, immediate requests run in the background, and immediate mode returns with Redis', async () => {
  const redis = await startRedis();
  const { ann } = await startInProcess({ TOWLINE_REDIS_URL: redis.url });
  const body = { url: `${(await startSite((visit) => visit.file(FILE))).url}/a` };
  const offersImmediate = async () => (await ann.call('capabilities')).immediate;
  const preparedBefore = await ann.call('prepare', { body });

  await redis.stop();
  await until('the loss to be noticed', async () => !(await offersImmediate()));
  expect(await ann.call('prepare', { body })).toMatchObject({ mode: 'background', status: 'queued' });
  expect(await ann.call('start', { id: preparedBefore.id })).toMatchObject({ mode: 'background', status: 'done' });
  await startRedis(redis.port);
  await until('the return to be noticed', offersImmediate);
});
