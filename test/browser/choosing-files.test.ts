import { expect, test } from 'vitest';
import { accessibilityFaults, button, downloadNow, linkField, rowOf, toggleFile } from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { rssOf, startIndex } from '../support/indexes.ts';
import { fullMatrixTest, sample } from '../support/matrix.ts';
import { setUpWithRedis } from './page-setup.ts';

async function podcastOf(titles) {
  const site = await startIndex({}, (visit, path) => path.endsWith('.mp3') && (visit.file(noise(KiB)) ?? true));
  site.publish = (all) => {
    const episodes = all.map((title, n) => ({ guid: n, title, day: Date.UTC(2020, 0, n + 1), url: `/${n}.mp3` }));
    site.files['feed.xml'] = rssOf(episodes.toReversed());
  };
  site.publish(titles);
  return site;
}

const titlesIn = (ann) => ann.files().map((path) => /\d (.*)\.mp3/.exec(path)[1]);
const firstRunEnded = (ann) =>
  expect.poll(async () => (await ann.call('listSchedules')).items[0]?.lastRun?.state).toBe('done');

fullMatrixTest(
  "a folder that cannot be listed is shown in the preview and on the group's row, and the partial result can be accepted",
  async () => {
    const { ann, page, dialog } = await setUpWithRedis();
    const site = await startIndex(
      { 'd/a.csv': 'a', 'd/b.csv': 'b', 'd/locked/c.csv': 'c' },
      (visit, path) => path === 'd/locked/' && !visit.reply(403),
    );
    await downloadNow(page, `${site.url}/d/`);
    await dialog.getByText('1 left out').click();
    await expect.poll(() => dialog.getByRole('list', { name: 'Left out' }).innerText()).toMatch(/locked\/[\s\S]*403/);
    expect(await accessibilityFaults(page)).toEqual([]);
    await button(dialog, 'Queue').click();

    await rowOf(page, /Failed · 2.of 2.files saved · 1.left out/).waitFor();
    await button(page, 'Accept as incomplete: d').click();
    await rowOf(page, /Done · 2.files · 1.left out/).waitFor();
    expect(await button(page, 'Accept as incomplete: d').count()).toBe(0);
    await button(page, 'd').click();
    await expect.poll(() => page.getByRole('list', { name: 'Left out' }).innerText()).toMatch(/locked\/[\s\S]*403/);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(ann.files()).toEqual(['d/a.csv', 'd/b.csv']);
  },
);

test("choosing files from a transfer's detail dialog closes that dialog", async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const site = await startIndex({ 'd/a.csv': 'a', 'd/b.csv': 'b' });
  const { id } = await ann.download(`${site.url}/d/`, { offerChoice: true });
  await page.goto(`${ann.server.url}#/?transfer=${id}`);
  await button(dialog, 'Choose files: d').click();
  await button(dialog, 'Queue').click();
  await expect.poll(() => page.getByRole('dialog').count()).toBe(0);
  await rowOf(page, /Done · 2.files/).waitFor();
});

fullMatrixTest('ticked files stay ticked when the filter changes', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const site = await podcastOf(['Tides', 'Tides again', 'Ropes', 'Knots']);
  await downloadNow(page, `${site.url}/feed.xml`);
  await dialog.getByLabel('Filter').fill('tides');
  await toggleFile(dialog, /again/);
  await dialog.getByLabel('Filter').fill('ropes');
  await toggleFile(dialog, /Ropes/);
  await dialog.getByText('The filter hides 1 selected file.').waitFor();
  await button(dialog, 'Queue').click();
  await rowOf(page, /Done · 2.files/).waitFor();
  expect(titlesIn(ann)).toEqual(['Tides', 'Ropes']);
});

test('Follow fetches the 2 ticked episodes out of 60, and an episode that was published after the preview', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const titles = Array.from({ length: 60 }, (_, n) => `Ep ${n}`);
  const site = await podcastOf(titles);
  await downloadNow(page, `${site.url}/feed.xml`);
  await dialog.getByText('All', { exact: true }).click();
  await dialog.getByLabel('Filter').fill('ep 3.');
  await toggleFile(dialog, /Ep 3\./);
  await dialog.getByLabel('Filter').fill('ep 40');
  await toggleFile(dialog, /Ep 40\./);
  site.publish([...titles, 'New']);
  await button(dialog, 'Follow').click();
  await dialog.getByText('first run downloads 2 selected files').waitFor();
  await dialog.getByLabel('Number of files to keep').fill('5');
  await button(dialog, 'Follow').click();
  await firstRunEnded(ann);
  expect(titlesIn(ann)).toEqual(['Ep 3', 'Ep 40', 'New']);
});

fullMatrixTest('Follow with a filter fetches only the files that the filter showed', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const site = await podcastOf(['What now', 'Ropes', 'So WHAT']);
  await downloadNow(page, `${site.url}/feed.xml`);
  await dialog.getByLabel('Filter').fill('what');
  await button(dialog, 'Follow').click();
  await button(dialog, 'Follow').click();
  await firstRunEnded(ann);
  expect(titlesIn(ann)).toEqual(['What now', 'So WHAT']);
});

test('a podcast lists its newest episode first, and Follow starts with the latest three', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const site = await podcastOf(['One', 'Two', 'Three', 'Four', 'Five']);
  await downloadNow(page, `${site.url}/feed.xml`);
  expect(await dialog.getByRole('row').first().innerText()).toContain('Five');
  await button(dialog, 'Follow').click();
  await button(dialog, 'Follow').click();
  await firstRunEnded(ann);
  expect(titlesIn(ann)).toEqual(['Three', 'Four', 'Five']);
  await rowOf(page, /Done · 3.new files/).waitFor();
  expect(await ann.count('failed')).toBe(0);
});

test.for(sample([['Queue'], ['Follow', 'Follow']]))(
  'a pasted list becomes Done once its folder link is handled with %s',
  async (presses) => {
    const { ann, page, dialog } = await setUpWithRedis();
    const site = await startIndex({ 'one.txt': '1', 'two.txt': '2', 'd/a.csv': 'a' });
    await downloadNow(page, ['one.txt', 'd/', 'two.txt'].map((path) => `${site.url}/${path}`).join('\n'));
    await rowOf(page, /Failed · 2.of 3.files/).waitFor();
    await button(page, 'one.txt and 2 more').click();
    await button(page, 'Choose files: d').click();
    for (const label of presses) await button(dialog, label).click();
    await expect.poll(() => ann.files()).toEqual(['d/a.csv', 'one.txt', 'two.txt']);
    await rowOf(page, /one.txt and 2 more.*Done · 2.files/).waitFor();
    await expect.poll(() => rowOf(page, /Failed/).count()).toBe(0);
  },
);

fullMatrixTest(
  'the checksum under Options verifies a link range, and Follow warns that it cannot use the checksum',
  async () => {
    const { ann, page, dialog } = await setUpWithRedis();
    const site = await startIndex({ p1: '1', p2: 'damaged' });
    await linkField(page).fill(`${site.url}/p[1-2]`);
    await button(page, 'Options').click();
    await page.getByLabel('Checksum').fill(`${hashOf('1')}  p1\n${hashOf('2')}  p2`);
    await button(page, 'Download now').click();
    await button(dialog, 'Follow').click();
    await dialog.getByText('cannot use the checksum').waitFor();
    await button(dialog, 'Cancel').click();
    await button(dialog, 'Queue').click();
    await rowOf(page, /Failed · 1.of 2.files/).waitFor();
    expect(ann.files()).toEqual(['p1']);
  },
);
