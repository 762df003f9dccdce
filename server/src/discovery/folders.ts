// A folder on a connection, or behind an FTP link.

import { joinPath } from '@towline/shared';
import type { ListRequest } from '../core/listing.ts';
import type { Remote } from '../core/remote.ts';
import { versionKeyOf } from '../core/remote-path.ts';
import { TransferError, tooSlow } from '../core/transfer-error.ts';
import { orAborted, withDeadline } from '../lib/abort.ts';
import { type Clock, MINUTE } from '../lib/clock.ts';
import { pace } from '../lib/time-slice.ts';
import { crawl, type FolderContent } from './crawl.ts';
import type { Findings, Found, IsExcluded } from './found.ts';

/** A server folder on a share that hangs has no time limit of its own. */
const ANSWER_WITHIN_MS = 5 * MINUTE;

interface FolderSource {
  name: string;
  open(): Promise<{ remote: Remote; path: string }>;
  /** `path` is the remote's, and `below` is from the given folder. */
  sourceOf(path: string, below: string): Found['source'];
  skipsFolder: ListRequest['skipsFolder'];
  isExcluded: IsExcluded;
}

export function listFolder(
  { name, open, sourceOf, skipsFolder, isExcluded }: FolderSource,
  clock: Clock,
  signal: AbortSignal,
): Findings {
  const problems: TransferError[] = [];

  function inTime<T>(work: () => Promise<T>): Promise<T> {
    return withDeadline(signal, ANSWER_WITHIN_MS, tooSlow, (limited) => orAborted(work(), limited));
  }

  async function* batches(): AsyncGenerator<Found[]> {
    const opening = open();
    const { remote, path: root } = await inTime(() => opening).catch((error: unknown) => {
      opening.then(
        (late) => late.remote.close(),
        () => {},
      );
      throw error;
    });
    const pathOf = (below: string): string => (root.startsWith('/') ? '/' : '') + joinPath(root, below);
    async function read(folder: { path: string }): Promise<FolderContent<{ path: string }>> {
      const entries = await inTime(() => remote.list(pathOf(folder.path), signal));
      if (!entries)
        throw new TransferError('permanent', 'source_missing', `There is no folder "${pathOf(folder.path)}".`);
      const content: FolderContent<{ path: string }> = { files: [], folders: [] };
      for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
        await pace();
        if (/^\.{0,2}$|\//.test(entry.name)) continue;
        const [path, { kind, size, modifiedAt: date }] = [joinPath(folder.path, entry.name), entry];
        const full = pathOf(path);
        if (kind === 'file')
          content.files.push({ key: versionKeyOf(full, entry), path, source: sourceOf(full, path), size, date });
        // A link may lead above the given folder.
        else if (!entry.isLink && !skipsFolder?.(full)) content.folders.push({ path });
      }
      return content;
    }
    try {
      yield* crawl({
        top: await read({ path: '' }),
        read,
        atOnce: 1,
        enters: ({ path }) => !isExcluded(path),
        problems,
        clock,
        signal,
      });
    } finally {
      remote.close();
    }
  }
  return { kind: 'folder', name, batches: batches(), problems };
}
