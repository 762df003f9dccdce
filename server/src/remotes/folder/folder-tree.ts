import { createReadStream, type Stats } from 'node:fs';
import { mkdir, realpath, rename, rm, stat, unlink, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { folderOf, nameOf } from '@towline/shared';
import type { ChunkStream } from '../../core/chunks.ts';
import type { FileTree } from '../../core/file-tree.ts';
import { ListingBuilder } from '../../core/listing-builder.ts';
import { type Content, type RemoteBytes, type RemoteEntry, sending } from '../../core/remote.ts';
import { MiB } from '../../core/sizes.ts';
import { nullIfMissing, throwStorageError } from '../../core/storage-error.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { entriesOf } from '../../disk/folder-entries.ts';
import { syncFolder } from '../../disk/folder-sync.ts';
import { place, statOrNull } from '../../disk/place.ts';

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

/** Stops short if the signal aborts. */
async function listFolder(folder: string, signal: AbortSignal): Promise<RemoteEntry[]> {
  const listing = new ListingBuilder();
  for await (const batch of entriesOf(folder)) {
    if (signal.aborted) break;
    const described = batch.map(async ({ name }) => entryOf(name, await statOrNull(join(folder, name))));
    for (const entry of await Promise.all(described)) listing.add(entry);
  }
  return listing.entries;
}

/** A folder of the server. A symbolic link that leads out of it is treated as missing. */
export class FolderTree implements FileTree {
  readonly #root: string;

  private constructor(root: string) {
    this.#root = root;
  }

  static async open(root: string): Promise<FolderTree> {
    const real = await realpath(root).catch(nullIfMissing).catch(throwStorageError);
    if (!real) throw new TransferError('transient', 'unreachable', 'The folder is not there. Is its disk mounted?');
    return new FolderTree(real);
  }

  async stat(path: string): Promise<RemoteEntry | null> {
    const real = await this.#locate(path);
    return entryOf(nameOf(path), real === null ? null : await stat(real).catch(nullIfMissing).catch(throwStorageError));
  }

  async list(path: string, signal: AbortSignal): Promise<RemoteEntry[] | null> {
    const real = await this.#locate(path);
    if (real === null) return null;
    const entries = await listFolder(real, signal).catch(nullIfMissing).catch(throwStorageError);
    signal.throwIfAborted();
    return entries;
  }

  async read(path: string, start: number, signal: AbortSignal): Promise<RemoteBytes> {
    const stream = createReadStream(await this.#entry(path), { start, signal, highWaterMark: MiB }).on(
      'error',
      () => {},
    );
    async function* body(): ChunkStream {
      try {
        for await (const chunk of stream) yield [chunk];
      } catch (error) {
        throwStorageError(error);
      }
    }
    return { start, body: body(), close: () => stream.destroy() };
  }

  async write(path: string, content: Content, signal: AbortSignal): Promise<void> {
    const target = await this.#entry(path);
    // Removed first, so that neither a link under that name nor a late writer of it is written through.
    await this.remove(path);
    await writeFile(target, sending(content, 0, content.size, MiB), { flag: 'wx', flush: true, signal }).catch(
      throwStorageError,
    );
    await syncFolder(dirname(target)).catch(throwStorageError);
  }

  async rename(from: string, to: string, replace: boolean): Promise<void> {
    const [source, target] = [await this.#entry(from), await this.#entry(to)];
    const result = await (replace ? rename(source, target) : place(source, target)).catch(throwStorageError);
    if (result === 'taken') throw new TransferError('transient', 'name_taken', `"${to}" was taken meanwhile.`);
    await syncFolder(dirname(target)).catch(throwStorageError);
    if (result === 'linked') await unlink(source).catch(throwStorageError);
  }

  async remove(path: string): Promise<void> {
    const folder = await this.#locate(folderOf(path));
    if (folder !== null) await rm(join(folder, nameOf(path)), { force: true }).catch(throwStorageError);
  }

  async makeFolder(path: string): Promise<void> {
    const target = await this.#entry(path);
    await mkdir(target)
      .then(() => syncFolder(dirname(target)))
      .catch(throwStorageError);
  }

  close(): void {}

  async #locate(path: string): Promise<string | null> {
    const real = await realpath(join(this.#root, path)).catch(nullIfMissing).catch(throwStorageError);
    return real !== null && (real + sep).startsWith(join(this.#root, sep)) ? real : null;
  }

  async #entry(path: string): Promise<string> {
    const folder = await this.#locate(folderOf(path));
    if (folder === null) throw new TransferError('transient', 'remote_error', `The folder of "${path}" is gone.`);
    return join(folder, nameOf(path));
  }
}
