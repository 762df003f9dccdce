// Tests the requests that AriaNg and Aria2App send, and aria2 options that Towline cannot honour.
import { expect, test } from 'vitest';
import { rpcAt, rpcOf } from '../support/aria2.ts';
import { noise } from '../support/bytes.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(5000);
const LAST_POSITION = 2_147_483_647;

test.each(['', '/towline'])(
  'AriaNg can connect using the path shown in Settings when the base path is "%s"',
  async (basePath) => {
    const { server, ann } = await startInProcess({ TOWLINE_BASE_PATH: basePath });
    const { origin, pathname } = new URL('jsonrpc', server.url);
    const rpc = rpcAt(`${origin}/${pathname}`, ann.token);
    const [heard, site] = [await rpc.listen(), await startSite((visit) => visit.file(FILE))];
    await rpc.call('addUri', [`${site.url}/a`]);
    await expect.poll(() => heard.at(-1)?.method).toBe('aria2.onDownloadComplete');
  },
);

test('a download added by Aria2App is queued last, even behind the files of a group', async () => {
  const { ann } = await startInProcess({ TOWLINE_MAX_BACKGROUND: '1' });
  const site = await startSite((visit) =>
    visit.file(FILE, { fault: visit.path === '/slow' && { at: 100, kind: 'stall' } }),
  );
  const rpc = rpcOf(ann);
  const add = (name, position) => rpc.call('addUri', [`${site.url}/${name}`], {}, position);
  const slow = await add('slow');
  await expect.poll(() => site.visits.length).toBe(1);
  await ann.call('queueBatch', { body: { transfers: ['a', 'b'].map((name) => ({ url: `${site.url}/${name}` })) } });
  const last = await add('last', LAST_POSITION);
  await add('first', 0);
  await rpc.call('remove', slow);
  await ann.ended(last);
  expect(site.visits.map(({ path }) => path)).toEqual(['/slow', '/first', '/a', '/b', '/last']);
});

test.each(['complete', 'error', 'removed'])(
  "Aria2App's Restart repeats a download whose status is %s",
  async (status) => {
    const { ann } = await startInProcess();
    let isMissing = status === 'error';
    const site = await startSite((visit) => (isMissing ? visit.reply(404) : visit.file(FILE)));
    const rpc = rpcOf(ann);
    const gid = await rpc.call('addUri', [`${site.url}/a`], { header: ['Cookie: a=1'], pause: status === 'removed' });
    if (status === 'removed') await rpc.call('remove', gid);
    const { files } = await rpc.reaches(gid, status);
    isMissing = false;
    const used = files[0].uris.flatMap(({ uri, status }) => (status === 'used' ? uri : []));
    const again = await rpc.call('addUri', used, await rpc.call('getOption', gid), LAST_POSITION);
    await rpc.call('removeDownloadResult', gid);
    await rpc.reaches(again, 'complete');
    // A finished download keeps no secrets.
    expect(site.visits.at(-1).headers.cookie).toBe(status === 'complete' ? undefined : 'a=1');
  },
);

test('a known aria2 option either works or is refused, and its default value is accepted', async () => {
  const { ann } = await startInProcess();
  const [rpc, site] = [rpcOf(ann), await startSite((visit) => visit.file(FILE))];
  const defaults = { 'max-download-limit': '0', 'dry-run': 'false', unknown: 'x' };
  const gid = await rpc.call('addUri', [site.url], { ...defaults, pause: true, 'http-user': 'a', 'http-passwd': 'b' });
  for (const [request, reason] of [
    [['addUri', [site.url], { 'max-download-limit': '1M' }], 'speed limit'],
    [['addUri', [site.url], { 'dry-run': 'true' }], 'does not support dry runs'],
    [['addUri', [site.url], { 'parameterized-uri': 'true' }], 'Ranges are not supported'],
    [['addUri', [site.url], { 'http-passwd': 'b' }], 'requires the option http-user'],
    [['changeOption', gid, { pause: 'true' }], 'aria2.pause'],
    [['changeGlobalOption', { 'max-overall-download-limit': '1M' }], 'speed limit'],
    [['changeGlobalOption', { 'max-concurrent-downloads': '2' }], 'TOWLINE_MAX_BACKGROUND'],
    [['changeGlobalOption', { 'user-agent': 'x' }], 'does not store global options'],
    [['changeGlobalOption', { 'allow-overwrite': 'true' }], 'does not store global options'],
  ])
    await expect(rpc.call(...request)).rejects.toThrow(reason);
  await rpc.call('changeGlobalOption', { ...defaults, ...(await rpc.call('getGlobalOption')) });
  await rpc.call('changeOption', gid, { ...(await rpc.call('getOption', gid)), 'http-passwd': 'c' });
  await rpc.call('unpause', gid);
  await rpc.reaches(gid, 'complete');
  expect(site.visits[0].headers.authorization).toBe(`Basic ${btoa('a:c')}`);
});
