import { expect, test } from 'vitest';
import { MiB } from '../../lib/bytes.ts';
import { DiskSpace } from './disk-space.ts';

test('when many downloads do not all fit, the newest fails with disk_full once older ones speed up', async () => {
  let now = 0;
  const usage = { freeBytes: 1064 * MiB, totalBytes: 10_000 * MiB };
  const disk = new DiskSpace(
    async () => usage,
    { now: () => now },
    () => 0,
    { bytes: async () => 0 },
  );
  const downloads = Array.from({ length: 200 }, (_, number) => disk.allowance(`user ${number}`));
  for (const download of downloads) await download.expect(0, 10 * MiB);
  now += 1000;
  expect(await downloads[199].spend(1)).toBe(1);
  for (const download of downloads.slice(0, 150)) await download.spend(MiB / 10);
  now += 1000;
  expect(await downloads[50].spend(1)).toBe(1);
  await expect(downloads[199].spend(1)).rejects.toMatchObject({ code: 'disk_full' });
});
