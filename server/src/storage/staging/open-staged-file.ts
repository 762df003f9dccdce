import { closeSync, fstatSync, readSync, type Stats } from 'node:fs';
import type { HashAlgorithm } from '@towline/shared';
import { type Chunks, KiB, lengthOf, sliceChunks } from '../../lib/bytes.ts';
import { countDiscardedBytes } from '../../lib/memory.ts';
import type { Digest, Prefix, StagedFile } from '../../model/staging.ts';
import { stagedCopyLost, throwStorageError } from '../../model/storage-error.ts';
import { fdatasync, fstat, ftruncate, read, writev } from '../disk/descriptors.ts';
import { statOrNull } from '../disk/durable.ts';
import { fileStampOf } from '../disk/stamp.ts';
import { type HashPool, SHORT_FILE_BYTES } from './hash-pool.ts';

const TAIL_BYTES = 64;
const ZEROS = Buffer.alloc(64 * KiB);

/** The last bytes before `end`. The final byte is never zero, because a hole in the file also reads back as zeros. */
interface Tail {
  end: number;
  bytes: Buffer;
}

/** Returns the tail of chunks that end at offset `end` in the file, or null if they are all zeros. */
function tailOf(chunks: Chunks, end: number): Tail | null {
  for (const chunk of chunks.toReversed()) {
    for (let length = chunk.length; length > 0; length -= ZEROS.length) {
      const block = chunk.subarray(Math.max(0, length - ZEROS.length), length);
      if (block.at(-1) === 0 && ZEROS.subarray(0, block.length).equals(block)) continue;
      const nonZeroLength = block.findLastIndex((byte) => byte !== 0) + 1;
      const trailingZeros = chunk.length - length + block.length - nonZeroLength;
      return {
        end: end - trailingZeros,
        bytes: Buffer.from(block.subarray(Math.max(0, nonZeroLength - TAIL_BYTES), nonZeroLength)),
      };
    }
    end -= chunk.length;
  }
  return null;
}

type Writev = (descriptor: number, chunks: Chunks, position: number) => Promise<{ bytesWritten: number }>;

/** Repeats the write until it is complete. On a nearly full disk, a write can be partial without an error. */
export async function writeAll(
  descriptor: number,
  chunks: Chunks,
  position: number,
  write: Writev = writev,
): Promise<void> {
  const { bytesWritten } = await write(descriptor, chunks, position);
  if (bytesWritten < lengthOf(chunks))
    await writeAll(descriptor, sliceChunks(chunks, bytesWritten), position + bytesWritten, write);
}

/**
 * A staged file that detects being truncated or rewritten by another program. The file's size would not reveal that,
 * because the next write restores the length and leaves a hole. Instead, the previous tail is read back after each
 * write that extends the file.
 */
export class OpenStagedFile implements StagedFile {
  readonly name: string;
  readonly path: string;
  readonly #descriptor: number;
  readonly #hashes: HashPool;
  #tail: Tail = { end: 0, bytes: Buffer.alloc(0) };
  /** Tail checks run in the background. Writes do not wait for them. */
  #tailChecks: Promise<void> = Promise.resolve();
  #failure: { error: unknown } | null = null;
  #isOpen = true;
  #hasWritten = false;

  constructor(name: string, path: string, descriptor: number, hashes: HashPool) {
    this.name = name;
    this.path = path;
    this.#descriptor = descriptor;
    this.#hashes = hashes;
  }

  /** For a reopened file: finds the tail of the bytes before `end`, so that later checks detect their loss. */
  async guardUpTo(end: number): Promise<void> {
    for (let before = end; before > 0 && this.#tail.end === 0; before -= ZEROS.length) {
      const length = Math.min(ZEROS.length, before);
      this.#tail = tailOf([await this.read(before - length, length)], before) ?? this.#tail;
    }
  }

  async write(chunks: Chunks, position: number): Promise<void> {
    if (this.#failure) throw this.#failure.error;
    await writeAll(this.#descriptor, chunks, position).catch(throwStorageError);
    this.#hasWritten = true;
    countDiscardedBytes(lengthOf(chunks));
    const tail = tailOf(chunks, position + lengthOf(chunks));
    if (!tail || tail.end <= this.#tail.end) return;
    this.#checkTail();
    this.#tail = tail;
  }

  async read(position: number, length: number): Promise<Buffer> {
    countDiscardedBytes(length);
    const buffer = Buffer.allocUnsafe(length);
    for (let filled = 0; filled < length; ) {
      const bytesRead = await this.#readSome(buffer.subarray(filled), position + filled).catch(throwStorageError);
      if (bytesRead === 0) throw stagedCopyLost();
      filled += bytesRead;
    }
    return buffer;
  }

  truncate(size: number): Promise<void> {
    return ftruncate(this.#descriptor, size).catch(throwStorageError);
  }

  sync(): Promise<void> {
    return fdatasync(this.#descriptor).catch(throwStorageError);
  }

  async check(size?: number): Promise<string> {
    const stats = await this.#stats().catch(throwStorageError);
    this.#checkTail();
    await this.#tailChecks;
    if (this.#failure) throw this.#failure.error;
    // Also compare the inode at the path, because some file systems always report zero links.
    const isRemoved = stats.nlink === 0 && (await statOrNull(this.path).catch(throwStorageError))?.ino !== stats.ino;
    if (isRemoved || stats.size !== (size ?? stats.size)) throw stagedCopyLost();
    return fileStampOf(stats);
  }

  stamp(): Promise<string> {
    return fstat(this.#descriptor).then(fileStampOf, throwStorageError);
  }

  digest(algorithm: HashAlgorithm, prefix?: Prefix): Digest {
    return this.#hashes.digest(this.#descriptor, algorithm, prefix);
  }

  /** Closes the descriptor only once, because its number may later belong to another file. */
  close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    closeSync(this.#descriptor);
  }

  /**
   * True for a short file that was just written. Its data is in the page cache, so a synchronous call is faster than
   * using the thread pool.
   */
  get #isCached(): boolean {
    return this.#hasWritten && this.#tail.end <= SHORT_FILE_BYTES;
  }

  async #readSome(into: Buffer, position: number): Promise<number> {
    const call = [this.#descriptor, into, 0, into.length, position] as const;
    return this.#isCached ? readSync(...call) : (await read(...call)).bytesRead;
  }

  async #stats(): Promise<Stats> {
    return this.#isCached ? fstatSync(this.#descriptor) : fstat(this.#descriptor);
  }

  #checkTail(): void {
    const { end, bytes } = this.#tail;
    if (bytes.length === 0) return;
    this.#tailChecks = this.#tailChecks
      .then(async () => {
        if (this.#isOpen && !bytes.equals(await this.read(end - bytes.length, bytes.length))) throw stagedCopyLost();
      })
      .catch((error: unknown) => {
        this.#failure ??= { error };
      });
  }
}
