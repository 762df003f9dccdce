import { z } from 'zod';
import { checkDateFields } from './date-template.ts';
import { readDurationWithin } from './duration.ts';
import { InputError, readText } from './input-error.ts';
import { limits } from './limits.ts';
import { timeZoneSchema } from './settings.ts';

/** A duration that stays text, so that it reads back as it was given. */
export function durationText(least: string, most: string): z.ZodType<string, string> {
  return readText(32, (text) => {
    readDurationWithin(text, least, most);
    return text.trim();
  });
}

/** Kept as it was typed, with its date fields. They are filled in for each due time. */
export function withDates(schema: z.ZodType<string, string>): z.ZodType<string, string> {
  return schema.pipe(readText(limits.urlLength, checkDateFields));
}

export const daySchema = z.iso.date('A date looks like 2027-01-31.');
export const cronSchema = z
  .string()
  .trim()
  .min(1, 'Say when.')
  .max(200)
  .describe('Five fields, or six with seconds first.');

export const calendarFields = {
  timezone: timeZoneSchema.optional(),
  businessDaysOnly: z.boolean().default(false).describe('Not on Saturdays and Sundays.'),
  holidays: z.array(daySchema).max(1000).default([]),
};

export const globSchema = readText(255, (text) => {
  const glob = text.trim();
  if (glob === '' || glob.includes('/'))
    throw new InputError('A pattern matches names in one folder, as SETTLE_*.csv does.');
  if (/\{(\w{2,}\.\.\w+|\w+\.\.\w{2,})\}/.test(glob))
    throw new InputError('A range stands for one character, so write two digits as [0-9][0-9].');
  return checkDateFields(glob);
});
