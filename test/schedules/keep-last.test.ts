import { cpSync, renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { at, DAILY } from '../scenarios/setup.ts';
import { anchors, sendPage, startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { putDated, startPodcast, startScheduling } from './schedule-setup.ts';

const FROM_BANK = { from: 'bank', settle: '0s' };

test.for(sample([false, true]))(
  'backups that are fetched and deleted at the source are kept by date (follow: %s)',
  async (follow) => {
    const { ann, add, partner } = await startScheduling();
    const bank = await partner('bank');
    for (const day of ['30.11.2025', '31.12.2025', '01.01.2026'])
      await putDated(bank, `db-${day}.bak`, day.split('.').reverse().join('-'));
    const { run } = await add({ ...FROM_BANK, follow, afterFetch: 'delete', keepLast: 2 });
    await run();
    expect(ann.files()).toEqual(['db-01.01.2026.bak', 'db-31.12.2025.bak']);

    await putDated(bank, 'db-late.bak', '2025-10-01');
    await putDated(bank, 'db-02.01.2026.bak', '2026-01-02');
    await run();
    expect(ann.files()).toEqual(['db-01.01.2026.bak', 'db-02.01.2026.bak']);
  },
);

test.for(
  sample(
    [
      ['a day in the pattern', { pattern: 'db-{date}-*' }, 'db-2027-06-01-', '2027-06-01T00'],
      ['yesterday in the pattern', { pattern: 'db-{yesterday}-*' }, 'db-2027-05-31-', '2027-05-31T22'],
      ['a day in the folder', { fromFolder: '{date}' }, '2027-06-01/', '2027-06-01T00'],
      ['a source whose clock is ahead', {}, '', '2027-06-01T03'],
      ['a folder for each month, and a clock that is ahead', { fromFolder: '{date:MM}' }, '06/', '2027-06-01T03'],
    ],
    2,
  ),
)('an older backup that arrives later does not evict a newer one, with %s', async ([, source, prefix, hour]) => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  const { run } = await add({ ...FROM_BANK, ...source, afterFetch: 'delete', keepLast: 1 });
  for (const minute of ['30', '05']) {
    await putDated(bank, `${prefix}${minute}.bak`, `${hour}:${minute}Z`);
    expect(await run()).toBe('done');
  }
  expect(ann.files()).toEqual([expect.stringContaining('30.bak')]);
});

test.for(sample(['link', 'folder', 'followed folder']))(
  'a backfill from a %s does not evict later days',
  async (source) => {
    const { ann, add, partner, rest, clock } = await startScheduling();
    const [bank, site] = [await partner('bank'), await startSite((visit) => visit.file(Buffer.from(visit.path)))];
    const from = {
      link: { url: `${site.url}/{date}.csv` },
      folder: { ...FROM_BANK, pattern: '{date}.csv' },
      'followed folder': { ...FROM_BANK, follow: true, include: ['{date}.csv'] },
    }[source];
    const { id, run, runs } = await add({ ...DAILY, ...from, keepLast: 2 });
    for (const day of [1, 2]) {
      await putDated(bank, `2027-06-0${day}.csv`, at(day, '05:00'));
      await run(at(day, '06:00'));
    }
    for (const day of [10, 11]) await putDated(bank, `2027-05-${day}.csv`, clock.now());
    await ann.call('backfill', { id, body: { from: '2027-05-10', to: '2027-05-11' } });
    await rest();
    expect((await runs()).map(({ state }) => state)).toEqual(Array(4).fill('done'));
    await expect.poll(() => ann.files()).toEqual(['2027-06-01.csv', '2027-06-02.csv']);
  },
);

test("a backfill does not replace a later day's file", async () => {
  const { ann, add, rest } = await startScheduling();
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const { id, run, runs } = await add({ ...DAILY, url: `${site.url}/{date}`, fileName: 'db', ifExists: 'replace' });
  for (const day of [1, 2]) expect(await run(at(day, '06:00'))).toBe('done');
  await ann.call('backfill', { id, body: { from: '2027-05-20', to: '2027-05-20' } });
  await rest();
  await expect.poll(async () => (await runs()).at(-1).note).toContain('saved by a later transfer or run');
  expect(String(ann.read('db'))).toBe('/2027-06-02');
});

test('an episode dated in the future is evicted by episodes that arrive later', async () => {
  const [{ ann, add }, site] = [await startScheduling(), await startPodcast()];
  site.publish('one', '2026-01-01');
  const { run } = await add({ url: site.feed, follow: true, keepLast: 1 });
  await run();
  site.publish('typo', '2062-01-02');
  await run();
  expect(ann.files()).toEqual(['2062-01-02 typo.mp3']);
  site.publish('three', '2026-01-03');
  expect([await run(), ann.files()]).toEqual(['done', ['2026-01-03 three.mp3']]);
});

test.for([{ keepLast: 1 }, { firstRun: 1 }])(
  'with %j, an episode with a wrong date does not hide the episodes that are listed with it',
  async (settings) => {
    const [{ ann, add }, site] = [await startScheduling(), await startPodcast()];
    for (const [title, day] of Object.entries({ typo: '2062-01-01', one: '2026-01-01', two: '2027-05-31' }))
      site.publish(title, day);
    const { run } = await add({ url: site.feed, follow: true, ...settings });
    expect([await run(), await run(), ann.files()]).toEqual(['done', 'unchanged', ['2027-05-31 two.mp3']]);
  },
);

test('an episode with a wrong date ranks above an episode that an earlier run failed to fetch', async () => {
  const [{ ann, add }, site] = [await startScheduling(), await startPodcast()];
  site.publish('old', '2026-01-01');
  site.brokenPath = 'old.mp3';
  const { run } = await add({ url: site.feed, follow: true, keepLast: 1 });
  expect(await run()).toBe('failed');
  site.brokenPath = null;
  site.publish('typo', '2062-01-02');
  await run();
  await expect.poll(() => ann.files()).toEqual(['2062-01-02 typo.mp3']);
});

test('files with equal dates are ranked by arrival, and then by the numbers in their names', async () => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  for (const number of [8, 9, 10]) await putDated(bank, `v${number}`, '2026-01-01');
  const { run } = await add({ ...FROM_BANK, keepLast: 2 });
  await run();
  expect(ann.files()).toEqual(['v10', 'v9']);
  await putDated(bank, 'a', '2026-01-01');
  await run();
  expect(ann.files()).toEqual(['a', 'v10']);
});

test('files from an index without dates are ranked by their Last-Modified dates', async () => {
  const dates = { 'a.txt': '2026-03-01', 'b.txt': '2026-01-01', 'c.txt': '2026-02-01' };
  const site = await startIndex({ 'a.txt': '' }, (visit, path) => {
    if (path) visit.file(Buffer.from(path), { headers: { 'last-modified': new Date(dates[path]).toUTCString() } });
    return path;
  });
  const { ann, add } = await startScheduling();
  const { run } = await add({ url: site.url, follow: true, keepLast: 2 });
  await run();
  Object.assign(site.files, dates);
  await run();
  expect(ann.files()).toEqual(['a.txt', 'c.txt']);
});

test('a failed file evicts nothing, and keeps its rank when it arrives later', async () => {
  const site = await startSite((visit) => {
    if (visit.path === '/list') sendPage(visit, anchors(...site.names));
    else if (visit.path === site.broken) visit.reply(400);
    else visit.reply(200, {}, visit.path);
  });
  const { ann, add } = await startScheduling();
  const { run } = await add({ url: `${site.url}/list`, follow: true, keepLast: 2 });
  site.names = ['1.txt'];
  await run();
  Object.assign(site, { names: ['3.txt', '2.txt', '1.txt'], broken: '/2.txt' });
  expect([await run(), ann.files()]).toEqual(['failed', ['1.txt', '3.txt']]);
  Object.assign(site, { names: ['4.txt', ...site.names], broken: null });
  expect([await run(), ann.files()]).toEqual(['done', ['3.txt', '4.txt']]);
});

test('a download does not count as the newest just because it finishes last', async () => {
  const held = [];
  const site = await startSite((visit) =>
    visit.path.includes('T01') ? held.push(visit) : visit.file(Buffer.from(visit.path)),
  );
  const { ann, add, clock } = await startScheduling({ TOWLINE_STALL_TIMEOUT: '1d' });
  const { runs } = await add({ url: `${site.url}/{date:DDTHH}.txt`, keepLast: 1 });
  clock.skipTo(at(1, '02:00'));
  await until('the second file', () => held.length > 0 && ann.files().length === 1);
  held[0].file(Buffer.from('late'));
  await expect.poll(async () => (await runs()).map(({ state }) => state)).toEqual(['done', 'done']);
  await expect.poll(() => ann.files()).toEqual(['01T02.txt']);
});

test('a file that is repeatedly replaced under the same name counts once', async () => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  const { run } = await add({ ...FROM_BANK, ifExists: 'replace', keepLast: 2 });
  await putDated(bank, 'other', '2026-01-02');
  for (const day of [1, 3, 4]) {
    await putDated(bank, 'latest', `2026-01-0${day}`, `day ${day}`);
    await run();
  }
  expect([ann.files(), String(ann.read('latest'))]).toEqual([['latest', 'other'], 'day 4']);
});

test("after a hand-over, the successor's own copies are not deleted", async () => {
  const { server, ann, add, put } = await startScheduling();
  const [bob, site] = [await server.addUser('bob'), await startSite((visit) => visit.file(Buffer.from('same')))];
  const schedule = await add({ url: `${site.url}/{date:DDHH}.txt`, keepLast: 1 }, bob);
  await schedule.run();
  put('0101.txt', 'same');
  await ann.call('removeUser', { id: bob.id, query: { handToUser: 'ann' } });
  schedule.account = ann;
  for (const _hour of [2, 3]) await schedule.run();
  expect(ann.files()).toEqual(['0101.txt', '0103.txt']);
});

test('copies in a server folder that has been pointed elsewhere are not deleted', async () => {
  const { ann, add, partner } = await startScheduling();
  const [media, other] = [await partner('media'), await PARTNERS.folder()];
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const { run } = await add({ url: `${site.url}/{date:DDHH}.txt`, destination: 'media', keepLast: 1 });
  for (const _hour of [1, 2]) await run();
  expect(media.files()).toEqual(['0102.txt']);
  cpSync(`${media.root}/0102.txt`, `${other.root}/0102.txt`);
  await ann.call('changeConnection', { id: media.id, body: { name: 'media', ...other.settings() } });
  for (const _hour of [3, 4]) await run();
  expect([media.files(), other.files()]).toEqual([['0102.txt'], ['0102.txt', '0104.txt']]);
});

test('missing files do not count, and count again when they return', async () => {
  const { ann, add } = await startScheduling();
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const { run } = await add({ url: `${site.url}/{date:DDHH}.txt`, keepLast: 3 });
  for (const _hour of [1, 2, 3]) await run();
  const away = tempFolder();
  for (const name of ['0102.txt', '0103.txt']) renameSync(`${ann.home}/${name}`, `${away}/${name}`);
  await run();
  expect(ann.files()).toEqual(['0101.txt', '0104.txt']);
  for (const name of ['0102.txt', '0103.txt']) renameSync(`${away}/${name}`, `${ann.home}/${name}`);
  await run();
  expect(ann.files()).toEqual(['0103.txt', '0104.txt', '0105.txt']);
});
