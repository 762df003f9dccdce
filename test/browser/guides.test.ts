// Follows the guides in docs/guides/ step by step. With `SCREENSHOTS=1`, it also renews their screenshots.
import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { at, startAt } from '../scenarios/setup.ts';
import { rpcAt } from '../support/aria2.ts';
import {
  button,
  chooseAction,
  dialogOf,
  downloadNow,
  fillIn,
  goTo,
  openSettings,
  openSignedIn,
  openTab,
  rowOf,
} from '../support/browser.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { startHook } from '../support/inbox.ts';
import { rssOf, serveTree, startIndex } from '../support/indexes.ts';
import { openFiles, openUploadByLink, startNextcloudHost } from '../support/nextcloud-host.ts';
import { PARTNERS } from '../support/partners.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

/** `examples` maps the addresses and paths of this test run to those that the guides use. */
async function screenshot(page, name, { examples = {}, height = 640 } = {}) {
  if (!process.env.SCREENSHOTS) return;
  await page.setViewportSize({ width: 1040, height });
  await page.mouse.move(0, 0);
  const restore = await page.evaluateHandle((replacements) => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const targets = [...document.querySelectorAll('input, textarea')].map((field) => [field, 'value']);
    while (texts.nextNode()) targets.push([texts.currentNode, 'data']);
    const originals = targets.map(([node, key]) => [node, key, node[key]]);
    for (const [node, key, text] of originals) {
      const example = replacements.reduce((result, [real, shown]) => result.replaceAll(real, shown), text);
      if (example !== text) node[key] = example;
    }
    const toasts = document.querySelector('#root > .toasts');
    toasts.hidden = true;
    return () => {
      toasts.hidden = false;
      for (const [node, key, text] of originals) if (node[key] !== text) node[key] = text;
    };
  }, Object.entries(examples));
  await page.screenshot({ path: `docs/guides/images/${name}.png` });
  await restore.evaluate((undo) => undo());
}

async function start() {
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: undefined });
  const { page, context } = await openSignedIn(server.url);
  return { server, ann, page, context, dialog: dialogOf(page) };
}

const DATASET = Object.fromEntries(
  ['README.txt', '2025/rain.csv', '2025/wind.csv', '2026/rain.csv', '2026/wind.csv', '2026/map.png'].map((path) => [
    `weather/${path}`,
    noise(300 * KiB, path),
  ]),
);

test('download a link', async () => {
  const { ann, page } = await start();
  const [image, dataset] = [noise(48 * MiB), await serveTree('nginx', DATASET)];
  let rate = MiB;
  const site = await startSite((visit) =>
    visit.path.endsWith('.iso') ? visit.file(image, { rate: () => rate, ranges: false }) : visit.file(noise(900 * KiB)),
  );
  await ann.download(`${site.url}/annual-report.pdf`);
  await ann.downloadGroup({ url: `${dataset.url}/weather/`, folder: 'weather' });
  await downloadNow(page, `${site.url}/debian-netinst.iso`);
  await rowOf(page, /MB of .*left/).waitFor();
  await screenshot(page, 'download', { height: 600 });
  rate = 0;
  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, 'Save: debian-netinst.iso').click()]);
  expect(saved.suggestedFilename()).toBe('debian-netinst.iso');

  await goTo(page, 'Files');
  await rowOf(page, /weather.*1.84 MB/).waitFor();
  await button(page, 'Actions: annual-report.pdf').click();
  await screenshot(page, 'files');
});

test("download into a media folder from the browser's menu", async () => {
  const [{ server, page, dialog }, media] = [await start(), await PARTNERS.folder()];
  const site = await startSite((visit) => visit.file(noise(KiB)));
  await goTo(page, 'Connections');
  await button(page, 'New connection').click();
  await dialog.getByLabel('Type').selectOption('Folder on the server');
  await fillIn(dialog, { Name: 'Media', 'Path on the server': media.root }, 'Test');
  await dialog.getByText('The folder is accessible').waitFor();
  await screenshot(page, 'media-folder', { examples: { [media.root]: '/srv/media' }, height: 560 });
  await button(dialog, 'Save').click();

  await openSettings(page, 'Downloads');
  await page.getByText('Change', { exact: true }).click();
  await dialog.getByLabel('Location').selectOption('Media');
  await fillIn(dialog, { Folder: 'Films' }, 'Save');
  await openSettings(page, 'Apps and tokens');
  await button(page, 'Connect an extension').click();
  await fillIn(dialog, { 'Name of the token': 'Firefox' }, 'Create token');
  const [address, token] = await Promise.all(
    ['RPC address', 'Secret token'].map((label) => page.getByLabel(label, { exact: true }).inputValue()),
  );
  await screenshot(page, 'extension', {
    examples: { [server.url]: 'https://towline.example.com/', [token]: 'towline_…' },
    height: 500,
  });

  await rpcAt(address, token).call('addUri', [`${site.url}/film.mkv`]);
  await goTo(page, 'Files');
  await expect.poll(() => media.files()).toEqual(['Films/film.mkv']);
  await page.getByRole('link', { name: 'Media' }).click();
  await rowOf(page, 'Films').waitFor();
});

test('download into Nextcloud with the app', async () => {
  const [{ page, server }, cloud] = [await start(), await startNextcloudHost()];
  const site = await startSite((visit) => visit.file(noise(900 * KiB)));
  await openSettings(page, 'Nextcloud');
  await fillIn(page, { 'Nextcloud address': new URL(cloud.url).host, 'Group (optional)': 'staff' }, 'Save');
  const code = await page.getByLabel('Set-up code', { exact: true }).inputValue();
  await cloud.request('admin', 'settings', { body: new URLSearchParams({ code }) });
  await button(page, 'Test the set-up').click();
  await page.getByText('The set-up works').waitFor();
  const examples = {
    [code]: 'https://towline.example.com/#…',
    [server.url]: 'https://towline.example.com/',
    [cloud.url]: 'https://cloud.example.com',
  };
  await screenshot(page, 'nextcloud-setup', { examples, height: 960 });

  const dialog = await openUploadByLink((await openFiles(cloud)).page);
  await button(dialog, 'Allow').click();
  await fillIn(dialog, { 'Link, or a list of links': `${site.url}/annual-report.pdf` }, 'Download now');
  await expect.poll(() => cloud.files()).toContain('annual-report.pdf');
});

test('download into Nextcloud without the app', async () => {
  const [{ page, context, dialog }, cloud] = [await start(), await PARTNERS.nextcloud()];
  const site = await startSite((visit) => visit.file(noise(900 * KiB)));
  for (const folder of ['Documents', 'Photos']) await cloud.put(`${folder}/old.txt`, 'x');
  await goTo(page, 'Connections');
  await button(page, 'Sign in to Nextcloud').click();
  const [login] = await Promise.all([
    context.waitForEvent('page'),
    fillIn(dialog, { 'Nextcloud address': new URL(cloud.url).host }, 'Sign in'),
  ]);
  await button(login, 'Grant access').click();
  await page.bringToFront();
  await button(dialog, 'Photos').waitFor();
  await dialog.getByLabel('New subfolder').fill('Downloads');
  await screenshot(page, 'nextcloud-folder', { examples: { [cloud.url]: 'https://cloud.example.com' } });
  await button(dialog, 'Use this folder').click();
  await dialog.waitFor({ state: 'detached' });

  await goTo(page, 'Downloads');
  await expect.poll(() => page.getByLabel('Save to').inputValue()).toBe('Nextcloud');
  await downloadNow(page, `${site.url}/annual-report.pdf`);
  await page.getByRole('link', { name: 'Open in Nextcloud' }).waitFor();
  await screenshot(page, 'nextcloud-done', { height: 440 });
  expect(cloud.files()).toContain('Downloads/annual-report.pdf');
});

test('fetch a dataset, and follow a podcast', async () => {
  const { ann, page, dialog } = await start();
  const dataset = await serveTree('nginx', DATASET);
  await fillIn(page, { 'Paste a link': `${dataset.url}/weather/` }, 'Queue');
  await dialog.getByLabel('Filter').fill('*.csv');
  await screenshot(page, 'dataset', { height: 720 });
  await button(dialog, 'Queue').click();
  await rowOf(page, /Done · 4.files/).waitFor();

  const episodes = ['Tides', 'Ropes', 'Knots', 'Charts'].map((title, n) => ({
    guid: n,
    title,
    day: Date.UTC(2026, 11, 28 - 7 * n),
    url: `/${n}.mp3`,
  }));
  const site = await startIndex(
    { 'feed.xml': rssOf(episodes) },
    (visit, path) => path.endsWith('.mp3') && (visit.file(noise(KiB)) ?? true),
  );
  const examples = { [site.url]: 'https://podcast.example.com' };
  await fillIn(page, { 'Paste a link': `${site.url}/feed.xml` }, 'Queue');
  await button(dialog, 'Follow').click();
  await dialog.getByLabel('Number of files to keep').fill('10');
  await screenshot(page, 'follow', { examples, height: 720 });
  await button(dialog, 'Follow').click();
  await rowOf(page, /Done · 3.new files/).waitFor();
  await goTo(page, 'Schedules');
  await rowOf(page, /Harbour Talk.*Every 6 hours.*3 new files/).waitFor();
  await screenshot(page, 'schedules', { examples, height: 320 });
  expect(ann.files()).toHaveLength(7);
});

test('exchange files with a partner, and be told when one is missing', async () => {
  const [{ server, ann, clock, skipTo, rest }, bank, hook] = [
    await startAt(at(1, '01:00')),
    await PARTNERS.sftp(),
    await startHook(),
  ];
  const { username, privateKey, root, hostKey } = bank.settings();
  const { page } = await openSignedIn(server.url, { timezoneId: 'Europe/Berlin' });
  const dialog = dialogOf(page);
  await page.clock.setSystemTime(clock.now());
  mkdirSync(`${root}/out`);
  ann.write('invoice.xml', '<invoice/>');

  await goTo(page, 'Connections');
  await button(page, 'New connection').click();
  const address = { Host: '127.0.0.1', Port: String(bank.port), 'User name': username, 'Root folder': root };
  await fillIn(dialog, { Name: 'bank', ...address, 'Or a private key': privateKey }, 'Test');
  for (const name of ['Accept this key', 'Test']) await button(dialog, name).click();
  await dialog.getByText('The login works').waitFor();
  await screenshot(page, 'partner-connection', {
    examples: {
      [root]: '',
      '127.0.0.1': 'sftp.example.com',
      [bank.port]: '22',
      [privateKey]: '…',
      [username]: 'acme',
      [hostKey]: 'SHA256:…',
    },
    height: 800,
  });
  await button(dialog, 'Save').click();
  await goTo(page, 'Files');
  await chooseAction(page, 'invoice.xml', 'Send a copy');
  await fillIn(dialog, { 'Folder (optional)': 'in' }, 'Send');
  await expect.poll(() => bank.files()).toEqual(['in/invoice.xml']);
  await button(page, 'New folder').click();
  await fillIn(dialog, { Name: 'sales' }, 'Create folder');

  await goTo(page, 'Schedules');
  await button(page, 'New schedule').click();
  await dialog.getByLabel('Source', { exact: true }).selectOption('New files on bank');
  await dialog.getByText('Business days, late files and other options').click();
  await dialog.getByLabel('Monday to Friday only').check();
  await fillIn(
    dialog,
    { Name: 'Fetch sales', When: '05:30', 'Source folder': 'out', 'File name pattern': 'sales_*.csv', Folder: 'sales' },
    'Save',
  );
  await rowOf(page, 'Fetch sales').waitFor();
  await openTab(page, 'Alerts');
  await button(page, 'New channel').click();
  await dialog.getByLabel('Type').selectOption('Webhook');
  await fillIn(dialog, { Name: 'ops', Address: hook.url }, 'Save');
  await button(page, 'Send a test: ops').click();

  await goTo(page, 'Expected files');
  await button(page, 'Expect a file').click();
  for (const [label, value] of Object.entries({
    Name: 'Sales',
    Folder: 'sales',
    'File name pattern': 'sales_*.csv',
    'Due by': '06:00',
  }))
    await dialog.getByLabel(label, { exact: true }).fill(value);
  await dialog.getByLabel('Monday to Friday only').check();
  await dialog
    .getByText('Expect sales_*.csv in My files/sales by 06:00 Berlin on business days; otherwise tell ops.')
    .waitFor();
  await screenshot(page, 'expected-file', { height: 720 });
  await dialog.getByText('Contacts and alerts').click();
  await fillIn(dialog, { 'Partner contact': 'Operations desk, desk@example.com' }, 'Save');
  await rowOf(page, 'Sales').waitFor();

  const types = () => hook.messages().map(({ type }) => type);
  for (const time of ['03:31', '04:01', '05:40']) await skipTo(at(1, time)).then(rest);
  await page.clock.setSystemTime(clock.now());
  await page.getByRole('link', { name: 'Sales' }).click();
  await rowOf(page, 'No file found').waitFor();
  await screenshot(page, 'alarm', { height: 600 });
  await button(page, 'Acknowledge: Sales').click();
  await button(dialog, 'Acknowledge').click();
  await bank.put('out/sales_1.csv', '1,2');
  await button(page, 'Backfill: Fetch sales').click();
  await button(dialog, 'Backfill').click();
  await rowOf(page, 'Towline has found new files').waitFor();
  await until('the recovery', () => clock.skip(2000) ?? types().includes('feed.recovered'), { everyMs: 50 });
  await page.getByRole('heading', { name: /Sales.*Arrived/ }).waitFor();
  expect([ann.files(), types().filter((type) => type.startsWith('feed'))]).toEqual([
    ['invoice.xml', 'sales/sales_1.csv'],
    ['feed.missing', 'feed.acknowledged', 'feed.recovered'],
  ]);
});
