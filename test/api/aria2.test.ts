import { once } from 'node:events';
import { endpoints } from '@towline/shared';
import Aria2 from 'aria2';
import { expect, test } from 'vitest';
import { Account, PASSWORD } from '../support/account.ts';
import { rpcOf } from '../support/aria2.ts';
import { KiB, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { INVOICE, withPartner } from '../support/partner-setup.ts';
import { onEnd } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

async function withLimitedToken(ann) {
  const { id, token } = await ann.call('createToken', { body: { label: 'extension', scope: 'downloads' } });
  return Object.assign(new Account(ann.server, ann, token), { tokenId: id });
}

test("the aria2 client from npm adds a link with a browser extension's options, and is notified when it completes", async () => {
  const { server, ann } = await startInProcess({ TOWLINE_BASE_PATH: '/towline' });
  const site = await startSite((visit) => visit.file(INVOICE));
  const { port, pathname } = new URL('jsonrpc', server.url);
  const client = new Aria2({ host: '127.0.0.1', port, path: pathname, secret: (await withLimitedToken(ann)).token });
  expect((await client.call('getVersion')).version).toBe('1.36.0');
  await client.open();
  onEnd(() => client.close());
  const ending = once(client, 'onDownloadComplete');
  const options = {
    header: 'Cookie: a=1\nUser-Agent: Browser\nAuthorization: ',
    referer: 'http://page.test/x',
    out: 'Grüße: 1.pdf',
    dir: '',
    split: 5,
  };
  const gid = await client.call('addUri', [`${site.url}/get?id=1`], options);
  expect((await ending)[0]).toEqual([{ gid }]);
  expect([ann.files(), site.visits[0].headers]).toMatchObject([
    ['Grüße_ 1.pdf'],
    { cookie: 'a=1', 'user-agent': 'Browser', referer: 'http://page.test/x' },
  ]);
  expect(await client.multicall([['tellStatus', gid, ['status']], ['tellActive']])).toEqual([
    [{ status: 'complete' }],
    [[]],
  ]);
});

test.each([
  [{}, 'in/a'],
  [{ dir: '/downloads/x/', out: 'y/b' }, 'in/x/y/b'],
  [{ dir: '/etc/cron.d' }, 'in/etc/cron.d/a'],
  [{ dir: 'C:\\Users\\ann', out: 'x\\b' }, 'in/Users/ann/x/b'],
  [{ out: '/etc/b' }, 'in/etc/b'],
  [{ dir: '/elsewhere/My files/x' }, 'in/a'],
  [{ dir: '/downloads/../x' }, null],
  [{ out: '../b' }, null],
  [{ out: '..' }, null],
])('the options %j give the path %s in the default location', async (options, path) => {
  const { ann, partner, site } = await withPartner('folder');
  await ann.call('changeDefaultLocation', { body: { destination: 'partner', folder: 'in' } });
  const rpc = rpcOf(ann);
  const adding = rpc.call('addUri', [`${site.url}/a`], options);
  if (!path) return void (await expect(adding).rejects.toThrow('must be inside your files'));
  const { files } = await rpc.reaches(await adding, 'complete');
  expect(files[0].path).toBe(path.replace('in', '/downloads'));
  await expect.poll(() => partner.files()).toEqual([path]);
});

test("replies contain no secrets, AriaNg's retry reuses all secrets, and no other link or user receives them", async () => {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) => (site.isUp ? visit.file(INVOICE) : visit.reply(403)));
  const secrets = { headers: { Cookie: 'a=s3cret' }, mirrors: [`http://me:s3cret@${site.host}/mirror`], folder: 'own' };
  const { id } = await ann.download(`http://me:s3cret@${site.host}/a`, secrets);
  await ann.call('changeDefaultLocation', { body: { destination: null, folder: 'in' } });
  const rpc = rpcOf(await withLimitedToken(ann));
  const [{ files }, options] = [await rpc.call('tellStatus', id), await rpc.call('getOption', id)];
  expect(JSON.stringify([files, options, await rpc.call('getUris', id)])).not.toContain('s3cret');

  site.isUp = true;
  async function sentBy(client, uri) {
    await client.reaches(await client.call('addUri', [uri], options), 'complete');
    const { cookie, authorization, 'x-towline-retry-of': marker } = site.visits.at(-1).headers;
    return [cookie, authorization, marker].filter(Boolean);
  }
  const [{ uri }] = files[0].uris;
  expect(await sentBy(rpc, uri)).toEqual(['a=s3cret', `Basic ${btoa('me:s3cret')}`]);
  expect([await sentBy(rpc, `${site.url}/other`), await sentBy(rpcOf(await server.addUser('bob')), uri)]).toEqual([
    [],
    [],
  ]);
  expect(ann.files()).toEqual(['in/other', 'own/a']);
});

fullMatrixTest('a running download accepts a new name and cookie, and keeps the bytes already downloaded', async () => {
  const { ann } = await startInProcess();
  const body = noise(200 * KiB);
  const site = await startSite((visit) => visit.file(body, { fault: !visit.from && { at: 100 * KiB, kind: 'stall' } }));
  const rpc = rpcOf(ann);
  const gid = await rpc.call('addUri', [`${site.url}/a`], { header: ['Cookie: old', 'X-Key: k'] });
  await rpc.when(gid, ({ completedLength }) => completedLength === String(100 * KiB));
  const { header } = await rpc.call('getOption', gid);
  await rpc.call('changeOption', gid, { out: 'b', header: `${header}Cookie: new` });
  await rpc.reaches(gid, 'complete');
  expect([ann.read('b'), site.visits[1].from > 0, site.visits[1].headers]).toMatchObject([
    body,
    true,
    { cookie: 'new', 'x-key': 'k' },
  ]);
});

test("the RPC endpoint ignores session cookies, accepts any origin, and limits results and notifications to the caller's downloads", async () => {
  const { server, ann } = await startInProcess();
  const [site, extension] = [await startSite((visit) => visit.file(INVOICE)), await withLimitedToken(ann)];
  const [own, other] = [rpcOf(extension), rpcOf(await server.addUser('bob'))];
  const login = await fetch(`${server.url}api/session`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'ann', password: PASSWORD }),
  });
  const [cookie] = login.headers.get('set-cookie').split(';');
  const body = JSON.stringify({ id: 1, method: 'aria2.tellActive', params: [`token:${cookie.split('=')[1]}`] });
  const reply = await fetch(own.url, {
    method: 'POST',
    body,
    headers: { cookie, origin: 'https://elsewhere.example', 'content-type': 'application/x-www-form-urlencoded' },
  });
  expect([reply.status, reply.headers.get('access-control-allow-origin'), (await reply.json()).error.message]).toEqual([
    400,
    '*',
    'Unauthorized',
  ]);
  expect((await fetch(own.url, { method: 'OPTIONS' })).status).toBe(204);

  const heard = await Promise.all([
    own.listen(),
    other.listen(),
    own.listen({ id: 1, method: 'system.listMethods' }),
    rpcOf(ann).listen(),
  ]);
  const { id } = await ann.download(`${site.url}/a`);
  await expect(other.call('tellStatus', id)).rejects.toThrow('is not found');
  await expect(other.call('addUri', [site.url], { gid: id })).rejects.toThrow('not unique');
  expect([
    await other.call('tellStopped', 0, 9),
    await other.call('purgeDownloadResult'),
    (await own.call('getGlobalStat')).numStopped,
  ]).toEqual([[], 'OK', '1']);
  await expect.poll(() => heard[0].length).toBe(2);
  await ann.call('revokeToken', { id: extension.tokenId });
  await ann.download(`${site.url}/b`);
  await expect.poll(() => heard.map(({ length }) => length)).toEqual([2, 0, 0, 4]);
});

test.each([
  [['addTorrent', 'ZA=='], 'does not download torrents'],
  [['addUri', ['magnet:?xt=urn:btih:0']], 'does not download torrents'],
  [['addUri', ['file:///etc/passwd']], 'Only links that begin with'],
  [['addUri', ['http://a.test/'], { 'all-proxy': 'http://p.test' }], 'only the proxy'],
  [['addUri', ['http://a.test/'], { checksum: 'sha-256=0' }], 'checksum'],
  [['changeGlobalOption', { dir: '/etc' }], 'under Settings'],
  [['shutdown'], 'cannot be shut down'],
])('the call %j is refused with a reason', async (request, cause) => {
  const { ann } = await startInProcess();
  await expect(rpcOf(ann).call(...request)).rejects.toThrow(cause);
  expect(await ann.count()).toBe(0);
});

test('a limited token adds and watches downloads, and can do nothing else', async () => {
  const { ann, site, queue } = await withPartner('folder');
  const extension = await withLimitedToken(ann);
  expect((await extension.download(`${site.url}/a`)).status).toBe('done');
  const allowed = [];
  for (const [name, { method, path }] of Object.entries(endpoints))
    if ((await extension.fetch(path.replace(':id', 'x'), { method })).status !== 403) allowed.push(name);
  expect(allowed.sort().join(' ')).toBe(
    'capabilities createNextcloudToken finishNextcloudSso finishSso get getDefaultLocation getGroup history list openApi prepare progress queue queueBatch session start',
  );

  const url = `${site.url}/a`;
  await expect(extension.queue(url, { ifExists: 'replace' })).rejects.toThrow('cannot replace');
  await expect(
    extension.call('queueBatch', { body: { transfers: [{ url, destination: 'partner' }] } }),
  ).rejects.toThrow('a connection other than');
  const rpc = rpcOf(extension);
  await expect(rpc.call('addUri', [url], { 'allow-overwrite': 'true' })).rejects.toThrow('cannot replace');
  const later = { startAt: '2999-01-01T00:00:00Z' };
  await expect(rpc.call('changeUri', (await queue('b', later)).id, 1, [], [url])).rejects.toThrow(
    'a connection other than',
  );
  const copy = await ann.call('send', { body: { path: 'a', destination: 'partner', ...later } });
  await expect(rpc.call('remove', copy.id)).rejects.toThrow('can only add and view');
});

test("a limited token cannot read a mirror link, send a download's cookies to another link, or write outside the default folder", async () => {
  const { ann, site } = await withPartner('folder');
  await ann.call('changeDefaultLocation', { body: { destination: 'partner', folder: 'in' } });
  const [url, other, extension] = [`${site.url}/a`, `${site.url}/delete`, await withLimitedToken(ann)];
  const secrets = { headers: { Cookie: 'a=1' }, mirrors: [`${site.url}/m?sig=1`], startAt: '2999-01-01T00:00:00Z' };
  const [{ id }, rpc] = [await ann.queue(url, secrets), rpcOf(extension)];
  await expect(rpc.call('changeUri', id, 1, [url], [])).rejects.toThrow('cannot become the first link');
  await expect(rpc.call('changeUri', id, 1, [], [other], 0)).rejects.toThrow('for another link');
  await expect(rpc.call('addUri', [url, other], await rpc.call('getOption', id))).rejects.toThrow('for another link');
  await expect(extension.queue(url, { destination: 'partner', folder: 'out' })).rejects.toThrow('outside the default');
  await expect(extension.queue(url, { destination: 'partner', folder: 'in', businessKey: '7' })).rejects.toThrow('key');
});

test('renaming a download, even twice, keeps its location, and a retry keeps its business key', async () => {
  const { ann, site, partner } = await withPartner('folder');
  await ann.call('changeDefaultLocation', { body: { destination: 'partner', folder: 'in' } });
  const [rpc, url, startAt] = [rpcOf(ann), `${site.url}/a`, '2999-01-01T00:00:00Z'];
  const { id } = await ann.queue(url, { folder: 'tax', startAt });
  for (const _time of [1, 2]) await rpc.call('changeOption', id, { out: 's/b' });
  expect(await ann.get(id)).toMatchObject({ destination: null, folder: 'tax/s', name: 'b' });

  const keyed = { destination: 'partner', folder: 'in', businessKey: '7' };
  const first = await ann.queue(url, { ...keyed, startAt });
  await rpc.reaches(await rpc.call('addUri', [url], await rpc.call('getOption', first.id)), 'complete');
  expect([(await ann.download(url, { ...keyed, name: 'c' })).delivery, partner.files()]).toEqual([
    'sent_before',
    ['in/a'],
  ]);
});

fullMatrixTest(
  'pauseAll and unpauseAll affect every download, including those in groups and beyond the list limit',
  async () => {
    const { ann } = await startInProcess();
    const site = await startSite((visit) => visit.file(INVOICE, { fault: { at: 10, kind: 'stall' } }));
    const rpc = rpcOf(await withLimitedToken(ann));
    const adding = (index) => ({
      methodName: 'aria2.addUri',
      params: [`token:${ann.token}`, [`${site.url}/${index}`]],
    });
    await fetch(rpc.url, {
      method: 'POST',
      body: JSON.stringify({
        id: 1,
        method: 'system.multicall',
        params: [Array.from({ length: 1010 }, (_, index) => adding(index))],
      }),
    });
    const { group } = await ann.call('queueBatch', {
      body: { transfers: [{ url: `${site.url}/x` }, { url: `${site.url}/y` }] },
    });
    await rpc.call('pauseAll');
    await expect.poll(() => ann.count('running')).toBe(0);
    const { items } = await ann.call('list', { query: { limit: 10 } });
    expect([await ann.count(), items.every(({ paused }) => paused)]).toEqual([1012, true]);
    await rpc.call('unpauseAll');
    await expect
      .poll(async () => [await ann.count('running'), (await ann.call('getGroup', { id: group })).paused])
      .toEqual([4, false]);
  },
);
