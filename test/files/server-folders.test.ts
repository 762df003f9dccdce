import { chmodSync, chownSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { diskUsage } from '../../server/src/storage/disk/folders.ts';
import { endOf, filesBelow } from '../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { startHook } from '../support/inbox.ts';
import { startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { InProcess, Program, SHORT_LEASE } from '../support/towline.ts';
import { beforeAndAfter, COMMITS, startWithTrap } from '../support/trap.ts';

const FILM = noise(300 * KiB);
/** A Unix group that this process may assign to files. If possible, it is not the process's primary group. */
const GROUP = process.getuid() === 0 ? 4242 : process.getgroups().at(-1);

/**
 * Adds a server folder on a different file system from the data folder. Links that contain "slow" stall partway on the
 * first request.
 */
async function withMedia(settings = {}, server = new InProcess()) {
  const root = join(tempFolder('/dev/shm'), 'media');
  mkdirSync(root);
  const ann = await server.addUser('ann', { admin: true, quotaBytes: KiB });
  await server.start();
  const body = { name: 'media', type: 'folder', root, ...settings };
  const { id } = await ann.call('addConnection', { body });
  const site = await startSite((visit) =>
    visit.file(FILM, { fault: visit.path.includes('slow') && !visit.from && { at: 100 * KiB, kind: 'stall' } }),
  );
  const queue = (name, rest) => ann.queue(`${site.url}/${name}`, { destination: 'media', ...rest });
  async function halfFetched(name) {
    const transfer = await queue(name);
    await ann.when(transfer.id, ({ bytes }) => bytes === 100 * KiB);
    await ann.call('pause', transfer);
    return transfer.id;
  }
  const change = (changes) => ann.call('changeConnection', { id, body: { ...body, ...changes } });
  return {
    server,
    ann,
    root,
    site,
    queue,
    halfFetched,
    change,
    download: async (...call) => ann.ended((await queue(...call)).id),
  };
}

test('a download is staged in a hidden folder on the destination disk and published by hard link, even if the data disk is full', async () => {
  const full = (path) =>
    path.startsWith('/dev/shm') ? diskUsage(path) : Promise.resolve({ freeBytes: 0, totalBytes: 900 * MiB });
  const { server, ann, root, site, halfFetched } = await withMedia({}, new InProcess({}, { diskUsage: full }));
  const id = await halfFetched('slow.mkv');
  const [staged] = filesBelow(root);
  const { ino } = statSync(join(root, staged));
  expect([staged, server.staged()]).toEqual([expect.stringMatching(/^\.towline-staging-\w+\/[\da-f.-]+$/), []]);
  const query = { location: 'media' };
  expect((await ann.call('listFolder', { query })).items).toEqual([]);
  expect((await ann.fetch(`/files/content?location=media&path=${staged}`)).status).toBe(404);
  await expect(ann.call('deleteFile', { query: { ...query, path: staged.split('/')[0] } })).rejects.toThrow(
    'This file or folder does not exist',
  );
  await server.clock.skip(30_000);

  await ann.call('resume', { id, body: {} });
  expect(endOf(await ann.ended(id))).toBe('done');
  await expect.poll(() => readdirSync(root)).toEqual(['slow.mkv']);
  expect([statSync(join(root, 'slow.mkv')), site.visits[1].from > 0]).toMatchObject([{ ino, nlink: 1 }, true]);
});

test.each([{ direct: true }, { temporaryName: '{name}.part' }])(
  'nothing is staged inside a drop folder with %j',
  async (settings) => {
    const server = new InProcess();
    const { ann, root, halfFetched } = await withMedia(settings, server);
    await ann.call('changeUser', { id: ann.id, body: { quotaBytes: null } });
    await halfFetched('slow.mkv');
    expect([readdirSync(root), server.staged().length]).toEqual([[], 1]);
  },
);

test("files and new folders get the server folder's mode and group, or inherit the group of a setgid parent", async () => {
  const { ann, root, download, change } = await withMedia({ fileMode: '640', group: String(GROUP) });
  await download('a.mkv', { folder: 'films/2026' });
  await ann.call('makeFolder', { query: { location: 'media' }, body: { path: '', name: 'music' } });
  const ownership = (path) =>
    `${(statSync(join(root, path)).mode & 0o777).toString(8)} ${statSync(join(root, path)).gid}`;
  expect(['films/2026/a.mkv', 'films/2026', 'films', 'music'].map(ownership)).toEqual(
    ['640', '750', '750', '750'].map((mode) => `${mode} ${GROUP}`),
  );

  await change({ group: '' });
  chownSync(join(root, 'music'), -1, GROUP);
  chmodSync(join(root, 'music'), 0o2750);
  await download('b.mp3', { folder: 'music' });
  expect(ownership('music/b.mp3')).toBe(`640 ${GROUP}`);
  expect(
    (await ann.call('testNewConnection', { body: { name: 'x', type: 'folder', root, group: 'no-such' } })).message,
  ).toContain('no group named "no-such"');
  await expect(change({ fileMode: '444' })).rejects.toThrow('such as 664');
});

test('a download resumes after its server folder is renamed and given a new root, and the staged files of a removed server folder are deleted', async () => {
  const { server, ann, root, site, halfFetched, change } = await withMedia();
  const [kept, dropped, other] = [await halfFetched('slow.mkv'), await halfFetched('slow2.mkv'), tempFolder()];
  await change({ name: 'films', root: other });
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes: null } });
  await ann.call('resume', { id: kept, body: {} });
  expect([endOf(await ann.ended(kept)), readFileSync(join(other, 'slow.mkv')), site.visits[2].from > 0]).toEqual([
    'done',
    FILM,
    true,
  ]);
  await ann.call('cancelWaiting');
  await ann.call('removeConnection', (await ann.call('listConnections')).items[0]);
  server.clock.skip(30_000);
  await expect.poll(() => readdirSync(root)).toEqual([]);
  expect(endOf(await ann.get(dropped))).toBe('cancelled user');
});

test('a download to an unavailable server folder is saved when the folder is back', async () => {
  const { ann, root, queue } = await withMedia({}, new InProcess({ TOWLINE_DELIVERY_RETRY_DELAYS: '1h' }));
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes: null } });
  rmSync(root, { recursive: true });
  const { id } = await queue('a.mkv');
  await ann.when(id, ({ error }) => error?.message.includes('mounted'));
  mkdirSync(root);
  await ann.call('resume', { id, body: {} });
  expect(endOf(await ann.ended(id))).toBe('done');
  await expect.poll(() => readdirSync(root)).toEqual(['a.mkv']);
});

test.each([
  ['not there', () => {}],
  ['an empty mount point', mkdirSync],
])('a download staged in a server folder waits while that folder is %s, and then resumes', async (_state, leave) => {
  const { ann, root, site, halfFetched } = await withMedia({}, new InProcess({ TOWLINE_RETRY_DELAYS: '1h' }));
  const [id, away] = [await halfFetched('slow.mkv'), join(tempFolder('/dev/shm'), 'away')];
  renameSync(root, away);
  leave(root);
  await ann.call('resume', { id, body: {} });
  await ann.when(id, ({ error }) => error?.message.includes('mounted'));
  renameSync(away, root);
  await ann.call('resume', { id, body: {} });
  expect([endOf(await ann.ended(id)), site.visits.map(({ from }) => from > 0)]).toEqual(['done', [false, true]]);
});

test('a folder that contains another server folder cannot be moved or deleted, and a collected file is not marked as gone', async () => {
  const { ann, root, download } = await withMedia({ marker: '{name}.done' });
  const query = { location: 'media' };
  const { id } = await download('a.mkv', { folder: 'films/new' });
  await ann.call('addConnection', { body: { name: 'new', type: 'folder', root: join(root, 'films/new') } });
  await expect(ann.call('renameFile', { query, body: { path: 'films', name: 'x' } })).rejects.toThrow('a connection');
  await expect(ann.call('deleteFile', { query: { ...query, path: 'films/new' } })).rejects.toThrow('a connection');
  rmSync(join(root, 'films/new/a.mkv'));
  expect((await ann.get(id)).fileGone).toBe(false);
});

test('a server folder can be managed in Files, and its transfers and a default location follow renames', async () => {
  const { server, ann, root, download } = await withMedia();
  const query = { location: 'media' };
  const { id } = await download('a.mkv', { folder: 'new' });
  await ann.call('changeDefaultLocation', { body: { destination: 'media', folder: 'new/2026' } });
  await ann.call('renameFile', { query, body: { path: 'new', name: 'films' } });
  expect([await ann.get(id), await ann.call('getDefaultLocation')]).toMatchObject([
    { path: 'films/a.mkv', fileGone: false },
    { folder: 'films/2026' },
  ]);
  expect(Buffer.from(await (await ann.fetch(`/files/saved/${id}`)).arrayBuffer())).toEqual(FILM);
  expect((await ann.call('space', { query })).freeBytes).toBeGreaterThan(KiB);

  renameSync(join(root, 'films/a.mkv'), join(root, 'elsewhere.mkv'));
  expect((await ann.get(id)).fileGone).toBe(true);
  expect(await ann.ended((await ann.call('again', { id })).id)).toMatchObject({
    destination: 'media',
    path: 'films/a.mkv',
  });
  await ann.call('deleteFiles', { query, body: { entries: [{ path: 'films' }] } });
  await expect.poll(() => readdirSync(root)).toEqual(['elsewhere.mkv']);

  const bob = await server.addUser('bob', { admin: true });
  await expect(bob.call('listFolder', { query })).rejects.toThrow('no connection named');
  await bob.call('changeUser', { id: ann.id, body: { admin: false } });
  await expect(ann.call('listFolder', { query })).rejects.toThrow('that you can use');
});

test("a group keeps its files' dates in a server folder, and a second download skips unchanged files", async () => {
  const { ann, root } = await withMedia();
  const site = await startIndex({ a: '1', 'x/b': '2' });
  await ann.downloadGroup({ url: site.url, destination: 'media' });
  expect((await ann.downloadGroup({ url: site.url, destination: 'media' })).files.skipped).toBe(2);
  expect([site.sent.length, statSync(join(root, 'x/b')).mtime.getUTCFullYear()]).toEqual([2, 2025]);
});

test("a webhook receives one file.saved event per written file, including a group's files, and the alert list shows none", async () => {
  const { ann, download } = await withMedia();
  const [hook, site] = [
    await startHook(),
    await startIndex(Object.fromEntries([...'abcdefg'].map((name) => [name, name]))),
  ];
  const channel = { name: 'scan', url: hook.url, events: ['file.saved'] };
  await expect(ann.call('addChannel', { body: { ...channel, type: 'slack' } })).rejects.toThrow('Only a webhook');
  await ann.call('addChannel', { body: { ...channel, type: 'webhook' } });
  const { id } = await download('a.mkv', { folder: 'films' });
  await download('a.mkv', { folder: 'films' });
  const group = await ann.downloadGroup({ url: site.url });
  await expect
    .poll(async () => [hook.messages().length, (await ann.call('listChannels')).items[0].waiting])
    .toEqual([8, 0]);
  const [first, ...rest] = hook.messages();
  expect(first).toMatchObject({
    type: 'file.saved',
    count: 1,
    file: { id, location: 'media', path: 'films/a.mkv', size: FILM.length, sha256: hashOf(FILM) },
  });
  expect(rest.map(({ file }) => `${file.location} ${file.path} ${file.group}`).sort()).toEqual(
    [...'abcdefg'].map((name) => `null ${name} ${group.id}`),
  );
  expect((await ann.call('listAlerts')).items).toEqual([]);
});

test('an event that the webhook rejects does not block later events', async () => {
  const { ann, download } = await withMedia({}, new InProcess({ TOWLINE_RETRY_DELAYS: '10ms' }));
  const heard = [];
  const hook = await startSite(async (visit) => {
    const { path } = (await json(visit.request)).file;
    if (path !== 'a') heard.push(path);
    visit.reply(path === 'a' ? 500 : 200);
  });
  await ann.call('addChannel', { body: { name: 'scan', type: 'webhook', url: hook.url, events: ['file.saved'] } });
  for (const name of 'abc') await download(name);
  await expect.poll(() => heard).toEqual(['b', 'c']);
});

const CRASHES = [
  ...beforeAndAfter(...COMMITS.slice(2), 'fdatasync', 'link').map((step) => [step, 1]),
  ...beforeAndAfter('commit of queued', 'commit of running', 'link').map((step) => [step, 2]),
  ...[1, 2, 3].map((time) => ['after fsync', time]),
];

test.each(sample(CRASHES))(
  'a crash %s (occurrence %i) leaves one complete file and nothing else',
  async (step, time) => {
    const server = new Program(SHORT_LEASE);
    const { ann, root, queue } = await withMedia({}, server);
    await server.stop();
    await startWithTrap(server, step, { time });
    await queue('a.mkv').catch(() => {});
    expect(await server.process.ended).toBe('SIGKILL');
    for (const name of filesBelow(root).filter((path) => !path.startsWith('.')))
      expect(readFileSync(join(root, name))).toEqual(FILM);
    await server.start();
    // The crash may have hit a different write, before this transfer was stored.
    if ((await ann.count()) === 0) await queue('a.mkv');
    await until('the end', async () => (await ann.count('done')) === 1);
    await expect.poll(() => filesBelow(root)).toEqual(['a.mkv']);
    expect([readFileSync(join(root, 'a.mkv')), server.staged()]).toEqual([FILM, []]);
  },
);
