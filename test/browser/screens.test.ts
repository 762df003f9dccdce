// Opens every screen and its dialogs with data in them, and checks each with axe.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { at, startAt } from '../scenarios/setup.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  dialogOf,
  fillIn,
  goTo,
  openSettings,
  openSignedIn,
  openTab,
  PHONE,
  toggleFile,
} from '../support/browser.ts';
import { KiB, noise } from '../support/bytes.ts';
import { anchors, rssOf, sendPage, startIndex } from '../support/indexes.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

/** With `SCREENS=FOLDER`, each screen is also saved there, in light and dark, on a desktop and a phone. */
async function saveScreenshots(page, name) {
  for (const colorScheme of process.env.SCREENS ? ['light', 'dark'] : [])
    for (const viewport of [PHONE, { width: 1100, height: 720 }]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(viewport);
      await page.screenshot({ path: join(process.env.SCREENS, `${name} ${colorScheme} ${viewport.width}.png`) });
    }
}

async function startBusyServer() {
  const world = await startAt(at(1, '05:00'), { TOWLINE_RETRY_DELAYS: '10m' });
  const { server, ann, put, partner, channel, clock, skipTo } = world;
  const episodes = ['Tides', 'Ropes', 'Knots', 'Charts'].map((title, n) => ({
    guid: n,
    title,
    day: Date.UTC(2027, 4, 20 - n),
    url: `/d/${n}.mp3`,
  }));
  const files = Object.fromEntries(
    ['0.mp3', '1.mp3', '2.mp3', '3.mp3', 'docs/readme.txt'].map((name) => [`d/${name}`, noise(40 * KiB, name)]),
  );
  const site = await startIndex({ ...files, 'feed.xml': rssOf(episodes), 'show.m3u8': '#EXTM3U' }, (visit, path) =>
    path.startsWith('login') ? !sendPage(visit, anchors('/')) : path.startsWith('private') && !visit.reply(403),
  );
  const bob = await server.addUser('bob');
  await server.addUser('cat');
  await ann.call('changeUser', { id: bob.id, body: { quotaBytes: 1e9 } });
  const { id: teamId } = await ann.call('addTeam', { body: { name: 'ops', joins: true } });
  await ann.call('setMember', { id: teamId, userName: 'bob', body: { role: 'operator' } });
  await Promise.all([partner('bank'), channel('pager')]);
  const daily = { timezone: 'Europe/Berlin', businessDaysOnly: true };
  await ann.call('addSchedule', {
    body: {
      name: 'Harbour Talk',
      url: `${site.url}/feed.xml`,
      follow: true,
      folder: 'Podcasts',
      cron: '0 */6 * * *',
      timezone: 'UTC',
    },
  });
  await ann.call('addSchedule', {
    body: {
      name: 'Fetch sales',
      from: 'bank',
      fromFolder: 'out',
      pattern: 'sales_{date}.csv',
      folder: 'in',
      cron: '30 7 * * *',
      waitFor: '0s',
      ...daily,
    },
  });
  await ann.call('addFeed', {
    body: {
      name: 'Sales',
      folder: 'in',
      pattern: 'sales_*.csv',
      cron: '0 8 * * *',
      owner: 'ann',
      contact: 'Operations desk, desk@example.com, +49 30 5550100',
      ...daily,
    },
  });
  await ann.call('addLogin', { body: { site: site.url, username: 'ann', password: 'secret' } });
  for (const name of [
    'debian-13.0.0-amd64-netinst.iso',
    'holiday.mp4',
    'notes.txt',
    'old.zip',
    'paper.pdf',
    'song.mp3',
  ])
    put(name, noise(70 * KiB));
  await ann.call('deleteFile', { query: { path: 'old.zip' } });
  await skipTo(at(1, '06:02'));
  await until(
    'the runs and the alarm',
    async () => clock.skip(1000) ?? (ann.files().length === 9 && (await world.alerts('feed.missing')).length > 0),
  );
  await ann.downloadGroup({ url: `${site.url}/d/`, folder: 'data' });
  await ann.downloadGroup({ url: `${site.url}/private[1-3].zip` });
  for (const name of ['show.m3u8', 'login.zip']) await ann.download(`${site.url}/${name}`);
  put('manuals/readme.txt', 'an older version');
  await ann.downloadGroup({ url: `${site.url}/d/docs/`, folder: 'manuals' });
  const members = await startSite((visit) => visit.reply(401, { 'www-authenticate': 'Basic' }));
  for (const url of [`${members.url}/members.pdf`, 'http://127.0.0.2:8080/nas.iso']) await ann.download(url);
  const { page } = await openSignedIn(server.url);
  await page.clock.setSystemTime(clock.now());
  return { page, site };
}

test('every screen passes axe and fits a phone, and the buttons of every dialog stay on the screen', async () => {
  const { page, site } = await startBusyServer();
  const dialog = dialogOf(page);
  const faults = [];
  async function check(name, text) {
    await page.getByText(text).filter({ visible: true }).first().waitFor();
    faults.push(...(await accessibilityFaults(page)).map((fault) => `${name}: ${fault}`));
    await saveScreenshots(page, name);
  }
  async function checkDialog(name, text) {
    await dialog.waitFor();
    await check(name, text);
    await page.setViewportSize(PHONE);
    for (const action of await dialog.locator('.form-actions .button').all()) {
      const { y, height } = await action.boundingBox();
      if (y + height > PHONE.height) faults.push(`${name}: "${await action.innerText()}" is off the screen`);
    }
    await button(dialog, 'Close').click();
  }
  const click = (name) => button(page, name).click();

  await check('downloads', 'only a playlist');
  await click('Options');
  await check('options', 'Checksum');
  await click('Options');
  await click('d');
  await check('group', 'readme.txt');
  await click('New cookie: private[1-3].zip');
  await checkDialog('new cookie', 'Copy as cURL');
  await button(page, 'Keep both: docs').scrollIntoViewIfNeeded();
  await check('changed files', 'Replace all');
  await click('Replace all: docs');
  await checkDialog('replace all', 'will be overwritten');
  await click('Enter a login');
  await checkDialog('login', 'Save and retry');
  await click('Allow the host');
  await checkDialog('allow host', 'Allow and retry');
  await page.getByRole('link', { name: 'login.zip' }).click();
  await checkDialog('transfer', 'Attempt 1 started');
  await fillIn(page, { 'Paste a link': `${site.url}/d/` }, 'Queue');
  await check('folder preview', 'is free');
  await toggleFile(dialog, /0.mp3/);
  await dialog.getByLabel('Filter').fill('readme');
  await checkDialog('filtered preview', 'The filter hides');
  await fillIn(page, { 'Paste a link': `${site.url}/feed.xml` }, 'Queue');
  await button(dialog, 'Follow').click();
  await checkDialog('follow', 'Check every');
  await checkDialog('podcast preview', 'Tides');

  await goTo(page, 'Files');
  await check('files', '205 kB');
  await click('Actions: holiday.mp4');
  await check('file menu', 'Rename');
  await page.getByRole('menuitem', { name: 'Move' }).click();
  await checkDialog('move', 'New subfolder');
  await chooseAction(page, 'holiday.mp4', 'Send a copy');
  await checkDialog('send', 'Send to');
  await page.getByRole('link', { name: 'Trash' }).click();
  await check('trash', 'old.zip');
  await goTo(page, 'History');
  await check('history', 'to My files/data/docs');

  await goTo(page, 'Schedules');
  await check('schedules', 'Every 6 hours');
  await page.getByRole('link', { name: 'Harbour Talk' }).click();
  await checkDialog('runs', 'Tides.mp3');
  await chooseAction(page, 'Fetch sales', 'Edit');
  await checkDialog('schedule form', 'Source folder');
  await chooseAction(page, 'Fetch sales', 'Remove');
  await checkDialog('confirmation', 'will not run again');
  await goTo(page, 'Expected files');
  await check('expected files', 'otherwise tell pager');
  await chooseAction(page, 'Sales', 'Edit');
  await checkDialog('expected file form', 'Due by');
  await page.getByRole('link', { name: 'Sales' }).click();
  await check('alarm', 'Fetch sales');
  await click('Backfill: Fetch sales');
  await checkDialog('backfill', 'First day');

  await goTo(page, 'Connections');
  await check('connections', 'bank');
  await click('New connection');
  await checkDialog('connection form', 'Host key');
  await click('Sign in to Nextcloud');
  await checkDialog('nextcloud', 'app password');
  await openTab(page, 'Alerts');
  await check('alerts', 'Open the expected file');
  await click('New channel');
  await checkDialog('channel form', 'Mail server');
  await openTab(page, 'Overview');
  await check('status', 'Expected files by day');

  await openSettings(page, 'Nextcloud');
  await fillIn(page, { 'Nextcloud address': 'http://127.0.0.1:1' }, 'Save');
  await click('Test the set-up');
  await check('settings nextcloud', 'refused the connection');
  for (const [section, text] of Object.entries({
    Downloads: 'Saved logins',
    Account: 'This browser',
    Users: 'of 1 GB',
    Server: 'Speed limit',
    'Audit trail': 'Storage quota: changed from none to 1 GB',
    Teams: 'ann and bob',
  })) {
    await openSettings(page, section);
    await check(`settings ${section}`, text);
  }
  await click('Members: ops');
  await checkDialog('members', 'Operator');
  await openSettings(page, 'Apps and tokens');
  await click('Connect an extension');
  await fillIn(dialog, { 'Name of the token': 'Firefox' }, 'Create token');
  await check('settings apps', 'Secret token');
  await click('Sign out');
  await check('sign-in', 'User name');
  expect(faults).toEqual([]);
});
