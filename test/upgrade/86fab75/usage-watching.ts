// Creates the schedules and feeds in the old program's data.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../../support/scope.ts';
import { contentOf } from '../inputs.ts';
import { cronDueSoon } from '../old-program.ts';
import { EPISODES } from './environment.ts';

const DAY = 86_400_000;
const AT_ONCE = { settle: '0s', waitFor: '0s' };

const put = (place, path, date) => place.put(path, contentOf(path.split('/').at(-1)), Date.parse(date));
const waitForRunStates = (api, { id }, ...states) =>
  api.when(`/schedules/${id}/runs`, ({ items }) => String(items.map(({ state }) => state)) === String(states));

async function addSchedule(api, settings, timing) {
  const { id } = await api.post('/schedules', { ...AT_ONCE, ...settings, ...cronDueSoon(timing) });
  const runAgain = (changes) =>
    api.send('PUT', `/schedules/${id}`, { ...AT_ONCE, ...settings, ...changes, ...cronDueSoon(timing) });
  return { id, runAgain };
}

/** The first run skips episode 1. After the second run, keepLast has deleted episode 2. */
async function followPodcast({ ann, site, server }) {
  const { talk4: _later, ...first } = EPISODES.talk;
  site.episodes.talk = first;
  const talk = await addSchedule(ann, {
    name: 'podcast',
    url: `${site.url}/talk`,
    follow: true,
    keepLast: 2,
    folder: 'talk',
  });
  await waitForRunStates(ann, talk, 'done');
  site.episodes.talk = EPISODES.talk;
  await talk.runAgain({ name: 'talk' });
  await waitForRunStates(ann, talk, 'done', 'done');
  await until('keepLast', () => !existsSync(join(server.dataDir, 'files/ann/talk/2026-01-02 talk2.mp3')));
}

async function followPodcastWithFutureDate({ ann, site }) {
  const settings = { name: 'typo', url: `${site.url}/typo`, follow: true, keepLast: 2, folder: 'typo' };
  await waitForRunStates(ann, await addSchedule(ann, settings), 'done');
}

async function followFolder({ ann, partner }) {
  for (const day of [1, 2, 3]) await put(partner, `scans/2026/scan${day}.txt`, `2026-01-0${day}`);
  const settings = { name: 'scans', from: 'partner', fromFolder: 'scans', follow: true, keepLast: 2 };
  await waitForRunStates(ann, await addSchedule(ann, { ...settings, destination: 'media', folder: 'scans' }), 'done');
}

/** Yesterday's file is saved after today's. */
async function backfillDatedLink({ ann, site }) {
  const rates = await addSchedule(ann, {
    name: 'rates',
    url: `${site.url}/rates-{date}.txt`,
    keepLast: 2,
    folder: 'rates',
  });
  await waitForRunStates(ann, rates, 'done');
  const yesterday = new Date(Date.now() - DAY).toISOString().slice(0, 10);
  await ann.post(`/schedules/${rates.id}/backfill`, { from: yesterday, to: yesterday });
  await waitForRunStates(ann, rates, 'done', 'done');
}

/** The newest backup sorts first by name, so it is saved first. */
async function collectBackups({ ann, disks }) {
  const backups = { '30.11.2025': '2025-11-30', '31.12.2025': '2025-12-31', '01.01.2026': '2026-01-01' };
  for (const [name, date] of Object.entries(backups)) await put(disks, `inbox/backups/db-${name}.txt`, date);
  const settings = { name: 'backups', from: 'inbox', fromFolder: 'backups', afterFetch: 'delete', keepLast: 3 };
  await waitForRunStates(ann, await addSchedule(ann, { ...settings, folder: 'backups' }), 'done');
  await until('the sources to be deleted', () => disks.filesIn('inbox/backups').length === 0);
}

/** The old program takes braces in `moveTo` literally, and ignores `fileName` and `headers` with `from`. */
async function storeIgnoredSettings({ ann, partner }) {
  const schedules = {
    orders: { afterFetch: 'move', moveTo: 'archive/{date}' },
    braces: { afterFetch: 'move', moveTo: 'archive/{date:QQ}' },
    named: { fileName: 'latest.txt', headers: { 'x-key': 'unused' } },
  };
  await Promise.all(
    Object.entries(schedules).map(async ([name, settings]) => {
      await put(partner, `${name}/${name}1.txt`, '2026-01-01');
      await waitForRunStates(
        ann,
        await addSchedule(ann, { name, from: 'partner', fromFolder: name, folder: name, ...settings }),
        'done',
      );
      if (settings.moveTo) await until('the move', () => partner.files().includes(`${settings.moveTo}/${name}1.txt`));
    }),
  );
  const unmatchable = {
    name: 'unmatchable',
    from: 'partner',
    fromFolder: 'named',
    pattern: '*.tmp',
    alertIfNothing: false,
  };
  await waitForRunStates(ann, await addSchedule(ann, unmatchable), 'nothing');
}

async function beginOutage({ ann, partner }) {
  await put(partner, 'empty/readme.txt', '2026-01-01');
  const settings = { name: 'empty', from: 'partner', fromFolder: 'empty', pattern: '*.csv', folder: 'empty' };
  const empty = await addSchedule(ann, settings, { hourly: true });
  await waitForRunStates(ann, empty, 'nothing');
  await empty.runAgain();
  await waitForRunStates(ann, empty, 'nothing', 'nothing');
}

/**
 * Leaves two runs waiting for a file to settle. Also leaves a team's run that waits for the bank and must then delete
 * its source.
 */
async function leaveOpenRuns({ ann, partner, disks }) {
  for (const [name, follow] of Object.entries({ settling: false, 'settling-followed': true })) {
    await put(partner, `${name}/slow.txt`, '2026-01-01');
    await addSchedule(ann, {
      name,
      from: 'partner',
      fromFolder: name,
      folder: name,
      follow,
      settle: '30m',
      waitFor: '2d',
    });
  }
  await put(disks, 'share/outgoing/payment.txt', '2026-01-01');
  const payments = { name: 'payments', team: 'ops', from: 'share', fromFolder: 'outgoing', afterFetch: 'delete' };
  await addSchedule(ann, { ...payments, destination: 'bank', folder: 'payments' });
  await ann.when('/transfers?search=payment.txt', ({ items: [transfer] }) => transfer?.error);
}

export async function leaveSchedules(world) {
  const following = [followPodcast, followPodcastWithFutureDate, followFolder];
  const others = [backfillDatedLink, collectBackups, storeIgnoredSettings, beginOutage, leaveOpenRuns];
  await Promise.all([...following, ...others].map((step) => step(world)));
}

/**
 * Dan downloads an episode himself, to the same path that Cat's schedule used in her home. Cat is then removed, and Dan
 * becomes her successor.
 */
export async function leaveHandOver({ ann, cat, dan, site }) {
  const settings = { name: 'news', url: `${site.url}/news`, follow: true, keepLast: 2, folder: 'news' };
  await waitForRunStates(cat, await addSchedule(cat, settings), 'done');
  await dan.ended(
    await dan.post('/transfers', { url: `${site.url}/news1.mp3`, folder: 'news', name: '2026-01-01 news1.mp3' }),
  );
  await ann.send('DELETE', `/users/${(await cat.get('/session')).user.id}?handToUser=dan`);
}

/** All of these feeds are first due one day after the old program is killed. */
export async function leaveFeeds({ ann, bob }) {
  const common = { pattern: '*.csv', every: '1d', owner: 'Finance' };
  await ann.post('/feeds', { ...common, name: 'no-delay', folder: 'sales', channels: ['hook'], escalateTo: ['pager'] });
  await ann.post('/feeds', { ...common, name: 'hidden', folder: 'sales', pattern: '.*.csv' });
  const escalation = { escalateAfter: '7d', escalateTo: ['pager'] };
  await ann.post('/feeds', { ...common, ...escalation, name: 'escalation-only', team: 'ops', connection: 'share' });
  await bob.post('/feeds', { ...common, name: 'unticked', folder: 'sales' });
}
