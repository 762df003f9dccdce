import { type ChunkStream, type Chunks, KiB, MiB } from '../lib/bytes.ts';

/**
 * The sender is paused while a full batch waits to be read. Batches grow while the reader is fast, which saves writes.
 * They shrink while it is slow, so that a throttled download holds little memory and does not keep the site waiting for
 * long.
 */
const BATCH_BYTES = { min: 128 * KiB, max: 2 * MiB };
const QUICK_READER_MS = 100;
/**
 * After its first bytes, a slow response is passed to the reader once this many bytes are buffered or have waited this
 * long.
 */
const FLUSH_THRESHOLD = { bytes: 64 * KiB, ms: 400 };
const MAX_BUFFERED_CHUNKS = 1000;

export type BodyOutcome = { error?: unknown };

/**
 * The bytes of a response that wait for their reader. A stream would drop its buffered bytes when the socket is cut
 * off, and would copy buffers to join them. This class keeps all bytes and passes them on in batches.
 */
export class BodyBuffer {
  readonly #resume: () => void;
  #buffered: Buffer[] = [];
  #bufferedBytes = 0;
  #consumedBytes = 0;
  #flushTimer: NodeJS.Timeout | undefined;
  #batchBytes = BATCH_BYTES.min;
  #lastConsumedAt = performance.now();
  #isFull = false;
  #outcome: BodyOutcome | undefined;
  #wakeReader: (() => void) | undefined;

  /** `resume` is called when a full buffer has been read. */
  constructor(resume: () => void) {
    this.#resume = resume;
  }

  get hasEnded(): boolean {
    return this.#outcome !== undefined;
  }

  /** Returns false if the sender must pause. With `isUrgent`, the reader gets the chunk without delay. */
  add(chunk: Buffer, isUrgent = false): boolean {
    this.#bufferedBytes += chunk.length;
    this.#isFull = this.#buffered.push(chunk) >= MAX_BUFFERED_CHUNKS || this.#bufferedBytes >= this.#batchBytes;
    if (this.#isFull || isUrgent || this.#bufferedBytes >= FLUSH_THRESHOLD.bytes || this.#consumedBytes < KiB)
      this.#wakeReader?.();
    else this.#flushTimer ??= setTimeout(() => this.#wakeReader?.(), FLUSH_THRESHOLD.ms);
    return !this.#isFull;
  }

  end(outcome: BodyOutcome): void {
    this.#outcome = outcome;
    this.#wakeReader?.();
  }

  /** Yields every byte that arrived, and then throws the outcome's error if there is one. */
  async *read(): ChunkStream {
    while (true) {
      if (this.#buffered.length > 0) yield this.#takeBatch();
      else if (this.#outcome) break;
      else
        await new Promise<void>((resolve) => {
          this.#wakeReader = resolve;
        });
    }
    if ('error' in this.#outcome) throw this.#outcome.error;
  }

  #takeBatch(): Chunks {
    const chunks = this.#buffered;
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    this.#consumedBytes += this.#bufferedBytes;
    this.#buffered = [];
    this.#bufferedBytes = 0;
    const now = performance.now();
    const wanted = this.#batchBytes * (now - this.#lastConsumedAt < QUICK_READER_MS ? 2 : 0.5);
    this.#batchBytes = Math.min(Math.max(wanted, BATCH_BYTES.min), BATCH_BYTES.max);
    this.#lastConsumedAt = now;
    // Resume later, so that the reader can start its write before more data is parsed.
    if (this.#isFull) setImmediate(() => this.#outcome || this.#resume());
    this.#isFull = false;
    return chunks;
  }
}
