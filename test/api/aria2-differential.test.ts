// Runs the same sequence of calls against real aria2 and against Towline, and compares the replies field by field.
import { expect, test } from 'vitest';
import { rpcOf, startAria2 } from '../support/aria2.ts';
import { hashOf, MiB, noise } from '../support/bytes.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(2 * MiB + 5);
const gidOf = (number) => String(number).repeat(16);

function handleVisit(visit) {
  const status = Number(visit.path.slice(1));
  if (status) return visit.reply(status, status === 401 ? { 'www-authenticate': 'Basic realm="x"' } : {});
  if (visit.path === '/loop') return visit.redirect('/loop');
  return visit.path === '/slow.bin' && visit.from
    ? null
    : visit.file(FILE, { fault: visit.path === '/slow.bin' && { at: MiB, kind: 'stall' } });
}

/**
 * Normalizes a reply by removing what may differ between aria2 and Towline: error wording, live speeds, and aria2's
 * details about pieces and connections.
 */
function normalizeReply(value, dir) {
  const read = (key, one) => {
    if (key === 'bitfield') return undefined;
    if (key === 'errorMessage') return typeof one;
    if (key === 'downloadSpeed') return /^\d+$/.test(one);
    if (key === 'uris') return [...new Set(one.map(({ uri }) => uri))];
    if (key === 'message') return one.replace(/(option '--[\w-]+'\.).*/, '$1');
    return typeof one === 'string' ? one.replace(dir, 'DIR') : one;
  };
  return JSON.parse(JSON.stringify(value), read);
}

async function runCalls(rpc, site) {
  const { dir } = await rpc.call('getGlobalOption');
  const log = [];
  const note = async (label, asking) => log.push([label, normalizeReply(await asking, dir)]);
  const call = (name, ...params) =>
    note(`${name} ${JSON.stringify(normalizeReply(params, dir))}`, rpc.send(name, ...params));
  const add = (number, path, options) =>
    call('addUri', [`${site.url}/${path}`], { gid: gidOf(number), out: `${number}.bin`, ...options });
  const lists = async () => {
    for (const request of [
      ['tellActive'],
      ['tellWaiting', 0, 1000],
      ['tellWaiting', -1, 2],
      ['tellWaiting', 1, 1],
      ['tellStopped', -1, 1000],
      ['tellStopped', 0, 2],
      ['tellStopped', 50, 1],
    ])
      await call(...request, ['gid', 'status', 'dir', 'unknown']);
    await call('getGlobalStat');
  };
  const heard = await rpc.listen();

  await add(1, 'a.bin', {
    dir: `${dir}/films`,
    checksum: `sha-256=${hashOf(FILE)}`,
    header: ['X-A: b'],
    'no-such-option': 'x',
  });
  await note('complete', rpc.reaches(gidOf(1), 'complete'));
  await note(
    'files',
    rpc.call('getFiles', gidOf(1)).then((files) => ({ files })),
  );
  for (const [number, path, options] of [
    [2, '404'],
    [3, '401'],
    [4, 'loop'],
    [5, '418'],
    [6, 'a.bin', { checksum: `sha-256=${'0'.repeat(64)}` }],
  ]) {
    await add(number, path, options);
    await rpc.reaches(gidOf(number), 'error');
    await call('tellStatus', gidOf(number), ['status', 'errorCode', 'errorMessage']);
  }
  await call('tellStatus', gidOf(2));

  await add(7, 'slow.bin');
  await note(
    'active',
    rpc.when(gidOf(7), ({ completedLength }) => completedLength === String(MiB)),
  );
  await call('getServers', gidOf(7));
  await call('getPeers', gidOf(7));
  for (const number of [8, 9]) await add(number, 'a.bin', { pause: 'true' });
  await add('a', 'a.bin');
  await call('tellStatus', gidOf(8));
  await call('getUris', gidOf(8));
  await lists();
  for (const move of [
    [9, 0, 'POS_SET'],
    [9, 1, 'POS_CUR'],
    [8, 0, 'POS_END'],
    ['a', -99, 'POS_CUR'],
    [1, 0, 'POS_SET'],
  ])
    await call('changePosition', gidOf(move[0]), ...move.slice(1));
  await call('changeOption', gidOf(8), { out: 'other.bin', dir: `${dir}/music` });
  await call('changeUri', gidOf(8), 1, [`${site.url}/a.bin`], [`${site.url}/b.bin`]);
  await call('tellStatus', gidOf(8));
  await note(
    'options',
    rpc.call('getOption', gidOf(8)).then(({ dir: its, out }) => [its, out]),
  );
  await lists();

  for (const [name, number] of [
    ['pause', 1],
    ['pause', 8],
    ['unpause', 7],
    ['remove', 1],
    ['removeDownloadResult', 7],
    ['tellStatus', 'f'],
    ['getServers', 8],
  ])
    await call(name, gidOf(number));
  await call('changeOption', gidOf(1), { out: 'x' });
  await call('forceRemove', gidOf(7));
  await rpc.reaches(gidOf('a'), 'complete');
  await call('tellStatus', gidOf(7), ['status', 'errorCode']);
  await call('unpause', gidOf(8));
  await note('changed', rpc.reaches(gidOf(8), 'complete'));
  await add('b', 'slow.bin');
  await rpc.when(gidOf('b'), ({ completedLength }) => completedLength === String(MiB));
  await call('forcePause', gidOf('b'));
  await note(
    'paused',
    rpc.reaches(gidOf('b'), 'paused').then(({ status, totalLength }) => [status, totalLength]),
  );
  await lists();
  await call('removeDownloadResult', gidOf(1));
  await call('tellStatus', gidOf(1));
  await call('purgeDownloadResult');
  await call('tellStopped', 0, 10);

  for (const request of [
    ['saveSession'],
    ['changeGlobalOption', { 'no-such': '1' }],
    ['nope'],
    ['tellStatus'],
    ['tellStatus', 'zz'],
    ['tellWaiting', 0],
    ['addUri', []],
    ['addUri', [site.url], { pause: 'x' }],
    ['addUri', [site.url], { split: 'many' }],
  ])
    await call(...request);
  const count = { method: 'aria2.tellStopped', params: [rpc.token, 0, 1, ['gid'], 'surplus'] };
  const inner = [
    { methodName: count.method, params: count.params },
    { methodName: 'aria2.getVersion' },
    { methodName: 'system.multicall' },
    3,
  ];
  for (const message of [
    { id: 1, method: 'aria2.getVersion', params: ['token:wrong'] },
    { id: 1, method: 'aria2.getVersion' },
    count,
    { id: 2 },
    [],
    [
      { id: 1, ...count },
      { id: 2, method: 'aria2.nope' },
    ],
    { id: 'm', method: 'system.multicall', params: [inner] },
  ])
    await note(JSON.stringify(message).replaceAll(rpc.token, ''), rpc.post(message));
  await note(
    'not JSON',
    rpc.post('{').then(({ body }) => body),
  );
  const query = new URLSearchParams({
    method: count.method,
    id: '7',
    params: btoa(JSON.stringify(count.params)),
    tm: '1',
  });
  await note(
    'GET',
    fetch(`${rpc.url}?${query}`).then((reply) => reply.json()),
  );
  await note(
    'methods',
    rpc.post({ id: 1, method: 'system.listMethods' }).then(({ body }) => body.result.sort()),
  );

  await expect.poll(() => heard.at(-1)?.method).toBe('aria2.onDownloadPause');
  await note(
    'notifications',
    heard.toSorted((a, b) => a.params[0].gid.localeCompare(b.params[0].gid)),
  );
  return log;
}

test('Towline returns the same replies as aria2', async () => {
  const [{ ann }, aria2, site] = await Promise.all([
    startInProcess({ TOWLINE_MAX_BACKGROUND: '1' }),
    startAria2(),
    startSite(handleVisit),
  ]);
  const [ours, theirs] = await Promise.all([runCalls(rpcOf(ann), site), runCalls(aria2, site)]);
  for (const [index, step] of theirs.entries()) expect.soft(ours[index]).toEqual(step);
  expect(theirs.length).toBeGreaterThan(80);
});
