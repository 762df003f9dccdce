import { expect, test } from 'vitest';
import { originOf, readLink } from './link.ts';

const CLEAN = 'https://example.com/a.zip';

test.for([
  `  ${CLEAN}\r\n`,
  `\ufeff${CLEAN}\u200b`,
  `<${CLEAN}>`,
  `"${CLEAN}",`,
  `“${CLEAN}”`,
  `(${CLEAN})`,
  `[the file](${CLEAN})`,
  'HTTPS://Example.COM:443/a.zip#top',
  'example.com/a.zip',
  'https://example.com/a\n.zip',
])('the pasted text %j is normalized to the plain link', (pasted) => {
  expect(readLink(pasted).href).toBe(CLEAN);
});

test.for([
  ['192.168.1.5/a', 'http://192.168.1.5/a'],
  ['FTPS://Bücher.Example:21/a b', 'ftps://xn--bcher-kva.example:21/a%20b'],
  ['nas:8080/a', 'http://nas:8080/a'],
  ['https://example.com/my file (1).zip', 'https://example.com/my%20file%20(1).zip'],
  ['https://example.com/a?x=1&amp;y=2', 'https://example.com/a?x=1&y=2'],
  ['https://archive.test/web/https://example.com/a', 'https://archive.test/web/https://example.com/a'],
])('%s is read as %s', ([pasted, link]) => {
  expect(readLink(pasted).href).toBe(link);
});

test.for([
  ['', /Paste a link/],
  ['ftps:///a', /not a link/],
  [`${CLEAN} ftp://example.com/b`, /more than one link/],
  ['report.pdf', /not a link/],
  ['magnet:?xt=urn:btih:0', /does not download torrents/],
  ['javascript:alert(1)', /begin with http/],
  [`${CLEAN} ${CLEAN}`, /more than one link/],
])('%j is rejected with a reason', ([pasted, reason]) => {
  expect(() => readLink(pasted)).toThrow(reason);
});

test('the origin of a link is normalized, including for FTPS', () => {
  const sites = ['ftps://A.test:990/a', 'ftps://u@a.test/b', 'ftp://a.test:21/'].map((link) =>
    originOf(readLink(link)),
  );
  expect(sites).toEqual(['ftps://a.test', 'ftps://a.test', 'ftp://a.test']);
});
