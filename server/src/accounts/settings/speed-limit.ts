import type { ServerSettings } from '@towline/shared';
import { type Clock, MINUTE, sleep } from '../../lib/clock.ts';
import { type Allowance, UNLIMITED } from '../../model/allowance.ts';

/**
 * Each slot grants this much time at the speed limit. Slots are short, so that downloads share the speed evenly and a
 * changed limit applies immediately.
 */
const SLOT_MS = 50;

type Period = ServerSettings['speedPeriods'][number];

/** Returns the period that applies at a time of day such as 08:30. A period may extend past midnight. */
export function periodAt(periods: Period[], time: string): Period | undefined {
  return periods.find(({ from, to }) => (from < to ? from <= time && time < to : from <= time || time < to));
}

/** Returns the speed limit at the given time, or null if there is none. */
export function limitAt({ bytesPerSecond, speedPeriods, timeZone }: ServerSettings, now: number): number | null {
  if (speedPeriods.length === 0) return bytesPerSecond;
  const time = new Date(now).toLocaleTimeString('en-GB', {
    timeZone,
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  const period = periodAt(speedPeriods, time);
  return period ? period.bytesPerSecond : bytesPerSecond;
}

/**
 * One speed limit for all downloads. It is split evenly among the nodes that are downloading. On each node, downloads
 * get time slots in the order in which they request them.
 */
export class SpeedLimit {
  readonly #settings: () => ServerSettings;
  readonly #clock: Clock;
  readonly #othersDownloading: () => number;
  #cached: { settings: ServerSettings; minute: number; limit: number | null } | undefined;
  #nextSlotAt = 0;
  #lastRequestAt = 0;

  constructor(settings: () => ServerSettings, clock: Clock, othersDownloading: () => number) {
    this.#othersDownloading = othersDownloading;
    this.#settings = settings;
    this.#clock = clock;
  }

  readonly allowance: Allowance = {
    ...UNLIMITED,
    spend: async (bytes, signal) => {
      const now = this.#clock.now();
      // If the clock has been set back, move the next slot back by the same amount.
      this.#nextSlotAt -= Math.max(0, this.#lastRequestAt - now);
      this.#lastRequestAt = now;
      const limit = this.#limit(now);
      if (limit === null) return bytes;
      const granted = Math.min(bytes, Math.ceil((limit * SLOT_MS) / 1000));
      // A slot that was just missed can still be used. Otherwise every late timer would reduce the speed.
      const slotAt = Math.max(this.#nextSlotAt, now - SLOT_MS);
      this.#nextSlotAt = slotAt + (granted * 1000) / limit;
      if (slotAt > now) await sleep(this.#clock, slotAt - now, signal);
      return granted;
    },
  };

  get isActive(): boolean {
    return this.#limit(this.#clock.now()) !== null;
  }

  #limit(now: number): number | null {
    const [settings, minute] = [this.#settings(), Math.floor(now / MINUTE)];
    if (this.#cached?.settings !== settings || this.#cached.minute !== minute)
      this.#cached = { settings, minute, limit: limitAt(settings, now) };
    return this.#cached.limit && this.#cached.limit / (1 + this.#othersDownloading());
  }
}
