import { createHash } from 'node:crypto';
import {
  checkDateFields,
  type DateUnit,
  fillDates,
  formatLocation,
  hasDate,
  joinPath,
  type PlannedRun,
  readDuration,
  type ScheduleSettings,
} from '@towline/shared';
import type { RunRow } from '../db/schedule-schema.ts';
import { isoTime } from '../lib/clock.ts';
import { Calendar, UNIT_MS } from '../model/calendar.ts';
import { LINK_LOGIN_PATTERN } from './stored-schedule.ts';

/** Returns a schedule's link, or its folder and pattern, with the date fields not filled in. */
function sourceTemplate({ url, from, fromFolder, pattern }: ScheduleSettings): string {
  return url?.replace(LINK_LOGIN_PATTERN, '$1$3') ?? `${from}:${joinPath(fromFolder, pattern)}`;
}

/** Two runs request the same files if this template expands to the same text for both due times. */
export function requestTemplate(settings: ScheduleSettings): string {
  return [sourceTemplate(settings), ...[...settings.include, ...settings.exclude].filter(hasDate)].join('\n');
}

/** One due time of a schedule. It fills in the date fields of the schedule's settings. */
export class Occurrence {
  readonly dueAt: number;
  readonly settings: ScheduleSettings;
  readonly #calendar: Calendar;

  constructor(settings: ScheduleSettings, dueAt: number, calendar = new Calendar(settings)) {
    this.dueAt = dueAt;
    this.settings = settings;
    this.#calendar = calendar;
  }

  fill(template: string): string {
    return fillDates(template, this.#calendar.localTime(this.dueAt));
  }

  /**
   * Like `fill`, but returns the template unchanged if its braces are not valid date fields. This supports settings
   * that were stored before they could contain dates.
   */
  fillIfValid(template: string): string {
    try {
      return this.fill(checkDateFields(template));
    } catch {
      return template;
    }
  }

  get source(): string {
    return this.fill(sourceTemplate(this.settings));
  }

  /** The source in the format that the page uses. The format of `source` cannot change, because stored keys contain it. */
  get displaySource(): string {
    const { url, from, fromFolder, pattern } = this.settings;
    return url ? this.source : formatLocation(from, this.fill(joinPath(fromFolder, pattern)));
  }

  get #request(): string {
    return this.fill(requestTemplate(this.settings));
  }

  get sourceHash(): string {
    return createHash('sha256').update(this.#request).digest('base64url');
  }

  /**
   * Whether the given run requested the same files. A run without a recorded link hash is assumed to have used the
   * current settings.
   */
  isSameAs({ due_at, link_hash }: Pick<RunRow, 'due_at' | 'link_hash'>): boolean {
    return this.sourceHash === (link_hash ?? new Occurrence(this.settings, due_at, this.#calendar).sourceHash);
  }

  get moveTo(): string | undefined {
    return this.settings.moveTo && this.fillIfValid(this.settings.moveTo);
  }

  get target(): { folder: string; name: string | null } {
    const { folder, fileName, url } = this.settings;
    return { folder: this.fill(folder), name: (url && this.fill(fileName)) || null };
  }

  /**
   * The due time of the next run if that run requests exactly the same files, and otherwise infinity. From that time
   * on, this run has nothing of its own to fetch.
   */
  get supersededAt(): number {
    const next = this.#calendar.next(this.dueAt);
    return next !== null && new Occurrence(this.settings, next, this.#calendar).#request === this.#request
      ? next
      : Number.POSITIVE_INFINITY;
  }

  get deadlineAt(): number {
    return Math.min(this.dueAt + readDuration(this.settings.waitFor), this.supersededAt);
  }

  /** Returns the first and last millisecond of the local minute, hour or day that contains the due time. */
  period(unit: DateUnit): { start: number; end: number } {
    const end = this.#calendar.endOf(unit, this.dueAt);
    const start = unit === 'day' ? this.#calendar.startOf(this.#calendar.dayOf(this.dueAt)) : end + 1 - UNIT_MS[unit];
    return { start, end };
  }

  describe(): string {
    return this.#calendar.describe(this.dueAt);
  }

  plan(skipped: string | null): PlannedRun {
    const { folder, name } = this.target;
    return {
      dueAt: isoTime(this.dueAt),
      source: this.displaySource,
      target: formatLocation(this.settings.destination, joinPath(folder, name ?? '')),
      skipped,
    };
  }
}
