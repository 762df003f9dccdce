import { folderOf, inBatches, isAtOrBelow, nameOf, Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { hasFile, needsSourceFile } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { NamedLocation } from '../model/location.ts';
import { fileUrl } from '../model/remote-path.ts';
import { applyFolderMoves, type FileChange, newPathOf } from './folder-moves.ts';
import { changeEach, IDS_PER_TRANSACTION, type QueueContext, type Transaction, transact } from './transaction.ts';

/** The index transfers_by_file contains this many leading characters of a path. */
const KEY_LENGTH = 255;
export const fileKey = raw.raw<string>(`substr(coalesce(moved_to, path), 1, ${KEY_LENGTH})`);
/** The condition of the index transfers_by_gone_file. */
const hasLostFile = raw<boolean>`path is not null and file_gone = 1`;
const LAST_CHARACTER = '\u{10ffff}';

interface SavedPathUpdate {
  seq: number;
  /** The file's new path. Null if the file is gone. */
  path: string | null;
}

export function fileKeyOf(path: string): string {
  return [...path].slice(0, KEY_LENGTH).join('');
}

export function currentPathOf({ path, moved_to }: Pick<TransferRow, 'path' | 'moved_to'>): string | null {
  return moved_to ?? path;
}

export function savedPathOf(row: TransferRow): string {
  const path = currentPathOf(row);
  if (path !== null) return path;
  throw new Problem('wrong_state', 'This transfer has not saved a file.');
}

/**
 * Finds the transfers that saved the changed file, or a file in the changed folder. Each comes with its file's new
 * path.
 */
async function findSavedPathUpdates(
  { database }: QueueContext,
  locationId: string,
  change: FileChange,
  at: number,
  fileCondition = hasFile,
): Promise<SavedPathUpdate[]> {
  const folderPrefix = fileKeyOf(`${change.from}/`);
  const conditions: RawBuilder<boolean>[] = [
    raw`${fileKey} = ${fileKeyOf(change.from)}`,
    raw`${fileKey} >= ${folderPrefix} and ${fileKey} < ${folderPrefix + LAST_CHARACTER}`,
  ];
  const atLocation = database.read
    .selectFrom('transfers')
    .select(['seq', 'path', 'moved_to', 'bytes', 'ended_at'])
    .where('destination_id', '=', locationId)
    .where(fileCondition);
  const rows = (await Promise.all(conditions.map((condition) => atLocation.where(condition).execute()))).flat();
  return rows.flatMap((row) => {
    const path = currentPathOf(row) ?? '';
    // A transfer that ended after the change saved a different file under the old name.
    if (!isAtOrBelow(path, change.from) || Number(row.ended_at) > at) return [];
    return { seq: row.seq, path: row.bytes === (change.size ?? row.bytes) ? newPathOf(path, change) : null };
  });
}

function applySavedPathUpdates(context: QueueContext, updates: SavedPathUpdate[]): Promise<void> {
  const pathOf = new Map(updates.map(({ seq, path }) => [seq, path]));
  return transact(context, async ({ sql, changed }) => {
    const rows = await sql
      .selectFrom('transfers')
      .selectAll()
      .where('seq', 'in', [...pathOf.keys()])
      .execute();
    const after = rows.map((row): TransferRow => {
      const path = pathOf.get(row.seq);
      if (!path) return { ...row, file_gone: 1 };
      const search_text = searchTextOf({ url: row.url, folder: folderOf(path), name: nameOf(path) });
      return { ...row, moved_to: path, search_text, file_gone: 0 };
    });
    if (after.length === 0) return;
    const values = after.map(
      (row) => raw`(${raw.lit(row.seq)}, ${row.moved_to}, ${row.search_text}, ${raw.lit(row.file_gone)})`,
    );
    await raw`with followed (seq, moved_to, search_text, file_gone) as (values ${raw.join(values)})
      update transfers set moved_to = followed.moved_to, search_text = followed.search_text, file_gone = followed.file_gone, revision = revision + 1
      from followed where followed.seq = transfers.seq`.execute(sql);
    for (const row of after) changed.push({ row });
  });
}

/**
 * Updates a transfer whose source file was moved or deleted. The copy keeps its original name, and never sends another
 * file that later takes the old path.
 */
function updateSourcePath(
  transaction: Transaction,
  row: TransferRow,
  change: FileChange,
  location: NamedLocation,
): Promise<TransferRow> | TransferRow {
  const isSourceMissing = row.error_code === 'source_missing';
  if (row.status === 'done' || row.step === 'deliver' || isSourceMissing) return row;
  const source_path = newPathOf(row.source_path ?? '', change);
  if (source_path)
    return transaction.update(row, { source_path, url: fileUrl(location.name, source_path), requested_name: row.name });
  if (row.status !== 'queued') return row;
  const message = 'The file was deleted before it was sent.';
  return transaction.apply(row, { type: 'fail', failure: { code: 'source_missing', message, permanent: true } });
}

/**
 * Applies file changes to everything that refers to the paths: default locations, transfers that saved the files,
 * transfers that a user submitted to send them, and unfinished transfers that save into a changed folder. Call it
 * immediately after the change on disk, and never concurrently for one location.
 */
export async function applyFileChanges(
  context: QueueContext,
  location: NamedLocation,
  ownerId: string,
  changes: FileChange[],
): Promise<void> {
  const at = context.clock.now();
  await applyFolderMoves(context, location, ownerId, changes);
  const waiting = await context.database.read
    .selectFrom('transfers')
    .select(['id', 'source_path'])
    .where('source_id', '=', location.id)
    .where(needsSourceFile)
    .where('ordered_by', 'is', null)
    .execute();
  const sourceChanges = new Map<string, FileChange>();
  const updates: SavedPathUpdate[][] = [];
  for (const change of changes) {
    await yieldIfBusy();
    for (const { id, source_path } of waiting)
      if (isAtOrBelow(source_path ?? '', change.from)) sourceChanges.set(id, change);
    updates.push(await findSavedPathUpdates(context, location.id, change, at));
  }
  for (const ids of inBatches([...sourceChanges.keys()], IDS_PER_TRANSACTION))
    await changeEach(context, ids, (transaction, row) =>
      updateSourcePath(transaction, row, sourceChanges.get(row.id) as FileChange, location),
    );
  for (const batch of inBatches(updates.flat(), IDS_PER_TRANSACTION)) await applySavedPathUpdates(context, batch);
}

/** Links a file or folder that was restored from the trash back to the transfers that saved it. */
export async function relinkRestoredFiles(
  context: QueueContext,
  location: NamedLocation,
  change: FileChange,
  removedAt: number,
): Promise<void> {
  // The transfer of a replaced file is not always marked as gone, so check both kinds of row.
  for (const fileCondition of [hasFile, hasLostFile]) {
    const updates = (await findSavedPathUpdates(context, location.id, change, removedAt, fileCondition)).filter(
      ({ path }) => path,
    );
    for (const batch of inBatches(updates, IDS_PER_TRANSACTION)) await applySavedPathUpdates(context, batch);
  }
}
