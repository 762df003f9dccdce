import { join } from 'node:path';
import { folderOf, joinPath, nameOf, Problem, type Restored, type TrashPage, type TrashQuery } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { type Actor, can, permitted, visibleTo } from '../../access/can.ts';
import { numbered } from '../../core/file-name.ts';
import { TRASH_NAME } from '../../core/staging.ts';
import { systemCode } from '../../core/transfer-error.ts';
import type { TrashRow } from '../../db/local-schema.ts';
import { found } from '../../db/named.ts';
import { copyDurably, placeDurably, statOrNull } from '../../disk/durable.ts';
import { removeTree } from '../../disk/folders.ts';
import { ownFile } from '../../disk/ownership.ts';
import { isoTime } from '../../lib/clock.ts';
import { followRestored } from '../../queue/follow-file.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import type { Quotas } from '../homes/quotas.ts';
import { asProblem, type FileActions } from '../local/file-actions.ts';
import type { LocalFolder } from '../local/local-folder.ts';
import type { LocalFolders } from '../local/local-folders.ts';
import { storedPathOf } from './trash.ts';
import type { TrashCleaner } from './trash-cleaner.ts';

interface Parts {
  queue: QueueContext;
  folders: LocalFolders;
  fileActions: FileActions;
  quotas: Quotas;
  cleaner: TrashCleaner;
}

/** Gives `from` the row's name in the folder, or else the first free numbered name. Resolves to that name. */
async function placeNumbered(from: string, realFolder: string, { path, kind }: TrashRow): Promise<string> {
  for (let number = 0; ; number += 1) {
    // A folder has no extension, whatever dots its name holds.
    const name = kind === 'folder' && number > 0 ? `${nameOf(path)} (${number})` : numbered(nameOf(path), number);
    if ((await placeDurably(from, join(realFolder, name))) !== 'taken') return name;
  }
}

/** A team does not see the files that were deleted before it got the folder. The heir of a removed user sees them. */
function wasVisibleTo(user: Actor): RawBuilder<boolean> {
  return raw`(${visibleTo(user)} or owner_id not in (select id from users))`;
}

function checkIsComplete(isComplete: boolean): void {
  if (!isComplete)
    throw new Problem(
      'forbidden',
      "The server's disk did not let Towline delete every file. The remaining files stay in the trash. An admin can find the cause in the server's log.",
    );
}

/** What users do with the trash. Whoever may use a location sees its trash, and whoever may delete there changes it. */
export class TrashActions {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  async list(user: Actor, { location, offset, limit }: TrashQuery): Promise<TrashPage> {
    const { queue, folders } = this.#parts;
    const places =
      location === undefined
        ? (await this.#foldersOf(user)).filter(({ ownerId }) => can(user, 'operate', { owner_id: ownerId }))
        : [await folders.named(user, 'operate', location)];
    const origins = places.map(({ origin }) => origin);
    const rows = queue.database.read.selectFrom('trash').where('origin', 'in', origins).where(wasVisibleTo(user));
    const [page, { total, bytes }] = await Promise.all([
      rows.selectAll().orderBy('removed_at', 'desc').orderBy('id').offset(offset).limit(limit).execute(),
      rows
        .select(({ fn }) => [fn.countAll<number>().as('total'), fn.sum<number | string | null>('size').as('bytes')])
        .executeTakeFirstOrThrow(),
    ]);
    const items = page.map(({ id, origin, path, kind, size, reason, removed_at, removed_by }) => ({
      id,
      location: places[origins.indexOf(origin)]?.location.name ?? null,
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
    const { queue, fileActions, quotas, cleaner } = this.#parts;
    const { folder } = await this.#managed(user, id);
    return fileActions.exclusively(folder, async () => {
      // Read again, since a second request for the same file may have been first.
      const { row } = await this.#managed(user, id);
      if (!(await statOrNull(storedPathOf(row))))
        throw new Problem('not_found', `"${nameOf(row.path)}" is no longer in the trash on the server's disk.`);
      const putBack = (): Promise<string> =>
        this.#putBack(row, folder).catch((error) => Promise.reject(asProblem(error)));
      const path = await (folder.location.kind === 'home' ? quotas.adding(user, row.size, putBack) : putBack());
      await cleaner.purge([row]);
      const size = row.kind === 'file' ? row.size : undefined;
      await followRestored(queue, folder.location, { from: row.path, to: path, size }, row.removed_at);
      return { location: folder.location.name, path };
    });
  }

  async delete(user: Actor, id: string): Promise<void> {
    const { row } = await this.#managed(user, id);
    const refused = await this.#parts.cleaner.purge([row]);
    checkIsComplete(refused.length === 0);
  }

  async empty(user: Actor, location: string | null | undefined, until: string | undefined): Promise<void> {
    const { queue, folders, cleaner } = this.#parts;
    const folder = await folders.named(user, 'manage', location);
    // The files of a disk that is not mounted cannot be deleted, so their rows must stay.
    await folder.locate('', 'folder');
    const last = until === undefined ? queue.clock.now() : Date.parse(until);
    const { isComplete } = await cleaner.purgeOldest((rows) =>
      rows.where('origin', '=', folder.origin).where(wasVisibleTo(user)).where('removed_at', '<=', last),
    );
    checkIsComplete(isComplete);
  }

  /** Two connections can have the same root, and then share a trash. The user's strongest right counts. */
  async #foldersOf(user: Actor): Promise<LocalFolder[]> {
    const rank = ({ ownerId }: LocalFolder): number => Number(can(user, 'manage', { owner_id: ownerId }));
    return (await this.#parts.folders.visibleTo(user)).sort((a, b) => rank(b) - rank(a));
  }

  async #managed(user: Actor, id: string): Promise<{ row: TrashRow; folder: LocalFolder }> {
    const rows = this.#parts.queue.database.read.selectFrom('trash').selectAll().where(wasVisibleTo(user));
    const row = found(await rows.where('id', '=', id).executeTakeFirst(), 'file in the trash');
    const folder = found(
      (await this.#foldersOf(user)).find(({ origin }) => origin === row.origin),
      'file in the trash',
    );
    permitted(user, 'manage', { owner_id: folder.ownerId }, 'file in the trash');
    // Throws while its disk is not mounted, when the file can be neither restored nor deleted.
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
        await ownFile(copy, { groupId: (await folder.rules.ownership()).groupId });
        return await placeNumbered(copy, realFolder, row);
      } finally {
        await removeTree(copy);
      }
    });
    return joinPath(parent, placed);
  }
}
