import type { Dirent } from 'node:fs';
import { opendir, rm, stat, statfs, unlink } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { isInternalName } from '../core/staging.ts';
import { nullIfMissing } from '../core/storage-error.ts';
import { MiB } from '../lib/bytes.ts';
import { statOrNull } from './durable.ts';

const ENTRIES_PER_READ = 512;
/** Few enough that other work on the disk, such as the database's syncs, waits behind no long line. */
export const ENTRIES_PER_BATCH = 32;

/** A folder's entries in small batches, in no order. A caller works on one batch at a time. */
export async function* entriesOf(folder: string): AsyncGenerator<Dirent[]> {
  let batch: Dirent[] = [];
  for await (const entry of await opendir(folder, { bufferSize: ENTRIES_PER_READ })) {
    if (batch.push(entry) < ENTRIES_PER_BATCH) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

/** The bytes of all files below a folder. Symbolic links are not followed, and what cannot be read counts as empty. */
export async function folderSize(path: string): Promise<number> {
  const folders: string[] = [];
  let total = 0;
  try {
    for await (const batch of entriesOf(path)) {
      const files = batch.filter((entry) => entry.isFile());
      const stats = await Promise.all(files.map(({ name }) => statOrNull(join(path, name))));
      total += stats.reduce((sum, stat) => sum + (stat?.size ?? 0), 0);
      for (const entry of batch) if (entry.isDirectory() && !isInternalName(entry.name)) folders.push(entry.name);
    }
  } catch {
    // What was counted so far stands.
  }
  for (const name of folders) total += await folderSize(join(path, name));
  return total;
}

async function empty(folder: string): Promise<void> {
  for await (const batch of entriesOf(folder)) {
    const files = batch.filter((entry) => !entry.isDirectory());
    await Promise.all(files.map(({ name }) => unlink(join(folder, name)).catch(nullIfMissing)));
    for (const entry of batch) if (entry.isDirectory()) await removeTree(join(folder, entry.name));
  }
}

/** Deletes a file, a link, or a folder with all that it holds. `rm` alone would start on every entry at once. */
export async function removeTree(path: string): Promise<void> {
  if ((await statOrNull(path))?.isDirectory()) await empty(path).catch(nullIfMissing);
  await rm(path, { recursive: true, force: true });
}

export interface DiskUsage {
  freeBytes: number;
  totalBytes: number;
}

/** Left free for the database, which must still be able to record that the disk is full. */
export function reserveOf({ totalBytes }: DiskUsage): number {
  return Math.min(64 * MiB, totalBytes / 8);
}

export async function diskUsage(path: string): Promise<DiskUsage> {
  const { bsize, bavail, blocks } = await statfs(path);
  // Some network file systems report no size at all. Their writes still fail when they are full.
  if (blocks === 0) return { freeBytes: Number.MAX_SAFE_INTEGER, totalBytes: Number.MAX_SAFE_INTEGER };
  return { freeBytes: bsize * bavail, totalBytes: bsize * blocks };
}

/** Whether a real path is this folder or in it, and is no part of a staging or trash folder there. */
export function isWithin(root: string, real: string): boolean {
  return (real + sep).startsWith(join(root, sep)) && !real.split(sep).some(isInternalName);
}

/** The top folder of the file system that holds this real path. */
export async function mountPointOf(path: string): Promise<string> {
  const parent = dirname(path);
  if (parent === path) return path;
  const [own, above] = await Promise.all([stat(path), stat(parent)]);
  return own.dev === above.dev ? mountPointOf(parent) : path;
}
