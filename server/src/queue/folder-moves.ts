// Updates stored folder paths when a folder is renamed or moved in Files.
import { inBatches, isAtOrBelow, OPEN_STATUSES } from '@towline/shared';
import { searchTextOf } from '../db/search-text.ts';
import type { Location } from '../model/location.ts';
import { changeEach, IDS_PER_TRANSACTION, type QueueContext } from './transaction.ts';

/** A move or deletion of one of a user's files or folders. */
export interface FileChange {
  from: string;
  /** Null if the file or folder was deleted. */
  to: string | null;
  /** The size of a moved file. A transfer with a different size saved an earlier file of the same name. */
  size?: number | undefined;
}

export function newPathOf(path: string, { from, to }: FileChange): string | null {
  return to === null ? null : to + path.slice(from.length);
}

/** Null if the folder has not moved. */
function newFolderOf(folder: string, changes: FileChange[]): string | null {
  const change = changes.find(({ from }) => isAtOrBelow(folder, from));
  return change ? newPathOf(folder, change) : null;
}

async function updateDefaultLocations(
  { database }: QueueContext,
  { kind, id }: Location,
  changes: FileChange[],
): Promise<void> {
  const defaults = database.read.selectFrom('default_locations').selectAll();
  const atLocation =
    kind === 'home'
      ? defaults.where('owner_id', '=', id).where('connection_id', 'is', null)
      : defaults.where('connection_id', '=', id);
  for (const { owner_id, folder } of await atLocation.execute()) {
    const moved = newFolderOf(folder, changes);
    if (!moved) continue;
    await database.write((sql) =>
      sql
        .updateTable('default_locations')
        .set({ folder: moved })
        .where('owner_id', '=', owner_id)
        .where('folder', '=', folder)
        .execute(),
    );
  }
}

async function updateGroupFolders({ database }: QueueContext, ids: string[], changes: FileChange[]): Promise<void> {
  for (const id of new Set(ids))
    await database.write(async (sql) => {
      const group = await sql.selectFrom('groups').select('folder').where('id', '=', id).executeTakeFirst();
      const folder = group && newFolderOf(group.folder, changes);
      if (folder) await sql.updateTable('groups').set({ folder }).where('id', '=', id).execute();
    });
}

/** Returns the ids of the groups that still have files to list for this location. */
async function groupsStillListing(
  { database }: QueueContext,
  { kind, id }: Location,
  ownerId: string,
): Promise<string[]> {
  const rows = await database.read
    .selectFrom('listings')
    .innerJoin('groups', 'groups.id', 'listings.id')
    .select(['groups.id', 'destination_id'])
    .where('groups.owner_id', '=', ownerId)
    .execute();
  return rows.flatMap((row) => (row.destination_id === (kind === 'home' ? null : id) ? row.id : []));
}

/** The transfers of a schedule or feed keep the folder from its settings. */
async function updateTransferFolders(
  context: QueueContext,
  locationId: string,
  ownerId: string,
  changes: FileChange[],
): Promise<void> {
  const unfinished = await context.database.read
    .selectFrom('transfers')
    .select(['id', 'folder', 'group_id'])
    .where('owner_id', '=', ownerId)
    .where('status', 'in', [...OPEN_STATUSES, 'failed', 'cancelled'])
    .where('destination_id', '=', locationId)
    .where('folder', '!=', '')
    .where('ordered_by', 'is', null)
    .execute();
  const moving = unfinished.filter(({ folder }) => newFolderOf(folder, changes));
  for (const batch of inBatches(moving, IDS_PER_TRANSACTION))
    await changeEach(
      context,
      batch.map(({ id }) => id),
      (transaction, row) => {
        const folder = row.status !== 'done' && newFolderOf(row.folder, changes);
        return folder ? transaction.update(row, { folder, search_text: searchTextOf({ ...row, folder }) }) : row;
      },
    );
  await updateGroupFolders(
    context,
    moving.flatMap(({ group_id }) => group_id ?? []),
    changes,
  );
}

export async function applyFolderMoves(
  context: QueueContext,
  location: Location,
  ownerId: string,
  changes: FileChange[],
): Promise<void> {
  const movedFolders = changes.filter(({ to, size }) => to !== null && size === undefined);
  if (movedFolders.length === 0) return;
  await updateDefaultLocations(context, location, movedFolders);
  // Update the groups before the transfers, so that a listing adds no more files to the old folder.
  await updateGroupFolders(context, await groupsStillListing(context, location, ownerId), movedFolders);
  await updateTransferFolders(context, location.id, ownerId, movedFolders);
}
