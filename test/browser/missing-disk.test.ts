import { mkdirSync, readdirSync, renameSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { button, goTo } from '../support/browser.ts';
import { tempFolder, until } from '../support/scope.ts';
import { setUp } from './page-setup.ts';

const ACCEPT = 'Use the current folder';

async function addMediaFolder(ann) {
  const root = join(tempFolder(), 'media');
  mkdirSync(root);
  writeFileSync(join(root, 'film.mkv'), '');
  await ann.call('addConnection', { body: { name: 'media', type: 'folder', root } });
  return root;
}

function replaceWithEmptyFolder(root) {
  renameSync(root, `${root}.away`);
  mkdirSync(root);
}

async function openMediaFolder(page) {
  await page.reload();
  await goTo(page, 'Files');
  await page.getByRole('link', { name: 'media', exact: true }).click();
  await button(page, 'Save: film.mkv').waitFor();
}

/**
 * Simulates returning to the tab until `isDone` returns true. The page reloads its data when the user returns, unless a
 * request for that data is already in progress.
 */
async function returnToTabUntil(page, isDone) {
  const returnToTab = () => page.evaluate(() => window.dispatchEvent(new Event('visibilitychange')));
  await until('the page to read its data again', async () => (await isDone()) || returnToTab().then(() => false), {
    everyMs: 300,
  });
}

async function expectDialogToOutlastReload(page, dialog) {
  await page.locator('.notice.bad').waitFor();
  const heldRequests = [];
  await page.route(/\/api\/files\?/, (route) => heldRequests.push(route));
  await returnToTabUntil(page, () => heldRequests.length > 0);
  await page.locator('.notice.bad').waitFor({ state: 'detached' });
  expect(await button(dialog, 'Use the folder').isVisible()).toBe(true);
  await page.unrouteAll();
}

test('Files reports a server folder whose disk is missing, and offers to use the folder as it is', async () => {
  const { page, dialog, ann, site } = await setUp();
  const root = await addMediaFolder(ann);
  replaceWithEmptyFolder(root);
  const { id } = await ann.queue(`${site.url}/a.bin`, { destination: 'media' });
  await ann.when(id, ({ error }) => error);
  await page.reload();
  await page.getByRole('link', { name: 'Open the folder in Files.' }).click();
  await button(page, ACCEPT).click();
  await expectDialogToOutlastReload(page, dialog);
  await button(dialog, 'Use the folder').click();
  await ann.ended(id);
  await expect.poll(() => readdirSync(root)).toEqual(['a.bin']);
  await button(page, 'Save: a.bin').waitFor();
  expect(await button(page, ACCEPT).count()).toBe(0);
});

test('a server folder that is replaced while Files shows it can be accepted, even after changing the sort order', async () => {
  const { page, dialog, ann } = await setUp();
  const root = await addMediaFolder(ann);
  await openMediaFolder(page);
  replaceWithEmptyFolder(root);
  await returnToTabUntil(page, () => page.locator('.notice.bad').isVisible());
  await button(page, ACCEPT).waitFor();
  await page.getByLabel('Sort by').selectOption('newest');
  await button(page, 'Save: film.mkv').waitFor({ state: 'detached' });
  await button(page, ACCEPT).click();
  await expectDialogToOutlastReload(page, dialog);
  await button(dialog, 'Use the folder').click();
  await page.getByText('This folder is empty').waitFor();
  expect(await button(page, ACCEPT).count()).toBe(0);
});

test('Files stops showing the error when the disk is back', async () => {
  const { page, ann } = await setUp();
  const root = await addMediaFolder(ann);
  await openMediaFolder(page);
  replaceWithEmptyFolder(root);
  await returnToTabUntil(page, () => page.locator('.notice.bad').isVisible());
  await button(page, ACCEPT).waitFor();
  rmdirSync(root);
  renameSync(`${root}.away`, root);
  await page.locator('.notice.bad').waitFor({ state: 'detached' });
  expect(await button(page, ACCEPT).count()).toBe(0);
});
