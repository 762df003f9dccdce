// Turns several links to one file into sources. Each mirror can be used alone, or all can be used together if a
// checksum will verify the result.

import { type ChunkStream, peek } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import type { RangeResponse, Reading, RemoteFile, Source, Version } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';

/** If a mirror has not answered after this long, the next mirror is requested too. */
const HEDGE_AFTER_MS = 2 * SECOND;

export interface Mirror {
  number: number;
  make(): Source;
  /** The error for which this attempt has stopped using the mirror, or null if it is still usable. */
  failure: TransferError | null;
}

/** Returns the mirror's number if all of a file's bytes came from one mirror, and otherwise null. */
export function mirrorOf(version: Version | null | undefined): number | null {
  return version?.mirror ? Number(version.mirror) : null;
}

/**
 * Combines the mirrors' failures into one error. A transient failure is preferred, so that the transfer is retried
 * while any mirror may recover.
 */
export function combineMirrorFailures(mirrors: Mirror[]): TransferError {
  const failures = mirrors.flatMap(({ failure }) => failure ?? []);
  const wrongBytes = failures.find(({ code }) => code === 'checksum_mismatch' || code === 'size_mismatch');
  const transientFailure = failures.find(({ kind }) => kind === 'transient');
  const { kind, code, message, details } = (transientFailure ?? wrongBytes ?? failures[0]) as TransferError;
  return new TransferError(
    kind,
    code,
    `The file could not be downloaded from any of its ${mirrors.length} links. ${message}`,
    details,
  );
}

/**
 * Returns a source that uses one mirror and resumes only from that mirror's own bytes. Two sites can give different
 * files the same ETag.
 */
export function singleMirrorSource({ number, make }: Mirror): Source {
  const source = make();
  const tagWithMirror = (reading: Reading): Reading => {
    const { file } = reading;
    file.version &&= { ...file.version, mirror: String(number) };
    return reading;
  };
  const open = async (signal: AbortSignal): Promise<Reading> => tagWithMirror(await source.open(signal));
  return {
    open,
    close: () => source.close?.(),
    async openIfChanged(earlierFile, signal) {
      if (mirrorOf(earlierFile.version) !== number || !source.openIfChanged) return open(signal);
      const reading = await source.openIfChanged(earlierFile, signal);
      return reading && tagWithMirror(reading);
    },
    async openRange(file, ...rest) {
      if (mirrorOf(file.version) !== number) return { kind: 'refused', changed: false };
      const response = await source.openRange(file, ...rest);
      return response.kind === 'refused' ? response : { ...response, reading: tagWithMirror(response.reading) };
    },
  };
}

class RangeUnsupportedError extends Error {}

const STREAM_CLOSED = new Error('Towline closed the connection.');

type MirrorRequest = (source: Source, signal: AbortSignal) => Promise<Reading>;

/**
 * Assigns each new stream to the mirror that has the fewest streams. A fast mirror finishes its pieces sooner and
 * therefore serves most of the file. A mirror that fails is dropped, unless it has only rejected an additional stream.
 */
export class MirrorPool implements Source {
  readonly #mirrors: Mirror[];
  readonly #clock: Clock;
  /** The open streams and their mirrors. Aborting a controller closes its stream. */
  readonly #streams = new Map<AbortController, Mirror>();
  readonly #used = new Set<Mirror>();
  /** The mirrors that did not serve a requested range. They may still serve the whole file. */
  readonly #withoutRanges = new Set<Mirror>();
  /** True if the download resumes from bytes whose mirrors are unknown. */
  #hasResumed = true;

  constructor(mirrors: Mirror[], clock: Clock) {
    this.#mirrors = mirrors;
    this.#clock = clock;
  }

  /** The mirror that supplied all of the bytes, or null if there is no such single mirror. */
  get soleUsedMirror(): Mirror | null {
    return this.#used.size === 1 && !this.#hasResumed ? ([...this.#used][0] ?? null) : null;
  }

  async open(signal: AbortSignal): Promise<Reading> {
    const reading = await this.#openFromAnyMirror((source, streamSignal) => source.open(streamSignal), signal);
    this.#hasResumed = false;
    const { file } = reading;
    if (file.size === null || file.version?.encoding) return { ...reading, file: { ...file, version: null } };
    const pooled = { version: { pool: 'all' }, isPooled: true, offersRanges: true, isSequential: false };
    return { ...reading, file: { ...file, ...pooled } };
  }

  /** Always reports "unchanged" without a request, because the earlier file matched the job's checksums. */
  async openIfChanged(): Promise<null> {
    return null;
  }

  async openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeResponse> {
    if (!file.isPooled) return { kind: 'refused', changed: false };
    const request: MirrorRequest = async (source, streamSignal) => {
      const response = await source.openRange(file, start, end, streamSignal);
      if (response.kind === 'range') return { ...response.reading, file };
      throw new RangeUnsupportedError();
    };
    return this.#openFromAnyMirror(request, signal).then(
      (reading) => ({ kind: 'range', reading }),
      (error: unknown) =>
        error instanceof RangeUnsupportedError ? { kind: 'refused', changed: false } : Promise.reject(error),
    );
  }

  close(): void {
    for (const stream of this.#streams.keys()) stream.abort(STREAM_CLOSED);
  }

  #loadOf(mirror: Mirror): number {
    return [...this.#streams.values()].filter((streamMirror) => streamMirror === mirror).length;
  }

  /** Resolves to the first reading that any mirror returns. If all mirrors fail, rejects with the last error. */
  #openFromAnyMirror(request: MirrorRequest, signal: AbortSignal): Promise<Reading> {
    const rank = (mirror: Mirror): number => this.#loadOf(mirror) + (this.#withoutRanges.has(mirror) ? 100 : 0);
    const candidates = this.#mirrors.filter(({ failure }) => !failure).sort((a, b) => rank(a) - rank(b));
    const pendingStreams = new Set<AbortController>();
    return new Promise((resolve, reject) => {
      let cancelHedge = (): void => {};
      const next = (lastError: unknown): void => {
        cancelHedge();
        const mirror = signal.aborted ? undefined : candidates.shift();
        if (!mirror && pendingStreams.size === 0) reject(signal.aborted ? signal.reason : lastError);
        if (!mirror) return;
        const stream = new AbortController();
        pendingStreams.add(stream);
        cancelHedge = this.#clock.after(HEDGE_AFTER_MS, () => next(lastError));
        this.#openStream(mirror, request, stream, signal).then(
          (reading) => {
            if (!pendingStreams.delete(stream)) return;
            cancelHedge();
            this.#used.add(mirror);
            for (const other of pendingStreams) other.abort(STREAM_CLOSED);
            pendingStreams.clear();
            resolve(reading);
          },
          (error: unknown) =>
            pendingStreams.delete(stream) && next(lastError instanceof RangeUnsupportedError ? lastError : error),
        );
      };
      next(new TransferError('transient', 'connection_lost', 'There are no more mirrors to try.'));
    });
  }

  /** Resolves once the mirror has sent bytes. */
  async #openStream(
    mirror: Mirror,
    request: MirrorRequest,
    stream: AbortController,
    signal: AbortSignal,
  ): Promise<Reading> {
    const source = mirror.make();
    const end = (): void => stream.abort(STREAM_CLOSED);
    this.#streams.set(stream, mirror);
    signal.addEventListener('abort', end);
    stream.signal.addEventListener('abort', () => {
      signal.removeEventListener('abort', end);
      this.#streams.delete(stream);
      source.close?.();
    });
    const recordFailure = (error: unknown): never => {
      if (error instanceof RangeUnsupportedError) this.#withoutRanges.add(mirror);
      else if (error instanceof TransferError && !stream.signal.aborted && this.#loadOf(mirror) === 1)
        mirror.failure = error;
      end();
      throw error;
    };
    const reading = await request(source, stream.signal).catch(recordFailure);
    async function* body(): ChunkStream {
      try {
        yield* reading.body;
      } catch (error) {
        recordFailure(error);
      }
    }
    const close = (): void => {
      reading.close();
      end();
    };
    return { ...reading, body: (await peek(body(), 1)).stream, close };
  }
}
