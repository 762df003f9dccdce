import { rename, rm } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { RESERVED_PREFIX } from '@towline/shared';
import type { Destination, Finding } from '../../core/destination.ts';
import type { Commit, KnownFile } from '../../core/job.ts';
import { nullIfMissing, throwStorageError } from '../../core/storage-error.ts';
import { systemCode } from '../../core/transfer-error.ts';
import { copyDurably, makeFolder, type Placement, place, statOrNull, syncFolder } from '../../disk/durable.ts';
import { holds, stampIfHeld } from '../../disk/stamp.ts';

async function replaceWith(from: string, to: string): Promise<Placement> {
  await rename(from, to);
  return 'renamed';
}

/** Publishes into a user's home. */
export class HomeDestination implements Destination {
  readonly #root: string;
  readonly #stagedPath: (name: string) => string;

  constructor(root: string, stagedPath: (name: string) => string) {
    this.#root = root;
    this.#stagedPath = stagedPath;
  }

  async look(path: string): Promise<{ size: number | null } | null> {
    const stats = await statOrNull(join(this.#root, path)).catch(throwStorageError);
    return stats && { size: stats.isFile() ? stats.size : null };
  }

  find(file: KnownFile): Promise<string | null> {
    return stampIfHeld(join(this.#root, file.path), file).catch(throwStorageError);
  }

  publish(commit: Commit, replace: boolean): Promise<'published' | 'taken' | 'lost'> {
    return this.#publish(commit, replace ? replaceWith : place).catch(throwStorageError);
  }

  takeOver(commit: Commit): Promise<Finding> {
    return this.#seize(commit)
      .then(() => this.#inspect(commit))
      .catch(throwStorageError);
  }

  async #publish(commit: Commit, put: typeof place): Promise<'published' | 'taken' | 'lost'> {
    const [staged, target] = [this.#stagedPath(commit.staged), join(this.#root, commit.path)];
    if (!(await holds(staged, commit))) return 'lost';
    const placeHere = (): Promise<Placement | 'lost'> =>
      put(staged, target).catch((error: unknown) => {
        if (systemCode(error) !== 'EXDEV') throw error;
        return this.#copyAcross(commit, target, put);
      });
    // The folder nearly always exists, so it is made only when its absence shows.
    const result = await placeHere().catch(async (error: unknown) => {
      if (systemCode(error) !== 'ENOENT') throw error;
      await makeFolder(dirname(target));
      return placeHere();
    });
    if (result === 'taken' || result === 'lost') return result;
    await syncFolder(dirname(target));
    return 'published';
  }

  /** Another disk cannot be linked to. The copy has a hidden name there until it is whole. */
  async #copyAcross(commit: Commit, target: string, put: typeof place): Promise<Placement | 'lost'> {
    const copy = this.#copyPath(commit.path, commit.staged);
    try {
      await copyDurably(this.#stagedPath(commit.staged), copy);
      // A later claim renames the staged file and then removes this copy, so one of the two stops a stale one.
      if (!(await holds(this.#stagedPath(commit.staged), commit))) return 'lost';
      return await put(copy, target);
    } finally {
      await rm(copy, { force: true });
    }
  }

  #copyPath(path: string, staged: string): string {
    return join(this.#root, posix.dirname(path), RESERVED_PREFIX + basename(staged));
  }

  /** Oldest name first: an earlier claim that is doing the same can only move the file further along. */
  async #seize({ path, staged, stagedBefore = [] }: Commit): Promise<void> {
    const own = this.#stagedPath(staged);
    for (const name of stagedBefore) await rename(this.#stagedPath(name), own).catch(nullIfMissing);
    await syncFolder(dirname(own)).catch(nullIfMissing);
    for (const name of stagedBefore) await rm(this.#copyPath(path, name), { force: true }).catch(nullIfMissing);
  }

  async #inspect(commit: Commit): Promise<Finding> {
    const target = join(this.#root, commit.path);
    const [staged, final] = await Promise.all([statOrNull(this.#stagedPath(commit.staged)), statOrNull(target)]);
    const isLinked = staged !== null && staged.ino === final?.ino && staged.dev === final.dev;
    if (!(await holds(target, { ...commit, stamp: undefined }))) {
      if (isLinked) return 'changed';
      return staged ? 'staged' : 'unknown';
    }
    await syncFolder(dirname(target));
    return 'published';
  }
}
