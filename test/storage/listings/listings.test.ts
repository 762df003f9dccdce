import { statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, noise } from '../../support/bytes.ts';
import { speedUp } from '../../support/fast-clock.ts';
import {
  anchors,
  FILE_DATE,
  INDEX_SERVERS,
  numbered,
  rssOf,
  sendPage,
  serveTree,
  startIndex,
  writeTree,
} from '../../support/indexes.ts';
import { withPartner } from '../../support/partner-setup.ts';
import { sharedServer } from '../../support/shared-server.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';
import { FTP_LOGIN, startVsftpd } from '../../support/vsftpd.ts';
import { startClient } from '../../support/without-server.ts';

const LONG = `${'a long name that an index cuts short '.repeat(3)}.bin`;
const TREE = {
  'a b.csv': 'a,b\n',
  'Grüße & 100% #1?.txt': 'odd',
  [LONG]: noise(300 * KiB),
  'empty.dat': '',
  '2026/c.csv': 'c',
  '2026/q 1/deep.csv': 'deep',
};
const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, body]) => [`${folder}/${path}`, body]));
const SAVED = Object.keys(TREE)
  .map((path) => path.replace('?', '_'))
  .sort();

const useServer = sharedServer();

test.each(INDEX_SERVERS)(
  'an index served by %s is fetched with its folders and dates, and a second download fetches only new files',
  async (server) => {
    const { ann } = await useServer();
    const { root, url } = await serveTree(server, {
      'above.txt': 'no',
      'data2/beside.txt': 'no',
      ...under('data', TREE),
    });
    const request = { url: `${url}/data` };
    const preview = await ann.call('previewGroup', { body: request });
    expect(preview).toMatchObject({ kind: 'index', name: 'data', total: 6, problem: null });
    expect(preview.items.find(({ path }) => path === LONG).size).toBe(server === 'Python' ? null : 300 * KiB);

    expect(await ann.downloadGroup(request)).toMatchObject({
      status: 'done',
      files: { total: 6, done: 6 },
      totalBytes: 300 * KiB + 12,
    });
    expect(ann.files()).toEqual(SAVED);
    expect(hashOf(ann.read(LONG))).toBe(hashOf(TREE[LONG]));
    expect(statSync(join(ann.home, '2026/c.csv')).mtime).toEqual(FILE_DATE);

    writeTree(root, { 'data/2026/new.csv': 'new' });
    expect((await ann.downloadGroup(request)).files).toMatchObject({ done: 1, skipped: 6 });
    expect(ann.files()).toEqual([...SAVED, '2026/new.csv'].sort());
  },
);

test("an FTP folder is fetched with the link's login, and a second download skips existing files", async () => {
  const [{ ann }, ftp] = [await useServer(), await startVsftpd({ tls: 'off' })];
  writeTree(ftp.root, { 'above.txt': 'no', ...under('pub', TREE) });
  const url = `ftp://ftp:${encodeURIComponent(FTP_LOGIN.password)}@127.0.0.1:${ftp.port}/pub`;
  expect(JSON.stringify(await ann.call('previewGroup', { body: { url } }))).not.toContain('ftp:s');
  expect(await ann.downloadGroup({ url })).toMatchObject({ status: 'done', name: 'pub' });
  expect(ann.files()).toEqual(SAVED);
  expect((await ann.downloadGroup({ url: `${url}/` })).files.skipped).toBe(6);
  expect((await ann.download(url, { offerChoice: true })).error.message).toBe('This link is a folder with 6 files.');
});

test.each(['sftp', 'webdav', 's3', 'folder'])(
  'a folder on a connection of type %s is fetched, and its files are moved',
  async (kind) => {
    const { server, ann, partner } = await withPartner(kind);
    for (const path of ['out/a.csv', 'out/2026/b.csv', 'out/done/a.csv', 'other.csv'])
      await partner.put(path, Buffer.from(path));
    const group = await ann.downloadGroup({
      from: 'partner',
      path: 'out',
      folder: 'in',
      afterFetch: 'move',
      moveTo: 'out/done',
    });
    expect([group.status, ann.files()]).toEqual(['done', ['in/2026/b.csv', 'in/a.csv']]);
    speedUp(server.clock);
    await expect
      .poll(() => partner.files())
      .toEqual(['other.csv', 'out/done/2026/b.csv', 'out/done/a (1).csv', 'out/done/a.csv']);
  },
);

test('index links above the folder or to another site are not followed, and saved paths stay inside the target folder', async () => {
  const { ann } = await useServer();
  const other = await startSite((visit) => visit.reply(500));
  const site = await startSite((visit) => {
    const outward = [
      '../',
      '/',
      '/up.txt',
      '../x.txt',
      '%2e%2e/y.txt',
      '..%2fz.txt',
      'a/..%5c..%5cw',
      '/dataset/v.txt',
      '?C=N',
      '#top',
    ];
    const elsewhere = [
      `${other.url}/data/o.txt`,
      `//${other.host}/data/p.txt`,
      'javascript:alert(1)',
      'file:///etc/passwd',
      'http://[',
    ];
    const odd = [
      'a%2Fb.txt',
      'a_b.txt',
      'con.txt',
      '.towline-x',
      'x%00%0Ay.txt',
      'away/',
      './',
      'ok.txt',
      'ok.txt#again',
    ];
    if (visit.path === '/data/') return sendPage(visit, anchors(...outward, ...elsewhere, ...odd));
    if (visit.path === '/data/away/') return visit.redirect('/secret/');
    return visit.path === '/secret/' ? sendPage(visit, anchors('key.txt')) : visit.file(Buffer.from(visit.path));
  });
  const group = await ann.downloadGroup({ url: `${site.url}/data/`, folder: 'set' });
  expect(ann.files()).toEqual(
    ['_.towline-x', '_con.txt', 'a_b (1).txt', 'a_b.txt', 'ok.txt', 'x y.txt'].map((name) => `set/${name}`),
  );
  expect([group.status, group.error.message]).toEqual([
    'failed',
    '"away/" could not be listed. The link leads outside the folder.',
  ]);
  expect(other.visits).toEqual([]);
  expect(site.visits.map(({ path }) => path).filter((path) => !path.startsWith('/data/'))).toEqual(['/secret/']);
});

test('a folder that contains itself is followed up to the depth limit, and the group reports the limit', async () => {
  const { ann } = await useServer();
  const { root, url } = await serveTree('nginx', { 'loop/a.txt': 'a' });
  symlinkSync('.', join(root, 'loop/again'));
  const group = await ann.downloadGroup({ url: `${url}/loop/` });
  expect(group).toMatchObject({ status: 'failed', files: { done: 17 } });
  expect(group.error.message).toContain('deeper than the limit of 16');
});

test.each(['sftp', 'folder'])(
  'on a connection of type %s, a symlinked folder is left out and a symlinked file is listed',
  async (kind) => {
    const { ann, partner } = await withPartner(kind);
    writeTree(partner.root, { 'out/a.txt': 'a', 'private/b.txt': 'b' });
    symlinkSync('../private', join(partner.root, 'out/up'));
    symlinkSync('a.txt', join(partner.root, 'out/latest.txt'));
    expect(await ann.previewPaths({ from: 'partner', path: 'out' })).toEqual(['a.txt', 'latest.txt']);
  },
);

test.each([
  [{ include: ['*.csv'] }, ['a.csv', 'x/b.csv', 'x/y/c.csv']],
  [{ include: ['x/*.csv'] }, ['x/b.csv']],
  [{ include: ['**/*.csv'], exclude: ['x/y/'] }, ['a.csv', 'x/b.csv']],
  [{ exclude: ['x/**', '*.{txt,md}'] }, ['a.csv']],
  [{ only: ['x/y/c.csv', 'gone'] }, ['x/y/c.csv']],
])('the filter %j selects %j', async (choice, paths) => {
  const { ann } = await useServer();
  const site = await startIndex({ 'a.csv': '', 'a.txt': '', 'x/b.csv': '', 'x/y/c.csv': '' });
  expect(await ann.previewPaths({ url: site.url, ...choice })).toEqual(paths);
  expect(site.sent).toEqual([]);
});

test("a page may link to files on other sites, and the user's login and headers are sent only to the page's site", async () => {
  const { ann } = await useServer();
  const cdn = await startSite((visit) => visit.file(noise(KiB, visit.path)));
  const site = await startSite((visit) => {
    const links = anchors(
      '/about/team',
      'next.html',
      'mailto:a@b.example',
      'own.pdf',
      `${cdn.url}/1/a.zip?sig=1&amp;b=2`,
      `${cdn.url}/2/a.zip`,
    );
    if (visit.path === '/get.php?id=7')
      return visit.file(noise(KiB), { headers: { 'content-disposition': 'attachment; filename=seven.bin' } });
    return visit.path === '/downloads' || visit.path === '/about/team'
      ? sendPage(visit, `${links} <a download href="get.php?id=7">it</a>`)
      : visit.file(noise(KiB));
  });
  await ann.downloadGroup({ url: `http://me:pw@${site.host}/downloads`, headers: { 'X-Key': 'k' } });
  expect(ann.files()).toEqual(['a (1).zip', 'a.zip', 'own.pdf', 'seven.bin']);
  const secretsOf = ({ visits }) => [
    ...new Set(visits.map(({ headers }) => `${headers['x-key']} ${headers.authorization}`)),
  ];
  expect([secretsOf(site), secretsOf(cdn)]).toEqual([[`k Basic ${btoa('me:pw')}`], ['undefined undefined']]);
  expect(cdn.visits.map(({ path }) => path).sort()).toEqual(['/1/a.zip?sig=1&b=2', '/2/a.zip']);
});

test.each([
  ['/part[08-11].bin', ['part08.bin', 'part09.bin', 'part10.bin', 'part11.bin']],
  ['/v1/[2025-2026]/[a-b].csv', ['2025/a.csv', '2025/b.csv', '2026/a.csv', '2026/b.csv']],
  ['/x[0-20:10].bin?key=[5-1]', ['x0.bin', 'x10.bin', 'x20.bin']],
  ['/get.csv?page=[9-10]', ['get 9.csv', 'get 10.csv']],
])('the range %s expands to %j, and its preview makes no request', async (path, paths) => {
  const site = await startSite((visit) => visit.reply(500));
  expect(await startClient().previewPaths({ url: site.url + path })).toEqual(paths);
  expect(site.visits).toEqual([]);
});

test('a request that cannot form a group is refused with the reason', async () => {
  const { ann } = await useServer();
  const site = await startSite((visit) => (visit.path === '/a.iso' ? visit.file(noise(KiB)) : visit.reply(404)));
  await expect(ann.call('addGroup', { body: { url: `${site.url}/[1-999][1-999]` } })).rejects.toThrow(
    'limit of 200,000 files',
  );
  await expect(ann.call('addGroup', { body: { url: site.url, from: 'x' } })).rejects.toThrow('either a link');
  await expect(ann.call('addGroup', { body: { url: site.url, afterFetch: 'delete' } })).rejects.toThrow(
    'Only a file on a connection',
  );
  await expect(ann.previewPaths({ url: `${site.url}/a.iso` })).rejects.toThrow('is a single file');
  expect((await ann.downloadGroup({ url: `${site.url}/gone/` })).error).toMatchObject({
    code: 'http_error',
    httpStatus: 404,
  });
  const strict = await startInProcess({ TOWLINE_ALLOW_HOSTS: '' });
  expect((await strict.ann.downloadGroup({ url: `${site.url}/unasked/` })).error.code).toBe('blocked');
  expect(site.visits.map(({ path }) => path)).not.toContain('/unasked/');
});

test("RSS and Atom episodes are named by date and title, and decoded with the document's charset", async () => {
  const client = startClient();
  const rss = rssOf([
    { guid: 'c', title: 'Zwölf: AC/DC', day: '2026-03-02', url: '/play?id=3' },
    { guid: 'b', title: 'Twins', day: '2026-03-01T10:00Z', url: '/2.m4a' },
    { guid: 'a', title: 'Twins', day: '2026-03-01T09:00Z', url: '/1.m4a' },
  ]).replace('?>', ' encoding="ISO-8859-1"?>');
  const atom = `<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="/files/"><a:title>Data</a:title><a:entry xml:base="2026/">
    <a:id>1</a:id><a:title type="html">Q1 &amp;amp; Q2</a:title><a:updated>2026-07-01T00:00:00Z</a:updated>
    <a:link href="/post"/><a:link rel="enclosure" href="q.tar.gz" length="77"/></a:entry></a:feed>`;
  const site = await startSite((visit) =>
    visit.reply(200, { 'content-type': 'application/xml' }, visit.path === '/rss' ? Buffer.from(rss, 'latin1') : atom),
  );
  expect(await client.previewPaths({ url: `${site.url}/rss` })).toEqual([
    '2026-03-01 Twins.m4a',
    '2026-03-01 Twins (1).m4a',
    '2026-03-02 Zwölf - AC_DC.mp3',
  ]);
  expect(await client.preview({ url: `${site.url}/atom` })).toMatchObject({
    name: 'Data',
    items: [{ path: '2026-07-01 Q1 & Q2.tar.gz', size: 77, url: `${site.url}/files/2026/q.tar.gz` }],
  });
});

test.each([
  [
    4,
    (hash, urls) =>
      `<hash type="sha-256">${hash}</hash><pieces type="sha-256"><hash>${'0'.repeat(64)}</hash></pieces>${urls}`,
  ],
  [3, (hash, urls) => `<verification><hash type="sha256">${hash}</hash></verification><resources>${urls}</resources>`],
])('a Metalink of version %i provides hashes and mirrors', async (_version, inside) => {
  const { ann } = await useServer();
  const body = noise(50 * KiB);
  const site = await startSite((visit) => {
    const urls = ['good', 'stale', 'dead']
      .map((name, n) => `<url priority="${3 - n}">${site.url}/${name}</url>`)
      .join('');
    const text = `<metalink><file name="../../iso/a.iso"><size>${body.length}</size>${inside(hashOf(body), urls)}</file></metalink>`;
    if (visit.path === '/a.meta4') return visit.reply(200, {}, text);
    return visit.path === '/dead'
      ? visit.reply(404)
      : visit.file(visit.path === '/good' ? body : noise(50 * KiB, 'old'));
  });
  const { id } = await ann.downloadGroup({ url: `${site.url}/a.meta4`, folder: 'x' });
  expect((await ann.call('list', { query: { group: id } })).items).toMatchObject([
    { path: 'x/iso/a.iso', verified: true, sha256: hashOf(body) },
  ]);
  expect(site.visits.map(({ path }) => path)).toEqual(['/a.meta4', '/dead', '/stale', '/good']);
});

test('a repository on a mock of the Hugging Face Hub is listed page by page, and its files are verified by their hashes', async () => {
  const weights = noise(10 * KiB);
  const tree = '/api/datasets/acme/corpus/tree/main/v2';
  const hub = await startSite((visit) => {
    const lfs = (path, oid) => ({ type: 'file', path, oid: 'a1', size: weights.length, lfs: { oid } });
    const json = (entries, headers) =>
      visit.reply(200, { 'content-type': 'application/json', ...headers }, JSON.stringify(entries));
    if (visit.path === `${tree}?recursive=true&expand=false`)
      return json([{ type: 'directory', path: 'v2/train', oid: 'b2' }, lfs('v2/train/0.parquet', hashOf(weights))], {
        link: `<${hub.url}${tree}?cursor=x>; rel="next"`,
      });
    if (visit.path === `${tree}?cursor=x`)
      return json([lfs('v2/bad.bin', '0'.repeat(64)), lfs('v2/gated #1.bin', '*'.repeat(64))]);
    return visit.path.startsWith('/datasets/acme/corpus/resolve/main/v2/')
      ? visit.file(weights)
      : sendPage(visit, 'A dataset');
  });
  const { ann } = await startInProcess({ TOWLINE_HUGGING_FACE_URL: hub.url });
  const url = `${hub.url}/datasets/acme/corpus/tree/main/v2`;
  const { id } = await ann.downloadGroup({ url, headers: { authorization: 'Bearer hf_x' } });
  expect(ann.files()).toEqual(['gated #1.bin', 'train/0.parquet']);
  expect((await ann.call('list', { query: { group: id, status: 'failed' } })).items.map(endOf)).toEqual([
    'failed checksum_mismatch',
  ]);
  expect(hub.visits.every(({ headers }) => headers.authorization === 'Bearer hf_x')).toBe(true);
  expect((await ann.download(url, { offerChoice: true })).error.message).toBe(
    'This link is a Hugging Face repository with 3 files.',
  );
});

test('a SHA256SUMS file verifies the files in and below its folder, even if it is not selected itself', async () => {
  const { ann } = await useServer();
  const sums = `${hashOf('a')}  a.txt\n${hashOf('b')} *./sub/b.txt\n${hashOf('other')}  c.txt\n`;
  const site = await startIndex({ SHA256SUMS: sums, 'a.txt': 'a', 'sub/b.txt': 'b', 'c.txt': 'c', 'd.txt': 'd' });
  const { id } = await ann.downloadGroup({ url: site.url, include: ['*.txt'] });
  const { items } = await ann.call('list', { query: { group: id } });
  expect(items.map((one) => `${one.name} ${endOf(one)} ${one.verified}`).sort()).toEqual([
    'a.txt done true',
    'b.txt done true',
    'c.txt failed checksum_mismatch false',
    'd.txt done false',
  ]);
});

test.each([
  ['/data/', 'many_files', 'This link is a folder with 214 files.'],
  ['/', 'many_files', 'This link is a folder with 214 files.'],
  ['/feed.xml', 'many_files', 'This link is an RSS or Atom feed with 1 file.'],
  ['/p[01-12].bin', 'many_files', 'The site has no file with this exact name. The link is a range of 12 files.'],
  [
    '/downloads',
    'many_files',
    'This link is a web page with links to 1 file. If you expected a single file, the page may be a login page.',
  ],
  ['/login.zip', 'web_page', expect.stringContaining('probably a login')],
  ['/news.xml', undefined, undefined],
  ['/real[1-2].bin', undefined, undefined],
])('downloading the pasted link %s ends with the error code %s', async (path, code, message) => {
  const { ann } = await useServer();
  const feeds = {
    'feed.xml': rssOf([{ guid: 'a', title: 'A', day: 0, url: '/a.mp3' }]),
    'news.xml': rssOf([]),
    'real[1-2].bin': 'x',
  };
  const site = await startIndex(
    numbered(214, (n) => `data/${n % 3}/${n}.csv`),
    (visit, name) => {
      if (name in feeds) return !visit.reply(200, {}, feeds[name]);
      return ['downloads', 'login.zip'].includes(name) && !sendPage(visit, anchors('/terms.pdf'));
    },
  );
  const { error } = await ann.download(site.url + path, { offerChoice: true });
  expect([error?.code, error?.message]).toEqual([code, message]);
  expect([site.sent, (await ann.call('listAlerts')).items.length]).toEqual([[], Number(code === 'web_page')]);
  expect((await ann.download(site.url + path)).error?.code).not.toBe('many_files');
});
