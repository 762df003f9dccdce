import { randomBytes } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { access, mkdir, realpath, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { folderOf, isCollected, nameOf } from '@towline/shared';
import type { Database } from '../../db/database.ts';
import type { TrashRow } from '../../db/local-schema.ts';
import { MiB } from '../../lib/bytes.ts';
import type { Clock } from '../../lib/clock.ts';
import type { RemovalResult } from '../../model/removal.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { copyDurably, linkOrRename, statOrNull, syncFolder } from '../../storage/disk/durable.ts';
import { folderSize, removeTree } from '../../storage/disk/folders.ts';
import { fileStampOf } from '../../storage/disk/stamp.ts';
import type { LocalFolder } from '../local-folder.ts';
import type { LocalFolders } from '../local-folders.ts';
import { type TrashCleaner, UNFINISHED_SUFFIX } from './trash-cleaner.ts';
import { nearbyTrashFolders } from './trash-folders.ts';

interface Item {
  folder: LocalFolder;
  path: string;
  reason: TrashRow['reason'];
  userId: string;
}

interface Entry {
  realPath: string;
  stats: Stats;
}

type Move = (from: string, to: string) => Promise<unknown>;

/** After one of these errors, another trash folder may still work. */
const UNUSABLE_FOLDER_CODES = ['EXDEV', 'EACCES', 'EPERM', 'EROFS'];

/**
 * The timestamp in the id lets the cleaner expire a file whose row has been lost, for example by restoring a backup.
 */
function newId(now: number): string {
  return `${now}-${randomBytes(8).toString('hex')}`;
}

/**
 * Returns null if nothing is at the path. Throws if the entry cannot be removed, which avoids copying it for nothing.
 */
async function entryAt({ folder, path }: Item): Promise<Entry | null> {
  const parent = await realpath(join(folder.root, folderOf(path))).catch(nullIfMissing);
  const stats = parent && (await statOrNull(join(parent, nameOf(path))));
  if (!parent || !stats) return null;
  await access(parent, constants.W_OK);
  if (stats.isDirectory()) await access(join(parent, nameOf(path)), constants.W_OK);
  return { realPath: join(parent, nameOf(path)), stats };
}

export function storedPathOf({ trash_folder, id }: Pick<TrashRow, 'trash_folder' | 'id'>): string {
  return join(trash_folder, id);
}

/** The copy gets its final name only when it is complete. */
async function copyAtomically(from: string, to: string): Promise<void> {
  await copyDurably(from, to + UNFINISHED_SUFFIX);
  await rename(to + UNFINISHED_SUFFIX, to);
  await syncFolder(dirname(to));
}

/**
 * Moves files to the trash. The row is written before the file moves, so a crash cannot leave an unlisted file in the
 * trash. If no trash has space for a file, it is deleted permanently, because deleting must still free space.
 */
export class Trash {
  readonly #dataTrash: string;
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #folders: LocalFolders;
  readonly #cleaner: TrashCleaner;

  constructor(
    dataTrash: string,
    { database, clock }: { database: Database; clock: Clock },
    folders: LocalFolders,
    cleaner: TrashCleaner,
  ) {
    this.#dataTrash = dataTrash;
    this.#database = database;
    this.#clock = clock;
    this.#folders = folders;
    this.#cleaner = cleaner;
  }

  async delete(item: Item): Promise<RemovalResult> {
    const entry = await entryAt(item);
    if (!entry) return null;
    const row = await this.#moveToTrash(item, entry, rename).catch(async (error: unknown) => {
      if (!(await statOrNull(entry.realPath))) return null;
      const disk = dirname(entry.realPath);
      if (!(await this.#cleaner.isFull(disk))) throw error;
      // On a full disk even the trash row cannot be written, unless older files are purged first.
      return (await this.#cleaner.free(disk, MiB)) >= MiB ? this.#moveToTrash(item, entry, rename) : null;
    });
    // If the file was copied to the trash or did not fit there, the original still has to be removed.
    if ((await statOrNull(entry.realPath))?.ino === entry.stats.ino)
      await removeTree(entry.realPath).catch(async (error: unknown) => {
        if (row?.kind === 'file') await this.#cleaner.purge([row]);
        throw error;
      });
    return { trashId: row?.id ?? null };
  }

  /** Hard-links the old file into the trash, so that its path is never empty while `write` replaces it. */
  async replace(item: Item, write: () => Promise<unknown>): Promise<RemovalResult> {
    const entry = await entryAt(item);
    const row = entry && !entry.stats.isDirectory() ? await this.#moveToTrash(item, entry, linkOrRename) : null;
    let isReplaced = false;
    try {
      isReplaced = (await write()) !== false;
    } finally {
      if (entry && row && !isReplaced) await this.#undo(row, entry);
    }
    return isReplaced ? { trashId: row?.id ?? null } : null;
  }

  /** Takes the old file out of the trash again, unless another file now has its path. */
  async #undo(row: TrashRow, { realPath, stats: before }: Entry): Promise<void> {
    const current = await statOrNull(realPath);
    const isBack = current
      ? fileStampOf(current) === fileStampOf(before)
      : (await linkOrRename(storedPathOf(row), realPath).catch(() => 'taken')) !== 'taken';
    if (isBack) await this.#cleaner.purge([row]);
  }

  /**
   * Stores the entry in a trash folder. Returns null if it would have to be copied and the data folder's disk has no
   * space for the copy.
   */
  async #moveToTrash(
    { folder, path, reason, userId }: Item,
    { realPath, stats }: Entry,
    move: Move,
  ): Promise<TrashRow | null> {
    const [removed_at, users] = [this.#clock.now(), this.#database.read.selectFrom('users').select('name')];
    const row: TrashRow = {
      id: newId(removed_at),
      origin: folder.origin,
      owner_id: folder.ownerId,
      path,
      kind: stats.isDirectory() ? 'folder' : 'file',
      size: stats.isDirectory() ? await folderSize(realPath) : stats.size,
      trash_folder: this.#dataTrash,
      reason,
      removed_by: (await users.where('id', '=', userId).executeTakeFirst())?.name ?? null,
      removed_at,
    };
    const moveTo = (trash_folder: string): Promise<TrashRow | null> =>
      this.#store({ ...row, trash_folder }, realPath, move).catch((error: unknown) => {
        if (!UNUSABLE_FOLDER_CODES.includes(systemCode(error))) throw error;
        return null;
      });
    try {
      let stored = await moveTo(this.#dataTrash);
      if (stored) return stored;
      const collectedRoots = await this.#folders.serverRoots(isCollected);
      for (const nearby of await nearbyTrashFolders(folder.root, realPath, collectedRoots))
        stored ??= await moveTo(nearby);
      if (stored) return stored;
      // Delete the row first, so that the file does not count as trash that could be purged to make space for its own
      // copy.
      await this.#cleaner.purge([row]);
      const fits = await this.#cleaner.freeSpaceFor(dirname(this.#dataTrash), row.size);
      return fits ? await this.#store(row, realPath, copyAtomically) : null;
    } catch (error) {
      await this.#cleaner.purge([row]);
      throw error;
    }
  }

  async #store(row: TrashRow, realPath: string, move: Move): Promise<TrashRow> {
    await this.#database.write((sql) =>
      sql
        .insertInto('trash')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ trash_folder: row.trash_folder }))
        .execute(),
    );
    // Trash folders are never removed, because another deletion may be about to use them.
    await mkdir(row.trash_folder, { recursive: true, mode: 0o700 });
    await move(realPath, storedPathOf(row));
    return row;
  }
}
