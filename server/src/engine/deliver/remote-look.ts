// What lies under a name on a connection, compared with the file that is to go there.

import { createHash } from 'node:crypto';
import type { Commit } from '../../core/job.ts';
import { buffersOf, type Content, digestOf, type Remote } from '../../core/remote.ts';
import type { Found } from '../../core/store.ts';
import { ifRefused } from '../../core/transfer-error.ts';
import { MiB } from '../../lib/bytes.ts';

/** Null if the file cannot be opened, and with no hash if it cannot be read. */
async function readBack(
  remote: Remote,
  path: string,
  size: number,
  signal: AbortSignal,
): Promise<{ hash: string | null; wentOnOpening: boolean } | null> {
  const bytes = await remote.read(path, { start: 0, end: size }, signal).catch(ifRefused(null));
  if (!bytes) return null;
  const hash = await digestOf(bytes, createHash('sha256')).catch(ifRefused(null));
  return { hash, wentOnOpening: (await bytes.wentOnOpening) ?? false };
}

/**
 * Equal size proves nothing, and a hash that the remote has stored may be stale, so the file is read. `lost` if it had
 * other content and disappeared while it was read.
 */
export async function look(remote: Remote, path: string, copy: Commit, signal: AbortSignal): Promise<Found | 'lost'> {
  const entry = await remote.stat(path, signal);
  if (!entry) return 'free';
  if (entry.kind !== 'file' || entry.size !== copy.size) return 'other';
  const found = await readBack(remote, path, entry.size, signal);
  const isSame = found?.hash === copy.sha256;
  // A mailbox has removed the file for being opened, so the partner has not got it.
  if (found?.wentOnOpening) return isSame ? 'free' : 'lost';
  if (!(await remote.stat(path, signal))) return isSame ? 'collected' : found ? 'lost' : 'free';
  if (!found?.hash) return 'unreadable';
  return isSame ? 'same' : 'other';
}

/** Whether the file there is seen to be a first part of the content, and not all of it. */
export async function isStartOf(remote: Remote, path: string, content: Content, signal: AbortSignal): Promise<boolean> {
  const entry = await remote.stat(path, signal).catch(ifRefused(null));
  if (entry?.kind !== 'file' || entry.size >= content.size) return false;
  const own = createHash('sha256');
  for await (const buffer of buffersOf(content, 0, entry.size, MiB)) own.update(buffer);
  return own.digest('hex') === (await readBack(remote, path, entry.size, signal))?.hash;
}
