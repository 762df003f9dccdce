import {
  type ChosenEntry,
  type Deletions,
  folderOf,
  inBatches,
  isAtOrBelow,
  joinPath,
  nameOf,
  Problem,
  type RefusedEntries,
} from '@towline/shared';
import type { Actor } from '../accounts/can.ts';
import type { WithLock } from '../lib/named-mutex.ts';
import type { KnownFile } from '../model/job.ts';
import type { Location } from '../model/location.ts';
import type { RemoveFile } from '../model/removal.ts';
import { isDiskFullError } from '../model/storage-error.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { applyFileChanges } from '../queue/file-changes.ts';
import type { FileChange } from '../queue/folder-moves.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { ENTRIES_PER_BATCH } from '../storage/disk/folders.ts';
import { hasContent } from '../storage/disk/stamp.ts';
import { checkedName, type LocalFolder, notFound } from './local-folder.ts';
import type { LocalFolders } from './local-folders.ts';
import type { Quotas } from './quotas.ts';

const NOT_PERMITTED = ['EACCES', 'EPERM', 'EROFS'];

type FailedEntry = { path: string; problem: Problem };

/** Converts an error about one entry to a Problem. Rethrows any other error. */
export function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  const code = systemCode(error instanceof TransferError ? error.cause : error);
  if (code === 'ENAMETOOLONG') return new Problem('invalid_input', 'The path would be too long.');
  if (NOT_PERMITTED.includes(code))
    return new Problem('forbidden', 'Towline does not have permission to change this file or folder on the server.');
  if (isDiskFullError(error) || (error instanceof TransferError && error.code === 'disk_full'))
    return new Problem('no_room', "There is not enough free space on the server's disk for this file.");
  if (!(error instanceof TransferError)) throw error;
  return new Problem(error.code === 'not_permitted' ? 'forbidden' : 'wrong_state', error.message);
}

function refusalsOf(failed: FailedEntry[]): RefusedEntries {
  return { refused: failed.map(({ path, problem }) => ({ path, detail: problem.message })) };
}

/** Renames, moves and deletes the files of a home or a server folder, and updates the transfers that refer to them. */
export class FileActions {
  readonly #queue: QueueContext;
  readonly #files: LocalFolders;
  readonly #quotas: Quotas;
  readonly #removeFile: RemoveFile;
  readonly #withLock: WithLock;
  readonly #shutdown: AbortSignal;

  constructor(
    queue: QueueContext,
    files: LocalFolders,
    quotas: Quotas,
    removeFile: RemoveFile,
    withLock: WithLock,
    shutdown: AbortSignal,
  ) {
    this.#removeFile = removeFile;
    this.#shutdown = shutdown;
    this.#withLock = withLock;
    this.#queue = queue;
    this.#files = files;
    this.#quotas = quotas;
  }

  async makeFolder(folder: LocalFolder, path: string, name: string): Promise<void> {
    return folder.makeFolder(path, checkedName(name)).catch((error: unknown) => Promise.reject(asProblem(error)));
  }

  async rename(folder: LocalFolder, entry: ChosenEntry, name: string): Promise<void> {
    const [failed] = await this.#move(folder, [entry], ({ path }) => joinPath(folderOf(path), checkedName(name)));
    if (failed) throw failed.problem;
  }

  async move(folder: LocalFolder, entries: ChosenEntry[], to: string): Promise<RefusedEntries> {
    // Check this first, so that no folder is created for an impossible move.
    if (entries.some(({ path }) => isAtOrBelow(to, path)))
      throw new Problem('invalid_input', 'A folder cannot be moved into itself.');
    const targetFolder = await folder.ensureFolder(to).catch((error: unknown) => Promise.reject(asProblem(error)));
    return refusalsOf(await this.#move(folder, entries, ({ path }) => joinPath(targetFolder, nameOf(path))));
  }

  async deleteOne(user: Actor, folder: LocalFolder, path: string): Promise<void> {
    const [failed] = (await this.#delete(user.id, folder, 'deleted', [{ path }])).failed;
    if (failed) throw failed.problem;
  }

  async deleteSeveral(user: Actor, folder: LocalFolder, entries: ChosenEntry[]): Promise<Deletions> {
    const { failed, ...deleted } = await this.#delete(user.id, folder, 'deleted', entries);
    return { ...refusalsOf(failed.filter(({ problem }) => problem.code !== 'not_found')), ...deleted };
  }

  /** Deletes saved files for `keepLast`. A file that has been changed or moved since it was saved is skipped. */
  async deleteSaved(userId: string, location: Location, saved: KnownFile[]): Promise<void> {
    const folder = await this.#files.at(location);
    if (!folder) return;
    const entries = saved.map((file) => ({ path: file.path, content: file }));
    const { failed } = await this.#delete(userId, folder, 'keep_last', entries);
    const firstFailure = failed.find(({ problem }) => problem.code !== 'not_found');
    if (firstFailure)
      throw new Problem(
        firstFailure.problem.code,
        `"${firstFailure.path}" could not be deleted. ${firstFailure.problem.message}`,
      );
  }

  /** Runs `work`, which changes the folder's entries, under a lock that all nodes share. */
  withFolderLock<T>(folder: LocalFolder, work: () => Promise<T>): Promise<T> {
    return this.#withLock(`files ${folder.origin}`, this.#shutdown, work);
  }

  async #delete(
    userId: string,
    folder: LocalFolder,
    reason: 'deleted' | 'keep_last',
    entries: (ChosenEntry & { content?: KnownFile })[],
  ): Promise<{ failed: FailedEntry[]; trashIds: string[]; permanent: string[] }> {
    const [trashIds, permanent]: [string[], string[]] = [[], []];
    // Deletions in the same batch share the database commits for their trash rows.
    const failed = await this.#apply(folder, inBatches(entries, ENTRIES_PER_BATCH), async (entry) => {
      const isIntended = async (): Promise<boolean> => {
        const realPath = await folder.resolveEntry(entry);
        return realPath !== null && (!entry.content || hasContent(realPath, entry.content));
      };
      const { location } = folder;
      const removed = await this.#removeFile({ userId, location, path: entry.path, reason, isIntended });
      if (!removed) throw notFound();
      if (removed.trashId) trashIds.push(removed.trashId);
      else permanent.push(entry.path);
      return { from: entry.path, to: null };
    });
    if (folder.location.kind === 'home') await this.#quotas.expireCount(folder.ownerId);
    return { failed, trashIds, permanent };
  }

  #move(folder: LocalFolder, entries: ChosenEntry[], pathFor: (entry: ChosenEntry) => string): Promise<FailedEntry[]> {
    return this.#apply(folder, inBatches(entries, 1), async (entry) => {
      const to = pathFor(entry);
      const moved = await folder.move(entry, to);
      return { from: entry.path, to, size: moved?.isFile() ? moved.size : undefined };
    });
  }

  /** Applies `change` to the entries of each batch concurrently. An entry that fails does not stop the others. */
  #apply<Entry extends ChosenEntry>(
    folder: LocalFolder,
    batches: Iterable<Entry[]>,
    change: (entry: Entry) => Promise<FileChange>,
  ): Promise<FailedEntry[]> {
    return this.withFolderLock(folder, async () => {
      const changes: FileChange[] = [];
      const failed: FailedEntry[] = [];
      const roots = await this.#files.serverRoots();
      const changeOne = async (entry: Entry): Promise<FileChange> => {
        if (await folder.containsAnyOf(entry.path, roots))
          throw new Problem(
            'wrong_state',
            'This folder is used by a connection, or contains a folder that is. Change or remove the connection first.',
          );
        return change(entry);
      };
      try {
        for (const batch of batches) {
          const results = await Promise.allSettled(batch.map(changeOne));
          changes.push(...results.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])));
          for (const [index, result] of results.entries())
            if (result.status === 'rejected')
              failed.push({ path: (batch[index] as Entry).path, problem: asProblem(result.reason) });
        }
      } finally {
        await applyFileChanges(this.#queue, folder.location, folder.ownerId, changes);
      }
      return failed;
    });
  }
}
