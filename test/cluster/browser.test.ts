import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { button, downloadNow, openSignedIn, rowOf } from '../support/browser.ts';
import { KiB, noise } from '../support/bytes.ts';
import { startBalancer } from '../support/nginx.ts';
import { startNodes, WEB, WORKER } from '../support/nodes.ts';
import { startPostgres } from '../support/postgres.ts';
import { startSite } from '../support/site.ts';

const FILE = noise(400 * KiB);

test('behind a load balancer, the page shows progress, cancels, survives a database outage, and cancels when it is left', async () => {
  const postgres = await startPostgres();
  const { nodes, anns } = await startNodes([WEB, WEB, WORKER], { TOWLINE_DATABASE_URL: postgres.url });
  const site = await startSite((visit) => visit.file(FILE, { fault: { at: 100 * KiB, kind: 'stall' } }));
  const { page } = await openSignedIn(await startBalancer(nodes.slice(0, 2)));
  async function begin(name) {
    await downloadNow(page, `${site.url}/${name}`);
    await rowOf(page, name).getByText('102 kB of 410 kB').waitFor();
  }

  await begin('first.mkv');
  await button(page, 'Cancel: first.mkv').click();
  await rowOf(page, 'first.mkv').getByText('Cancelled').waitFor();

  await begin('second.mkv');
  await postgres.stop();
  const notice = page.getByText("Towline's database is not responding");
  await notice.waitFor();
  site.visits[1].response.end(FILE.subarray(100 * KiB));
  await postgres.start();
  await rowOf(page, 'second.mkv').getByText('Done').waitFor();
  await notice.waitFor({ state: 'hidden' });

  await begin('third.mkv');
  const { id } = (await anns[0].call('list', { query: {} })).items[0];
  await page.goto('about:blank');
  expect([endOf(await anns[1].ended(id)), anns[0].files()]).toEqual(['cancelled tab_closed', ['second.mkv']]);
});
