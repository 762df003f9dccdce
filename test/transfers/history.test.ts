import { inBatches } from '@towline/shared';
import { expect, test } from 'vitest';
import { candidatesFor, indexNextBatch } from '../../server/src/db/search-index.ts';
import { KiB, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { transferRow } from '../support/rows.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const DAY = 86_400_000;

async function withHistory() {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) =>
    visit.path.includes('gone')
      ? visit.reply(404)
      : visit.file(noise(10), {
          headers: { 'content-disposition': visit.path === '/get' ? 'attachment; filename=Annual.pdf' : null },
        }),
  );
  await ann.download(`${site.url}/%C3%9Cbersicht.txt`, { folder: 'Büro' });
  server.clock.skip(10 * DAY);
  for (const path of ['get', '100%25_done.txt', 'gone.txt']) await ann.download(`${site.url}/${path}`);
  const names = async (query) => (await ann.call('list', { query })).items.map(({ name }) => name);
  return { server, ann, names };
}

test('pages list transfers from newest to oldest', async () => {
  const { ann } = await withHistory();
  const first = await ann.call('list', { query: { limit: 3 } });
  const second = await ann.call('list', { query: { limit: 3, cursor: first.next } });
  expect([first.total, second.total, second.next]).toEqual([4, 4, null]);
  expect([...first.items, ...second.items].map(({ name }) => name)).toEqual([
    'gone.txt',
    '100%_done.txt',
    'Annual.pdf',
    'Übersicht.txt',
  ]);
});

test('a search ignores case and accents, treats wildcards literally, and combines with filters', async () => {
  const { server, names } = await withHistory();
  expect(await names({ search: 'UBERSICHT büro' })).toEqual(['Übersicht.txt']);
  expect(await names({ search: 'annual' })).toEqual(['Annual.pdf']);
  expect(await names({ search: '%' })).toEqual(['100%_done.txt']);
  expect(await names({ search: "' or 1=1 --" })).toEqual([]);
  expect(await names({ search: '.txt', status: 'failed,cancelled' })).toEqual(['gone.txt']);
  expect(await names({ before: new Date(server.clock.now() - DAY).toISOString() })).toEqual(['Übersicht.txt']);
});

test('history older than historyDays is deleted, but its files are kept', async () => {
  const { server, ann, names } = await withHistory();
  await ann.call('changeSettings', { body: { historyDays: 7 } });
  server.clock.skip(DAY);
  await expect.poll(() => names({})).toEqual(['gone.txt', '100%_done.txt', 'Annual.pdf']);
  expect(ann.files()).toContain('Büro/Übersicht.txt');
});

test("a transfer's speed is recorded", async () => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => visit.file(noise(400 * KiB), { rate: 400 * KiB }));
  const { speeds } = await ann.call('history', { id: (await ann.download(site.url)).id });
  const recorded = speeds.bytesPerSecond.reduce((sum, rate) => sum + (rate * speeds.stepMs) / 1000, 0);
  expect(recorded).toBeGreaterThan(150 * KiB);
  expect(recorded).toBeLessThanOrEqual(400 * KiB);
});

fullMatrixTest(
  'the search index returns the same results as a scan of a long history, and follows a rename and a removal',
  async () => {
    const { server, ann } = await startInProcess();
    const rows = Array.from({ length: 12_000 }, (_, number) => transferRow(ann, number));
    Object.assign(rows[7], { search_text: 'büro/"50%" 日本語.txt' });
    await server.withDatabase(async (database) => {
      for (const some of inBatches(rows, 250))
        await database.write((sql) => sql.insertInto('transfers').values(some).execute());
    });
    async function found(search, query = {}) {
      const first = await ann.call('list', { query: { search, limit: 50, ...query } });
      const second = first.next && (await ann.call('list', { query: { search, limit: 50, cursor: first.next } }));
      return [first.total, ...[first, second].flatMap((page) => page?.items.map(({ id }) => id) ?? [])];
    }
    const searches = ['episode-4242.', '42.mp3 shows/4', 'episode', '"50%"', '日本語', '99', 'nothing', 'ode-11 99.'];
    const before = await Promise.all(searches.map((search) => found(search)));
    expect(before.slice(0, 5).map(([total]) => total)).toEqual([1, 14, 11_999, 1, 1]);

    await server.withDatabase(async (database) => {
      while (await indexNextBatch(database));
      expect((await candidatesFor(database.read, [['episode-4242.']])).seqs.length).toBeLessThan(20);
      expect(await Promise.all(searches.map((search) => found(search)))).toEqual(before);
      await database.write((sql) =>
        sql.updateTable('transfers').set({ search_text: 'renamed' }).where('id', '=', 'seed-4242').execute(),
      );
    });
    await ann.call('forget', { id: 'seed-7' });
    expect([await found('renamed'), await found('episode-4242.'), await found('日本語')]).toEqual([
      [1, 'seed-4242'],
      [0],
      [0],
    ]);
    expect(await found('renamed', { status: 'failed' })).toEqual([0]);
    expect((await (await server.addUser('bob')).call('list', { query: { search: 'renamed' } })).total).toBe(0);
  },
);
