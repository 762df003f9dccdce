import { expect, test } from 'vitest';
import {
  button,
  chooseAction,
  dialogOf,
  fillIn,
  goTo,
  hasFocus,
  linkField,
  openPage,
  openSettings,
  openSignedIn,
  openTab,
  PHONE,
  rowOf,
  signIn,
} from '../support/browser.ts';
import { distantCron } from '../support/clock.ts';
import { numbered, startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { withTeam } from '../support/team.ts';
import { setUp } from './page-setup.ts';

const pagesOf = (page) => page.getByRole('navigation', { name: 'Pages' }).getByRole('link').allInnerTexts();

test('Schedules and Expected files appear in the navigation only for a user who has them', async () => {
  const { page, ann, site } = await setUp();
  expect(await pagesOf(page)).toEqual(['Downloads', 'Files', 'History', 'Connections', 'Status', 'Settings']);
  await openTab(page, 'Overview');
  await page.getByText('Transferring files').waitFor();
  expect(await page.locator('body').innerText()).not.toMatch(/schedule|expected/i);

  await ann.call('addSchedule', {
    body: { name: 'Talk', url: `${site.url}/`, follow: true, cron: distantCron(), timezone: 'UTC' },
  });
  await goTo(page, 'Downloads');
  await page.getByText('Following Talk · next check').waitFor();
  expect(await pagesOf(page)).toEqual([
    'Downloads',
    'Files',
    'History',
    'Schedules',
    'Connections',
    'Status',
    'Settings',
  ]);
});

test('closing the preview of a pasted folder leaves no row or history entry, and returns the link to the field', async () => {
  const { page, dialog, ann } = await setUp();
  const site = await startIndex({ 'd/a': 'a', 'd/b': 'b' });
  await fillIn(page, { 'Paste a link': `${site.url}/d/` }, 'Queue');
  await dialog.getByText('2 files').first().waitFor();
  await page.keyboard.press('Escape');
  await page.getByText('No downloads').waitFor();
  await expect.poll(async () => [await ann.count(), await linkField(page).inputValue()]).toEqual([0, `${site.url}/d/`]);
  expect((await ann.call('listAlerts')).items).toEqual([]);

  await button(page, 'Queue').click();
  await button(dialog, 'Save only the list itself, as one file').click();
  await rowOf(page, 'Done').waitFor();
  expect([ann.files().length, await linkField(page).inputValue()]).toEqual([1, '']);
});

test('the file tree is one Tab stop, and is operated with the arrow keys and Space', async () => {
  const { page, dialog, ann } = await setUp();
  const site = await startIndex({
    ...numbered(40, (n) => `d/big/${n}`),
    'd/small/a': 'a',
    'd/small/b': 'b',
    'd/c': 'c',
  });
  await fillIn(page, { 'Paste a link': `${site.url}/d/` }, 'Queue');
  await dialog.getByRole('treegrid').waitFor();
  // Tab passes "All". Then big/ is deselected, small/ is opened, and small/a is deselected.
  for (const key of ['Tab', 'Tab', 'Space', 'ArrowDown', 'ArrowRight', 'ArrowDown', 'Space', 'Tab'])
    await page.keyboard.press(key);
  expect(await hasFocus(dialog.getByLabel('Folder', { exact: true }))).toBe(true);
  await button(dialog, 'Queue').click();
  await expect.poll(() => ann.files()).toEqual(['d/c', 'd/small/b']);
});

test('the End key reaches the last row of the file tree after folders have been opened', async () => {
  const { page, dialog } = await setUp();
  const site = await startIndex({ ...numbered(60, (n) => `d/a/${n}`), ...numbered(60, (n) => `d/b/${n}`), 'd/z': 'z' });
  await fillIn(page, { 'Paste a link': `${site.url}/d/` }, 'Queue');
  await dialog.getByRole('treegrid').waitFor();
  const focusedRow = () => page.evaluate(() => document.activeElement.ariaLabel);
  for (const [keys, row] of [
    [['Tab', 'Tab', 'ArrowRight', 'End'], 'z'],
    [['ArrowUp'], 'b/'],
    [['ArrowRight', 'End'], 'z'],
  ]) {
    for (const key of keys) await page.keyboard.press(key);
    await expect.poll(focusedRow).toBe(row);
  }
});

test('on a phone, Files shows one line for each file, and a toast covers no button of a dialog', async () => {
  const { page, dialog, ann } = await setUp();
  for (const name of Object.keys(numbered(20, (n) => `A rather long name of an episode, number ${n}.mp3`)))
    ann.write(name, 'x');
  await page.setViewportSize(PHONE);
  await goTo(page, 'Files');
  const sixthRow = await rowOf(page, 'number 5.mp3').boundingBox();
  expect(sixthRow.y + sixthRow.height).toBeLessThan((await button(page, 'More').boundingBox()).y);

  await chooseAction(page, 'A rather long name of an episode, number 0.mp3', 'Delete');
  await button(dialog, 'Delete').click();
  await button(page, 'Undo').waitFor();
  const menuButton = button(page, 'Actions: A rather long name of an episode, number 1.mp3');
  await chooseAction(page, 'A rather long name of an episode, number 1.mp3', 'Move');
  await button(dialog, 'Move here').waitFor();
  expect(await dialog.getByRole('status').innerText()).toBe('');
  await button(dialog, 'Cancel').click();
  expect(await hasFocus(menuButton)).toBe(true);
});

test("taking a connection away from its team asks first, and a teammate's open pages drop it", async () => {
  const { server, ann, bank, deliver } = await withTeam({ bob: 'operator' });
  const { id } = await deliver(ann, 'invoice');
  const [{ page }, { page: bobsFiles }, { page: bobsDetail }] = [
    await openSignedIn(server.url),
    await openPage(),
    await openPage(),
  ];
  await signIn(bobsFiles, `${server.url}#/files?location=ops/bank`, 'bob');
  await button(bobsFiles, 'Save: invoice').waitFor();
  await signIn(bobsDetail, server.url, 'bob');
  await bobsDetail.goto(`${server.url}#/?transfer=${id}`);
  await dialogOf(bobsDetail).getByText('Attempt 1 started').waitFor();

  await goTo(page, 'Connections');
  await chooseAction(page, 'bank', 'Edit');
  await page.getByLabel('Belongs to').selectOption('Only me');
  await button(dialogOf(page), 'Save').click();
  await page.getByText('The other members of ops will no longer see or use it.').waitFor();
  await button(dialogOf(page), 'Cancel').click();
  expect((await ann.call('listConnections')).items).toMatchObject([{ team: 'ops' }]);
  for (const name of ['Save', 'Move to Only me']) await button(dialogOf(page), name).click();

  await button(bobsFiles, 'Save: invoice').waitFor({ state: 'detached' });
  await expect.poll(() => bobsDetail.locator('body').innerText()).not.toMatch(/invoice|Attempt/);
  expect(bank.files()).toEqual(['invoice']);
});

fullMatrixTest('an open admin section disappears when its user is demoted', async () => {
  const { page, ann, server } = await setUp();
  const bob = await server.addUser('bob', { admin: true });
  await openSettings(page, 'Users');
  await rowOf(page, 'bob').waitFor();
  await bob.call('changeUser', { id: ann.id, body: { admin: false } });
  await page.getByText('you have no access to it').waitFor();
  expect(await page.getByRole('main').innerText()).not.toMatch(/bob|Server|Audit/);
});

fullMatrixTest("cancelling a teammate's transfer asks first", async () => {
  const { server, ann, bob, send } = await withTeam({ bob: 'operator' });
  const { id } = await send(bob, 'invoice', { startAt: '2999-01-01T00:00:00Z' });
  const { page } = await openSignedIn(server.url);
  await button(page, 'Cancel: invoice').click();
  await dialogOf(page).getByText('you did not start it').waitFor();
  expect((await ann.get(id)).status).toBe('queued');
  await button(dialogOf(page), 'Cancel the transfer').click();
  await rowOf(page, 'Cancelled').waitFor();
});

fullMatrixTest('a business key is offered for a partner, but not for a server folder', async () => {
  const { server, ann } = await withTeam();
  await ann.call('addConnection', { body: { name: 'erp', type: 'webdav', url: 'http://127.0.0.1:9/' } });
  const { page } = await openSignedIn(server.url);
  await button(page, 'Options').click();
  await page.getByLabel('Save to').selectOption('erp');
  await page.getByLabel('Business key').waitFor();
  await page.getByLabel('Save to').selectOption('ops/bank');
  await page.getByLabel('Business key').waitFor({ state: 'detached' });
});

test('on a phone, a new download is scrolled into view, and a folder with a start time opens its preview', async () => {
  const { page, dialog, ann } = await setUp();
  const site = await startIndex({ 'd/a': 'a', 'd/b': 'b' });
  await page.setViewportSize(PHONE);
  await page.getByText('No downloads').waitFor();
  await button(page, 'Options').click();
  await fillIn(page, { 'Paste a link': `${site.url}/d/a` }, 'Queue');
  const barTop = (await button(page, 'More').boundingBox()).y;
  await expect
    .poll(() =>
      rowOf(page, 'Done')
        .boundingBox()
        .then(({ y, height }) => y + height),
    )
    .toBeLessThan(barTop);

  await fillIn(page, { 'Paste a link': `${site.url}/d/`, 'Start at': '2999-01-01T22:00' }, 'Queue');
  await button(dialog, 'Follow').click();
  await dialog.getByText('The first run starts now.').waitFor();
  for (const name of ['Cancel', 'Queue']) await button(dialog, name).click();
  await rowOf(page, /Scheduled · 0.of 2.files · Starts at 1.Jan 2999/).waitFor();
  expect(ann.files()).toEqual(['a']);
});

fullMatrixTest('editing an expected file that has no time zone keeps its dates in UTC', async () => {
  const { server, ann } = await setUp();
  const { id } = await ann.call('addFeed', {
    body: { name: 'Sales', pattern: 'a_{date}.csv', every: '1d', owner: 'me' },
  });
  const { page } = await openSignedIn(server.url, { timezoneId: 'America/Los_Angeles' });
  await goTo(page, 'Expected files');
  await chooseAction(page, 'Sales', 'Edit');
  await button(dialogOf(page), 'Save').click();
  await expect.poll(async () => (await ann.call('getFeed', { id })).timezone).toBe('UTC');
});
