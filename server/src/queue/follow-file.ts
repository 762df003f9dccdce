import { folderOf, inBatches, isAtOrBelow, nameOf, Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import type { NamedLocation } from '../core/location.ts';
import { fileUrl } from '../core/remote-path.ts';
import { hasFile, sendsFile } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { pace } from '../lib/time-slice.ts';
import { type FileChange, followFolders, newPathOf } from './follow-folder.ts';
import { changeEach, IDS_PER_TRANSACTION, type QueueContext, type Transaction, transact } from './transaction.ts';

/** So many of a path's first characters are in the index transfers_by_file. */
const KEY_LENGTH = 255;
export const fileKey = raw.raw<string>(`substr(coalesce(moved_to, path), 1, ${KEY_LENGTH})`);
/** The condition of the index transfers_by_gone_file. */
const hasLostFile = raw<boolean>`path is not null and file_gone = 1`;
const LAST_CHARACTER = '\u{10ffff}';

interface Saver {
  seq: number;
  /** Null if its file is gone. */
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
  throw new Problem('wrong_state', 'This transfer has saved nothing.');
}

/** The transfers that had saved what has changed, each with its file's new path. */
async function saversOf(
  { database }: QueueContext,
  locationId: string,
  change: FileChange,
  at: number,
  among = hasFile,
): Promise<Saver[]> {
  const below = fileKeyOf(`${change.from}/`);
  const conditions: RawBuilder<boolean>[] = [
    raw`${fileKey} = ${fileKeyOf(change.from)}`,
    raw`${fileKey} >= ${below} and ${fileKey} < ${below + LAST_CHARACTER}`,
  ];
  const own = database.read
    .selectFrom('transfers')
    .select(['seq', 'path', 'moved_to', 'bytes', 'ended_at'])
    .where('destination_id', '=', locationId)
    .where(among);
  const rows = (await Promise.all(conditions.map((condition) => own.where(condition).execute()))).flat();
  return rows.flatMap((row) => {
    const path = currentPathOf(row) ?? '';
    // One that ended later has saved another file under the old name.
    if (!isAtOrBelow(path, change.from) || Number(row.ended_at) > at) return [];
    return { seq: row.seq, path: row.bytes === (change.size ?? row.bytes) ? newPathOf(path, change) : null };
  });
}

function updateSavers(context: QueueContext, savers: Saver[]): Promise<void> {
  const pathOf = new Map(savers.map(({ seq, path }) => [seq, path]));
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
    changed.push(...after);
  });
}

/** A copy keeps the name that it was asked for under, and never sends another file that comes to take its file's. */
function updateSender(
  transaction: Transaction,
  row: TransferRow,
  change: FileChange,
  location: NamedLocation,
): Promise<TransferRow> | TransferRow {
  const isOrphan = row.error_code === 'source_missing';
  if (row.status === 'done' || row.step === 'deliver' || isOrphan) return row;
  const source_path = newPathOf(row.source_path ?? '', change);
  if (source_path)
    return transaction.update(row, { source_path, url: fileUrl(location.name, source_path), requested_name: row.name });
  if (row.status !== 'queued') return row;
  const message = 'The file was deleted before it was sent.';
  return transaction.apply(row, { type: 'fail', failure: { code: 'source_missing', message, permanent: true } });
}

/**
 * Has these follow the changes: default locations, the transfers that saved the files, those that a user has asked to
 * send them, and those that are still to save into a folder. Call it straight after the disk has changed, and never
 * twice at once for one location.
 */
export async function followFiles(
  context: QueueContext,
  location: NamedLocation,
  ownerId: string,
  changes: FileChange[],
): Promise<void> {
  const at = context.clock.now();
  await followFolders(context, location, ownerId, changes);
  const waiting = await context.database.read
    .selectFrom('transfers')
    .select(['id', 'source_path'])
    .where('source_id', '=', location.id)
    .where(sendsFile)
    .where('ordered_by', 'is', null)
    .execute();
  const senders = new Map<string, FileChange>();
  const savers: Saver[][] = [];
  for (const change of changes) {
    await pace();
    for (const { id, source_path } of waiting) if (isAtOrBelow(source_path ?? '', change.from)) senders.set(id, change);
    savers.push(await saversOf(context, location.id, change, at));
  }
  for (const ids of inBatches([...senders.keys()], IDS_PER_TRANSACTION))
    await changeEach(context, ids, (transaction, row) =>
      updateSender(transaction, row, senders.get(row.id) as FileChange, location),
    );
  for (const batch of inBatches(savers.flat(), IDS_PER_TRANSACTION)) await updateSavers(context, batch);
}

/** Gives the transfers that had saved a deleted file or folder their files back. */
export async function followRestored(
  context: QueueContext,
  location: NamedLocation,
  change: FileChange,
  removedAt: number,
): Promise<void> {
  // The transfer of a file that was replaced has not always been marked as gone.
  for (const among of [hasFile, hasLostFile]) {
    const savers = (await saversOf(context, location.id, change, removedAt, among)).filter(({ path }) => path);
    for (const batch of inBatches(savers, IDS_PER_TRANSACTION)) await updateSavers(context, batch);
  }
}
