import { expect, test } from 'vitest';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { holdSetDeadlines, startDataset } from '../../support/datasets.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const HTTP2 = { http2: true };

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
  const { ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '20ms' });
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

test('large files that follow small files do not all run at once', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1' });
  holdSetDeadlines(server);
  const [small, large] = [noise(KiB), noise(2 * MiB)];
  let fault = { at: KiB, kind: 'stall' };
  const site = await startSite(
    (visit) => visit.file(...(visit.path === '/small' ? [small] : [large, { fault }])),
    HTTP2,
  );
  const transfers = ['small', ...Array(12).fill('large')].map((name, number) => ({
    url: `${site.url}/${name}`,
    folder: String(number),
  }));
  const { group } = await ann.call('queueBatch', { body: { transfers } });
  await until('one large file', async () => site.visits.length === 13 && site.open === 1);
  await ann.groupWhen(group, ({ files }) => files.running === 1);
  fault = null;
  await ann.call('pauseGroup', { id: group });
  await ann.call('resumeGroup', { id: group });
  expect((await ann.groupEnded(group)).files).toMatchObject({ done: 13 });
});
