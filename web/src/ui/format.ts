import { addDays, daySchema } from '@towline/shared';
import prettyBytes from 'pretty-bytes';

export const LOCAL_TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DATE = { year: 'numeric', month: 'short', day: 'numeric' } as const;
const TIME = { hour: 'numeric', minute: '2-digit', timeZoneName: 'short' } as const;
const withSeconds = new Intl.DateTimeFormat(undefined, { ...DATE, ...TIME, second: '2-digit' });

export function formatBytes(bytes: number): string {
  return prettyBytes(bytes);
}

export function formatSpeed(bytesPerSecond: number): string {
  return `${prettyBytes(bytesPerSecond)}/s`;
}

/** Creating a format is slow, so the formats are kept for each time zone. */
const formatsByZone = new Map<string | undefined, Record<'date' | 'time' | 'dateAndTime', Intl.DateTimeFormat>>();

/**
 * Formats a date and time with the name of its time zone. The date is omitted if it is today. Pass the time zone of a
 * schedule or an expected file, so that all of its times are shown in the same zone.
 */
export function formatDateTime(iso: string, timeZone?: string): string {
  // Such times stand next to a due time like "06:00", so they use the same 24-hour clock.
  const zone = timeZone ? ({ timeZone, hourCycle: 'h23' } as const) : {};
  const formats = formatsByZone.get(timeZone) ?? {
    date: new Intl.DateTimeFormat(undefined, { ...DATE, ...zone }),
    time: new Intl.DateTimeFormat(undefined, { ...TIME, ...zone }),
    dateAndTime: new Intl.DateTimeFormat(undefined, { ...DATE, ...TIME, ...zone }),
  };
  formatsByZone.set(timeZone, formats);
  const date = new Date(iso);
  const isToday = formats.date.format(date) === formats.date.format(new Date());
  return (isToday ? formats.time : formats.dateAndTime).format(date);
}

export function formatDateTimeWithSeconds(iso: string): string {
  return withSeconds.format(new Date(iso));
}

/** Joins the short details of a row. Falsy details are skipped. */
export function joinDetails(details: unknown[]): string {
  return details.filter(Boolean).join(' · ');
}

/** Formats names as "a, b and c". If `total` is larger than the number of names, the list ends in "and 5 more". */
export function formatList(names: string[], total = names.length): string {
  const rest = total > names.length ? [`${(total - names.length).toLocaleString()} more`] : [];
  return new Intl.ListFormat('en-GB').format([...names, ...rest]);
}

export function capitalize(text: string): string {
  return text.replace(/^./, (first) => first.toUpperCase());
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

/** Returns the day of a time, as `YYYY-MM-DD`. The defaults give today's date on this device. */
export function dayOf(date = new Date(), timeZone = LOCAL_TIME_ZONE): string {
  return date.toLocaleDateString('sv-SE', { timeZone });
}

/**
 * Returns the start of the day in this device's time zone, as ISO 8601. Undefined for an invalid date, such as one
 * whose year is only partly typed.
 */
export function startOfDay(day: string, daysLater = 0): string | undefined {
  if (!daySchema.safeParse(day).success || day < '1970' || day > '9999') return undefined;
  return new Date(`${addDays(day, daysLater)}T00:00`).toISOString();
}
