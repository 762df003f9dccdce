// Chooses where a removed file is kept. Moving a file within its own disk is instant and needs no free space.
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TRASH_NAME } from '../../model/staging.ts';
import { statOrNull } from '../../storage/disk/durable.ts';
import { isWithin, mountPointOf } from '../../storage/disk/folders.ts';

/** Another system account may have put a symbolic link, or its own folder, under the trash's name. */
async function isSafe(folder: string, mustBeOwn: boolean): Promise<boolean> {
  const stats = await statOrNull(folder).catch(() => null);
  return !stats || (stats.isDirectory() && (!mustBeOwn || stats.uid === (process.getuid?.() ?? stats.uid)));
}

/**
 * Returns the candidate trash folders on a file's own disk, best first. The best is next to the location's root, where
 * programs that scan the root do not see it. The others are in each folder from the root down to the file. A folder
 * that a partner collects from never contains a trash, because some collectors also take hidden folders.
 */
export async function nearbyTrashFolders(root: string, realPath: string, collectedRoots: string[]): Promise<string[]> {
  const [rootParent, mountPoint] = [dirname(await realpath(root)), await mountPointOf(dirname(realPath))];
  const folders: string[] = [];
  for (let parent = dirname(realPath); ; parent = dirname(parent)) {
    const isCollected = collectedRoots.some((collected) => isWithin(collected, parent));
    const folder = join(parent, TRASH_NAME);
    if (!isCollected && (await isSafe(folder, parent === rootParent))) folders.unshift(folder);
    if (parent === rootParent || parent === mountPoint) return folders;
  }
}
