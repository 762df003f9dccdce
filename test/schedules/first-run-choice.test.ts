import { expect, test } from 'vitest';
import { at, DAILY, startAt } from '../scenarios/setup.ts';
import { anchors, rssOf, sendPage, startIndex } from '../support/indexes.ts';
import { until } from '../support/scope.ts';
import { startScheduling } from './schedule-setup.ts';

async function follow(site, path, firstRun) {
  const { ann, clock, rest } = await startAt(at(1, '05:00'));
  const body = { name: 'daily', ...DAILY, waitFor: '0s', url: `${site.url}/${path}`, follow: true, firstRun };
  const { id } = await ann.call('addSchedule', { body });
  let day = 0;
  async function run() {
    const due = at(++day, '06:00');
    clock.skipTo(due);
    const read = () => ann.call('getSchedule', { id });
    await until('the run to end', async () => {
      await rest();
      const { lastRun } = await read();
      const hasEnded =
        Date.parse(lastRun?.dueAt) === Date.parse(due) && !['waiting', 'fetching'].includes(lastRun.state);
      return hasEnded || clock.skip(1000);
    });
    return { files: ann.files(), firstRun: (await read()).firstRun };
  }
  return run;
}

test.for([{ only: ['a'] }, { except: ['b', 'sub/c'] }])(
  'the first-run selection %j applies until the listing is complete',
  async (firstRun) => {
    let isLocked = true;
    const site = await startIndex(
      { 'd/a': 'a', 'd/b': 'b', 'd/sub/c': 'c' },
      (visit, path) => isLocked && path === 'd/sub/' && !visit.reply(403),
    );
    const run = await follow(site, 'd/', firstRun);
    expect(await run()).toEqual({ files: ['a'], firstRun });
    isLocked = false;
    expect(await run()).toEqual({ files: ['a'], firstRun: 'none' });
    site.files['d/sub/new'] = 'new';
    expect((await run()).files).toEqual(['a', 'sub/new']);
  },
);

test('a first-run selection stays in effect while the source has none of the selected files', async () => {
  const site = await startIndex({ 'd/x.txt': 'x' });
  const firstRun = { only: ['a.txt'] };
  const run = await follow(site, 'd/', firstRun);
  expect(await run()).toEqual({ files: [], firstRun });
  site.files['d/a.txt'] = 'a';
  expect(await run()).toEqual({ files: ['a.txt'], firstRun: 'none' });
});

test('the deselected links of a range are never fetched', async () => {
  const site = await startIndex({ p1: '1', p2: '2' });
  const run = await follow(site, 'p[1-3]', { except: ['p1'] });
  expect(await run()).toEqual({ files: ['p2'], firstRun: 'all' });
  site.files.p3 = '3';
  expect((await run()).files).toEqual(['p2', 'p3']);
});

test('an episode published while the RSS feed is incomplete counts as new, whatever its date', async () => {
  const { ann, add } = await startScheduling();
  const site = await startIndex({}, (visit, path) => {
    const feed = rssOf(site.numbers.map((n) => ({ guid: n, title: n, day: `2026-01-0${n}`, url: `/${n}.mp3` })));
    return !visit.reply(200, {}, path === 'feed' ? feed.replace('</channel></rss>', site.end) : `\0${path}`);
  });
  const { run, runs } = await add({ url: `${site.url}/feed`, follow: true, firstRun: { only: ['2026-01-02 2.mp3'] } });
  Object.assign(site, { numbers: [3, 2], end: '<item><title>' });
  await run();
  site.numbers.unshift(4);
  await run();
  Object.assign(site, { numbers: [5, 4, 3, 2, 1], end: '</channel></rss>' });
  expect([await run(), (await runs())[0].note]).toEqual(['done', '1 skipped (not selected for the first run).']);
  expect(ann.files()).toEqual([2, 4, 5].map((n) => `2026-01-0${n} ${n}.mp3`));
});

test('a file dated after the first run counts as new, unless that run listed it', async () => {
  const { ann, add } = await startScheduling();
  const dates = { 'a.txt': '2026-01-01 10:00', 'ahead.txt': '2027-06-01 09:00' };
  const site = await startIndex({ 'a.txt': 'a', 'new.txt': 'n', 'old.txt': 'o' }, (visit, path) => {
    if (path === 'sub/') return !visit.reply(403);
    const rows = Object.entries(dates).map(([name, date]) => `${anchors(name)} ${date} 1K`);
    return (
      path === '' && !sendPage(visit, `<title>Index of /</title><pre>${anchors('sub/')}\n${rows.join('\n')}</pre>`)
    );
  });
  const { run } = await add({ url: site.url, follow: true, firstRun: { only: ['a.txt'] } });
  await run();
  Object.assign(dates, { 'new.txt': '2027-06-01 01:30', 'old.txt': '2026-01-02 10:00' });
  await run();
  expect(site.sent).toEqual(['a.txt', 'new.txt']);
  expect(ann.files()).toEqual(site.sent);
});
