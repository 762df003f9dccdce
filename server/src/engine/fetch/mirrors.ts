// Several links to one file, as sources: each by itself, or all together where a checksum will vouch for the result.
import type { RangeAnswer, Reading, RemoteFile, Source, Version } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { type ChunkStream, peek } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';

/** After so long without an answer, the next mirror is asked too. */
const HEDGE_AFTER_MS = 2 * SECOND;

export interface Mirror {
  number: number;
  make(): Source;
  /** Why it is given up for this attempt. */
  failure: TransferError | null;
}

/** The mirror whose bytes alone a file has, if that is so. */
export function mirrorOf(version: Version | null | undefined): number | null {
  return version?.mirror ? Number(version.mirror) : null;
}

/** While one mirror may yet come back, the transfer is retried. */
export function mostTelling(mirrors: Mirror[]): TransferError {
  const failures = mirrors.flatMap(({ failure }) => failure ?? []);
  const wrongBytes = failures.find(({ code }) => code === 'checksum_mismatch' || code === 'size_mismatch');
  const passing = failures.find(({ kind }) => kind === 'transient');
  const { kind, code, message, details } = (passing ?? wrongBytes ?? failures[0]) as TransferError;
  return new TransferError(kind, code, `None of its ${mirrors.length} links gave the file. ${message}`, details);
}

/** A mirror that goes on from no bytes but its own. Two sites may well give different files the same ETag. */
export function alone({ number, make }: Mirror): Source {
  const source = make();
  const marked = (reading: Reading): Reading => {
    const { file } = reading;
    file.version &&= { ...file.version, mirror: String(number) };
    return reading;
  };
  const open = async (signal: AbortSignal): Promise<Reading> => marked(await source.open(signal));
  return {
    open,
    close: () => source.close?.(),
    async openIfChanged(known, signal) {
      if (mirrorOf(known.version) !== number || !source.openIfChanged) return open(signal);
      const reading = await source.openIfChanged(known, signal);
      return reading && marked(reading);
    },
    async openRange(file, ...rest) {
      if (mirrorOf(file.version) !== number) return { kind: 'refused', changed: false };
      const answer = await source.openRange(file, ...rest);
      return answer.kind === 'refused' ? answer : { ...answer, reading: marked(answer.reading) };
    },
  };
}

class NoRange extends Error {}

const ENDED = new Error('Towline hung up.');

type Ask = (source: Source, signal: AbortSignal) => Promise<Reading>;

/**
 * Gives each new stream to the mirror that has the fewest. A fast mirror ends its pieces sooner, and so takes most.
 * One that fails is given up, unless it is only refusing a further stream.
 */
export class MirrorPool implements Source {
  readonly #mirrors: Mirror[];
  readonly #clock: Clock;
  /** Each is ended by aborting it. */
  readonly #streams = new Map<AbortController, Mirror>();
  readonly #used = new Set<Mirror>();
  /** Those that have not given a range when asked. They may still give the whole. */
  readonly #withoutRanges = new Set<Mirror>();
  /** It goes on from bytes whose mirrors are not known. */
  #hasResumed = true;

  constructor(mirrors: Mirror[], clock: Clock) {
    this.#mirrors = mirrors;
    this.#clock = clock;
  }

  /** If all bytes of this try came from one mirror, that one. */
  get onlyOneUsed(): Mirror | null {
    return this.#used.size === 1 && !this.#hasResumed ? ([...this.#used][0] ?? null) : null;
  }

  async open(signal: AbortSignal): Promise<Reading> {
    const reading = await this.#fromAny((source, own) => source.open(own), signal);
    this.#hasResumed = false;
    const { file } = reading;
    if (file.size === null || file.version?.encoding) return { ...reading, file: { ...file, version: null } };
    const pooled = { version: { pool: 'all' }, isPooled: true, offersRanges: true, isSequential: false };
    return { ...reading, file: { ...file, ...pooled } };
  }

  /** The job's checksums are the ones that the earlier file matched, so nobody needs to be asked. */
  async openIfChanged(): Promise<null> {
    return null;
  }

  async openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeAnswer> {
    if (!file.isPooled) return { kind: 'refused', changed: false };
    const ask: Ask = async (source, own) => {
      const answer = await source.openRange(file, start, end, own);
      if (answer.kind === 'range') return { ...answer.reading, file };
      throw new NoRange();
    };
    return this.#fromAny(ask, signal).then(
      (reading) => ({ kind: 'range', reading }),
      (error: unknown) => (error instanceof NoRange ? { kind: 'refused', changed: false } : Promise.reject(error)),
    );
  }

  close(): void {
    for (const stream of this.#streams.keys()) stream.abort(ENDED);
  }

  #loadOf(mirror: Mirror): number {
    return [...this.#streams.values()].filter((one) => one === mirror).length;
  }

  /** The first reading that any mirror gives. Rejects as the last has, if none does. */
  #fromAny(ask: Ask, signal: AbortSignal): Promise<Reading> {
    const rank = (mirror: Mirror): number => this.#loadOf(mirror) + (this.#withoutRanges.has(mirror) ? 100 : 0);
    const line = this.#mirrors.filter(({ failure }) => !failure).sort((a, b) => rank(a) - rank(b));
    const asking = new Set<AbortController>();
    return new Promise((resolve, reject) => {
      let cancelHedge = (): void => {};
      const next = (lastError: unknown): void => {
        cancelHedge();
        const mirror = signal.aborted ? undefined : line.shift();
        if (!mirror && asking.size === 0) reject(signal.aborted ? signal.reason : lastError);
        if (!mirror) return;
        const stream = new AbortController();
        asking.add(stream);
        cancelHedge = this.#clock.after(HEDGE_AFTER_MS, () => next(lastError));
        this.#stream(mirror, ask, stream, signal).then(
          (reading) => {
            if (!asking.delete(stream)) return;
            cancelHedge();
            this.#used.add(mirror);
            for (const other of asking) other.abort(ENDED);
            asking.clear();
            resolve(reading);
          },
          (error: unknown) => asking.delete(stream) && next(lastError instanceof NoRange ? lastError : error),
        );
      };
      next(new TransferError('transient', 'connection_lost', 'No mirror is left.'));
    });
  }

  /** Resolves once the mirror has sent bytes. */
  async #stream(mirror: Mirror, ask: Ask, stream: AbortController, signal: AbortSignal): Promise<Reading> {
    const source = mirror.make();
    const end = (): void => stream.abort(ENDED);
    this.#streams.set(stream, mirror);
    signal.addEventListener('abort', end);
    stream.signal.addEventListener('abort', () => {
      signal.removeEventListener('abort', end);
      this.#streams.delete(stream);
      source.close?.();
    });
    const blame = (error: unknown): never => {
      if (error instanceof NoRange) this.#withoutRanges.add(mirror);
      else if (error instanceof TransferError && !stream.signal.aborted && this.#loadOf(mirror) === 1)
        mirror.failure = error;
      end();
      throw error;
    };
    const reading = await ask(source, stream.signal).catch(blame);
    async function* body(): ChunkStream {
      try {
        yield* reading.body;
      } catch (error) {
        blame(error);
      }
    }
    const close = (): void => {
      reading.close();
      end();
    };
    return { ...reading, body: (await peek(body(), 1)).stream, close };
  }
}
