import { z } from 'zod';
import { hasDate } from './date-template.ts';
import { parsedTextSchema } from './input-error.ts';
import { referenceSchema } from './label.ts';
import { limits } from './limits.ts';
import { originOf, readLink, readWebLink } from './link.ts';
import { checkRangeFits } from './link-range.ts';
import { existingPathSchema } from './path.ts';
import { excludesEverything, globsSchema } from './path-globs.ts';
import {
  cancelReasonSchema,
  failureSchema,
  timeSchema,
  transferListSchema,
  transferModeSchema,
  waitingForSchema,
} from './transfer.ts';
import {
  afterFetchFields,
  areHeadersUnused,
  checkAfterFetch,
  checksumSchema,
  HEADERS_NEED_HTTP,
  headersSchema,
  ifExistsSchema,
  NOW_OR_LATER,
  transferRequestSchema,
} from './transfer-request.ts';

export { globsSchema };

const { headers, destination, folder, startAt } = transferRequestSchema.shape;

const undatedGlobsSchema = globsSchema.refine(
  (globs) => !globs.some(hasDate),
  'Date placeholders in a pattern work only in a schedule. Enter the actual date.',
);

export const previewPathsSchema = z.array(z.string().max(4096)).max(limits.previewFiles);

export const groupRequestSchema = z
  .strictObject({
    url: parsedTextSchema(limits.urlLength, (text) => checkRangeFits(readLink(text)))
      .optional()
      .describe(
        'A link to a directory index, an FTP folder, a page, an RSS or Atom feed, a Metalink, a Hugging Face repository or a range.',
      ),
    headers,
    from: referenceSchema
      .optional()
      .describe('The name of a connection to download the folder `path` from. Use instead of `url`.'),
    path: existingPathSchema.optional(),
    transfer: z
      .string()
      .max(64)
      .optional()
      .describe(
        'The id of a failed transfer whose link, login, headers and checksum should be used. The group replaces the transfer. Use instead of `url`.',
      ),
    include: undatedGlobsSchema
      .optional()
      .describe('A list of globs. A glob without a slash matches only the file name.'),
    exclude: undatedGlobsSchema.optional(),
    only: previewPathsSchema
      .min(1, 'List at least one file, or omit this field to download all files.')
      .optional()
      .describe('The paths to download, as returned by a preview.'),
    checksum: checksumSchema
      .nullish()
      .describe('A list of checksums, or a link to such a list. Files that are not in the list are not downloaded.'),
    destination,
    folder,
    ifExists: ifExistsSchema
      .optional()
      .describe('What to do if a file with the same name and different content exists. The default is fail.'),
    startAt,
    ...afterFetchFields,
    now: z
      .boolean()
      .optional()
      .describe(
        "Download the group immediately, with a single lease. Poll progress with the group's id to renew the lease.",
      ),
  })
  .check(({ value, issues }) => {
    // The rules below need valid links and paths, so they are skipped if a field is already invalid.
    if (issues.length > 0) return;
    const { url, from, transfer, path, headers, include = [], exclude = [], moveTo, now, startAt } = value;
    const sources = [url, from, transfer].filter((source) => source !== undefined);
    const rules: [field: string, isBroken: unknown, message: string][] = [
      ['url', sources.length !== 1, 'Enter either a link, or a connection and a folder on that connection.'],
      [
        'path',
        path !== undefined && !from,
        'This field is the source folder on a connection. Use "folder" to set where the files are saved.',
      ],
      ['headers', (url || from) && areHeadersUnused(url, headers), HEADERS_NEED_HTTP],
      ['exclude', excludesEverything(include, exclude), 'These patterns exclude every file.'],
      ['moveTo', moveTo && moveTo === path, 'The files are already in this folder.'],
      ['now', now && startAt, NOW_OR_LATER],
    ];
    for (const [field, isBroken, message] of rules)
      if (isBroken) issues.push({ code: 'custom', path: [field], message, input: value });
  })
  .check(checkAfterFetch);

export const groupRetrySchema = z
  .strictObject({
    ifExists: ifExistsSchema.optional().describe('If set, only transfers that failed with name_taken are retried.'),
    headers: headersSchema
      .optional()
      .describe("Replace the stored headers that have these names, for the group's unfinished files from `site`."),
    site: parsedTextSchema(limits.urlLength, (text) => originOf(readWebLink(text)))
      .optional()
      .describe('The scheme, host and port that may receive `headers`.'),
  })
  .refine(({ headers, site }) => (headers === undefined) === (site === undefined), {
    path: ['site'],
    message: 'Specify "headers" and "site" together, because headers are sent to only one site.',
  });

const leftOutSchema = z.object({
  path: z
    .string()
    .describe('A path relative to the listed folder, or a link. Empty if the entry refers to the rest of the listing.'),
  reason: z.string(),
});

const leftOutFields = {
  leftOut: z
    .array(leftOutSchema)
    .describe(
      'The first 100 entries that were found but not downloaded. Entries that the user excluded are not included.',
    ),
  leftOutCount: z.number().describe('The total number of entries that were left out.'),
};

export const groupSchema = z.object({
  id: z.string(),
  revision: z.number(),
  name: z.string(),
  status: z
    .enum(['listing', 'running', 'done', 'failed', 'cancelled'])
    .describe('The status is `failed` if a file failed or the listing is incomplete.'),
  ownerId: z.string(),
  senderId: z
    .string()
    .describe('The id of the user who requested the group, or of the team whose schedule created it.'),
  mode: transferModeSchema,
  paused: z.boolean(),
  files: z.object({
    total: z.number(),
    running: z.number(),
    done: z.number(),
    skipped: z.number().describe('The number of files that were skipped because they already existed.'),
    failed: z.number(),
    cancelled: z.number(),
  }),
  bytes: z
    .number()
    .describe('The size of the done and skipped files, plus the bytes downloaded so far for the other files.'),
  totalBytes: z
    .number()
    .nullable()
    .describe("Null while any file's size is unknown. Sizes from a directory index may be rounded."),
  bytesAtRisk: z
    .number()
    .describe('The number of running files that would have to restart from the beginning after a pause.'),
  destination: z.string().nullable(),
  folder: z.string(),
  error: failureSchema.nullable().describe("The error from listing the group's files, if any."),
  ...leftOutFields,
  canRetry: z.boolean().describe('The group has files or a listing that a retry would start again.'),
  canAccept: z
    .boolean()
    .describe('True if the listing is incomplete and the user can accept the group without the missing files.'),
  waitingFor: waitingForSchema
    .nullable()
    .describe('What the next file is waiting for. Set only while no file is running.'),
  retryError: failureSchema.nullable().describe('Why the last attempt of the next queued file failed.'),
  nextAttemptAt: timeSchema.nullable().describe('The start time or the retry time of the next queued file.'),
  firstFailure: z
    .object({ name: z.string(), error: failureSchema })
    .nullable()
    .describe('The first file that has failed.'),
  loginSite: z
    .string()
    .nullable()
    .describe('A site that has refused the group, so that new headers from you may help.'),
  isScheduled: z.boolean().describe('A schedule created the group, so the group contains only new files.'),
  cancelReason: cancelReasonSchema.nullable(),
  createdAt: timeSchema,
  endedAt: timeSchema.nullable(),
});

export const listingKindSchema = z.enum(['index', 'folder', 'range', 'page', 'feed', 'metalink', 'repository']);

export const previewSchema = z.object({
  kind: listingKindSchema,
  name: z.string(),
  items: z.array(z.object({ url: z.string(), path: z.string(), size: z.number().nullable() })),
  total: z.number().describe('The number of files found. Only the first 10,000 are returned as items.'),
  totalBytes: z.number().describe('The total size of the files whose sizes are known.'),
  problem: z.string().nullable().describe('The reason why the listing may be incomplete.'),
  ...leftOutFields,
  hasChecksum: z
    .boolean()
    .describe(
      'True if the request, or the transfer that it refers to, has a checksum. A preview does not read the checksum.',
    ),
  freeBytes: z
    .number()
    .nullable()
    .describe('The free space at the destination. Null if the destination is not on the server.'),
});

export const progressSchema = transferListSchema.extend({ groups: z.array(groupSchema) });

/** A message of the WebSocket at /api/updates. `stale` means that there are more changes than the message lists. */
export const updateSchema = progressSchema.extend({
  stale: z.boolean(),
  teamsChanged: z
    .boolean()
    .optional()
    .describe('You have joined or left a team, the team was renamed, or your role has changed.'),
});

export type GroupRequest = z.output<typeof groupRequestSchema>;
export type GroupRequestInput = z.input<typeof groupRequestSchema>;
export type Group = z.infer<typeof groupSchema>;
export type LeftOut = z.infer<typeof leftOutSchema>;
export type ListingKind = z.infer<typeof listingKindSchema>;
export type Preview = z.infer<typeof previewSchema>;
export type Update = z.infer<typeof updateSchema>;
