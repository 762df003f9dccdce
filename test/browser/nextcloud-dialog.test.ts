// Drives "Upload by link" on the stand-in for Nextcloud's Files page, which is on another site than Towline.
import { MINUTE } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { accessibilityFaults, button, fillIn } from '../support/browser.ts';
import { hashOf } from '../support/bytes.ts';
import { openFiles, openUploadByLink, startWithNextcloud } from '../support/nextcloud-host.ts';
import { freePort } from '../support/processes.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { FILE, LATER, sendQuarterThenStall, sendWholeFile } from './page-setup.ts';

const LINK = 'Link, or a list of links';
const WITH_REDIS = { TOWLINE_REDIS_URL: undefined };

const listed = (page) => page.getByRole('list', { name: 'Files' }).getByRole('listitem').allInnerTexts();
const newest = async (account) => (await account.call('list')).items[0];

/** Opens the dialog in the folder Docs, for a user who has already consented. A link with "slow" stalls once. */
async function setUp({ dir = '/Docs', ...options } = {}) {
  const world = await startWithNextcloud({ settings: WITH_REDIS, ...options });
  const site = await startSite((visit) => (visit.path.includes('slow') ? sendQuarterThenStall : sendWholeFile)(visit));
  await world.cloud.put(`${dir.slice(1)}/old.txt`, 'old');
  const { account } = await world.join('ann');
  const opened = await openFiles(world.cloud, { dir });
  return { ...world, ...opened, site, account, dialog: await openUploadByLink(opened.page) };
}

test.each([30, 34])(
  'Nextcloud %i: after one consent, a link is saved in the current folder and appears in the list',
  async (major) => {
    const { cloud } = await startWithNextcloud({ major, settings: WITH_REDIS });
    const site = await startSite(sendWholeFile);
    await cloud.put('Docs/Grüße #1/old.txt', 'old');
    const { page } = await openFiles(cloud, { dir: '/Docs/Grüße #1' });
    const dialog = await openUploadByLink(page);
    await button(dialog, 'Allow').click();
    await button(dialog, 'Download now').waitFor();
    await page.keyboard.type(`${site.url}/a.bin`);
    await fillIn(
      dialog,
      { 'File name (optional)': '100% &amp; #2.bin', 'Checksum (optional)': hashOf(FILE) },
      'Download now',
    );
    await dialog.getByText(/Done.*Checksum matched/).waitFor();
    await expect.poll(() => listed(page)).toEqual(['file 100% &amp; #2.bin']);
    expect(cloud.files()).toContain('Docs/Grüße #1/100% &amp; #2.bin');
    expect(await accessibilityFaults(page)).toEqual([]);
    // The focused button disappears with its row, so the next key goes to the page's body.
    await dialog.getByRole('button', { name: /^Dismiss/ }).press('Enter');
    await dialog.getByRole('listitem').waitFor({ state: 'detached' });
    await page.keyboard.press('Delete');
    expect(await page.locator('body').getAttribute('data-shortcut')).toBeNull();
  },
);

test.each([30, 34])(
  'Nextcloud %i: closing the dialog keeps the download, and closing the tab cancels it',
  async (major) => {
    const redis = await startRedis();
    const { page, dialog, site, account, cloud } = await setUp({ major, settings: { TOWLINE_REDIS_URL: redis.url } });
    await fillIn(dialog, { [LINK]: `${site.url}/slow.bin` }, 'Download now');
    await dialog.getByText(/102\skB of 410\skB/).waitFor();
    await page.keyboard.press('Escape');
    await button(page, '1 download in progress · Keep this tab open').waitFor();
    // The lease would expire during this loop if no heartbeat arrived between iterations.
    for (let round = 0; round < 3; round += 1) {
      await redis.ageHeartbeats(4000);
      await redis.nextHeartbeat();
    }
    const { id, status, mode } = await newest(account);
    expect([status, mode]).toEqual(['running', 'immediate']);

    await page.close({ runBeforeUnload: true });
    expect(endOf(await account.ended(id))).toBe('cancelled tab_closed');
    expect(cloud.files()).not.toContain('Docs/slow.bin');
  },
);

test('a list is saved as a group, an invalid line stays in the field, and no file is overwritten', async () => {
  const { page, dialog, site, cloud } = await setUp();
  const lines = [`${site.url}/old.txt`, `${site.url}/b.bin`, `${site.url}/c.bin\n  dir=sub`, 'htp://wrong'];
  await fillIn(dialog, { [LINK]: lines.join('\n') }, 'Download now');
  await dialog.getByText(/3 links started.*1 line cannot be used/).waitFor();
  await expect.poll(async () => (await listed(page)).sort()).toEqual(['file b.bin', 'file old (1).txt', 'folder sub']);
  await dialog.getByText(/Done · 3\sfiles/).waitFor();
  expect(await dialog.getByLabel(LINK).inputValue()).toBe('htp://wrong');
  expect(cloud.files()).toEqual(expect.arrayContaining(['Docs/old.txt', 'Docs/old (1).txt', 'Docs/sub/c.bin']));
});

test('without Redis there is only the queue. A later page shows, cancels and retries the download', async () => {
  const { page, dialog, site, account } = await setUp({ settings: {} });
  await dialog.getByRole('button', { name: 'Queue' }).and(dialog.locator('.primary')).waitFor();
  expect(await button(dialog, 'Download now').count()).toBe(0);
  await fillIn(dialog, { [LINK]: `${site.url}/slow.bin` }, 'Queue');
  await dialog.getByText(/102\skB of/).waitFor();

  await page.reload();
  await button(page, '1 download in progress').click();
  await button(dialog, 'Cancel: slow.bin').click();
  await button(dialog, 'Retry: slow.bin').waitFor();
  expect(endOf(await newest(account))).toBe('cancelled user');
  await button(dialog, 'Retry: slow.bin').click();
  await dialog.getByText(/102\skB of/).waitFor();
  await page.reload();
  await button(page, '1 download in progress').waitFor();
  // The second attempt resumes, and the site then sends the rest.
  for (const { request } of site.visits) request.socket.destroy();
  await expect.poll(() => listed(page)).toEqual(['file slow.bin']);
});

test('a read-only folder, a full quota, a wrong checksum and an unreachable Towline are reported before any request', async () => {
  const { page, dialog, site, cloud, server } = await setUp();
  async function expectRefusal(message) {
    await button(dialog, 'Queue').click();
    await dialog.getByRole('alert').getByText(message).waitFor();
  }
  await expectRefusal('Paste a link first');
  await dialog.getByLabel(LINK).fill(`${site.url}/a.bin`);
  cloud.readOnly = ['Docs'];
  await expectRefusal('You do not have permission to add files to this folder.');
  Object.assign(cloud, { readOnly: [], freeBytes: 0 });
  await expectRefusal('The storage quota for this folder is full.');
  cloud.freeBytes = Infinity;
  await page.route('**/remote.php/**', (route) => route.fulfill({ status: 503 }), { times: 1 });
  await expectRefusal('maintenance mode');
  await dialog.getByLabel('Checksum').fill('abc');
  await expectRefusal(/checksum/i);
  await dialog.getByLabel('Checksum').fill('');
  await server.stop();
  await expectRefusal(`Cannot reach Towline at ${new URL(server.url).host}.`);
  expect(await dialog.getByLabel(LINK).inputValue()).toBe(`${site.url}/a.bin`);

  await page.reload();
  await (await openUploadByLink(page)).getByText('Cannot reach Towline').waitFor();
  expect(site.visits).toEqual([]);
});

test.each([
  ['/c:/a', /Done/, ['c:/a/a.bin']],
  ['/Docs /a', /cannot save files in this folder/, []],
])('the folder %s is never mistaken for another folder', async (dir, message, saved) => {
  const { dialog, site, cloud } = await setUp({ dir });
  await fillIn(dialog, { [LINK]: `${site.url}/a.bin` }, 'Queue');
  await dialog.getByText(message).waitFor();
  expect(cloud.files().filter((path) => path.endsWith('a.bin'))).toEqual(saved);
});

test('an expired token is renewed, and a revoked app password needs a consent that keeps the link', async () => {
  const { page, dialog, site, cloud, skip } = await setUp();
  await dialog.getByLabel(LINK).fill(`${site.url}/a.bin`);
  skip(11 * MINUTE);
  await page.waitForResponse((response) => response.url().endsWith('/nextcloud/token') && response.ok());

  cloud.change((state) => Object.assign(state, { tokens: {} }));
  await button(dialog, 'Queue').click();
  await button(dialog, 'Allow').click();
  await button(dialog, 'Queue').click();
  await expect.poll(() => listed(page)).toEqual(['file a.bin']);
});

test('a user outside the group gets the reason, and a public share has no menu entry', async () => {
  const { cloud } = await startWithNextcloud({ group: 'staff' });
  cloud.change(({ groups }) => Object.assign(groups, { staff: ['bob'] }));
  const { page } = await openFiles(cloud);
  await (await openUploadByLink(page)).getByText('not in the group that may use Towline').waitFor();

  await page.goto(`${cloud.url}/index.php/apps/files/?share=token`);
  await button(page, 'New').click();
  expect(await page.locator('#menu button').allInnerTexts()).toEqual(['New folder']);
});

test('an outdated set-up code is reported after one request', async () => {
  const { cloud, root } = await startWithNextcloud();
  await root.call('setNextcloud', { body: { address: cloud.url, newSecret: true } });
  const { page } = await openFiles(cloud);
  await (await openUploadByLink(page)).getByText('must enter the current set-up code').waitFor();
  expect(cloud.visits.filter(({ path }) => path.endsWith('/ticket'))).toHaveLength(1);
});

test('with the dialog closed, the page notices the end of an outage and shows the file', async () => {
  const { page, dialog, site, server } = await setUp({ settings: { TOWLINE_PORT: String(await freePort()) } });
  await fillIn(dialog, { [LINK]: `${site.url}/slow.bin` }, 'Queue');
  await dialog.getByText(/102\skB of/).waitFor();
  await server.stop();
  await dialog.getByText('Cannot reach Towline').waitFor();
  await page.keyboard.press('Escape');
  await button(page, 'The state of your downloads is unknown').waitFor();
  await server.start();
  await expect.poll(() => listed(page)).toEqual(['file slow.bin']);
  await page.locator('.towline-summary').waitFor({ state: 'detached' });
});

test('a submission that fails after the dialog was closed reopens the dialog, and a double click submits once', async () => {
  const { page, dialog, site, account } = await setUp();
  await dialog.getByLabel(LINK).fill(`${site.url}/a.bin`);
  const held = [];
  await page.route('**/apps/towline/ticket', (route) => held.push(route) > 1 && route.continue());
  await button(dialog, 'Queue').click();
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  await (await until('the request', () => held[0])).abort();
  await dialog.getByText('Nextcloud did not respond correctly').waitFor();

  await button(dialog, 'Queue').evaluate((queue) => [queue.click(), queue.click()]);
  await expect.poll(() => listed(page)).toEqual(['file a.bin']);
  expect((await account.call('list')).total).toBe(1);
});

test("a list shows each file's failure, and the summary reports a failure until it has been seen", async () => {
  const { page, dialog, account } = await setUp();
  const site = await startSite((visit) => visit.path !== '/slow' && visit.reply(Number(visit.path.slice(1))));
  await account.queue(`${site.url}/later`, { destination: 'Nextcloud', ...LATER });
  await fillIn(dialog, { [LINK]: ['404', '410', 'slow'].map((path) => `${site.url}/${path}`).join('\n') }, 'Queue');
  await dialog.getByText('Show the files').click();
  const files = dialog.getByRole('list', { name: /^Files of/ });
  for (const text of ['404 Not Found', '410 Gone']) await files.getByText(text).waitFor();
  await button(files, 'Cancel: slow').waitFor();

  await page.reload();
  await button(page, '1 download in progress').waitFor();
  site.visits.find(({ path }) => path === '/slow').reply(403);
  await button(page, '1 download failed').waitFor();
  await page.reload();
  await button(page, '1 download failed').click();
  await button(dialog, 'Cancel: later').waitFor();
  await page.keyboard.press('Escape');
  await page.locator('dialog').waitFor({ state: 'detached' });
  expect(await page.locator('.towline-summary').count()).toBe(0);
});

test('a range is pointed out before it is submitted, and a paused download links to Towline', async () => {
  const { dialog, site, account } = await setUp();
  await dialog.getByLabel(LINK).fill(`${site.url}/part[1-2].bin`);
  await dialog.getByText('look like a range of files').waitFor();
  const { id } = await account.queue(`${site.url}/a.bin`, { destination: 'Nextcloud', ...LATER });
  await account.call('pause', { id });
  expect(await dialog.getByRole('link', { name: 'More options in Towline' }).getAttribute('href')).toContain(id);
});
