import type { Reading } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { type Chunks, lengthOf, sliceChunks } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import { letGo } from '../../lib/memory.ts';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { Piece, Pieces } from './partial-file.ts';

export interface StreamHost {
  pieces: Pieces;
  clock: Clock;
  /** Called before bytes are stored. It may wait, and resolves to how many of them may be stored now. */
  admit(bytes: number, signal: AbortSignal): Promise<number>;
  append(piece: Piece, chunks: Chunks): Promise<void>;
  /** No new connection can be had, so one that reaches an abandoned piece should read on through it. */
  mustReadThrough(): boolean;
}

/** A failure on our side, such as the disk's. It ends the attempt, where a failure of the site ends one connection. */
export class LocalFailure extends Error {}

const HUNG_UP = new Error('Towline hung up.');

/** One stream from the site, which fills a piece until it meets the next. */
export class RangeStream {
  /** Where it was asked to begin. */
  readonly offset: number;
  /** Null until the site has shown that this connection works. */
  piece: Piece | null = null;
  /** Time spent storing, and so not listening to the site. */
  storingMs = 0;
  flowingSince = Number.POSITIVE_INFINITY;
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

  /** Null while it is too young to tell. */
  bytesPerSecond(now: number): number | null {
    return this.#meter && now - this.flowingSince >= SECOND ? this.#meter.rate(now) : null;
  }

  hangUp(): void {
    this.#stop.abort(HUNG_UP);
    this.#reading?.close();
  }

  /** Takes a piece for this reading. False if another connection has fetched its bytes meanwhile. */
  attach(reading: Reading): boolean {
    this.#reading = reading;
    this.flowingSince = this.#host.clock.now();
    this.#meter = new SpeedMeter(2 * SECOND, this.flowingSince);
    this.piece = this.#host.pieces.take(this.offset);
    return this.piece !== null;
  }

  /** Resolves to whether the reading was used to its end. */
  async pump(reading: Reading): Promise<boolean> {
    const { pieces, clock } = this.#host;
    let position = reading.start;
    for await (const batch of reading.body) {
      this.signal.throwIfAborted();
      const chunks = sliceChunks(batch, 0, (reading.end ?? Number.POSITIVE_INFINITY) - position);
      const arrivedAt = clock.now();
      this.#meter?.add(lengthOf(chunks), arrivedAt);
      const wantsMore = await this.#store(chunks, position).catch((cause: unknown) => {
        throw new LocalFailure('storing failed', { cause });
      });
      this.storingMs += clock.now() - arrivedAt;
      position += lengthOf(chunks);
      letGo(batch, chunks);
      if (position === reading.end) return true;
      if (!wantsMore) return false;
    }
    if (position < (reading.end ?? 0))
      throw new TransferError('transient', 'connection_lost', 'The site sent less than it had announced.');
    pieces.size ??= position;
    return true;
  }

  release(): void {
    this.#reading?.close();
    if (this.piece) this.#host.pieces.leave(this.piece);
  }

  /** Stores what its piece lacks of these bytes, which begin at `position`. Resolves to whether it wants more. */
  async #store(chunks: Chunks, position: number): Promise<boolean> {
    const { pieces } = this.#host;
    const lacking = (piece: Piece): Chunks =>
      sliceChunks(chunks, piece.written - position, pieces.endOf(piece) - position);
    while (this.piece) {
      const wanted = lengthOf(lacking(this.piece));
      if (wanted > 0) {
        const granted = await this.#host.admit(wanted, this.signal);
        this.signal.throwIfAborted();
        // Looked at again, since the piece may have been cut short during the wait.
        await this.#host.append(this.piece, sliceChunks(lacking(this.piece), 0, granted));
        continue;
      }
      if (!pieces.isFull(this.piece)) return true;

      const next = pieces.after(this.piece);
      if (!next || next.busy || !this.#host.mustReadThrough()) break;
      pieces.leave(this.piece);
      next.busy = true;
      this.piece = next;
    }
    return false;
  }
}
