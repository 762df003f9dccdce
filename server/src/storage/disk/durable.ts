// File operations that survive a crash.

import { randomUUID } from 'node:crypto';
import { closeSync, type Stats } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterMicrotasks } from '../../lib/batch-calls.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { link, lstat, unlink } from './bulk-calls.ts';
import { fsync, open } from './descriptors.ts';

/** The error codes with which file systems report that a folder cannot be synced, or does not need to be. */
const SYNC_UNSUPPORTED_CODES = ['EINVAL', 'ENOTSUP', 'EISDIR', 'EPERM', 'EBADF'];

export async function syncPath(path: string): Promise<void> {
  const descriptor = await open(path, 'r');
  try {
    await fsync(descriptor);
  } catch (error) {
    if (!SYNC_UNSUPPORTED_CODES.includes(systemCode(error))) throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** The syncs that wait for their turn, and the syncs that are running, by folder. */
const [nextSyncs, runningSyncs] = [new Map<string, Promise<void>>(), new Map<string, Promise<void>>()];

/**
 * Makes a folder's entries durable. Callers share a sync that has not started yet, so a set syncs each of its folders
 * once.
 */
export function syncFolder(path: string): Promise<void> {
  const next: Promise<void> =
    nextSyncs.get(path) ??
    Promise.allSettled([runningSyncs.get(path), afterMicrotasks()]).then(() => {
      nextSyncs.delete(path);
      runningSyncs.set(path, next);
      return syncPath(path).finally(() => runningSyncs.delete(path));
    });
  nextSyncs.set(path, next);
  return next;
}

const foldersBeingMade = new Map<string, Promise<void>>();

/** Durably creates a folder and any missing parent folders. Concurrent callers share the work. */
export function makeFolder(path: string): Promise<void> {
  const making = foldersBeingMade.get(path) ?? makeAndSync(path).finally(() => foldersBeingMade.delete(path));
  foldersBeingMade.set(path, making);
  return making;
}

async function makeAndSync(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true });
  if (topmost === undefined) return;
  for (let created = path; created.length >= topmost.length; created = dirname(created))
    await syncFolder(dirname(created));
}

/**
 * The error codes for an unsupported hard link: to a folder on any file system, or to a file on SMB, exFAT and FUSE
 * mounts.
 */
const LINK_UNSUPPORTED_CODES = ['EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS', 'EMLINK'];

export type Placement = 'linked' | 'renamed' | 'taken';

export function statOrNull(path: string): Promise<Stats | null> {
  return lstat(path).catch(nullIfMissing);
}

/**
 * Gives `from` the name `to`, unless `to` exists. It prefers `link`, which refuses to overwrite, to `rename`, which
 * overwrites silently. After `linked` the old name still exists. After `renamed` it does not.
 */
export async function linkOrRename(from: string, to: string): Promise<Placement> {
  try {
    await link(from, to);
    return 'linked';
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return 'taken';
    if (!LINK_UNSUPPORTED_CODES.includes(systemCode(error))) throw error;
  }
  if (await statOrNull(to)) return 'taken';
  await rename(from, to);
  return 'renamed';
}

/** Publishes a whole file in one durable step. Homes, server folders and restores from the trash all use it. */
export async function placeDurably(from: string, to: string, replace = false): Promise<Placement> {
  const result = await (replace ? rename(from, to).then(() => 'renamed' as const) : linkOrRename(from, to));
  // If the folder has just been renamed, the file is in it already. An error here would cause a second copy.
  if (result !== 'taken') await syncFolder(dirname(to)).catch(nullIfMissing);
  return result;
}

/** Durably copies a file or a folder to another disk, preserving timestamps. */
export async function copyDurably(from: string, to: string): Promise<void> {
  await cp(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  const stats = await lstat(to);
  const inside = stats.isDirectory() ? await readdir(to, { recursive: true, withFileTypes: true }) : [];
  for (const entry of inside) if (!entry.isSymbolicLink()) await syncPath(join(entry.parentPath, entry.name));
  if (!stats.isSymbolicLink()) await syncPath(to);
}

/**
 * Writes a small private file, replacing any existing one. After a crash the file has either the old text or the new
 * text.
 */
export async function replaceFile(path: string, text: string): Promise<void> {
  const temporaryPath = `${path}.${randomUUID()}`;
  try {
    await writeFile(temporaryPath, text, { mode: 0o600, flush: true });
    await rename(temporaryPath, path);
  } finally {
    await rm(temporaryPath, { force: true });
  }
}

/**
 * Creates a small private file unless it exists, and resolves to the file's content. After a crash the file is either
 * complete or absent. On a disk without hard links, concurrent callers can overwrite each other's file, so callers with
 * different texts must hold a lock.
 */
export async function writeOnce(path: string, text: string): Promise<string> {
  if (!(await statOrNull(path))) {
    const temporaryPath = `${path}.${randomUUID()}`;
    await writeFile(temporaryPath, text, { mode: 0o600, flush: true });
    await linkOrRename(temporaryPath, path).finally(() => rm(temporaryPath, { force: true }));
    await syncFolder(dirname(path));
  }
  return readFile(path, 'utf8');
}

/**
 * Tests whether the file system rejects hard links, by trying one in `folder`. The folder is created for the test if
 * necessary. Other errors are ignored here and will surface when the folder is really used.
 */
export async function lacksHardLinks(folder: string): Promise<boolean> {
  const [file, linked] = [join(folder, randomUUID()), join(folder, randomUUID())];
  try {
    await mkdir(folder, { mode: 0o700 }).catch(() => {});
    await writeFile(file, '');
    await link(file, linked);
    return false;
  } catch (error) {
    return LINK_UNSUPPORTED_CODES.includes(systemCode(error));
  } finally {
    await Promise.allSettled([unlink(file), unlink(linked)]);
    await rmdir(folder).catch(() => {});
  }
}
