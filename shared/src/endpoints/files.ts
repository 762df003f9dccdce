import { z } from 'zod';
import { limits } from '../limits.ts';
import { existingPathSchema, nameSchema } from '../path.ts';
import { timeSchema, transferSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const pathSchema = existingPathSchema.describe('The path, relative to the root of the location.');
/** Each of these routes operates on the user's home, or on the server folder named by `location`. */
const locationQuerySchema = z.object({
  location: z.string().max(255).optional().describe('The name of a server folder. Defaults to your files.'),
});
const newNameSchema = nameSchema.refine((name) => name !== '', 'Enter a name.');

const entrySchema = z.object({
  name: z.string(),
  kind: z.enum(['file', 'folder']),
  size: z.number().nullable(),
  modifiedAt: timeSchema.nullable(),
});
export const folderPageSchema = z.object({
  items: z.array(entrySchema),
  total: z.number(),
  problem: z.string().optional().describe('Set if only part of the folder could be listed.'),
});
export const folderQuerySchema = z.object({
  path: existingPathSchema.prefault(''),
  offset: z.coerce.number<number>().int().min(0).default(0),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(200),
});
const ownEntrySchema = entrySchema.extend({
  path: z.string(),
  stamp: z.string().describe('A value that changes when the file is modified or replaced.'),
});
const ownFolderPageSchema = z.object({ items: z.array(ownEntrySchema), total: z.number(), offset: z.number() });
const ownFolderQuerySchema = folderQuerySchema.extend({
  ...locationQuerySchema.shape,
  search: z
    .string()
    .max(200)
    .default('')
    .describe('Search this folder and its subfolders for names that contain all of these words.'),
  sort: z.enum(['name', 'size', 'modified']).default('name'),
  descending: z.stringbool().default(false),
  at: z
    .string()
    .max(4096)
    .optional()
    .describe('Return the page that contains the entry with this name. Use instead of `offset`.'),
});

const chosenEntrySchema = z.strictObject({
  path: pathSchema,
  stamp: z
    .string()
    .max(200)
    .optional()
    .describe('The stamp from the listing. If set, the request fails when the file at that path has changed.'),
});
const chosenEntriesSchema = z.strictObject({ entries: z.array(chosenEntrySchema).max(limits.entriesPerChange) });
const MAX_BULK_BODY_BYTES = 4 * limits.bodyBytes;
const refusedEntriesSchema = z.object({ refused: z.array(z.object({ path: z.string(), detail: z.string() })) });
const deletionsSchema = refusedEntriesSchema.extend({
  trashIds: z.array(z.string()).describe('The ids of the deleted entries in the trash.'),
  permanent: z
    .array(z.string())
    .describe('The paths that were deleted permanently, because there was not enough space in the trash.'),
});

const spaceSchema = z.object({
  usedBytes: z.number().describe('Bytes used by finished files.'),
  keptBytes: z.number().describe('Bytes of partial data that stopped transfers keep so that they can resume.'),
  reservedBytes: z.number().describe('Bytes reserved for running transfers.'),
  quotaBytes: z.number().nullable().describe('The limit for the sum of used, kept and reserved bytes.'),
  freeBytes: z
    .number()
    .describe('Bytes available within both the disk space and the quota. The trash counts as free space.'),
});

const folderSizeSchema = z.object({
  path: z.string(),
  bytes: z.number(),
  isPartial: z.boolean().describe('The time for measuring ran out, so the folder may be larger.'),
});

export type FolderSize = z.infer<typeof folderSizeSchema>;
export type FolderEntry = z.infer<typeof entrySchema>;
export type FolderPage = z.infer<typeof folderPageSchema>;
export type OwnEntry = z.infer<typeof ownEntrySchema>;
export type OwnFolderPage = z.infer<typeof ownFolderPageSchema>;
export type OwnFolderQuery = z.output<typeof ownFolderQuerySchema>;
export type ChosenEntry = z.output<typeof chosenEntrySchema>;
export type RefusedEntries = z.infer<typeof refusedEntriesSchema>;
export type Deletions = z.infer<typeof deletionsSchema>;
export type Space = z.infer<typeof spaceSchema>;

export const fileEndpoints = {
  listFolder: {
    method: 'GET',
    path: '/files',
    summary: 'List a folder. Subfolders are listed before files.',
    query: ownFolderQuerySchema,
    response: ownFolderPageSchema,
  },
  deleteFile: {
    method: 'DELETE',
    path: '/files',
    summary: 'Move a file, or a folder and its contents, to the trash.',
    query: locationQuerySchema.extend({ path: pathSchema }),
  },
  deleteFiles: {
    method: 'POST',
    path: '/files/delete',
    summary: 'Move several files and folders to the trash. An entry that no longer exists counts as deleted.',
    query: locationQuerySchema,
    body: chosenEntriesSchema,
    maxBodyBytes: MAX_BULK_BODY_BYTES,
    response: deletionsSchema,
  },
  moveFiles: {
    method: 'POST',
    path: '/files/move',
    summary: 'Move files and folders into the folder `to`, which is created if necessary. Nothing is overwritten.',
    query: locationQuerySchema,
    body: chosenEntriesSchema.extend({ to: pathSchema }),
    maxBodyBytes: MAX_BULK_BODY_BYTES,
    response: refusedEntriesSchema,
  },
  makeFolder: {
    method: 'POST',
    path: '/files/folders',
    summary: 'Create a folder inside the folder at `path`.',
    query: locationQuerySchema,
    body: z.strictObject({ path: pathSchema, name: newNameSchema }),
  },
  renameFile: {
    method: 'POST',
    path: '/files/rename',
    summary: 'Rename a file or folder. Nothing is overwritten.',
    query: locationQuerySchema,
    body: chosenEntrySchema.extend({ name: newNameSchema }),
  },
  fileContent: {
    method: 'GET',
    path: '/files/content',
    summary: 'Download a file as an attachment. Range requests are supported.',
    query: locationQuerySchema.extend(chosenEntrySchema.shape),
    produces: 'application/octet-stream',
  },
  checkSavedFile: {
    method: 'POST',
    path: '/files/saved/:id/check',
    summary:
      "Check that a transfer's saved file is unchanged, and return the transfer. The file is hashed again if it may have been modified.",
    response: transferSchema,
  },
  savedFile: {
    method: 'GET',
    path: '/files/saved/:id',
    summary: 'Download the file that this transfer saved. Fails if another file has replaced it.',
    produces: 'application/octet-stream',
  },
  acceptFolder: {
    method: 'POST',
    path: '/files/accept-folder',
    summary: 'Use a server folder in its current state, even though its disk does not appear to be mounted.',
    query: locationQuerySchema.required(),
  },
  folderSizes: {
    method: 'POST',
    path: '/files/sizes',
    summary: 'Measure the total size of the files in each of these folders. The request changes nothing.',
    query: locationQuerySchema,
    body: z.strictObject({ paths: z.array(pathSchema).max(limits.pageSize) }),
    maxBodyBytes: MAX_BULK_BODY_BYTES,
    response: z.object({ items: z.array(folderSizeSchema) }),
  },
  space: {
    method: 'GET',
    path: '/files/space',
    summary: 'Get the used and free space.',
    query: locationQuerySchema,
    response: spaceSchema,
  },
} as const satisfies Record<string, Endpoint>;
