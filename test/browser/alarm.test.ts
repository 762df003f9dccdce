import { expect, test } from 'vitest';
import { at, DAILY, startAt } from '../scenarios/setup.ts';
import { button, dialogOf, openPage, signIn } from '../support/browser.ts';
import { startSite } from '../support/site.ts';

/** Lets a file that is expected by 06:00 on 2 June go missing, and signs in through the link in its alert. */
async function openAlarm(source, cron) {
  const now = at(2, '06:05');
  const world = await startAt(at(1, '12:00'), { TOWLINE_PUBLIC_URL: 'https://towline.example' });
  const { server, ann, skipTo, rest } = world;
  const [hook, bank] = [await world.channel('ops'), await world.partner('bank')];
  const site = await startSite((visit) => (site.isThere ? visit.file(Buffer.from('a,b\n')) : visit.reply(404)));
  const from =
    source === 'link' ? { url: `${site.url}/{date}.csv` } : { from: 'bank', pattern: '{date}.csv', settle: '0s' };
  await ann.call('addSchedule', { body: { name: 'fetch', ...DAILY, cron, folder: 'in', askEvery: '1h', ...from } });
  const feed = await ann.call('addFeed', {
    body: { name: 'sales', ...DAILY, folder: 'in', pattern: '*.csv', owner: 'Finance', grace: '0s' },
  });
  await skipTo(now);
  await rest();
  const { page } = await openPage();
  await page.clock.setSystemTime(now);
  await signIn(page, server.url + new URL(hook.messages('feed.missing')[0].url).hash);
  function provide(name) {
    site.isThere = true;
    bank.put(name, 'a,b\n');
  }
  return { ann, page, feed, provide };
}

test.for([
  ['link', 'ended the evening before', '0 22 * * *', '2027-06-01.csv', '1 run started.'],
  ['link', 'is still waiting', '30 5 * * *', '2027-06-02.csv', 'Backfill makes it check for missing files now.'],
  ['folder', 'is still waiting', '30 5 * * *', '2027-06-02.csv', 'Backfill makes it check for missing files now.'],
])("Backfill on an alarm's page fetches the file of a %s whose run %s", async ([source, , cron, name, message]) => {
  const { ann, page, provide } = await openAlarm(source, cron);
  provide(name);
  await button(page, 'Backfill: fetch').click();
  await button(dialogOf(page), 'Backfill').click();
  await page.getByText(message).waitFor();
  await expect.poll(() => ann.files()).toEqual([`in/${name}`]);
});

test("an alarm's page says when its expected file has been removed", async () => {
  const { ann, page, feed } = await openAlarm('link', '30 5 * * *');
  await button(page, 'Acknowledge: sales').waitFor();
  await ann.call('removeFeed', { id: feed.id });
  await button(page, 'Acknowledge: sales').waitFor({ state: 'detached' });
  await page.getByText('This expected file was not found. It may have been removed').waitFor();
});
