import { inBatches, limits } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { locationOf } from '../model/location.ts';
import { rootOf, type SavedFile, savedFileSchema } from '../queue/run-files.ts';
import type { Run } from './run.ts';

/**
 * Returns the files that a schedule has saved at its current destination, newest first. Files at earlier destinations
 * are not included, so they are never deleted.
 */
export async function savedFiles({ deps, schedule }: Run): Promise<(SavedFile & { transferId: string })[]> {
  const { read } = deps.queue.database;
  const location = locationOf(schedule.destination_id, schedule.owner_id);
  const root = await rootOf(read, location);
  const rows = await read
    .selectFrom('run_files')
    .select(['saved', 'transfer_id'])
    .where('schedule_id', '=', schedule.id)
    .where('saved', 'is not', null)
    .orderBy(raw`coalesce(dated, 0)`, 'desc')
    .orderBy('first_due_at', 'desc')
    .orderBy('position', 'desc')
    .execute();
  const files = await mapInSlices(rows, ({ saved, transfer_id }) => ({
    ...fromJson(saved as string, savedFileSchema),
    transferId: transfer_id,
  }));
  return files.filter((file) => file.locationId === location.id && file.root === root);
}

/** Stops tracking the files saved so far. From now on, `keepLast` neither counts nor deletes them. */
export async function releaseSavedFiles(sql: Sql, scheduleId: string): Promise<void> {
  await sql
    .updateTable('run_files')
    .set({ saved: null })
    .where('schedule_id', '=', scheduleId)
    .where('saved', 'is not', null)
    .execute();
}

/**
 * Keeps the newest saved files that still exist, and deletes the older ones. A file that the user has renamed or
 * changed is left alone.
 */
export async function keepLast(run: Run): Promise<void> {
  const [{ deps, schedule }, { keepLast: count }] = [run, run.occurrence.settings];
  if (!count) return;
  const [files, location] = [await savedFiles(run), locationOf(schedule.destination_id, schedule.owner_id)];
  // Files are counted by path, because a file that was replaced, or requested by several runs, has several rows.
  const pathsOf = (entries: SavedFile[]): string[] => [...new Set(entries.map(({ path }) => path))];
  if (pathsOf(files).length <= count) return;
  const kept = pathsOf(await deps.saved.filterExisting(location, files)).slice(0, count);
  if (kept.length < count) return;
  // A newer file that is missing keeps its record, because it may be restored.
  const [keptPaths, oldestKept] = [new Set(kept), files.findIndex(({ path }) => path === kept.at(-1))];
  for (const old of inBatches(
    files.slice(oldestKept).filter(({ path }) => !keptPaths.has(path)),
    limits.entriesPerChange,
  )) {
    // This empty write throws if the schedule has been changed in the meantime.
    await run.write(async () => {});
    await deps.fileActions.deleteSaved(schedule.owner_id, location, old);
    const ids = old.map(({ transferId }) => transferId);
    await deps.queue.database.write((sql) =>
      sql.updateTable('run_files').set({ saved: null }).where('transfer_id', 'in', ids).execute(),
    );
  }
}
