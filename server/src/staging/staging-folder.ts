import { closeSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { type Chunks, lengthOf, sliceChunks } from '../core/chunks.ts';
import type { StagedFile, Staging } from '../core/staging.ts';
import { nullIfMissing, throwStorageError } from '../core/storage-error.ts';
import { fdatasync, fstat, ftruncate, open, read, unlink, writev } from '../disk/descriptors.ts';
import type { HashPool } from './hash-pool.ts';

/** A write to a disk that is nearly full may be short without being an error. */
async function writeAll(descriptor: number, chunks: Chunks, position: number): Promise<void> {
  const { bytesWritten } = await writev(descriptor, chunks, position);
  if (bytesWritten < lengthOf(chunks))
    await writeAll(descriptor, sliceChunks(chunks, bytesWritten), position + bytesWritten);
}

async function readAt(descriptor: number, position: number, length: number): Promise<Buffer> {
  const { buffer, bytesRead } = await read(descriptor, Buffer.allocUnsafe(length), 0, length, position);
  return buffer.subarray(0, bytesRead);
}

export class StagingFolder implements Staging {
  readonly #path: string;
  readonly #hashes: HashPool;

  constructor(path: string, hashes: HashPool) {
    this.#path = path;
    this.#hashes = hashes;
  }

  pathOf(name: string): string {
    return join(this.#path, name);
  }

  async create(name: string): Promise<StagedFile> {
    return this.#wrap(name, await open(this.pathOf(name), 'wx+').catch(throwStorageError));
  }

  async reopen(name: string, leastSize: number): Promise<StagedFile | null> {
    const descriptor = await open(this.pathOf(name), 'r+').catch(nullIfMissing).catch(throwStorageError);
    if (descriptor === null) return null;
    if ((await fstat(descriptor)).size >= leastSize) return this.#wrap(name, descriptor);
    closeSync(descriptor);
    return null;
  }

  async discard(name: string): Promise<void> {
    await unlink(this.pathOf(name)).catch(nullIfMissing).catch(throwStorageError);
  }

  async list(): Promise<string[]> {
    const entries = await readdir(this.#path, { withFileTypes: true });
    // NFS gives a hidden name to a deleted file that some node still has open.
    return entries.filter((entry) => entry.isFile() && !entry.name.startsWith('.')).map(({ name }) => name);
  }

  #wrap(name: string, descriptor: number): StagedFile {
    let isOpen = true;
    return {
      name,
      write: (chunks, position) => writeAll(descriptor, chunks, position).catch(throwStorageError),
      read: (position, length) => readAt(descriptor, position, length).catch(throwStorageError),
      truncate: (size) => ftruncate(descriptor, size).catch(throwStorageError),
      sync: () => fdatasync(descriptor).catch(throwStorageError),
      digest: (algorithm) => this.#hashes.digest(descriptor, algorithm),
      // Only once: by a second time the number may belong to another file.
      close: () => {
        if (!isOpen) return;
        isOpen = false;
        closeSync(descriptor);
      },
    };
  }
}
