import { z } from 'zod';
import { limits } from '../limits.ts';
import { existingPathSchema, nameSchema } from '../path.ts';
import { timeSchema, transferSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const pathSchema = existingPathSchema.describe('From the top of the location.');
/** Each of these routes operates on the user's home, or on the server folder named by `location`. */
const locationQuerySchema = z.object({
  location: z.string().max(255).optional().describe('A server folder. Left out, your files.'),
});
const newNameSchema = nameSchema.refine((name) => name !== '', 'Give a name.');

const entrySchema = z.object({
  name: z.string(),
  kind: z.enum(['file', 'folder']),
  size: z.number().nullable(),
  modifiedAt: timeSchema.nullable(),
});
export const folderPageSchema = z.object({
  items: z.array(entrySchema),
  total: z.number(),
  problem: z.string().optional().describe('Set if only a part of the folder could be listed.'),
});
export const folderQuerySchema = z.object({
  path: existingPathSchema.prefault(''),
  offset: z.coerce.number<number>().int().min(0).default(0),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(200),
});
const ownEntrySchema = entrySchema.extend({
  path: z.string(),
  stamp: z.string().describe('Differs once a file has been changed, or something else has taken the name.'),
});
const ownFolderPageSchema = z.object({ items: z.array(ownEntrySchema), total: z.number(), offset: z.number() });
const ownFolderQuerySchema = folderQuerySchema.extend({
  ...locationQuerySchema.shape,
  search: z.string().max(200).default('').describe('Words that a name must all hold, in this folder or below it.'),
  sort: z.enum(['name', 'size', 'modified']).default('name'),
  descending: z.stringbool().default(false),
  at: z.string().max(4096).optional().describe('In place of `offset`: the page that holds the entry of this name.'),
});

const chosenEntrySchema = z.strictObject({
  path: pathSchema,
  stamp: z
    .string()
    .max(200)
    .optional()
    .describe('The stamp from the listing. With it, the request does not touch another file at that path.'),
});
const chosenEntriesSchema = z.strictObject({ entries: z.array(chosenEntrySchema).max(limits.entriesPerChange) });
const MAX_BULK_BODY_BYTES = 4 * limits.bodyBytes;
const refusedEntriesSchema = z.object({ refused: z.array(z.object({ path: z.string(), detail: z.string() })) });
const deletionsSchema = refusedEntriesSchema.extend({
  trashIds: z.array(z.string()).describe('The ids that the deleted entries have in the trash.'),
  permanent: z.array(z.string()).describe('The paths that were deleted permanently, since the trash had no room.'),
});

const spaceSchema = z.object({
  usedBytes: z.number().describe('Of finished files.'),
  keptBytes: z.number().describe('Of stopped transfers, which can go on from them.'),
  reservedBytes: z.number().describe('Set aside for running transfers.'),
  quotaBytes: z.number().nullable().describe('The limit for these three together.'),
  freeBytes: z.number().describe('What the disk and the quota both leave. The trash counts as free.'),
});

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
    summary: 'List a folder: its folders, then its files.',
    query: ownFolderQuerySchema,
    response: ownFolderPageSchema,
  },
  deleteFile: {
    method: 'DELETE',
    path: '/files',
    summary: 'Move a file, or a folder with all that it holds, to the trash.',
    query: locationQuerySchema.extend({ path: pathSchema }),
  },
  deleteFiles: {
    method: 'POST',
    path: '/files/delete',
    summary: 'Move several files and folders to the trash. An entry that is gone already counts as deleted.',
    query: locationQuerySchema,
    body: chosenEntriesSchema,
    maxBodyBytes: MAX_BULK_BODY_BYTES,
    response: deletionsSchema,
  },
  moveFiles: {
    method: 'POST',
    path: '/files/move',
    summary: 'Move files and folders into the folder `to`, which is made if need be. Nothing is overwritten.',
    query: locationQuerySchema,
    body: chosenEntriesSchema.extend({ to: pathSchema }),
    maxBodyBytes: MAX_BULK_BODY_BYTES,
    response: refusedEntriesSchema,
  },
  makeFolder: {
    method: 'POST',
    path: '/files/folders',
    summary: 'Make a folder inside the folder at `path`.',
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
    summary: 'Fetch a file as an attachment. Ranges are supported.',
    query: locationQuerySchema.extend(chosenEntrySchema.shape),
    produces: 'application/octet-stream',
  },
  checkSavedFile: {
    method: 'POST',
    path: '/files/saved/:id/check',
    summary: 'Read a transfer after making sure of its file, which is hashed if it has been touched.',
    response: transferSchema,
  },
  savedFile: {
    method: 'GET',
    path: '/files/saved/:id',
    summary: 'Fetch the file that this transfer saved, and no other that has taken its name.',
    produces: 'application/octet-stream',
  },
  acceptFolder: {
    method: 'POST',
    path: '/files/accept-folder',
    summary: 'Use a server folder as it is now, although its disk seems not to be mounted.',
    query: locationQuerySchema.required(),
  },
  space: {
    method: 'GET',
    path: '/files/space',
    summary: 'Space used and free.',
    query: locationQuerySchema,
    response: spaceSchema,
  },
} as const satisfies Record<string, Endpoint>;
