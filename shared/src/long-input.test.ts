// At these sizes, a reader that takes quadratic time would run for many times the test's time-out.
import { expect, test } from 'vitest';
import { readChecksums } from './checksum.ts';
import { readHeaders } from './curl-command.ts';
import { readLink } from './link.ts';
import { readLinkList } from './link-list.ts';
import { linkInLine } from './list-line.ts';

const LINK = 'http://example.com/a.zip';
const MILLION = 1_000_000;

test.each([
  ['blanks before a link', `${' '.repeat(MILLION)}x`, 0],
  ['comments under a long line', `${' '.repeat(MILLION)}x\n${'#\n'.repeat(MILLION)}`, 0],
  ['a wide table', `url${',x'.repeat(2 * MILLION)}\n${`${LINK}\n`.repeat(10_000)}`, 1],
  ['a command of many words', `curl ${LINK}${' -s'.repeat(2 * MILLION)}`, 0],
])('a list with %s is read', (_name, text, requests) => {
  expect(readLinkList(text).requests).toHaveLength(requests);
});

test.each([' ', '/', ',', '/a.a,', '[http:'])('a line that repeats "%s" is read', (unit) => {
  expect(linkInLine(`http://example.com/${unit.repeat(MILLION)}=x y`)).toMatch(/=x y$/);
});

test('headers are refused at the first one too many', () => {
  expect(() => readHeaders(Array.from({ length: MILLION }, (_, index) => `h${index}: 1`))).toThrow('At most 64');
});

test('a host that is too long for DNS is not turned into Punycode', () => {
  const host = Array.from({ length: 16_000 }, (_, index) => String.fromCodePoint(0x4e00 + index)).join('');
  for (const start of ['http://', 'http:\\\\me@', 'ht\ttp:'])
    expect(() => readLink(`${start}${host}/`)).toThrow('not a link');
  expect(readLink(`http://bücher.example/${host.slice(0, 3000)}`).host).toBe('xn--bcher-kva.example');
});

test('a link is also measured as it is sent', () => {
  expect(() => readLink(`${LINK}?${'漢'.repeat(4000)}`)).toThrow('limit of 32,768');
});

test('a list of wrong checksums reports its first', () => {
  expect(() => readChecksums(`${'a'.repeat(33)}\n${`${'a'.repeat(34)}\n`.repeat(100_000)}`)).toThrow('33 hex digits');
});
