import { z } from 'zod';
import { field } from './form-field.ts';
import { globsSchema, listingKindSchema, previewPathsSchema } from './group.ts';
import { parsedTextSchema } from './input-error.ts';
import { labelSchema, referenceSchema } from './label.ts';
import { limits } from './limits.ts';
import { readLink } from './link.ts';
import { folderSchema, nameSchema } from './path.ts';
import { namePatternSchema } from './pattern.ts';
import { checkScheduleSettings, DEFAULT_ASK_EVERY, DEFAULT_SETTLE, DEFAULT_WAIT } from './schedule-checks.ts';
import { timeZoneSchema } from './settings.ts';
import { teamField } from './team.ts';
import { calendarFields, cronSchema, durationText, withDates } from './timing.ts';
import { timeSchema } from './transfer.ts';
import { afterFetchFields, checkAfterFetch, headersSchema, ifExistsSchema } from './transfer-request.ts';

/** Decodes the braces of date fields, so that a schedule's stored link stays readable. */
export function withPlainBraces(link: string): string {
  return link.replace(/%7B(.{0,100}?)%7D/g, '{$1}');
}

/** Joins the settings whose dates appear in the paths of a run's files. `exclude` is not one of them. */
export function namingTemplate({
  url,
  fromFolder,
  pattern,
  include,
}: Pick<ScheduleFields, 'url' | 'fromFolder' | 'pattern' | 'include'>): string {
  return [url ?? fromFolder, pattern, ...include].join('\n');
}

const DATES = 'May hold {date} or {yesterday:YYYYMMDD}.';
const datedGlobsSchema = globsSchema.pipe(z.array(withDates(z.string())));

const scheduleFieldsSchema = z.strictObject({
  name: field(labelSchema, { label: 'Name' }),
  team: teamField,
  enabled: field(z.boolean().default(true), { label: 'Enabled' }),
  cron: field(cronSchema, { label: 'When', placeholder: '06:00', hint: 'A time of day, “every 4 hours”, or cron.' }),
  ...calendarFields,
  timezone: field(timeZoneSchema, { label: 'Time zone', kind: 'zone' }),
  url: field(
    withDates(parsedTextSchema(limits.urlLength, (text) => withPlainBraces(readLink(text).href)))
      .optional()
      .describe('May hold dates, such as {yesterday:YYYYMMDD}.'),
    { label: 'Link', required: true, hint: DATES },
  ),
  headers: field(headersSchema.optional(), {
    label: "Headers for the link's site",
    kind: 'key',
    hint: 'Left empty, stored ones stay while the site does.',
  }),
  from: referenceSchema.optional().describe('In place of a link: the connection whose new files are fetched.'),
  fromFolder: field(withDates(folderSchema).prefault(''), { label: 'Its folder' }),
  pattern: field(namePatternSchema.prefault('*'), { label: 'Pattern', hint: DATES }),
  settle: field(durationText('0s', '1d').prefault(DEFAULT_SETTLE), { label: 'Unchanged for', kind: 'duration' }),
  afterFetch: afterFetchFields.afterFetch,
  moveTo: withDates(folderSchema)
    .optional()
    .describe("The folder to move it to, from that connection's root. May hold dates."),
  follow: z.boolean().default(false).describe('Expand the link or folder as a group does, and fetch what is new.'),
  include: field(datedGlobsSchema.default([]).describe('When following: globs, as for a group.'), {
    label: 'Only files like',
    kind: 'globs',
    placeholder: '*.csv, *.pdf',
  }),
  exclude: field(datedGlobsSchema.default([]), { label: 'Exclude', kind: 'globs' }),
  firstRun: field(
    z
      .union(
        [
          z.enum(['all', 'none']),
          z.number().int().min(1).max(limits.groupFiles),
          z.strictObject({ only: previewPathsSchema }),
          z.strictObject({ except: previewPathsSchema }),
        ],
        'Give all, none or a number, or paths under "only" or "except".',
      )
      .default('all')
      .describe(
        'When following: what the first run takes. A number takes so many of the latest. `only` and `except` hold paths from a preview, and are dropped after that run.',
      ),
    {
      label: 'The first run takes',
      options: [
        ['all', 'All that is there'],
        ['1', 'The latest one'],
        ['3', 'The latest three'],
        ['10', 'The latest ten'],
        ['none', 'Nothing; only what comes later'],
      ],
    },
  ),
  keepLast: field(
    z
      .number()
      .int()
      .min(1)
      .max(limits.groupFiles)
      .nullish()
      .describe('Keep this many of the files that it has saved on the server: the newest by their own dates.'),
    { label: 'Keep only the last', placeholder: 'All', hint: 'Older files that it has saved go to the trash.' },
  ),
  destination: referenceSchema.nullish(),
  folder: field(withDates(folderSchema).prefault(''), { label: 'Folder' }),
  fileName: field(withDates(nameSchema).prefault('').describe('For a link. Empty, the site names the file.'), {
    label: 'Save as',
    placeholder: 'As the site names it',
  }),
  ifExists: field(ifExistsSchema.optional(), { label: 'If that name is taken' }),
  waitFor: field(
    durationText('0s', '30d').prefault(DEFAULT_WAIT).describe('How long a file that is not there yet is asked for.'),
    { label: 'Wait for a late file for', kind: 'duration' },
  ),
  askEvery: field(durationText('1s', '1d').prefault(DEFAULT_ASK_EVERY), { label: 'Asking every', kind: 'duration' }),
  alertIfNothing: field(z.boolean().default(true), { label: 'Alert if a run finds nothing' }),
});

export const scheduleSettingsSchema = scheduleFieldsSchema.check(checkScheduleSettings, checkAfterFetch);

export const runSchema = z.object({
  dueAt: timeSchema,
  state: z
    .enum(['waiting', 'fetching', 'done', 'unchanged', 'nothing', 'failed', 'merged', 'cancelled'])
    .describe('`unchanged`: all was as it had been. `merged`: it was missed, and a later run asks for the same.'),
  files: z.number(),
  backfill: z.boolean(),
  note: z.string().nullable(),
});

const warningSchema = z.string().nullable().describe('Another schedule deletes or moves the same source files.');

/** The object also contains the schedule's settings, except for the link's login and the headers. */
export const scheduleSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  nextRunAt: timeSchema.nullable(),
  lastRun: runSchema.nullable(),
  problem: z.string().nullable().describe('Why its runs will fail.'),
  failing: runSchema
    .pick({ dueAt: true, note: true })
    .extend({ state: z.enum(['failed', 'nothing']) })
    .nullable()
    .describe('Its latest failure, until it recovers. A newer run that is still open does not hide the failure.'),
  changedTo: listingKindSchema
    .nullable()
    .describe('The followed link now gives a different document, of this kind. Runs fail until that is accepted.'),
  isIncomplete: z
    .boolean()
    .describe('A part of the listing cannot be read, and that can be accepted. Runs fail until then.'),
  unheard: z.boolean().describe('No channel would receive its alarms.'),
  warning: warningSchema,
});

const readOnlySchema = z.unknown().optional().describe('Read-only. It is allowed so that a schedule can be sent back.');

/**
 * This schema does not check combinations of settings. `checkScheduleChange` does that, by comparing them with the
 * stored settings.
 */
export const scheduleDraftSchema = scheduleFieldsSchema.check(checkAfterFetch);

export const scheduleChangeSchema = scheduleDraftSchema.safeExtend({
  id: readOnlySchema,
  nextRunAt: readOnlySchema,
  lastRun: readOnlySchema,
  problem: readOnlySchema,
  failing: readOnlySchema,
  changedTo: readOnlySchema,
  isIncomplete: readOnlySchema,
  unheard: readOnlySchema,
  warning: readOnlySchema,
});

export const plannedRunSchema = z.object({
  dueAt: timeSchema,
  source: z.string(),
  target: z.string(),
  skipped: z.string().nullable().describe('Why it will not run.'),
});

export const schedulePreviewSchema = z.object({ items: z.array(plannedRunSchema), warning: warningSchema });

export type ScheduleFields = z.output<typeof scheduleFieldsSchema>;
export type SchedulePreview = z.infer<typeof schedulePreviewSchema>;
export type ScheduleSettings = z.output<typeof scheduleSettingsSchema>;
export type ScheduleSettingsInput = z.input<typeof scheduleSettingsSchema>;
export type Schedule = z.infer<typeof scheduleSchema>;
export type Run = z.infer<typeof runSchema>;
export type PlannedRun = z.infer<typeof plannedRunSchema>;
