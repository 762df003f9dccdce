import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { afterNewlines, endOf, PASSWORD } from '../support/account.ts';
import {
  accessibilityFaults,
  button,
  downloadNow,
  goTo,
  linkField,
  openPage,
  openSignedIn,
  paste,
  rowOf,
  signIn,
  startBrowser,
} from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { makeCertificate } from '../support/certificate.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { startNginx } from '../support/nginx.ts';
import { freePort } from '../support/processes.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program, startInProcess, startProgram } from '../support/towline.ts';

const FILE = noise(400 * KiB);
const stalling = (visit) => visit.file(FILE, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' } });
const finishAll = (site) => site.visits.map(({ response }) => response.end(FILE.subarray(100 * KiB)));
const newest = async (user) => (await user.call('list', { query: {} })).items[0];

/** Opens a page with one immediate download that has stalled at a quarter of its size. */
async function openWithStalledDownload(pageOptions) {
  const redis = await startRedis();
  const { server, ann } = await startInProcess({ TOWLINE_REDIS_URL: redis.url });
  const [site, opened] = [await startSite(stalling), await openSignedIn(server.url, pageOptions)];
  await downloadNow(opened.page, `${site.url}/film.mkv`);
  await rowOf(opened.page, '102 kB of 410 kB').waitFor();
  return { ...opened, redis, server, ann, site, id: (await newest(ann)).id };
}

test('a new user opens the printed setup link, pastes a link, and saves the downloaded file', async () => {
  const server = await new Program({ TOWLINE_REDIS_URL: undefined }).start();
  let rate = 4 * KiB;
  const site = await startSite((visit) => visit.file(FILE, { rate: () => rate }));
  const { page } = await openPage();
  await page.goto(await until('the link', () => /http\S+#\/setup\S+/.exec(server.process.stderr)?.[0]));
  await page.getByLabel('User name').fill('ann');
  expect(await accessibilityFaults(page)).toEqual([]);
  for (const label of ['Password', 'Repeat password']) await page.getByLabel(label, { exact: true }).fill(PASSWORD);
  await page.keyboard.press('Enter');

  await page.getByText('stops if you close this tab').waitFor();
  expect(await linkField(page).evaluate((field) => field === document.activeElement)).toBe(true);
  await goTo(page, 'Files');
  await paste(page, `${site.url}/%3Cb%3Eholiday.mp4`);
  await expect.poll(() => linkField(page).inputValue()).toContain(site.url);
  expect(site.visits).toEqual([]);
  await page.keyboard.press('Enter');

  await rowOf(page, /kB\/s · .* left/).waitFor();
  await expect.poll(() => page.title()).toMatch(/^\d+% _b_holiday\.mp4/);
  rate = 0;
  const saving = page.waitForEvent('download');
  await button(page, 'Save: _b_holiday.mp4').click();
  const saved = await saving;
  expect([saved.suggestedFilename(), hashOf(await buffer(await saved.createReadStream()))]).toEqual([
    '_b_holiday.mp4',
    hashOf(FILE),
  ]);
});

test('Cancel closes the socket to the site and Retry fetches again, both using the keyboard', async () => {
  const { page, ann, site, id } = await openWithStalledDownload();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Cancel: film.mkv').press('Enter');
  await rowOf(page, 'Cancelled').waitFor();
  expect([endOf(await ann.get(id)), site.open]).toEqual(['cancelled user', 0]);
  for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
  await until('a second visit', () => site.visits[1]);
});

test.for(
  sample([
    ['closing the tab', (page) => page.close({ runBeforeUnload: true })],
    ['leaving the page', (page) => page.goto('about:blank')],
  ]),
)('%s cancels an immediate download with a beacon', async ([, leave]) => {
  const { page, ann, site, id } = await openWithStalledDownload();
  await leave(page);
  expect(endOf(await ann.ended(id))).toBe('cancelled tab_closed');
  await expect.poll(() => site.open).toBe(0);
});

fullMatrixTest('closing another tab or switching to another page of the app does not cancel a download', async () => {
  const { page, context, server, ann, site, id } = await openWithStalledDownload();
  const other = await context.newPage();
  await other.goto(server.url);
  await rowOf(other, 'Started in another tab').waitFor();
  await other.goto('about:blank');
  await goTo(page, 'Settings');
  await page.context().waitForEvent('response', (response) => response.url().includes('/progress'));
  finishAll(site);
  expect(await ann.ended(id)).toMatchObject({ status: 'done', mode: 'immediate' });
});

test('killing the browser cancels its download when the lease expires', async () => {
  const { browser, kill } = await startBrowser();
  const { redis, ann, id } = await openWithStalledDownload({ browser });
  await kill();
  await redis.ageHeartbeats(9000);
  expect(endOf(await ann.ended(id))).toBe('cancelled lease_expired');
});

test.for([
  ['"Continue in background"', (page) => button(page, 'Continue in background: film.mkv').click()],
  ['a frozen tab', (page) => page.evaluate(() => document.dispatchEvent(new Event('freeze')))],
])('after %s, the download continues when the tab is left', async ([, free]) => {
  const { page, ann, site, id } = await openWithStalledDownload();
  await free(page);
  await ann.when(id, ({ mode }) => mode === 'background');
  await page.goto('about:blank');
  finishAll(site);
  expect(endOf(await ann.ended(id))).toBe('done');
});

fullMatrixTest('one tab keeps twenty downloads alive for longer than a lease', async () => {
  const { page, redis, ann, site } = await openWithStalledDownload();
  for (let number = 1; number < 20; number += 1) await downloadNow(page, `${site.url}/${number}.bin`);
  await until('twenty connections', () => site.open === 20);
  for (let round = 0; round < 3; round += 1) {
    await page.waitForResponse(
      (response) => response.url().includes('/progress') && response.url().split('%2C').length === 20,
    );
    await redis.ageHeartbeats(4000);
  }
  finishAll(site);
  await expect.poll(() => ann.count('done')).toBe(20);
  expect((await ann.call('list', { query: {} })).items.filter(({ mode }) => mode === 'immediate')).toHaveLength(20);
});

test('without Redis, the page offers only Queue, and pasting a link still works', async () => {
  const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: undefined, PATH: '/nowhere' });
  await until('the explanation', () =>
    /^"Download now" is unavailable.*Redis was not found\. Install it.*$/m.test(server.process.stderr),
  );
  const [site, { page }] = [await startSite((visit) => visit.file(FILE)), await openSignedIn(server.url)];
  await paste(page, `${site.url}/a.bin`);
  await page.keyboard.press('Enter');
  await rowOf(page, 'Done').waitFor();
  expect([await button(page, 'Download now').count(), (await newest(ann)).mode]).toEqual([0, 'background']);
});

test('failures and waits are explained, and failures can be fixed from the page', async () => {
  const { server, ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '10m' });
  const site = await startSite((visit) => {
    if (visit.path === '/page.zip')
      return visit.file(Buffer.from('<html>Sign in'), { headers: { 'content-type': 'text/html' } });
    return visit.path.endsWith('fresh') ? visit.file(FILE) : visit.reply(visit.path === '/busy.zip' ? 503 : 403);
  });
  for (const name of ['page.zip', 'busy.zip', 'old.zip']) await ann.queue(`${site.url}/${name}`);
  const { page } = await openSignedIn(server.url);
  await rowOf(page, /Next attempt in \d+\smin.*503 Service Unavailable/).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await button(page, 'Save the web page: page.zip').click();
  await rowOf(page, 'may have expired').getByRole('link', { name: 'New link' }).click();
  await page.getByRole('textbox', { name: 'New link' }).fill(`${site.url}/old.zip?fresh`);
  await page.keyboard.press('Enter');
  await page.getByRole('dialog').getByText(hashOf(FILE)).waitFor();
  await page.getByRole('dialog').getByText('Attempt 2 started').waitFor();
  expect([ann.files(), await accessibilityFaults(page)]).toEqual([['old.zip', 'page.zip'], []]);
});

fullMatrixTest(
  'behind a plain proxy_pass with a short timeout, the page works by polling and a blocking start request stays open',
  async () => {
    const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: (await startRedis()).url });
    const [port, site] = [await freePort(), await startSite(stalling)];
    await startNginx(
      port,
      `server { listen 127.0.0.1:${port}; location / { proxy_pass ${server.url}; proxy_read_timeout 2s; } }`,
    );
    // Use a host name, because browsers send more information about a request's origin to localhost than to other
    // plain-HTTP hosts.
    const { page } = await openPage();
    await signIn(page, `http://towline.test:${port}/`);
    await downloadNow(page, `${site.url}/a.bin`);
    await rowOf(page, '102 kB of 410 kB').waitFor();
    const blocked = await ann
      .at({ ...server, url: `http://127.0.0.1:${port}/` })
      .api.send('start', { id: (await newest(ann)).id });
    // The server sends one newline per second, so waiting for four takes longer than the proxy's timeout.
    const reply = await afterNewlines(blocked, 4);
    finishAll(site);
    expect(await reply.json()).toMatchObject({ status: 'done', mode: 'immediate' });
    await rowOf(page, 'Done').waitFor();

    await downloadNow(page, `${site.url}/b.bin`);
    await rowOf(page, '102 kB of 410 kB').waitFor();
    await page.goto('about:blank');
    expect(endOf(await ann.ended((await newest(ann)).id))).toBe('cancelled tab_closed');
  },
);

test.for(
  sample([
    ['strips', '', '/'],
    ['passes on', '/dl', ''],
  ]),
)('the page works under a sub-path with HTTPS when the proxy %s the prefix', async ([, basePath, slash]) => {
  const { server } = await startProgram({ TOWLINE_REDIS_URL: (await startRedis()).url, TOWLINE_BASE_PATH: basePath });
  const [port, site, { certPath, keyPath }] = [
    await freePort(),
    await startSite((visit) => visit.file(FILE)),
    await makeCertificate(),
  ];
  await startNginx(
    port,
    `server { listen 127.0.0.1:${port} ssl; ssl_certificate ${certPath}; ssl_certificate_key ${keyPath};
       location /dl/ { proxy_pass ${new URL(server.url).origin}${slash}; proxy_http_version 1.1;
         proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection $http_connection; } }`,
  );
  const { page, context } = await openPage({ ignoreHTTPSErrors: true });
  const pushed = page.waitForEvent('websocket').then((socket) => socket.waitForEvent('framereceived'));
  await signIn(page, `https://towline.test:${port}/dl`);
  await downloadNow(page, `${site.url}/a.bin`);
  const [saved] = await Promise.all([page.waitForEvent('download'), button(page, 'Save: a.bin').click()]);
  expect(saved.url()).toContain('/dl/api/files');
  expect((await pushed).payload).toContain('a.bin');
  expect(await context.cookies()).toMatchObject([{ secure: true, httpOnly: true, path: '/dl/api' }]);
});
