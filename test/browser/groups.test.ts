import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  button,
  chooseAction,
  downloadNow,
  goTo,
  linkField,
  paste,
  rowOf,
  toggleFile,
} from '../support/browser.ts';
import { KiB, noise } from '../support/bytes.ts';
import { numbered, rssOf, serveTree, startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { setUpWithRedis } from './page-setup.ts';

test('a pasted directory index downloads only the ticked files, and a repeat skips the files that already exist', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const { url } = await serveTree('nginx', {
    'data/a.csv': 'a',
    'data/b.txt': 'b',
    'data/2026/c.csv': 'c',
    'data/old/d.csv': 'd',
  });
  async function choose() {
    await downloadNow(page, `${url}/data/`);
    await dialog.getByText('4 files, 4 B, to My files/data. There is enough space').waitFor();
    await dialog.getByLabel('Filter').fill('*.csv');
    await toggleFile(dialog, 'old/');
  }
  await choose();
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(dialog, 'Download now').dblclick();
  await rowOf(page, /Done · 2.files/).waitFor();
  expect(ann.files()).toEqual(['data/2026/c.csv', 'data/a.csv']);
  expect(await page.getByRole('main').getByRole('listitem').count()).toBe(1);

  await choose();
  await button(dialog, 'Queue').click();
  await rowOf(page, /Nothing new · 2.already there/).waitFor();
  expect(ann.files()).toHaveLength(2);
});

test('a running list is shown as one row and in the page title, expands to show its failures, and is cancelled when its tab is left', async () => {
  const { ann, page } = await setUpWithRedis();
  const site = await startIndex(
    numbered(3, (n) => `f${n}`),
    (visit, path) => path.startsWith('slow') && visit.file(noise(99 * KiB), { fault: { at: KiB, kind: 'stall' } }),
  );
  const names = ['f0', 'f1', 'f2', 'missing', ...Object.keys(numbered(36, (n) => `slow${n}`))];
  await downloadNow(page, names.map((name) => `${site.url}/${name}`).join('\n'));
  await rowOf(page, /3.of 40.files.*1.failed/).waitFor();
  await expect.poll(() => page.title()).toBe('3 of 40 files · f0 and 39 more · Towline');
  await button(page, 'f0 and 39 more').click();
  const files = page.getByRole('list', { name: 'Files of f0' }).getByRole('listitem');
  await expect.poll(() => files.first().innerText()).toMatch(/missing[\s\S]*404/);
  expect(await accessibilityFaults(page)).toEqual([]);

  await button(page, 'Retry failed files: f0 and 39 more').click();
  await rowOf(page, /40.files.*1.failed/).waitFor({ state: 'detached' });
  const [{ id }] = (await ann.call('overview')).groups;
  await page.goto('about:blank');
  expect(await ann.groupEnded(id)).toMatchObject({ cancelReason: 'tab_closed', files: { done: 3, cancelled: 37 } });
});

test('the page asks whether a link with brackets is a range or a single file', async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const site = await startIndex({ 'p[1-2]': 'literal', p1: '1', p2: '2' });
  await downloadNow(page, `${site.url}/p[1-2]`);
  await button(dialog, 'Download as one file').click();
  await expect.poll(() => ann.files()).toEqual(['p[1-2]']);
  await expect.poll(() => linkField(page).inputValue()).toBe('');
  await downloadNow(page, `${site.url}/p[1-2]`);
  await button(dialog, 'Download now').click();
  await expect.poll(() => ann.files()).toEqual(['p1', 'p2', 'p[1-2]']);
  await expect.poll(() => linkField(page).inputValue()).toBe('');
});

test("a pasted podcast can be followed from its preview using the link's login, and its schedule can be edited", async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const episodes = [2, 1].map((n) => ({ guid: n, title: `Ep ${n}`, day: `2026-01-0${n}`, url: `/${n}.mp3` }));
  const site = await startIndex(
    { 'feed.xml': rssOf(episodes), '1.mp3': noise(KiB), '2.mp3': noise(KiB) },
    (visit) => !visit.headers.authorization && !visit.reply(401),
  );
  await paste(page, `http://me:pw@${site.host}/feed.xml`);
  await page.keyboard.press('Enter');
  await button(dialog, 'Follow').click();
  await dialog.getByLabel('On the first run, download').selectOption('1');
  await dialog.getByLabel('Number of files to keep').fill('5');
  await button(dialog, 'Follow').click();
  await expect.poll(() => ann.files()).toEqual(['Harbour Talk/2026-01-02 Ep 2.mp3']);

  await goTo(page, 'Schedules');
  await chooseAction(page, 'Harbour Talk', 'Edit');
  await dialog.getByLabel('Name', { exact: true }).fill('Talk');
  await button(dialog, 'Save').click();
  await expect
    .poll(async () => (await ann.call('listSchedules')).items)
    .toMatchObject([{ name: 'Talk', follow: true, firstRun: 1, keepLast: 5 }]);
});

fullMatrixTest("a connection's folder can be fetched from the Browse dialog", async () => {
  const { ann, page, dialog } = await setUpWithRedis();
  const partner = await PARTNERS.folder();
  await ann.call('addConnection', { body: { name: 'nas', ...partner.settings() } });
  await partner.put('x/a.csv', 'a');
  await goTo(page, 'Connections');
  await page.reload();
  await button(page, 'Browse: nas').click();
  await button(dialog, 'Copy files from this folder').click();
  await dialog.getByLabel('After the transfer').selectOption('delete');
  await button(dialog, 'Queue').click();
  await expect.poll(() => [ann.files(), partner.files()]).toEqual([['nas/x/a.csv'], []]);
});

fullMatrixTest(
  'a filter also applies to files that the preview missed, and Follow keeps the selection and options',
  async () => {
    const { ann, page, dialog } = await setUpWithRedis();
    const files = { 'd/a.csv': 'a', 'd/Old, stuff/b.csv': 'b', 'd/s/c.iso': 'c' };
    const site = await startIndex(files, (visit, path) => path === 'd/s/' && site.isBusy && !visit.reply(403));
    async function choose() {
      site.isBusy = true;
      await downloadNow(page, `${site.url}/d/`);
      await dialog.getByText('could not be listed').first().waitFor();
      site.isBusy = false;
      await page.keyboard.type('*.csv');
    }
    await choose();
    await button(dialog, 'Queue').click();
    await dialog.waitFor({ state: 'detached' });
    expect(await button(page, 'Choose files: d').count()).toBe(0);
    await rowOf(page, /Done · 2.files/).waitFor();

    await choose();
    await toggleFile(dialog, 'Old, stuff/');
    await dialog.getByLabel('Folder', { exact: true }).fill('followed');
    await dialog.getByLabel('If a file has changed').selectOption('replace');
    await button(dialog, 'Follow').click();
    await button(dialog, 'Follow').click();
    await expect.poll(() => ann.files()).toEqual(['d/Old, stuff/b.csv', 'd/a.csv', 'followed/a.csv']);
    expect((await ann.call('listSchedules')).items).toMatchObject([
      { include: ['*.[cC][sS][vV]'], exclude: ['/Old\\, stuff/'], ifExists: 'replace' },
    ]);
  },
);
