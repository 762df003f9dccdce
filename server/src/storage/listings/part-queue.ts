import { setMaxListeners } from 'node:events';
import { type Clock, MINUTE, SECOND, sleep } from '../../lib/clock.ts';
import { isOverloadStatus, TransferError } from '../../model/transfer-error.ts';
import { type Entry, type ListingPart, OpenLaterError, type Reader } from './reader.ts';

/** At most this many open parts may be large. */
const MAX_LARGE_PARTS = 4;
const MAX_OVERLOAD_RETRIES = 4;

type QueuedPart = Extract<Entry, { type: 'folder' | 'candidate' }>;
type Opening = { reader: Reader } | { error: unknown; failedAt: number };

function isOverload(error: unknown): boolean {
  return error instanceof TransferError && isOverloadStatus(error.details.httpStatus);
}

/** The parts of a listing that wait to be read, in order. The first parts are opened before their turn. */
export class PartQueue {
  readonly parts: QueuedPart[] = [];
  readonly #atOnce: () => number;
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  readonly #stop = new AbortController();
  readonly #openings = new Map<ListingPart, Promise<Opening>>();
  /** Lowered when the server is overloaded or the parts are large. */
  #maxAtOnce = Number.POSITIVE_INFINITY;
  /** Set when the server has refused every retry of a part. Cleared when a later part opens. */
  #hasGivenUp = false;

  constructor(atOnce: () => number, clock: Clock, signal: AbortSignal) {
    this.#atOnce = atOnce;
    this.#clock = clock;
    this.#signal = signal;
    setMaxListeners(0, this.#stop.signal);
    signal.addEventListener('abort', this.close);
    if (signal.aborted) this.close();
  }

  push(part: QueuedPart): void {
    this.parts.push(part);
    this.#openAhead();
  }

  /** Takes the next part. The previous part must have been read to its end. */
  shift(): QueuedPart | undefined {
    const part = this.parts.shift();
    if (part) this.#start(part, false);
    this.#openAhead();
    return part;
  }

  /**
   * Resolves to the reader of a part whose turn has come. A transient failure is retried once. A server that limits the
   * rate of requests gets several retries with growing waits, unless those retries did not help the previous part.
   */
  async open(part: ListingPart): Promise<Reader> {
    for (let retries = 0; ; ) {
      const opening = await this.#start(part, false);
      this.#openings.delete(part);
      this.#hasGivenUp &&= !('reader' in opening);
      if ('reader' in opening) return opening.reader;
      const { error, failedAt } = opening;
      if (error instanceof OpenLaterError) continue;
      if (!(error instanceof TransferError) || error.kind !== 'transient') throw error;
      const waitMs = Math.max(error.details.retryAfterMs ?? 0, (SECOND / 4) * 2 ** retries);
      const maxRetries = isOverload(error) && !this.#hasGivenUp ? MAX_OVERLOAD_RETRIES : 1;
      if (waitMs > MINUTE || ++retries > maxRetries) {
        this.#hasGivenUp ||= isOverload(error);
        throw error;
      }
      await sleep(this.#clock, Math.max(0, failedAt + waitMs - this.#clock.now()), this.#stop.signal);
    }
  }

  /** Aborts the parts that are still opening. */
  readonly close = (): void => {
    this.#signal.removeEventListener('abort', this.close);
    this.#stop.abort(this.#signal.reason);
  };

  get #width(): number {
    return Math.min(this.#atOnce(), this.#maxAtOnce);
  }

  /** The part that is being read takes one place of the width. */
  #openAhead(): void {
    for (const [index, part] of this.parts.slice(0, this.#width - 1).entries())
      this.#start(part, index + 1 >= MAX_LARGE_PARTS);
  }

  #start(part: ListingPart, isFarAhead: boolean): Promise<Opening> {
    const opening = this.#openings.get(part) ?? this.#attempt(part, isFarAhead);
    this.#openings.set(part, opening);
    return opening;
  }

  async #attempt(part: ListingPart, isFarAhead: boolean): Promise<Opening> {
    // The width is read before the request, so that a burst of rejections halves the width only once.
    const width = this.#width;
    try {
      return { reader: await part.open({ signal: this.#stop.signal, isFarAhead }) };
    } catch (error) {
      if (error instanceof OpenLaterError) this.#maxAtOnce = Math.min(this.#maxAtOnce, MAX_LARGE_PARTS);
      else if (isOverload(error)) this.#maxAtOnce = Math.min(this.#maxAtOnce, Math.ceil(width / 2));
      return { error, failedAt: this.#clock.now() };
    }
  }
}
