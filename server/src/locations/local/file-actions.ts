import { join } from 'node:path';
import { type ChosenEntry, folderOf, isAtOrBelow, joinPath, nameOf, Problem, type Refusals } from '@towline/shared';
import type { KnownFile } from '../../core/job.ts';
import type { Location } from '../../core/location.ts';
import { systemCode, TransferError } from '../../core/transfer-error.ts';
import { holds } from '../../disk/stamp.ts';
import type { InTurn } from '../../lib/turns.ts';
import { type FileChange, followFiles } from '../../queue/follow-file.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import type { Quotas } from '../homes/quotas.ts';
import { checkedName, type LocalFolder } from './local-folder.ts';
import type { LocalFolders } from './local-folders.ts';

const NOT_PERMITTED = ['EACCES', 'EPERM', 'EROFS'];

type Failed = { path: string; problem: Problem };

/** Throws what is not about one entry. */
function asProblem(error: unknown): Problem {
  if (error instanceof Problem) return error;
  if (error instanceof TransferError) return new Problem('wrong_state', error.message);
  if (systemCode(error) === 'ENAMETOOLONG') return new Problem('invalid_input', 'The path would be too long.');
  if (!NOT_PERMITTED.includes(systemCode(error))) throw error;
  return new Problem('forbidden', "The server's disk does not let Towline change it.");
}

function refusalsOf(failed: Failed[]): Refusals {
  return { refused: failed.map(({ path, problem }) => ({ path, detail: problem.message })) };
}

/** Renames, moves and deletes the files of a home or a server folder, and has their transfers follow. */
export class FileActions {
  readonly #queue: QueueContext;
  readonly #files: LocalFolders;
  readonly #quotas: Quotas;
  readonly #inTurn: InTurn;
  readonly #closing: AbortSignal;

  constructor(queue: QueueContext, files: LocalFolders, quotas: Quotas, inTurn: InTurn, closing: AbortSignal) {
    this.#closing = closing;
    this.#inTurn = inTurn;
    this.#queue = queue;
    this.#files = files;
    this.#quotas = quotas;
  }

  makeFolder(folder: LocalFolder, path: string, name: string): Promise<void> {
    return folder.makeFolder(path, name).catch((error: unknown) => Promise.reject(asProblem(error)));
  }

  async rename(folder: LocalFolder, entry: ChosenEntry, name: string): Promise<void> {
    const [failed] = await this.#apply(folder, [entry], ({ path }) => joinPath(folderOf(path), checkedName(name)));
    if (failed) throw failed.problem;
  }

  async move(folder: LocalFolder, entries: ChosenEntry[], to: string): Promise<Refusals> {
    // Checked first, so that no folder is made for a move that cannot be.
    if (entries.some(({ path }) => isAtOrBelow(to, path)))
      throw new Problem('invalid_input', 'A folder cannot be moved into itself.');
    const made = await folder.ensureFolder(to).catch((error: unknown) => Promise.reject(asProblem(error)));
    return refusalsOf(await this.#apply(folder, entries, ({ path }) => joinPath(made, nameOf(path))));
  }

  async deleteOne(folder: LocalFolder, path: string): Promise<void> {
    const [failed] = await this.#delete(folder, [{ path }]);
    if (failed) throw failed.problem;
  }

  async deleteSeveral(folder: LocalFolder, entries: ChosenEntry[]): Promise<Refusals> {
    return refusalsOf((await this.#delete(folder, entries)).filter(({ problem }) => problem.code !== 'not_found'));
  }

  /** Deletes those of these files that are still at their paths, as they were saved. */
  async deleteSaved(_userId: string, location: Location, saved: KnownFile[]): Promise<void> {
    const folder = await this.#files.at(location);
    if (!folder) return;
    const entries: ChosenEntry[] = [];
    for (const file of saved) if (await holds(join(folder.root, file.path), file)) entries.push({ path: file.path });
    if (entries.length > 0) await this.#delete(folder, entries);
  }

  async #delete(folder: LocalFolder, entries: ChosenEntry[]): Promise<Failed[]> {
    const failed = await this.#apply(folder, entries, () => null);
    if (folder.location.kind === 'home') await this.#quotas.expireCount(folder.ownerId);
    return failed;
  }

  /** Gives each entry its new path, or with null deletes it. One that is refused does not stop the others. */
  #apply(
    folder: LocalFolder,
    entries: ChosenEntry[],
    pathFor: (entry: ChosenEntry) => string | null,
  ): Promise<Failed[]> {
    return this.#inTurn(`files ${folder.location.id}`, this.#closing, async () => {
      const changes: FileChange[] = [];
      const failed: Failed[] = [];
      const roots = await this.#files.serverRoots();
      try {
        for (const entry of entries)
          await this.#change(folder, entry, pathFor(entry), roots).then(
            (change) => changes.push(change),
            (error: unknown) => failed.push({ path: entry.path, problem: asProblem(error) }),
          );
      } finally {
        await followFiles(this.#queue, folder.location, changes);
      }
      return failed;
    });
  }

  async #change(folder: LocalFolder, entry: ChosenEntry, to: string | null, roots: string[]): Promise<FileChange> {
    if (await folder.holdsAnyOf(entry.path, roots))
      throw new Problem('wrong_state', 'It is, or holds, the folder of a connection. Change or remove that first.');
    if (to === null) return folder.delete(entry).then(() => ({ from: entry.path, to }));
    const moved = await folder.move(entry, to);
    return { from: entry.path, to, size: moved?.isFile() ? moved.size : undefined };
  }
}
