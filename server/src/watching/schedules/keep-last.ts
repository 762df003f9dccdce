import { inBatches, limits } from '@towline/shared';
import { sql as raw } from 'kysely';
import { locationOf } from '../../core/location.ts';
import type { Sql } from '../../db/database.ts';
import { fromJson } from '../../db/json.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { rootOf, type SavedFile, savedFileSchema } from '../../queue/run-files.ts';
import type { Run } from './run.ts';

/** The files that a schedule has saved at its present destination, newest first. Files at any other place are left there. */
export async function savedFiles({ parts, schedule }: Run): Promise<(SavedFile & { transferId: string })[]> {
  const { read } = parts.queue.database;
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

/** Leaves the files saved so far to their user. `keepLast` neither counts nor deletes them from now on. */
export async function releaseSavedFiles(sql: Sql, scheduleId: string): Promise<void> {
  await sql
    .updateTable('run_files')
    .set({ saved: null })
    .where('schedule_id', '=', scheduleId)
    .where('saved', 'is not', null)
    .execute();
}

/** Deletes the saved files other than the newest that are still there. A file that was renamed or changed belongs to its user now. */
export async function keepLast(run: Run): Promise<void> {
  const [{ parts, schedule }, { keepLast: count }] = [run, run.occurrence.settings];
  if (!count) return;
  const [files, location] = [await savedFiles(run), locationOf(schedule.destination_id, schedule.owner_id)];
  // By path, since a file that was replaced, or asked for by several runs, has several rows.
  const pathsOf = (some: SavedFile[]): string[] => [...new Set(some.map(({ path }) => path))];
  if (pathsOf(files).length <= count) return;
  const kept = pathsOf(await parts.saved.stillThere(location, files)).slice(0, count);
  if (kept.length < count) return;
  // A newer file that is missing stays on record, because it may be restored.
  const [keptPaths, oldestKept] = [new Set(kept), files.findIndex(({ path }) => path === kept.at(-1))];
  for (const old of inBatches(
    files.slice(oldestKept).filter(({ path }) => !keptPaths.has(path)),
    limits.entriesPerChange,
  )) {
    // Stops here if the schedule has been changed meanwhile.
    await run.write(async () => {});
    await parts.fileActions.deleteSaved(schedule.owner_id, location, old);
    const ids = old.map(({ transferId }) => transferId);
    await parts.queue.database.write((sql) =>
      sql.updateTable('run_files').set({ saved: null }).where('transfer_id', 'in', ids).execute(),
    );
  }
}
