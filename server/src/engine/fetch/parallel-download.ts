import type { Allowance } from '../../core/allowance.ts';
import type { Reading, Source } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { peek } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { PartialFile } from './partial-file.ts';
import { LocalFailure, RangeStream, type StreamHost } from './range-stream.ts';
import type { SpeedTrace } from './speed-trace.ts';
import { nextCut, type StreamLimits, Tuner, type Workload } from './splitting.ts';

/** Often while something has just changed, and seldom otherwise, since there may be thousands of downloads. */
const LOOK_EVERY_MS = { unsettled: 250, settled: SECOND, crowded: 5 * SECOND };
const SETTLES_IN_MS = 2 * SECOND;
const QUIET_MS = 100;
/** A site that keeps cutting young connections is objecting to them, though it does not say so. */
const YOUNG_MS = 3 * SECOND;
const MAX_YOUNG_CUTS = 3;

export interface ParallelDownloadOptions {
  source: Source;
  site: string;
  partial: PartialFile;
  allowance: Allowance;
  limits: StreamLimits;
  trace: SpeedTrace;
  clock: Clock;
}

/**
 * Fills a partial file over one stream, or over several where that is faster. A stream gives up work
 * only to another that has already delivered bytes of the same file, so a refusal of further ones loses nothing.
 */
export class ParallelDownload {
  readonly #options: ParallelDownloadOptions;
  readonly #host: StreamHost;
  readonly #streams = new Map<RangeStream, Promise<void>>();
  readonly #meter: SpeedMeter;
  readonly #tuner: Tuner;
  /** As many as the site is known to bear. */
  #maxStreams: number;
  /** A further stream has worked, so several may be opened at once. */
  #rangesWork = false;
  #wasRefused = false;
  #youngCuts = 0;
  #typicalBytesPerSecond = 0;
  /** The site may still count a stream that was just closed, so the next waits a moment. */
  #quietUntil = 0;
  #changedAt = 0;
  #siteError: unknown = null;
  #fatal: { error: unknown } | null = null;
  #wake: () => void = () => {};

  constructor(options: ParallelDownloadOptions) {
    const { partial, clock, allowance, limits, site } = options;
    this.#options = options;
    this.#meter = new SpeedMeter(3 * SECOND, clock.now());
    this.#tuner = new Tuner(clock.now());
    this.#maxStreams = limits.maxFor(site);
    this.#host = {
      pieces: partial.pieces,
      clock,
      admit: async (bytes, signal) => {
        const granted = await allowance.spend(bytes, signal);
        this.#meter.add(granted, clock.now());
        options.trace.add(granted, clock.now());
        return granted;
      },
      append: (piece, chunks) => partial.append(piece, chunks),
      mustReadThrough: () => this.#wasRefused,
    };
  }

  get bytesPerSecond(): number {
    return Math.round(this.#meter.rate(this.#options.clock.now()));
  }

  get connections(): number {
    return this.#flowing().length;
  }

  /** `first` is open already, and supplies the bytes from `offset` on. Resolves when the file is whole. */
  async run(first: Reading, offset: number, signal: AbortSignal): Promise<void> {
    const { pieces } = this.#options.partial;
    const wake = (): void => this.#wake();
    signal.addEventListener('abort', wake);
    this.#launch(offset, async () => first);
    try {
      while (pieces.unfinished().length > 0) {
        signal.throwIfAborted();
        if (this.#fatal) throw this.#fatal.error;
        if (this.#streams.size === 0 && this.#siteError) throw this.#siteError;
        this.#openMore();
        await this.#nextLook();
      }
    } finally {
      signal.removeEventListener('abort', wake);
      for (const stream of this.#streams.keys()) stream.hangUp();
      await Promise.all(this.#streams.values());
    }
  }

  #nextLook(): Promise<void> {
    return new Promise((resolve) => {
      const { clock, limits } = this.#options;
      const pace = clock.now() - this.#changedAt < SETTLES_IN_MS ? 'unsettled' : 'settled';
      const isCrowded = limits.isExhausted && this.#streams.size === 1;
      const cancel = clock.after(LOOK_EVERY_MS[isCrowded ? 'crowded' : pace], resolve);
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }

  #flowing(): RangeStream[] {
    return [...this.#streams.keys()].filter((stream) => stream.piece);
  }

  #openMore(): void {
    const { limits, site, clock } = this.#options;
    const now = clock.now();
    if (now < this.#quietUntil && now >= this.#quietUntil - QUIET_MS) return;
    const wanted = Math.min(
      this.#wantedStreams(now),
      this.#maxStreams,
      this.#rangesWork ? Number.POSITIVE_INFINITY : 2,
    );
    while (this.#streams.size < wanted && (this.#streams.size === 0 || limits.hasRoomForExtra(site))) {
      const offset = this.#nextOffset(now);
      if (offset === null) return;
      this.#launch(offset, (signal) => this.#openRange(offset, signal));
    }
  }

  #wantedStreams(now: number): number {
    const { file, pieces } = this.#options.partial;
    if (!file.version || !file.offersRanges || file.isSequential || file.size === null) return 1;
    const siteIsTheLimit = this.#flowing().some(({ storingMs, flowingSince }) => storingMs * 2 < now - flowingSince);
    return this.#tuner.wanted({
      now,
      bytesPerSecond: this.#meter.rate(now),
      bytesLeft: file.size - pieces.bytes(),
      siteIsTheLimit,
    });
  }

  /** The first gap that nobody works on, or else a share of the slowest stream's work. */
  #nextOffset(now: number): number | null {
    const { pieces } = this.#options.partial;
    const all = [...this.#streams.keys()];
    const opening = all.filter((stream) => !stream.piece).map((stream) => stream.offset);
    const gap = pieces.unfinished().find((piece) => !piece.busy && !opening.includes(piece.written));
    if (gap) return gap.written;

    const rates = all.flatMap((stream) => stream.bytesPerSecond(now) ?? []);
    this.#typicalBytesPerSecond = Math.max(
      this.#typicalBytesPerSecond * 0.9,
      ...rates,
      this.#meter.rate(now) / all.length,
    );
    const workloads = all.map((stream): Workload => {
      const from = stream.piece?.claimed ?? stream.offset;
      const to = Math.min(
        stream.piece ? pieces.endOf(stream.piece) : pieces.endAfter(from),
        ...opening.filter((offset) => (stream.piece ? offset >= from : offset > from)),
      );
      return { from, to, bytesPerSecond: stream.bytesPerSecond(now) ?? this.#typicalBytesPerSecond };
    });
    return nextCut(workloads, this.#typicalBytesPerSecond);
  }

  async #openRange(offset: number, signal: AbortSignal): Promise<Reading> {
    const { source, partial } = this.#options;
    const answer = await source.openRange(partial.file, offset, partial.pieces.endAfter(offset), signal);
    if (answer.kind === 'range') {
      const peeked = await peek(answer.reading.body, 1);
      this.#rangesWork = true;
      return { ...answer.reading, body: peeked.stream };
    }
    if (answer.kind === 'whole') answer.reading.close();
    if (!answer.changed)
      throw new TransferError('transient', 'bad_response', 'The site would not send the rest of the file.');
    // The first stream may be reading a file that is being rewritten, so its bytes cannot be trusted either.
    this.#fatal = {
      error: new TransferError(
        'transient',
        'file_changed',
        'The file changed on the site during the download, so it starts again.',
      ),
    };
    throw this.#fatal.error;
  }

  #launch(offset: number, open: (signal: AbortSignal) => Promise<Reading>): void {
    const { clock } = this.#options;
    const stream = new RangeStream(this.#host, offset);
    const work = async (): Promise<boolean> => {
      const reading = await open(stream.signal);
      if (!stream.attach(reading) || stream.signal.aborted) return false;
      this.#hangUpOnRelieved();
      if (this.#streams.size > 1) this.#wake();
      return stream.pump(reading);
    };
    const ended = work()
      .catch((error: unknown) => {
        if (!stream.signal.aborted) this.#onFailure(stream, error);
        return false;
      })
      .then((endedNaturally) => {
        stream.release();
        this.#streams.delete(stream);
        this.#noteChange();
        if (endedNaturally) this.#siteError = null;
        else this.#quietUntil = clock.now() + QUIET_MS;
        this.#wake();
      });
    this.#streams.set(stream, ended);
    this.#noteChange();
  }

  #noteChange(): void {
    const { limits, site, clock } = this.#options;
    limits.noteOpen(this, site, this.#streams.size);
    this.#changedAt = clock.now();
  }

  /** A stream that was relieved of all its work may be waiting for bytes that never come. */
  #hangUpOnRelieved(): void {
    for (const stream of this.#flowing())
      if (stream.piece && this.#options.partial.pieces.isFull(stream.piece)) stream.hangUp();
  }

  #onFailure(stream: RangeStream, error: unknown): void {
    if (error instanceof LocalFailure || !(error instanceof TransferError) || error.code === 'file_changed') {
      if (!stream.piece && this.#fatal) this.#fallBackTo(1);
      this.#fatal ??= { error: error instanceof LocalFailure ? error.cause : error };
      return;
    }
    const others = this.#flowing().filter((other) => other !== stream).length;
    if (stream.piece) {
      this.#siteError = error;
      if (others > 0 && this.#options.clock.now() - stream.flowingSince < YOUNG_MS) this.#youngCuts += 1;
      if (this.#youngCuts >= MAX_YOUNG_CUTS) this.#fallBackTo(others);
      return;
    }
    // The address that a link led to may have expired. The next attempt follows the link anew.
    this.#siteError = new TransferError('transient', error.code, error.message, error.details);
    this.#wasRefused = true;
    // Those that are still opening may have been accepted. Each that was not will lower this again.
    if (others > 0) this.#fallBackTo(this.#streams.size - 1);
  }

  #fallBackTo(connections: number): void {
    this.#maxStreams = Math.min(this.#maxStreams, Math.max(connections, 1));
    this.#options.limits.noteObjection(this.#options.site, this.#maxStreams);
  }
}
