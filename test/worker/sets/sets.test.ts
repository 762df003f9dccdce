import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { holdSetDeadlines, nameOfFile, startDataset } from '../../support/datasets.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { startRedis } from '../../support/redis.ts';
import { until } from '../../support/scope.ts';
import { startGateway } from '../../support/sftp-gateway.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const ONE_SLOT = { TOWLINE_MAX_PER_SITE: '1' };

async function filesOf(user, group) {
  return (await user.call('list', { query: { group, limit: 200 } })).items.toReversed();
}

function expectSaved(user, site, numbers = [...site.names.keys()], folder = '') {
  expect(user.files().map((path) => [path, hashOf(user.read(path))])).toEqual(
    numbers.map((number) => [folder + site.names[number], hashOf(site.bodies[number])]),
  );
}

/** One slot takes all ten files. The first three have arrived, and the site keeps the fourth waiting. */
async function withWaitingSet(answer = () => false, request = {}) {
  const { server, ann } = await startInProcess(ONE_SLOT);
  const reachDeadline = holdSetDeadlines(server);
  const held = [];
  const site = await startDataset(10, (visit, number, send) => {
    if (number !== 3 || held.length > 0) return answer(visit, number);
    return held.push(send);
  });
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/`, folder: 'in', ...request } });
  const release = await until('the fourth request', () => held[0]);
  return { server, ann, site, id, release, reachDeadline, files: await filesOf(ann, id) };
}

async function withImmediate(settings) {
  const started = await startInProcess({ TOWLINE_REDIS_URL: (await startRedis()).url, ...settings });
  await until('Redis', async () => (await started.ann.call('capabilities')).immediate);
  return started;
}

test('a set shows only its first transfer as running, and saves every file in one attempt', async () => {
  const { server, ann, site, id, release, files } = await withWaitingSet();
  expect(files.map(({ status }) => status)).toEqual(['running', ...Array(9).fill('queued')]);
  expect([await ann.count('running'), (await ann.group(id)).files.running, ann.files()]).toEqual([1, 1, []]);
  release();
  expect((await ann.groupEnded(id)).files).toMatchObject({ done: 10, failed: 0 });
  expectSaved(ann, site, undefined, 'in/');
  for (const file of await filesOf(ann, id))
    expect([file.attempts, await ann.events(file.id)]).toEqual([1, ['attempt', 'done']]);
  expect([site.requested, site.maxOpen, server.staged()]).toEqual([[...site.names.keys()], 1, []]);
});

test('at its deadline a set saves what has arrived, and gives way to another user after the current file', async () => {
  const { server, ann, site, id, release, reachDeadline, files } = await withWaitingSet();
  const bob = await server.addUser('bob');
  const bobs = await bob.queue(`${site.url}/${nameOfFile(9)}`);
  reachDeadline();
  await ann.groupWhen(id, (group) => group.files.done === 3);
  expect((await filesOf(ann, id)).slice(3, 5).map(({ status }) => status)).toEqual(['running', 'queued']);
  expect((await bob.get(bobs.id)).waitingFor.reason).toBe('site_limit');
  release();
  await Promise.all([ann.groupEnded(id), bob.ended(bobs.id)]);
  expect(site.requested).toEqual([0, 1, 2, 3, 9, 4, 5, 6, 7, 8, 9]);
  expect(await ann.events(files[4].id)).toEqual(['attempt', 'done']);
});

test.for(['cancel', 'pause'])(
  '%s stops a file of a set, whether it has arrived, is arriving or waits',
  async (action) => {
    const { server, ann, site, id, files } = await withWaitingSet();
    for (const number of [1, 6, 3]) await ann.call(action, { id: files[number].id });
    await ann.groupWhen(id, (group) => group.files.done === 7);
    expectSaved(ann, site, [0, 2, 4, 5, 7, 8, 9], 'in/');
    expect(site.requested).not.toContain(6);
    await expect.poll(() => server.staged()).toEqual([]);
    await ann.call(action === 'cancel' ? 'retryGroup' : 'resumeGroup', { id });
    await ann.groupWhen(id, (group) => group.files.done === 10);
    expectSaved(ann, site, undefined, 'in/');
  },
);

test('cancelling the first transfer of a set does not affect the others', async () => {
  const { ann, site, id, release, files } = await withWaitingSet();
  await ann.call('cancel', { id: files[0].id });
  release();
  await ann.groupEnded(id);
  expectSaved(ann, site, [1, 2, 3, 4, 5, 6, 7, 8, 9], 'in/');
});

test('a folder that is renamed during a set receives all its files, and no file is requested twice', async () => {
  const { ann, site, id, release } = await withWaitingSet();
  await ann.call('makeFolder', { body: { path: '', name: 'in' } });
  await ann.call('renameFile', { body: { path: 'in', name: 'out' } });
  release();
  await ann.groupEnded(id);
  expectSaved(ann, site, undefined, 'out/');
  expect(site.requested).toHaveLength(10);
});

test('a restart during a set loses no file and counts no attempt', async () => {
  const { server, ann, site, id } = await withWaitingSet();
  await server.stop();
  await server.start();
  await ann.groupEnded(id);
  expectSaved(ann, site, undefined, 'in/');
  expect([new Set((await filesOf(ann, id)).map(({ attempts }) => attempts)), server.staged()]).toEqual([
    new Set([1]),
    [],
  ]);
});

test('each file of a set fails or is retried by itself', async () => {
  const { ann, id, release, site } = await withWaitingSet((visit, number) => {
    const isFirstTry = visit.site.requested.filter((other) => other === number).length === 1;
    if (number === 5) visit.reply(404);
    else if (number === 7 && isFirstTry) visit.file(visit.site.bodies[7], { fault: { at: 1500, kind: 'cut' } });
    else return false;
    return true;
  });
  release();
  await ann.groupEnded(id);
  const files = await filesOf(ann, id);
  expect([endOf(files[5]), await ann.events(files[5].id)]).toEqual(['failed http_error', ['attempt', 'failed']]);
  expect(await ann.events(files[7].id)).toEqual(['attempt', 'waiting', 'attempt', 'done']);
  expect(site.visits.findLast(({ path }) => path.includes(nameOfFile(7))).headers).toHaveProperty('if-range');
  expectSaved(ann, site, [0, 1, 2, 3, 4, 6, 7, 8, 9], 'in/');
});

test('a set that meets a large file returns its other transfers at once', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '2' });
  holdSetDeadlines(server);
  const [small, large] = [noise(KiB), noise(2 * MiB)];
  // Without ranges, Towline cannot fetch the rest of the stalled file over further connections.
  const site = await startSite((visit) =>
    visit.path === '/20.bin'
      ? visit.file(large, { ranges: false, fault: { at: MiB, kind: 'stall' } })
      : visit.file(small),
  );
  const transfers = Array.from({ length: 60 }, (_, number) => ({ url: `${site.url}/${number}.bin` }));
  const { group, items } = await ann.call('queueBatch', { body: { transfers } });
  await ann.groupWhen(group, ({ files }) => files.done === 59);
  expect(await ann.when(items[20].id, ({ bytes }) => bytes === MiB)).toMatchObject({ status: 'running' });
  expect([site.visits.length, site.maxOpen]).toEqual([60, 2]);
});

test.for([
  ['keep_both', { done: 12, failed: 0 }, 12],
  ['fail', { done: 1, failed: 11 }, 1],
])('files of one set that have the same name obey %s', async ([ifExists, counts, saved]) => {
  const { ann } = await startInProcess(ONE_SLOT);
  const site = await startDataset(12);
  await ann.download(`${site.url}/${nameOfFile(0)}`, { folder: 'first' });
  const transfers = site.names.map((name) => ({ url: `${site.url}/${name}`, name: 'same.bin', ifExists }));
  const { group } = await ann.call('queueBatch', { body: { transfers } });
  expect((await ann.groupEnded(group)).files).toMatchObject(counts);
  const done = (await filesOf(ann, group)).filter(({ status }) => status === 'done');
  expect(done.map(({ path }) => hashOf(ann.read(path)))).toEqual(done.map(({ sha256 }) => sha256));
  expect(ann.files()).toHaveLength(saved + 1);
});

test('a set cannot exceed a quota', async () => {
  const { server } = await startInProcess();
  const [bob, site] = [await server.addUser('bob', { quotaBytes: 41_000 }), await startDataset(40)];
  expect((await bob.downloadGroup({ url: `${site.url}/` })).files).toMatchObject({ done: 20, failed: 20 });
  expect([bob.files().length, server.staged()]).toEqual([20, []]);
});

test('a set for a server folder delivers every file, and a second run saves none', async () => {
  const [{ ann, partner }, site] = [await withPartner('folder'), await startDataset(30)];
  const request = { url: `${site.url}/`, destination: 'partner' };
  expect((await ann.downloadGroup(request)).files).toMatchObject({ done: 30 });
  expect((await ann.downloadGroup(request)).files).toMatchObject({ done: 0, skipped: 30 });
  expect(partner.files()).toEqual(site.names);
});

test('a file of a set does not replace a newer file that was saved after it was fetched', async () => {
  const { server, ann, site, id, release, files } = await withWaitingSet(undefined, { ifExists: 'replace' });
  const name = nameOfFile(1);
  server.clock.skip(10);
  site.bodies[1] = Buffer.from('newer');
  await server.withDatabase((database) =>
    // The request is queued on another lane, because the site's only slot is taken.
    ann
      .queue(`${site.url}/${name}`, { folder: 'in', ifExists: 'replace', startAt: '2999-01-01T00:00:00Z' })
      .then(async ({ id: later }) => {
        await database.write((sql) =>
          sql.updateTable('transfers').set({ site: 'other' }).where('id', '=', later).execute(),
        );
        await ann.call('resume', { id: later });
        await ann.ended(later);
      }),
  );
  server.clock.skip(10);
  release();
  await ann.groupEnded(id);
  expect([endOf(await ann.get(files[1].id)), String(ann.read(`in/${name}`))]).toEqual(['failed name_taken', 'newer']);
});

test.for(['cancelGroup', 'pauseGroup'])(
  '%s stops a set whose files are far behind the front of the group',
  async (action) => {
    const { server, ann } = await startInProcess(ONE_SLOT);
    holdSetDeadlines(server);
    const [busy, site] = [await startSite(() => {}), await startDataset(3, (_visit, number) => number === 1)];
    for (let number = 0; number < 4; number += 1) await ann.download(`${site.url}/${nameOfFile(2)}`);
    const urls = [...Array(600).fill(`${busy.url}/a.bin`), ...site.names.map((name) => `${site.url}/${name}`)];
    const { group } = await ann.call('queueBatch', { body: { transfers: urls.map((url) => ({ url, folder: 'in' })) } });
    await until('the second file', () => site.requested.includes(1));
    await ann.call(action, { id: group });
    await until('the requests to end', () => site.open + busy.open === 0);
    await expect.poll(() => ann.count('running')).toBe(0);
  },
);

test('a link that a list repeats is saved once', async () => {
  const [{ ann }, site] = [await startInProcess(), await startDataset(1)];
  const { group } = await ann.call('queueBatch', {
    body: { transfers: Array(40).fill({ url: `${site.url}/${nameOfFile(0)}` }) },
  });
  expect([(await ann.groupEnded(group)).files.skipped, ann.files()]).toEqual([39, site.names]);
});

test('a mirror does not wait for the connection of a set', async () => {
  const { server, ann } = await startInProcess();
  const [silent, site] = [await startSite(() => {}), await startDataset(2)];
  const transfers = site.names.map((name, number) => ({
    url: `${silent.url}/${name}`,
    mirrors: [`${site.url}/${name}`],
    checksum: hashOf(site.bodies[number]),
  }));
  const { group } = await ann.call('queueBatch', { body: { transfers } });
  await until('both requests', () => silent.open === 2);
  server.clock.skip(5000);
  expect((await ann.groupEnded(group)).files.done).toBe(2);
});

test.for(['ends', 'is cancelled'])('an immediate group uses sets until it %s', async (ending) => {
  const { server, ann } = await withImmediate();
  holdSetDeadlines(server);
  const held = [];
  const site = await startDataset(40, (_visit, number, send) => number >= 20 && number < 24 && held.push(send));
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/`, now: true } });
  await until('four sets', () => held.length === 4);
  expect([site.requested.length, await ann.count('running'), await ann.count('prepared')]).toEqual([24, 4, 36]);
  if (ending === 'ends') for (const release of held) release();
  else await ann.call('cancelGroup', { id });
  const { mode, files } = await ann.groupEnded(id);
  expect([mode, files.done + files.cancelled, ann.files().length]).toEqual(['immediate', 40, files.done]);
  expect(files.done === 40).toBe(ending === 'ends');
  await expect.poll(() => server.staged()).toEqual([]);
});

test('each 429 pauses the user again', async () => {
  const { server, ann } = await startInProcess({ ...ONE_SLOT, TOWLINE_RETRY_DELAYS: '1h' });
  const site = await startDataset(20, (visit) => visit.reply(429, { 'retry-after': '50' }) ?? true);
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/` } });
  for (const count of [1, 2, 3]) {
    await until('the refusal', async () => (await filesOf(ann, id)).filter(({ error }) => error).length >= count);
    await server.clock.rounds('claim');
    expect([site.requested.length, await ann.count('running')]).toEqual([count, 0]);
    expect((await filesOf(ann, id)).at(-1).waitingFor.reason).toBe('site_paused');
    server.clock.skip(51_000);
  }
});

test('cancelling a set for a connection stages none of its files', async () => {
  const { ann, server } = await withPartner(() => startGateway({}), { settings: ONE_SLOT });
  holdSetDeadlines(server);
  const site = await startDataset(10, (_visit, number) => number === 6);
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/`, destination: 'partner' } });
  await until('the seventh request', () => site.requested.includes(6));
  await ann.call('cancelGroup', { id });
  await ann.groupEnded(id);
  await expect.poll(() => server.staged()).toEqual([]);
});

test('the files of an immediate group do not count against the limit of immediate downloads', async () => {
  const { ann } = await withImmediate({ TOWLINE_MAX_IMMEDIATE: '1' });
  const [site, other] = [await startDataset(10, () => true), await startSite(() => {})];
  await ann.call('addGroup', { body: { url: `${site.url}/`, now: true } });
  await until('four requests', () => site.requested.length === 4);
  await ann.startNow(`${other.url}/a.bin`);
  await expect(ann.startNow(`${other.url}/b.bin`)).rejects.toMatchObject({ code: 'too_many_immediate' });
});

test('moving an immediate group to the background keeps the files that its sets have fetched', async () => {
  const { ann, server } = await withImmediate();
  holdSetDeadlines(server);
  const held = [];
  const site = await startDataset(40, (_visit, number, send) => number >= 20 && number < 24 && held.push(send));
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/`, now: true } });
  await until('four sets', () => held.length === 4);
  await ann.call('backgroundGroup', { id });
  for (const release of held) release();
  await ann.groupEnded(id);
  expect(site.requested).toHaveLength(40);
  expectSaved(ann, site);
});
