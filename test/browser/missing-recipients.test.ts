import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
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
import { tempFolder } from '../support/scope.ts';

async function setUp() {
  const world = await startAt('2027-06-01T01:00:00Z');
  await world.ann.call('addTeam', { body: { name: 'ops', joins: true } });
  const { page } = await openSignedIn(world.server.url);
  await goTo(page, 'Expected files');
  return { ...world, page, dialog: page.getByRole('dialog') };
}

test("the forms and the feed's row warn when nobody would be notified", async () => {
  const { page, dialog, channel } = await setUp();
  await button(page, 'Expect a file').click();
  await dialog.getByText('You have no alert channel').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(dialog, { Name: 'Sales', 'File name pattern': '*.csv', 'Due by': '06:00' }, 'Save');
  await rowOf(page, 'Nobody is notified').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await channel('pager');
  await rowOf(page, 'Nobody is notified').waitFor({ state: 'detached' });
  await openTab(page, 'Alerts');
  await chooseAction(page, 'pager', 'Edit');
  await dialog.getByLabel('Belongs to').selectOption('ops');
  await dialog.getByLabel('Problems').uncheck();
  await dialog.getByText('may still send them to this channel').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Save').click();
  await dialog.getByText('is the only channel for the expected file "Sales"').waitFor();
  expect(await dialog.innerText()).not.toContain('leaveUnheard');
  await button(dialog, 'Save anyway').click();
  await rowOf(page, 'Team ops').waitFor();
  await goTo(page, 'Expected files');
  await rowOf(page, 'Nobody is notified').waitFor();
});

test("the page asks for confirmation before removing a member's channel that a team's feed relies on", async () => {
  const { ann, page, dialog, channel, partner } = await setUp();
  const bank = await partner('bank');
  await ann.call('changeConnection', { id: bank.id, body: { name: 'bank', ...bank.settings(), team: 'ops' } });
  await channel('pager');
  const body = { name: 'Sales', connection: 'ops/bank', pattern: '*.csv', every: '1d', owner: 'Finance' };
  const { id } = await ann.call('addFeed', { body });
  await ann.call('changeFeed', { id, body: { ...body, team: 'ops' } });
  await channel('phone');
  await openTab(page, 'Alerts');
  await chooseAction(page, 'pager', 'Remove');
  await button(dialog, 'Remove').click();
  await dialog.getByText('nobody will be notified').waitFor();
  expect(await dialog.innerText()).not.toContain('leaveUnheard');
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Remove anyway').click();
  await dialog.waitFor({ state: 'detached' });
  expect((await ann.call('listChannels')).items).toMatchObject([{ name: 'phone' }]);
});

test('an import lists every invalid row', async () => {
  const { page, dialog } = await setUp();
  const file = join(tempFolder(), 'feeds.csv');
  writeFileSync(file, `feed,pattern,due_by\n${[...'abcde'].map((name) => `${name},*,soon`).join('\n')}`);
  await button(page, 'Import and export').click();
  await page.getByRole('menuitem', { name: 'Import from CSV' }).click();
  await dialog.getByLabel('CSV file').setInputFiles(file);
  await button(dialog, 'Import').click();
  await expect.poll(() => dialog.getByText(/^Row \d: /).count()).toBe(5);
  expect(await accessibilityFaults(page)).toEqual([]);
});
