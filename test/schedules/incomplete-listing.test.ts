import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { at } from '../scenarios/setup.ts';
import { distantCron } from '../support/clock.ts';
import { rssOf, startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { until } from '../support/scope.ts';
import { SHORT_LEASE, startProgram } from '../support/towline.ts';
import { startScheduling } from './schedule-setup.ts';

/** Serves an RSS feed that is truncated after `site.shown` episodes, unless `site.shown` is null. */
async function startRssFeed(count) {
  const site = await startIndex({}, (visit, path) => {
    if (path !== 'feed') return !visit.reply(200, {}, `\0${path}`);
    const numbers = Array.from({ length: site.count }, (_, index) => site.count - index).slice(0, site.shown ?? 99);
    const feed = rssOf(numbers.map((n) => ({ guid: n, title: n, day: `2026-01-0${n}`, url: `/${n}.mp3` })));
    return !visit.reply(200, {}, site.shown === null ? feed : feed.replace('</channel></rss>', '<item><title>'));
  });
  return Object.assign(site, { count, shown: null, feed: `${site.url}/feed` });
}
const episodes = (...numbers) => numbers.map((n) => `2026-01-0${n} ${n}.mp3`);

test('a run fetches the listed files and fails with one alert, until the broken folder is excluded', async () => {
  const { ann, add, types } = await startScheduling();
  const site = await startIndex(
    { 'a.txt': 'a', 'sub/b.txt': 'b' },
    (visit, path) => path === 'sub/' && !visit.reply(403),
  );
  const { run, runs, edit } = await add({ url: site.url, follow: true });
  expect([await run(), ann.files()]).toEqual(['failed', ['a.txt']]);
  expect((await runs())[0].note).toMatch(/^"sub\/" could not be listed\..*Exclude/);
  site.files['c.txt'] = 'c';
  expect([await run(), await run(), ann.files()]).toEqual(['failed', 'failed', ['a.txt', 'c.txt']]);
  await edit({ exclude: ['sub/'] });
  expect([await run(), await types()]).toEqual(['unchanged', ['schedule.failed', 'schedule.recovered']]);
});

test('a temporarily unavailable folder is listed again within the same run', async () => {
  const { ann, add, clock, types } = await startScheduling();
  const site = await startIndex(
    { 'a.txt': 'a', 'sub/b.txt': 'b' },
    (visit, path) => path === 'sub/' && !visit.reply(503),
  );
  const { runs } = await add({ url: site.url, follow: true, waitFor: '30m' });
  clock.skipTo(at(1, '01:00'));
  await until('the first listing', async () => (await runs())[0]?.note && ann.files().length === 1);
  site.instead = () => false;
  clock.skipTo(at(1, '01:10'));
  await expect.poll(async () => (await runs())[0]).toMatchObject({ state: 'done', files: 2, note: null });
  expect(await types()).toEqual([]);
});

test.each(['none', 3])(
  'firstRun %s fetches nothing from a truncated RSS feed, and applies again in the next run',
  async (firstRun) => {
    const { ann, add } = await startScheduling();
    const site = Object.assign(await startRssFeed(6), { shown: 2 });
    const { run } = await add({ url: site.feed, follow: true, firstRun });
    expect([await run(), ann.files()]).toEqual(['failed', []]);
    site.shown = null;
    await run();
    expect(ann.files()).toEqual(firstRun === 'none' ? [] : episodes(4, 5, 6));
  },
);

test('a truncated RSS feed can be accepted, and keepLast still counts the earlier files', async () => {
  const { ann, add, types } = await startScheduling();
  const site = await startRssFeed(2);
  const { id, run, read, runs } = await add({ url: site.feed, follow: true, keepLast: 2 });
  await run();
  Object.assign(site, { count: 3, shown: 1 });
  expect([await run(), ann.files(), (await read()).isIncomplete]).toEqual(['failed', episodes(2, 3), true]);
  await ann.call('acceptScheduleChange', { id });
  await expect.poll(types).toEqual(['schedule.failed', 'schedule.recovered']);
  site.count = 4;
  expect([await run(), ann.files(), (await read()).isIncomplete]).toEqual(['done', episodes(3, 4), false]);
  expect((await runs())[0].note).toMatch(/^1 left out\. The listing is incomplete/);
});

test("a deliberately excluded entry is reported in the run's note and on its group", async () => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  for (const path of ['out/a.csv', 'out/b.csv', 'other/c.csv']) await bank.put(path, path);
  symlinkSync(join(bank.root, 'out'), join(bank.root, 'out/loop'));
  const { run, runs } = await add({ from: 'bank', fromFolder: 'out', follow: true, settle: '0s' });
  expect([await run(), (await runs())[0].note]).toEqual(['done', expect.stringMatching(/^1 left out\. "loop\/"/)]);
  expect((await ann.call('overview')).groups).toMatchObject([{ status: 'done', leftOutCount: 1 }]);
});

fullMatrixTest('a listing that was killed three times is suspended, and a graceful stop does not count', async () => {
  const { server, ann } = await startProgram(SHORT_LEASE);
  const site = await startIndex({ 'a.txt': 'a' }, () => true);
  const body = { name: 'job', cron: distantCron(), timezone: 'UTC', url: site.url, follow: true };
  const { id } = await ann.call('addSchedule', { body, query: { runNow: true } });
  for (const [index, signal] of ['SIGKILL', 'SIGTERM', 'SIGKILL', 'SIGKILL'].entries()) {
    await until('the listing', () => site.visits.length > index);
    await server.stop(signal);
    await server.start();
  }
  const failure = await until('the failure', async () => (await ann.call('getSchedule', { id })).failing);
  expect([failure.note, site.visits.length]).toEqual([expect.stringContaining('interrupted 3 times'), 4]);
});

test('a suspended listing is tried again after a day, or when the schedule is saved', async () => {
  const { add, server, clock, types } = await startScheduling();
  const site = await startIndex({ 'a.txt': 'a' });
  const { run, edit } = await add({ url: site.url, follow: true });
  const interrupt = () =>
    server.withDatabase((database) =>
      database.write((db) => sql`update schedules set list_starts = 3, list_started_at = ${clock.now()}`.execute(db)),
    );
  await interrupt();
  expect([await run(), await run(), site.visits, await types()]).toEqual(['failed', 'failed', [], ['schedule.failed']]);
  expect(await run(at(2, '01:00'))).toBe('done');
  await interrupt();
  await edit({});
  expect(await run()).toBe('unchanged');
});
