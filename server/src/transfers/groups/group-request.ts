// The stored form of a group's request. It has ids instead of names, and omits the link's login, the headers and the
// link to a checksum list.
import { anyDateMatcher, ifExistsSchema } from '@towline/shared';
import { z } from 'zod';
import { checksumsSchema } from '../../db/transfer-row.ts';
import { jobOptionsSchema } from '../../model/job.ts';

export const storedRequestSchema = z.object({
  source: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('link'), url: z.string() }),
    z.object({ kind: z.literal('file'), connectionId: z.string(), path: z.string() }),
  ]),
  include: z.array(z.string()).optional(),
  exclude: z.array(z.string()).optional(),
  only: z.array(z.string()).optional(),
  checksum: checksumsSchema.optional(),
  ifExists: ifExistsSchema,
  startAt: z.number().nullish(),
  options: jobOptionsSchema,
  commit: z.string().optional(),
});

/**
 * Matches the folders that the group writes to, which its listing must skip. `moveTo` matches with any date, because
 * the folders of other dates hold files that earlier groups moved.
 */
export function outputFolderMatcher(
  moveTo: string | null | undefined,
  folder: string | null,
): (path: string) => boolean {
  const isArchive = moveTo ? anyDateMatcher(moveTo) : null;
  return (path) => path === folder || Boolean(isArchive?.(path));
}

export type StoredRequest = z.infer<typeof storedRequestSchema>;
