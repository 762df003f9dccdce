import type { ServerSettings } from '@towline/shared';
import { type Allowance, UNLIMITED } from '../core/allowance.ts';
import { type Clock, MINUTE, sleep } from '../lib/clock.ts';

/** A turn is this long at the limit's speed: short, so that downloads share evenly and a change applies at once. */
const TURN_MS = 50;

type Period = ServerSettings['speedPeriods'][number];

/** The period that applies at a time of day such as 08:30. A period may run past midnight. */
export function periodAt(periods: Period[], time: string): Period | undefined {
  return periods.find(({ from, to }) => (from < to ? from <= time && time < to : from <= time || time < to));
}

/** The limit in force at this moment, or null. */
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

/** One limit that all downloads share: evenly among the nodes that are downloading, and on each by taking turns. */
export class SpeedLimit {
  readonly #settings: () => ServerSettings;
  readonly #clock: Clock;
  readonly #othersDownloading: () => number;
  #known: { settings: ServerSettings; minute: number; limit: number | null } | undefined;
  #nextTurnAt = 0;
  #askedAt = 0;

  constructor(settings: () => ServerSettings, clock: Clock, othersDownloading: () => number) {
    this.#othersDownloading = othersDownloading;
    this.#settings = settings;
    this.#clock = clock;
  }

  readonly allowance: Allowance = {
    ...UNLIMITED,
    spend: async (bytes, signal) => {
      const now = this.#clock.now();
      // The turns go back with the clock.
      this.#nextTurnAt -= Math.max(0, this.#askedAt - now);
      this.#askedAt = now;
      const limit = this.#limit(now);
      if (limit === null) return bytes;
      const granted = Math.min(bytes, Math.ceil((limit * TURN_MS) / 1000));
      // A turn that was just missed can be made up, or every timer's lateness would be lost speed.
      const turnAt = Math.max(this.#nextTurnAt, now - TURN_MS);
      this.#nextTurnAt = turnAt + (granted * 1000) / limit;
      if (turnAt > now) await sleep(this.#clock, turnAt - now, signal);
      return granted;
    },
  };

  #limit(now: number): number | null {
    const [settings, minute] = [this.#settings(), Math.floor(now / MINUTE)];
    if (this.#known?.settings !== settings || this.#known.minute !== minute)
      this.#known = { settings, minute, limit: limitAt(settings, now) };
    return this.#known.limit && this.#known.limit / (1 + this.#othersDownloading());
  }
}
