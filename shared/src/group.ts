import { z } from 'zod';
import { hasDate } from './date-template.ts';
import { parsedTextSchema } from './input-error.ts';
import { referenceSchema } from './label.ts';
import { limits } from './limits.ts';
import { readLink } from './link.ts';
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
  ifExistsSchema,
  NOW_OR_LATER,
  transferRequestSchema,
} from './transfer-request.ts';

export { globsSchema };

const { headers, destination, folder, startAt } = transferRequestSchema.shape;

const undatedGlobsSchema = globsSchema.refine(
  (globs) => !globs.some(hasDate),
  'Only a schedule fills in the dates of a pattern. Write the date itself.',
);

export const previewPathsSchema = z.array(z.string().max(4096)).max(limits.previewFiles);

export const groupRequestSchema = z
  .strictObject({
    url: parsedTextSchema(limits.urlLength, (text) => checkRangeFits(readLink(text)))
      .optional()
      .describe('A directory index, an FTP folder, a page, a feed, a Metalink, a Hugging Face repository or a range.'),
    headers,
    from: referenceSchema.optional().describe('In place of a link: a connection, whose folder is `path`.'),
    path: existingPathSchema.optional(),
    transfer: z
      .string()
      .max(64)
      .optional()
      .describe(
        'In place of a link: a failed transfer, whose link, login, headers and checksum are used. The group replaces it.',
      ),
    include: undatedGlobsSchema.optional().describe('Globs. One without a slash matches the name alone.'),
    exclude: undatedGlobsSchema.optional(),
    only: previewPathsSchema
      .min(1, 'Name at least one file, or leave this out to take all.')
      .optional()
      .describe('Paths, as a preview gave them.'),
    checksum: checksumSchema
      .nullish()
      .describe('A list of checksums, or the link to a list. A file that the list does not name is not downloaded.'),
    destination,
    folder,
    ifExists: ifExistsSchema.optional().describe('For a file that is there with other content. The default is fail.'),
    startAt,
    ...afterFetchFields,
    now: z.boolean().optional().describe('Download it now, on one lease, which progress polls with its id renew.'),
  })
  .check(({ value, issues }) => {
    // The rules below need valid links and paths, so they are skipped if a field is already invalid.
    if (issues.length > 0) return;
    const { url, from, transfer, path, headers, include = [], exclude = [], moveTo, now, startAt } = value;
    const sources = [url, from, transfer].filter((source) => source !== undefined);
    const rules: [field: string, isBroken: unknown, message: string][] = [
      ['url', sources.length !== 1, 'Give either a link, or a connection and a folder on it.'],
      [
        'path',
        path !== undefined && !from,
        'This is for a folder on a connection. To say where the files go, use "folder".',
      ],
      ['headers', (url || from) && areHeadersUnused(url, headers), HEADERS_NEED_HTTP],
      ['exclude', excludesEverything(include, exclude), 'This excludes every file.'],
      ['moveTo', moveTo && moveTo === path, 'The files are in this folder already.'],
      ['now', now && startAt, NOW_OR_LATER],
    ];
    for (const [field, isBroken, message] of rules)
      if (isBroken) issues.push({ code: 'custom', path: [field], message, input: value });
  })
  .check(checkAfterFetch);

const leftOutSchema = z.object({
  path: z.string().describe('Below the listed folder, or a link. It is empty for the rest of the listing itself.'),
  reason: z.string(),
});

const leftOutFields = {
  leftOut: z
    .array(leftOutSchema)
    .describe("The first 100 entries that were seen and not taken, other than by the user's choice."),
  leftOutCount: z.number().describe('Of all such entries.'),
};

export const groupSchema = z.object({
  id: z.string(),
  revision: z.number(),
  name: z.string(),
  status: z
    .enum(['listing', 'running', 'done', 'failed', 'cancelled'])
    .describe('`failed` if a file did, or not all could be listed.'),
  ownerId: z.string(),
  senderId: z.string().describe('Of the user who asked for it, or of the team whose schedule did.'),
  mode: transferModeSchema,
  paused: z.boolean(),
  files: z.object({
    total: z.number(),
    running: z.number(),
    done: z.number(),
    skipped: z.number().describe('They were there already.'),
    failed: z.number(),
    cancelled: z.number(),
  }),
  bytes: z.number().describe('Of the files that are done or skipped, and what the others have so far.'),
  totalBytes: z.number().nullable().describe('Null while a size is unknown. An index may give rounded ones.'),
  bytesAtRisk: z.number().describe('Of running files that would have to start again after a pause.'),
  destination: z.string().nullable(),
  folder: z.string(),
  error: failureSchema.nullable().describe('What went wrong with its listing.'),
  ...leftOutFields,
  canRetry: z.boolean().describe('The group has files or a listing that a retry would start again.'),
  canAccept: z.boolean().describe('A part could not be listed, and the user can accept the group without that part.'),
  waitingFor: waitingForSchema.nullable().describe('While none of its files runs: what its next file waits for.'),
  cancelReason: cancelReasonSchema.nullable(),
  createdAt: timeSchema,
  endedAt: timeSchema.nullable(),
});

export const listingKindSchema = z.enum(['index', 'folder', 'range', 'page', 'feed', 'metalink', 'repository']);

export const previewSchema = z.object({
  kind: listingKindSchema,
  name: z.string(),
  items: z.array(z.object({ url: z.string(), path: z.string(), size: z.number().nullable() })),
  total: z.number().describe('Of the files that were found. Only the first 10,000 are items.'),
  totalBytes: z.number().describe('Of those whose sizes are known.'),
  problem: z.string().nullable().describe('Why there may be more.'),
  ...leftOutFields,
  hasChecksum: z
    .boolean()
    .describe('The request, or the transfer that it names, has a checksum. A preview does not read it.'),
  freeBytes: z.number().nullable().describe('At the destination. Null unless that is on the server.'),
});

export const progressSchema = transferListSchema.extend({ groups: z.array(groupSchema) });

/** A message of the WebSocket at /api/updates. `stale` means that there are more changes than the message lists. */
export const updateSchema = progressSchema.extend({
  stale: z.boolean(),
  teamsChanged: z
    .boolean()
    .optional()
    .describe('You have joined or left a team, or it has another name or you another role.'),
});

export type GroupRequest = z.output<typeof groupRequestSchema>;
export type GroupRequestInput = z.input<typeof groupRequestSchema>;
export type Group = z.infer<typeof groupSchema>;
export type LeftOut = z.infer<typeof leftOutSchema>;
export type ListingKind = z.infer<typeof listingKindSchema>;
export type Preview = z.infer<typeof previewSchema>;
export type Update = z.infer<typeof updateSchema>;
