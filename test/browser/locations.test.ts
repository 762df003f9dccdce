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

/** Holds back the replies to the page's reads of this path, until `release` is called. */
async function holdReplies(page, path) {
  let release = () => {};
  const released = new Promise((resolve) => (release = resolve));
  let heldCount = 0;
  await page.route(`**/api/${path}`, async (route) => {
    if (route.request().method() !== 'GET') return route.continue();
    const response = await route.fetch().catch(() => null);
    heldCount++;
    await released;
    await route.fulfill({ response }).catch(() => {});
  });
  return { release, heldCount: () => heldCount };
}

test.for([
  [
    'chosen in Settings',
    async (page) => {
      await goTo(page, 'Settings');
      await button(page, 'Change the default location').click();
      return [{ Folder: 'films' }, 'Save'];
    },
    'old/first.mkv',
  ],
  [
    'renamed in Files',
    async (page) => {
      await goTo(page, 'Files');
      await chooseAction(page, 'old', 'Rename');
      return [{ 'New name': 'films' }, 'Rename'];
    },
    'films/first.mkv',
  ],
])(
  'when the default folder is %s, the dialog closes only when the page has the new folder',
  async ([, open, firstPath]) => {
    const { server, ann, site } = await withPartner('folder');
    await ann.download(`${site.url}/first.mkv`, { folder: 'old' });
    await ann.call('changeDefaultLocation', { body: { destination: null, folder: 'old' } });
    const { page } = await openSignedIn(server.url);
    const [values, submitLabel] = await open(page);
    const session = await holdReplies(page, 'session');
    await fillIn(dialogOf(page), values, submitLabel);
    await expect.poll(async () => (await ann.call('session')).defaultLocation.folder).toBe('films');
    await expect.poll(session.heldCount).toBeGreaterThan(0);
    expect(await dialogOf(page).isVisible()).toBe(true);
    session.release();
    await goTo(page, 'Downloads');
    await fillIn(page, { 'Paste a link': `${site.url}/a.mkv` }, 'Queue');
    await rowOf(page, /a.mkv.*Done/).waitFor();
    expect(ann.files()).toEqual(['films/a.mkv', firstPath]);
  },
);

test('an empty paste form returns to the default location when the default changes or the chosen connection is removed', async () => {
  const { server, ann, partner, site } = await withPartner('folder');
  const { page } = await openSignedIn(server.url);
  await page.getByLabel('Save to').selectOption('partner');
  await linkField(page).fill(`${site.url}/a.mkv`);
  await goTo(page, 'Settings');
  await button(page, 'Change the default location').click();
  await fillIn(dialogOf(page), { Folder: 'films' }, 'Save');
  await goTo(page, 'Downloads');
  await button(page, 'Queue').click();
  await button(page, 'Options · in films').waitFor();
  await fillIn(page, { 'Paste a link': `${site.url}/b.mkv` }, 'Queue');
  for (const row of [/a.mkv.*Done/, /b.mkv.*Done/]) await rowOf(page, row).waitFor();
  expect([partner.files(), ann.files()]).toEqual([['a.mkv'], ['films/b.mkv']]);

  await page.getByLabel('Save to').selectOption('partner');
  await ann.call('removeConnection', { id: (await ann.call('listConnections')).items[0].id });
  await page.getByLabel('Save to').waitFor({ state: 'detached' });
  await fillIn(page, { 'Paste a link': `${site.url}/c.mkv` }, 'Queue');
  await expect.poll(() => ann.files()).toEqual(['films/b.mkv', 'films/c.mkv']);
});

test('a location that is chosen after the default location changed applies to the following links', async () => {
  const { server, ann, partner, site } = await withPartner('folder');
  const { page } = await openSignedIn(server.url);
  await linkField(page).fill(`${site.url}/a.mkv`);
  await ann.call('changeDefaultLocation', { body: { destination: null, folder: 'films' } });
  await button(page, 'Options · in films').waitFor();
  await page.getByLabel('Save to').selectOption('partner');
  await button(page, 'Queue').click();
  await expect.poll(() => linkField(page).inputValue()).toBe('');
  await fillIn(page, { 'Paste a link': `${site.url}/b.mkv` }, 'Queue');
  await expect.poll(() => partner.files()).toEqual(['a.mkv', 'b.mkv']);
});

test('a dialog closes if the server becomes unreachable after it has saved the form', async () => {
  const { server, ann } = await startInProcess();
  const { page } = await openSignedIn(server.url);
  await goTo(page, 'Settings');
  await button(page, 'Change the default location').click();
  await page.route('**/api/account/location', async (route) => {
    const response = await route.fetch();
    await page.route('**/*', (laterRoute) => laterRoute.abort());
    await route.fulfill({ response });
  });
  await fillIn(dialogOf(page), { Folder: 'films' }, 'Save');
  await dialogOf(page).waitFor({ state: 'detached' });
  expect((await ann.call('session')).defaultLocation.folder).toBe('films');
});

test('a token that is created while the list of tokens is still loading is shown', async () => {
  const { server } = await startInProcess();
  const { page } = await openSignedIn(server.url);
  const tokens = await holdReplies(page, 'account/tokens');
  await openSettings(page, 'Apps and tokens');
  await expect.poll(tokens.heldCount).toBeGreaterThan(0);
  await button(page, 'New token').click();
  await fillIn(dialogOf(page), { 'Name of the token': 'cron' }, 'Create token');
  await dialogOf(page).waitFor({ state: 'detached' });
  tokens.release();
  expect(await page.getByLabel('Your new token', { exact: true }).inputValue()).not.toBe('');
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
