import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessibilityFaults, button, chooseAction, goTo, rowOf } from '../support/browser.ts';
import { tempFolder } from '../support/scope.ts';
import { setUp } from './page-setup.ts';

test('a deletion can be undone from its toast or later from the trash, and the trash can be emptied', async () => {
  const { page, dialog, ann } = await setUp();
  for (const path of ['a.txt', 'b.txt', 'photos/c.jpg']) ann.write(path, path);
  await goTo(page, 'Files');
  async function deleteAll() {
    await page.getByText('3 items', { exact: true }).waitFor();
    await page.getByLabel('Select all on this page').check();
    await button(page, 'Delete the selected items').click();
    await button(dialog, 'Delete').click();
    await page.getByText('This folder is empty').waitFor();
  }
  await deleteAll();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Undo').click();
  await page.getByText('Restored 3 items.').waitFor();
  expect(ann.files()).toEqual(['a.txt', 'b.txt', 'photos/c.jpg']);

  await deleteAll();
  ann.write('a.txt', 'another file');
  await page.getByRole('link', { name: 'Trash' }).click();
  await rowOf(page, 'photos').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Restore: a.txt').click();
  await page.getByText('Restored as “a (1).txt”.').waitFor();
  await page.getByText('2 items').waitFor();
  await button(page, 'Empty trash').click();
  await button(dialog, 'Delete permanently').click();
  await page.getByText('The trash is empty').waitFor();
  expect(ann.files()).toEqual(['a (1).txt', 'a.txt']);
});

test('Save and Send on a stale row do not use a newer file with the same name', async () => {
  const { page, dialog, ann } = await setUp();
  ann.write('a.txt', 'listed');
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root: tempFolder() } });
  await page.reload();
  // Serve a fixed listing, because the page would otherwise refresh the folder by itself.
  const listing = await ann.call('listFolder');
  await page.route(/\/api\/files\?/, (route) => route.fulfill({ json: listing }));
  await goTo(page, 'Files');
  await rowOf(page, 'a.txt').waitFor();
  renameSync(join(ann.home, 'a.txt'), join(ann.home, 'b.txt'));
  ann.write('a.txt', 'another file');
  await button(page, 'Save: a.txt').click();
  await page.getByText('“a.txt” has been deleted, moved or changed').waitFor();
  await chooseAction(page, 'a.txt', 'Send a copy');
  await button(dialog, 'Send').click();
  await dialog.getByText('changed since it was listed').waitFor();
  expect(await ann.count()).toBe(0);
});
