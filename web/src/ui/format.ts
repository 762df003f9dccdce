import { addDays, daySchema } from '@towline/shared';
import prettyBytes from 'pretty-bytes';

export const LOCAL_TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const DATE = { year: 'numeric', month: 'short', day: 'numeric' } as const;
const TIME = { hour: 'numeric', minute: '2-digit', timeZoneName: 'short' } as const;
const dateAndTime = new Intl.DateTimeFormat(undefined, { ...DATE, ...TIME });
const timeOnly = new Intl.DateTimeFormat(undefined, TIME);
const withSeconds = new Intl.DateTimeFormat(undefined, { ...DATE, ...TIME, second: '2-digit' });

export function formatBytes(bytes: number): string {
  return prettyBytes(bytes);
}

export function formatSpeed(bytesPerSecond: number): string {
  return `${prettyBytes(bytesPerSecond)}/s`;
}

/** Formats a date and time in this device's time zone, with the zone's name. The date is omitted if it is today. */
export function formatDateTime(iso: string): string {
  const date = new Date(iso);
  return (date.toDateString() === new Date().toDateString() ? timeOnly : dateAndTime).format(date);
}

export function formatDateTimeWithSeconds(iso: string): string {
  return withSeconds.format(new Date(iso));
}

/** Formats a date and time in the given time zone, such as that of a feed or schedule. */
export function formatDateTimeInZone(iso: string, timeZone: string): string {
  return new Date(iso).toLocaleString(undefined, { ...DATE, ...TIME, timeZone });
}

export function formatCount(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

/** Returns today's date in this device's time zone, as `YYYY-MM-DD`. */
export function localToday(): string {
  return new Date().toLocaleDateString('sv-SE');
}

/**
 * Returns the start of the day in this device's time zone, as ISO 8601. Undefined for an invalid date, such as one
 * whose year is only partly typed.
 */
export function startOfDay(day: string, daysLater = 0): string | undefined {
  if (!daySchema.safeParse(day).success || day < '1970' || day > '9999') return undefined;
  return new Date(`${addDays(day, daysLater)}T00:00`).toISOString();
}
