import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessibilityFaults, button, fillIn, goTo, openSignedIn, openTab, rowOf } from '../support/browser.ts';
import { tempFolder } from '../support/scope.ts';
import { startAt } from '../watching/setting.ts';

async function setUp() {
  const world = await startAt('2027-06-01T01:00:00Z');
  await world.ann.call('addTeam', { body: { name: 'ops', joins: true } });
  const { page } = await openSignedIn(world.server.url);
  await goTo(page, 'Status');
  await openTab(page, 'Feeds');
  return { ...world, page, dialog: page.getByRole('dialog') };
}

test('the forms and the row say when nobody would be notified', async () => {
  const { page, dialog, channel } = await setUp();
  await button(page, 'New feed').click();
  await dialog.getByText('You have no channel').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(dialog, { Name: 'Sales', Pattern: '*.csv', Due: '06:00', Owner: 'Finance' }, 'Save');
  await rowOf(page, 'Nobody is notified').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await channel('pager');
  await rowOf(page, 'Nobody is notified').waitFor({ state: 'detached' });
  await openTab(page, 'Alerts');
  await button(page, 'Change: pager').click();
  await dialog.getByLabel('Belongs to').selectOption('ops');
  await dialog.getByText('This is your only channel.').waitFor();
  await dialog.getByLabel('Trouble').uncheck();
  await dialog.getByText('alarms may still be sent to this channel').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Save').click();
  await rowOf(page, 'Team ops').waitFor();
  await button(page, 'Remove: pager').click();
  await dialog.getByText('nobody will be notified').waitFor();
  await button(dialog, 'Remove').click();
  await openTab(page, 'Feeds');
  await rowOf(page, 'Nobody is notified').waitFor();
});

test('an import lists every wrong row', async () => {
  const { page, dialog } = await setUp();
  const file = join(tempFolder(), 'feeds.csv');
  writeFileSync(file, `feed,pattern,due_by\n${[...'abcde'].map((name) => `${name},*,soon`).join('\n')}`);
  await button(page, 'Import').click();
  await dialog.getByLabel('CSV file').setInputFiles(file);
  await button(dialog, 'Import').click();
  await expect.poll(() => dialog.getByText(/^Row \d: /).count()).toBe(5);
  expect(await accessibilityFaults(page)).toEqual([]);
});
