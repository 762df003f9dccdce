import { fillDates, hasDate, readDuration } from '@towline/shared';
import { fromJson } from '../db/json.ts';
import { type StoredFeed, storedFeedSchema } from '../db/stored-settings.ts';
import { DAY, MINUTE, SECOND } from '../lib/clock.ts';
import { Calendar } from '../model/calendar.ts';

/** A feed's settings, with parsed durations and the calendar that calculates its due times. */
export class FeedRules {
  readonly settings: StoredFeed;
  readonly calendar: Calendar;
  readonly everyMs: number | null;
  readonly graceMs: number;
  readonly settleMs: number;
  readonly escalateAfterMs: number;

  constructor(settings: StoredFeed) {
    const { every, grace, settle, marker, watch, escalateAfter } = settings;
    this.settings = settings;
    this.calendar = new Calendar(settings);
    this.everyMs = every === undefined ? null : readDuration(every);
    this.graceMs = readDuration(grace);
    this.settleMs = marker || watch === 'transfers' ? 0 : readDuration(settle);
    this.escalateAfterMs = escalateAfter === undefined ? Number.POSITIVE_INFINITY : readDuration(escalateAfter);
  }

  static of(row: { settings: string }): FeedRules {
    return new FeedRules(fromJson(row.settings, storedFeedSchema));
  }

  /** Returns the time between checks. A partner's server is checked less often than the local disk. */
  checkIntervalMs(isOnConnection: boolean): number {
    const isRemote = isOnConnection && this.settings.watch === 'folder';
    const preferredMs = Math.min(readDuration(this.settings.settle) * (isRemote ? 2 : 0.5), (this.everyMs ?? DAY) / 4);
    return Math.max(SECOND / 2, Math.min(preferredMs, isRemote ? MINUTE : 10 * SECOND));
  }

  dueAfter(time: number): number | null {
    return this.everyMs === null ? this.calendar.next(time) : this.calendar.afterWorkingTime(time, this.everyMs);
  }

  /** Whether the date in a file's name or folder determines which due time the file belongs to. */
  get isDated(): boolean {
    return this.everyMs === null && (hasDate(this.settings.pattern) || hasDate(this.settings.folder));
  }

  fill(template: string, at: number): string {
    return fillDates(template, this.calendar.localTime(at));
  }
}
