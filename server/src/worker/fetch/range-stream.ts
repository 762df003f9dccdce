import { type Chunks, lengthOf, sliceChunks } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import { releaseChunks } from '../../lib/memory.ts';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { Reading } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { Piece, Pieces } from './partial-file.ts';

export interface StreamHost {
  pieces: Pieces;
  clock: Clock;
  /** Called before bytes are stored. It may wait, and resolves to the number of bytes that may be stored now. */
  admit(bytes: number, signal: AbortSignal): Promise<number>;
  append(piece: Piece, chunks: Chunks): Promise<void>;
  /** True if no new stream can be opened. A stream that reaches an abandoned piece should then continue through it. */
  mustReadThrough(): boolean;
}

/**
 * A failure on Towline's side, such as a disk error. It ends the whole attempt, whereas a failure of the site ends only
 * one stream.
 */
export class LocalFailureError extends Error {}

const STREAM_CLOSED = new Error('Towline closed the connection.');

/** One stream from the site. It fills a piece until it reaches the next piece. */
export class RangeStream {
  /** The offset at which the stream was requested to start. */
  readonly offset: number;
  /** Null until the site has shown that this stream works. */
  piece: Piece | null = null;
  /** The time spent storing bytes instead of reading from the site. */
  storingMs = 0;
  activeSince = Number.POSITIVE_INFINITY;
  readonly #host: StreamHost;
  readonly #stop = new AbortController();
  #meter: SpeedMeter | undefined;
  #reading: Reading | undefined;

  constructor(host: StreamHost, offset: number) {
    this.#host = host;
    this.offset = offset;
  }

  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Returns null during the stream's first second, when the rate is not yet meaningful. */
  bytesPerSecond(now: number): number | null {
    return this.#meter && now - this.activeSince >= SECOND ? this.#meter.rate(now) : null;
  }

  close(): void {
    this.#stop.abort(STREAM_CLOSED);
    this.#reading?.close();
  }

  /** Takes a piece for this reading. Returns false if another stream has fetched its bytes in the meantime. */
  attach(reading: Reading): boolean {
    this.#reading = reading;
    this.activeSince = this.#host.clock.now();
    this.#meter = new SpeedMeter(2 * SECOND, this.activeSince);
    this.piece = this.#host.pieces.take(this.offset);
    return this.piece !== null;
  }

  /** Stores the reading's bytes. Resolves to whether the reading was consumed to its end. */
  async pump(reading: Reading): Promise<boolean> {
    const { pieces, clock } = this.#host;
    let position = reading.start;
    for await (const batch of reading.body) {
      this.signal.throwIfAborted();
      const chunks = sliceChunks(batch, 0, (reading.end ?? Number.POSITIVE_INFINITY) - position);
      const arrivedAt = clock.now();
      this.#meter?.add(lengthOf(chunks), arrivedAt);
      const wantsMore = await this.#store(chunks, position).catch((cause: unknown) => {
        throw new LocalFailureError('storing failed', { cause });
      });
      this.storingMs += clock.now() - arrivedAt;
      position += lengthOf(chunks);
      releaseChunks(batch, chunks);
      if (position === reading.end) return true;
      if (!wantsMore) return false;
    }
    if (position < (reading.end ?? 0))
      throw new TransferError('transient', 'connection_lost', 'The site sent less data than it announced.');
    pieces.size ??= position;
    return true;
  }

  release(): void {
    this.#reading?.close();
    if (this.piece) this.#host.pieces.release(this.piece);
  }

  /**
   * Stores the part of `chunks` that the piece still needs. The chunks start at `position`. Resolves to whether the
   * stream needs more bytes.
   */
  async #store(chunks: Chunks, position: number): Promise<boolean> {
    const { pieces } = this.#host;
    const neededChunks = (piece: Piece): Chunks =>
      sliceChunks(chunks, piece.written - position, pieces.endOf(piece) - position);
    while (this.piece) {
      const wanted = lengthOf(neededChunks(this.piece));
      if (wanted > 0) {
        const granted = await this.#host.admit(wanted, this.signal);
        this.signal.throwIfAborted();
        // Compute the needed bytes again, because the piece may have been split during the wait.
        await this.#host.append(this.piece, sliceChunks(neededChunks(this.piece), 0, granted));
        continue;
      }
      if (!pieces.isFull(this.piece)) return true;

      const next = pieces.after(this.piece);
      if (!next || next.busy || !this.#host.mustReadThrough()) break;
      pieces.release(this.piece);
      next.busy = true;
      this.piece = next;
    }
    return false;
  }
}
