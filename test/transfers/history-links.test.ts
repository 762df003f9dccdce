import { inBatches } from '@towline/shared';
import { expect, test } from 'vitest';
import { indexNextBatch } from '../../server/src/db/search-index.ts';
import { searchTextOf } from '../../server/src/db/search-text.ts';
import { transferRow } from '../support/rows.ts';
import { startInProcess } from '../support/towline.ts';

const LONG = `https://example.com/${'日本語'.repeat(12)}`;

/** Each entry is a downloaded link, followed by other spellings of that link. */
const LINKS = [
  ['https://example.com/annual%20report%201.pdf?size=500', 'https://example.com/annual report 1.pdf?size=500#page=2'],
  ['https://example.com/annual%20report%2011.pdf', '<HTTPS://ann:secret@EXAMPLE.com:443/annual%20report%2011.pdf#top>'],
  ['https://bücher.example/Gr%C3%BC%C3%9Fe.pdf', 'bücher.example/Grüße.pdf', 'gr%c3%bc%c3%9fe'],
  ['https://example.com/c++.zip?q=a+b', 'https://example.com/c%2B%2B.zip?q=a%20b'],
  ['https://example.com/get?name=x%20y&to=%2Fz', 'https://example.com/get?name=x+y&to=/z'],
  ['https://example.com/100%2520sure%23two.txt', 'https://example.com/100%20sure#two.txt'],
  ['https://example.com/%E9t%E9-50%.txt'],
  [`${LONG}/part-1.mp3`, new URL(`${LONG}/part-1.mp3`).href],
  [`https://example.com/s?sig=${'a1%2F'.repeat(2000)}x`],
  [`https://example.com/s?sig=${'a1%2F'.repeat(2000)}y`],
  [`${LONG}/part-2.mp3`, `${LONG}/part-2.mp3#t=5`],
];

test('search finds a link in any spelling, before and after it is indexed', async () => {
  const { server, ann } = await startInProcess();
  const rows = Array.from({ length: 5100 }, (_, number) => transferRow(ann, number));
  for (const [number, [link]] of LINKS.entries()) {
    const url = new URL(link).href;
    Object.assign(rows[number], { url, search_text: searchTextOf({ ...rows[number], url }) });
  }
  async function checkAll() {
    for (const [number, spellings] of LINKS.entries())
      for (const search of spellings) {
        const { items } = await ann.call('list', { query: { search } });
        expect.soft([search, items.map(({ id }) => id)]).toEqual([search, [`seed-${number}`]]);
      }
    expect((await ann.call('list', { query: { search: 'annual%20report' } })).total).toBe(2);
  }
  await server.withDatabase(async (database) => {
    for (const some of inBatches(rows, 250))
      await database.write((sql) => sql.insertInto('transfers').values(some).execute());
    await checkAll();
    while (await indexNextBatch(database));
    await checkAll();
  });
});
