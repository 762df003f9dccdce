import { addDays, type DateUnit, invalidField } from '@towline/shared';
import { Cron } from 'croner';
import { Temporal } from 'temporal-polyfill';
import { DAY, HOUR, MINUTE } from '../lib/clock.ts';

export interface CalendarRules {
  cron?: string | undefined;
  timezone?: string | undefined;
  businessDaysOnly?: boolean;
  holidays?: string[];
}

/** The nominal length of each unit. With daylight saving, a day may be an hour longer or shorter. */
export const UNIT_MS: Record<DateUnit, number> = { minute: MINUTE, hour: HOUR, day: DAY };

/** Ends the search for a business day if the cron expression matches only weekends. */
const MAX_WEEKENDS_IN_A_ROW = 30;

const MAX_CACHED_MIDNIGHTS = 50_000;

/** Caches the start of each day by time zone. Counting working days needs hundreds of these values for each feed. */
const midnights = new Map<string, number>();

const canonicalZones = new Map<string, string>();

/**
 * Returns the canonical name of a time zone. The input is validated with Intl, which accepts aliases such as PST, but
 * Temporal does not accept them.
 */
function canonicalZone(timeZone: string): string {
  const key = timeZone.toLowerCase();
  const zone = canonicalZones.get(key) ?? new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  canonicalZones.set(key, zone);
  return zone;
}

/**
 * Calculates the times of a cron expression in a time zone, skipping days off. A time that daylight saving skips or
 * repeats occurs exactly once.
 */
export class Calendar {
  readonly #rules: CalendarRules;
  readonly #zone: string;
  readonly #holidays: Set<string>;
  #parsedCron: Cron | undefined;

  constructor(rules: CalendarRules) {
    this.#rules = rules;
    this.#zone = rules.timezone ?? 'UTC';
    this.#holidays = new Set(rules.holidays);
  }

  /** Returns the first time after `now`. Throws a `Problem` with the reason if there is no such time. */
  firstAfter(now: number): number {
    let first: number | null;
    try {
      first = this.next(now);
    } catch {
      throw invalidField(
        'cron',
        'This is not a valid cron expression. For example, "0 6 * * *" means every day at 06:00.',
      );
    }
    if (first === null) throw invalidField('cron', 'This date and time never occurs.');
    return first;
  }

  next(after: number): number | null {
    return this.#search(after, 1, (from) => this.#cron.nextRun(new Date(from)));
  }

  /** Returns the last time up to and including `until`. */
  last(until: number): number | null {
    const nextSecond = (time: number): Date => new Date(Math.floor(time / 1000) * 1000 + 1000);
    return this.#search(until, -1, (from) => this.#cron.previousRuns(1, nextSecond(from))[0]);
  }

  /** Returns at most `max` times after `after`, up to and including `until`. */
  between(after: number, until: number, max: number): number[] {
    const times: number[] = [];
    for (let time = this.next(after); time !== null && time <= until && times.length < max; time = this.next(time))
      times.push(time);
    return times;
  }

  /** Formats a time as `YYYY-MM-DDTHH:mm` in the calendar's time zone. */
  localTime(at: number): string {
    return this.#zoned(at).toPlainDateTime().toString({ smallestUnit: 'minute' });
  }

  /** Formats a time for display, as in `2027-01-31 06:00 Europe/Berlin`. */
  describe(at: number): string {
    return `${this.localTime(at).replace('T', ' ')} ${this.#zone}`;
  }

  dayOf(at: number): string {
    return this.localTime(at).slice(0, 10);
  }

  startOf(day: string): number {
    const key = `${this.#zone} ${day}`;
    const start =
      midnights.get(key) ?? Temporal.PlainDate.from(day).toZonedDateTime(canonicalZone(this.#zone)).epochMilliseconds;
    if (midnights.size >= MAX_CACHED_MIDNIGHTS) midnights.clear();
    midnights.set(key, start);
    return start;
  }

  /** Returns the last millisecond of the minute, hour or day that contains `at`. */
  endOf(unit: DateUnit, at: number): number {
    if (unit === 'day') return this.startOf(addDays(this.dayOf(at), 1)) - 1;
    const minutesLeft = unit === 'minute' ? 1 : 60 - this.#zoned(at).minute;
    return (Math.floor(at / MINUTE) + minutesLeft) * MINUTE - 1;
  }

  isWorkingDay(day: string): boolean {
    const isWeekend = [0, 6].includes(new Date(day).getUTCDay());
    return !(this.#rules.businessDaysOnly && isWeekend) && !this.#holidays.has(day);
  }

  /** Returns the time that is `ms` after `start`, not counting days off. */
  afterWorkingTime(start: number, ms: number): number {
    if (!this.#hasDaysOff) return start + ms;
    for (let [at, left, day] = [start, ms, this.dayOf(start)]; ; ) {
      const nextDay = addDays(day, 1);
      const dayEnd = this.startOf(nextDay);
      if (this.isWorkingDay(day) && at + left < dayEnd) return at + left;
      if (this.isWorkingDay(day)) left -= dayEnd - at;
      [at, day] = [dayEnd, nextDay];
    }
  }

  #zoned(at: number): Temporal.ZonedDateTime {
    return new Temporal.ZonedDateTime(BigInt(Math.floor(at)) * 1_000_000n, canonicalZone(this.#zone));
  }

  get #hasDaysOff(): boolean {
    return Boolean(this.#rules.businessDaysOnly) || this.#holidays.size > 0;
  }

  get #cron(): Cron {
    // croner would parse an expression that contains a colon as a single date and time.
    if (this.#rules.cron?.includes(':')) throw new TypeError('not a cron expression');
    this.#parsedCron ??= new Cron(this.#rules.cron ?? '', { timezone: this.#zone });
    return this.#parsedCron;
  }

  #search(start: number, direction: 1 | -1, step: (from: number) => Date | null | undefined): number | null {
    for (let [from, weekends] = [start, 0]; weekends < MAX_WEEKENDS_IN_A_ROW; ) {
      const time = step(from)?.getTime();
      if (time === undefined || !this.#hasDaysOff) return time ?? null;
      let day = this.dayOf(time);
      if (this.isWorkingDay(day)) return time;
      weekends = this.#holidays.has(day) ? 0 : weekends + 1;
      while (!this.isWorkingDay(day)) day = addDays(day, direction);
      from = this.startOf(direction > 0 ? day : addDays(day, 1)) - 1;
    }
    return null;
  }
}
