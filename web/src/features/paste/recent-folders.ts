// Remembers the folders that links were most recently submitted to from this browser.
import { folderSchema } from '@towline/shared';
import { z } from 'zod';
import type { Draft } from './draft.ts';

const MAX_REMEMBERED = 30;
const MAX_OFFERED = 5;

const recentSchema = z.array(z.object({ destination: z.string(), folder: z.string() })).catch([]);

function loadRecentFolders(userId: string): z.output<typeof recentSchema> {
  return recentSchema.parse(JSON.parse(localStorage.getItem(`folders ${userId}`) ?? '[]'));
}

export function rememberFolder(userId: string, { destination, folder: typedFolder }: Draft): void {
  const folder = folderSchema.safeParse(typedFolder).data;
  if (!folder) return;
  const others = loadRecentFolders(userId).filter(
    (entry) => entry.destination !== destination || entry.folder !== folder,
  );
  localStorage.setItem(
    `folders ${userId}`,
    JSON.stringify([{ destination, folder }, ...others].slice(0, MAX_REMEMBERED)),
  );
}

/** Returns the recent folders at the draft's destination, most recent first. */
export function getRecentFolders(userId: string, { destination }: Draft): string[] {
  return loadRecentFolders(userId)
    .flatMap((entry) => (entry.destination === destination ? entry.folder : []))
    .slice(0, MAX_OFFERED);
}
