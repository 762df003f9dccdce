import { type CancelTimer, type Clock, SECOND } from './clock.ts';
import type { Log } from './log.ts';

/**
 * The database is temporarily unavailable. If a write throws this error, the write may or may not have been committed.
 */
export class DatabaseUnavailableError extends Error {}

/** A component of the server that runs in the background. */
export interface Service {
  start(): void;
  stop(): Promise<void>;
}

/** Starts the services in the given order, and stops them in reverse order. */
export function combineServices(...services: Service[]): Service {
  return {
    start() {
      for (const service of services) service.start();
    },
    async stop() {
      for (const service of services.toReversed()) await service.stop();
    },
  };
}

const OUTAGE_RETRY_MS = 500;

interface LoopOptions {
  name: string;
  everyMs: number;
  clock: Clock;
  log: Log;
  /** May resolve to a delay in milliseconds, to run the next round sooner than `everyMs`. */
  round(): Promise<unknown>;
}

/** Runs a round repeatedly, never two at once. If a round throws, the error is logged and the loop continues. */
export class Loop {
  readonly #options: LoopOptions;
  /** When the last round completed without an error. */
  lastRoundAt: number | null = null;
  #running: Promise<void> | null = null;
  #wokenDuringRound = false;
  #stopped = true;
  #cancelTimer: CancelTimer | undefined;

  constructor(options: LoopOptions) {
    this.#options = options;
  }

  start(): void {
    this.#stopped = false;
    this.wake();
  }

  /** Runs a round now, or immediately after the round in progress. */
  wake(): void {
    if (this.#stopped) return;
    this.#wokenDuringRound = this.#running !== null;
    this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await this.#running;
    this.#cancelTimer?.();
  }

  async #run(): Promise<void> {
    const { name, everyMs, clock, log, round } = this.#options;
    this.#cancelTimer?.();
    // Yield first, so that the loop is already marked as running if the round calls `wake`.
    await Promise.resolve();
    let requestedDelay: unknown;
    do {
      this.#wokenDuringRound = false;
      try {
        requestedDelay = await round();
        this.lastRoundAt = clock.now();
      } catch (err) {
        // An outage is logged only once, by the code that detects it.
        if (err instanceof DatabaseUnavailableError) requestedDelay = OUTAGE_RETRY_MS;
        else log.error({ err, loop: name }, 'background task failed');
      }
    } while (this.#wokenDuringRound && !this.#stopped);
    this.#running = null;
    this.#cancelTimer = clock.after(
      typeof requestedDelay === 'number' ? Math.min(requestedDelay, everyMs) : everyMs,
      () => this.wake(),
      name,
    );
  }
}

interface LeaseLoopOptions {
  name: string;
  leaseMs: number;
  clock: Clock;
  log: Log;
  /**
   * Renews this node's leases, and takes over expired leases if `mayTakeOver` is set. May resolve to the milliseconds
   * until the next expiry.
   */
  round(mayTakeOver: boolean): Promise<number | undefined>;
}

/**
 * Creates a loop that maintains leases in the database. Leases also expire during a database outage, although their
 * holders are healthy. A node therefore takes over a lease only after it has been connected long enough for the other
 * nodes to renew theirs.
 */
export function createLeaseLoop({ name, leaseMs, clock, log, round }: LeaseLoopOptions): Loop {
  const graceMs = leaseMs / 2;
  let lastConnectedAt = Number.NEGATIVE_INFINITY;
  let takeOverFrom = 0;

  async function runRound(): Promise<number | undefined> {
    // The clock may have gone back.
    takeOverFrom = Math.min(takeOverFrom, clock.now() + graceMs);
    const wasConnected = (): boolean => clock.now() - lastConnectedAt <= graceMs;
    try {
      const msLeft = await round(wasConnected() && clock.now() >= takeOverFrom);
      if (!wasConnected()) takeOverFrom = clock.now() + graceMs;
      lastConnectedAt = clock.now();
      return lastConnectedAt < takeOverFrom ? takeOverFrom - lastConnectedAt : msLeft;
    } catch (error) {
      if (error instanceof DatabaseUnavailableError) return Math.min(SECOND / 2, graceMs / 4);
      throw error;
    }
  }

  return new Loop({ name, everyMs: leaseMs / 3, clock, log, round: runRound });
}
