import type { HashAlgorithm } from '@towline/shared';
import { orAborted } from '../../lib/abort.ts';
import { type Chunks, KiB, lengthOf, MiB } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import { bytesIn, type Checkpoint } from '../../model/job.ts';
import type { ByteRange, RemoteFile } from '../../model/source.ts';
import type { Digest, Prefix, StagedFile } from '../../model/staging.ts';
import { isStagedCopyLost } from '../../model/storage-error.ts';

/** A byte range of the file that is filled from its start. It ends where the next piece starts. */
export interface Piece {
  start: number;
  /** Bytes before this offset are in the file. */
  written: number;
  /** Bytes before this offset are in the file or are being written. */
  claimed: number;
  /** True while a stream is filling the piece. */
  busy: boolean;
}

function pieceOf({ start, end }: ByteRange): Piece {
  return { start, written: end, claimed: end, busy: false };
}

/**
 * Tracks which bytes of a file are present and which stream writes the rest. Each byte belongs to one piece, so no byte
 * is written twice.
 */
export class Pieces {
  /** Null until the file's size is known. */
  size: number | null;
  readonly #pieces: Piece[];

  /** `present` must be sorted and must not overlap. */
  constructor(size: number | null, present: readonly ByteRange[]) {
    this.size = size;
    this.#pieces = (present[0]?.start === 0 ? present : [{ start: 0, end: 0 }, ...present]).map(pieceOf);
  }

  after(piece: Piece): Piece | undefined {
    return this.#pieces[this.#pieces.indexOf(piece) + 1];
  }

  endOf(piece: Piece): number {
    return this.after(piece)?.start ?? this.size ?? Number.POSITIVE_INFINITY;
  }

  /** Returns the end of the piece that contains this offset. */
  endAfter(offset: number): number {
    return this.#pieces.find((piece) => piece.start > offset)?.start ?? this.size ?? Number.POSITIVE_INFINITY;
  }

  isFull(piece: Piece): boolean {
    return piece.written >= this.endOf(piece);
  }

  unfinished(): Piece[] {
    return this.#pieces.filter((piece) => !this.isFull(piece));
  }

  /** Returns the number of contiguous bytes at the start of the file. */
  prefix(): number {
    return this.unfinished()[0]?.written ?? this.size ?? 0;
  }

  present(): ByteRange[] {
    return this.#pieces
      .filter((piece) => piece.written > piece.start)
      .map(({ start, written }) => ({ start, end: written }));
  }

  bytes(): number {
    return bytesIn(this.present());
  }

  /**
   * Assigns a piece to a stream whose bytes start at `offset`, by splitting the piece that contains that offset. If
   * that piece's writer has already passed the offset, the new piece starts later. Returns null if nothing is left to
   * fetch there.
   */
  take(offset: number): Piece | null {
    const index = this.#pieces.findLastIndex((piece) => piece.start <= offset);
    const containingPiece = this.#pieces[index];
    if (!containingPiece) return null;
    const start = Math.max(offset, containingPiece.claimed);
    if (start >= this.endOf(containingPiece)) return null;
    const piece =
      !containingPiece.busy && start === containingPiece.written ? containingPiece : pieceOf({ start, end: start });
    if (piece !== containingPiece) this.#pieces.splice(index + 1, 0, piece);
    piece.busy = true;
    return piece;
  }

  /** Called when a stream stops filling the piece. A full piece is merged with the next one, to keep the list short. */
  release(piece: Piece): void {
    piece.busy = false;
    piece.claimed = piece.written;
    const next = this.after(piece);
    if (!next || !this.isFull(piece)) return;
    next.start = piece.start;
    this.#pieces.splice(this.#pieces.indexOf(piece), 1);
  }
}

/** Syncing during the download leaves little to sync at the end. */
const SYNC_EVERY_BYTES = 16 * MiB;
/**
 * A crash loses about a second of a fast download. Slow downloads are checkpointed less often, because there may be a
 * thousand of them.
 */
const CHECKPOINT_THRESHOLDS = [
  { afterMs: SECOND, bytes: 256 * KiB },
  { afterMs: 30 * SECOND, bytes: 1 },
];

interface PartialFileOptions {
  staged: StagedFile;
  file: RemoteFile;
  present: readonly ByteRange[];
  /** The length and hash of the start of the bytes that are already present. */
  prefix: Prefix | undefined;
  clock: Clock;
  saveCheckpoint(checkpoint: Checkpoint): Promise<unknown>;
}

/**
 * A download on disk. It syncs and hashes in the background as bytes are written, and never checkpoints a byte that has
 * not been synced.
 */
export class PartialFile {
  readonly pieces: Pieces;
  readonly staged: StagedFile;
  readonly #options: PartialFileOptions;
  readonly #digests = new Map<HashAlgorithm, Digest>();
  #unsyncedBytes = 0;
  #unrecordedBytes = 0;
  #recordedAt: number;
  #syncing: Promise<void> | null = null;
  /**
   * A failed sync is remembered, because the operating system may have dropped the bytes and a second sync would not
   * report that.
   */
  #syncFailure: { error: unknown } | null = null;
  #synced: readonly ByteRange[];
  /** The hashed start of the file. It never extends beyond the synced bytes. */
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
    const { file } = this.#options;
    return file.size === this.pieces.size ? file : { ...file, size: this.pieces.size };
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

  /**
   * Call this when the file is complete. Syncs the file, and returns its digests and the stamp for which they are
   * valid.
   */
  async finish(signal: AbortSignal): Promise<{ digests: Map<HashAlgorithm, string>; stamp: string }> {
    const size = this.pieces.bytes();
    // An attempt that crashed may have written more bytes than it recorded.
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

  /** Returns the checkpoint from which a later attempt can resume, or null if it would have to restart. */
  async salvage(): Promise<Checkpoint | null> {
    if (!this.file.version && this.pieces.unfinished().length > 0) return null;
    await this.#syncing;
    const hashed = await this.#peekPrefixHash();
    if (this.#unsyncedBytes > 0) await this.#sync();
    if (isStagedCopyLost(this.#syncFailure?.error)) return null;
    this.#updatePrefix(hashed);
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

  async #peekPrefixHash(): Promise<Prefix | null> {
    return (await this.#digests.get('sha256')?.peek(this.pieces.prefix())) ?? null;
  }

  #updatePrefix(hashed: Prefix | null): void {
    if (this.#syncFailure) return;
    const [first] = this.#synced;
    if (hashed && first?.start === 0 && hashed.length <= first.end && hashed.length > (this.#prefix?.length ?? 0))
      this.#prefix = hashed;
  }

  #checkpointIsDue(): boolean {
    const elapsed = Math.abs(this.#options.clock.now() - this.#recordedAt);
    return (
      this.#options.file.version !== null &&
      CHECKPOINT_THRESHOLDS.some(({ afterMs, bytes }) => elapsed >= afterMs && this.#unrecordedBytes >= bytes)
    );
  }

  /**
   * Bytes count as synced only if the staged file is still intact. `finish` passes `checks: false`, because it makes
   * that check itself.
   */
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
    const [hashed] = await Promise.all([record ? this.#peekPrefixHash() : null, this.#sync()]);
    this.#updatePrefix(hashed);
    // Errors are ignored: a lost checkpoint only means that more bytes are downloaded again after a crash.
    if (record) await this.#options.saveCheckpoint(this.#checkpoint()).catch(() => {});
  }
}
