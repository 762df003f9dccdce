import { closeSync, fstatSync } from 'node:fs';
import { mkdir, readdir, rmdir, utimes } from 'node:fs/promises';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { type Chunks, lengthOf } from '../../lib/bytes.ts';
import type { Commit } from '../../model/job.ts';
import type { StagedFile, Staging } from '../../model/staging.ts';
import { isStagedCopyLost, nullIfMissing, stagedCopyLost, throwStorageError } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { futimes, open, unlink, writev } from '../disk/bulk-calls.ts';
import { fdatasync } from '../disk/descriptors.ts';
import { statOrNull, syncFolder } from '../disk/durable.ts';
import { fileStampOf, hasContent } from '../disk/stamp.ts';
import type { HashPool } from './hash-pool.ts';
import { OpenStagedFile, writeAll } from './open-staged-file.ts';

/** A concurrent discard can remove a folder between its creation and its use, so creation is retried. */
const MAX_FOLDER_TRIES = 10;

/**
 * Manages the data folder's staging folder and those of server folders. A server folder's staging folder exists only
 * while it has contents.
 */
export class StagingFolder implements Staging {
  readonly #path: string;
  readonly #hashes: HashPool;
  readonly #otherFolders: () => Promise<string[]>;

  constructor(path: string, hashes: HashPool, otherFolders: () => Promise<string[]>) {
    this.#otherFolders = otherFolders;
    this.#path = path;
    this.#hashes = hashes;
  }

  pathOf(name: string): string {
    return resolve(this.#path, name);
  }

  async create(name: string): Promise<StagedFile> {
    const path = this.pathOf(name);
    const descriptor = await this.#inFolder(dirname(path), () => open(path, 'wx+')).catch(throwStorageError);
    return new OpenStagedFile(name, path, descriptor, this.#hashes);
  }

  async store(name: string, chunks: Chunks, date: number | undefined): Promise<string> {
    const path = this.pathOf(name);
    const descriptor = await this.#inFolder(dirname(path), () => open(path, 'wx')).catch(throwStorageError);
    try {
      await writeAll(descriptor, chunks, 0, writev);
      // Some disks do not support setting dates.
      if (date !== undefined) await futimes(descriptor, date / 1000, date / 1000).catch(() => {});
      await fdatasync(descriptor);
      const stats = fstatSync(descriptor);
      if (stats.size !== lengthOf(chunks)) throw stagedCopyLost();
      return fileStampOf(stats);
    } catch (error) {
      return throwStorageError(error);
    } finally {
      closeSync(descriptor);
    }
  }

  async reopen(name: string, minSize: number): Promise<StagedFile | null> {
    const path = this.pathOf(name);
    const descriptor = await open(path, 'r+').catch(nullIfMissing).catch(throwStorageError);
    if (descriptor === null) return null;
    const file = new OpenStagedFile(name, path, descriptor, this.#hashes);
    try {
      await file.guardUpTo(minSize);
      return file;
    } catch (error) {
      file.close();
      if (isStagedCopyLost(error)) return null;
      throw error;
    }
  }

  /**
   * Sets the staged file's modification time. A file whose content has changed is left alone, for the publishing step
   * to detect. Errors are ignored, because some disks do not support setting dates.
   */
  async withDate(copy: Commit, date: number): Promise<Commit> {
    const path = this.pathOf(copy.staged);
    if (!(await hasContent(path, copy).catch(throwStorageError))) return copy;
    await utimes(path, new Date(date), new Date(date)).catch(() => {});
    const stats = await statOrNull(path).catch(throwStorageError);
    return stats ? { ...copy, date, stamp: fileStampOf(stats) } : copy;
  }

  async discard(name: string): Promise<void> {
    await unlink(this.pathOf(name)).catch(nullIfMissing).catch(throwStorageError);
    if (isAbsolute(name)) await rmdir(dirname(name)).catch(() => {});
  }

  async list(): Promise<string[]> {
    const names = await this.#inFolder(this.#path, () => filesIn(this.#path));
    for (const folder of await this.#otherFolders()) {
      // This folder's disk may be unavailable, which must not prevent sweeping the other folders.
      for (const name of await filesIn(folder).catch(() => [])) names.push(join(folder, name));
    }
    return names;
  }

  /**
   * Runs `work`, creating the folder if it is missing. The parent folder is never created, because it may be an
   * unmounted disk.
   */
  async #inFolder<T>(folder: string, work: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries += 1) {
      try {
        return await work();
      } catch (error) {
        if (systemCode(error) !== 'ENOENT' || tries === MAX_FOLDER_TRIES) throw error;
      }
      await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => {
        if (systemCode(error) !== 'EEXIST') throw error;
      });
      await syncFolder(dirname(folder));
    }
  }
}

/** Hidden files are skipped, because NFS gives a hidden name to a deleted file that a node still has open. */
async function filesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  return entries.filter((entry) => entry.isFile() && !entry.name.startsWith('.')).map(({ name }) => name);
}
