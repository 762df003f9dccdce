// Decides how many transfers a slot takes from a lane, and how many of them it runs at once.

import { type Clock, MINUTE, SECOND } from '../../lib/clock.ts';
import { MAX_SET_SIZE } from '../../model/job-queue.ts';
import type { OverloadStatus } from '../../model/transfer-error.ts';

/** A set is sized to take this long. Other users and other nodes then never wait long for its slot or its transfers. */
const SET_TARGET_MS = 250;
/** The downloads that one slot runs at once over HTTP/2. */
const MAX_CONCURRENCY = 32;
/** Slower files get less concurrency, because a slot is taken until its last download has ended. */
const SLOW_FILE_MS = 2 * SECOND;
const MEMORY_MS = 10 * MINUTE;
/** A 503 may concern only one file, so it delays the site's other files less than a 429 does. */
const PAUSE_MS = { 429: { usual: SECOND, most: MINUTE }, 503: { usual: SECOND / 4, most: 5 * SECOND } };
const MAX_REMEMBERED = 1000;

interface Observation {
  /** Null after a large file or an overload, when the next file should run alone. */
  msPerFile: number | null;
  /** How many downloads a slot may run at once over HTTP/2. */
  concurrency: number;
  isMultiplexed: boolean;
}

export interface SmallDownload {
  ms: number;
  /** The limit under which the download was started. */
  concurrency: number;
  /** Null if the download did not offer HTTP/2. */
  isMultiplexed: boolean | null;
  /** True if the file's size was known in advance, as the next files' sizes then probably are. */
  wasKnownSmall: boolean;
}

interface Overload {
  status: OverloadStatus;
  /** Zero if the site named no time. */
  retryAfterMs: number;
}

type Memory<Value> = Map<string, { value: Value; until: number }>;

/** What this node has recently seen of each lane. A lane of large or slow files gets sets of one transfer. */
export class Pace {
  readonly #clock: Clock;
  readonly #hasSpeedLimit: () => boolean;
  /** By lane. */
  readonly #observations: Memory<Observation> = new Map();
  readonly #concurrencyLimits: Memory<number> = new Map();
  /** By owner and lane, because a site may limit each account separately. */
  readonly #pauses: Memory<true> = new Map();

  constructor(clock: Clock, hasSpeedLimit: () => boolean) {
    this.#clock = clock;
    this.#hasSpeedLimit = hasSpeedLimit;
  }

  setSizeFor(lane: string, isKnownSmall: boolean): number {
    const observation = this.#recall(this.#observations, lane);
    if (!observation) return isKnownSmall ? MAX_SET_SIZE : 1;
    if (observation.msPerFile === null) return 1;
    const rounds = Math.max(1, Math.floor(SET_TARGET_MS / observation.msPerFile));
    return Math.min(MAX_SET_SIZE, rounds * this.concurrencyFor(lane));
  }

  concurrencyFor(lane: string): number {
    const observation = this.#recall(this.#observations, lane);
    if (!observation?.isMultiplexed || this.#hasSpeedLimit()) return 1;
    const limit = this.#recall(this.#concurrencyLimits, lane) ?? MAX_CONCURRENCY;
    return Math.min(limit, observation.concurrency);
  }

  avoidsSets(lane: string): boolean {
    return this.#recall(this.#observations, lane)?.msPerFile === null;
  }

  isPaused(ownerId: string, lane: string): boolean {
    return this.#pauses.size > 0 && this.#pauseMsLeft(`${ownerId} ${lane}`) > 0;
  }

  /** Returns the times at which the current pauses end. */
  pauseEnds(): number[] {
    return [...this.#pauses.values()].flatMap(({ until }) => (until > this.#clock.now() ? until : []));
  }

  /** Files of unknown size may turn out to be large, so their concurrency grows by only one for each small file. */
  recordSmallFile(lane: string, { ms, concurrency, isMultiplexed, wasKnownSmall }: SmallDownload): void {
    const before = this.#recall(this.#observations, lane);
    const grown = before?.concurrency ? before.concurrency + 1 : wasKnownSmall ? MAX_CONCURRENCY : 1;
    const affordable = ms > SLOW_FILE_MS ? Math.ceil((concurrency * SLOW_FILE_MS) / ms) : MAX_CONCURRENCY;
    this.#remember(this.#observations, lane, {
      msPerFile: Math.max(1, (3 * (before?.msPerFile ?? ms) + ms) / 4),
      concurrency: Math.min(grown, affordable),
      isMultiplexed: isMultiplexed ?? before?.isMultiplexed ?? false,
    });
  }

  /** The lane gets sets of one transfer, until a small file is recorded or the observation is forgotten. */
  avoidSets(lane: string): void {
    this.#remember(this.#observations, lane, { msPerFile: null, concurrency: 0, isMultiplexed: false });
  }

  /**
   * `concurrency` is the limit under which the refused request was sent, so that all
   * refusals of one burst lower the limit only once.
   */
  recordOverload(ownerId: string, lane: string, concurrency: number, { status, retryAfterMs }: Overload): void {
    this.avoidSets(lane);
    const limit = this.#recall(this.#concurrencyLimits, lane) ?? MAX_CONCURRENCY;
    if (concurrency > 1) this.#remember(this.#concurrencyLimits, lane, Math.min(limit, Math.ceil(concurrency / 4)));
    const pauseMs = Math.min(PAUSE_MS[status].most, retryAfterMs || PAUSE_MS[status].usual);
    const key = `${ownerId} ${lane}`;
    if (pauseMs > this.#pauseMsLeft(key)) this.#remember(this.#pauses, key, true, pauseMs);
  }

  #pauseMsLeft(key: string): number {
    return this.#msLeft(this.#pauses.get(key), PAUSE_MS[429].most);
  }

  #recall<Value>(memory: Memory<Value>, key: string): Value | undefined {
    const entry = memory.get(key);
    return this.#msLeft(entry, MEMORY_MS) > 0 ? entry?.value : undefined;
  }

  /** An entry that would last longer than `maxMs` has no time left, because the clock has been set back. */
  #msLeft(entry: { until: number } | undefined, maxMs: number): number {
    const msLeft = (entry?.until ?? 0) - this.#clock.now();
    return msLeft > 0 && msLeft <= maxMs ? msLeft : 0;
  }

  #remember<Value>(memory: Memory<Value>, key: string, value: Value, ms = MEMORY_MS): void {
    if (memory.size >= MAX_REMEMBERED) memory.clear();
    memory.set(key, { value, until: this.#clock.now() + ms });
  }
}
