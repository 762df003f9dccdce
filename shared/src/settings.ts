import { z } from 'zod';

const timeOfDaySchema = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'Enter a time of day such as 08:30.');
const speedSchema = z.number().int().min(1000, 'A speed limit must be at least 1 kB/s.').nullable();

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export const timeZoneSchema = z
  .string()
  .trim()
  .min(1)
  .max(64)
  .refine(isTimeZone, 'Unknown time zone. Enter a name such as Europe/Berlin.');

const speedPeriodSchema = z
  .strictObject({ from: timeOfDaySchema, to: timeOfDaySchema, bytesPerSecond: speedSchema })
  .refine(({ from, to }) => from !== to, 'The start and end of a period must be different.');

/** The settings that an admin can change while the server is running. */
export const serverSettingsSchema = z.strictObject({
  bytesPerSecond: speedSchema.describe('The combined speed limit for all downloads, or null for no limit.'),
  speedPeriods: z
    .array(speedPeriodSchema)
    .max(24)
    .describe('Periods of the day with a different speed limit. The first matching period applies.'),
  summaryAt: timeOfDaySchema.describe('The time of day when the daily summary is sent.'),
  timeZone: timeZoneSchema.describe('The time zone for the speed limit periods and the daily summary.'),
  historyDays: z
    .number()
    .int()
    .min(1)
    .max(36_500)
    .nullable()
    .describe('The number of days to keep finished transfers in the history, or null to keep them forever.'),
  allowHosts: z
    .array(z.string().trim().max(300))
    .max(200)
    .describe('Hosts that are allowed in addition to TOWLINE_ALLOW_HOSTS, in the same format.'),
});

export type ServerSettings = z.infer<typeof serverSettingsSchema>;
