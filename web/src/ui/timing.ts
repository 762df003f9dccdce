// Describes in words when a schedule runs and when an expected file is due.
import { timeOfCron } from '@towline/shared';
import cronstrue from 'cronstrue';

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday', 'Sunday'];
const UNITS: Record<string, string> = { s: 'second', m: 'minute', h: 'hour', d: 'day' };

/** A schedule or an expected file, with `cron`, `timezone`, `businessDaysOnly` and `holidays`. */
type Timing = Record<string, unknown>;

/** Writes a duration such as `4h` as "4 hours". */
export function describeDuration(duration: unknown): string {
  return String(duration).replace(
    /^([\d.]+)([smhd])$/,
    (_duration, amount: string, unit: string) => `${amount} ${UNITS[unit]}${amount === '1' ? '' : 's'}`,
  );
}

export function describeInterval(duration: unknown): string {
  return `every ${describeDuration(duration).replace(/^1 /, '')}`;
}

/** Returns null unless the expression repeats at equal intervals. Every 7 hours does not, as it restarts at midnight. */
function intervalOf(cron: string): string | null {
  if (cron === '* * * * *') return describeInterval('1m');
  if (cron === '0 * * * *') return describeInterval('1h');
  const [, minutes, hours] = /^(?:\*\/(\d+) \*|0 \*\/(\d+)) \* \* \*$/.exec(cron) ?? [];
  if (60 % Number(minutes) === 0) return describeInterval(`${minutes}m`);
  return 24 % Number(hours) === 0 ? describeInterval(`${hours}h`) : null;
}

/** Returns null unless the expression is one time of day, on all days, on weekdays or on one day of the week. */
function timeOfDayOf(cron: string): { time: string; days: string | null } | null {
  const [, daily, days] = /^(\d+ \d+ \* \* )(\*|1-5|[0-7])$/.exec(cron) ?? [];
  if (!days) return null;
  const dayName = days === '1-5' ? 'weekday' : WEEKDAYS[Number(days)];
  return { time: timeOfCron(`${daily}*`), days: dayName ? `${dayName}s` : null };
}

/** Returns the text that a user would type for a due time, such as "Mondays at 09:00". Other expressions stay cron. */
export function typedTimeOf(cron: unknown): string {
  const { time = String(cron), days } = timeOfDayOf(String(cron)) ?? {};
  return days ? `${days} at ${time}` : time;
}

/**
 * Like `typedTimeOf`, but also writes intervals. Do not use it for an expected file, for which "every 6 hours" counts
 * from the last arrival.
 */
export function typedScheduleOf(cron: unknown): string {
  return intervalOf(String(cron)) ?? typedTimeOf(cron);
}

/** Describes the days that are left out, as in " on business days". Returns an empty string if there are none. */
export function describeDays({ businessDaysOnly, holidays }: Timing): string {
  if (businessDaysOnly) return ' on business days';
  return Array.isArray(holidays) && holidays.length > 0 ? ' except on holidays' : '';
}

/** Returns a phrase such as "every 6 hours" or "at 06:00 Berlin on business days". `preposition` replaces "at". */
export function describeTiming(timing: Timing, preposition = 'at'): string {
  const cron = String(timing.cron);
  const city = String(timing.timezone).replace(/.*\//, '').replaceAll('_', ' ');
  const [interval, timeOfDay, days] = [intervalOf(cron), timeOfDayOf(cron), describeDays(timing)];
  if (interval) return interval + days;
  if (timeOfDay) {
    const onDays = timeOfDay.days ? ` on ${timeOfDay.days}${describeDays({ holidays: timing.holidays })}` : days;
    return `${preposition} ${timeOfDay.time} ${city}${onDays || ' every day'}`;
  }
  try {
    const text = cronstrue.toString(cron, { use24HourTimeFormat: true });
    return `${text.replace(/^At/, preposition).replace(/^./, (first) => first.toLowerCase())} (${city})${days}`;
  } catch {
    return `at the times of the cron expression ${cron} (${city})${days}`;
  }
}

/** Returns the time zone of a schedule or an expected file. An expected file with an interval may have none. */
export function zoneOf({ timezone }: Timing): string | undefined {
  return typeof timezone === 'string' ? timezone : undefined;
}
