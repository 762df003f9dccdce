import { mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf, filesBelow } from '../support/account.ts';
import { startHook } from '../support/inbox.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

/**
 * Adds a server folder whose root is a symlink. Pointing the symlink at an empty folder simulates unmounting.
 * `bareParent` decides where that folder is: on the parent file system, or on the disk's own file system, as in a
 * container.
 */
async function withDisk(bareParent, settings = {}) {
  const { server, ann } = await startInProcess();
  const [root, disk, bare] = [join(tempFolder(), 'media'), tempFolder('/dev/shm'), tempFolder(bareParent)];
  function mount(target) {
    symlinkSync(target, `${root}.new`);
    renameSync(`${root}.new`, root);
  }
  mount(disk);
  const hook = await startHook();
  await ann.call('addChannel', { body: { name: 'pager', type: 'webhook', url: hook.url } });
  const { id } = await ann.call('addConnection', { body: { name: 'media', type: 'folder', root, ...settings } });
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const queue = (name) => ann.queue(`${site.url}/${name}`, { destination: 'media' });
  const held = async () => (await ann.call('getConnection', { id })).held?.message;
  return { server, ann, id, disk, bare, mount, hook, site, queue, held };
}

test.for([
  ['its mount is gone', undefined, {}],
  ['a container shows an empty folder', '/dev/shm', {}],
  ['the mount of a drop folder is gone', undefined, { direct: true }],
])(
  'the rest of a group waits when %s, even across a restart, and only one alert is sent',
  async ([, bareParent, settings]) => {
    const { server, ann, disk, bare, mount, hook, held } = await withDisk(bareParent, settings);
    let isArmed = true;
    const site = await startSite((visit) => {
      if (visit.path === '/part07' && isArmed) mount(bare);
      visit.file(Buffer.from(visit.path));
    });
    const { id } = await ann.call('addGroup', { body: { url: `${site.url}/part[01-20]`, destination: 'media' } });
    await expect.poll(held).toContain('The disk for "media" is not mounted');
    await server.stop();
    await server.start();
    await expect(
      ann.call('makeFolder', { query: { location: 'media' }, body: { path: '', name: 'x' } }),
    ).rejects.toThrow('not mounted');
    expect([readdirSync(bare), (await ann.group(id)).endedAt]).toEqual([[], null]);

    isArmed = false;
    mount(disk);
    server.clock.skip(2000);
    expect((await ann.groupEnded(id)).files).toMatchObject({ total: 20, failed: 0 });
    await expect.poll(() => filesBelow(disk).length).toBe(20);
    // If the restart interrupts a message, the message is sent again under the same id.
    const typesById = () => [...new Map(hook.messages().map(({ id, type }) => [id, type])).values()];
    await expect.poll(typesById).toEqual(['connection.held']);
    expect([readdirSync(bare), await held()]).toEqual([[], undefined]);
  },
);

test('a mount point with stray files still counts as unmounted and fails Test, until a manager accepts the folder', async () => {
  const { ann, id, bare, mount, queue, held } = await withDisk(undefined);
  writeFileSync(join(bare, 'stray'), '');
  mount(bare);
  const waiting = await queue('a');
  await expect.poll(held).toContain('not mounted');
  expect(await ann.call('testConnection', { id, body: {} })).toMatchObject({ ok: false });
  await ann.call('acceptFolder', { query: { location: 'media' } });
  expect([endOf(await ann.ended(waiting.id)), await held()]).toEqual(['done', undefined]);
  await expect.poll(() => readdirSync(bare)).toEqual(['a', 'stray']);
});

test('a folder that is emptied, copied elsewhere on its disk, or replaced by a program that collects its files is not reported as missing', async () => {
  const { ann, disk, mount, queue } = await withDisk('/dev/shm');
  const download = async (name) => endOf(await ann.ended((await queue(name)).id));
  await download('a');
  rmSync(join(disk, 'a'));
  expect(await download('b')).toBe('done');
  const copy = tempFolder('/dev/shm');
  mkdirSync(join(copy, 'films'));
  mount(copy);
  expect(await download('c')).toBe('done');

  const drop = await withDisk('/dev/shm', { marker: '{name}.ok' });
  await drop.ann.ended((await drop.queue('a')).id);
  drop.mount(drop.bare);
  expect(endOf(await drop.ann.ended((await drop.queue('b')).id))).toBe('done');
});

test('nothing is staged if the disk is unmounted while the site is responding, and editing the connection neither ends the hold nor alerts again', async () => {
  const { ann, id, bare, mount, hook, held, queue } = await withDisk(undefined);
  const saved = await ann.ended((await queue('saved')).id);
  const site = await startSite((visit) => {
    mount(bare);
    visit.file(Buffer.from('a'));
  });
  const transfer = await ann.queue(`${site.url}/a`, { destination: 'media' });
  const waiting = await ann.when(transfer.id, ({ error }) => error?.code === 'disk_missing');
  expect(waiting).toMatchObject({ bytes: 0, waitingFor: { reason: 'connection_held', connection: 'media' } });
  const { root } = await ann.call('getConnection', { id });
  await ann.call('changeConnection', { id, body: { name: 'media', type: 'folder', root: `${root}/` } });
  await expect.poll(held).toContain('not mounted');
  expect([readdirSync(bare), (await ann.get(saved.id)).fileGone]).toEqual([[], false]);
  expect((await ann.call('listAlerts')).items).toHaveLength(1);
  await expect.poll(() => hook.messages().length).toBe(1);
});
