import type { Allowance } from '../core/allowance.ts';
import { peek } from '../core/chunks.ts';
import { type Clock, SECOND } from '../core/clock.ts';
import type { Reading, Source } from '../core/source.ts';
import { SpeedMeter } from '../core/speed-meter.ts';
import type { SpeedTrace } from '../core/speed-trace.ts';
import { TransferError } from '../core/transfer-error.ts';
import { Connection, type ConnectionHost, LocalFailure } from './connection.ts';
import type { ConnectionLimits } from './connection-limits.ts';
import { nextCut, type Workload } from './next-cut.ts';
import type { PartialFile } from './partial-file.ts';
import { Tuner } from './tuner.ts';

/** Often while something has just changed, and seldom otherwise, since there may be a thousand downloads. */
const LOOK_EVERY_MS = { unsettled: 250, settled: SECOND };
const SETTLES_IN_MS = 2 * SECOND;
const QUIET_MS = 100;
/** A site that keeps cutting young connections is objecting to them, though it does not say so. */
const YOUNG_MS = 3 * SECOND;
const MOST_YOUNG_CUTS = 3;

export interface DownloadOptions {
  source: Source;
  site: string;
  partial: PartialFile;
  allowance: Allowance;
  limits: ConnectionLimits;
  trace: SpeedTrace;
  clock: Clock;
}

/**
 * Fills a partial file over one connection, or over several where that is faster. A connection gives up work
 * only to another that has already delivered bytes of the same file, so a refusal of further ones loses nothing.
 */
export class Download {
  readonly #options: DownloadOptions;
  readonly #host: ConnectionHost;
  readonly #connections = new Map<Connection, Promise<void>>();
  readonly #meter: SpeedMeter;
  readonly #tuner: Tuner;
  /** As many as the site is known to bear. */
  #most: number;
  /** A further connection has worked, so several may be opened at once. */
  #rangesWork = false;
  #wasRefused = false;
  #youngCuts = 0;
  #typicalBytesPerSecond = 0;
  /** The site may still count a connection that was just closed, so the next waits a moment. */
  #quietUntil = 0;
  #changedAt = 0;
  #siteError: unknown = null;
  #fatal: { error: unknown } | null = null;
  #wake: () => void = () => {};

  constructor(options: DownloadOptions) {
    const { partial, clock, allowance, limits, site } = options;
    this.#options = options;
    this.#meter = new SpeedMeter(3 * SECOND, clock.now());
    this.#tuner = new Tuner(clock.now());
    this.#most = limits.mostFor(site);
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
        if (this.#connections.size === 0 && this.#siteError) throw this.#siteError;
        this.#openMore();
        await this.#nextLook();
      }
    } finally {
      signal.removeEventListener('abort', wake);
      for (const connection of this.#connections.keys()) connection.hangUp();
      await Promise.all(this.#connections.values());
    }
  }

  #nextLook(): Promise<void> {
    return new Promise((resolve) => {
      const { clock } = this.#options;
      const cancel = clock.after(
        LOOK_EVERY_MS[clock.now() - this.#changedAt < SETTLES_IN_MS ? 'unsettled' : 'settled'],
        resolve,
      );
      this.#wake = () => {
        cancel();
        resolve();
      };
    });
  }

  #flowing(): Connection[] {
    return [...this.#connections.keys()].filter((connection) => connection.piece);
  }

  #openMore(): void {
    const { limits, site, clock } = this.#options;
    const now = clock.now();
    if (now < this.#quietUntil && now >= this.#quietUntil - QUIET_MS) return;
    const wanted = Math.min(this.#wantedConnections(now), this.#most, this.#rangesWork ? Number.POSITIVE_INFINITY : 2);
    while (this.#connections.size < wanted && (this.#connections.size === 0 || limits.hasRoomForExtra(site))) {
      const offset = this.#nextOffset(now);
      if (offset === null) return;
      this.#launch(offset, (signal) => this.#openRange(offset, signal));
    }
  }

  #wantedConnections(now: number): number {
    const { file, pieces } = this.#options.partial;
    if (!file.version || !file.offersRanges || file.size === null) return 1;
    const siteIsTheLimit = this.#flowing().some(({ storingMs, flowingSince }) => storingMs * 2 < now - flowingSince);
    return this.#tuner.wanted({
      now,
      bytesPerSecond: this.#meter.rate(now),
      bytesLeft: file.size - pieces.bytes(),
      siteIsTheLimit,
    });
  }

  /** The first gap that nobody works on, or else a share of the slowest connection's work. */
  #nextOffset(now: number): number | null {
    const { pieces } = this.#options.partial;
    const all = [...this.#connections.keys()];
    const opening = all.filter((connection) => !connection.piece).map((connection) => connection.offset);
    const gap = pieces.unfinished().find((piece) => !piece.busy && !opening.includes(piece.written));
    if (gap) return gap.written;

    const rates = all.flatMap((connection) => connection.bytesPerSecond(now) ?? []);
    this.#typicalBytesPerSecond = Math.max(
      this.#typicalBytesPerSecond * 0.9,
      ...rates,
      this.#meter.rate(now) / all.length,
    );
    const workloads = all.map((connection): Workload => {
      const from = connection.piece?.claimed ?? connection.offset;
      const to = Math.min(
        connection.piece ? pieces.endOf(connection.piece) : pieces.endAfter(from),
        ...opening.filter((offset) => (connection.piece ? offset >= from : offset > from)),
      );
      return { from, to, bytesPerSecond: connection.bytesPerSecond(now) ?? this.#typicalBytesPerSecond };
    });
    return nextCut(workloads, this.#typicalBytesPerSecond);
  }

  async #openRange(offset: number, signal: AbortSignal): Promise<Reading> {
    const { source, partial } = this.#options;
    const answer = await source.openRange(partial.file, offset, partial.pieces.endAfter(offset), signal);
    if (answer.kind === 'range') {
      const { stream } = await peek(answer.reading.body, 1);
      this.#rangesWork = true;
      return { ...answer.reading, body: stream };
    }
    if (answer.kind === 'whole') answer.reading.close();
    if (!answer.changed)
      throw new TransferError('transient', 'bad_response', 'The site would not send the rest of the file.');
    // The first connection may be reading a file that is being rewritten, so its bytes cannot be trusted either.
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
    const connection = new Connection(this.#host, offset);
    const work = async (): Promise<boolean> => {
      const reading = await open(connection.signal);
      if (!connection.attach(reading) || connection.signal.aborted) return false;
      this.#hangUpOnRelieved();
      if (this.#connections.size > 1) this.#wake();
      return connection.pump(reading);
    };
    const ended = work()
      .catch((error: unknown) => {
        if (!connection.signal.aborted) this.#onFailure(connection, error);
        return false;
      })
      .then((endedNaturally) => {
        connection.release();
        this.#connections.delete(connection);
        this.#noteChange();
        if (endedNaturally) this.#siteError = null;
        else this.#quietUntil = clock.now() + QUIET_MS;
        this.#wake();
      });
    this.#connections.set(connection, ended);
    this.#noteChange();
  }

  #noteChange(): void {
    const { limits, site, clock } = this.#options;
    limits.noteOpen(this, site, this.#connections.size);
    this.#changedAt = clock.now();
  }

  /** A connection that was relieved of all its work may be waiting for bytes that never come. */
  #hangUpOnRelieved(): void {
    for (const connection of this.#flowing())
      if (connection.piece && this.#options.partial.pieces.isFull(connection.piece)) connection.hangUp();
  }

  #onFailure(connection: Connection, error: unknown): void {
    if (error instanceof LocalFailure || !(error instanceof TransferError) || error.code === 'file_changed') {
      if (!connection.piece && this.#fatal) this.#fallBackTo(1);
      this.#fatal ??= { error: error instanceof LocalFailure ? error.cause : error };
      return;
    }
    const others = this.#flowing().filter((other) => other !== connection).length;
    if (connection.piece) {
      this.#siteError = error;
      if (others > 0 && this.#options.clock.now() - connection.flowingSince < YOUNG_MS) this.#youngCuts += 1;
      if (this.#youngCuts >= MOST_YOUNG_CUTS) this.#fallBackTo(others);
      return;
    }
    // The address that a link led to may have expired. The next attempt follows the link anew.
    this.#siteError = new TransferError('transient', error.code, error.message, error.details);
    this.#wasRefused = true;
    // Those that are still opening may have been accepted. Each that was not will lower this again.
    if (others > 0) this.#fallBackTo(this.#connections.size - 1);
  }

  #fallBackTo(connections: number): void {
    this.#most = Math.min(this.#most, Math.max(connections, 1));
    this.#options.limits.noteObjection(this.#options.site, this.#most);
  }
}
