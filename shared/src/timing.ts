import { z } from 'zod';
import { checkDateFields } from './date-template.ts';
import { readDurationWithin } from './duration.ts';
import { field } from './form-field.ts';
import { parsedTextSchema } from './input-error.ts';
import { limits } from './limits.ts';
import { matchesOnlyTemporary, namePatternSchema, ONLY_TEMPORARY_MESSAGE } from './pattern.ts';
import { timeZoneSchema } from './settings.ts';

/** Validates a duration but keeps it as text, so that it is returned as it was entered. */
export function durationText(min: string, max: string): z.ZodType<string, string> {
  return parsedTextSchema(32, (text) => {
    readDurationWithin(text, min, max);
    return text.trim();
  });
}

/** Allows date fields in a text and validates them. They are stored as typed, and filled in for each due time. */
export function withDates(schema: z.ZodType<string, string>): z.ZodType<string, string> {
  return schema.pipe(parsedTextSchema(limits.urlLength, checkDateFields));
}

export const daySchema = z.iso.date('Enter a date such as 2027-01-31.');
export const cronSchema = z
  .string()
  .trim()
  .min(1, 'Enter a time or an interval.')
  .max(200)
  .describe('A cron expression with five fields, or six fields with seconds first.');

export const calendarFields = {
  timezone: field(timeZoneSchema.optional(), { label: 'Time zone', kind: 'zone', required: true }),
  businessDaysOnly: field(z.boolean().default(false).describe('Skip Saturdays and Sundays.'), {
    label: 'Monday to Friday only',
  }),
  holidays: field(z.array(daySchema).max(1000).default([]), {
    label: 'Holidays',
    kind: 'list',
    placeholder: '2027-01-01, 2027-12-25',
  }),
};

/** A pattern for the file names in a folder. */
export const globSchema = namePatternSchema.refine((glob) => !matchesOnlyTemporary(glob), ONLY_TEMPORARY_MESSAGE);
