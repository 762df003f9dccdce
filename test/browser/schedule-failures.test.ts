import { expect, test } from 'vitest';
import { at } from '../scenarios/setup.ts';
import { startPodcast, startScheduling } from '../schedules/schedule-setup.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  dialogOf,
  goTo,
  openSignedIn,
  openTab,
  rowOf,
} from '../support/browser.ts';
import { anchors, sendPage } from '../support/indexes.ts';

async function openSchedules({ server }) {
  const { page } = await openSignedIn(server.url);
  await goTo(page, 'Schedules');
  return page;
}

test('a schedule still shows its failure while its next run is open, and the change of its source can be accepted', async () => {
  const [world, site] = [await startScheduling(), await startPodcast()];
  const { ann, add, clock, rest } = world;
  site.publish('one', '2026-01-01');
  const { run } = await add({ name: 'Talk', url: site.feed, follow: true, waitFor: '2h', keepLast: 5 });
  await run();
  site.answer = (visit) => sendPage(visit, anchors('/two.mp3'));
  for (const time of ['02:00', '03:00']) {
    clock.skipTo(at(1, time));
    await rest();
  }
  const page = await openSchedules(world);
  const row = rowOf(page, 'Talk');
  await row.getByText('Failed', { exact: true }).waitFor();
  await row.getByText('Nobody is notified').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await openTab(page, 'Overview');
  await page.getByText(/Schedule “Talk”: The run of .* failed\. The link now returns a web page/).waitFor();

  await goTo(page, 'Schedules');
  await button(page, 'Accept the change: Talk').click();
  await button(dialogOf(page), 'Accept').click();
  await row.getByText('Done', { exact: true }).waitFor();
  expect(ann.files()).toEqual(['2026-01-01 one.mp3', 'two.mp3']);
});

test('before saving, the form warns if another schedule deletes the same files or if there is no channel', async () => {
  const world = await startScheduling();
  await world.partner('bank');
  await world.add({ name: 'First', from: 'bank', afterFetch: 'delete' });
  await world.add({ name: 'Second', from: 'bank', afterFetch: 'delete', pattern: '*.csv', fromFolder: 'in' });
  const page = await openSchedules(world);
  await chooseAction(page, 'Second', 'Edit');
  const dialog = dialogOf(page);
  await dialog.getByText('You have no alert channel').waitFor();
  await dialog.getByLabel('Source folder').fill('');
  await dialog.getByText('also deleted or moved by the schedule "First"').waitFor();
  await button(dialog, 'Save').click();
  await rowOf(page, 'also deleted or moved by the schedule "Second"').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
});
