import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { at, startAt } from '../../scenarios/setup.ts';
import { startScheduling } from '../../schedules/schedule-setup.ts';
import { hashOf } from '../../support/bytes.ts';
import { anchors, sendPage, startIndex } from '../../support/indexes.ts';
import { startMockFtp } from '../../support/mock-ftp.ts';

const TEXT = 'five.'.repeat(20);
const PACKED = gzipSync(TEXT);
const ANSWERS = {
  right: (visit) => visit.file(Buffer.from(TEXT)),
  short: (visit) => visit.file(Buffer.from('ab')),
  chunked: (visit) => visit.file(Buffer.from('ab'), { chunked: true }),
  endless: (visit) => visit.raw('HTTP/1.0 200 OK\r\n\r\n', TEXT),
  packed: (visit) => visit.reply(200, { 'content-encoding': 'gzip', 'content-length': PACKED.length }, PACKED),
};

async function start() {
  const { ann } = await startAt(at(1, '12:00'));
  async function filesOf(id) {
    await ann.groupEnded(id);
    const { items } = await ann.call('list', { query: { group: id } });
    const resultOf = ({ error, lengthConfirmed }) => error?.code ?? (lengthConfirmed ? 'confirmed' : 'unconfirmed');
    return Object.fromEntries(items.map((item) => [item.name, resultOf(item)]));
  }
  async function download(url) {
    const { id } = await ann.call('addGroup', { body: { url } });
    return {
      results: await filesOf(id),
      retry: () => ann.call('retryGroup', { id, body: {} }).then(() => filesOf(id)),
    };
  }
  return { ann, download };
}

/**
 * Starts a site that serves a Metalink. `site.listed` maps each file name to its size, the keys of ANSWERS that act as
 * its mirrors, and optional extra XML.
 */
async function startMetalink(listed) {
  const site = await startIndex({}, (visit, path) => {
    if (path !== 'list.meta4') return ANSWERS[path](visit) ?? true;
    const files = Object.entries(site.listed).map(
      ([name, [size, answers, rest = '']]) =>
        `<file name="${name}"><size>${size}</size>${rest}${answers.map((one) => `<url>${site.url}/${one}</url>`).join('')}</file>`,
    );
    return !visit.reply(200, {}, `<metalink xmlns="urn:ietf:params:xml:ns:metalink">${files.join('')}</metalink>`);
  });
  return Object.assign(site, { listed, list: `${site.url}/list.meta4` });
}

test('a file is checked against its Metalink size, including on a retry', async () => {
  const cases = {
    'short.txt': [[9999, ['short']], 'size_mismatch'],
    'long.txt': [[2, ['right']], 'size_mismatch'],
    'chunked.txt': [[9999, ['chunked']], 'size_mismatch'],
    'no good mirror.txt': [[100, ['short', 'chunked']], 'size_mismatch'],
    'third mirror.txt': [[100, ['short', 'chunked', 'right']], 'confirmed'],
    'no length.txt': [[100, ['endless']], 'confirmed'],
    'cut.txt': [[9999, ['endless']], 'connection_lost'],
    'decoded.txt': [[100, ['packed']], 'confirmed'],
    'checksum.txt': [[9999, ['right'], `<hash type="sha-256">${hashOf(Buffer.from(TEXT))}</hash>`], 'confirmed'],
  };
  const column = (index) => Object.fromEntries(Object.entries(cases).map(([name, row]) => [name, row[index]]));
  const { ann, download } = await start();
  const { results, retry } = await download((await startMetalink(column(0))).list);
  expect([results, await retry()]).toEqual([column(1), column(1)]);
  expect(ann.files().map((path) => String(ann.read(path)))).toEqual(Array(4).fill(TEXT));
});

test("a listed size may be the file's size before its Content-Encoding is decoded", async () => {
  const { download } = await start();
  const site = await startMetalink({ 'a.txt': [PACKED.length, ['packed']] });
  expect((await download(site.list)).results).toEqual({ 'a.txt': 'confirmed' });
});

test('a file with the wrong size is not skipped as unchanged', async () => {
  const { download } = await start();
  const site = await startMetalink({ 'a.txt': [100, ['right']] });
  await download(site.list);
  site.listed['a.txt'][0] = 9999;
  site.instead = (
    (answer) => (visit, path) =>
      visit.headers['if-none-match'] ? !visit.reply(304) : answer(visit, path)
  )(site.instead);
  expect((await download(site.list)).results).toEqual({ 'a.txt': 'size_mismatch' });
});

test('a file whose size differs from its index entry is accepted if its date shows a change, or on a retry', async () => {
  const modified = {
    'same.txt': '2026-01-05T10:00:30Z',
    'zone.txt': '2026-01-05T15:30:30Z',
    'later.txt': '2026-01-05T10:07:00Z',
    'growing.txt': at(1, '12:30'),
  };
  const site = await startIndex({}, (visit, path) => {
    const dateOf = (name) => (name === 'growing.txt' ? '2027-06-01 14:30' : '2026-01-05 10:00');
    const rows = Object.keys(modified).map((name) => `${anchors(name)} ${dateOf(name)} 9999`);
    if (path === '') return !sendPage(visit, `<title>Index of /</title><pre>${rows.join('\n')}</pre>`);
    return visit.file(Buffer.from(TEXT), { headers: { 'last-modified': new Date(modified[path]).toUTCString() } });
  });
  const { ann, download } = await start();
  const { results, retry } = await download(`${site.url}/`);
  expect([results['same.txt'], results['zone.txt']]).toEqual(['size_mismatch', 'size_mismatch']);
  expect(ann.files()).toEqual(['growing.txt', 'later.txt']);
  await retry();
  expect(ann.files()).toHaveLength(4);
});

test('a file that is far smaller than its rounded listed size is saved only on a retry', async () => {
  const cases = {
    'short.txt': ['4.0M', 'size_mismatch'],
    'chunked.txt': ['1M', 'size_mismatch'],
    'endless.txt': ['40K', 'connection_lost'],
    'right.txt': ['4.0K', 'confirmed'],
    'packed.txt': ['1k', 'confirmed'],
  };
  const site = await startIndex({}, (visit, path) => {
    const rows = Object.entries(cases).map(([name, [size]]) => `${anchors(name)} 2026-01-05 10:00 ${size}`);
    if (path === '') return !sendPage(visit, `<title>Index of /</title><pre>${rows.join('\n')}</pre>`);
    return ANSWERS[path.replace('.txt', '')](visit) ?? true;
  });
  const { ann, download } = await start();
  const { results, retry } = await download(`${site.url}/`);
  expect(results).toEqual(Object.fromEntries(Object.entries(cases).map(([name, [, result]]) => [name, result])));
  expect(ann.files()).toEqual(['packed.txt', 'right.txt']);
  await retry();
  expect(ann.files()).toEqual(['chunked.txt', 'packed.txt', 'right.txt', 'short.txt']);
});

test.for(['none', 'MDTM'])(
  'a file in an FTP folder is checked against the reply to SIZE instead of its listed size (refused command: %s)',
  async (refused) => {
    const { download } = await start();
    const ftp = await startMockFtp({
      files: { 'a.txt': TEXT },
      damage: (text) => ({ text: text.replace(' 100 ', ' 12 ') }),
      refuse: (line) => line.startsWith(refused) && '502 Not implemented',
    });
    expect((await download(`${ftp.url}/`)).results).toEqual({ 'a.txt': 'confirmed' });
  },
);

test.for([
  ['index', `<html><title>Index of /</title><pre>${anchors('a.txt')} 2026-01-05 10:00 9999</pre></html>`],
  [
    'bucket',
    `<ListBucketResult><Name>b</Name><IsTruncated>false</IsTruncated><Contents><Key>a.txt</Key><Size>9999</Size>
      <ETag>e</ETag><LastModified>2026-01-05T10:00:00Z</LastModified></Contents></ListBucketResult>`,
  ],
])('a retry fetches the file of a followed %s whose listed size stays wrong', async ([kind, listing]) => {
  const { ann, add, rest } = await startScheduling();
  const site = await startIndex({}, (visit, path) => {
    if (path === 'a.txt') visit.file(Buffer.from(TEXT), { headers: { 'last-modified': '5 Jan 2026 10:00:00 GMT' } });
    else visit.reply(200, { 'content-type': kind === 'index' ? 'text/html' : 'application/xml' }, listing);
    return true;
  });
  const { run, read } = await add({ url: site.url, follow: true });
  expect([await run(), await run()]).toEqual(['failed', 'failed']);
  const { items } = await ann.call('list', { query: {} });
  expect(items).toMatchObject([
    { error: { message: expect.stringContaining('retry to download the current version') } },
  ]);
  await ann.call('retry', { id: items[0].id, body: {} });
  await rest();
  expect([ann.files(), await run(), (await read()).failing]).toEqual([['a.txt'], 'unchanged', null]);
});
