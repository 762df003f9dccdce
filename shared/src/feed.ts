import { z } from 'zod';
import { field } from './form-field.ts';
import { labelSchema, referenceSchema } from './label.ts';
import { folderSchema } from './path.ts';
import { markerSchema } from './protocols/fields.ts';
import { teamField } from './team.ts';
import { calendarFields, cronSchema, durationText, globSchema, withDates } from './timing.ts';
import { timeSchema } from './transfer.ts';

const channelNames = z.array(referenceSchema).max(20).default([]);
export const singleLineSchema = z
  .string()
  .trim()
  .max(500)
  .regex(/^\P{Cc}*$/u, 'This must be one line.');

const feedFields = z.strictObject({
  name: field(labelSchema, { label: 'Name' }),
  team: teamField,
  connection: field(referenceSchema.nullish().describe('Left out, the folder is in your files.'), { label: 'Where' }),
  folder: field(withDates(folderSchema).prefault('').describe('May hold a date, as the pattern may.'), {
    label: 'Folder',
    hint: 'May hold a date, as in in/{date}.',
  }),
  pattern: field(
    globSchema.describe('A glob. With a date such as {yesterday:YYYYMMDD}, each file is credited to its own day.'),
    {
      label: 'Pattern',
      placeholder: 'SETTLE_*.csv',
      hint: 'A date, as in SETTLE_{yesterday:YYYYMMDD}.csv, credits a late file to its own day.',
    },
  ),
  watch: field(
    z
      .enum(['folder', 'transfers'])
      .default('folder')
      .describe("`transfers` counts Towline's own fetches and deliveries to that folder, without listing it."),
    {
      label: 'Look at',
      options: [
        ['folder', 'The folder'],
        ['transfers', "Towline's transfers to it"],
      ],
      hint: 'Choose transfers if files are collected at once.',
    },
  ),
  every: durationText('1s', '366d')
    .optional()
    .describe('Counted from the last arrival, or from the creation of the feed.'),
  cron: cronSchema.optional(),
  ...calendarFields,
  grace: field(durationText('0s', '30d').prefault('0s'), {
    label: 'Grace',
    kind: 'duration',
    placeholder: 'None',
    hint: 'Such as 30m.',
  }),
  settle: field(
    durationText('0s', '1d')
      .prefault('30s')
      .describe('How long a file must stay unchanged. Not with a marker, or when transfers are watched.'),
    { label: 'Unchanged for', kind: 'duration' },
  ),
  marker: field(markerSchema.describe('If set, a file counts once this is beside it, and not before.'), {
    label: 'Or its marker file',
    placeholder: '{name}.done',
  }),
  minBytes: field(z.number().int().min(1).default(1), { label: 'At least this many bytes' }),
  minCount: field(z.number().int().min(1).max(10_000).default(1), { label: 'At least this many files' }),
  emptyMeansNothingToday: field(z.boolean().default(false), { label: 'An empty file means “nothing today”' }),
  owner: field(singleLineSchema.min(1, 'Someone must own each feed.'), {
    label: 'Owner',
    hint: 'Who acts when it is missing.',
  }),
  contact: field(singleLineSchema.default(''), { label: 'Contact at the partner' }),
  channels: field(
    channelNames.describe(
      "Left empty, every channel that wants feed.missing is notified, or else the owner's other channels.",
    ),
    {
      label: 'Tell these channels',
      kind: 'several',
      hint: 'If you select none, all channels that receive problems are notified.',
    },
  ),
  escalateAfter: field(durationText('1s', '366d').optional(), {
    label: 'Escalate after',
    kind: 'duration',
    placeholder: 'Never',
    hint: 'Such as 4h.',
  }),
  escalateTo: field(channelNames.describe('Needs escalateAfter.'), { label: 'Then also tell', kind: 'several' }),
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

/** The object also contains the feed's settings. */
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
