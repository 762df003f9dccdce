// Where a removed file is kept. Moving a file within its disk is instant and needs no room.
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TRASH_NAME } from '../../core/staging.ts';
import { statOrNull } from '../../disk/durable.ts';
import { isWithin, mountPointOf } from '../../disk/folders.ts';

/** Another account may have put a link, or a folder of its own, under the trash's name. */
async function isSafe(folder: string, mustBeOwn: boolean): Promise<boolean> {
  const stats = await statOrNull(folder).catch(() => null);
  return !stats || (stats.isDirectory() && (!mustBeOwn || stats.uid === (process.getuid?.() ?? stats.uid)));
}

/**
 * The trash folders on a file's own disk, best first: beside the location's root, where no scanner of that root looks,
 * and then in each folder from the root down to the file. A folder that a partner collects from never holds a trash,
 * because some collectors take hidden folders too.
 */
export async function nearbyTrashFolders(root: string, realPath: string, collectedRoots: string[]): Promise<string[]> {
  const [beside, mountPoint] = [dirname(await realpath(root)), await mountPointOf(dirname(realPath))];
  const folders: string[] = [];
  for (let parent = dirname(realPath); ; parent = dirname(parent)) {
    const isCollected = collectedRoots.some((collected) => isWithin(collected, parent));
    const folder = join(parent, TRASH_NAME);
    if (!isCollected && (await isSafe(folder, parent === beside))) folders.unshift(folder);
    if (parent === beside || parent === mountPoint) return folders;
  }
}
