import { rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  button,
  chooseAction,
  errorBeside,
  fillIn,
  goTo,
  hasFocus,
  rowOf,
} from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { transferRow } from '../support/rows.ts';
import { FILE, setUp } from './page-setup.ts';

async function save(page, name) {
  const saving = page.waitForEvent('download');
  await button(page, `Save: ${name}`).click();
  const saved = await saving;
  return [saved.suggestedFilename(), hashOf(await buffer(await saved.createReadStream()))];
}

test("a transfer's row follows its file through a rename and a move, and Save never returns a different file", async () => {
  const { page, dialog, ann, site } = await setUp();
  await ann.download(`${site.url}/a.bin`);
  await goTo(page, 'Files');
  await chooseAction(page, 'a.bin', 'Rename');
  await page.keyboard.type('film\n');
  await chooseAction(page, 'film.bin', 'Move');
  await fillIn(dialog, { 'New subfolder (optional)': 'seen' }, 'Move here');
  await rowOf(page, 'seen').waitFor();
  ann.write('a.bin', 'another file');
  await goTo(page, 'Downloads');
  await rowOf(page, 'to My files/seen').waitFor();
  expect(await save(page, 'film.bin')).toEqual(['film.bin', hashOf(FILE)]);

  rmSync(join(ann.home, 'seen/film.bin'));
  ann.write('seen/film.bin', noise(FILE.length, 'of the same size'));
  await button(page, 'Save: film.bin').click();
  await rowOf(page, 'The file has been deleted').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Download again: film.bin').click();
  expect(await save(page, 'film (1).bin')).toEqual(['film (1).bin', hashOf(FILE)]);
});

fullMatrixTest('a group that failed on the quota links to Files', async () => {
  const { page, ann, site } = await setUp();
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes: 500_000 } });
  await ann.call('addGroup', { body: { url: `${site.url}/part[1-3].bin` } });
  await rowOf(page, '1 of 3 files').getByRole('link', { name: 'Free up space' }).click();
  expect(new URL(page.url()).hash).toBe('#/files');
});

fullMatrixTest('bytes kept for a retry are shown next to the quota, and can be discarded', async () => {
  const { page, dialog, ann, site } = await setUp((visit) =>
    visit.number > 1 && visit.path === '/expired.bin'
      ? visit.reply(403)
      : visit.file(FILE, { fault: visit.number === 1 && { at: 300 * KiB, kind: 'cut' } }),
  );
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes: 500_000 } });
  await ann.download(`${site.url}/expired.bin`);
  const { id } = await ann.download(`${site.url}/wanted.bin`);
  await rowOf(page, 'Stopped transfers keep 307 kB').getByRole('link', { name: 'Free up space' }).click();
  await page.getByText('0 B used of 500 kB · 307 kB kept for retries · 193 kB free').waitFor();
  await button(page, '307 kB kept for retries').click();
  await dialog.getByLabel('expired.bin').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Delete selected').click();
  await page.getByText('0 B used of 500 kB · 500 kB free').waitFor();
  await ann.call('retry', { id, body: {} });
  await page.getByText('410 kB used of 500 kB').waitFor();
});

fullMatrixTest(
  '3,000 files can be counted, sorted, searched, moved and deleted, and the "Saved as" link focuses its file',
  async () => {
    const { page, dialog, ann, site } = await setUp();
    for (let number = 1; number < 3000; number += 1) ann.write(`pods/ep${number}.mp3`, 'x');
    utimesSync(join(ann.home, 'pods/ep77.mp3'), 1e9, 1e9);
    await ann.download(`${site.url}/ep2500b.mp3`, { folder: 'pods' });
    await page.getByRole('link', { name: 'ep2500b.mp3', exact: true }).click();
    await dialog.getByRole('link', { name: 'pods/ep2500b.mp3' }).click();
    await expect.poll(() => hasFocus(button(page, 'Save: ep2500b.mp3'))).toBe(true);
    await page.getByText('3,000 items').waitFor();

    const first = () => rowOf(page, 'mp3').first().innerText();
    await page.getByLabel('Sort by').selectOption('Oldest first');
    await expect.poll(first).toContain('ep77.mp3');
    await page.getByLabel('Sort by').selectOption('Largest first');
    await expect.poll(first).toContain('ep2500b.mp3');

    await button(page, 'My files').click();
    await page.getByLabel('Search').fill('EP 2500');
    await page.getByText('2 found').waitFor();
    await page.getByLabel('Select all on this page').check();
    expect(await accessibilityFaults(page)).toEqual([]);
    ann.write('keep/ep2500.mp3', 'here first');
    await button(page, 'Move the selected items').click();
    await button(dialog, 'My files').click();
    await button(dialog, 'keep').click();
    await button(dialog, 'Move here').click();
    await dialog.getByText('1 of 2 items were not changed. ep2500.mp3: A file or folder named').waitFor();
    await page.getByText('1 of 3 selected').waitFor();

    await page.goBack();
    await page.getByText('2,999 items').waitFor();
    await page.getByLabel('Select all on this page').check();
    await button(page, 'Select all 2,999').click();
    await page.getByText('2,999 of 2,999 selected').waitFor();
    await button(page, 'Delete the selected items').click();
    await button(dialog, 'Delete').click();
    await page.getByText('This folder is empty').waitFor();
    expect(ann.files()).toEqual(['keep/ep2500.mp3', 'keep/ep2500b.mp3']);
  },
);

test('a name that Files would hide is refused with an error next to the field', async () => {
  const { page, dialog } = await setUp();
  await goTo(page, 'Files');
  await button(page, 'New folder').click();
  await page.keyboard.type('.towline-mine\n');
  expect(await errorBeside(dialog.getByLabel('Name'))).toContain('A name cannot begin with ".towline-"');
});

test('the history filters by a date range, keeps its filters after Back, and shows new transfers', async () => {
  const { page, server, ann, site } = await setUp();
  const days = ['2026-03-01T23:59:00Z', '2026-03-02T00:00:00Z', '2026-03-04T23:59:00Z', '2026-03-05T00:00:00Z'];
  const rows = days.map((day, number) => transferRow(ann, number, { created_at: Date.parse(day) }));
  await server.withDatabase((database) => database.write((sql) => sql.insertInto('transfers').values(rows).execute()));
  await goTo(page, 'History');
  await page.getByLabel('Added from').fill('2026-03-02');
  await page.getByLabel('Added until').fill('2026-03-04');
  await page.getByLabel('Search').fill('episode');
  await page.waitForURL(/search=episode/);
  await goTo(page, 'Files');
  await page.goBack();
  await page.getByText('2 transfers').waitFor();
  expect(await page.getByLabel('Search').inputValue()).toBe('episode');

  await page.getByLabel('Added until').fill('');
  await page.getByText('3 transfers').waitFor();
  await ann.queue(`${site.url}/episode-new.mp3`);
  await rowOf(page, /episode-new.*Done/).waitFor();
});
