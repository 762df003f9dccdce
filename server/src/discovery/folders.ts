// A folder on a connection, or behind an FTP link.

import { joinPath } from '@towline/shared';
import type { ListRequest, Origin } from '../core/listing.ts';
import type { Remote, RemoteEntry } from '../core/remote.ts';
import { versionKeyOf } from '../core/remote-path.ts';
import { TransferError, tooSlow } from '../core/transfer-error.ts';
import { orAborted, withDeadline } from '../lib/abort.ts';
import { MINUTE } from '../lib/clock.ts';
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

  function inTime<T>(work: Promise<T>): Promise<T> {
    return withDeadline(signal, ANSWER_WITHIN_MS, tooSlow, (limited) => orAborted(work, limited));
  }

  async function* read(folder: string, remoteFolder: string, entries: RemoteEntry[]): Reader {
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (/^\.{0,2}$|\//.test(entry.name)) continue;
      const [path, full] = [joinPath(folder, entry.name), below(remoteFolder, entry.name)];
      const { kind, size, modifiedAt: date } = entry;
      if (kind === 'file')
        yield {
          type: 'file',
          file: { key: versionKeyOf(full, entry), path, source: sourceOf(full, path), size, date },
        };
      else if (skipsFolder?.(full)) continue;
      else if (entry.isLink) yield { type: 'leftOut', path: `${path}/`, reason: 'A linked folder is not entered.' };
      else yield { type: 'folder', path: `${path}/`, open: () => open(path) };
    }
    return true;
  }

  async function open(folder: string): Promise<Reader> {
    connecting ??= connect();
    const { remote, path: root } = await inTime(connecting);
    const remoteFolder = below(root, folder);
    const entries = await inTime(remote.list(remoteFolder, signal));
    if (!entries) throw new TransferError('permanent', 'source_missing', `There is no folder "${remoteFolder}".`);
    return read(folder, remoteFolder, entries);
  }

  function close(): void {
    connecting?.then(
      ({ remote }) => remote.close(),
      () => {},
    );
  }
  return { kind: 'folder', name, open: () => open(''), close };
}

function below(folder: string, path: string): string {
  return (folder.startsWith('/') ? '/' : '') + joinPath(folder, path);
}
