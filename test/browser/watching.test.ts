import { expect, test } from 'vitest';
import { startAt } from '../scenarios/setup.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  fillIn,
  goTo,
  openSignedIn,
  openTab,
  rowOf,
} from '../support/browser.ts';
import { distantCron } from '../support/clock.ts';
import { startHook } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

async function setUp() {
  const world = await startAt('2027-06-01T01:00:00Z');
  const { page } = await openSignedIn(world.server.url);
  await goTo(page, 'Status');
  return { ...world, page, dialog: page.getByRole('dialog') };
}

test("a channel and a feed can be created in the page, and the grid shows each day's result", async () => {
  const { page, dialog, put, settle, skipTo } = await setUp();
  const hook = await startHook();
  await openTab(page, 'Alerts');
  await button(page, 'New channel').click();
  await dialog.getByLabel('Type').selectOption('Webhook');
  await fillIn(dialog, { Name: 'ops', Address: hook.url }, 'Save');
  await button(page, 'Send a test: ops').click();
  await page.getByText('The test message was sent.').waitFor();

  await goTo(page, 'Expected files');
  await button(page, 'Expect a file').click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(
    dialog,
    { Name: 'Sales', Folder: 'in', 'File name pattern': 'S_{date:MMDD}.csv', 'Due by': '06:00' },
    'Save',
  );
  await rowOf(page, 'No file has arrived yet').waitFor();
  put('in/S_0601.csv');
  await settle();
  await skipTo('2027-06-03T09:00:00Z');
  put('in/S_0602.csv');
  await settle();

  await page.clock.setFixedTime('2027-06-03T09:05:00Z');
  await openTab(page, 'Overview');
  await page.getByText('Expected file “Sales” is missing.').waitFor();
  const cells = await page
    .getByRole('row', { name: /Sales/ })
    .getByRole('img')
    .evaluateAll((all) => all.slice(0, 4).map((cell) => cell.ariaLabel));
  expect([cells, await accessibilityFaults(page)]).toEqual([['Missing', 'Late', 'On time', 'Not expected yet'], []]);
  await openTab(page, 'Alerts');
  await page.getByText('Expected file Sales is missing, due 2027-06-03 06:00 UTC').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
});

test('feeds can be imported from a CSV file, and editing a feed keeps its other settings', async () => {
  const { page, dialog, ann } = await setUp();
  await goTo(page, 'Expected files');
  await button(page, 'Import and export').click();
  await page.getByRole('menuitem', { name: 'Import from CSV' }).click();
  await dialog.getByLabel('CSV file').setInputFiles({
    name: 'feeds.csv',
    mimeType: 'text/csv',
    buffer: Buffer.from('feed;pattern;due_by;business_days_only\r\nStock;*.xml;every 4h;ja\r\n'),
  });
  await button(dialog, 'Import').click();
  await chooseAction(page, 'Stock', 'Edit');
  await dialog.getByText('Contacts and alerts').click();
  await fillIn(dialog, { Owner: 'Warehouse' }, 'Save');
  await dialog.waitFor({ state: 'detached' });
  expect((await ann.call('listFeeds')).items).toMatchObject([
    { every: '4h', businessDaysOnly: true, pattern: '*.xml', owner: 'Warehouse' },
  ]);
});

test('a schedule previews its runs, and can be backfilled after a dry run', async () => {
  const { page, dialog, ann } = await setUp();
  const site = await startSite((visit) => visit.file(Buffer.from('rates')));
  await goTo(page, 'Schedules');
  await button(page, 'New schedule').click();
  for (const [label, value] of Object.entries({
    Name: 'Rates',
    When: '05:30',
    Link: `${site.url}/{yesterday:YYYYMMDD}.csv`,
  }))
    await dialog.getByLabel(label, { exact: true }).fill(value);
  await dialog.getByRole('region', { name: 'Next runs' }).getByText('20270531.csv').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Save').click();

  await chooseAction(page, 'Rates', 'Backfill');
  await fillIn(dialog, { 'First day': '2027-05-30', 'Last day': '2027-05-31' }, 'Preview');
  await dialog.getByText('20270529.csv').waitFor();
  expect(site.visits).toEqual([]);
  await button(dialog, 'Backfill').click();
  await expect.poll(() => ann.files()).toEqual(['20270529.csv', '20270530.csv']);
});

fullMatrixTest(
  'a connection and a channel that a feed uses can be renamed, and the channel cannot be removed',
  async () => {
    const { page, dialog, ann, partner, channel } = await setUp();
    const [, , right] = [await partner('bank'), await channel('ops', { events: ['feed.missing'] }), await startHook()];
    const body = { name: 'Sales', connection: 'bank', pattern: '*', every: '4h', owner: 'me', channels: ['ops'] };
    const { id } = await ann.call('addFeed', { body });
    await openTab(page, 'Alerts');
    await chooseAction(page, 'ops', 'Edit');
    expect(await accessibilityFaults(page)).toEqual([]);
    await fillIn(dialog, { Name: 'night, shift', Address: right.url }, 'Save');
    await button(page, 'Send a test: night, shift').click();
    await chooseAction(page, 'night, shift', 'Remove');
    await button(dialog, 'Remove').click();
    await dialog.getByText('is used by the expected file "Sales"').waitFor();
    await button(dialog, 'Cancel').click();

    await goTo(page, 'Connections');
    await chooseAction(page, 'bank', 'Edit');
    await fillIn(dialog, { Name: 'Bank & Co' }, 'Save');
    await button(page, 'Actions: Bank & Co').waitFor();
    await goTo(page, 'Expected files');
    await chooseAction(page, 'Sales', 'Edit');
    await dialog.getByText('Contacts and alerts').click();
    expect(await accessibilityFaults(page)).toEqual([]);
    await fillIn(dialog, { Owner: 'Finance' }, 'Save');
    await dialog.waitFor({ state: 'detached' });
    expect([await ann.call('getFeed', { id }), (await ann.call('listChannels')).items, right.messages()]).toMatchObject(
      [{ connection: 'Bank & Co', channels: ['night, shift'] }, [{ events: ['feed.missing'] }], [{ type: 'test' }]],
    );
  },
);

fullMatrixTest('the page reports a server clock that has gone back, and an admin can accept the new time', async () => {
  const { page, dialog, ann, clock, rest } = await setUp();
  await ann.call('addFeed', { body: { name: 'Sales', pattern: '*', every: '4h', owner: 'me' } });
  await rest();
  clock.skipTo('2027-05-20T00:00:00Z');
  await button(page, 'The clock is correct').click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Continue').click();
  await page.getByText('The server’s clock has moved backwards').waitFor({ state: 'detached' });
  await expect.poll(async () => (await ann.call('listFeeds')).items[0].nextDeadlineAt).toContain('2027-05-20T04:00');
});

test("changing a schedule's destination keeps the number of files that the user typed", async () => {
  const { page, dialog, ann } = await setUp();
  await ann.call('addConnection', { body: { name: 'media', type: 'folder', root: tempFolder() } });
  const body = {
    name: 'Rates',
    url: 'http://127.0.0.1:9/{date}.csv',
    cron: distantCron(),
    timezone: 'UTC',
    keepLast: 3,
  };
  await ann.call('addSchedule', { body });
  await page.reload();
  await goTo(page, 'Schedules');
  await chooseAction(page, 'Rates', 'Edit');
  await dialog.getByLabel('Number of files to keep').fill('100');
  await dialog.getByLabel('Save to', { exact: true }).selectOption('media');
  await button(dialog, 'Save').click();
  await expect
    .poll(async () => (await ann.call('listSchedules')).items)
    .toMatchObject([{ destination: 'media', keepLast: 100 }]);
});

test("a channel's optional token can be removed, so that the channel can move to a server without one", async () => {
  const { page, dialog, ann } = await setUp();
  const hook = await startHook();
  await ann.call('addChannel', { body: { name: 'phone', type: 'ntfy', url: 'http://127.0.0.1:9/a', token: 'tk_1' } });
  await page.reload();
  await openTab(page, 'Alerts');
  await chooseAction(page, 'phone', 'Edit');
  await dialog.getByLabel('Remove: Access token').check();
  await fillIn(dialog, { 'Topic URL': hook.url }, 'Save');
  await button(page, 'Send a test: phone').click();
  await expect.poll(() => hook.posts.length).toBe(1);
  expect(hook.posts[0].headers.authorization).toBeUndefined();
});
