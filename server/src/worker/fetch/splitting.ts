// Decides how many streams a download opens and where each stream starts.

import { KiB, MiB } from '../../lib/bytes.ts';
import { type Clock, MINUTE, SECOND } from '../../lib/clock.ts';

export const MAX_STREAMS = 8;
/** Limits on streams beyond each download's first, so that many downloads do not open eight times as many sockets. */
const MAX_EXTRA_PER_SITE = 28;
const MAX_EXTRA = 64;
const SITE_LIMIT_TTL_MS = 15 * MINUTE;

/** Tracks how many streams the downloads on this node may open, and how many each site has been found to accept. */
export class StreamLimits {
  readonly #clock: Clock;
  readonly #siteLimits = new Map<string, { max: number; until: number }>();
  readonly #extra = new Map<object, { site: string; count: number }>();
  #extraCount = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns the maximum number of streams for one download from this site. */
  maxFor(site: string): number {
    const siteLimit = this.#siteLimits.get(site);
    return siteLimit && siteLimit.until > this.#clock.now() ? siteLimit.max : MAX_STREAMS;
  }

  recordSiteLimit(site: string, max: number): void {
    const now = this.#clock.now();
    for (const [other, { until }] of this.#siteLimits) if (until <= now) this.#siteLimits.delete(other);
    this.#siteLimits.set(site, { max, until: now + SITE_LIMIT_TTL_MS });
  }

  recordOpenStreams(download: object, site: string, connections: number): void {
    this.#extraCount += Math.max(connections - 1, 0) - (this.#extra.get(download)?.count ?? 0);
    if (connections > 1) this.#extra.set(download, { site, count: connections - 1 });
    else this.#extra.delete(download);
  }

  /** True if no download may open an additional stream now. */
  get isExhausted(): boolean {
    return this.#extraCount >= MAX_EXTRA;
  }

  canOpenExtra(site: string): boolean {
    if (this.isExhausted) return false;
    return (
      [...this.#extra.values()].reduce((sum, use) => sum + (use.site === site ? use.count : 0), 0) < MAX_EXTRA_PER_SITE
    );
  }
}

const FIRST_TRIAL_AFTER_MS = 200;
const TRIAL_MS = 4 * SECOND;
/** An additional request is not worthwhile for a download with less time or fewer bytes left than this. */
const MIN_REMAINING_SECONDS = 2;
const MIN_REMAINING_BYTES = MiB;
const MIN_GAIN = 1.15;

export interface Observation {
  now: number;
  bytesPerSecond: number;
  bytesLeft: number;
  /** True if more time was spent waiting for the site than for the disk or the speed limit. */
  siteIsTheLimit: boolean;
}

type Phase =
  | { name: 'one' }
  | { name: 'trial'; since: number; baseline: number }
  | { name: 'many' }
  | { name: 'no gain'; baseline: number };

/** Measures whether several streams are faster than one. */
export class StreamTuner {
  readonly #startedAt: number;
  #phase: Phase = { name: 'one' };

  constructor(now: number) {
    this.#startedAt = now;
  }

  /** Returns the number of streams to maintain. Surplus streams finish their pieces and are not replaced. */
  wanted(observation: Observation): number {
    this.#phase = this.#next(observation);
    return this.#phase.name === 'trial' || this.#phase.name === 'many' ? MAX_STREAMS : 1;
  }

  #next({ now, bytesPerSecond, bytesLeft, siteIsTheLimit }: Observation): Phase {
    const phase = this.#phase;
    if (phase.name === 'many') return phase;
    if (phase.name === 'trial') {
      if (now - phase.since < TRIAL_MS) return phase;
      return bytesPerSecond >= phase.baseline * MIN_GAIN
        ? { name: 'many' }
        : { name: 'no gain', baseline: phase.baseline };
    }
    // Some sites send the first megabytes at full speed and throttle the rest, so a drop in speed starts a new trial.
    const isTime =
      phase.name === 'one' ? now - this.#startedAt >= FIRST_TRIAL_AFTER_MS : bytesPerSecond < phase.baseline / 2;
    const isWorthIt =
      siteIsTheLimit && bytesLeft >= MIN_REMAINING_BYTES && bytesLeft > bytesPerSecond * MIN_REMAINING_SECONDS;
    return isTime && isWorthIt ? { name: 'trial', since: now, baseline: bytesPerSecond } : phase;
  }
}

const MIN_SHARED_SECONDS = 1;
const MIN_SHARED_BYTES = 32 * KiB;
const STRIDE_SECONDS = 20;
const MIN_STRIDE_BYTES = 8 * MiB;

/** The byte range that one stream still has to fetch. */
export interface Workload {
  from: number;
  to: number;
  bytesPerSecond: number;
}

/**
 * Returns the offset at which a new stream should start: inside the workload that would finish last, at the point where
 * both streams would finish together. Returns null if no workload is worth splitting.
 *
 * In a very large file, the split is only one stride ahead. The streams then move through the file together, so the
 * hash, which needs the bytes in order, keeps up and needs no second pass at the end.
 */
export function nextSplitOffset(workloads: readonly Workload[], newBytesPerSecond: number): number | null {
  const secondsOf = ({ from, to, bytesPerSecond }: Workload): number => (to - from) / Math.max(bytesPerSecond, 1);
  const [slowest] = workloads.toSorted((a, b) => secondsOf(b) - secondsOf(a));
  if (!slowest || secondsOf(slowest) < MIN_SHARED_SECONDS) return null;

  const length = slowest.to - slowest.from;
  const fairShare = (length * slowest.bytesPerSecond) / Math.max(slowest.bytesPerSecond + newBytesPerSecond, 1);
  const stride = Math.max(newBytesPerSecond * STRIDE_SECONDS, MIN_STRIDE_BYTES);
  const keptBytes = length > stride * MAX_STREAMS ? Math.min(fairShare, stride) : fairShare;
  // A very slow stream hands over its whole range, however little is left.
  if (keptBytes < MIN_SHARED_BYTES && slowest.bytesPerSecond * 2 < newBytesPerSecond) return slowest.from;
  return length - keptBytes < MIN_SHARED_BYTES ? null : slowest.from + Math.floor(keptBytes);
}
