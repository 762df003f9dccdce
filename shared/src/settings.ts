import { z } from 'zod';

const timeOfDaySchema = z.string().regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'A time of day looks like 08:30.');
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
  .refine(isTimeZone, 'This is not a time zone. One looks like Europe/Berlin.');

const speedPeriodSchema = z
  .strictObject({ from: timeOfDaySchema, to: timeOfDaySchema, bytesPerSecond: speedSchema })
  .refine(({ from, to }) => from !== to, 'A period must end at another time than it begins.');

/** The settings that an admin can change while the server is running. */
export const serverSettingsSchema = z.strictObject({
  bytesPerSecond: speedSchema.describe('The limit for all downloads together; null for none.'),
  speedPeriods: z
    .array(speedPeriodSchema)
    .max(24)
    .describe('Times of day with another limit. The first that applies wins.'),
  summaryAt: timeOfDaySchema.describe('When the daily summary is sent.'),
  timeZone: timeZoneSchema.describe('The zone of these times.'),
  historyDays: z
    .number()
    .int()
    .min(1)
    .max(36_500)
    .nullable()
    .describe('How long ended transfers are kept; null for ever.'),
  allowHosts: z
    .array(z.string().trim().max(300))
    .max(200)
    .describe('In addition to TOWLINE_ALLOW_HOSTS, and in the same form.'),
});

export type ServerSettings = z.infer<typeof serverSettingsSchema>;
