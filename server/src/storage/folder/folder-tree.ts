import { isUtf8 } from 'node:buffer';
import { constants, createReadStream, type Stats } from 'node:fs';
import { access, lstat, mkdir, open, opendir, realpath, rm, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { folderOf, joinPath, nameOf } from '@towline/shared';
import { type ChunkStream, MiB } from '../../lib/bytes.ts';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../model/remote.ts';
import type { ByteRange } from '../../model/source.ts';
import { isInternalName, STAGING_PREFIX } from '../../model/staging.ts';
import { nullIfMissing, storageError, throwStorageError } from '../../model/storage-error.ts';
import { NothingWrittenError, systemCode, TransferError } from '../../model/transfer-error.ts';
import { link } from '../disk/bulk-calls.ts';
import { placeDurably, statOrNull, syncFolder } from '../disk/durable.ts';
import { entriesOf, isWithin } from '../disk/folders.ts';
import { applyFileOwnership, applyFolderOwnership, inheritGroup, type Ownership } from '../disk/ownership.ts';
import { streamWithProgress } from '../remote/content.ts';
import type { FileTree, WriteMode } from '../remote/file-tree.ts';
import { BROKEN_LINK, ListingBuilder, SPECIAL_FILE } from '../remote/listing-builder.ts';
import { decodeName, legacyNameBytes } from '../remote/name-bytes.ts';
import { type WriteProbe, writeRefused } from '../remote/rights.ts';

function entryOf(name: string, stats: Stats | null): RemoteEntry | null {
  if (!stats?.isFile() && !stats?.isDirectory()) return null;
  return {
    name,
    kind: stats.isFile() ? 'file' : 'folder',
    size: stats.size,
    modifiedAt: Math.floor(stats.mtimeMs),
    version: String(stats.mtimeMs),
  };
}

/** Finds a file whose name is not UTF-8. Only regular files are supported under such names. */
async function findLegacyFile(folder: string, name: string): Promise<{ path: Buffer; stats: Stats } | null> {
  const bytes = legacyNameBytes(name);
  if (!bytes) return null;
  const path = Buffer.concat([Buffer.from(join(folder, sep)), bytes]);
  const stats = await lstat(path).catch(() => null);
  return stats?.isFile() ? { path, stats } : null;
}

/** Yields the names in a folder that are not UTF-8. */
async function* legacyNames(folder: string): AsyncGenerator<string> {
  for await (const { name } of await opendir(folder, { encoding: 'latin1', bufferSize: 1024 })) {
    const bytes = Buffer.from(name, 'latin1');
    if (!isUtf8(bytes)) yield decodeName(bytes);
  }
}

function rootMissingError(): TransferError {
  return new TransferError('transient', 'unreachable', 'The folder was not found. Check that its disk is mounted.');
}

/** A server folder. A symbolic link that points outside the folder is treated as missing. */
export class FolderTree implements FileTree {
  readonly #root: string;
  /** The root's stats at the time it was opened. */
  readonly #rootStats: Stats;
  readonly #ownership: Ownership;

  private constructor(root: string, rootStats: Stats, ownership: Ownership) {
    this.#rootStats = rootStats;
    this.#ownership = ownership;
    this.#root = root;
  }

  static async open(root: string, ownership: Ownership = {}): Promise<FolderTree> {
    const realPath = await realpath(root).catch(nullIfMissing).catch(throwStorageError);
    if (!realPath) throw rootMissingError();
    return new FolderTree(realPath, await stat(realPath).catch(throwStorageError), ownership);
  }

  async stat(path: string): Promise<RemoteEntry | null> {
    const realPath = await this.#locate(path);
    if (realPath === null) return entryOf(nameOf(path), (await this.#locateLegacy(path))?.stats ?? null);
    return entryOf(nameOf(path), await stat(realPath).catch(nullIfMissing).catch(throwStorageError));
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    const realPath = await this.#locate(path);
    if (realPath === null) return null;
    const listing = await this.#listFolder(path, realPath, signal).catch(nullIfMissing).catch(throwStorageError);
    signal.throwIfAborted();
    return listing;
  }

  async read(path: string, { start }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    const file = (await this.#locate(path)) ?? (await this.#locateLegacy(path))?.path;
    if (!file) throw new TransferError('transient', 'remote_error', `"${path}" no longer exists.`);
    const stream = createReadStream(file, { start, signal, highWaterMark: MiB }).on('error', () => {});
    async function* body(): ChunkStream {
      try {
        for await (const chunk of stream) yield [chunk];
      } catch (error) {
        throwStorageError(error);
      }
    }
    return { start, body: body(), close: () => stream.destroy() };
  }

  async write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const target = await this.#resolveInParent(path).catch((error: unknown) => {
      throw new NothingWrittenError(storageError(error));
    });
    const isLinked = mode === 'temporary' && (await this.#linkStagedFile(content, target).catch(throwStorageError));
    if (!isLinked && !(await this.#copy(content, path, target, mode, signal))) return 'taken';
    // A write-only drop folder cannot be opened, so it cannot be synced.
    await syncFolder(dirname(target)).catch(
      (error: unknown) => systemCode(error) === 'EACCES' || throwStorageError(error),
    );
    return 'written';
  }

  async rename(from: string, to: string, replace: boolean): Promise<void> {
    const [source, target] = [await this.#resolveInParent(from), await this.#resolveInParent(to)];
    const result = await placeDurably(source, target, replace).catch(throwStorageError);
    if (result === 'taken')
      throw new TransferError('transient', 'name_taken', `Another file named "${to}" was created during the transfer.`);
    if (result === 'linked') await unlink(source).catch(throwStorageError);
  }

  async remove(path: string): Promise<void> {
    const folder = await this.#locate(folderOf(path));
    if (folder !== null) await rm(join(folder, nameOf(path)), { force: true }).catch(throwStorageError);
  }

  async makeFolder(path: string): Promise<void> {
    const target = await this.#resolveInParent(path);
    await mkdir(target)
      .then(() => applyFolderOwnership(target, this.#ownership))
      .then(() => syncFolder(dirname(target)))
      .catch(throwStorageError);
  }

  /** Write permission on a folder also allows renaming and deleting one's own files in it. */
  probe(path: string): Promise<WriteProbe> {
    const folders = [this.#root, join(this.#root, folderOf(path))];
    return Promise.all(folders.map((folder) => access(folder, constants.W_OK | constants.X_OK)))
      .catch(throwStorageError)
      .then(() => ({ write: true, rename: true, remove: true }), writeRefused);
  }

  close(): void {}

  /** False if the mode is `create` and the name is taken. */
  async #copy(content: Content, path: string, target: string, mode: WriteMode, signal: AbortSignal): Promise<boolean> {
    // Remove any existing file first, so that the write neither follows a link with that name nor shares the file with
    // a stale writer.
    const file = await (mode === 'create' ? Promise.resolve() : this.remove(path))
      .then(() => open(target, 'wx'))
      .catch((error: unknown) => {
        if (mode === 'create' && systemCode(error) === 'EEXIST') return null;
        throw new NothingWrittenError(storageError(error));
      });
    if (!file) return false;
    try {
      await writeFile(file, streamWithProgress(content, 0, content.size, MiB), { signal });
      await applyFileOwnership(target, this.#ownership);
      if (content.date !== undefined) await file.utimes(content.date / 1000, content.date / 1000).catch(() => {});
      await file.sync();
    } catch (error) {
      // Do not clean up after an abort: the attempt may have lost its claim, and the name may now belong to another
      // attempt.
      signal.throwIfAborted();
      await this.remove(path);
      throw new NothingWrittenError(storageError(error));
    } finally {
      await file.close().catch(throwStorageError);
    }
    return true;
  }

  /**
   * Hard-links a file that is staged inside this server folder, which avoids a second copy. Returns false if it is
   * staged elsewhere or cannot be linked.
   */
  async #linkStagedFile({ path: staged, size, reportSent }: Content, target: string): Promise<boolean> {
    if (!staged?.startsWith(join(this.#root, STAGING_PREFIX))) return false;
    await inheritGroup(staged, dirname(target));
    await applyFileOwnership(staged, this.#ownership);
    if ((await link(staged, target).catch(() => false)) === false) return false;
    reportSent(size);
    return true;
  }

  /** A symbolic link is listed as its target. Returns an incomplete listing if the signal aborts. */
  async #listFolder(path: string, folder: string, signal: AbortSignal): Promise<FolderListing> {
    const listing = new ListingBuilder();
    let hasGarbledNames = false;
    const add = async ({ name }: { name: string }): Promise<void> => {
      hasGarbledNames ||= name.includes('\uFFFD');
      const stats = isInternalName(name) ? null : await statOrNull(join(folder, name));
      // A name that is not UTF-8 fails to stat here and is read again below. Any other missing entry has just been
      // removed.
      if (!stats) return listing.ignore();
      const isLink = stats.isSymbolicLink();
      const entry = isLink ? await this.stat(joinPath(path, name)).catch(() => null) : entryOf(name, stats);
      if (entry) listing.add(isLink ? { ...entry, isLink } : entry);
      else listing.leaveOut(name, isLink ? BROKEN_LINK : SPECIAL_FILE);
    };
    for await (const batch of entriesOf(folder)) {
      if (signal.aborted) return listing.finish(false);
      await Promise.all(batch.map(add));
    }
    if (hasGarbledNames)
      for await (const name of legacyNames(folder)) {
        const entry = entryOf(name, (await findLegacyFile(folder, name))?.stats ?? null);
        if (entry) listing.add({ ...entry, hasLegacyName: true });
        else
          listing.leaveOut(name, 'The name is not valid UTF-8. Towline can read only regular files with such names.');
      }
    return listing.finish(true);
  }

  async #locateLegacy(path: string): ReturnType<typeof findLegacyFile> {
    const folder = legacyNameBytes(nameOf(path)) && (await this.#locate(folderOf(path)));
    return folder ? findLegacyFile(folder, nameOf(path)) : null;
  }

  /**
   * Returns the real path, or null if it is missing or outside the root. Throws if the disk has been unmounted since
   * the root was opened.
   */
  async #locate(path: string): Promise<string | null> {
    const realPath = await realpath(join(this.#root, path)).catch(nullIfMissing).catch(throwStorageError);
    const root = await statOrNull(this.#root).catch(throwStorageError);
    if (root?.dev !== this.#rootStats.dev || root.ino !== this.#rootStats.ino) throw rootMissingError();
    return realPath !== null && isWithin(this.#root, realPath) ? realPath : null;
  }

  async #resolveInParent(path: string): Promise<string> {
    const folder = await this.#locate(folderOf(path));
    if (folder === null)
      throw new TransferError('transient', 'remote_error', `The folder that contained "${path}" no longer exists.`);
    return join(folder, nameOf(path));
  }
}
