import { ApiClient } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf, PASSWORD } from '../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { startNodes, WEB, WORKER } from '../support/nodes.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { openSocket } from '../support/socket.ts';
import { InProcess } from '../support/towline.ts';

const FILE = noise(200 * KiB);
const stallsHalfway = (visit) => visit.file(FILE, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' } });

/**
 * Starts an immediate download that stalls halfway. It is prepared on one web node, started on another, and runs on a
 * third node that is only a worker.
 */
async function startStalledDownload() {
  const world = await startNodes([WEB, WEB, WORKER]);
  const [first, second] = world.anns;
  const site = await startSite(stallsHalfway);
  const { id } = await first.call('prepare', { body: { url: `${site.url}/a.bin` } });
  const blocked = await second.api.send('start', { id });
  await first.when(id, ({ bytes }) => bytes === 100 * KiB);
  return { ...world, first, second, site, id, blocked };
}

test('prepare, start, polls and the WebSocket work on nodes other than the one that runs the download', async () => {
  const { nodes, first, second, site, id, blocked } = await startStalledDownload();
  const { received } = await openSocket(nodes[0], { authorization: `Bearer ${first.token}` });
  const live = { id, mode: 'immediate', status: 'running', bytes: 100 * KiB, totalBytes: 200 * KiB, connections: 1 };
  await expect.poll(() => second.call('progress', { query: { ids: id } })).toMatchObject({ items: [live] });
  await expect.poll(() => received.at(-1)).toMatchObject(live);
  await until('its speeds', async () => (await first.call('history', { id })).speeds);

  site.visits[0].response.end(FILE.subarray(100 * KiB));
  expect(await blocked.json()).toMatchObject({ status: 'done', mode: 'immediate', sha256: hashOf(FILE) });
  await expect.poll(() => received.at(-1).status).toBe('done');
  expect(nodes.map(({ events }) => events.some(({ event }) => event === 'transfer.attempt'))).toEqual([
    false,
    false,
    true,
  ]);
});

test('a cancel sent to one node is completed by the worker node before the reply is sent', async () => {
  const { nodes, first, site, id, blocked } = await startStalledDownload();
  expect(await first.call('cancel', { id })).toMatchObject({ status: 'cancelled', cancelReason: 'user', bytes: 0 });
  expect([nodes[0].staged(), endOf(await blocked.json())]).toEqual([[], 'cancelled user']);
  await expect.poll(() => nodes[2].events.at(-1).event).toBe('transfer.cancelled');
  await expect.poll(() => site.open).toBe(0);
});

test('a poll on any node renews the lease, and the lease expires when polls stop', async () => {
  const { redis, nodes, anns, site, id, blocked } = await startStalledDownload();
  for (const ann of anns.slice(0, 2)) {
    await ann.call('progress', { query: { ids: id } });
    await redis.ageHeartbeats(7000);
    await Promise.all(nodes.slice(0, 2).map(({ clock }) => clock.rounds('leases')));
  }
  expect((await anns[0].get(id)).status).toBe('running');
  await redis.ageHeartbeats(3000);
  expect(endOf(await blocked.json())).toBe('cancelled lease_expired');
  await expect.poll(() => site.open).toBe(0);
});

test('without Redis, live progress, pausing and cancelling still work across nodes', async () => {
  const [ann] = (await startNodes([WEB, WORKER], { TOWLINE_REDIS_URL: 'off' })).anns;
  const site = await startSite((visit) => visit.file(FILE, { fault: { at: visit.number * 50 * KiB, kind: 'stall' } }));
  const { id } = await ann.queue(`${site.url}/a.bin`);
  await ann.when(id, ({ bytes }) => bytes === 50 * KiB);
  expect(await ann.call('pause', { id })).toMatchObject({ status: 'queued', paused: true, bytes: 50 * KiB });
  await ann.call('resume', { id, body: {} });
  await ann.when(id, ({ bytes }) => bytes === 100 * KiB);
  expect(endOf(await ann.call('cancel', { id }))).toBe('cancelled user');
});

test("a node's private Redis is used only while there is no other node", async () => {
  const { nodes, anns } = await startNodes([{}], { TOWLINE_REDIS_URL: undefined });
  const offersImmediate = async () => (await anns[0].call('capabilities')).immediate;
  expect(await offersImmediate()).toBe(true);
  await nodes[0].sibling().start();
  await expect.poll(offersImmediate).toBe(false);
});

test('a worker node serves only /healthz, and a web node accepts uploads but runs no queued transfers', async () => {
  const { nodes, anns } = await startNodes([WEB]);
  const [ann, site] = [anns[0], await startSite((visit) => visit.file(FILE))];
  const { id } = await ann.queue(`${site.url}/a.bin`);
  expect(await ann.call('upload', { query: { name: 'b.bin' }, content: new Blob([FILE]) })).toMatchObject({
    status: 'done',
  });
  expect(site.visits).toEqual([]);

  const worker = await nodes[0].sibling(WORKER).start();
  expect(endOf(await ann.ended(id))).toBe('done');
  expect((await fetch(`${worker.url}healthz`)).status).toBe(200);
  await expect(ann.at(worker).get(id)).rejects.toThrow('This node is a worker');
  const hasRun = async () =>
    (await ann.call('status', { query: {} })).loops.map(({ lastRoundAt }) => Boolean(lastRoundAt));
  await expect.poll(hasRun).toEqual([true, true, true, true]);
});

test("nodes that start together on an empty database migrate it once, and accept each other's setup link", async () => {
  const pattern = new InProcess();
  await pattern.prepare();
  const nodes = await Promise.all([1, 2, 3, 4].map(() => pattern.sibling().start()));
  const body = { token: nodes[0].app.setupUrl.split('/').at(-1), name: 'root', password: PASSWORD };
  expect((await new ApiClient(nodes[3].url).call('setup', { body })).user.admin).toBe(true);
  expect(nodes.flatMap(({ events }) => events.filter(({ level }) => level !== 'info'))).toEqual([]);
});

test('wrong passwords are counted across all nodes', async () => {
  const { nodes, redis } = await startNodes([WEB, WEB]);
  const login = (index, password) =>
    new ApiClient(nodes[index % 2].url).call('login', { body: { name: 'ann', password } }).catch(({ code }) => code);
  for (let guess = 0; guess < 10; guess += 1) expect(await login(guess, 'not the password')).toBe('wrong_password');
  expect(await login(0, PASSWORD)).toBe('too_many_logins');
  expect((await redis.client.keys('*')).join()).not.toContain('ann');
});

fullMatrixTest("the admin's settings reach every node, and the speed limit is shared", async () => {
  const { anns } = await startNodes([WEB, WORKER, WORKER], { TOWLINE_MAX_BACKGROUND: '1' });
  const [ann, big] = [anns[0], noise(16 * MiB)];
  const site = await startSite((visit) => visit.file(big));
  await ann.call('changeSettings', { body: { bytesPerSecond: 200_000 } });
  const ids = [(await ann.queue(`${site.url}/a`)).id, (await ann.queue(`${site.url}/b`)).id];
  for (const id of ids) await ann.when(id, ({ bytes, bytesPerSecond }) => bytes > 500_000 && bytesPerSecond < 120_000);
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  for (const id of ids) expect(endOf(await ann.ended(id))).toBe('done');
});
