import { rename, rm } from 'node:fs/promises';
import { basename, dirname, join, posix } from 'node:path';
import { RESERVED_PREFIX } from '@towline/shared';
import { numberedName } from '../model/file-name.ts';
import type { Commit, Job, KnownFile } from '../model/job.ts';
import { nullIfMissing, throwStorageError } from '../model/storage-error.ts';
import type { Inspection, LocalFiles, PublishResult, Recovery, Store } from '../model/store.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { copyDurably, makeFolder, type Placement, placeDurably, statOrNull, syncFolder } from './disk/durable.ts';
import { hasContent, stampIfContentMatches } from './disk/stamp.ts';

/**
 * The store of a home, which links a staged file into place. A server folder uses only its `LocalFiles` checks. Other
 * programs may collect files from a server folder, so it is delivered to with a temporary file, like any connection.
 */
export class LocalStore implements Store, LocalFiles {
  readonly #root: string;
  readonly #stagedPath: (name: string) => string;
  /** With `keep_both`, a user who downloads the same file twice gets two copies. */
  readonly #keepsDuplicates: boolean;

  constructor(root: string, stagedPath: (name: string) => string, { ifExists, isRepeatable }: Job) {
    this.#root = root;
    this.#stagedPath = stagedPath;
    this.#keepsDuplicates = ifExists === 'keep_both' && !isRepeatable;
  }

  async stat(path: string): Promise<{ size: number | null } | null> {
    const stats = await statOrNull(join(this.#root, path)).catch(throwStorageError);
    return stats && { size: stats.isFile() ? stats.size : null };
  }

  find(file: KnownFile): Promise<string | null> {
    return stampIfContentMatches(join(this.#root, file.path), file).catch(throwStorageError);
  }

  async inspect(copy: Commit, number: number): Promise<Inspection> {
    const path = posix.join(posix.dirname(copy.wanted), numberedName(posix.basename(copy.wanted), number));
    const existing = await this.stat(path);
    const commit = { ...copy, path, replacedBytes: existing?.size ?? undefined };
    if (!existing) return { commit, found: 'free' };
    if (existing.size === null) return { commit, found: 'not_a_file' };
    const mayBeSame = existing.size === copy.size && !this.#keepsDuplicates;
    const stamp = mayBeSame && (await this.find({ ...commit, stamp: undefined }));
    return stamp ? { commit: { ...commit, stamp }, found: 'same' } : { commit, found: 'other' };
  }

  /** The file is in staging already. */
  async stage({ commit }: Inspection): Promise<Commit> {
    return commit;
  }

  publish(commit: Commit, replace: boolean): Promise<PublishResult> {
    return this.#publish(commit, replace).catch(throwStorageError);
  }

  recover(commit: Commit): Promise<Recovery> {
    return this.#recover(commit).catch(throwStorageError);
  }

  async #publish(commit: Commit, replace: boolean): Promise<PublishResult> {
    const [staged, target] = [this.#stagedPath(commit.staged), join(this.#root, commit.path)];
    if (!(await hasContent(staged, commit))) return 'lost';
    const placeHere = (): Promise<Placement | 'lost'> =>
      placeDurably(staged, target, replace).catch((error: unknown) => {
        if (systemCode(error) !== 'EXDEV') throw error;
        return this.#copyAcross(commit, target, replace);
      });
    // The folder almost always exists, so it is created only after an ENOENT error.
    const result = await placeHere().catch(async (error: unknown) => {
      if (systemCode(error) !== 'ENOENT') throw error;
      await makeFolder(dirname(target));
      return placeHere();
    });
    return result === 'taken' || result === 'lost' ? result : 'published';
  }

  /** Hard links do not work across disks, so the file is copied. The copy has a hidden name until it is complete. */
  async #copyAcross(commit: Commit, target: string, replace: boolean): Promise<Placement | 'lost'> {
    const copy = this.#copyPath(commit.path, commit.staged);
    try {
      await copyDurably(this.#stagedPath(commit.staged), copy);
      // A later claim renames the staged file and then removes this copy. A stale claim is therefore stopped either by
      // this check or by the missing copy.
      if (!(await hasContent(this.#stagedPath(commit.staged), commit))) return 'lost';
      return await placeDurably(copy, target, replace);
    } finally {
      await rm(copy, { force: true });
    }
  }

  #copyPath(path: string, staged: string): string {
    return join(this.#root, posix.dirname(path), RESERVED_PREFIX + basename(staged));
  }

  async #recover(commit: Commit): Promise<Recovery> {
    const { path, stagedBefore = [] } = commit;
    const [stagedPath, target] = [this.#stagedPath(commit.staged), join(this.#root, path)];
    // Renaming the file leaves an earlier claim nothing to publish. The oldest name comes first, so that an earlier
    // claim which is also recovering can only move the file further along.
    for (const name of stagedBefore) await rename(this.#stagedPath(name), stagedPath).catch(nullIfMissing);
    await syncFolder(dirname(stagedPath)).catch(nullIfMissing);
    for (const name of stagedBefore) await rm(this.#copyPath(path, name), { force: true }).catch(nullIfMissing);

    const [staged, final] = await Promise.all([statOrNull(stagedPath), statOrNull(target)]);
    if (await hasContent(target, { ...commit, stamp: undefined })) {
      await syncFolder(dirname(target));
      return 'published';
    }
    const isLinked = staged !== null && staged.ino === final?.ino && staged.dev === final.dev;
    if (staged && !isLinked) return 'unpublished';
    const finding = isLinked
      ? 'the file has changed since then. If you did not change it, delete the file and retry.'
      : 'the file does not exist now. It may have been saved and then moved. Retry if you do not have the file.';
    const message = `Towline was interrupted while saving "${path}", and ${finding}`;
    throw new TransferError('permanent', 'outcome_unknown', message);
  }
}
