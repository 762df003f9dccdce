import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf, filesBelow } from '../support/account.ts';
import { hashOf, KiB } from '../support/bytes.ts';
import { openInFirefox, pasteInFirefox } from '../support/firefox.ts';
import { startRedis } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startProgram } from '../support/towline.ts';
import { FILE, sendQuarterThenStall } from './page-setup.ts';

/** Opens Firefox with one immediate download that has stalled at a quarter of its size. */
async function openWithStalledDownload() {
  const redis = await startRedis();
  const { server, ann } = await startProgram({ TOWLINE_REDIS_URL: redis.url });
  const [site, opened] = [await startSite(sendQuarterThenStall), await openInFirefox(server.url)];
  async function download(name) {
    await pasteInFirefox(opened.page, `${site.url}/${name}`);
    await opened.page.keyboard.press('Enter');
    await opened.shows('102\u00a0kB of 410\u00a0kB');
    return (await ann.call('list', { query: {} })).items[0].id;
  }
  return { ...opened, redis, server, ann, site, download, id: await download('film.mkv') };
}

test('a hidden tab keeps its download alive for longer than a lease, and saving a file does not cancel another download', async () => {
  const { page, blank, downloads, shows, redis, ann, site, download, id } = await openWithStalledDownload();
  await blank.bringToFront();
  await until('the tab to be hidden', () => page.evaluate(() => document.hidden));
  // The lease would expire during this loop if no heartbeat arrived between iterations.
  for (let round = 0; round < 3; round += 1) {
    await redis.ageHeartbeats(4000);
    await redis.nextHeartbeat();
  }
  site.visits[0].response.end(FILE.subarray(100 * KiB));
  expect(await ann.ended(id)).toMatchObject({ status: 'done', mode: 'immediate' });

  await page.bringToFront();
  await shows('Done');
  await page.click('h1');
  const other = await download('second.mkv');
  await page.click('[aria-label="Save: film.mkv"]');
  await expect.poll(() => filesBelow(downloads)).toEqual(['film.mkv']);
  await expect.poll(() => hashOf(readFileSync(join(downloads, 'film.mkv')))).toBe(hashOf(FILE));
  await redis.nextHeartbeat();
  expect(await ann.get(other)).toMatchObject({ status: 'running', mode: 'immediate' });
});

test('reloading or leaving the page cancels with a beacon, and closing the tab cancels with a beacon or by lease expiry', async () => {
  const { page, shows, server, ann, site, download, id } = await openWithStalledDownload();
  await page.reload();
  expect(endOf(await ann.ended(id))).toBe('cancelled tab_closed');

  // On a busy machine, Firefox may end a closed tab's process before the beacon is sent.
  for (const [leave, end] of [
    [() => page.goto('about:blank'), /^cancelled tab_closed/],
    [() => page.close(), /^cancelled (tab_closed|lease_expired)/],
  ]) {
    await ann.call('clearHistory');
    await page.goto(server.url);
    await shows('Download now');
    const next = await download('again.mkv');
    await leave();
    expect(endOf(await ann.ended(next))).toMatch(end);
  }
  await expect.poll(() => site.open).toBe(0);
});
