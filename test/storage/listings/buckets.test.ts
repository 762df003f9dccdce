import { expect, test } from 'vitest';
import { listingOf } from '../../support/listing-of.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const KEYS = ['data/', 'data/a b+c&d.csv', 'data/q1/x.csv', 'data/q1/y/z', 'data/é #?%41.csv', 'other.csv'];

const objectOf = (key, size = key.endsWith('/') ? 0 : Buffer.byteLength(key)) =>
  `<Contents><Key>${key}</Key><LastModified>2026-03-01T10:00:00.000Z</LastModified><ETag>"e"</ETag><Size>${size}</Size></Contents>`;
const resultOf = (...parts) => `<ListBucketResult><Name>open</Name>${parts.join('')}</ListBucketResult>`;

/** Responds to a listing request as S3 does, with two entries per page. */
function pageOf({ searchParams: query }) {
  const [prefix, delimiter] = [query.get('prefix') ?? '', query.get('delimiter')];
  const shown = (text) =>
    query.has('encoding-type') ? encodeURIComponent(text).replaceAll('%20', '+') : text.replaceAll('&', '&amp;');
  const grouped = KEYS.filter((key) => key.startsWith(prefix)).map((key) => {
    const end = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
    return end < 0 ? [key, false] : [key.slice(0, end + 1), true];
  });
  const after = query.get('marker') ?? Buffer.from(query.get('continuation-token') ?? '', 'base64').toString();
  const rest = [...new Map(grouped)].filter(([key]) => key > after);
  const [page, isTruncated] = [rest.slice(0, 2), rest.length > 2];
  const last = page.at(-1)?.[0] ?? '';
  const cursor = query.has('list-type')
    ? `<NextContinuationToken>${Buffer.from(last).toString('base64')}</NextContinuationToken>`
    : delimiter && `<NextMarker>${shown(last)}</NextMarker>`;
  return resultOf(
    `<Prefix>${shown(prefix)}</Prefix><IsTruncated>${isTruncated}</IsTruncated>`,
    isTruncated ? cursor : '',
    ...page.map(([key, isPrefix]) =>
      isPrefix
        ? `<CommonPrefixes><Prefix>${shown(key)}</Prefix></CommonPrefixes>`
        : objectOf(shown(key), key.endsWith('/') ? 0 : Buffer.byteLength(key)),
    ),
    query.has('encoding-type') ? '<EncodingType>url</EncodingType>' : '',
  );
}

const queries = ['', '&list-type=2'].flatMap((version) =>
  ['', '&delimiter=/', '&delimiter=1'].flatMap((delimiter) =>
    ['', '&encoding-type=url'].map((encoding) => `?prefix=data/${version}${delimiter}${encoding}`),
  ),
);

test.each(queries)('the listing %s returns every object below the prefix', async (query) => {
  for (const bucket of ['https://open.s3.test/', 'https://s3.test/open', 'https://s3.test/open/']) {
    const { kind, name, paths, links, leftOut } = await listingOf(bucket + query, pageOf);
    expect([kind, name, leftOut]).toEqual(['index', 'data', []]);
    expect(paths.sort()).toEqual(['a b+c&d.csv', 'q1/x.csv', 'q1/y/z', 'é #_%41.csv']);
    expect(links.map(decodeURIComponent).sort()).toEqual(
      KEYS.slice(1, -1).map((key) => bucket.replace(/\/?$/, '/') + key),
    );
  }
});

test("a prefix without a trailing slash keeps the start of each file's name", async () => {
  expect((await listingOf('https://b.test/?prefix=data/q', pageOf)).paths).toEqual(['q1/x.csv', 'q1/y/z']);
});

test('a listing served at the path of its prefix links to the objects in that same folder', async () => {
  const site = { '/pub/': resultOf('<Prefix>pub/</Prefix>', objectOf('pub/a')) };
  expect(await listingOf('https://b.test/pub/', site)).toMatchObject({ paths: ['a'], links: ['https://b.test/pub/a'] });
});

test('unusual object keys are either listed or left out with a reason', async () => {
  const keys = ['p/a//b', 'p/ c', 'p/../up', 'p/./d', 'elsewhere'];
  const page = resultOf(...keys.map((key) => objectOf(key)), objectOf('p/full/', 5));
  const { files, links, leftOut, problem } = await listingOf('https://s3.test/open?prefix=p/', () => page);
  expect(links).toEqual(['https://s3.test/open/p/a//b', 'https://s3.test/open/p/%20c']);
  expect(files[0]).toMatchObject({ path: 'a/b', size: 6, isSizeExact: true, date: Date.parse('2026-03-01T10:00Z') });
  expect([leftOut.map((line) => line.split(':')[0]), problem]).toEqual([['../up', './d', 'elsewhere', 'full/'], null]);
});

const truncated = resultOf('<IsTruncated>true</IsTruncated>', objectOf('a'));
test.each([
  ['a site that ignores the marker', '', () => truncated, 'repeated an earlier page'],
  ['no continuation token', '?list-type=2', () => truncated, 'did not provide the next page'],
  ['a refused second page', '', ({ search }) => (search ? { status: 403 } : truncated), 'returned 403'],
  ['a notice as the second page', '', ({ search }) => (search ? '<html>Slow down' : truncated), 'a bucket listing'],
  ['a cut', '', () => resultOf(objectOf('a'), objectOf('b')).slice(0, -40), 'listing is incomplete'],
  ['an object without a key', '', () => resultOf(objectOf('a'), '<Contents/>'), 'without a key'],
])('a listing with %s is reported as incomplete', async (_case, query, site, reason) => {
  const { paths, problem } = await listingOf(`https://b.test/${query}`, site);
  expect([paths, problem]).toEqual([['a'], expect.stringContaining(reason)]);
});

test('a pasted bucket link offers a choice of files, and downloads as a group', async () => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => {
    const url = new URL(visit.path, site.url);
    if (url.pathname === '/open') return visit.reply(200, { 'content-type': 'application/xml' }, pageOf(url));
    return visit.file(Buffer.from(decodeURIComponent(url.pathname.slice('/open/'.length))));
  });
  const url = `${site.url}/open?prefix=data/q1/`;
  expect((await ann.download(url, { offerChoice: true })).error.message).toBe('This link is a folder with 2 files.');
  expect((await ann.downloadGroup({ url })).status).toBe('done');
  expect(ann.files().map((path) => `${path} ${ann.read(path)}`)).toEqual(['x.csv data/q1/x.csv', 'y/z data/q1/y/z']);
});
