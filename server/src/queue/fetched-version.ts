// A schedule identifies a file by the version that it listed, but the file's transfer may find a newer version.

import { hasDayField, type ListingKind, namingTemplate, readDuration } from '@towline/shared';
import { compileOnce } from '../db/compile-once.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { followedDocumentSchema } from '../db/schedule-schema.ts';
import { storedScheduleSchema } from '../db/stored-settings.ts';
import { SECOND } from '../lib/clock.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import type { Job } from '../model/job.ts';
import { isInTheFuture, type ListedFile, roundsTo } from '../model/listing.ts';
import type { RemoteEntry } from '../model/remote.ts';
import { versionKeyOf } from '../model/remote-path.ts';
import type { RemoteFile } from '../model/source.ts';
import { TransferError } from '../model/transfer-error.ts';
import { hashOf } from './run-files.ts';
import type { QueueContext } from './transaction.ts';

type Context = Pick<QueueContext, 'database' | 'clock'>;

const selectRunFiles = compileOnce((sql, { id }: { id: string }) =>
  sql
    .selectFrom('run_files')
    .innerJoin('schedules', 'schedules.id', 'schedule_id')
    .innerJoin('transfers', 'transfers.id', 'transfer_id')
    .select(['schedule_id', 'transfer_id', 'file', 'dated', 'first_due_at', 'position'])
    .select(['settings', 'document', 'seq', 'url', 'listed_bytes'])
    .where('transfer_id', '=', id),
);

type Row = Awaited<ReturnType<typeof selectRunFiles>>['rows'][number];

/**
 * Identifies the version of a link's file, using only what both a listing and a download report. The dates in an index
 * are unreliable, so they are ignored.
 */
function linkVersionKey(kind: 'index' | 'folder', url: string, size: number | null, date: number | null): string {
  return `fetched ${linkHash(kind, url, date)} ${size}`;
}

function linkHash(kind: 'index' | 'folder', url: string, date: number | null): string {
  return hashOf(`${url} ${kind === 'folder' ? date : ''}`);
}

/** Returns a predicate: has a transfer already fetched this link in the version that the listing shows now? */
export async function readFetchedLinks(
  sql: Sql,
  scheduleId: string,
  kind: ListingKind,
): Promise<(url: string, file: ListedFile) => boolean> {
  if (kind !== 'index' && kind !== 'folder') return () => false;
  const rows = await sql
    .selectFrom('run_files')
    .select('file')
    .where('schedule_id', '=', scheduleId)
    .where('due_at', 'is', null)
    .where('file', 'like', 'fetched %')
    .where('status', '!=', 'failed')
    .execute();
  const sizes = new Map<string, number[]>();
  await mapInSlices(rows, ({ file }) => {
    const [, link = '', size] = file.split(' ');
    sizes.set(link, [...(sizes.get(link) ?? []), Number(size)]);
  });
  return (url, file) => sizes.get(linkHash(kind, url, file.date))?.some((size) => roundsTo(size, file)) ?? false;
}

function hasDailySource({ settings }: Row): boolean {
  return hasDayField(namingTemplate(fromJson(settings, storedScheduleSchema)));
}

/** A failed transfer may be retried after a later run has fetched the rewritten file. */
async function isTakenByLaterRun({ database }: Context, row: Row, file: string): Promise<boolean> {
  // A file in an index is identified only by its size, which an earlier version of the file may also have had.
  const since = fromJson(row.document, followedDocumentSchema)?.kind === 'index' ? row.first_due_at : 0;
  const other = await database.read
    .selectFrom('run_files')
    .leftJoin('transfers', 'transfers.id', 'transfer_id')
    .select('file')
    .where('schedule_id', '=', row.schedule_id)
    .where('run_files.status', 'in', ['open', 'done', 'unchanged'])
    .where((eb) =>
      eb.or([eb('file', '=', file).and('first_due_at', '>=', since), eb('url', '=', row.url).and('seq', '>', row.seq)]),
    )
    .limit(1)
    .executeTakeFirst();
  return other !== undefined;
}

/** Records the newer version for this transfer too, so that no run mistakes it for a new file. */
async function recordVersion(
  context: Context,
  rows: Row[],
  { file, date, settles }: { file: string; date: number | null; settles: boolean },
): Promise<void> {
  const [listed] = rows;
  if (!listed || rows.some((row) => row.file === file)) return;
  if (await isTakenByLaterRun(context, listed, file))
    throw new TransferError(
      'permanent',
      'source_missing',
      'The source file has changed, and a later run has picked up the new version.',
    );

  const { schedule_id, transfer_id, first_due_at, position } = listed;
  const now = context.clock.now();
  const rewrittenAt = isInTheFuture({ date }, now) ? now : (date ?? 0);
  const dated = Math.max(listed.dated ?? 0, hasDailySource(listed) ? 0 : rewrittenAt);
  await context.database.write((sql) =>
    sql
      .insertInto('run_files')
      .values({ schedule_id, due_at: null, file, transfer_id, status: 'open', dated, first_due_at, position })
      .execute(),
  );
  const retryAfterMs = settles ? readDuration(fromJson(listed.settings, storedScheduleSchema).settle) : 0;
  if (retryAfterMs > 0)
    throw new TransferError(
      'transient',
      'file_changed',
      'The source file has changed. It will be downloaded when it has stopped changing.',
      {
        retryAfterMs,
      },
    );
}

/** Call this before reading a file at a location. It throws if the fetch must wait or must not happen. */
export async function recordSourceVersion(
  context: Context,
  id: string,
  path: string,
  entry: RemoteEntry,
): Promise<void> {
  const { rows } = await selectRunFiles(context.database.read, { id });
  await recordVersion(context, rows, { file: versionKeyOf(path, entry), date: entry.modifiedAt, settles: true });
}

/**
 * Like `recordSourceVersion`, for a link from a listing. If the listing had no date, `keepLast` uses the date that the
 * source reports.
 */
export async function recordListedLinkVersion(
  context: Context,
  { id, options }: Job,
  fetched: RemoteFile,
): Promise<void> {
  const { rows } = await selectRunFiles(context.database.read, { id });
  const [listed] = rows;
  if (!listed) return;
  const [{ size, modifiedAt: date = null }, listedDate] = [fetched, options.date ?? null];
  // A site that reports the current time reveals nothing about the file's age.
  if (listedDate === null && date !== null && date < (listed.dated ?? 0) - SECOND && !hasDailySource(listed))
    await context.database.write((sql) =>
      sql.updateTable('run_files').set({ dated: date }).where('transfer_id', '=', id).execute(),
    );

  const kind = fromJson(listed.document, followedDocumentSchema)?.kind;
  if ((kind !== 'index' && kind !== 'folder') || size === null || listed.listed_bytes === null) return;
  const file = linkVersionKey(kind, listed.url, size, date);
  if (file !== linkVersionKey(kind, listed.url, listed.listed_bytes, listedDate))
    await recordVersion(context, rows, { file, date: kind === 'folder' ? date : null, settles: kind === 'folder' });
}
