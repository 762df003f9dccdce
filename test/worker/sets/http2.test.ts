import { expect, test } from 'vitest';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { holdSetDeadlines, startDataset } from '../../support/datasets.ts';
import { anchors, sendPage } from '../../support/indexes.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const HTTP2 = { http2: true };

function queueAll(user, url, length, rest = () => ({})) {
  const transfers = Array.from({ length }, (_, number) => ({ url, folder: String(number), ...rest(number) }));
  return user.call('queueBatch', { body: { transfers } });
}

const savedHashes = (user) => user.files().map((path) => hashOf(user.read(path)));

test('a listing, its files and their conditional requests share one connection, many at once', async () => {
  const { server, ann } = await startInProcess();
  holdSetDeadlines(server);
  const held = [];
  // After the first eight files, the site answers only once 40 further requests wait.
  const site = await startDataset(
    100,
    (_visit, _number, send) => {
      if (site.requested.length <= 8 || held.length >= 40) return false;
      if (held.push(send) === 40) for (const release of held) release();
      return true;
    },
    HTTP2,
  );
  expect((await ann.downloadGroup({ url: `${site.url}/` })).files.done).toBe(100);
  expect((await ann.downloadGroup({ url: `${site.url}/` })).files.skipped).toBe(100);
  expect([savedHashes(ann), site.sockets.length]).toEqual([site.bodies.map((body) => hashOf(body)), 1]);
  expect(site.visits.filter(({ headers, isHttp2 }) => isHttp2 && headers['if-none-match'])).toHaveLength(100);
});

test.for([429, 503])('a site that answers %i above four requests gets fewer, and no file fails', async (status) => {
  // A file that runs alone in its slot uses up a retry if other slots overload the site, so allow the default number.
  const { ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '20ms*6' });
  let answering = 0;
  const site = await startDataset(
    200,
    (visit, _number, send) => {
      if (answering >= 4) return visit.reply(status, { 'retry-after': '0.05' }) ?? true;
      answering += 1;
      return setImmediate(() => {
        answering -= 1;
        send();
      });
    },
    HTTP2,
  );
  expect((await ann.downloadGroup({ url: `${site.url}/` })).files).toMatchObject({ done: 200, failed: 0 });
  expect(site.requested.length).toBeLessThan(600);
});

test.for([
  ['resumable', {}],
  ['not resumable', { ranges: false }],
  ['of unknown length', { chunked: true }],
])('large files that follow small files take one slot each, if they are %s', async ([_kind, serving]) => {
  const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  const reachDeadline = holdSetDeadlines(server);
  const [small, large] = [noise(KiB), noise(2 * MiB)];
  const held = [];
  const site = await startSite((visit) => {
    if (visit.path === '/small') visit.file(small);
    else if (held.length < 8) held.push(visit);
    else visit.file(large, serving);
  }, HTTP2);
  await ann.groupEnded((await queueAll(ann, `${site.url}/small`, 8)).group);
  const { group } = await queueAll(ann, `${site.url}/large`, 8);
  await until('eight requests at once', () => held.length === 8);
  reachDeadline();
  await server.clock.rounds('claim');
  expect(await ann.count('running')).toBe(1);
  for (const visit of held) visit.file(large, serving);
  expect((await ann.groupEnded(group)).files).toMatchObject({ done: 8 });
  // A link that cannot be resumed may work only once.
  if (serving.ranges === false) expect(site.visits).toHaveLength(16);
});

test('a tree is listed completely from a site that limits the rate of requests', async () => {
  const { server, ann } = await startInProcess();
  let allowed = 10;
  const folders = Array.from({ length: 30 }, (_, number) => `${number}/`);
  const site = await startSite((visit) => {
    if (allowed-- <= 0) return visit.reply(429);
    return sendPage(visit, visit.path === '/' ? anchors(...folders) : anchors('a.bin'));
  }, HTTP2);
  // The site allows two further requests whenever the listing has waited for half a second.
  server.clock.intercept = (ms, callback) => {
    if (ms < 300 || ms > 2000) return null;
    allowed = 2;
    return server.clock.after(0, callback);
  };
  expect(await ann.previewPaths({ url: `${site.url}/` })).toHaveLength(30);
});

test('large files that redirect from HTTP/2 to HTTP/1.1 do not wait for each other for ever', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  const reachDeadline = holdSetDeadlines(server);
  const [large, held] = [noise(8 * MiB), []];
  const storage = await startSite((visit) => visit.file(large, { ranges: false }));
  const site = await startSite((visit) => (visit.path === '/small' ? visit.file(noise(KiB)) : held.push(visit)), HTTP2);
  await ann.groupEnded((await queueAll(ann, `${site.url}/small`, 4)).group);
  const { group } = await queueAll(ann, `${site.url}/large`, 4);
  await until('four requests at once', () => held.length === 4);
  reachDeadline();
  held.pop().redirect(storage.url);
  await until('the first large file', () => storage.visits.length === 1);
  for (const visit of held) visit.redirect(storage.url);
  expect([(await ann.groupEnded(group)).files.done, storage.maxOpen]).toEqual([4, 1]);
});

test('large files from mirrors wait for the slot of their set', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  const large = noise(4 * MiB);
  const mirror = await startSite((visit) => visit.file(large, { ranges: false, fault: { at: MiB, kind: 'stall' } }));
  const site = await startSite((visit) => (visit.path === '/small' ? visit.file(noise(KiB)) : visit.reply(404)), HTTP2);
  await ann.groupEnded((await queueAll(ann, `${site.url}/small`, 8)).group);
  await queueAll(ann, `${site.url}/large`, 8, () => ({ mirrors: [`${mirror.url}/large`] }));
  await until('eight requests to the mirror', () => mirror.visits.length === 8);
  await until('the first bytes', () => server.staged().length > 0);
  await server.clock.rounds('claim');
  expect([await ann.count('running'), server.staged().length]).toEqual([1, 1]);
});

test('a request does not wait for streams that are waiting for its slot', async () => {
  const { ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  const large = noise(8 * MiB);
  const site = await startSite(
    (visit) => {
      if (visit.path === '/small') return visit.file(noise(KiB));
      return visit.path === '/moved' ? visit.redirect('/large') : visit.file(large, { ranges: false });
    },
    { ...HTTP2, settings: { maxConcurrentStreams: 4 } },
  );
  await ann.groupEnded((await queueAll(ann, `${site.url}/small`, 10)).group);
  const { group } = await queueAll(ann, `${site.url}/large`, 8, (number) => !number && { url: `${site.url}/moved` });
  expect((await ann.groupEnded(group)).files.done).toBe(8);
});

test('when a speed limit begins, a set returns its resumable files, and they are saved later', async () => {
  const { ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  const [small, medium] = [noise(KiB), noise(600 * KiB)];
  const site = await startSite((visit) => {
    const isStalled = visit.path === '/medium' && visit.number <= 16;
    return visit.file(
      visit.path === '/small' ? small : medium,
      isStalled ? { fault: { at: 99 * KiB, kind: 'stall' } } : {},
    );
  }, HTTP2);
  await ann.groupEnded((await queueAll(ann, `${site.url}/small`, 8)).group);
  const { group } = await queueAll(ann, `${site.url}/medium`, 8);
  await until('eight requests at once', () => site.open === 8);
  await ann.call('changeSettings', { body: { bytesPerSecond: 100 * MiB } });
  await until('one request', () => site.open === 1);
  await ann.call('pauseGroup', { id: group });
  await until('the pause', async () => (await ann.count('running')) === 0);
  await ann.call('resumeGroup', { id: group });
  expect((await ann.groupEnded(group)).files).toMatchObject({ done: 8 });
  expect(savedHashes(ann).filter((hash) => hash === hashOf(medium))).toHaveLength(8);
});
