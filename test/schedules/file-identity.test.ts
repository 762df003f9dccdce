import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { hashOf } from '../../server/src/queue/run-files.ts';
import { at, HOUR } from '../scenarios/setup.ts';
import { anchors, rssOf, sendPage, startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { startScheduling } from './schedule-setup.ts';

const contents = (account) => Object.fromEntries(account.files().map((path) => [path, String(account.read(path))]));

/** Serves a page that links to `site.links`. Each file's content is its own link. */
async function startPage(...links) {
  const site = await startIndex({}, (visit, path) => {
    if (path === 'news') sendPage(visit, anchors(...site.links));
    else visit.file(Buffer.from(path));
    return true;
  });
  return Object.assign(site, { links, page: `${site.url}/news` });
}

/** Serves an index that shows each file's size as 1K, and its date from `site.dates`. */
async function startDatedIndex(files) {
  const site = await startIndex(files, (visit, path) => {
    const dateOf = (name) => new Date(site.dates[name]).toISOString().slice(0, 16).replace('T', ' ');
    const rows = Object.keys(site.files).map((name) => `${anchors(name)} ${dateOf(name)} 1K`);
    return path === '' && !sendPage(visit, `<title>Index of /</title><pre>${rows.join('\n')}</pre>`);
  });
  site.dates = Object.fromEntries(Object.keys(files).map((name, day) => [name, Date.UTC(2026, 0, day + 1, 10)]));
  site.shift = (ms, names = Object.keys(site.files)) => {
    for (const name of names) site.dates[name] += ms;
  };
  return site;
}

test.each(sample(['replace', 'fail', 'keep_both']))(
  'with %s, a new link does not take the name of a known link',
  async (ifExists) => {
    const { ann, add } = await startScheduling();
    const site = await startPage('s.txt?sku=1');
    const { run } = await add({ url: site.page, follow: true, ifExists });
    await run();
    for (const sku of [2, 3]) {
      site.links.unshift(`s.txt?sku=${sku}`);
      expect(await run()).toBe('done');
    }
    expect(contents(ann)).toEqual({ 's.txt': 's.txt?sku=1', 's (1).txt': 's.txt?sku=2', 's (2).txt': 's.txt?sku=3' });
  },
);

test('an episode does not replace an earlier episode with the same title', async () => {
  const { ann, add } = await startScheduling();
  const episodeOf = (guid) => ({ guid, title: 'News', day: '2026-01-01', url: `/${guid}.mp3` });
  const site = await startIndex(
    {},
    (visit, path) => !visit.reply(200, {}, path === 'feed' ? rssOf(site.guids.map(episodeOf)) : `\0${path}`),
  );
  const { run } = await add({ url: `${site.url}/feed`, follow: true, ifExists: 'replace' });
  for (site.guids of [['a'], ['b', 'a'], ['c', 'b']]) await run();
  expect(Object.values(contents(ann))).toEqual(['\0b.mp3', '\0c.mp3', '\0a.mp3']);
});

test('a file with a new date and the same rounded size is saved only if it has changed', async () => {
  const { ann, add } = await startScheduling();
  const site = await startDatedIndex({ 'a.txt': 'one' });
  const { run } = await add({ url: site.url, follow: true, ifExists: 'replace' });
  await run();
  for (const content of ['two', 'one']) {
    site.files['a.txt'] = content;
    site.shift(HOUR);
    expect([await run(), await run(), contents(ann)]).toEqual(['done', 'unchanged', { 'a.txt': content }]);
  }

  rmSync(join(ann.home, 'a.txt'));
  site.shift(-HOUR);
  expect([await run(), site.sent.length]).toEqual(['unchanged', 3]);
  await ann.call('clearHistory');
  site.shift(60_000);
  expect([await run(), site.sent.length, ann.files()]).toEqual(['unchanged', 4, []]);
});

test("a change of the index's time zone does not deliver files again that the partner has collected", async () => {
  const { add, partner, server } = await startScheduling();
  const bank = await partner('bank');
  const site = await startDatedIndex({ 'a.txt': 'a', 'b.txt': 'b' });
  const { run } = await add({ url: site.url, follow: true, destination: 'bank' });
  await run();
  for (const name of bank.files()) rmSync(join(bank.root, name));
  site.shift(HOUR);
  expect([await run(), site.sent.length]).toEqual(['unchanged', 2]);
  site.files['a.txt'] = 'A';
  site.shift(-HOUR);
  expect([await run(), bank.files()]).toEqual(['done', ['a.txt']]);
  await expect.poll(() => server.staged()).toEqual([]);
});

test.each([{ firstRun: 1 }, { keepLast: 1 }])(
  "with %j, a change of the index's time zone fetches no file that was skipped",
  async (settings) => {
    const { ann, add } = await startScheduling();
    const site = await startDatedIndex({ 'a.txt': 'a', 'b.txt': 'b', 'c.txt': 'c' });
    const { run } = await add({ url: site.url, follow: true, ...settings });
    await run();
    for (const ms of [HOUR, -HOUR]) {
      site.shift(ms);
      expect([await run(), site.sent]).toEqual(['unchanged', ['c.txt']]);
    }
    site.shift(72 * HOUR, ['a.txt']);
    expect([await run(), ann.files()]).toEqual(['done', settings.keepLast ? ['a.txt'] : ['a.txt', 'c.txt']]);
  },
);

/** Gives the schedule the state that migration 020 leaves. */
function markUpgraded({ server, clock }) {
  return server.withDatabase((database) =>
    database.write((db) => sql`update schedules set listed_before_upgrade = ${clock.now()}`.execute(db)),
  );
}

test('after an upgrade, only the new episode of an RSS feed is fetched, and not its back catalogue', async () => {
  const world = await startScheduling();
  const episodeOf = (day) => ({ guid: day, title: 'Talk', day, url: `/${day}.mp3` });
  const site = await startIndex(
    {},
    (visit, path) => !visit.reply(200, {}, path === 'feed' ? rssOf(site.days.map(episodeOf)) : `\0${path}`),
  );
  site.days = ['2026-05-01'];
  const { run, runs } = await world.add({ url: `${site.url}/feed`, follow: true, firstRun: 'none' });
  await run();
  await markUpgraded(world);
  site.days = [at(1, '01:30'), '2026-05-01', '2026-04-01', '2026-03-01'];
  expect([await run(), (await runs())[0].note]).toEqual(['done', expect.stringMatching(/^2 skipped/)]);
  site.days.push('2026-02-01');
  await run();
  expect(world.ann.files()).toEqual(['2026-02-01 Talk.mp3', '2027-06-01 Talk.mp3']);
});

test('after an upgrade, new files in an index without dates are fetched only from folders that were already known', async () => {
  const world = await startScheduling();
  const site = await startIndex({ 'm.txt': 'm', 'known/m.txt': 'm' });
  const { run } = await world.add({ url: site.url, follow: true, firstRun: 'none' });
  await run();
  await markUpgraded(world);
  Object.assign(site.files, { 'a.txt': 'a', 'known/a.txt': 'a', 'unseen/a.txt': 'a' });
  expect([await run(), await run(), world.ann.files()]).toEqual(['done', 'unchanged', ['a.txt', 'known/a.txt']]);
});

test('after an upgrade, a link is recognised by the key that the earlier version stored', async () => {
  const world = await startScheduling();
  const site = await startPage('a.txt?sku=1');
  const { run } = await world.add({ url: site.page, follow: true });
  await run();
  const formerKey = `listed ${hashOf(` ${site.url}/a.txt`)}`;
  await world.server.withDatabase((database) =>
    database.write((db) => sql`update run_files set file = ${formerKey}`.execute(db)),
  );
  await markUpgraded(world);
  rmSync(join(world.ann.home, 'a.txt'));
  site.links.unshift('b.txt?sku=2');
  expect([await run(), await run(), world.ann.files()]).toEqual(['done', 'unchanged', ['b.txt']]);
});
