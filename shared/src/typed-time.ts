// Converts times and durations, as people type them, to the forms that the API accepts.
import { InputError } from './input-error.ts';

const ZONE = / \(?(UTC|GMT|[A-Z][A-Za-z_]+(?:\/[\w+-]+)+)\)?$/;
const DURATION = /^(\d+(?:[.,]\d+)?|an?|one)? ?(s|sec|m|min|h|hr|hour|d|day|w|week)(?:ond|ute)?s?$/i;
const HOURS_AND_MINUTES = /^(\d+) ?h(?:ours?|rs?)?(?: and)? ?(\d+) ?m(?:in(?:ute)?s?)?$/i;
/** Spreadsheets append seconds, and some prepend their epoch date. */
const TIME = /^(?:1899-12-3[01][ T])?(\d{1,2})(?:[:h](\d\d)(?::00)?|\.(\d\d))?\s*(?:([ap])\.?m\.?|h|uhr)?$/i;
const WEEKDAYS = ['sunday', 'monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday'];
const DAYS = new RegExp(`\\b(?:every |each |on )?(daily|day|weekday|${WEEKDAYS.join('|')})s?\\b,?`);
const CRON = /^(?:@\w+|[\d*,/?-]+ [\d*,/?-]+(?: \S+){3,5})$/;
const UNITS_PER_LARGER_UNIT: Record<string, number> = { m: 60, h: 24 };

function normalizeWhitespace(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Splits text such as `06:30 Europe/Berlin` into the time and the time zone, if there is one. */
export function splitZone(typed: string): { text: string; timezone: string | undefined } {
  return { text: normalizeWhitespace(typed).replace(ZONE, ''), timezone: ZONE.exec(normalizeWhitespace(typed))?.[1] };
}

/** Converts a duration such as `4 hours` to `4h`. Returns undefined if the text is not a duration. */
export function normalizeDuration(typed: string): string | undefined {
  const [, hours, minutes] = HOURS_AND_MINUTES.exec(normalizeWhitespace(typed)) ?? [];
  if (hours) return `${Number(hours) * 60 + Number(minutes)}m`;
  const [, amountText = '', word] = DURATION.exec(normalizeWhitespace(typed)) ?? [];
  // The comma in `1,500` may be a thousands separator, and `ms` must not be read as minutes.
  if (!word || /,\d{3}|ms$/i.test(typed)) return undefined;
  const amount = /^\d/.test(amountText) ? Number(amountText.replace(',', '.')) : 1;
  const unit = word.charAt(0).toLowerCase();
  return unit === 'w' ? `${amount * 7}d` : amount + unit;
}

/**
 * Converts a time of day such as `6:30 PM` to a cron expression for the given weekdays. Returns undefined if the text
 * is not a time of day.
 */
export function cronOfTime(text: string, days = '*'): string | undefined {
  const [, hourText = '', colonMinutes, dotMinutes, meridiem] =
    TIME.exec(text.replace(/^noon$/i, '12:00').replace(/^midnight$/i, '00:00')) ?? [];
  const [hour, minutes] = [Number(hourText), Number(colonMinutes ?? dotMinutes ?? 0)];
  // A spreadsheet writes 06:00 as 0.25, and a bare number could mean anything.
  const isAmbiguous = /^(0\.\d+|\d+)$/.test(text);
  if (hourText === '' || isAmbiguous || minutes > 59 || hour > (meridiem ? 12 : 23)) return undefined;
  return `${minutes} ${meridiem ? (hour % 12) + (meridiem.toLowerCase() === 'p' ? 12 : 0) : hour} * * ${days}`;
}

/** Parses a time of day with optional weekdays, an interval, or a cron expression. */
export function readTiming(typed: string): { cron: string } | { every: string } {
  const text = normalizeWhitespace(typed).replace(/^cron /i, '');
  if (CRON.test(text)) return { cron: text };
  const words = text
    .toLowerCase()
    .replace(/^hourly$/, 'every hour')
    .replace(/^daily$/, 'every day');
  const every = words.startsWith('every ') && normalizeDuration(words.slice('every '.length));
  if (every) return { every };
  if (/^\d+ ?h$/.test(words))
    throw new InputError(
      `Write “every ${words}” for an interval, or ${Number.parseInt(words, 10)}:00 for a time of day.`,
    );

  const day = DAYS.exec(words)?.[1] ?? 'day';
  const days = day === 'weekday' ? '1-5' : WEEKDAYS.includes(day) ? String(WEEKDAYS.indexOf(day)) : '*';
  const cron = cronOfTime(words.replace(DAYS, '').trim().replace(/^at /, ''), days);
  if (cron) return { cron };
  throw new InputError(
    'Enter a time such as 06:30, 6:30 PM or Monday at 9 AM, an interval such as every 4 hours, or a cron expression.',
  );
}

/** Like `readTiming`, but always returns a cron expression. An interval is counted from midnight. */
export function readCron(typed: string): string {
  const when = readTiming(typed);
  if ('cron' in when) return when.cron;
  const [amount, unit] = [Number(when.every.slice(0, -1)), when.every.slice(-1)];
  if (['1d', '24h'].includes(when.every)) return '0 0 * * *';
  if (unit === 'm' && amount > 0 && amount % 60 === 0) return readCron(`every ${amount / 60}h`);
  if (Number.isInteger(amount) && Number(UNITS_PER_LARGER_UNIT[unit]) % amount === 0)
    return unit === 'm' ? `*/${amount} * * * *` : `0 */${amount} * * *`;
  throw new InputError('The interval must divide evenly into an hour or a day, such as 15 minutes or 4 hours.');
}

/** Formats a cron expression that is a plain daily time as `06:30`. Any other expression is returned unchanged. */
export function timeOfCron(cron: unknown): string {
  return String(cron ?? '').replace(
    /^(\d+) (\d+) \* \* \*$/,
    (_cron, minutes: string, hour: string) => `${hour.padStart(2, '0')}:${minutes.padStart(2, '0')}`,
  );
}
