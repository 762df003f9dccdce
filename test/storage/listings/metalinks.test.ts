import { expect, test } from 'vitest';
import { listingOf } from '../../support/listing-of.ts';

const HASH = 'ab'.repeat(32);
const file = (name, inside = `<size>9</size><url>https://a.test/${name}</url>`) =>
  `<file name="${name}">${inside}</file>`;
const list = (text) => listingOf('https://a.test/set.meta4', { '/set.meta4': text });

test('a size is exact only if the Metalink gives a number', async () => {
  const sized = (size) => file('a', `${size}<url>https://a.test/a</url>`);
  const sizes = ['<size> 9999 </size>', '<size>0</size>', '<size></size>', '<size>1 MB</size>', ''];
  const { files } = await list(`<metalink>${sizes.map(sized).join('')}</metalink>`);
  expect(files.map(({ size, isSizeExact }) => isSizeExact && size)).toEqual([9999, 0, false, false, false]);
});

test('the hash and the best link are found among thousands of pieces and mirrors', async () => {
  const pieces = `<pieces type="sha-256">${`<hash>${'0'.repeat(64)}</hash>`.repeat(3000)}</pieces>`;
  const mirrors = '<url priority="9">https://slow.test/a</url>'.repeat(3000);
  const rest = `<url priority="1">https://best.test/a</url><hash type="sha-256">${HASH}</hash><size>7</size>`;
  const { files, links } = await list(`<metalink>${file('a', pieces + mirrors + rest)}</metalink>`);
  expect(files).toMatchObject([{ key: `a ${HASH}`, size: 7, checksums: [{ hex: HASH }] }]);
  expect([links, files[0].source.mirrors.length]).toEqual([['https://best.test/a'], 16]);
});

test('a Metalink that is truncated at any position is reported as incomplete', async () => {
  const whole = `<metalink>${file('a')}<!-- b -->${file('b')}</metalink>`;
  for (let length = '<metalink'.length; length < whole.length - 1; length++)
    expect((await list(whole.slice(0, length))).problem, whole.slice(0, length)).toContain('listing is incomplete');
});

test.each([
  [file('b', '<metaurl mediatype="torrent">https://a.test/b.torrent</metaurl>'), 'no HTTP or FTP link'],
  [file('b'.repeat(5000)), 'too long'],
  [(file('b') + file('c')).replace(/<\/file><file.*?>/, ''), 'XML is malformed'],
  [file('b').replace(/<file.*?>/, ''), 'XML is malformed'],
  [file('b', '<![CDATA[') + file('c', '<![CDATA[]]><url>https://a.test/c</url>'), 'XML is malformed'],
])('an unusable file entry makes the listing incomplete, case %#', async (other, reason) => {
  const { paths, problem } = await list(`<metalink><publisher><url>/</url></publisher>${other}${file('a')}</metalink>`);
  expect([paths, problem]).toEqual([['a'], expect.stringContaining(reason)]);
});
