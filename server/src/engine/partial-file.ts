import type { HashAlgorithm } from '@towline/shared';
import { orAborted } from '../core/abort.ts';
import { type Chunks, lengthOf } from '../core/chunks.ts';
import { type Clock, SECOND } from '../core/clock.ts';
import type { Checkpoint } from '../core/job.ts';
import { KiB, MiB } from '../core/sizes.ts';
import type { ByteRange, RemoteFile } from '../core/source.ts';
import type { Digest, Prefix, StagedFile } from '../core/staging.ts';
import { isStagedCopyLost } from '../core/storage-error.ts';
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
  /** What the bytes that are present began with. */
  prefix: Prefix | undefined;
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
  /** Never reaches beyond what is synced. */
  #prefix: Prefix | undefined;

  constructor(options: PartialFileOptions) {
    this.#options = options;
    this.staged = options.staged;
    this.pieces = new Pieces(options.file.size, options.present);
    this.#synced = options.present;
    this.#prefix = options.prefix;
    this.#recordedAt = options.clock.now();
  }

  get file(): RemoteFile {
    return { ...this.#options.file, size: this.pieces.size };
  }

  hashWith(algorithms: HashAlgorithm[]): void {
    for (const algorithm of new Set(algorithms))
      this.#digests.set(algorithm, this.staged.digest(algorithm, algorithm === 'sha256' ? this.#prefix : undefined));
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

  /** For a whole file: makes it durable, and returns its digests, and the stamp that it had with them. */
  async finish(signal: AbortSignal): Promise<{ digests: Map<HashAlgorithm, string>; stamp: string }> {
    const size = this.pieces.bytes();
    // An attempt that crashed may have written further than it recorded.
    if (this.#options.present.length > 0) await this.staged.truncate(size);
    const digests = [...this.#digests].map(
      async ([algorithm, digest]) => [algorithm, await digest.finish(size)] as const,
    );
    this.#syncing = Promise.all([this.#syncing, this.#sync({ checks: false })]).then(() => {});
    const [entries] = await orAborted(Promise.all([Promise.all(digests), this.#syncing]), signal);
    if (this.#syncFailure) throw this.#syncFailure.error;
    const stamp = await this.staged.check(size);
    const all = new Map(entries);
    this.#prefix = { length: size, hex: all.get('sha256') ?? '' };
    return { digests: all, stamp };
  }

  /** What a later attempt can go on from, or null if it would have to start again. */
  async salvage(): Promise<Checkpoint | null> {
    if (!this.file.version && this.pieces.unfinished().length > 0) return null;
    await this.#syncing;
    const hashed = await this.#peek();
    if (this.#unsyncedBytes > 0) await this.#sync();
    if (isStagedCopyLost(this.#syncFailure?.error)) return null;
    this.#notePrefix(hashed);
    return this.#synced.length > 0 || this.pieces.size === 0 ? this.#checkpoint() : null;
  }

  async close(): Promise<void> {
    for (const digest of this.#digests.values()) digest.abandon();
    await this.#syncing;
    this.staged.close();
  }

  #checkpoint(): Checkpoint {
    return { staged: this.staged.name, file: this.file, ranges: [...this.#synced], prefix: this.#prefix };
  }

  async #peek(): Promise<Prefix | null> {
    return (await this.#digests.get('sha256')?.peek(this.pieces.prefix())) ?? null;
  }

  #notePrefix(hashed: Prefix | null): void {
    if (this.#syncFailure) return;
    const [first] = this.#synced;
    if (hashed && first?.start === 0 && hashed.length <= first.end && hashed.length > (this.#prefix?.length ?? 0))
      this.#prefix = hashed;
  }

  #checkpointIsDue(): boolean {
    const elapsed = Math.abs(this.#options.clock.now() - this.#recordedAt);
    return (
      this.#options.file.version !== null &&
      CHECKPOINT_WHEN.some(({ afterMs, bytes }) => elapsed >= afterMs && this.#unrecordedBytes >= bytes)
    );
  }

  /** Bytes count as synced only if they are still there. `finish` makes that check itself. */
  async #sync({ checks } = { checks: true }): Promise<void> {
    const present = this.pieces.present();
    this.#unsyncedBytes = 0;
    try {
      await this.staged.sync();
      if (checks) await this.staged.check();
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
    const [hashed] = await Promise.all([record ? this.#peek() : null, this.#sync()]);
    this.#notePrefix(hashed);
    // A checkpoint that is lost costs only a longer way back after a crash.
    if (record) await this.#options.saveCheckpoint(this.#checkpoint()).catch(() => {});
  }
}
