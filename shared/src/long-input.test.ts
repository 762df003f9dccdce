// At these sizes, a parser that takes quadratic time would exceed the test timeout many times over.
import { expect, test } from 'vitest';
import { readChecksums } from './checksum.ts';
import { readLink } from './link.ts';
import { readLinkList } from './link-list.ts';
import { extractLinkFromLine } from './list-line.ts';
import { readHeaders } from './request-parts.ts';

const LINK = 'http://example.com/a.zip';
const MILLION = 1_000_000;

test.each([
  ['a long run of leading spaces', `${' '.repeat(MILLION)}x`, 0],
  ['comments under a long line', `${' '.repeat(MILLION)}x\n${'#\n'.repeat(MILLION)}`, 0],
  ['a wide table', `url${',x'.repeat(2 * MILLION)}\n${`${LINK}\n`.repeat(10_000)}`, 1],
  ['an unclosed quote', `url,note\n${LINK},"${'x\n'.repeat(5000)}${' '.repeat(MILLION)}`, 0],
  ['quotes that close and reopen on every line', `url,note\n${'a","b\n'.repeat(9000)}${'x'.repeat(MILLION)}`, 0],
  ['a cell of quotes', `url,note\n${LINK},"${'""'.repeat(3 * MILLION)}"`, 1],
  ['a cell of separators', `n\turl\n1\t${LINK}${'; '.repeat(MILLION)}x`, 0],
  ['a cell of joined links', `n\turl\n1\t${LINK}?${`,${LINK}`.repeat(100_000)}`, 0],
  ['comments that could be headers', `${'#a,b\n'.repeat(MILLION / 10)}${LINK}`, 1],
  ['columns that all hold links', `${'a,'.repeat(MILLION)}\n${'a.bc/,'.repeat(MILLION / 10)}`, 0],
  ['words that look like host names', `${'a.b-'.repeat(MILLION)}\n${'a.a.a ['.repeat(MILLION / 10)}`, 0],
  ['comment lines joined by quotes', '#","\n'.repeat(50_000), 0],
  ['option lines joined by quotes', `url,n\n${LINK},x\n${LINK}\n${' a=",b,"c\n'.repeat(50_000)}`, 1],
  [
    'rows that quotes would join under another separator',
    `url;n\n${'a;",b,"c\n'.repeat(9000)}${'x'.repeat(MILLION)}`,
    0,
  ],
  ['a long folder for many links', `url\tdir\n${`${LINK};`.repeat(9000)}\t${'a'.repeat(MILLION)}`, 0],
  ['a long checksum link for many links', `url\tmd5\n${`${LINK};`.repeat(9000)}\t${LINK}${'a'.repeat(16_000)}`, 0],
  ['a command of many words', `curl ${LINK}${' -s'.repeat(2 * MILLION)}`, 0],
])('a list with %s is read without timing out', (_name, text, requests) => {
  expect(readLinkList(text).requests).toHaveLength(requests);
});

test.each([' ', '/', ',', '/a.a,', '[http:'])(
  'a line that repeats "%s" a million times is read without timing out',
  (unit) => {
    expect(extractLinkFromLine(`http://example.com/${unit.repeat(MILLION)}=x y.zip`)).toMatch(/=x y.zip$/);
  },
);

test('a million headers are rejected as soon as the limit is exceeded', () => {
  expect(() => readHeaders(Array.from({ length: MILLION }, (_, index) => `h${index}: 1`))).toThrow('At most 64');
});

test('a host that is too long for DNS is rejected without being converted to Punycode', () => {
  const host = Array.from({ length: 16_000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join('');
  for (const start of ['http://', 'http:\\\\me@', 'ht\ttp:'])
    expect(() => readLink(`${start}${host}/`)).toThrow('not a link');
  expect(readLink(`http://bücher.example/${host.slice(0, 3000)}`).host).toBe('xn--bcher-kva.example');
});

test('a link is rejected if it exceeds the length limit after percent-encoding', () => {
  expect(() => readLink(`${LINK}?${'漢'.repeat(4000)}`)).toThrow('limit of 32,768');
});

test('a long list of invalid checksums reports the first error', () => {
  expect(() => readChecksums(`${'a'.repeat(33)}\n${`${'a'.repeat(34)}\n`.repeat(100_000)}`)).toThrow('33 hex digits');
});

test('a checksum wrapped over 200,000 lines is rejected with its total length', () => {
  expect(() => readChecksums(`a.zip: ${'0123ABCD\n'.repeat(200_000)}`)).toThrow('1600000 hex digits');
});
