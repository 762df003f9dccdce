import type { CancelTimer, Clock } from './clock.ts';
import { DatabaseAway } from './database-away.ts';
import type { Log } from './log.ts';

/** A part of the server that works by itself. */
export interface Runs {
  start(): void;
  stop(): Promise<void>;
}

/** Starts the parts in this order, and stops them in the reverse. */
export function inOrder(...parts: Runs[]): Runs {
  return {
    start() {
      for (const part of parts) part.start();
    },
    async stop() {
      for (const part of parts.toReversed()) await part.stop();
    },
  };
}

const AFTER_OUTAGE_MS = 500;

interface LoopOptions {
  name: string;
  everyMs: number;
  clock: Clock;
  log: Log;
  /** May resolve to a number of milliseconds, to have the next round sooner than usual. */
  round(): Promise<unknown>;
}

/** Runs a round again and again, never two at once. A round that throws is logged, and the loop goes on. */
export class Loop {
  readonly #options: LoopOptions;
  /** When it last got through a round without an error. */
  lastRoundAt: number | null = null;
  #running: Promise<void> | null = null;
  #wokenMeanwhile = false;
  #stopped = true;
  #cancelTimer: CancelTimer | undefined;

  constructor(options: LoopOptions) {
    this.#options = options;
  }

  start(): void {
    this.#stopped = false;
    this.wake();
  }

  /** Runs a round now, or straight after the one under way. */
  wake(): void {
    if (this.#stopped) return;
    this.#wokenMeanwhile = this.#running !== null;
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
    // Yield first, so that a wake-up from inside the round finds this one marked as running.
    await Promise.resolve();
    let asked: unknown;
    do {
      this.#wokenMeanwhile = false;
      try {
        asked = await round();
        this.lastRoundAt = clock.now();
      } catch (err) {
        // An outage is logged once, where it is noticed.
        if (err instanceof DatabaseAway) asked = AFTER_OUTAGE_MS;
        else log.error({ err, loop: name }, 'round failed');
      }
    } while (this.#wokenMeanwhile && !this.#stopped);
    this.#running = null;
    this.#cancelTimer = clock.after(typeof asked === 'number' ? Math.min(asked, everyMs) : everyMs, () => this.wake());
  }
}
