import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../server/src/lib/clock.ts';
import { endOf, filesBelow } from '../support/account.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { withTeam } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

const trashOf = async (user, query) => (await user.call('listTrash', { query })).items;
const trashSummary = async (user) =>
  (await trashOf(user)).map(({ location, path, reason }) => [location, path, reason]);
const restore = async (user, { id }) => (await user.call('restoreFromTrash', { id })).path;
const remove = (user, path, location) => user.call('deleteFile', { query: { path, location } });

/**
 * Makes deleting a trashed file fail, by occupying the name that the file is renamed to before deletion. Permissions
 * would not work, because they do not stop root.
 */
function refuseDeleting(server, id) {
  const obstacle = join(server.dataDir, 'trash', `0-${id}`);
  mkdirSync(obstacle);
  return obstacle;
}

/** Starts a server, and a site that serves each link's path as its content. */
async function setUp(runtime) {
  const { server, ann } = await startInProcess({}, runtime);
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const replace = (content, rest) =>
    ann.download(`${site.url}/${content}`, { name: 'a', ifExists: 'replace', ...rest });
  return { server, ann, site, replace };
}

/** Adds a server folder on a different disk from the data folder. Returns its root and its parent folder too. */
async function addFolder(ann, settings = {}) {
  const parent = tempFolder('/dev/shm');
  const root = join(parent, 'root');
  mkdirSync(root);
  const body = { name: 'media', type: 'folder', root, ...settings };
  return { parent, root, body, id: (await ann.call('addConnection', { body })).id };
}

test('a deleted folder is restored completely, with its dates and its transfers, and only once', async () => {
  const { server, ann, site } = await setUp();
  const { id } = await ann.download(`${site.url}/a`, { folder: 'in/odd' });
  ann.write('in/odd: b', 'four');
  utimesSync(join(ann.home, 'in/odd: b'), 1e9, 1e9);
  const { trashIds } = await ann.call('deleteFiles', { body: { entries: [{ path: 'in' }] } });
  const [item] = await trashOf(ann);
  expect(item).toMatchObject({
    id: trashIds[0],
    location: null,
    path: 'in',
    kind: 'folder',
    size: 6,
    removedBy: 'ann',
  });
  expect([ann.files(), (await ann.get(id)).fileGone]).toEqual([[], true]);

  const bob = await server.addUser('bob', { admin: true });
  expect(await trashOf(bob)).toEqual([]);
  await expect(restore(bob, item)).rejects.toMatchObject({ code: 'not_found' });
  await server.stop();
  await server.start();
  const results = await Promise.allSettled([restore(ann, item), restore(ann, item)]);
  expect(results.map(({ value, reason }) => value ?? reason.code).sort()).toEqual(['in', 'not_found']);
  expect([ann.files(), statSync(join(ann.home, 'in/odd: b')).mtimeMs]).toEqual([['in/odd/a', 'in/odd: b'], 1e12]);
  expect([(await ann.get(id)).fileGone, await trashOf(ann), readdirSync(join(server.dataDir, 'trash'))]).toEqual([
    false,
    [],
    [],
  ]);
});

test('a replaced file is restored next to its replacement, and a missing folder is recreated for a restore', async () => {
  const { ann, replace } = await setUp();
  const first = await replace('one', { folder: 'x' });
  for (const content of ['second', 'second']) await replace(content, { folder: 'x' });
  expect(await trashSummary(ann)).toEqual([[null, 'x/a', 'replaced']]);
  expect(await restore(ann, (await trashOf(ann))[0])).toBe('x/a (1)');
  expect([String(ann.read('x/a')), String(ann.read('x/a (1)'))]).toEqual(['/second', '/one']);
  expect(await ann.get(first.id)).toMatchObject({ path: 'x/a (1)', fileGone: false });

  await remove(ann, 'x/a');
  await ann.call('renameFile', { body: { path: 'x', name: 'y' } });
  expect(await restore(ann, (await trashOf(ann))[0])).toBe('x/a');
});

test('a restored folder with a dot in its name gets its number at the end of the name', async () => {
  const { ann } = await setUp();
  ann.write('S01.1080p/a', '');
  await remove(ann, 'S01.1080p');
  ann.write('S01.1080p/b', '');
  expect(await restore(ann, (await trashOf(ann))[0])).toBe('S01.1080p (1)');
});

test.for([undefined, 'media'])('a superseded download does not replace the newer file in %s', async (destination) => {
  const { server, ann, site, replace } = await setUp();
  const root = destination ? (await addFolder(ann)).root : ann.home;
  const content = () => readFileSync(join(root, 'a'), 'utf8');
  let answer = null;
  const slow = await startSite((visit) => {
    answer = () => visit.file(Buffer.from('older'));
  });
  const request = { name: 'a', ifExists: 'replace', destination };
  const timed = await ann.queue(`${site.url}/timed`, {
    ...request,
    startAt: new Date(Date.now() + HOUR).toISOString(),
  });
  const { id } = await ann.queue(slow.url, request);
  await expect.poll(() => answer).not.toBeNull();
  await replace('newer', { destination });
  answer();
  expect([endOf(await ann.ended(id)), content()]).toEqual(['failed name_taken', '/newer']);
  await ann.call('retry', { id, body: { ifExists: 'replace' } });
  expect([endOf(await ann.ended(id)), content()]).toEqual(['done', 'older']);
  server.clock.skip(HOUR);
  expect([endOf(await ann.ended(timed.id)), content()]).toEqual(['done', '/timed']);
});

test.for([
  ['another link', '/newer', 'failed name_taken', '/newer'],
  ['the same link', null, 'done', 'version 2'],
])(
  'a download that has not started and is superseded by %s leaves the newest content in place',
  async ([, laterPath, end, content]) => {
    const { ann } = await startInProcess({ TOWLINE_MAX_PER_SITE: '1', TOWLINE_REDIS_URL: undefined });
    let version = 0;
    const site = await startSite((visit) => visit.path === '/busy' || visit.file(Buffer.from(`version ${++version}`)));
    const other = await startSite((visit) => visit.file(Buffer.from(visit.path)));
    const busy = await ann.queue(`${site.url}/busy`);
    const request = { name: 'a', ifExists: 'replace' };
    const { id } = await ann.queue(`${site.url}/latest`, request);
    const url = laterPath ? other.url + laterPath : `${site.url}/latest`;
    const later = await ann.call('prepare', { body: { url, ...request } });
    await (await ann.fetch(`/transfers/${later.id}/start`, { method: 'POST' })).text();
    await ann.call('cancel', { id: busy.id });
    expect([endOf(await ann.ended(id)), String(ann.read('a'))]).toEqual([end, content]);
  },
);

test('a changed start time decides which download counts as newer', async () => {
  const { server, ann, site, replace } = await setUp();
  const inHours = (hours) => new Date(server.clock.now() + hours * HOUR).toISOString();
  let answer = null;
  const slow = await startSite((visit) => {
    answer = () => visit.file(Buffer.from('older'));
  });
  const request = { name: 'a', ifExists: 'replace', startAt: inHours(1) };
  const [early, late] = [await ann.queue(slow.url, request), await ann.queue(`${site.url}/late`, request)];
  await ann.call('resume', { id: late.id, body: { startAt: inHours(5) } });
  await ann.call('resume', { id: early.id, body: {} });
  await expect.poll(() => answer).not.toBeNull();
  await replace('newer');
  answer();
  expect(endOf(await ann.ended(early.id))).toBe('failed name_taken');

  server.clock.skip(2 * HOUR);
  await replace('newest');
  server.clock.skip(3 * HOUR);
  expect([endOf(await ann.ended(late.id)), String(ann.read('a'))]).toEqual(['done', '/late']);
});

test("a team cannot see files deleted before it received a server folder, but a removed user's successor can", async () => {
  const { server, ann, bob, bank, bankId, proper } = await withTeam({ bob: 'manager' }, { team: null });
  await bank.put('salaries', 'secret');
  await remove(ann, 'salaries', 'bank');
  await ann.call('changeConnection', { id: bankId, body: { ...proper, team: 'ops' } });
  const [item] = await trashOf(ann);
  await bob.call('emptyTrash', { body: { location: 'bank' } });
  await expect(restore(bob, item)).rejects.toMatchObject({ code: 'not_found' });
  expect([await trashOf(bob), await trashOf(ann)]).toEqual([[], [item]]);

  await ann.call('changeConnection', { id: bankId, body: { ...proper, team: null } });
  const heir = await server.addUser('cat', { admin: true });
  await heir.call('removeUser', { id: ann.id, query: { handToUser: 'cat' } });
  expect(await restore(heir, item)).toBe('salaries');
});

test('a symlink is moved to the trash as a symlink, and its target is kept', async () => {
  const { ann } = await setUp();
  ann.write('real/a', 'kept');
  symlinkSync(join(ann.home, 'real'), join(ann.home, 'link'));
  await remove(ann, 'link');
  await restore(ann, (await trashOf(ann))[0]);
  expect(lstatSync(join(ann.home, 'link')).isSymbolicLink()).toBe(true);
  await remove(ann, 'link');
  await ann.call('emptyTrash', { body: {} });
  expect([await trashOf(ann), ann.files()]).toEqual([[], ['real/a']]);
});

test('trashed files expire after seven days, even if their rows are lost, and other files in the trash folder are kept', async () => {
  const { server, ann } = await setUp();
  const folder = join(server.dataDir, 'trash');
  for (const name of 'ab') ann.write(name, name);
  await remove(ann, 'a');
  for (const name of [`${Date.now()}-0123456789abcdef`, '2020-notes']) writeFileSync(join(folder, name), '');
  server.clock.skip(7 * DAY - HOUR);
  await remove(ann, 'b');
  await Promise.all([server.clock.rounds('expired trash', 0), server.clock.skip(HOUR / 4)]);
  expect(await trashOf(ann)).toHaveLength(2);
  server.clock.skip(2 * HOUR);
  await expect.poll(() => trashSummary(ann)).toEqual([[null, 'b', 'deleted']]);
  await expect.poll(() => readdirSync(folder).sort()).toEqual([(await trashOf(ann))[0].id, '2020-notes'].sort());
});

test('emptying the trash keeps items added after the list was read, and items of other locations', async () => {
  const { server, ann } = await setUp();
  const { root } = await addFolder(ann);
  writeFileSync(join(root, 'm'), '');
  await remove(ann, 'm', 'media');
  for (const name of 'ab') {
    ann.write(name, name);
    server.clock.skip(1000);
    await remove(ann, name);
  }
  await ann.call('emptyTrash', { body: { until: (await trashOf(ann))[1].removedAt } });
  expect((await trashOf(ann)).map(({ path }) => path)).toEqual(['b', 'm']);
  await ann.call('deleteFromTrash', (await trashOf(ann, { location: 'media' }))[0]);
  expect(await trashSummary(ann)).toEqual([[null, 'b', 'deleted']]);
});

test('a file that cannot be deleted stays listed and restorable, and the other files are deleted', async () => {
  const { server, ann } = await setUp();
  const entries = Array.from({ length: 80 }, (_, number) => ({ path: `f${number}` }));
  for (const { path } of entries) ann.write(path, path);
  const { trashIds } = await ann.call('deleteFiles', { body: { entries } });
  const [id, otherId] = trashIds;
  const obstacles = [id, otherId].map((one) => refuseDeleting(server, one));
  await expect(ann.call('deleteFromTrash', { id })).rejects.toThrow('are still in the trash');
  await expect(ann.call('emptyTrash', { body: {} })).rejects.toThrow('are still in the trash');
  expect((await trashOf(ann)).map((item) => item.id).sort()).toEqual([id, otherId].sort());

  for (const obstacle of obstacles) rmSync(obstacle, { recursive: true });
  await restore(ann, { id: otherId });
  await ann.call('emptyTrash', { body: {} });
  expect([await trashOf(ann), readdirSync(join(server.dataDir, 'trash')), ann.files().length]).toEqual([[], [], 1]);
});

test('the trash does not count towards the quota, but a restored file does', async () => {
  const { server, site } = await setUp();
  const bob = await server.addUser('bob', { quotaBytes: 10 });
  await bob.download(`${site.url}/first`);
  await remove(bob, 'first');
  expect(endOf(await bob.download(`${site.url}/second`))).toBe('done');
  const [item] = await trashOf(bob);
  await expect(restore(bob, item)).rejects.toThrow('needs 6 B, but only 3 B of your storage quota is free');
  await remove(bob, 'second');
  await restore(bob, item);
  expect((await bob.call('space')).usedBytes).toBe(6);
});

describe('the trash on a disk that needs free space', () => {
  /**
   * The disk holds 1,000 KiB in addition to the space that downloads must leave free. Three files of 300 KiB are in its
   * trash.
   */
  async function withFullTrash() {
    const disk = { otherBytes: 0 };
    const diskUsage = async () => {
      const sizes = ['files', 'staging', 'trash'].flatMap((name) =>
        filesBelow(join(disk.path, name)).map(
          (file) => statSync(join(disk.path, name, file), { throwIfNoEntry: false })?.size ?? 0,
        ),
      );
      return { totalBytes: 8 * MiB, freeBytes: MiB + 1000 * KiB - sizes.reduce((a, b) => a + b, disk.otherBytes) };
    };
    const { server, ann } = await setUp({ diskUsage });
    disk.path = server.dataDir;
    for (const name of 'abc') {
      ann.write(name, noise(300 * KiB));
      await remove(ann, name);
      server.clock.skip(10);
    }
    return { server, ann, disk, left: async () => (await trashOf(ann)).map(({ path }) => path).join('') };
  }

  test("deletes its oldest files to free space for any user's download", async () => {
    const { server, left } = await withFullTrash();
    const [bob, site] = [await server.addUser('bob'), await startSite((visit) => visit.file(noise(350 * KiB)))];
    expect([endOf(await bob.download(`${site.url}/a`)), await left()]).toEqual(['done', 'cb']);
  });

  test('deletes the next file if the oldest cannot be deleted', async () => {
    const { server, ann, left } = await withFullTrash();
    refuseDeleting(server, (await trashOf(ann)).at(-1).id);
    const site = await startSite((visit) => visit.file(noise(350 * KiB)));
    expect([endOf(await ann.download(`${site.url}/a`)), await left()]).toEqual(['done', 'ca']);
  });

  test('deletes nothing for a size that is only declared, or for a file that cannot fit', async () => {
    const { ann, left } = await withFullTrash();
    const site = await startSite((visit) =>
      visit.file(noise(Number(visit.path.slice(1)) * KiB), { fault: { at: 10 * KiB, kind: 'stall' } }),
    );
    await ann.when((await ann.queue(`${site.url}/2000`)).id, ({ error }) => error?.code === 'disk_full');
    await ann.when((await ann.queue(`${site.url}/900`)).id, ({ bytes }) => bytes === 10 * KiB);
    expect(await left()).toBe('cba');
  });

  test('deletes its oldest files when another program fills the disk', async () => {
    const { server, disk, left } = await withFullTrash();
    disk.otherBytes = 500 * KiB;
    await Promise.all([server.clock.rounds('trash headroom', 0), server.clock.skip(10_000)]);
    expect(await left()).toBe('cba');
    server.clock.skip(HOUR);
    await expect.poll(left).toBe('c');
  });

  test("deletes nothing for a drop folder's file that cannot fit, and that file is deleted permanently", async () => {
    const { ann, left } = await withFullTrash();
    const { parent, root } = await addFolder(ann, { direct: true });
    await ann.call('addConnection', { body: { name: 'above', type: 'folder', root: parent, direct: true } });
    for (const [name, size] of Object.entries({ large: 2000, small: 50 }))
      writeFileSync(join(root, name), noise(size * KiB));
    const body = { entries: [{ path: 'large' }, { path: 'small' }] };
    expect((await ann.call('deleteFiles', { query: { location: 'media' }, body })).permanent).toEqual(['large']);
    expect([filesBelow(parent), await left()]).toEqual([[], 'smallcba']);
  });
});

describe('a server folder on another disk', () => {
  test.for([{}, { direct: true }, { marker: '{name}.ok' }])(
    'with %j keeps its trash on that disk, outside the folder',
    async (settings) => {
      const { ann, replace } = await setUp();
      const { parent, root } = await addFolder(ann, settings);
      writeFileSync(join(root, 'a'), 'the original');
      const { ino } = statSync(join(root, 'a'));
      expect(endOf(await replace('new', { destination: 'media' }))).toBe('done');
      const [item] = await trashOf(ann);
      await expect.poll(() => filesBelow(root)).toEqual(settings.marker ? ['a', 'a.ok'] : ['a']);
      expect(statSync(join(parent, '.towline-trash', item.id)).ino).toBe(ino);
      expect([item.location, await restore(ann, item)]).toEqual(['media', 'a (1)']);
      expect(readdirSync(join(parent, '.towline-trash'))).toEqual([]);
      expect(readFileSync(join(root, 'a (1)'), 'utf8')).toBe('the original');
    },
  );

  test('moves many files to its trash in one request', async () => {
    const { ann } = await setUp();
    const { root } = await addFolder(ann);
    const entries = Array.from({ length: 200 }, (_, number) => ({ path: `f${number}` }));
    for (const { path } of entries) writeFileSync(join(root, path), path);
    const { trashIds, refused } = await ann.call('deleteFiles', { query: { location: 'media' }, body: { entries } });
    expect([refused, trashIds.length, readdirSync(root)]).toEqual([[], 200, []]);
  });

  test("hides its trash inside itself if it cannot be put next to it, but a drop folder's trash is copied to the data folder", async () => {
    const { server, ann } = await setUp();
    const { parent, root, body, id } = await addFolder(ann);
    const foreign = tempFolder('/dev/shm');
    symlinkSync(foreign, join(parent, '.towline-trash'));
    for (const name of ['a.mkv', 'b.mkv']) writeFileSync(join(root, name), name);
    await remove(ann, 'a.mkv', 'media');
    const [hidden] = filesBelow(root);
    expect(hidden).toMatch(/^\.towline-trash\/[\da-f-]+$/);
    const listings = [
      await ann.call('listFolder', { query: { location: 'media' } }),
      await ann.call('browseConnection', { id }),
    ];
    expect(listings.map(({ total }) => total)).toEqual([1, 1]);
    expect((await ann.fetch(`/files/content?location=media&path=${hidden}`)).status).toBe(404);
    await restore(ann, (await trashOf(ann))[0]);

    await ann.call('changeConnection', { id, body: { ...body, name: 'drop', direct: true } });
    await remove(ann, 'b.mkv', 'drop');
    const [item] = await trashOf(ann);
    expect([filesBelow(root), readdirSync(foreign), filesBelow(join(server.dataDir, 'trash'))]).toEqual([
      ['a.mkv'],
      [],
      [item.id],
    ]);
    await restore(ann, item);
    expect([filesBelow(root), readFileSync(join(root, 'b.mkv'), 'utf8')]).toEqual([['a.mkv', 'b.mkv'], 'b.mkv']);
  });

  test('trashes a source that is deleted after fetching, and never restores it into a different root', async () => {
    const { ann } = await setUp();
    const { root, body, id } = await addFolder(ann);
    writeFileSync(join(root, 'a.csv'), 'rates');
    await ann.call('send', { body: { from: 'media', path: 'a.csv', afterFetch: 'delete' } });
    await expect.poll(() => trashSummary(ann)).toEqual([['media', 'a.csv', 'after_fetch']]);
    await expect.poll(() => readdirSync(root)).toEqual([]);
    await ann.call('changeConnection', { id, body: { ...body, root: tempFolder() } });
    expect(await trashOf(ann)).toEqual([]);
    await ann.call('addConnection', { body: { ...body, name: 'again' } });
    expect(await trashSummary(ann)).toEqual([['again', 'a.csv', 'after_fetch']]);
  });
});

describe.for(['folder', 'sftp'])("a team's %s connection", (kind) => {
  async function withOriginal() {
    const team = await withTeam({ bob: 'operator' }, { kind });
    await team.bank.put('a', 'the only copy');
    return { ...team, content: async () => String(await team.bank.read('a')) };
  }

  test('lets an operator add files, but not replace one', async () => {
    const { bob, deliver, content } = await withOriginal();
    const ends = [await deliver(bob, 'a', { ifExists: 'replace' }), await deliver(bob, 'b', { ifExists: 'replace' })];
    expect([ends.map(endOf), await content()]).toEqual([['failed name_taken', 'done'], 'the only copy']);
  });

  test('checks "Replace it" against the role of the user who pressed it, not the sender\'s role', async () => {
    const { ann, bob, deliver, content } = await withOriginal();
    const replaceIt = async (user, { id }) => {
      await user.call('retry', { id, body: { ifExists: 'replace' } });
      return endOf(await user.ended(id));
    };
    expect([await replaceIt(bob, await deliver(ann, 'a')), await content()]).toEqual([
      'failed name_taken',
      'the only copy',
    ]);
    expect(await replaceIt(ann, await deliver(bob, 'a'))).toBe('done');
  });

  test('checks a group\'s "Replace" against the role of the user who pressed it', async () => {
    const { ann, bob, site, content } = await withOriginal();
    const { id } = await ann.downloadGroup({ url: `${site.url}/[a-b]`, destination: 'bank' });
    const replaceAll = async (user) => {
      await user.call('retryGroup', { id, body: { ifExists: 'replace' } });
      return (await user.groupEnded(id)).status;
    };
    expect([await replaceAll(bob), await content(), await replaceAll(ann)]).toEqual([
      'failed',
      'the only copy',
      'done',
    ]);
  });

  test('never empties a real file by writing a marker with the same name', async () => {
    const { ann, bank, bankId, proper, deliver } = await withOriginal();
    await ann.call('changeConnection', { id: bankId, body: { ...proper, marker: '{stem}.txt' } });
    for (const name of ['b.txt', 'b.csv', 'c.csv']) await deliver(ann, name);
    const isEmpty = async (name) => (await bank.read(name)).length === 0;
    expect([await isEmpty('b.txt'), await isEmpty('c.txt')]).toEqual([false, true]);
  });

  test('does not delete a fetched source if the sender has been demoted since the request', async () => {
    const { ann, bob, setRole, content } = await withOriginal();
    await setRole('bob', 'manager');
    const body = { from: 'bank', path: 'a', afterFetch: 'delete', startAt: '2999-01-01T00:00:00Z' };
    const { id } = await bob.call('send', { body });
    await setRole('bob', 'operator');
    await bob.call('resume', { id, body: {} });
    await expect.poll(async () => (await ann.call('listAlerts')).items[0]?.body).toContain("Only the team's managers");
    expect(await content()).toBe('the only copy');
  });
});
