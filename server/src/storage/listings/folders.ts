// Lists a folder on a connection or at an FTP link.

import { joinPath } from '@towline/shared';
import { orAborted, withDeadline } from '../../lib/abort.ts';
import { MINUTE } from '../../lib/clock.ts';
import type { ListedFile, ListRequest, Origin } from '../../model/listing.ts';
import type { FolderListing, Remote, RemoteEntry } from '../../model/remote.ts';
import { versionKeyOf } from '../../model/remote-path.ts';
import { isRemoteRejection, TransferError, tooSlow } from '../../model/transfer-error.ts';
import { isChecksumList } from './listed-checksums.ts';
import type { DiscoveredListing, OpenOptions, Reader } from './reader.ts';

/** Needed because a server folder on a hung network share has no timeout of its own. */
const RESPONSE_TIMEOUT_MS = 5 * MINUTE;
/** Kept low, because each open folder holds all of its entries in memory. */
const FOLDERS_AT_ONCE = 4;

interface Session {
  remote: Remote;
  /** The path of the listed folder on the remote. */
  path: string;
}

interface FolderSource {
  name: string;
  connect(): Promise<Session>;
  /** `path` is the file's full path on the remote. `relativePath` is relative to the listed folder. */
  sourceOf(path: string, relativePath: string): Origin;
  skipsFolder: ListRequest['skipsFolder'];
}

export function listFolder({ name, connect, sourceOf, skipsFolder }: FolderSource): DiscoveredListing {
  let connecting: Promise<Session> | undefined;
  let isConcurrent = false;
  const openings = new Set<Promise<Reader>>();

  function withTimeout<T>(signal: AbortSignal, work: (deadlineSignal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(signal, RESPONSE_TIMEOUT_MS, tooSlow, (deadlineSignal) =>
      orAborted(work(deadlineSignal), deadlineSignal),
    );
  }

  function fileOf(entry: RemoteEntry, pathLength: number, remotePath: string): ListedFile {
    // Both paths are slices of the key, so that a large folder keeps each name in memory only once.
    const key = versionKeyOf(remotePath, entry);
    const fullPath = key.slice(0, remotePath.length);
    const [path, size] = [fullPath.slice(-pathLength), entry.isSizeUnknown ? null : entry.size];
    // The size is not marked as exact, because the transfer queries the size again and checks the file against that
    // value.
    return { key, path, source: sourceOf(fullPath, path), size, date: entry.modifiedAt };
  }

  async function* read(folder: string, remoteFolder: string, listing: FolderListing): Reader {
    // A checksum list is read in a separate session, and the server may allow only one session at a time.
    if (listing.entries.some((entry) => isChecksumList(entry.name))) await releaseSession();
    const prefix = folder && `${folder}/`;
    for (const { name, reason } of listing.unreadable) yield { type: 'unreadable', path: prefix + name, reason };
    for (const { name, reason } of listing.leftOut) yield { type: 'leftOut', path: prefix + name, reason };
    // Pop entries from the end, so that each one can be freed as soon as it has been yielded.
    const entries = listing.entries.sort((a, b) => (a.name < b.name ? 1 : -1));
    for (let entry = entries.pop(); entry; entry = entries.pop()) {
      const [path, fullPath] = [prefix + entry.name, joinRemotePath(remoteFolder, entry.name)];
      if (entry.kind === 'file') yield { type: 'file', file: fileOf(entry, path.length, fullPath) };
      else if (skipsFolder?.(fullPath)) continue;
      else if (entry.isLink)
        yield { type: 'leftOut', path: `${path}/`, reason: 'Symbolic links to folders are not followed.' };
      else yield { type: 'folder', path: `${path}/`, open: (options) => open(path, options) };
    }
    return listing.sawEnd;
  }

  function getSession(): Promise<Session> {
    connecting ??= connect().catch((error: unknown) => {
      connecting = undefined;
      throw error;
    });
    return connecting;
  }

  async function list(folder: string, partSignal: AbortSignal): Promise<Reader> {
    const session = getSession();
    const { remote, path: root } = await withTimeout(partSignal, () => session);
    isConcurrent = remote.listsConcurrently === true;
    const remoteFolder = joinRemotePath(root, folder);
    const listing = await withTimeout(partSignal, (deadlineSignal) => remote.list(remoteFolder, deadlineSignal)).catch(
      (error: unknown) => {
        // The session may be broken, or still busy with this listing. The next folder gets a new session.
        if (!isRemoteRejection(error) && connecting === session) close();
        throw error;
      },
    );
    if (!listing)
      throw new TransferError('permanent', 'source_missing', `The folder "${remoteFolder}" does not exist.`);
    return read(folder, remoteFolder, listing);
  }

  async function open(folder: string, { signal: partSignal }: OpenOptions): Promise<Reader> {
    partSignal.throwIfAborted();
    const opening = list(folder, partSignal);
    openings.add(opening);
    return opening.finally(() => openings.delete(opening));
  }

  /** Closes the session after its running requests. No folder is opened ahead until the next folder needs a session. */
  async function releaseSession(): Promise<void> {
    await Promise.allSettled(openings);
    close();
  }

  function close(): void {
    connecting?.then(
      ({ remote }) => remote.close(),
      () => {},
    );
    connecting = undefined;
    isConcurrent = false;
  }
  const atOnce = (): number => (isConcurrent ? FOLDERS_AT_ONCE : 1);
  return { kind: 'folder', name, open: (options) => open('', options), atOnce, close };
}

function joinRemotePath(folder: string, path: string): string {
  return (folder.startsWith('/') ? '/' : '') + joinPath(folder, path);
}
