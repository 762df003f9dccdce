// Compares the file at a path on a connection with the file that is to be delivered there.

import { createHash } from 'node:crypto';
import { MiB } from '../../lib/bytes.ts';
import type { Commit } from '../../model/job.ts';
import { buffersOf, type Content, digestOf, type Remote } from '../../model/remote.ts';
import type { Found } from '../../model/store.ts';
import { fallbackIfRejected } from '../../model/transfer-error.ts';

/** Hashes a remote file. Returns null if the file cannot be opened, and a null hash if it cannot be read. */
async function readBack(
  remote: Remote,
  path: string,
  size: number,
  signal: AbortSignal,
): Promise<{ hash: string | null; wentOnOpening: boolean } | null> {
  const bytes = await remote.read(path, { start: 0, end: size }, signal).catch(fallbackIfRejected(null));
  if (!bytes) return null;
  const hash = await digestOf(bytes, createHash('sha256')).catch(fallbackIfRejected(null));
  return { hash, wentOnOpening: (await bytes.removedOnOpen) ?? false };
}

/**
 * Equal size proves nothing, and a hash that the remote has stored may be stale, so the file is read. `lost` if it had
 * other content and disappeared while it was read.
 */
export async function inspectRemotePath(
  remote: Remote,
  path: string,
  copy: Commit,
  signal: AbortSignal,
): Promise<Found | 'lost'> {
  const entry = await remote.stat(path, signal);
  if (!entry) return 'free';
  if (entry.kind !== 'file' || entry.size !== copy.size) return 'other';
  const readResult = await readBack(remote, path, entry.size, signal);
  const isSame = readResult?.hash === copy.sha256;
  // A mailbox server removed the file because Towline opened it, so the partner did not receive it.
  if (readResult?.wentOnOpening) return isSame ? 'free' : 'lost';
  if (!(await remote.stat(path, signal))) return isSame ? 'collected' : readResult ? 'lost' : 'free';
  if (!readResult?.hash) return 'unreadable';
  return isSame ? 'same' : 'other';
}

/** Whether the remote file is verifiably a prefix of the content and shorter than the content. */
export async function isPartialCopy(
  remote: Remote,
  path: string,
  content: Content,
  signal: AbortSignal,
): Promise<boolean> {
  const entry = await remote.stat(path, signal).catch(fallbackIfRejected(null));
  if (entry?.kind !== 'file' || entry.size >= content.size) return false;
  const localHash = createHash('sha256');
  for await (const buffer of buffersOf(content, 0, entry.size, MiB)) localHash.update(buffer);
  return localHash.digest('hex') === (await readBack(remote, path, entry.size, signal))?.hash;
}
