// A group must either download or report every entry in its listing.
import { expect, test } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { anchors, sendPage, startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { SHORT_LEASE, startInProcess, startProgram } from '../support/towline.ts';

const refusing = (folder, status) => (visit, path) => path === folder && !visit.reply(status);

async function retry(ann, id) {
  await ann.call('retryGroup', { id, body: {} });
  return ann.groupEnded(id);
}

test('a group with deliberately excluded entries is done, and reports the first 100 of them', async () => {
  const { server, ann } = await startInProcess();
  const outside = Array.from({ length: 150 }, (_, n) => `/other/${n}.csv`);
  const site = await startIndex(
    { 'd/a.csv': 'a' },
    (visit, path) => path === 'd/' && !sendPage(visit, anchors('../', 'a.csv', ...outside)),
  );
  const { id } = await ann.downloadGroup({ url: `${site.url}/d/` });
  await server.stop();
  await server.start();
  const group = await ann.group(id);
  expect(group).toMatchObject({ status: 'done', error: null, leftOutCount: 150, canAccept: false });
  expect([group.leftOut.length, group.leftOut[0]]).toEqual([
    100,
    { path: `${site.url}/other/0.csv`, reason: 'The link leads outside the folder.' },
  ]);
  await ann.call('dismissGroup', { id });
  await ann.call('clearHistory');
  await expect(ann.group(id)).rejects.toMatchObject({ code: 'not_found' });
});

test('a subfolder that cannot be listed fails the group until a retry lists it or the user accepts the partial listing', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ 'a.csv': 'a', 'x/b.csv': 'b' }, refusing('x/', 403));
  const [accepted, retried] = [await ann.downloadGroup({ url: site.url }), await ann.downloadGroup({ url: site.url })];
  const leftOut = [{ path: 'x/', reason: expect.stringContaining('403') }];
  expect(accepted).toMatchObject({ status: 'failed', canAccept: true, leftOut });

  await Promise.all([1, 2].map(() => ann.call('acceptGroup', { id: accepted.id })));
  site.instead = () => false;
  expect(await retry(ann, accepted.id)).toMatchObject({
    status: 'done',
    error: null,
    canAccept: false,
    leftOut,
    files: { total: 1 },
  });
  expect(await retry(ann, retried.id)).toMatchObject({
    status: 'done',
    leftOut: [],
    leftOutCount: 0,
    files: { total: 2 },
  });
});

test.each([
  ['a page with an error message', (visit) => sendPage(visit, 'Too many requests')],
  ['an error', (visit) => visit.reply(404)],
])(
  'a retry that gets %s instead of the index leaves the group failed and keeps its list of missing entries',
  async (_case, answer) => {
    const { ann } = await startInProcess();
    const site = await startIndex({ 'a.csv': 'a', 'x/b.csv': 'b' }, refusing('x/', 403));
    const { id, name, leftOut } = await ann.downloadGroup({ url: site.url });
    site.instead = (visit) => !answer(visit);
    expect(await retry(ann, id)).toMatchObject({ status: 'failed', name, leftOut });
    site.instead = () => false;
    expect(await retry(ann, id)).toMatchObject({ status: 'done', files: { total: 2 } });
  },
);

test('a SHA256SUMS on a later page verifies the files of the first page', async () => {
  const { ann } = await startInProcess();
  const pages = { '': `${anchors('../', 'a.txt')}<a href="?page=2">2</a>`, '?page=2': anchors('../', 'SHA256SUMS') };
  const files = { 'a.txt': 'damaged', SHA256SUMS: `${hashOf('a')}  a.txt\n` };
  const site = await startIndex(files, (visit, path) => path in pages && !sendPage(visit, pages[path]));
  expect([(await ann.downloadGroup({ url: site.url })).status, ann.files()]).toEqual(['failed', ['SHA256SUMS']]);
});

test('a partial listing can be accepted while it waits for a retry', async () => {
  const { ann } = await startInProcess({ TOWLINE_RETRY_DELAYS: '1h' });
  const site = await startIndex({ 'a.csv': 'a', 'x/b.csv': 'b' }, refusing('x/', 503));
  const { id } = await ann.call('addGroup', { body: { url: site.url } });
  await ann.groupWhen(id, ({ canAccept }) => canAccept);
  await ann.call('acceptGroup', { id });
  expect(await ann.groupEnded(id)).toMatchObject({ status: 'done', leftOutCount: 1 });
});

test('a group without files cannot be accepted', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ 'x/b.csv': 'b' }, refusing('x/', 403));
  const { id } = await ann.downloadGroup({ url: site.url });
  await expect(ann.call('acceptGroup', { id })).rejects.toMatchObject({ code: 'wrong_state' });
});

test('a group of selected files fails only if one of those files is missing from the listing', async () => {
  const { ann } = await startInProcess();
  const site = await startIndex({ 'w/c.csv': 'c', 'x/b.csv': 'b' }, refusing('w/', 403));
  expect(await ann.downloadGroup({ url: site.url, only: ['x/b.csv'] })).toMatchObject({ status: 'done', leftOut: [] });
  site.instead = () => false;
  expect(await ann.downloadGroup({ url: site.url, only: ['x/b.csv', 'gone.csv'] })).toMatchObject({
    status: 'failed',
    leftOut: [{ path: 'gone.csv', reason: 'The source no longer has this file.' }],
  });
});

/**
 * Serves a truncated page, so that a retry lists it again. Each file's content is its own link without the `stamp`
 * parameter.
 */
async function startChangingPage(hrefs) {
  const site = await startSite((visit) => {
    if (visit.path !== '/news.html') return visit.file(Buffer.from(visit.path.replace(/\?stamp=.*/, '')));
    visit.reply(200, { 'content-type': 'text/html' }, `<html><body>${anchors(...site.hrefs)}${site.end}`);
  });
  return Object.assign(site, { hrefs, end: '' });
}

test.each([
  ['a file of the same name before it', ['/b/x.txt', '/a/x.txt'], { 'x.txt': '/a/x.txt', 'x (1).txt': '/b/x.txt' }],
  [
    'another query before it',
    ['/a/x.txt?token=2', '/a/x.txt'],
    { 'x.txt': '/a/x.txt', 'x (1).txt': '/a/x.txt?token=2' },
  ],
  ['a different file in its place', ['/b/x.txt'], { 'x.txt': '/a/x.txt', 'x (1).txt': '/b/x.txt' }],
  ['a link with an unknown signature parameter', ['/a/x.txt?stamp=2'], { 'x.txt': '/a/x.txt' }],
])('a retry identifies a file by its source when the page now has %s', async (_case, hrefs, files) => {
  const { ann } = await startInProcess();
  const site = await startChangingPage(['/a/x.txt']);
  const { id } = await ann.downloadGroup({ url: `${site.url}/news.html`, ifExists: 'replace' });
  site.hrefs = hrefs;
  expect((await retry(ann, id)).status).toBe('failed');
  site.end = '</body></html>';
  expect(await retry(ann, id)).toMatchObject({ status: 'done', files: { total: 2 } });
  expect(Object.fromEntries(ann.files().map((path) => [path, String(ann.read(path))]))).toEqual(files);
});

test('a retry does not download a different file that has taken the path of a selected file', async () => {
  const { ann } = await startInProcess();
  const site = await startChangingPage(['/a/x.txt']);
  const { id } = await ann.downloadGroup({ url: `${site.url}/news.html`, only: ['x.txt', 'y.txt'] });
  site.hrefs = ['/b/x.txt', '/a/x.txt', '/y.txt'];
  expect([(await retry(ann, id)).status, ann.files()]).toEqual(['done', ['x.txt', 'y.txt']]);
});

test('a retry does not mistake an already queued file for the selected file whose path it now has', async () => {
  const { ann } = await startInProcess();
  const site = await startChangingPage(['/a/x.txt']);
  const { id } = await ann.downloadGroup({ url: `${site.url}/news.html`, only: ['x.txt', 'x (1).txt'] });
  site.hrefs = ['/b/x.txt', '/a/x.txt'];
  expect(await retry(ann, id)).toMatchObject({ status: 'failed', leftOut: [{ path: 'x (1).txt' }] });
});

fullMatrixTest('a listing fails after three crashes, and clean restarts do not count', async () => {
  const { server, ann } = await startProgram(SHORT_LEASE);
  const site = await startIndex({ 'a.csv': 'a' }, () => true);
  const { id } = await ann.call('addGroup', { body: { url: site.url } });
  for (const [index, signal] of ['SIGTERM', 'SIGKILL', 'SIGKILL', 'SIGKILL'].entries()) {
    await until('the listing to start', () => site.visits.length === index + 1);
    await server.stop(signal);
    await server.start();
  }
  expect((await ann.groupEnded(id)).error.message).toContain('3 times');
  expect(site.visits).toHaveLength(4);
  site.instead = () => false;
  expect((await retry(ann, id)).status).toBe('done');
});
