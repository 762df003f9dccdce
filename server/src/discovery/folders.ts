// A folder on a connection, or behind an FTP link.

import { joinPath } from '@towline/shared';
import type { ListedFile, ListRequest, Origin } from '../core/listing.ts';
import type { FolderListing, Remote, RemoteEntry } from '../core/remote.ts';
import { versionKeyOf } from '../core/remote-path.ts';
import { isRefusal, TransferError, tooSlow } from '../core/transfer-error.ts';
import { orAborted, withDeadline } from '../lib/abort.ts';
import { MINUTE } from '../lib/clock.ts';
import { isChecksumList } from './listed-checksums.ts';
import type { Findings, Reader } from './reader.ts';

/** A server folder on a share that hangs has no time limit of its own. */
const ANSWER_WITHIN_MS = 5 * MINUTE;

interface Session {
  remote: Remote;
  /** Of the listed folder. */
  path: string;
}

interface FolderSource {
  name: string;
  connect(): Promise<Session>;
  /** `path` is the remote's, and `below` is from the given folder. */
  sourceOf(path: string, below: string): Origin;
  skipsFolder: ListRequest['skipsFolder'];
}

export function listFolder({ name, connect, sourceOf, skipsFolder }: FolderSource, signal: AbortSignal): Findings {
  let connecting: Promise<Session> | undefined;

  function inTime<T>(work: (limited: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(signal, ANSWER_WITHIN_MS, tooSlow, (limited) => orAborted(work(limited), limited));
  }

  function fileOf(entry: RemoteEntry, pathLength: number, remotePath: string): ListedFile {
    // Both paths are slices of the key, so that a large folder keeps each name in memory only once.
    const key = versionKeyOf(remotePath, entry);
    const full = key.slice(0, remotePath.length);
    const [path, size] = [full.slice(-pathLength), entry.isSizeUnknown ? null : entry.size];
    // The size is not marked as exact, because the transfer asks the server again and checks the file against that answer.
    return { key, path, source: sourceOf(full, path), size, date: entry.modifiedAt };
  }

  async function* read(folder: string, remoteFolder: string, listing: FolderListing): Reader {
    const prefix = folder && `${folder}/`;
    for (const { name, reason } of listing.unreadable) yield { type: 'unreadable', path: prefix + name, reason };
    for (const { name, reason } of listing.leftOut) yield { type: 'leftOut', path: prefix + name, reason };
    // Taken from the end, so that each entry's memory is freed as soon as the entry has been read.
    const entries = listing.entries.sort((a, b) => (a.name < b.name ? 1 : -1));
    for (let entry = entries.pop(); entry; entry = entries.pop()) {
      const [path, full] = [prefix + entry.name, below(remoteFolder, entry.name)];
      if (entry.kind === 'file') yield { type: 'file', file: fileOf(entry, path.length, full) };
      else if (skipsFolder?.(full)) continue;
      else if (entry.isLink) yield { type: 'leftOut', path: `${path}/`, reason: 'A linked folder is not entered.' };
      else yield { type: 'folder', path: `${path}/`, open: () => open(path) };
    }
    return listing.sawEnd;
  }

  function session(): Promise<Session> {
    connecting ??= connect().catch((error: unknown) => {
      connecting = undefined;
      throw error;
    });
    return connecting;
  }

  async function open(folder: string): Promise<Reader> {
    const { remote, path: root } = await inTime(session);
    const remoteFolder = below(root, folder);
    const listing = await inTime((limited) => remote.list(remoteFolder, limited)).catch((error: unknown) => {
      // The session may be broken, or still busy with this listing. The next folder gets a new session.
      if (!isRefusal(error)) close();
      throw error;
    });
    if (!listing) throw new TransferError('permanent', 'source_missing', `There is no folder "${remoteFolder}".`);
    // A checksum list is read in a session of its own, and the server may allow only one session.
    if (listing.entries.some((entry) => isChecksumList(entry.name))) close();
    return read(folder, remoteFolder, listing);
  }

  function close(): void {
    connecting?.then(
      ({ remote }) => remote.close(),
      () => {},
    );
    connecting = undefined;
  }
  return { kind: 'folder', name, open: () => open(''), close };
}

function below(folder: string, path: string): string {
  return (folder.startsWith('/') ? '/' : '') + joinPath(folder, path);
}
