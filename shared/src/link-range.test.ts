import { expect, test } from 'vitest';
import { readLinkRange } from './link-range.ts';

test.each([
  ['http://x/[8-10]', ['8', '9', '10']],
  ['http://x/[008-10]', ['008', '009', '010']],
  ['http://x/[A-E:2][0-1]', ['A0', 'A1', 'C0', 'C1', 'E0', 'E1']],
  ['http://x/[2-1] [7-7]', ['[2-1] 7']],
])('%s expands to %j', (link, names) => {
  const range = readLinkRange(link);
  expect(Array.from({ length: range.count }, (_, n) => range.at(n).link.slice('http://x/'.length))).toEqual(names);
});

test.each([
  'http://[::1]/a',
  'http://x/[2020]',
  'http://x/[a-Z]',
  'http://x/[3-1]',
  'http://x/[1-2:0]',
  'http://x/?a[]=1',
  'http://x/Hits [1990-1999]/',
])('%s is not treated as a range', (link) => expect(readLinkRange(link)).toBeNull());
