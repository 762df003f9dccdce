// Tests the upgrade on data that the released program wrote. See ../generate.ts for how the data is generated, and
// usage.ts for what it contains.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { hasEnded } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { compareAnswers } from '../differences.ts';
import { contentOf, nameIn, RESUMED_FROM } from '../inputs.ts';
import { allTransfers, expectEventually, findByName, upgrade } from '../upgraded.ts';
import { startEnvironment } from './environment.ts';
import { signOn } from './sign-on.ts';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

/** The intended differences in API replies. Each must occur. */
const INTENDED = [
  // A channel that was handed over is now the successor's fallback channel, and selects no events.
  { path: /^\/channels.* phone events$/, account: 'dan' },
  // Bytes staged on a server folder's disk no longer count against a quota. Bytes staged for a team now do.
  { path: /^\/(files\/space|users items ann) keptBytes$/, before: 8240, after: 16 },
  { path: /^\/(files\/space|users items bob) keptBytes$/, before: 0, after: 4144 },
  // These values depend on the process and the disk, not on the data.
  { path: /^\/files\?.* stamp$/ },
  { path: /^\/files\/space freeBytes$/ },
  { path: /^\/status.* loops \w+ (lastRoundAt|healthy)$/ },
];

const below = (paths, folder) =>
  paths.flatMap((path) => (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : []));
const titlesIn = (account, folder) =>
  below(account.files(), folder)
    .map((name) => /(\w+)\.mp3$/.exec(name)[1])
    .sort();
const errorsOf = (server) => server.events.filter(({ level }) => level === 'error');

async function startUpgraded({ works = true } = {}) {
  const surroundings = await startEnvironment({ isUpgraded: true });
  const world = { ...surroundings, ...surroundings.servers, ...(await upgrade('86fab75', { ...surroundings, works })) };
  const { fixture, server, ann, dan } = world;
  const schedule = (name) => {
    const account = name === 'news' ? dan : ann;
    return { account, id: findByName(fixture[account.name]['/schedules'].items, name).id };
  };
  const runsOf = async (name) => (await schedule(name).account.call('listRuns', { id: schedule(name).id })).items;

  /** Moves the clock forward, and resolves to the state of the next run of each named schedule. */
  async function runAfter(ms, ...names) {
    const since = server.clock.now();
    server.clock.skip(ms);
    const states = () =>
      Promise.all(
        names.map(async (name) => (await runsOf(name)).find(({ dueAt }) => Date.parse(dueAt) > since)?.state),
      );
    await expectEventually(server, states).toSatisfy((all) =>
      all.every((state) => state && !['waiting', 'fetching', 'merged'].includes(state)),
    );
    return states();
  }
  const publish = (podcast, title) => {
    world.site.episodes[podcast][title] = server.clock.now() + HOUR;
  };
  return { ...world, schedule, runsOf, runAfter, publish };
}

test('the API gives the same replies as the released version', async () => {
  const { fixture, server, app } = await startUpgraded({ works: false });
  expect(await compareAnswers(fixture, server, ['ann', 'bob', 'dan'], INTENDED)).toEqual({
    unintended: [],
    unusedRules: [],
  });
  expect(app.restoredTransfers).toBe(0);
});

test('single sign-on opens the same account, and leaving a group removes only the roles that came from it', async () => {
  const { fixture, server, claims } = await startUpgraded();
  const idOf = (name) => findByName(fixture.ann['/users'].items, name).id;
  const standing = async (name) => {
    const { id, admin, teams } = await signOn(server, name);
    expect(id).toBe(idOf(name));
    return [name, admin && 'admin', ...teams.map(({ role }) => role)].filter(Boolean).join(' ');
  };
  const everyone = async () => [await standing('zoe'), await standing('yan'), await standing('max')];
  expect(await everyone()).toEqual(['zoe manager', 'yan manager', 'max admin']);
  for (const account of Object.values(claims)) account.groups = ['staff'];
  expect(await everyone()).toEqual(['zoe', 'yan viewer', 'max']);
});

test("search finds an old link with %20, and finds old audit entries by their subject's new name", async () => {
  const { fixture, ann } = await startUpgraded();
  const report = findByName(fixture.ann['/transfers?limit=200'].items, 'annual report.txt');
  for (const search of [report.url, 'annual%20report', 'annual report'])
    expect(
      (await ann.call('list', { query: { search } })).items.map(({ id }) => id),
      search,
    ).toEqual([report.id]);

  for (const [kind, subject, earlier] of [
    ['connection', 'partner', 'supplier'],
    ['schedule', 'talk', 'podcast'],
  ]) {
    const { items } = await ann.call('listAudit', { query: { kind, subject } });
    expect(items).toContainEqual(expect.objectContaining({ action: 'added', subject: earlier }));
  }
});

test('unfinished transfers resume from their bytes, and nothing is fetched or delivered again', async () => {
  const { fixture, server, ann, bob, site, partner, disks } = await startUpgraded();
  const before = fixture.ann['/transfers?limit=200'].items;
  const open = before.filter((transfer) => !hasEnded(transfer));
  const ends = (transfers) => Promise.all(transfers.map(async ({ id, name }) => `${name} ${endOf(await ann.get(id))}`));
  const expectDone = (transfers) =>
    expectEventually(server, () => ends(transfers)).toEqual(transfers.map(({ name }) => `${name} done`));

  mkdirSync(join(disks.root, 'usb'));
  server.clock.skip(2 * HOUR);
  await expectDone(open.filter(({ paused }) => !paused));
  const paused = open.filter(({ paused }) => paused);
  expect(paused).toHaveLength(5);
  for (const { id, group, sentBy } of paused) {
    expect(await ann.get(id)).toMatchObject({ status: 'queued', paused: true });
    if (group) await ann.call('resumeGroup', { id: group });
    else await (sentBy === 'bob' ? bob : ann).call('resume', { id, body: {} });
  }
  await expectDone(paused);
  await expectEventually(
    server,
    async () => (await ann.group(findByName(before, 'half-second.txt').group)).status,
  ).toBe('done');
  await expectEventually(server, () => disks.filesIn('share/outgoing')).toEqual([]);
  await expectEventually(server, () => ann.files().filter((path) => path.startsWith('settling'))).toEqual([
    'settling-followed/slow.txt',
    'settling/slow.txt',
  ]);

  expect(site.visits.map((visit) => `${nameIn(visit)} from ${visit.from}`).sort()).toEqual(
    ['ahead', 'bank', 'media', 'second', 'share'].map((name) => `half-${name}.txt from ${RESUMED_FROM}`),
  );
  const gained = (place, tree) =>
    Promise.all(
      place
        .files()
        .filter((path) => !tree[path] && !path.includes('.towline'))
        .map(async (path) => [path, String(await place.read(path))]),
    );
  const whole = (path) => [path, String(contentOf(path.split('/').at(-1)))];
  expect(await gained(partner, fixture.files.partner)).toEqual(
    ['half-bank.txt', 'payments/payment.txt', 'staged.txt', 'uploaded.txt'].map(whole),
  );
  expect(await gained(disks, fixture.files.disks)).toEqual(
    [
      'media/half-media.txt',
      'media/season/half-second.txt',
      'share/behind.txt',
      'share/half-ahead.txt',
      'share/half-share.txt',
      'usb/unplugged.txt',
    ].map(whole),
  );
  expect(await allTransfers(ann)).toHaveLength(before.length + 2);
  await expectEventually(server, () => [
    ...server.staged(),
    ...disks.files().filter((path) => path.includes('.towline-staging')),
  ]).toEqual([]);
  expect((await bob.call('space')).keptBytes).toBe(0);
  expect(errorsOf(server)).toEqual([]);
});

test('a run with nothing new fetches nothing and deletes nothing', async () => {
  const { fixture, server, ann, dan, site, disks, runAfter } = await startUpgraded();
  const kept = () => [
    ...['talk', 'typo', 'backups', 'named'].map((folder) => below(ann.files(), folder)),
    dan.files(),
    disks.filesIn('media/scans'),
  ];
  const before = kept();
  expect(await runAfter(DAY, 'talk', 'typo', 'scans', 'news', 'backups', 'named')).toEqual([
    ...Array(4).fill('unchanged'),
    ...Array(2).fill('nothing'),
  ]);
  await server.clock.timedRounds('scheduler');
  expect(kept()).toEqual(before);
  expect(site.visits.filter(({ path }) => path.endsWith('.mp3'))).toEqual([]);
  const isScan = ({ name }) => name.startsWith('scan');
  expect((await allTransfers(ann)).filter(isScan)).toHaveLength(
    fixture.ann['/transfers?limit=200'].items.filter(isScan).length,
  );
});

test('keepLast orders the files from before the upgrade by their own dates', async () => {
  const { fixture, server, ann, partner, disks, runAfter, publish } = await startUpgraded();
  const now = server.clock.now();
  publish('talk', 'talk5');
  publish('typo', 'typo3');
  await partner.put('scans/2027/scan4.txt', 'new', now);
  await disks.put('inbox/backups/db-02.01.2026.txt', 'new', now);
  expect(await runAfter(DAY, 'talk', 'typo', 'scans', 'rates', 'backups')).toEqual(Array(5).fill('done'));

  const [firstRun] = fixture.ann[`/schedules/${findByName(fixture.ann['/schedules'].items, 'rates').id}/runs`].items;
  const rates = [0, 1].map(
    (days) => `rates-${new Date(Date.parse(firstRun.dueAt) + days * DAY).toISOString().slice(0, 10)}.txt`,
  );
  await expectEventually(server, () => ({
    talk: titlesIn(ann, 'talk'),
    scans: disks.filesIn('media/scans'),
    rates: below(ann.files(), 'rates'),
    backups: below(ann.files(), 'backups'),
  })).toEqual({
    talk: ['talk4', 'talk5'],
    scans: ['2026/scan3.txt', '2027/scan4.txt'],
    rates,
    backups: ['db-01.01.2026.txt', 'db-02.01.2026.txt', 'db-31.12.2025.txt'],
  });
  await expectEventually(server, () => disks.filesIn('inbox/backups')).toEqual([]);

  publish('typo', 'typo4');
  await runAfter(DAY, 'typo');
  await expectEventually(server, () => titlesIn(ann, 'typo')).toEqual(['typo3', 'typo4']);
  expect(errorsOf(server)).toEqual([]);
});

test('a maintenance page in the first run after the upgrade replaces no episode', async () => {
  const { server, ann, site, runAfter } = await startUpgraded();
  site.pages.talk =
    '<html><body>Back soon. <a href="/terms.pdf">Terms</a> <a href="/prices.txt">Prices</a></body></html>';
  expect(await runAfter(DAY, 'talk')).toEqual(['failed']);
  await server.clock.timedRounds('scheduler');
  expect(below(ann.files(), 'talk')).toEqual(['2026-01-03 talk3.mp3', '2026-01-04 talk4.mp3']);
});

test("a schedule that was handed over keeps the successor's own file, and its alarm reaches a channel", async () => {
  const { server, dan, site, catHook, runAfter, publish } = await startUpgraded();
  for (const title of ['news3', 'news4', 'news5']) {
    publish('news', title);
    expect(await runAfter(DAY, 'news')).toEqual(['done']);
  }
  await expectEventually(server, () => titlesIn(dan, 'news')).toEqual(['news1', 'news4', 'news5']);

  site.pages.news = '<html><body>Please sign in.</body></html>';
  expect(await runAfter(DAY, 'news')).toEqual(['failed']);
  await expectEventually(server, () => catHook.messages('schedule.failed')).toHaveLength(1);
});

test('an outage that started before the upgrade does not alert on every run, and its recovery is reported', async () => {
  const { server, ann, partner, annHook, runAfter } = await startUpgraded();
  const heard = () =>
    annHook
      .messages()
      .filter(({ title }) => title.includes('empty'))
      .map(({ type }) => type);
  const alerts = async () => (await ann.call('listAlerts')).items.filter(({ title }) => title.includes('empty')).length;
  const before = await alerts();
  for (let hour = 0; hour < 3; hour += 1) expect(await runAfter(HOUR, 'empty')).toEqual(['nothing']);
  expect(await alerts()).toBeLessThanOrEqual(before + 1);

  await partner.put('empty/back.csv', 'new', server.clock.now());
  expect(await runAfter(HOUR, 'empty')).toEqual(['done']);
  await expectEventually(server, () => heard().at(-1)).toBe('schedule.recovered');
});

test('settings that are now refused keep working, and can be corrected', async () => {
  const { fixture, server, ann, partner, schedule, runsOf, runAfter } = await startUpgraded();
  for (const name of ['named', 'orders', 'braces'])
    await partner.put(`${name}/${name}2.txt`, 'new', server.clock.now());
  expect(await runAfter(DAY, 'named', 'orders', 'braces', 'unmatchable')).toEqual(['done', 'done', 'done', 'nothing']);
  expect(below(ann.files(), 'named')).toEqual(['named1.txt', 'named2.txt']);
  const [{ dueAt }] = await runsOf('orders');
  await expectEventually(server, () => below(partner.files(), 'archive')).toEqual([
    `${dueAt.slice(0, 10)}/orders2.txt`,
    '{date:QQ}/braces1.txt',
    '{date:QQ}/braces2.txt',
    '{date}/orders1.txt',
  ]);

  for (const name of ['named', 'braces', 'unmatchable']) {
    const { id } = schedule(name);
    expect((await ann.call('pauseSchedule', { id })).enabled).toBe(false);
    const body = { name, from: 'partner', fromFolder: name, cron: '0 6 * * *', timezone: 'UTC' };
    expect(await ann.call('changeSchedule', { id, body })).toMatchObject({ enabled: true, pattern: '*', fileName: '' });
  }
  for (const name of ['no-delay', 'hidden']) {
    const body = { name, folder: 'sales', pattern: '*.csv', every: '1d', owner: 'Finance' };
    const { id } = findByName(fixture.ann['/feeds'].items, name);
    expect(await ann.call('changeFeed', { id, body })).toMatchObject({ pattern: '*.csv', escalateTo: [] });
  }
  expect(errorsOf(server)).toEqual([]);
});

test("each feed's alarm reaches a channel of its owner, even where the released version notified nobody", async () => {
  const { server, annHook, bobHook, teamHook, catHook } = await startUpgraded();
  const feeds = ['no-delay', 'hidden', 'escalation-only', 'unticked'];
  const heardAt = (hook) =>
    feeds.filter((name) => hook.messages('feed.missing').some(({ title, body }) => (title + body).includes(name)));
  server.clock.skip(DAY + HOUR);
  await expectEventually(server, () => [annHook, bobHook, catHook].map(heardAt)).toEqual([
    ['no-delay', 'hidden'],
    ['unticked'],
    [],
  ]);
  await expectEventually(server, () => heardAt(teamHook)).toContain('escalation-only');
  expect(heardAt(teamHook)).not.toContain('unticked');
});
