import { DAY } from './duration.ts';
import { InputError } from './input-error.ts';

/** `{date}`, `{yesterday}` or `{date-2}`, with an optional format as in `{yesterday:YYYYMMDD}`. Braces may be percent-encoded. */
const FIELD = /(?:\{|%7B)(date|today|yesterday)([+-]\d{1,3})?(?::([^{}]*?))?(?:\}|%7D)/gi;
const TOKEN = /YYYY|YY|MM|DD|HH|mm/g;

export function hasDate(template: string): boolean {
  return template.search(FIELD) >= 0;
}

/** Throws if a field's format has letters that are no tokens, as `yyyy` is not. */
export function checkDateFields(template: string): string {
  for (const [field, , , format = ''] of template.matchAll(FIELD)) {
    if (/[a-su-z]/i.test(format.replace(TOKEN, '')))
      throw new InputError(`${field} has a format that Towline does not know. Use YYYY, YY, MM, DD, HH and mm.`);
  }
  return template;
}

export function addDays(day: string, days: number): string {
  return new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);
}

/** Fills the fields in for a wall-clock time, given as `YYYY-MM-DDTHH:mm`. */
export function fillDates(template: string, localTime: string): string {
  return template.replace(FIELD, (_field, base: string, offset = '0', format: string = 'YYYY-MM-DD') => {
    const day = addDays(localTime.slice(0, 10), Number(offset) - Number(base.toLowerCase() === 'yesterday'));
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

/** The glob that a template matches on any date. */
export function onAnyDate(template: string): string {
  return template.replace(FIELD, (_field, _base, _offset, format: string = 'YYYY-MM-DD') =>
    format.replace(TOKEN, (token) => '[0-9]'.repeat(token.length)),
  );
}
