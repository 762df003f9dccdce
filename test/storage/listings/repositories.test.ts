import { expect, test } from 'vitest';
import { hashOf } from '../../support/bytes.ts';
import { listingOf } from '../../support/listing-of.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const HUB = 'https://huggingface.co';
const COMMIT = 'c1'.repeat(20);
const TREE = '?recursive=true&expand=false';
const entry = (path, type = 'file') => ({ type, path, oid: 'a1', size: 3 });
const pageOf = (entries, next) => ({
  headers: next && { link: `<${next}>; rel="next"` },
  body: JSON.stringify(entries),
});

test.each([
  [`${HUB}/acme/net`, 'models/acme/net', 'main', '', `${HUB}/acme/net`],
  ['https://hf.co/acme/net/tree/v1/sub', 'models/acme/net', 'v1', '/sub', 'https://hf.co/acme/net'],
  ['https://www.hf.co/kernels/acme/net', 'kernels/acme/net', 'main', '', 'https://www.hf.co/kernels/acme/net'],
  ['https://www.huggingface.co/acme/net/', 'models/acme/net', 'main', '', 'https://www.huggingface.co/acme/net'],
  [`${HUB}/oldnet/tree/main/sub`, 'models/oldnet', 'main', '/sub', `${HUB}/oldnet`],
  [`${HUB}/datasets/oldset/tree/refs/pr/7`, 'datasets/oldset', 'refs%2Fpr%2F7', '', `${HUB}/datasets/oldset`],
])('%s is listed at a fixed commit, and every request carries the token', async (link, api, revision, folder, home) => {
  const site = {
    [`${HUB}/api/${api}/revision/${revision}?expand=sha`]: JSON.stringify({ sha: COMMIT }),
    [`${HUB}/api/${api}/tree/${COMMIT}${folder}${TREE}`]: pageOf([entry('sub/a')]),
  };
  const headers = { authorization: 'Bearer t' };
  const { files, links, requests } = await listingOf(link, site, { headers });
  expect(links).toEqual([`${home}/resolve/${COMMIT}/sub/a`]);
  expect(files).toMatchObject([{ key: 'sub/a a1', isSizeExact: true, source: { headers } }]);
  expect(requests.map((request) => request.headers.authorization)).toEqual(['Bearer t', 'Bearer t']);
});

test.each([
  ['https://hf.co/oldnet', 'Bearer t'],
  [`${HUB}/oldnet`, 'Bearer t'],
  ['https://hf.co.short.test/oldnet', undefined],
  ['https://hf.co:8443/oldnet', undefined],
])('when %s redirects to a repository, the authorization header sent there is %s', async (link, token) => {
  const site = {
    '/oldnet': { status: 307, headers: { location: `${HUB}/acme/net` } },
    '/acme/net': '<html>A model</html>',
    [`/api/models/acme/net/tree/main${TREE}`]: pageOf([entry('sub/a')]),
  };
  const { kind, files, paths, requests } = await listingOf(link, site, { headers: { authorization: 'Bearer t' } });
  expect([kind, paths, files[0].source.headers?.authorization]).toEqual(['repository', ['sub/a'], token]);
  expect([...new Set(requests.slice(1).map(({ headers }) => headers.authorization))]).toEqual([token]);
});

test.each(['{"sha":"ab', '<html>Too many requests</html>'])(
  'the listing fails if the request for the commit returns %s',
  async (reply) => {
    const site = (url) => (url.pathname.includes('/revision/') ? reply : pageOf([entry('a')]));
    await expect(listingOf(`${HUB}/acme/net`, site)).rejects.toThrow("did not return the repository's commit");
  },
);

test('a mirror may return a web page for the commit request, but truncated JSON fails the listing', async () => {
  const hub = 'https://mirror.example';
  const list = (reply) =>
    listingOf(`${hub}/acme/net`, (url) => (url.pathname.includes('/revision/') ? reply : pageOf([entry('a')])), {
      hub,
    });
  const asHtml = (body) => ({ headers: { 'content-type': 'text/html' }, body });
  for (const page of ['<!doctype html><html>Mirror</html>', asHtml('<div id="app"></div>'), asHtml('Not Found')])
    expect((await list(page)).paths).toEqual(['a']);
  await expect(list(asHtml('{"sha":"ab'))).rejects.toThrow("did not return the repository's commit");
});

const listTree = (first, second) =>
  listingOf(`${HUB}/acme/net/tree/main/sub`, { [`/api/models/acme/net/tree/main/sub${TREE}`]: first, '/2': second });

test('unusable entries are reported', async () => {
  const entries = [
    entry('sub/d', 'directory'),
    entry('sub/../up'),
    entry('top'),
    entry('sub/m', 'commit'),
    entry('sub/a'),
  ];
  const { paths, leftOut, problem } = await listTree(pageOf([{ path: 7 }, ...entries]));
  expect([paths, leftOut.map((line) => line.split(':')[0])]).toEqual([['a'], ['', '../up', 'top', 'm']]);
  expect(problem).toBe('Hugging Face listed an entry that could not be read.');
});

test.each([
  ['/2', pageOf([entry('sub/a')], '/2'), 'back to an earlier page'],
  ['/2', '[{"type":"file","pa', 'did not return a list'],
  ['https://other.test/2', '[]', 'another site'],
])('a next page at %s that returns %j makes the listing incomplete', async (next, second, reason) => {
  const { paths, problem } = await listTree(pageOf([entry('sub/a')], next), second);
  expect([paths, problem]).toEqual([['a'], expect.stringContaining(reason)]);
});

test.each([
  [429, { ratelimit: '"api";r=0;t=255' }, { kind: 'transient', details: { retryAfterMs: 255_000 } }],
  [429, { ratelimit: '"day";r=9;t=8000, "api";r=0;t=20' }, { details: { retryAfterMs: 20_000 } }],
  [429, { ratelimit: '"api";r=0;t=255', 'retry-after': '3' }, { details: { retryAfterMs: 3000 } }],
  [403, { ratelimit: '"api";r=0;t=255' }, { kind: 'permanent' }],
  [401, { 'x-error-code': 'GatedRepo' }, { message: expect.stringContaining('Accept its terms') }],
])('status %i with the headers %j is classified correctly', async (status, headers, error) => {
  await expect(listingOf(`${HUB}/acme/net`, () => ({ status, headers }))).rejects.toMatchObject(error);
});

test('a push during a download does not mix files from two commits, and the next download fetches only changed files', async () => {
  const [first, second] = [COMMIT, 'c2'.repeat(20)];
  const commits = { [first]: { same: 'same', edited: 'one' }, [second]: { same: 'same', edited: 'two' } };
  const sent = [];
  let head = first;
  const hub = await startSite((visit) => {
    const [, action, revision, name] = /\/(revision|tree|resolve)\/(\w+)\/?(\w*)/.exec(visit.path);
    const files = commits[revision === 'main' ? head : revision];
    if (action === 'revision') {
      visit.reply(200, {}, JSON.stringify({ sha: head }));
      head = second;
    } else if (action === 'tree') {
      const entries = Object.entries(files).map(([path, body]) => ({ ...entry(path), size: body.length }));
      visit.reply(200, {}, JSON.stringify(entries));
    } else if (visit.headers['if-none-match'] === `"${hashOf(files[name]).slice(0, 12)}"`) visit.reply(304);
    else {
      sent.push(files[name]);
      visit.file(Buffer.from(files[name]));
    }
  });
  const { ann } = await startInProcess({ TOWLINE_HUGGING_FACE_URL: hub.url });
  const request = { url: `${hub.url}/acme/net`, ifExists: 'replace' };
  await ann.downloadGroup(request);
  expect(String(ann.read('edited'))).toBe('one');
  await ann.downloadGroup(request);
  expect([String(ann.read('edited')), sent.sort()]).toEqual(['two', ['one', 'same', 'two']]);
});

test('a listing that restarts after a push stays at its original commit', async () => {
  let head = COMMIT;
  const hub = await startSite((visit) => {
    if (visit.path.includes('/revision/')) return visit.reply(200, {}, JSON.stringify({ sha: head }));
    if (visit.path.includes('/resolve/')) return visit.file(Buffer.from(visit.path.includes(COMMIT) ? 'old' : 'new'));
    if (visit.path.endsWith(TREE))
      return visit.reply(200, { link: '<?page=2>; rel="next"' }, JSON.stringify([entry('a')]));
    if (head !== COMMIT) return visit.reply(200, {}, JSON.stringify([entry('b')]));
    head = 'c2'.repeat(20);
    return visit.reply(404);
  });
  const { ann } = await startInProcess({ TOWLINE_HUGGING_FACE_URL: hub.url });
  const { id, status } = await ann.downloadGroup({ url: `${hub.url}/acme/net` });
  expect(status).toBe('failed');
  await ann.call('retryGroup', { id });
  await ann.groupWhen(id, (group) => group.status === 'done');
  expect(ann.files().map((path) => `${path} ${ann.read(path)}`)).toEqual(['a old', 'b old']);
});
