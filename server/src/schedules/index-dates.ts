// A directory index often rounds sizes, so a file's date may be the only sign that the file has changed. The date is in
// an unknown time zone, so it cannot be part of the file's key. Instead, each new date gives the file a new version
// with its own key.

import { inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import type { IndexDateRow } from '../db/schedule-schema.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { ListedFile } from '../model/listing.ts';
import { isSameInSomeZone } from '../model/time-zones.ts';
import type { Run } from './run.ts';

export interface VersionedFile extends ListedFile {
  /**
   * Set if the file's date has changed. It is the key of the last saved version, or of the first version if none was
   * saved.
   */
  previousKey?: string | undefined;
}

interface DateChange {
  file: VersionedFile;
  stored: IndexDateRow;
  date: number;
}

function versionKey(file: string, version: number): string {
  return version === 0 ? file : `${file} ${version}`;
}

function applyVersion(listed: VersionedFile, { file, version, saved_version }: IndexDateRow): void {
  if (version > 0)
    Object.assign(listed, { key: versionKey(file, version), previousKey: versionKey(file, saved_version) });
}

async function storeIndexDates(run: Run, rows: IndexDateRow[]): Promise<void> {
  if (rows.length === 0) return;
  const columns = ['date', 'shift', 'version', 'saved_version'];
  const replaced = Object.fromEntries(columns.map((column) => [column, raw.ref(`excluded.${column}`)]));
  await run.write(({ sql }) =>
    sql
      .insertInto('index_dates')
      .values(rows)
      .onConflict((conflict) => conflict.columns(['schedule_id', 'file']).doUpdateSet(replaced))
      .execute(),
  );
}

/**
 * Whether a date change looks like a change of time zone. The same shift twice in a row does not count: it indicates a
 * file that is rewritten regularly, such as every hour.
 */
function looksLikeZoneShift({ stored, date }: DateChange): boolean {
  return isSameInSomeZone(date, stored.date) && date - stored.date !== stored.shift;
}

/**
 * A saved file always gets a new version, because it is then compared with its source. Any other file would be
 * downloaded, so its change is ignored if it looks like a time zone shift.
 */
async function recordChanges(run: Run, changes: DateChange[], hasZoneShifted: boolean): Promise<void> {
  const keys = changes.map(({ stored }) => versionKey(stored.file, stored.version));
  const copies = await run.deps.queue.database.read
    .selectFrom('run_files')
    .select('file')
    .where('schedule_id', '=', run.schedule.id)
    .where('file', 'in', [...keys, ...changes.map(({ stored }) => versionKey(stored.file, stored.saved_version))])
    .where((row) => row.or([row('saved', 'is not', null), row('status', '=', 'open')]))
    .execute();
  const savedKeys = new Set(copies.map(({ file }) => file));
  const rows = changes.map((change) => {
    const { file, stored, date } = change;
    const saved = [stored.version, stored.saved_version].find((savedVersion) =>
      savedKeys.has(versionKey(stored.file, savedVersion)),
    );
    const isNewVersion = saved !== undefined || !hasZoneShifted || !looksLikeZoneShift(change);
    const next = isNewVersion && { version: stored.version + 1, saved_version: saved ?? stored.saved_version };
    const row = { ...stored, date, shift: date - stored.date, ...next };
    applyVersion(file, row);
    return row;
  });
  await storeIndexDates(run, rows);
}

/** Records the dates of an index's files, and replaces the key of each file whose date has ever changed. */
export async function applyIndexDates(run: Run, files: VersionedFile[]): Promise<void> {
  const schedule_id = run.schedule.id;
  const dates = run.deps.queue.database.read.selectFrom('index_dates').where('schedule_id', '=', schedule_id);
  const changes: DateChange[] = [];
  let comparedCount = 0;
  for (const batch of inBatches(
    files.filter(({ date }) => date !== null),
    ROWS_PER_STATEMENT,
  )) {
    await yieldIfBusy();
    const keys = batch.map(({ key }) => key);
    const rows = await dates.selectAll().where('file', 'in', keys).execute();
    const byKey = new Map(rows.map((row) => [row.file, row]));
    const added: IndexDateRow[] = [];
    for (const file of batch) {
      const [stored, date] = [byKey.get(file.key), Number(file.date)];
      if (!stored) added.push({ schedule_id, file: file.key, date, shift: 0, version: 0, saved_version: 0 });
      else if (stored.date === date) applyVersion(file, stored);
      else changes.push({ file, stored, date });
    }
    comparedCount += rows.length;
    await storeIndexDates(run, added);
  }
  const hasZoneShifted = changes.filter(looksLikeZoneShift).length * 2 > comparedCount;
  for (const batch of inBatches(changes, ROWS_PER_STATEMENT)) {
    await yieldIfBusy();
    await recordChanges(run, batch, hasZoneShifted);
  }
}
