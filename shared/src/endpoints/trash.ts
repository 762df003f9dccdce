import { z } from 'zod';
import { limits } from '../limits.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

export const TRASH_DAYS = 7;

const locationSchema = z.string().nullable().describe('The name of a server folder, or null for your files.');

const trashItemSchema = z.object({
  id: z.string(),
  location: locationSchema,
  path: z.string(),
  kind: z.enum(['file', 'folder']),
  size: z.number(),
  removedAt: timeSchema,
  removedBy: z.string().nullable().describe('The name of a user or team.'),
  reason: z
    .enum(['deleted', 'replaced', 'keep_last', 'after_fetch'])
    .describe(
      'Why the file is in the trash: it was deleted in Files, replaced by a transfer, or deleted by `keepLast` or `afterFetch`.',
    ),
});

const trashQuerySchema = z.object({
  location: z
    .string()
    .max(255)
    .optional()
    .describe('The name of a server folder, or empty for your files. Defaults to all locations.'),
  offset: z.coerce.number<number>().int().min(0).default(0),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(200),
});
const trashPageSchema = z.object({ items: z.array(trashItemSchema), total: z.number(), totalBytes: z.number() });
const restoredSchema = z.object({
  location: locationSchema,
  path: z.string().describe('The path of the restored file or folder.'),
});

export type TrashItem = z.infer<typeof trashItemSchema>;
export type TrashQuery = z.output<typeof trashQuerySchema>;
export type TrashPage = z.infer<typeof trashPageSchema>;
export type Restored = z.infer<typeof restoredSchema>;

export const trashEndpoints = {
  listTrash: {
    method: 'GET',
    path: '/trash',
    summary: 'List deleted and replaced files, newest first.',
    query: trashQuerySchema,
    response: trashPageSchema,
  },
  restoreFromTrash: {
    method: 'POST',
    path: '/trash/:id/restore',
    summary: 'Restore a file or folder. If the name already exists, a number is added.',
    response: restoredSchema,
  },
  deleteFromTrash: {
    method: 'DELETE',
    path: '/trash/:id',
    summary: 'Delete a file or folder in the trash permanently.',
  },
  emptyTrash: {
    method: 'POST',
    path: '/trash/empty',
    summary: 'Permanently delete everything in the trash of one location.',
    body: z.strictObject({
      location: z.string().max(255).nullish().describe('The name of a server folder. Defaults to your files.'),
      until: timeSchema.optional().describe('Keep the files that were moved to the trash after this time.'),
    }),
  },
} as const satisfies Record<string, Endpoint>;
