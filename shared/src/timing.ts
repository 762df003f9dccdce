import { z } from 'zod';
import { checkDateFields } from './date-template.ts';
import { readDurationWithin } from './duration.ts';
import { readText } from './input-error.ts';
import { limits } from './limits.ts';
import { matchesOnlyTemporary, namePatternSchema, ONLY_TEMPORARY } from './pattern.ts';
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

/** A pattern for the names in a folder. */
export const globSchema = namePatternSchema.refine((glob) => !matchesOnlyTemporary(glob), ONLY_TEMPORARY);
