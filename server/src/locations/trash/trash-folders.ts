// Where a removed file is kept. Moving a file within its disk is instant and needs no room.
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { TRASH_NAME } from '../../core/staging.ts';
import { statOrNull } from '../../disk/durable.ts';
import { mountPointOf } from '../../disk/folders.ts';
import type { LocalFolder } from '../local/local-folder.ts';

/** Another account may have put a link, or a folder of its own, under the trash's name. */
async function isSafe(folder: string, mustBeOwn: boolean): Promise<boolean> {
  const stats = await statOrNull(folder).catch(() => null);
  return !stats || (stats.isDirectory() && (!mustBeOwn || stats.uid === (process.getuid?.() ?? stats.uid)));
}

/**
 * The trash folders on a file's own disk, best first: beside the location's root, where no scanner or collector of that
 * root looks, and then inside the root. A folder that a partner collects from never holds a trash, because some
 * collectors take hidden folders too.
 */
export async function nearbyTrashFolders({ root, rules }: LocalFolder, realPath: string): Promise<string[]> {
  const [realRoot, mountPoint] = await Promise.all([realpath(root), mountPointOf(dirname(realPath))]);
  const isBelowMountPoint = mountPoint.length < realRoot.length;
  const beside = join(dirname(realRoot), TRASH_NAME);
  const inside = join(isBelowMountPoint ? realRoot : mountPoint, TRASH_NAME);
  const folders: string[] = [];
  if (isBelowMountPoint && (await isSafe(beside, true))) folders.push(beside);
  if (!rules.isCollected && (await isSafe(inside, false))) folders.push(inside);
  return folders;
}
