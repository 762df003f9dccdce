import { MiB, peek } from '../../lib/bytes.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { Allowance } from '../../model/allowance.ts';
import type { Reading, RemoteFile, Source } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { PartialFile } from './partial-file.ts';
import { LocalFailureError, RangeStream, type StreamHost } from './range-stream.ts';
import type { SpeedTrace } from './speed-trace.ts';
import { nextSplitOffset, type StreamLimits, StreamTuner, type Workload } from './splitting.ts';

/**
 * Check often just after the set of streams has changed, and rarely otherwise, because there may be thousands of
 * downloads.
 */
const CHECK_INTERVAL_MS = { unsettled: 250, settled: SECOND, crowded: 5 * SECOND };
const STABLE_AFTER_MS = 2 * SECOND;
const REOPEN_DELAY_MS = 100;
/**
 * A site that repeatedly closes streams younger than this is treated as limiting the number of streams, although it
 * reports no such error.
 */
const EARLY_DISCONNECT_MS = 3 * SECOND;
const MAX_EARLY_DISCONNECTS = 3;
/** A larger file is faster on a connection of its own than on a shared HTTP/2 connection. */
const MAX_MULTIPLEXED_BYTES = 8 * MiB;
/** The shared connection delivers about this many bytes while the new connection is being opened. */
const HANDOVER_LEAD_BYTES = MiB;

export interface ParallelDownloadOptions {
  source: Source;
  site: string;
  partial: PartialFile;
  allowance: Allowance;
  limits: StreamLimits;
  trace: SpeedTrace;
  clock: Clock;
}

function isSplittable(file: RemoteFile): file is RemoteFile & { size: number } {
  return file.version !== null && file.offersRanges && !file.isSequential && file.size !== null;
}

/**
 * Fills a partial file over one stream, or over several if that is faster. A stream hands over part of its range only
 * to a stream that has already received bytes of the same file, so nothing is lost if the site rejects additional
 * streams.
 */
export class ParallelDownload {
  readonly #options: ParallelDownloadOptions;
  readonly #host: StreamHost;
  readonly #streams = new Map<RangeStream, Promise<void>>();
  readonly #meter: SpeedMeter;
  readonly #tuner: StreamTuner;
  /** The highest number of streams that the site is believed to accept. */
  #maxStreams: number;
  /** True once an additional stream has worked. Several streams may then be opened at once. */
  #rangesWork = false;
  #wasStreamRejected = false;
  #earlyDisconnects = 0;
  #typicalBytesPerSecond = 0;
  /** The site may still count a stream that was just closed, so the next stream waits until this time. */
  #reopenAt = 0;
  #changedAt = 0;
  #siteError: unknown = null;
  #fatal: { error: unknown } | null = null;
  #wake: () => void = () => {};

  constructor(options: ParallelDownloadOptions) {
    const { partial, clock, allowance, limits, site } = options;
    this.#options = options;
    this.#meter = new SpeedMeter(3 * SECOND, clock.now());
    this.#tuner = new StreamTuner(clock.now());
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
      mustReadThrough: () => this.#wasStreamRejected,
    };
  }

  get bytesPerSecond(): number {
    return Math.round(this.#meter.rate(this.#options.clock.now()));
  }

  get connections(): number {
    return this.#activeStreams().length;
  }

  /** `first` is already open and supplies the bytes from `offset` on. Resolves when the file is complete. */
  async run(first: Reading, offset: number, signal: AbortSignal): Promise<void> {
    const { pieces } = this.#options.partial;
    const wake = (): void => this.#wake();
    signal.addEventListener('abort', wake);
    this.#launch(offset, async () => first);
    if (first.isMultiplexed) this.#leaveSharedConnection(offset);
    try {
      while (pieces.unfinished().length > 0) {
        signal.throwIfAborted();
        if (this.#fatal) throw this.#fatal.error;
        if (this.#streams.size === 0 && this.#siteError) throw this.#siteError;
        this.#openMore();
        await this.#waitForNextCheck();
      }
    } finally {
      signal.removeEventListener('abort', wake);
      for (const stream of this.#streams.keys()) stream.close();
      await Promise.all(this.#streams.values());
    }
  }

  /**
   * Opens a stream that takes over from wherever the first stream is by then. The first stream continues if the site
   * rejects the new stream.
   */
  #leaveSharedConnection(offset: number): void {
    const { partial, limits, site } = this.#options;
    const isLarge = (partial.file.size ?? 0) - offset > MAX_MULTIPLEXED_BYTES;
    if (!isLarge || !isSplittable(partial.file) || this.#maxStreams < 2 || !limits.canOpenExtra(site)) return;
    const start = offset + HANDOVER_LEAD_BYTES;
    this.#launch(start, (signal) => this.#openRange(start, signal));
  }

  #waitForNextCheck(): Promise<void> {
    return new Promise((resolve) => {
      const { clock, limits } = this.#options;
      const pace = clock.now() - this.#changedAt < STABLE_AFTER_MS ? 'unsettled' : 'settled';
      const isCrowded = limits.isExhausted && this.#streams.size === 1;
      const cancel = clock.after(CHECK_INTERVAL_MS[isCrowded ? 'crowded' : pace], resolve);
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }

  #activeStreams(): RangeStream[] {
    return [...this.#streams.keys()].filter((stream) => stream.piece);
  }

  #openMore(): void {
    const { limits, site, clock } = this.#options;
    const now = clock.now();
    if (now < this.#reopenAt && now >= this.#reopenAt - REOPEN_DELAY_MS) return;
    const wanted = Math.min(
      this.#wantedStreams(now),
      this.#maxStreams,
      this.#rangesWork ? Number.POSITIVE_INFINITY : 2,
    );
    while (this.#streams.size < wanted && (this.#streams.size === 0 || limits.canOpenExtra(site))) {
      const offset = this.#nextOffset(now);
      if (offset === null) return;
      this.#launch(offset, (signal) => this.#openRange(offset, signal));
    }
  }

  #wantedStreams(now: number): number {
    const { file, pieces } = this.#options.partial;
    if (!isSplittable(file)) return 1;
    const siteIsTheLimit = this.#activeStreams().some(
      ({ storingMs, activeSince }) => storingMs * 2 < now - activeSince,
    );
    return this.#tuner.wanted({
      now,
      bytesPerSecond: this.#meter.rate(now),
      bytesLeft: file.size - pieces.bytes(),
      siteIsTheLimit,
    });
  }

  /**
   * Returns where the next stream should start: at the first gap that no stream is filling, or else inside the slowest
   * stream's range.
   */
  #nextOffset(now: number): number | null {
    const { pieces } = this.#options.partial;
    const all = [...this.#streams.keys()];
    const openingOffsets = all.filter((stream) => !stream.piece).map((stream) => stream.offset);
    const gap = pieces.unfinished().find((piece) => !piece.busy && !openingOffsets.includes(piece.written));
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
        ...openingOffsets.filter((offset) => (stream.piece ? offset >= from : offset > from)),
      );
      return { from, to, bytesPerSecond: stream.bytesPerSecond(now) ?? this.#typicalBytesPerSecond };
    });
    return nextSplitOffset(workloads, this.#typicalBytesPerSecond);
  }

  async #openRange(offset: number, signal: AbortSignal): Promise<Reading> {
    const { source, partial } = this.#options;
    const response = await source.openRange(partial.file, offset, partial.pieces.endAfter(offset), signal);
    if (response.kind === 'range') {
      const peeked = await peek(response.reading.body, 1);
      this.#rangesWork = true;
      return { ...response.reading, body: peeked.stream };
    }
    if (response.kind === 'whole') response.reading.close();
    if (!response.changed)
      throw new TransferError('transient', 'bad_response', 'The site refused to send the rest of the file.');
    // The file may be being rewritten while the first stream reads it, so that stream's bytes cannot be trusted either.
    this.#fatal = {
      error: new TransferError(
        'transient',
        'file_changed',
        'The file changed on the site during the download, so the download will restart.',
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
      this.#closeFinishedStreams();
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
        this.#onStreamsChanged();
        if (endedNaturally) this.#siteError = null;
        else this.#reopenAt = clock.now() + REOPEN_DELAY_MS;
        this.#wake();
      });
    this.#streams.set(stream, ended);
    this.#onStreamsChanged();
  }

  #onStreamsChanged(): void {
    const { limits, site, clock } = this.#options;
    limits.recordOpenStreams(this, site, this.#streams.size);
    this.#changedAt = clock.now();
  }

  /**
   * Closes streams whose whole remaining range was taken over. Such a stream may be waiting for bytes that never
   * arrive.
   */
  #closeFinishedStreams(): void {
    for (const stream of this.#activeStreams())
      if (stream.piece && this.#options.partial.pieces.isFull(stream.piece)) stream.close();
  }

  #onFailure(stream: RangeStream, error: unknown): void {
    if (error instanceof LocalFailureError || !(error instanceof TransferError) || error.code === 'file_changed') {
      if (!stream.piece && this.#fatal) this.#fallBackTo(1);
      this.#fatal ??= { error: error instanceof LocalFailureError ? error.cause : error };
      return;
    }
    const otherStreamCount = this.#activeStreams().filter((other) => other !== stream).length;
    if (stream.piece) {
      this.#siteError = error;
      if (otherStreamCount > 0 && this.#options.clock.now() - stream.activeSince < EARLY_DISCONNECT_MS)
        this.#earlyDisconnects += 1;
      if (this.#earlyDisconnects >= MAX_EARLY_DISCONNECTS) this.#fallBackTo(otherStreamCount);
      return;
    }
    // The error is transient, because the address that the link redirected to may have expired. The next attempt
    // follows the link again.
    this.#siteError = new TransferError('transient', error.code, error.message, error.details);
    this.#wasStreamRejected = true;
    // Streams that are still opening are counted, because the site may accept them. Each one that is rejected lowers
    // the limit again.
    if (otherStreamCount > 0) this.#fallBackTo(this.#streams.size - 1);
  }

  #fallBackTo(connections: number): void {
    this.#maxStreams = Math.min(this.#maxStreams, Math.max(connections, 1));
    this.#options.limits.recordSiteLimit(this.#options.site, this.#maxStreams);
  }
}
