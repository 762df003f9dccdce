import { z } from 'zod';
import { labelSchema, referenceSchema } from './label.ts';
import { folderSchema } from './path.ts';
import { markerSchema } from './protocols/fields.ts';
import { teamField } from './team.ts';
import { calendarFields, cronSchema, durationText, globSchema, withDates } from './timing.ts';
import { timeSchema } from './transfer.ts';

const channelNames = z.array(referenceSchema).max(20).default([]);
export const lineSchema = z
  .string()
  .trim()
  .max(500)
  .regex(/^\P{Cc}*$/u, 'This must be one line.');

const feedFields = z.strictObject({
  name: labelSchema,
  team: teamField,
  connection: referenceSchema.nullish().describe('Left out, the folder is in your files.'),
  folder: withDates(folderSchema).prefault('').describe('May hold a date, as the pattern may.'),
  pattern: globSchema.describe(
    'A glob. With a date such as {yesterday:YYYYMMDD}, each file is credited to its own day.',
  ),
  watch: z
    .enum(['folder', 'transfers'])
    .default('folder')
    .describe("`transfers` counts Towline's own fetches and deliveries to that folder, without listing it."),
  every: durationText('1s', '366d')
    .optional()
    .describe('Counted from the last arrival, or from the creation of the feed.'),
  cron: cronSchema.optional(),
  ...calendarFields,
  grace: durationText('0s', '30d').prefault('0s'),
  settle: durationText('0s', '1d')
    .prefault('30s')
    .describe('How long a file must stay unchanged. Not with a marker, or when transfers are watched.'),
  marker: markerSchema.describe('If set, a file counts once this is beside it, and not before.'),
  minBytes: z.number().int().min(1).default(1),
  minCount: z.number().int().min(1).max(10_000).default(1),
  emptyMeansNothingToday: z.boolean().default(false),
  owner: lineSchema.min(1, 'Someone must own each feed.'),
  contact: lineSchema.default(''),
  channels: channelNames.describe(
    "Left empty, every channel that wants feed.missing is notified, or else the owner's other channels.",
  ),
  escalateAfter: durationText('1s', '366d').optional(),
  escalateTo: channelNames.describe('Needs escalateAfter.'),
  forwardTo: z
    .strictObject({ destination: referenceSchema.nullable(), folder: withDates(folderSchema).prefault('') })
    .nullish(),
});

export const feedSettingsSchema = feedFields
  .refine(({ every, cron }) => (every === undefined) !== (cron === undefined), {
    path: ['cron'],
    message: 'Give either a due time as cron, or "every".',
  })
  .refine(
    ({ cron, businessDaysOnly, holidays, timezone }) => timezone || !(cron || businessDaysOnly || holidays.length),
    { path: ['timezone'], message: 'Say which time zone the days and times are in.' },
  );

export const acknowledgementSchema = z.object({ by: z.string(), note: z.string(), at: timeSchema });

/** Its settings stand beside these fields. */
export const feedSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  status: z.enum(['waiting', 'ok', 'missing', 'paused']),
  lastArrivalAt: timeSchema.nullable(),
  nextDeadlineAt: timeSchema.nullable(),
  acknowledged: acknowledgementSchema.nullable().describe('Of the outage that it is in.'),
  pausedUntil: timeSchema.nullable(),
  unheard: z.boolean().describe('No channel would receive its alarms.'),
  problem: z.string().nullable().describe('Why the last look could not tell what its folder holds.'),
});

export const dayStateSchema = z.enum(['on_time', 'late', 'missing', 'due', 'paused', 'not_due', 'unwatched']);

export type FeedSettings = z.output<typeof feedSettingsSchema>;
export type FeedSettingsInput = z.input<typeof feedSettingsSchema>;
export type Feed = z.infer<typeof feedSchema>;
export type DayState = z.infer<typeof dayStateSchema>;
