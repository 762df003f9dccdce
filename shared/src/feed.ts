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
  .regex(/^\P{Cc}*$/u, 'This must be a single line.');

const feedFields = z.strictObject({
  name: field(labelSchema, { label: 'Name' }),
  team: teamField,
  connection: field(
    referenceSchema.nullish().describe('The name of a connection. If omitted, the folder is in your files.'),
    { label: 'Location' },
  ),
  folder: field(
    withDates(folderSchema)
      .prefault('')
      .describe('The folder in which the file is expected. Can contain a date placeholder.'),
    {
      label: 'Folder',
      hint: 'Can contain a date, such as in/{date}.',
    },
  ),
  pattern: field(
    globSchema.describe(
      'A glob for the file name. With a date such as {yesterday:YYYYMMDD}, each file counts for the day in its name.',
    ),
    {
      label: 'File name pattern',
      placeholder: 'sales_*.csv',
      hint: '* matches any text. With a date, such as sales_{date}.csv, a late file counts for the day in its name.',
    },
  ),
  watch: field(
    z
      .enum(['folder', 'transfers'])
      .default('folder')
      .describe(
        "How arrivals are detected. `transfers` counts Towline's own downloads and deliveries to the folder, without listing the folder.",
      ),
    {
      label: 'Detect arrivals by',
      options: [
        ['folder', 'Checking the folder'],
        ['transfers', "Counting Towline's transfers to the folder"],
      ],
      hint: 'Count transfers only if Towline itself puts the files in this folder, and another program removes them quickly.',
    },
  ),
  every: durationText('1s', '366d')
    .optional()
    .describe(
      'The longest time allowed between arrivals, counted from the last arrival or from when the expected file was created.',
    ),
  cron: cronSchema.optional(),
  ...calendarFields,
  grace: field(durationText('0s', '30d').prefault('0s'), {
    label: 'Grace period',
    kind: 'duration',
    placeholder: 'None',
    hint: 'For example, 30m.',
  }),
  settle: field(
    durationText('0s', '1d')
      .prefault('30s')
      .describe(
        'How long a file must be unchanged before it counts as arrived. Not allowed with a marker file, or when transfers are watched.',
      ),
    { label: 'Wait until unchanged for', kind: 'duration' },
  ),
  marker: field(
    markerSchema.describe('If set, a file counts as arrived only when this marker file exists in the same folder.'),
    {
      label: 'Or wait for a marker file',
      placeholder: '{name}.done',
    },
  ),
  minBytes: field(z.number().int().min(1).default(1), { label: 'Minimum size in bytes' }),
  minCount: field(z.number().int().min(1).max(10_000).default(1), { label: 'Minimum number of files' }),
  emptyMeansNothingToday: field(z.boolean().default(false), { label: 'An empty file means “nothing today”' }),
  owner: field(singleLineSchema.min(1, 'Enter an owner for the expected file.'), {
    label: 'Owner',
    hint: 'The person who is responsible when the file is missing.',
  }),
  contact: field(singleLineSchema.default(''), { label: 'Partner contact' }),
  channels: field(
    channelNames.describe(
      "The channels to notify. If empty, all channels that subscribe to feed.missing are notified. If there are none, the owner's other channels are notified.",
    ),
    {
      label: 'Notify these channels',
      kind: 'several',
      hint: 'If you select none, all channels that receive failures are notified.',
    },
  ),
  escalateAfter: field(durationText('1s', '366d').optional(), {
    label: 'Escalate after',
    kind: 'duration',
    placeholder: 'Never',
    hint: 'For example, 4h.',
  }),
  escalateTo: field(channelNames.describe('Additional channels to notify on escalation. Requires escalateAfter.'), {
    label: 'On escalation, also notify',
    kind: 'several',
  }),
  forwardTo: z
    .strictObject({ destination: referenceSchema.nullable(), folder: withDates(folderSchema).prefault('') })
    .nullish(),
});

export const feedSettingsSchema = feedFields
  .refine(({ every, cron }) => (every === undefined) !== (cron === undefined), {
    path: ['cron'],
    message: 'Set either a due time ("cron") or an interval ("every").',
  })
  .refine(
    ({ cron, businessDaysOnly, holidays, timezone }) => timezone || !(cron || businessDaysOnly || holidays.length),
    { path: ['timezone'], message: 'Choose a time zone for the days and times.' },
  );

export const acknowledgementSchema = z.object({ by: z.string(), note: z.string(), at: timeSchema });

/** The object also contains the feed's settings. */
export const feedSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  status: z.enum(['waiting', 'ok', 'missing', 'paused']),
  lastArrivalAt: timeSchema.nullable(),
  missedDueAt: timeSchema.nullable().describe('While the status is `missing`: when the missing file was due.'),
  nextDeadlineAt: timeSchema.nullable(),
  acknowledged: acknowledgementSchema.nullable().describe('The acknowledgement of the current alarm, if any.'),
  pausedUntil: timeSchema.nullable(),
  unheard: z.boolean().describe('True if no channel would receive alerts about this expected file.'),
  problem: z.string().nullable().describe('The reason why the last check could not list the folder.'),
});

export const dayStateSchema = z.enum(['on_time', 'late', 'missing', 'due', 'paused', 'not_due', 'unwatched']);

export type FeedSettings = z.output<typeof feedSettingsSchema>;
export type FeedSettingsInput = z.input<typeof feedSettingsSchema>;
export type Feed = z.infer<typeof feedSchema>;
export type DayState = z.infer<typeof dayStateSchema>;
