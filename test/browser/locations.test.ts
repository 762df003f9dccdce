import { expect, test } from 'vitest';
import { rpcAt } from '../support/aria2.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  dialogOf,
  fillIn,
  goTo,
  linkField,
  openSettings,
  openSignedIn,
  rowOf,
} from '../support/browser.ts';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { PARTNERS } from '../support/partners.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

test('a new default location applies to the next link, without waiting for the session to be fetched again', async () => {
  const { server, ann, site } = await withPartner('folder');
  const { page } = await openSignedIn(server.url);
  await goTo(page, 'Settings');
  await button(page, 'Change the default location').click();
  await page.route('**/api/session', () => {});
  await fillIn(dialogOf(page), { Folder: 'films' }, 'Save');
  await goTo(page, 'Downloads');
  await fillIn(page, { 'Paste a link': `${site.url}/a.mkv` }, 'Queue');
  await rowOf(page, /a.mkv.*Done/).waitFor();
  expect(ann.files()).toEqual(['films/a.mkv']);
});

test('a pasted link is saved to the default location, even after a reload, and the file can be managed in Files', async () => {
  const { server, ann, partner, site } = await withPartner('folder');
  const { page } = await openSignedIn(server.url);
  const dialog = dialogOf(page);
  await goTo(page, 'Settings');
  await button(page, 'Change the default location').click();
  await dialog.getByLabel('Location').selectOption('partner');
  await fillIn(dialog, { Folder: 'films' }, 'Save');
  await page.getByText('partner/films').waitFor();
  await goTo(page, 'Downloads');
  await fillIn(page, { 'Paste a link': `${site.url}/a.mkv` }, 'Queue');
  await rowOf(page, /a.mkv.*Done/).waitFor();

  await button(page, 'Options · in films').click();
  await fillIn(page, { 'Paste a link': `${site.url}/b.mp3`, Folder: 'music' }, 'Queue');
  await rowOf(page, /b.mp3.*Done/).waitFor();
  await page.reload();
  await fillIn(page, { 'Paste a link': `${site.url}/a.mkv?another` }, 'Queue');
  await expect.poll(() => linkField(page).inputValue()).toBe('');
  await button(page, 'Options · in films').click();
  await button(page, 'music').click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(page, { 'Paste a link': `${site.url}/c.mp3` }, 'Queue');
  await expect
    .poll(() => [partner.files(), ann.files()])
    .toEqual([['films/a (1).mkv', 'films/a.mkv', 'music/b.mp3', 'music/c.mp3'], []]);

  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, 'Save: b.mp3').click()]);
  expect(saved.suggestedFilename()).toBe('b.mp3');
  await page.getByRole('link', { name: 'b.mp3', exact: true }).click();
  await dialog.getByRole('link', { name: 'partner/music/b.mp3' }).click();
  await chooseAction(page, 'b.mp3', 'Rename');
  await fillIn(dialog, { 'New name': 'song.mp3' }, 'Rename');
  await chooseAction(page, 'c.mp3', 'Delete');
  await button(dialog, 'Delete').click();
  await expect.poll(() => partner.files().slice(2)).toEqual(['music/song.mp3']);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test('the RPC address and token that Settings shows for an extension work from another origin', async () => {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) =>
    visit.path === '/' ? visit.reply(200, { 'content-type': 'text/html' }, 'AriaNg') : visit.file(INVOICE),
  );
  const { page } = await openSignedIn(server.url);
  await openSettings(page, 'Apps and tokens');
  await button(page, 'Connect an extension').click();
  await fillIn(dialogOf(page), { 'Name of the token': 'Laptop' }, 'Create token');
  const [url, token] = [
    await page.getByLabel('RPC address', { exact: true }).inputValue(),
    await page.getByLabel('Secret token', { exact: true }).inputValue(),
  ];
  await rowOf(page, /Laptop.*Downloads only/).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await page.goto(site.url);
  const body = JSON.stringify({ id: 1, method: 'aria2.addUri', params: [`token:${token}`, [`${site.url}/a.bin`]] });
  const post = ([address, text]) =>
    fetch(address, { method: 'POST', body: text, headers: { 'content-type': 'application/json' } }).then((reply) =>
      reply.json(),
    );
  await rpcAt(url, token).reaches((await page.evaluate(post, [url, body])).result, 'complete');
  expect(ann.files()).toEqual(['a.bin']);
});

async function signInToNextcloud(server, address) {
  const { page, context } = await openSignedIn(server.url);
  const dialog = dialogOf(page);
  await goTo(page, 'Connections');
  await button(page, 'Sign in to Nextcloud').click();
  const [there] = await Promise.all([
    context.waitForEvent('page'),
    fillIn(dialog, { 'Nextcloud address': address }, 'Sign in'),
  ]);
  await button(there, 'Grant access').click();
  await page.bringToFront();
  return { page, dialog };
}

test('a user signs in to Nextcloud by its address, picks a folder, and downloads a file into it', async () => {
  const [{ server }, cloud, site] = await Promise.all([
    startInProcess(),
    PARTNERS.nextcloud(),
    startSite((visit) => visit.file(INVOICE)),
  ]);
  await cloud.put('Documents/old.txt', 'x');
  const { page, dialog } = await signInToNextcloud(server, new URL(cloud.url).host);
  await button(dialog, 'Documents').click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(dialog, { 'New subfolder (optional)': 'Inbox' }, 'Use this folder');
  await page.getByText('Nextcloud is connected.').first().waitFor();

  await goTo(page, 'Downloads');
  await fillIn(page, { 'Paste a link': `${site.url}/a.pdf` }, 'Queue');
  const link = await page.getByRole('link', { name: 'Open in Nextcloud: a.pdf' }).getAttribute('href');
  expect([link, await cloud.read('Documents/Inbox/a.pdf')]).toEqual([
    `${cloud.url}/index.php/f/${cloud.idOf('Documents/Inbox/a.pdf')}`,
    INVOICE,
  ]);
});

test.for([
  ['Cancel', (page) => button(dialogOf(page), 'Cancel').click()],
  ["the browser's Back button", (page) => page.goBack()],
])('leaving the choice of a folder with %s removes the connection to the whole Nextcloud', async ([, leave]) => {
  const [{ server, ann }, cloud] = await Promise.all([startInProcess(), PARTNERS.nextcloud()]);
  const { page, dialog } = await signInToNextcloud(server, cloud.url);
  await button(dialog, 'Use this folder').waitFor();
  await leave(page);
  await page.getByText('Nextcloud was not connected').first().waitFor();
  expect((await ann.call('listConnections')).items).toEqual([]);
});
