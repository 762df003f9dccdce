import { z } from 'zod';
import { limits } from '../limits.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

export const TRASH_DAYS = 7;

const locationSchema = z.string().nullable().describe('A server folder. Null for your files.');

const trashItemSchema = z.object({
  id: z.string(),
  location: locationSchema,
  path: z.string(),
  kind: z.enum(['file', 'folder']),
  size: z.number(),
  removedAt: timeSchema,
  removedBy: z.string().nullable().describe("A user's or a team's name."),
  reason: z
    .enum(['deleted', 'replaced', 'keep_last', 'after_fetch'])
    .describe('Deleted in Files, replaced by a transfer, or deleted by `keepLast` or by `afterFetch`.'),
});

const trashQuerySchema = z.object({
  location: z.string().max(255).optional().describe('A server folder, or empty for your files. Left out, all of them.'),
  offset: z.coerce.number<number>().int().min(0).default(0),
  limit: z.coerce.number<number>().int().min(1).max(limits.pageSize).default(200),
});
const trashPageSchema = z.object({ items: z.array(trashItemSchema), total: z.number(), totalBytes: z.number() });
const restoredSchema = z.object({ location: locationSchema, path: z.string().describe('Where it is now.') });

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
    summary: 'Put a file or folder back. If its name is taken, it is numbered.',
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
      location: z.string().max(255).nullish().describe('A server folder. Left out, your files.'),
      until: timeSchema.optional().describe('Leave the files that were removed after this time.'),
    }),
  },
} as const satisfies Record<string, Endpoint>;
