import { mkdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CompiledQuery } from 'kysely';
import { describe, expect, test } from 'vitest';
import { toProblem } from '../../server/src/api/problems.ts';
import { endOf, filesBelow } from '../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { ON_POSTGRES, startInProcess } from '../support/towline.ts';

const FILE = noise(MiB);

describe('a full disk', () => {
  async function onSmallDisk(usableBytes) {
    const disk = { usableBytes };
    const diskUsage = async (path) => {
      const staged = filesBelow(path).reduce((sum, name) => sum + statSync(join(path, name)).size, 0);
      return { totalBytes: 1e12, freeBytes: 64 * MiB + disk.usableBytes - staged };
    };
    return { disk, ...(await startInProcess({}, { diskUsage })) };
  }

  test('pauses a file of known size before any byte is written, without repeating the request or using up retries', async () => {
    const { disk, server, ann } = await onSmallDisk(500 * KiB);
    const site = await startSite((visit) => visit.file(FILE));
    const { id } = await ann.queue(`${site.url}/a.bin`);
    const held = await ann.when(id, ({ status, revision }) => status === 'queued' && revision > 12);
    expect(held.error).toMatchObject({
      code: 'disk_full',
      permanent: false,
      message: expect.stringContaining('needs 1.05 MB more, but only 512 kB is free'),
    });
    expect([site.visits.length, server.staged(), await ann.events(id)]).toEqual([1, [], ['attempt', 'waiting']]);
    disk.usableBytes = 2 * MiB;
    expect(await ann.ended(id)).toMatchObject({ status: 'done', error: null, attempts: 1 });
  });

  test('pauses a file of unknown size and keeps its downloaded bytes', async () => {
    const { disk, ann } = await onSmallDisk(700 * KiB);
    const site = await startSite((visit) => visit.file(FILE, { chunked: true, rate: 4 * MiB }));
    const { id } = await ann.queue(`${site.url}/a.bin`);
    expect((await ann.when(id, ({ error }) => error?.code === 'disk_full')).bytes).toBeGreaterThan(0);
    disk.usableBytes = 100 * MiB;
    expect((await ann.ended(id)).sha256).toBe(hashOf(FILE));
    expect(site.visits[1].from).toBeGreaterThan(0);
  });
});

describe('a quota', () => {
  async function withQuota(quotaBytes, options = {}) {
    const { server } = await startInProcess({ TOWLINE_MAX_PER_SITE: '16' });
    const site = await startSite((visit) => visit.file(FILE, { rate: 8 * MiB, ...options }));
    const bob = await server.addUser('bob', { quotaBytes });
    const race = async (count) =>
      (await Promise.all(Array.from({ length: count }, () => bob.download(`${site.url}/a.bin`)))).map(endOf);
    return { server, bob, race };
  }

  test('is filled exactly by concurrent downloads', async () => {
    const { bob, race } = await withQuota(3 * MiB);
    expect((await race(10)).sort()).toEqual([...Array(3).fill('done'), ...Array(7).fill('failed quota_exceeded')]);
    expect(await bob.call('space')).toEqual({
      usedBytes: 3 * MiB,
      keptBytes: 0,
      reservedBytes: 0,
      quotaBytes: 3 * MiB,
      freeBytes: 0,
    });
  });

  test('is enforced for concurrent downloads of unknown size', async () => {
    const { server, bob, race } = await withQuota(2.5 * MiB, { chunked: true });
    const ends = await race(8);
    expect(bob.files().length).toBeLessThanOrEqual(2);
    expect(ends.filter((end) => end === 'failed quota_exceeded')).toHaveLength(8 - bob.files().length);
    expect(server.staged()).toEqual([]);
  });

  test('counts files added outside Towline, and frees space when such a file is deleted', async () => {
    const { bob, race } = await withQuota(1.5 * MiB);
    mkdirSync(join(bob.home, 'old'), { recursive: true });
    writeFileSync(join(bob.home, 'old/by-hand'), FILE);
    expect(await race(1)).toEqual(['failed quota_exceeded']);
    await bob.call('deleteFile', { query: { path: 'old' } });
    expect(await race(1)).toEqual(['done']);
  });
});

test("a file with the target folder's name fails the transfer, and a retry does not download again", async () => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => visit.file(FILE));
  await ann.download(`${site.url}/isos`);
  const { id, error } = await ann.download(`${site.url}/a.bin`, { folder: 'isos' });
  expect(error).toMatchObject({
    code: 'storage_error',
    permanent: true,
    message: expect.stringContaining('a file has the same name as the folder'),
  });
  await ann.call('renameFile', { body: { path: 'isos', name: 'other' } });
  await ann.call('retry', { id, body: {} });
  expect([(await ann.ended(id)).path, site.visits.length]).toEqual(['isos/a.bin', 2]);
});

test.runIf(process.platform === 'linux')("a user's home may be on another disk", async () => {
  const { server, ann } = await startInProcess();
  const elsewhere = tempFolder('/dev/shm');
  symlinkSync(elsewhere, ann.home);
  const site = await startSite((visit) => visit.file(FILE));
  for (const _ of [1, 2]) await ann.download(`${site.url}/a.bin`, { folder: 'new' });
  expect([filesBelow(elsewhere), server.staged()]).toEqual([['new/a (1).bin', 'new/a.bin'], []]);
  expect(hashOf(ann.read('new/a (1).bin'))).toBe(hashOf(FILE));
});

test("the admin's speed limit slows downloads, and removing it takes effect immediately", async () => {
  const { ann } = await startInProcess();
  await ann.call('changeSettings', { body: { bytesPerSecond: 20_000 } });
  const { id } = await ann.queue(`${(await startSite((visit) => visit.file(FILE))).url}/a.bin`);
  expect((await ann.when(id, ({ bytes }) => bytes >= 5000)).bytes).toBeLessThan(MiB / 2);
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  expect((await ann.ended(id)).sha256).toBe(hashOf(FILE));
});

test('a full database is reported as a no_room error', async () => {
  const { server } = await startInProcess();
  const error = await server.withDatabase(async (database) => {
    const fill = ON_POSTGRES
      ? `create function no_room() returns trigger language plpgsql as 'begin raise disk_full; end';
         create trigger no_room before update on users execute function no_room()`
      : 'pragma max_page_count = 1';
    await database.read.executeQuery(CompiledQuery.raw(fill));
    const grow = (sql) =>
      sql
        .updateTable('users')
        .set({ name: 'x'.repeat(MiB) })
        .execute();
    return database.write(grow).catch((thrown) => thrown);
  });
  expect(toProblem(error)).toMatchObject({ code: 'no_room', message: expect.stringContaining('disk is full') });
});
