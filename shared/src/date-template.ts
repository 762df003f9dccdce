import { DAY } from './duration.ts';
import { InputError } from './input-error.ts';

/** `{date}`, `{yesterday}` or `{date-2}`, with an optional format as in `{yesterday:YYYYMMDD}`. Braces may be percent-encoded. */
const FIELD = /(?:\{|%7B)(date|today|yesterday)([+-]\d{1,3})?(?::([^{}]{0,64}?))?(?:\}|%7D)/gi;
const START_OF_FIELD = /(?:\{|%7B)(?:date|today|yesterday)(?::|[+-]\d|$)/i;
const TOKEN = /YYYY|YY|MM|DD|HH|mm/g;
const DEFAULT_FORMAT = 'YYYY-MM-DD';
const MAX_FIELDS = 20;

export function hasDate(template: string): boolean {
  return template.search(FIELD) >= 0;
}

/** Throws if a date field is incomplete or has an invalid format, such as `{date:yyyy}` or `{date:}`. */
export function checkDateFields(template: string): string {
  const fields = [...template.matchAll(FIELD)];
  if (fields.length > MAX_FIELDS) throw new InputError(`This can contain at most ${MAX_FIELDS} dates.`);
  for (const [field, , , format = DEFAULT_FORMAT] of fields) {
    const rest = format.replace(TOKEN, '');
    if (rest === format || /[a-su-z]/i.test(rest))
      throw new InputError(`${field} has an unknown date format. Use YYYY, YY, MM, DD, HH and mm.`);
  }
  if (START_OF_FIELD.test(template.replace(FIELD, ' ')))
    throw new InputError('A date placeholder is incomplete. Examples: {date}, {date-7}, {yesterday:YYYYMMDD}.');
  return template;
}

export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
}

function offsetOf(base: string, offset = '0'): number {
  return Number(offset) - Number(base.toLowerCase() === 'yesterday');
}

/** Fills in the date fields for a local time, given as `YYYY-MM-DDTHH:mm`. */
export function fillDates(template: string, localTime: string): string {
  return template.replace(FIELD, (_field, base: string, offset?: string, format: string = DEFAULT_FORMAT) => {
    const day = addDays(localTime.slice(0, 10), offsetOf(base, offset));
    const values: Record<string, string> = {
      YYYY: day.slice(0, 4),
      YY: day.slice(2, 4),
      MM: day.slice(5, 7),
      DD: day.slice(8),
      HH: localTime.slice(11, 13),
      mm: localTime.slice(14, 16),
    };
    return format.replace(TOKEN, (token) => values[token] ?? token);
  });
}

/** Converts a template to a glob that matches it on any date. */
export function toAnyDateGlob(template: string): string {
  return template.replace(FIELD, (_field, _base, _offset, format: string = DEFAULT_FORMAT) =>
    format.replace(TOKEN, (token) => '[0-9]'.repeat(token.length)),
  );
}

/**
 * Returns a predicate for whether a text equals the template with some date filled in. The rest of the template is
 * matched literally.
 */
export function anyDateMatcher(template: string): (text: string) => boolean {
  const [zeros, ones] = ['0', '1'].map((digit) =>
    template.replace(FIELD, (_field, _base, _offset, format: string = DEFAULT_FORMAT) =>
      format.replace(TOKEN, (token) => digit.repeat(token.length)),
    ),
  ) as [string, string];
  return (text) =>
    text.length === zeros.length &&
    text.split('').every((letter, at) => (zeros[at] === ones[at] ? letter === zeros[at] : /\d/.test(letter)));
}

/**
 * Returns the offset of the template's day from today, such as -1 for `{yesterday}`. Returns null if no field includes
 * the day.
 */
export function dayOffsetOf(template: string): number | null {
  const [, base, offset] =
    [...template.matchAll(FIELD)].findLast(([, , , format = DEFAULT_FORMAT]) => format.includes('DD')) ?? [];
  return base ? offsetOf(base, offset) : null;
}

/** Whether the template expands differently each day. True for `{date}`, false for `{date:YYYY}`. */
export function hasDayField(template: string): boolean {
  return dayOffsetOf(template) !== null;
}

export function dateFieldsIn(template: string): string[] {
  return template.match(FIELD) ?? [];
}

export type DateUnit = 'minute' | 'hour' | 'day';

/** Returns the longest unit of time within which the template always expands to the same text. */
export function dateUnitOf(template: string): DateUnit {
  const formats = [...template.matchAll(FIELD)].map(([, , , format = '']) => format).join();
  return formats.includes('mm') ? 'minute' : formats.includes('HH') ? 'hour' : 'day';
}
