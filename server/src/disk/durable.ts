// File operations that survive a crash.

import { randomUUID } from 'node:crypto';
import { closeSync, type Stats } from 'node:fs';
import { cp, mkdir, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { nullIfMissing } from '../core/storage-error.ts';
import { systemCode } from '../core/transfer-error.ts';
import { fsync, link, lstat, open, unlink } from './descriptors.ts';

/** How file systems say that a folder cannot be synced, or need not be. */
const UNSUPPORTED = ['EINVAL', 'ENOTSUP', 'EISDIR', 'EPERM', 'EBADF'];

export async function syncPath(path: string): Promise<void> {
  const descriptor = await open(path, 'r');
  try {
    await fsync(descriptor);
  } catch (error) {
    if (!UNSUPPORTED.includes(systemCode(error))) throw error;
  } finally {
    closeSync(descriptor);
  }
}

interface Round {
  running: Promise<void>;
  next?: Promise<void>;
}

const rounds = new Map<string, Round>();

/** Makes a folder's entries durable. Callers that come while a sync runs share the one after it. */
export function syncFolder(path: string): Promise<void> {
  const current = rounds.get(path);
  if (current) {
    const again = (): Promise<void> => syncFolder(path);
    current.next ??= current.running.then(again, again);
    return current.next;
  }
  const running = syncPath(path).finally(() => rounds.delete(path));
  rounds.set(path, { running });
  return running;
}

/** Creates a folder and any missing above it, durably. */
export async function makeFolder(path: string): Promise<void> {
  const topmost = await mkdir(path, { recursive: true });
  if (topmost === undefined) return;
  for (let made = path; made.length >= topmost.length; made = dirname(made)) await syncFolder(dirname(made));
}

/** How a hard link is refused: to a folder anywhere, and to a file on SMB, exFAT and FUSE mounts. */
const NO_LINKS = ['EPERM', 'ENOTSUP', 'EOPNOTSUPP', 'ENOSYS', 'EMLINK'];

export type Placement = 'linked' | 'renamed' | 'taken';

export function statOrNull(path: string): Promise<Stats | null> {
  return lstat(path).catch(nullIfMissing);
}

/**
 * Gives `from` the name `to`, unless that exists: `link` refuses to overwrite, where `rename` does so in silence.
 * After `linked` the old name is still there, and after `renamed` it is not.
 */
export async function place(from: string, to: string): Promise<Placement> {
  try {
    await link(from, to);
    return 'linked';
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return 'taken';
    if (!NO_LINKS.includes(systemCode(error))) throw error;
  }
  if (await statOrNull(to)) return 'taken';
  await rename(from, to);
  return 'renamed';
}

/** Publishes a whole file in one durable step. Homes, server folders and restores from the trash all use it. */
export async function placeDurably(from: string, to: string, replace = false): Promise<Placement> {
  const result = await (replace ? rename(from, to).then(() => 'renamed' as const) : place(from, to));
  if (result !== 'taken') await syncFolder(dirname(to));
  return result;
}

/** Copies a file or a folder to another disk, with its dates. */
export async function copyDurably(from: string, to: string): Promise<void> {
  await cp(from, to, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true });
  const stats = await lstat(to);
  const inside = stats.isDirectory() ? await readdir(to, { recursive: true, withFileTypes: true }) : [];
  for (const entry of inside) if (!entry.isSymbolicLink()) await syncPath(join(entry.parentPath, entry.name));
  if (!stats.isSymbolicLink()) await syncPath(to);
}

/** Writes a small private file in place of any that is there. A crash leaves the old text or the new. */
export async function replaceFile(path: string, text: string): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await rename(draft, path);
  } finally {
    await rm(draft, { force: true });
  }
}

/**
 * Makes a small private file unless it exists, and resolves to what it then holds. A crash leaves it whole or absent.
 * On a disk without hard links one maker can replace another's file, so those with different texts must take turns.
 */
export async function writeOnce(path: string, text: string): Promise<string> {
  if (!(await statOrNull(path))) {
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await place(draft, path).finally(() => rm(draft, { force: true }));
    await syncFolder(dirname(path));
  }
  return readFile(path, 'utf8');
}

/** Tries one in a folder that is made for it, if need be. Any other trouble is left for its real use to meet. */
export async function refusesLinksIn(folder: string): Promise<boolean> {
  const [file, linked] = [join(folder, randomUUID()), join(folder, randomUUID())];
  try {
    await mkdir(folder, { mode: 0o700 }).catch(() => {});
    await writeFile(file, '');
    await link(file, linked);
    return false;
  } catch (error) {
    return NO_LINKS.includes(systemCode(error));
  } finally {
    await Promise.allSettled([unlink(file), unlink(linked)]);
    await rmdir(folder).catch(() => {});
  }
}
