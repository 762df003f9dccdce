import type { HashAlgorithm } from '@towline/shared';
import { orAborted } from '../core/abort.ts';
import { type Chunks, lengthOf } from '../core/chunks.ts';
import { type Clock, SECOND } from '../core/clock.ts';
import type { Checkpoint } from '../core/job.ts';
import { KiB, MiB } from '../core/sizes.ts';
import type { ByteRange, RemoteFile } from '../core/source.ts';
import type { Digest, StagedFile } from '../core/staging.ts';
import { type Piece, Pieces } from './pieces.ts';

/** Syncing while bytes still flow leaves little to wait for at the end. */
const SYNC_EVERY_BYTES = 16 * MiB;
/** A crash costs about a second of a brisk download. A trickle is recorded less often, since there may be a thousand. */
const CHECKPOINT_WHEN = [
  { afterMs: SECOND, bytes: 256 * KiB },
  { afterMs: 30 * SECOND, bytes: 1 },
];

interface PartialFileOptions {
  staged: StagedFile;
  file: RemoteFile;
  present: readonly ByteRange[];
  clock: Clock;
  saveCheckpoint(checkpoint: Checkpoint): Promise<unknown>;
}

/** A download on disk. It syncs and hashes behind its writers, and never records a byte that is not synced. */
export class PartialFile {
  readonly pieces: Pieces;
  readonly staged: StagedFile;
  readonly #options: PartialFileOptions;
  readonly #digests = new Map<HashAlgorithm, Digest>();
  #unsyncedBytes = 0;
  #unrecordedBytes = 0;
  #recordedAt: number;
  #syncing: Promise<void> | null = null;
  /** After a failed sync the system may have dropped the bytes, and a second sync would not say so. */
  #syncFailure: { error: unknown } | null = null;
  #synced: readonly ByteRange[];

  constructor(options: PartialFileOptions) {
    this.#options = options;
    this.staged = options.staged;
    this.pieces = new Pieces(options.file.size, options.present);
    this.#synced = options.present;
    this.#recordedAt = options.clock.now();
  }

  get file(): RemoteFile {
    return { ...this.#options.file, size: this.pieces.size };
  }

  hashWith(algorithms: HashAlgorithm[]): void {
    for (const algorithm of new Set(algorithms)) this.#digests.set(algorithm, this.staged.digest(algorithm));
  }

  /** Adds to the end of a piece. */
  async append(piece: Piece, chunks: Chunks): Promise<void> {
    if (this.#syncFailure) throw this.#syncFailure.error;
    const length = lengthOf(chunks);
    if (length === 0) return;
    piece.claimed = piece.written + length;
    await this.staged.write(chunks, piece.written);
    piece.written += length;

    const prefix = this.pieces.prefix();
    for (const digest of this.#digests.values()) digest.advance(prefix);
    this.#unsyncedBytes += length;
    this.#unrecordedBytes += length;
    if (!this.#syncing && (this.#unsyncedBytes >= SYNC_EVERY_BYTES || this.#checkpointIsDue())) {
      this.#syncing = this.#syncAndRecord().finally(() => {
        this.#syncing = null;
      });
    }
  }

  /** For a whole file: makes it durable, and returns its digests. */
  async finish(signal: AbortSignal): Promise<Map<HashAlgorithm, string>> {
    const size = this.pieces.bytes();
    // An attempt that crashed may have written further than it recorded.
    if (this.#options.present.length > 0) await this.staged.truncate(size);
    const digests = [...this.#digests].map(
      async ([algorithm, digest]) => [algorithm, await digest.finish(size)] as const,
    );
    this.#syncing = Promise.all([this.#syncing, this.#sync()]).then(() => {});
    const [entries] = await orAborted(Promise.all([Promise.all(digests), this.#syncing]), signal);
    if (this.#syncFailure) throw this.#syncFailure.error;
    return new Map(entries);
  }

  /** What a later attempt can go on from, or null if it would have to start again. */
  async salvage(): Promise<Checkpoint | null> {
    if (!this.file.version && this.pieces.unfinished().length > 0) return null;
    await this.#syncing;
    if (this.#unsyncedBytes > 0) await this.#sync();
    return this.#synced.length > 0 || this.pieces.size === 0 ? this.#checkpoint() : null;
  }

  async close(): Promise<void> {
    for (const digest of this.#digests.values()) digest.abandon();
    await this.#syncing;
    this.staged.close();
  }

  #checkpoint(): Checkpoint {
    return { staged: this.staged.name, file: this.file, ranges: [...this.#synced] };
  }

  #checkpointIsDue(): boolean {
    const elapsed = this.#options.clock.now() - this.#recordedAt;
    return (
      this.#options.file.version !== null &&
      CHECKPOINT_WHEN.some(({ afterMs, bytes }) => elapsed >= afterMs && this.#unrecordedBytes >= bytes)
    );
  }

  async #sync(): Promise<void> {
    const present = this.pieces.present();
    this.#unsyncedBytes = 0;
    try {
      await this.staged.sync();
      if (!this.#syncFailure) this.#synced = present;
    } catch (error) {
      this.#syncFailure = { error };
    }
  }

  async #syncAndRecord(): Promise<void> {
    const record = this.#checkpointIsDue();
    if (record) {
      this.#recordedAt = this.#options.clock.now();
      this.#unrecordedBytes = 0;
    }
    await this.#sync();
    // A checkpoint that is lost costs only a longer way back after a crash.
    if (record) await this.#options.saveCheckpoint(this.#checkpoint()).catch(() => {});
  }
}
