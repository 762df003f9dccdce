import { expect, test } from 'vitest';
import { anchors, sendPage, startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { startSite } from '../support/site.ts';
import { startPodcast, startScheduling } from './schedule-setup.ts';

const MAINTENANCE = anchors('/legal/terms.pdf', '/legal/privacy.pdf', '/img/logo.png');
const FOOTER = ['terms.pdf', 'privacy.pdf', 'imprint.pdf'];

async function followPodcast() {
  const [world, site] = [await startScheduling(), await startPodcast()];
  for (const day of [1, 2]) site.publish(`ep${day}`, `2026-01-0${day}`);
  const schedule = await world.add({ url: site.feed, follow: true, keepLast: 2 });
  await schedule.run();
  return { ...world, ...schedule, site, episodes: world.ann.files() };
}

/** Follows a page that links to `site.names`. */
async function followPage(names, settings = { keepLast: 2 }, { path = '/list', title = 'Downloads' } = {}) {
  const site = await startSite((visit) =>
    visit.path === path
      ? sendPage(visit, `<title>${site.title}</title>${anchors(...site.names)}`)
      : visit.file(Buffer.from(`%PDF-\0${visit.path}`)),
  );
  Object.assign(site, { names, title });
  const world = await startScheduling();
  const schedule = await world.add({ url: site.url + path, follow: true, ...settings });
  await schedule.run();
  return { ...world, ...schedule, site };
}

test.for(
  sample([
    ['a page', (visit) => sendPage(visit, MAINTENANCE)],
    ['a plain file', (visit) => visit.reply(200, { 'content-type': 'text/plain' }, 'Back soon')],
  ]),
)('a run whose RSS feed is replaced by %s fails, deletes nothing, and later recovers', async ([, answer]) => {
  const { ann, site, run, edit, read, types, episodes } = await followPodcast();
  site.answer = answer;
  await edit({ keepLast: 1 });
  expect([await run(), await run(), ann.files()]).toEqual(['failed', 'failed', episodes]);
  site.answer = null;
  expect([await run(), await types()]).toEqual(['unchanged', ['schedule.failed', 'schedule.recovered']]);
  expect(await read()).toMatchObject({ failing: null, changedTo: null });
});

test('a run fails if its index becomes an ordinary page', async () => {
  const site = await startIndex({ 'pub/a.txt': 'a' });
  const { ann, add, alerts } = await startScheduling();
  const { run } = await add({ url: `${site.url}/pub/`, follow: true });
  await run();
  site.instead = (visit) => !sendPage(visit, MAINTENANCE);
  expect([await run(), ann.files()]).toEqual(['failed', ['a.txt']]);
  expect((await alerts())[0].body).toContain('now returns a web page instead of a directory index');
});

test('a permanent change can be accepted, and a new link needs no acceptance', async () => {
  const { ann, id, site, run, read, rest, edit, episodes } = await followPodcast();
  await ann.call('acceptScheduleChange', { id });
  site.answer = (visit) => sendPage(visit, anchors('/new.mp3'));
  expect([await run(), (await read()).changedTo]).toEqual(['failed', 'page']);
  for (const _twice of [1, 2]) await ann.call('acceptScheduleChange', { id });
  await rest();
  await expect.poll(() => ann.files()).toEqual([...episodes, 'new.mp3']);
  expect(await read()).toMatchObject({ failing: null, changedTo: null });

  const other = await startPodcast();
  other.publish('other', '2027-06-01T02:00Z');
  await edit({ url: other.feed });
  expect(await run()).toBe('done');
});

test.for(
  sample([
    ['other types of files', { names: ['terms.pdf', 'logo.png'] }],
    ['the same type of file', { names: ['terms.pdf'] }],
  ]),
)('a maintenance page with %s deletes no files that were saved from a page of links', async ([, maintenance]) => {
  const names = ['report-2.pdf', 'report-1.pdf'];
  const { ann, site, run } = await followPage(names);
  Object.assign(site, maintenance);
  expect([await run(), ann.files()]).toEqual(['failed', names.toReversed()]);
  site.names = ['report-4.pdf', 'report-3.pdf'];
  expect([await run(), ann.files()]).toEqual(['done', ['report-3.pdf', 'report-4.pdf']]);
});

test.for(sample([[[]], [FOOTER]]))(
  'a page for the latest episode may change its link and its title',
  async ([footer]) => {
    const { ann, site, run } = await followPage(['harbour.mp3', ...footer], { keepLast: 1 });
    Object.assign(site, { names: ['tides.mp3', ...footer], title: 'Latest: tides' });
    expect([await run(), ann.files()]).toEqual(['done', ['tides.mp3']]);
  },
);

test.for(
  sample(
    [
      ['keeps the footer', FOOTER, ['notice.pdf', 'status.pdf', 'logo.png', ...FOOTER], { keepLast: 3 }],
      ['adds only PDFs to the footer', FOOTER, ['notice.pdf', ...FOOTER], { keepLast: 6 }],
      ['has a new version of the logo', ['logo.png?v=1'], [...FOOTER, 'logo.png?v=2'], { keepLast: 4 }],
      ['is followed without keepLast', [], ['terms.pdf', 'logo.png'], {}],
    ],
    2,
  ),
)('a maintenance page that %s fails the run and saves nothing', async ([, footer, maintenance, settings]) => {
  const names = ['ep3.mp3', 'ep2.mp3', 'ep1.mp3', ...footer];
  const { ann, site, run, alerts } = await followPage(names, settings);
  const files = ann.files();
  site.names = maintenance;
  expect([await run(), ann.files()]).toEqual(['failed', files]);
  expect((await alerts())[0].body).toContain('"Accept the change"');
  site.names = names;
  expect(await run()).toBe('unchanged');
});

test('a page that first loses its episodes fails only when it later gains a notice', async () => {
  const { site, run } = await followPage(['ep2.mp3', 'ep1.mp3', ...FOOTER]);
  site.names = FOOTER;
  expect(await run()).toBe('unchanged');
  site.names = ['notice.pdf', ...FOOTER];
  expect(await run()).toBe('failed');
});

test('a rare file type may disappear from a page, and a new pattern may select another type', async () => {
  const episodes = ['ep3.mp3', 'ep2.mp3', 'ep1.mp3'];
  const { site, run, edit } = await followPage([...episodes, 'transcript.pdf'], {});
  site.names = ['ep4.mp3', ...episodes];
  expect(await run()).toBe('done');
  site.names = ['cover.png', ...site.names];
  await edit({ pattern: '*.png' });
  expect(await run()).toBe('done');
});

test('a new link that shows a maintenance page deletes no files', async () => {
  const [{ ann, run, edit, episodes }, other] = [await followPodcast(), await startPodcast()];
  other.answer = (visit) => sendPage(visit, anchors('/terms.pdf', '/logo.png'));
  await edit({ url: other.feed });
  await run();
  expect(ann.files()).toEqual([...episodes, 'logo.png', 'terms.pdf']);
});

test('files saved from a maintenance page in the first run do not outrank the episodes', async () => {
  const [{ ann, add, rest }, site] = [await startScheduling(), await startPodcast()];
  for (const day of [1, 2]) site.publish(`ep${day}`, `2026-01-0${day}`);
  site.answer = (visit) => sendPage(visit, MAINTENANCE);
  const { id, run } = await add({ url: site.feed, follow: true, keepLast: 2 });
  await run();
  site.answer = null;
  expect(await run()).toBe('failed');
  await ann.call('acceptScheduleChange', { id });
  await rest();
  await run();
  expect(ann.files().filter((name) => name.endsWith('.mp3'))).toEqual(['2026-01-01 ep1.mp3', '2026-01-02 ep2.mp3']);
});

test('a page that replaces all its links needs to be accepted only once', async () => {
  const { ann, id, site, run, rest } = await followPage(['soup.pdf', 'stew.pdf']);
  site.names = ['pie.pdf', 'rolls.pdf'];
  expect(await run()).toBe('failed');
  await ann.call('acceptScheduleChange', { id });
  await rest();
  site.names = ['fish.pdf', 'rice.pdf'];
  expect([await run(), ann.files()]).toEqual(['done', [...site.names, 'soup.pdf', 'stew.pdf']]);
});

test("a maintenance page at the address of a site's index deletes no files", async () => {
  const names = ['report-1.pdf', 'report-2.pdf'];
  const { ann, site, run } = await followPage(names, { keepLast: 2 }, { path: '/', title: 'Index of /' });
  Object.assign(site, { title: 'Down for maintenance', names: ['/terms.pdf', '/privacy.pdf'] });
  expect([await run(), ann.files()]).toEqual(['failed', names]);
});

test('a maintenance page is detected even if it shares a footer link with the real page', async () => {
  const names = ['report-1.pdf', 'report-2.pdf', 'terms.pdf'];
  const { ann, site, run } = await followPage(names, { keepLast: 3 });
  site.names = ['notice.pdf', 'status.pdf', 'help.pdf', 'terms.pdf'];
  expect([await run(), ann.files()]).toEqual(['failed', names]);
});

test.for([
  ['gains', ['r2.pdf', 'r1.pdf'], ['r3.pdf', 'r2.pdf', 'r1.pdf']],
  ['loses', ['r2.pdf', 'r1.pdf', 'r0.pdf'], ['r3.pdf', 'r2.pdf']],
])('a page with a menu is still recognised as the same kind when it %s a file', async ([, before, after]) => {
  const menu = ['/', '/about', '/contact'];
  const { ann, site, run } = await followPage([...menu, ...before], {}, { path: '/reports/' });
  site.names = [...menu, ...after];
  expect([await run(), ann.files()]).toEqual(['done', [...before, 'r3.pdf'].sort()]);
});

test('a rare file type may disappear from a page from which nothing has been saved', async () => {
  const episodes = ['ep3.mp3', 'ep2.mp3'];
  const { ann, site, run } = await followPage([...episodes, 'flyer.pdf'], { firstRun: 'none' });
  site.names = ['ep4.mp3', ...episodes];
  expect([await run(), ann.files()]).toEqual(['done', ['ep4.mp3']]);
});

test("after the link is changed to another podcast, neither podcast's episodes displace the other's", async () => {
  const [{ ann, run, edit, episodes }, other] = [await followPodcast(), await startPodcast()];
  other.publish('older', '2025-01-01');
  await edit({ url: other.feed });
  expect([await run(), ann.files()]).toEqual(['done', ['2025-01-01 older.mp3', ...episodes]]);
});

test('after a podcast has moved to another link, its earlier episodes still count towards keepLast', async () => {
  const [{ ann, run, edit }, moved] = [await followPodcast(), await startPodcast()];
  for (const day of [1, 2, 3]) moved.publish(`ep${day}`, `2026-01-0${day}`);
  await edit({ url: moved.feed });
  expect([await run(), ann.files()]).toEqual(['done', ['2026-01-02 ep2.mp3', '2026-01-03 ep3.mp3']]);
});

test('a page that was read as an index fails once most of its files lie outside its folder', async () => {
  const { site, run } = await followPage(['/', 'r1.pdf', 'r2.pdf'], {}, { path: '/reports/' });
  site.names = [...site.names, '/uploads/r3.pdf', '/uploads/r4.pdf'];
  expect(await run()).toBe('failed');
});

test('a two-part episode may disappear from a page of titled episodes', async () => {
  const kept = ['nets.mp3', 'ropes.mp3'];
  const { site, run } = await followPage([...kept, 'storm-1.mp3', 'storm-2.mp3'], { keepLast: 10 });
  site.names = ['tides.mp3', 'gulls.mp3', ...kept];
  expect(await run()).toBe('done');
});
