import type { Dirent } from 'node:fs';
import { opendir, rm, stat, statfs, unlink } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { MiB } from '../../lib/bytes.ts';
import { isInternalName } from '../../model/staging.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { statOrNull } from './durable.ts';

const ENTRIES_PER_READ = 512;
/** Small enough that other disk operations, such as the database's syncs, do not wait behind a long queue. */
export const ENTRIES_PER_BATCH = 32;

/**
 * Yields a folder's entries in small batches, in no particular order. The caller should process one batch at a time.
 */
export async function* entriesOf(folder: string): AsyncGenerator<Dirent[]> {
  let batch: Dirent[] = [];
  for await (const entry of await opendir(folder, { bufferSize: ENTRIES_PER_READ })) {
    if (batch.push(entry) < ENTRIES_PER_BATCH) continue;
    yield batch;
    batch = [];
  }
  yield batch;
}

/**
 * Returns the total size of all files below a folder. Symbolic links are not followed. Anything that cannot be read
 * counts as empty. Once the signal aborts, the size counted so far is returned.
 */
export async function folderSize(path: string, signal?: AbortSignal): Promise<number> {
  const folders: string[] = [];
  let total = 0;
  try {
    for await (const batch of entriesOf(path)) {
      if (signal?.aborted) break;
      const files = batch.filter((entry) => entry.isFile());
      const stats = await Promise.all(files.map(({ name }) => statOrNull(join(path, name))));
      total += stats.reduce((sum, stat) => sum + (stat?.size ?? 0), 0);
      for (const entry of batch) if (entry.isDirectory() && !isInternalName(entry.name)) folders.push(entry.name);
    }
  } catch {
    // Keep the total counted so far.
  }
  for (const name of folders) if (!signal?.aborted) total += await folderSize(join(path, name), signal);
  return total;
}

async function emptyFolder(folder: string): Promise<void> {
  for await (const batch of entriesOf(folder)) {
    const files = batch.filter((entry) => !entry.isDirectory());
    await Promise.all(files.map(({ name }) => unlink(join(folder, name)).catch(nullIfMissing)));
    for (const entry of batch) if (entry.isDirectory()) await removeTree(join(folder, entry.name));
  }
}

/**
 * Deletes a file, a link, or a folder with its contents. It works in batches, because `rm` alone would start deleting
 * all entries at once.
 */
export async function removeTree(path: string): Promise<void> {
  if ((await statOrNull(path))?.isDirectory()) await emptyFolder(path).catch(nullIfMissing);
  await rm(path, { recursive: true, force: true });
}

export interface DiskUsage {
  freeBytes: number;
  totalBytes: number;
}

/** The space that is kept free for the database, which must still be able to record that the disk is full. */
export function reservedBytesOf({ totalBytes }: DiskUsage): number {
  return Math.min(64 * MiB, totalBytes / 8);
}

export async function diskUsage(path: string): Promise<DiskUsage> {
  const { bsize, bavail, blocks } = await statfs(path);
  // Some network file systems report no size, so treat them as unlimited. Writes to them still fail when they are full.
  if (blocks === 0) return { freeBytes: Number.MAX_SAFE_INTEGER, totalBytes: Number.MAX_SAFE_INTEGER };
  return { freeBytes: bsize * bavail, totalBytes: bsize * blocks };
}

/** Whether the real path is `root` or below it, and is not inside a staging or trash folder. */
export function isWithin(root: string, real: string): boolean {
  return (real + sep).startsWith(join(root, sep)) && !real.split(sep).some(isInternalName);
}

/** Returns the mount point of the file system that contains this real path. */
export async function mountPointOf(path: string): Promise<string> {
  const parent = dirname(path);
  if (parent === path) return path;
  const [pathStats, parentStats] = await Promise.all([stat(path), stat(parent)]);
  return pathStats.dev === parentStats.dev ? mountPointOf(parent) : path;
}
