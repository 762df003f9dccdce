import { join } from 'node:path';
import { folderOf, joinPath, nameOf, Problem, type Restored, type TrashPage, type TrashQuery } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { type Actor, can, requirePermission, visibleTo } from '../../accounts/can.ts';
import type { TrashRow } from '../../db/local-schema.ts';
import { orNotFound } from '../../db/resource-names.ts';
import { isoTime } from '../../lib/clock.ts';
import { numberedName } from '../../model/file-name.ts';
import { TRASH_NAME } from '../../model/staging.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { relinkRestoredFiles } from '../../queue/file-changes.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import { copyDurably, placeDurably, statOrNull } from '../../storage/disk/durable.ts';
import { removeTree } from '../../storage/disk/folders.ts';
import { applyFileOwnership } from '../../storage/disk/ownership.ts';
import { asProblem, type FileActions } from '../file-actions.ts';
import type { LocalFolder } from '../local-folder.ts';
import type { LocalFolders } from '../local-folders.ts';
import type { Quotas } from '../quotas.ts';
import { storedPathOf } from './trash.ts';
import type { TrashCleaner } from './trash-cleaner.ts';

interface Dependencies {
  queue: QueueContext;
  folders: LocalFolders;
  fileActions: FileActions;
  quotas: Quotas;
  cleaner: TrashCleaner;
}

/**
 * Puts `from` in the folder under the row's name, or under the first free numbered name. Resolves to the name that was
 * used.
 */
async function placeNumbered(from: string, realFolder: string, { path, kind }: TrashRow): Promise<string> {
  for (let number = 0; ; number += 1) {
    // A folder name has no extension, even if it contains dots.
    const name = kind === 'folder' && number > 0 ? `${nameOf(path)} (${number})` : numberedName(nameOf(path), number);
    if ((await placeDurably(from, join(realFolder, name))) !== 'taken') return name;
  }
}

/**
 * A team does not see files that were deleted before it got the folder. The successor of a removed user does see them.
 */
function wasVisibleTo(user: Actor): RawBuilder<boolean> {
  return raw`(${visibleTo(user)} or owner_id not in (select id from users))`;
}

function checkIsComplete(isComplete: boolean): void {
  if (!isComplete)
    throw new Problem(
      'forbidden',
      "Some files could not be deleted from the server's disk and are still in the trash. An admin can find the cause in the server's log.",
    );
}

/**
 * User operations on the trash. Anyone who may use a location can see its trash. Anyone who may delete files there can
 * change its trash.
 */
export class TrashActions {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  async list(user: Actor, { location, offset, limit }: TrashQuery): Promise<TrashPage> {
    const { queue, folders } = this.#deps;
    const locations =
      location === undefined
        ? (await this.#foldersOf(user)).filter(({ ownerId }) => can(user, 'operate', { owner_id: ownerId }))
        : [await folders.named(user, 'operate', location)];
    const origins = locations.map(({ origin }) => origin);
    const rows = queue.database.read.selectFrom('trash').where('origin', 'in', origins).where(wasVisibleTo(user));
    const [page, { total, bytes }] = await Promise.all([
      rows.selectAll().orderBy('removed_at', 'desc').orderBy('id').offset(offset).limit(limit).execute(),
      rows
        .select(({ fn }) => [fn.countAll<number>().as('total'), fn.sum<number | string | null>('size').as('bytes')])
        .executeTakeFirstOrThrow(),
    ]);
    const items = page.map(({ id, origin, path, kind, size, reason, removed_at, removed_by }) => ({
      id,
      location: locations[origins.indexOf(origin)]?.location.name ?? null,
      path,
      kind,
      size,
      removedAt: isoTime(removed_at),
      removedBy: removed_by,
      reason,
    }));
    return { items, total, totalBytes: Number(bytes) };
  }

  async restore(user: Actor, id: string): Promise<Restored> {
    const { queue, fileActions, quotas, cleaner } = this.#deps;
    const { folder } = await this.#findManagedItem(user, id);
    return fileActions.withFolderLock(folder, async () => {
      // Read the row again, because a concurrent request may already have restored the file.
      const { row } = await this.#findManagedItem(user, id);
      if (!(await statOrNull(storedPathOf(row))))
        throw new Problem('not_found', `"${nameOf(row.path)}" is no longer in the trash on the server's disk.`);
      const putBack = (): Promise<string> =>
        this.#putBack(row, folder).catch((error) => Promise.reject(asProblem(error)));
      const path = await (folder.location.kind === 'home' ? quotas.withQuotaFor(user, row.size, putBack) : putBack());
      await cleaner.purge([row]);
      const size = row.kind === 'file' ? row.size : undefined;
      await relinkRestoredFiles(queue, folder.location, { from: row.path, to: path, size }, row.removed_at);
      return { location: folder.location.name, path };
    });
  }

  async delete(user: Actor, id: string): Promise<void> {
    const { row } = await this.#findManagedItem(user, id);
    const failedRows = await this.#deps.cleaner.purge([row]);
    checkIsComplete(failedRows.length === 0);
  }

  async empty(user: Actor, location: string | null | undefined, until: string | undefined): Promise<void> {
    const { queue, folders, cleaner } = this.#deps;
    const folder = await folders.named(user, 'manage', location);
    // Throws if the disk is not mounted. Its files cannot be deleted then, so their rows must stay.
    await folder.locate('', 'folder');
    const cutoff = until === undefined ? queue.clock.now() : Date.parse(until);
    const { isComplete } = await cleaner.purgeOldest((rows) =>
      rows.where('origin', '=', folder.origin).where(wasVisibleTo(user)).where('removed_at', '<=', cutoff),
    );
    checkIsComplete(isComplete);
  }

  /**
   * Two connections can have the same root and then share a trash. Folders that the user can manage are sorted first,
   * so that the strongest permission applies.
   */
  async #foldersOf(user: Actor): Promise<LocalFolder[]> {
    const rank = ({ ownerId }: LocalFolder): number => Number(can(user, 'manage', { owner_id: ownerId }));
    return (await this.#deps.folders.visibleTo(user)).sort((a, b) => rank(b) - rank(a));
  }

  async #findManagedItem(user: Actor, id: string): Promise<{ row: TrashRow; folder: LocalFolder }> {
    const rows = this.#deps.queue.database.read.selectFrom('trash').selectAll().where(wasVisibleTo(user));
    const row = orNotFound(await rows.where('id', '=', id).executeTakeFirst(), 'file in the trash');
    const folder = orNotFound(
      (await this.#foldersOf(user)).find(({ origin }) => origin === row.origin),
      'file in the trash',
    );
    requirePermission(user, 'manage', { owner_id: folder.ownerId }, 'file in the trash');
    // Throws while the disk is not mounted, because the file can then be neither restored nor deleted.
    await folder.locate('', 'folder');
    return { row, folder };
  }

  async #putBack(row: TrashRow, folder: LocalFolder): Promise<string> {
    const parent = await folder.ensureFolder(folderOf(row.path), (name) => name);
    const realFolder = await folder.locate(parent, 'folder');
    const placed = await placeNumbered(storedPathOf(row), realFolder, row).catch(async (error: unknown) => {
      if (systemCode(error) !== 'EXDEV') throw error;
      const copy = join(realFolder, `${TRASH_NAME}-${row.id}`);
      try {
        await copyDurably(storedPathOf(row), copy);
        await applyFileOwnership(copy, { groupId: (await folder.rules.ownership()).groupId });
        return await placeNumbered(copy, realFolder, row);
      } finally {
        await removeTree(copy);
      }
    });
    return joinPath(parent, placed);
  }
}
