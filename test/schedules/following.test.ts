import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { at, DAILY, startAt } from '../scenarios/setup.ts';
import { anchors, FILE_DATE, rssOf, sendPage, startIndex, writeTree } from '../support/indexes.ts';
import { withPartner } from '../support/partner-setup.ts';
import { until } from '../support/scope.ts';

async function scheduled(settings, prepare = () => {}) {
  const world = await startAt(at(1, '05:00'));
  const { ann, clock, rest } = world;
  const given = await prepare(world);
  const body = { name: 'daily', ...DAILY, waitFor: '0s', ...settings };
  const { id } = await ann.call('addSchedule', { body });
  let day = 0;
  /** Resolves to the state of the next day's run. */
  async function run() {
    clock.skipTo(at(++day, '06:00'));
    const last = async () =>
      (await ann.call('listRuns', { id })).items.find(
        ({ dueAt }) => Date.parse(dueAt) === Date.parse(at(day, '06:00')),
      );
    await until('the run to end', () =>
      rest()
        .then(last)
        .then((one) => (one && !['waiting', 'fetching'].includes(one.state)) || clock.skip(1000)),
    );
    return (await last()).state;
  }
  return {
    ...world,
    given,
    run,
    change: (changes) => ann.call('changeSchedule', { id, body: { ...body, ...changes } }),
  };
}

async function podcast(count) {
  const site = await startIndex({}, (visit, path) =>
    path === 'feed'
      ? !visit.reply(200, {}, rssOf(site.episodes))
      : !(path in site.files) && visit.file(Buffer.from(`\0${path}`)),
  );
  site.episodes = [];
  site.publish = (n = site.episodes.length + 1) =>
    site.episodes.unshift({ guid: n, title: `Ep ${n}`, day: `2026-01-0${n}`, url: `/${n}.mp3` });
  while (site.episodes.length < count) site.publish();
  return Object.assign(site, { feed: `${site.url}/feed` });
}
const episodes = (...numbers) => numbers.map((n) => `2026-01-0${n} Ep ${n}.mp3`);

test('a scheduled link is requested conditionally, and is saved again only if it has changed or its file is gone', async () => {
  const site = await startIndex({ 'latest.txt': 'one' });
  const { ann, run } = await scheduled({ url: `${site.url}/latest.txt` });
  expect([await run(), await run(), site.sent.length]).toEqual(['done', 'unchanged', 1]);
  expect((await ann.call('overview')).items).toHaveLength(1);
  site.files['latest.txt'] = 'two';
  expect([await run(), await run(), ann.files()]).toEqual(['done', 'unchanged', ['latest (1).txt', 'latest.txt']]);
  await ann.call('clearHistory');
  expect(await run()).toBe('unchanged');
  await ann.call('deleteFile', { query: { path: 'latest (1).txt' } });
  expect([await run(), String(ann.read('latest (1).txt'))]).toEqual(['done', 'two']);
  site.files['latest.txt'] = 'one';
  expect([await run(), await run(), String(ann.read('latest (2).txt'))]).toEqual(['done', 'unchanged', 'one']);
});

test('a scheduled link that redirects to a different file is fetched even if the ETag is the same', async () => {
  const site = await startIndex({}, (visit, path) => {
    if (path === 'latest') visit.redirect(`/${site.latest}`);
    else if (visit.headers['if-none-match']) visit.reply(304);
    else visit.file(Buffer.from(path), { headers: { etag: '"1"' } });
    return true;
  });
  const { ann, run } = await scheduled({ url: `${site.url}/latest` });
  site.latest = 'v1.txt';
  expect([await run(), await run()]).toEqual(['done', 'unchanged']);
  site.latest = 'v2.txt';
  expect([await run(), ann.files()]).toEqual(['done', ['v1.txt', 'v2.txt']]);
});

test("each day's folder is fetched even if its files have the same names as the day before", async () => {
  const site = await startIndex({ '2027-06-01/a.csv': '1', '2027-06-02/a.csv': '2' });
  const { ann, run } = await scheduled({ url: `${site.url}/{date}/`, follow: true, folder: '{date}' });
  expect([await run(), await run(), ann.files()]).toEqual(['done', 'done', Object.keys(site.files)]);
});

test('in an index without dates, the highest number counts as the latest file, and any file added later is fetched', async () => {
  const site = await startIndex({ 'v9.txt': '9', 'v10.txt': '10', 'v8.txt': '8' });
  const { ann, run } = await scheduled({ url: site.url, follow: true, keepLast: 1 });
  expect([await run(), ann.files()]).toEqual(['done', ['v10.txt']]);
  site.files['alpha.txt'] = 'a';
  await run();
  await expect.poll(() => ann.files()).toEqual(['alpha.txt']);
});

test("a page's first link counts as the latest, and links are identified by all parameters except their signature", async () => {
  const site = await startIndex({}, (visit, path) => {
    if (path === 'downloads')
      sendPage(visit, anchors(...site.ids.map((id) => `r.csv?id=${id}&X-Amz-Signature=${visit.number}`)));
    else visit.file(Buffer.from(/id=\d/.exec(path)[0]));
    return true;
  });
  const { ann, run } = await scheduled({
    url: `${site.url}/downloads`,
    follow: true,
    firstRun: 1,
    ifExists: 'keep_both',
  });
  site.ids = [2, 1];
  expect([await run(), await run(), site.visits.length]).toEqual(['done', 'unchanged', 3]);
  site.ids.unshift(3);
  expect([
    await run(),
    ann
      .files()
      .map((path) => String(ann.read(path)))
      .sort(),
  ]).toEqual(['done', ['id=2', 'id=3']]);
});

test.each([
  ['all', [1, 2, 3, 4]],
  [2, [2, 3, 4]],
  ['none', [4]],
])('firstRun %s saves the episodes %j, which are identified by their GUIDs', async (firstRun, expected) => {
  const site = await podcast(3);
  const { ann, run } = await scheduled({ url: site.feed, follow: true, firstRun });
  expect(await run()).toBe(firstRun === 'none' ? 'unchanged' : 'done');
  expect((await ann.call('overview')).groups).toHaveLength(Number(firstRun !== 'none'));
  await ann.call('clearHistory');
  for (const episode of site.episodes) Object.assign(episode, { url: `/moved${episode.url}`, title: 'Retitled' });
  expect(await run()).toBe('unchanged');
  site.publish();
  expect([await run(), ann.files()]).toEqual(['done', episodes(...expected)]);
});

test('keepLast removes only unmodified files that the schedule saved', async () => {
  const site = await podcast(4);
  const { ann, run } = await scheduled({ url: site.feed, follow: true, keepLast: 3 }, ({ put }) => put('mine.mp3'));
  await run();
  expect(ann.files()).toEqual([...episodes(2, 3, 4), 'mine.mp3']);
  ann.write(episodes(2)[0], 'edited');
  renameSync(join(ann.home, episodes(3)[0]), join(ann.home, 'favourite.mp3'));
  await ann.call('clearHistory');
  for (const n of [5, 6, 7]) site.publish(n);
  await run();
  await expect.poll(() => ann.files()).toEqual([...episodes(2, 5, 6, 7), 'favourite.mp3', 'mine.mp3']);
  expect(await run()).toBe('unchanged');
});

test('a failing episode is requested by each run, and reported once a day', async () => {
  const site = await startIndex({ 'a.txt': 'a', 'b.txt': 'b' }, (visit, path) => path === 'b.txt' && !visit.reply(404));
  const { ann, run, alerts } = await scheduled({ url: site.url, follow: true });
  expect([await run(), await run(), (await alerts()).length]).toEqual(['failed', 'failed', 2]);
  site.instead = () => false;
  expect([await run(), ann.files()]).toEqual(['done', ['a.txt', 'b.txt']]);
});

test('a followed link that turns into a login page fails its run', async () => {
  const site = await startIndex({ 'a.txt': 'a' });
  const { run, alerts } = await scheduled({ url: site.url, follow: true });
  await run();
  site.instead = (visit) => !sendPage(visit, anchors('https://sso.example/login'));
  expect([await run(), (await alerts())[0].body]).toEqual(['failed', expect.stringContaining('login page')]);
});

test('a followed range fetches the files that exist, and missing files are not a failure', async () => {
  const site = await startIndex({ p1: '1' });
  const { ann, run, alerts, change } = await scheduled({ url: `${site.url}/p[1-4]`, follow: true });
  expect([await run(), await run()]).toEqual(['done', 'unchanged']);
  site.files.p2 = '2';
  expect([await run(), ann.files(), await alerts()]).toEqual(['done', ['p1', 'p2'], []]);
  site.instead = (visit, path) => path === 'p3' && !visit.reply(400);
  expect(await run()).toBe('failed');
  await expect(change({ firstRun: 'none' })).rejects.toThrow('cannot tell which files of a range');
  await expect(change({ url: `${site.url}/[1-999999]` })).rejects.toThrow('limit of 200,000');
});

test('an edit during a followed run sends its unfinished files to the new destination once', async () => {
  const site = await startIndex(
    { 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' },
    (_visit, path) => path === 'b.txt' || path === 'c.txt',
  );
  const { ann, clock, change } = await scheduled({ url: site.url, follow: true, folder: 'old' });
  clock.skipTo(at(1, '06:00'));
  await until('the first file', async () => (await ann.count('done')) === 1 && site.open === 2);
  site.instead = () => false;
  await change({ folder: 'new' });
  await expect.poll(() => ann.files()).toEqual(['new/b.txt', 'new/c.txt', 'old/a.txt']);
  await expect.poll(async () => (await ann.call('overview')).groups.map(({ status }) => status)).toEqual(['done']);
});

test('a schedule submitted twice with the same idempotency key is added once', async () => {
  const { ann } = await startAt(at(1, '05:00'));
  const add = () =>
    ann.call('addSchedule', {
      body: { name: 'a', ...DAILY, url: 'http://a.test/' },
      headers: { 'idempotency-key': 'k' },
    });
  expect(await add()).toEqual(await add());
});

test('a followed run is cancelled when its schedule is disabled', async () => {
  const site = await startIndex({ 'a.txt': 'a', 'b.txt': 'b' }, (_visit, path) => path !== '');
  const { ann, clock, change, rest } = await scheduled({ url: site.url, follow: true });
  clock.skipTo(at(1, '06:00'));
  await until('both files to be asked for', () => site.open === 2);
  site.instead = () => false;
  await change({ enabled: false });
  await rest();
  expect([await ann.count('cancelled'), site.visits.length, ann.files()]).toEqual([2, 3, []]);
});

test("a followed folder skips unfinished folders and the schedule's own copies from any day", async () => {
  const settings = { from: 'bank', follow: true, destination: 'bank', folder: '{date}', settle: '0s' };
  const { run, given: bank } = await scheduled(settings, ({ partner }) => partner('bank'));
  for (const path of ['a.csv', '.incoming/b.csv']) await bank.put(path, Buffer.from(path));
  expect([await run(), await run()]).toEqual(['done', 'unchanged']);
  expect(bank.files()).toEqual(['.incoming/b.csv', '2027-06-01/a.csv', 'a.csv']);
});

test('settled files in a followed folder on a connection are fetched and then deleted at the source', async () => {
  const settings = { from: 'bank', fromFolder: 'out', follow: true, afterFetch: 'delete', pattern: '*.csv' };
  const { ann, run, given: bank } = await scheduled(settings, ({ partner }) => partner('bank'));
  for (const path of ['out/a.csv', 'out/2026/b.csv', 'out/.c.csv', 'out/d.txt'])
    await bank.put(path, Buffer.from(path));
  expect([await run(), ann.files()]).toEqual(['done', ['2026/b.csv', 'a.csv']]);
  await expect.poll(() => bank.files()).toEqual(['out/.c.csv', 'out/d.txt']);
  expect(await run()).toBe('unchanged');
});

test('a source file is kept if its copy fails or already existed at the destination', async () => {
  const { server, ann, partner } = await withPartner('folder');
  await partner.put('a.csv', Buffer.from('data'));
  const send = async (rest) =>
    ann.ended((await ann.call('send', { body: { from: 'partner', path: 'a.csv', afterFetch: 'delete', ...rest } })).id);
  expect((await send({ checksum: '0'.repeat(64) })).status).toBe('failed');
  expect((await send({ destination: 'partner' })).delivery).toBe('already_there');
  await server.clock.timedRounds('tasks');
  expect(partner.files()).toEqual(['a.csv']);
  await send({ destination: 'partner', folder: 'copy' });
  await expect.poll(() => partner.files()).toEqual(['copy/a.csv']);
});

test.each([
  ['is the same', 'first', []],
  ['source file has changed', 'longer text', ['a.csv']],
  ['has the same size and date', 'other', ['a.csv']],
])('a source file that %s is deleted only if it matches the fetched file', async (_case, content, left) => {
  const { server, ann, partner, id } = await withPartner('sftp');
  writeTree(partner.root, { 'a.csv': 'first' });
  const { sha256 } = await ann.ended((await ann.call('send', { body: { from: 'partner', path: 'a.csv' } })).id);
  writeTree(partner.root, { 'a.csv': content });
  const action = {
    transfer_id: 't',
    user_id: ann.id,
    connection_id: id,
    path: 'a.csv',
    stamp: `5 ${FILE_DATE / 1000}`,
    sha256,
  };
  await server.withDatabase(async (database) => {
    await database.write((sql) => sql.insertInto('source_actions').values(action).execute());
    await expect.poll(() => database.read.selectFrom('source_actions').selectAll().execute()).toEqual([]);
  });
  expect(partner.files()).toEqual(left);
});
