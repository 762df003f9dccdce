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
import { timeSchema, transferSchema } from './transfer.ts';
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

const DATES = 'Can contain {date} or {yesterday:YYYYMMDD}.';
const datedGlobsSchema = globsSchema.pipe(z.array(withDates(z.string())));

const scheduleFieldsSchema = z.strictObject({
  name: field(labelSchema, { label: 'Name' }),
  team: teamField,
  enabled: field(z.boolean().default(true), { label: 'Enabled' }),
  cron: field(cronSchema, {
    label: 'When',
    placeholder: '06:00',
    hint: 'A time of day, an interval such as “every 4 hours”, or a cron expression.',
  }),
  ...calendarFields,
  timezone: field(timeZoneSchema, { label: 'Time zone', kind: 'zone' }),
  url: field(
    withDates(parsedTextSchema(limits.urlLength, (text) => withPlainBraces(readLink(text).href)))
      .optional()
      .describe('Can contain dates, such as {yesterday:YYYYMMDD}.'),
    { label: 'Link', required: true, hint: DATES },
  ),
  headers: field(headersSchema.optional(), {
    label: 'Request headers',
    kind: 'key',
    hint: 'Leave empty to keep the saved headers. They are removed if you change the site.',
  }),
  from: referenceSchema
    .optional()
    .describe('The name of a connection to download new files from. Use instead of `url`.'),
  fromFolder: field(withDates(folderSchema).prefault(''), { label: 'Source folder' }),
  pattern: field(namePatternSchema.prefault('*'), { label: 'File name pattern', hint: DATES }),
  settle: field(durationText('0s', '1d').prefault(DEFAULT_SETTLE), {
    label: 'Wait until unchanged for',
    kind: 'duration',
  }),
  afterFetch: afterFetchFields.afterFetch,
  moveTo: withDates(folderSchema)
    .optional()
    .describe("The folder to move the source file to, relative to the connection's root folder. Can contain dates."),
  follow: z
    .boolean()
    .default(false)
    .describe('List the files of the link or folder, as for a group, and download the new files.'),
  include: field(datedGlobsSchema.default([]).describe('A list of globs, as for a group. Used only when following.'), {
    label: 'Include only',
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
        'Use "all", "none", a number, or a list of paths under "only" or "except".',
      )
      .default('all')
      .describe(
        'Which files the first run downloads when following. A number selects that many of the latest files. `only` and `except` contain paths from a preview, and are removed after the first run.',
      ),
    {
      label: 'On the first run, download',
      options: [
        ['all', 'All existing files'],
        ['1', 'The latest file'],
        ['3', 'The latest 3 files'],
        ['10', 'The latest 10 files'],
        ['none', 'Nothing (only future files)'],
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
      .describe(
        'The number of files saved by this schedule to keep on the server. The newest files, by their own dates, are kept.',
      ),
    {
      label: 'Number of files to keep',
      placeholder: 'All',
      hint: 'Older files saved by this schedule are moved to the trash.',
    },
  ),
  destination: referenceSchema.nullish(),
  folder: field(withDates(folderSchema).prefault(''), { label: 'Folder' }),
  fileName: field(
    withDates(nameSchema).prefault('').describe('The file name for a link. If empty, the name from the site is used.'),
    {
      label: 'Save as',
      placeholder: 'The name from the site',
    },
  ),
  ifExists: field(ifExistsSchema.optional(), { label: 'If the file already exists' }),
  waitFor: field(
    durationText('0s', '30d')
      .prefault(DEFAULT_WAIT)
      .describe('How long to keep checking for a file that is not available yet.'),
    { label: 'Wait for a late file for up to', kind: 'duration' },
  ),
  askEvery: field(durationText('1s', '1d').prefault(DEFAULT_ASK_EVERY), {
    label: 'While waiting, check again every',
    kind: 'duration',
  }),
  alertIfNothing: field(z.boolean().default(true), { label: 'Alert if a run finds no files' }),
});

export const scheduleSettingsSchema = scheduleFieldsSchema.check(checkScheduleSettings, checkAfterFetch);

export const runSchema = z.object({
  dueAt: timeSchema,
  state: z
    .enum(['waiting', 'fetching', 'done', 'unchanged', 'nothing', 'failed', 'merged', 'cancelled'])
    .describe(
      '`unchanged`: nothing had changed since the previous run. `merged`: the run was missed, and a later run requests the same files.',
    ),
  files: z.number(),
  backfill: z.boolean(),
  isSettling: z.boolean().describe('The run has found new files, and waits until they have stopped changing.'),
  note: z.string().nullable(),
});

export const listedRunSchema = runSchema.extend({
  transfers: z
    .array(transferSchema.pick({ id: true, ownerId: true, name: true, url: true, destination: true, folder: true }))
    .describe("The run's first five transfers that are still in the history."),
});

const warningSchema = z.string().nullable().describe('Another schedule deletes or moves the same source files.');

/** The object also contains the schedule's settings, except for the link's login and the headers. */
export const scheduleSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  nextRunAt: timeSchema.nullable(),
  lastRun: runSchema.nullable(),
  problem: z.string().nullable().describe("The reason why the schedule's runs will fail, if any."),
  failing: runSchema
    .pick({ dueAt: true, note: true })
    .extend({ state: z.enum(['failed', 'nothing']) })
    .nullable()
    .describe(
      "The schedule's latest failure, until the schedule recovers. A newer unfinished run does not hide the failure.",
    ),
  changedTo: listingKindSchema
    .nullable()
    .describe(
      'The kind of document that the followed link now returns, if it has changed. Runs fail until the change is accepted.',
    ),
  isIncomplete: z
    .boolean()
    .describe('True if part of the listing cannot be read. Runs fail until the incomplete listing is accepted.'),
  unheard: z.boolean().describe('True if no channel would receive alerts about this schedule.'),
  warning: warningSchema,
});

const readOnlySchema = z
  .unknown()
  .optional()
  .describe('Read-only. Accepted so that a schedule from a response can be sent back unchanged.');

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
  skipped: z.string().nullable().describe('The reason why this run will be skipped.'),
});

export const schedulePreviewSchema = z.object({ items: z.array(plannedRunSchema), warning: warningSchema });

export type ScheduleFields = z.output<typeof scheduleFieldsSchema>;
export type SchedulePreview = z.infer<typeof schedulePreviewSchema>;
export type ScheduleSettings = z.output<typeof scheduleSettingsSchema>;
export type ScheduleSettingsInput = z.input<typeof scheduleSettingsSchema>;
export type Schedule = z.infer<typeof scheduleSchema>;
export type Run = z.infer<typeof runSchema>;
export type ListedRun = z.infer<typeof listedRunSchema>;
export type PlannedRun = z.infer<typeof plannedRunSchema>;
