// Decides how many transfers a slot takes from a lane, and how many of them it runs at once.

import { type Clock, MINUTE, SECOND } from '../../lib/clock.ts';
import { MAX_SET_SIZE } from '../../model/job.ts';

/** A set is sized to take this long. Other users and other nodes then never wait long for its slot or its transfers. */
const SET_TARGET_MS = 250;
/** The downloads that one slot runs at once over HTTP/2. */
const MAX_CONCURRENCY = 32;
const MEMORY_MS = 10 * MINUTE;
const MAX_PAUSE_MS = MINUTE;
const MAX_REMEMBERED = 1000;

interface Observation {
  /** Null after a large file or an overload, when the next file should run alone. */
  msPerFile: number | null;
  isMultiplexed: boolean;
  until: number;
}

interface Backoff {
  concurrency: number;
  pausedUntil: number;
  until: number;
}

/** What this node has recently seen of each lane. A lane of large or slow files gets sets of one transfer. */
export class Pace {
  readonly #clock: Clock;
  readonly #observations = new Map<string, Observation>();
  readonly #backoffs = new Map<string, Backoff>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  setSizeFor(lane: string, isKnownSmall: boolean): number {
    const observation = this.#recall(this.#observations, lane);
    if (!observation) return isKnownSmall ? MAX_SET_SIZE : 1;
    if (observation.msPerFile === null) return 1;
    const rounds = Math.max(1, Math.floor(SET_TARGET_MS / observation.msPerFile));
    return Math.min(MAX_SET_SIZE, rounds * this.concurrencyFor(lane));
  }

  concurrencyFor(lane: string): number {
    if (!this.#recall(this.#observations, lane)?.isMultiplexed) return 1;
    return this.#recall(this.#backoffs, lane)?.concurrency ?? MAX_CONCURRENCY;
  }

  /** False if the next file is likely to be large. */
  maySuitSets(lane: string): boolean {
    return this.#recall(this.#observations, lane)?.msPerFile !== null;
  }

  /** Returns the time at which each paused lane resumes. */
  pauses(): Map<string, number> {
    const now = this.#clock.now();
    const isPaused = ({ pausedUntil }: Backoff): boolean => now < pausedUntil && pausedUntil - now <= MAX_PAUSE_MS;
    return new Map(
      [...this.#backoffs].flatMap(([lane, backoff]) => (isPaused(backoff) ? [[lane, backoff.pausedUntil]] : [])),
    );
  }

  /** `isMultiplexed` is null if the download did not offer HTTP/2. */
  recordSmallFile(lane: string, ms: number, isMultiplexed: boolean | null): void {
    const before = this.#recall(this.#observations, lane);
    const msPerFile = Math.max(1, (3 * (before?.msPerFile ?? ms) + ms) / 4);
    this.#remember(this.#observations, lane, {
      msPerFile,
      isMultiplexed: isMultiplexed ?? before?.isMultiplexed ?? false,
    });
  }

  /** The lane gets sets of one transfer, until a small file is recorded or the observation is forgotten. */
  recordUnsuitable(lane: string): void {
    this.#remember(this.#observations, lane, { msPerFile: null, isMultiplexed: false });
  }

  /**
   * Call this for a 429 or a 503. `concurrency` is the limit under which the refused request was sent, so that all
   * refusals of one burst lower the limit only once.
   */
  recordOverload(lane: string, concurrency: number, retryAfterMs: number): void {
    const before = this.#recall(this.#backoffs, lane);
    const pauseMs = Math.min(MAX_PAUSE_MS, retryAfterMs || (concurrency > 1 ? SECOND : 0));
    const lowered = concurrency > 1 ? Math.ceil(concurrency / 4) : MAX_CONCURRENCY;
    this.recordUnsuitable(lane);
    this.#remember(this.#backoffs, lane, {
      concurrency: Math.min(before?.concurrency ?? lowered, lowered),
      pausedUntil: Math.max(before?.pausedUntil ?? 0, this.#clock.now() + pauseMs),
    });
  }

  #recall<Entry extends { until: number }>(entries: Map<string, Entry>, lane: string): Entry | undefined {
    const entry = entries.get(lane);
    return entry && entry.until > this.#clock.now() ? entry : undefined;
  }

  #remember<Entry extends { until: number }>(
    entries: Map<string, Entry>,
    lane: string,
    entry: Omit<Entry, 'until'>,
  ): void {
    if (entries.size >= MAX_REMEMBERED) entries.clear();
    entries.set(lane, { ...entry, until: this.#clock.now() + MEMORY_MS } as Entry);
  }
}
