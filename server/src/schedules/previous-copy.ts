// Finds the copy of a directory index's file that a schedule saved before the file's date changed.

import { joinPath } from '@towline/shared';
import { hasFile } from '../db/conditions.ts';
import { fromJson } from '../db/json.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import type { JobOptions } from '../model/job.ts';
import { versionSchema } from '../model/source.ts';
import { fileKey, fileKeyOf } from '../queue/file-changes.ts';
import { type SavedFile, savedFileSchema } from '../queue/run-files.ts';
import type { VersionedFile } from './index-dates.ts';
import type { Run } from './run.ts';

/**
 * Maps each path to the hash of the file that the schedule last saved there. The hash is null while a transfer to that
 * path is unfinished.
 */
async function latestHashes({ deps, schedule }: Run): Promise<Map<string, string | null>> {
  const rows = await deps.queue.database.read
    .selectFrom('run_files')
    .leftJoin('transfers', 'transfers.id', 'transfer_id')
    .select(['saved', 'folder', 'name'])
    .where('schedule_id', '=', schedule.id)
    .where((row) => row.or([row('saved', 'is not', null), row('run_files.status', '=', 'open')]))
    .orderBy('first_due_at')
    .execute();
  const hashes = new Map<string, string | null>();
  await mapInSlices(rows, ({ saved, folder, name }) => {
    const file = fromJson(saved, savedFileSchema);
    hashes.set(file?.path ?? joinPath(folder ?? '', name ?? ''), file?.sha256 ?? null);
  });
  return hashes;
}

/** Whether any transfer in the history has saved different content at the copy's path after `since`. */
async function isOverwritten({ deps }: Run, { locationId, path, sha256 }: SavedFile, since: number): Promise<boolean> {
  const other = await deps.queue.database.read
    .selectFrom('transfers')
    .select('id')
    .where('destination_id', '=', locationId)
    .where(hasFile)
    .where(fileKey, '=', fileKeyOf(path))
    .where('sha256', '!=', sha256)
    .where('ended_at', '>', since)
    .limit(1)
    .executeTakeFirst();
  return other !== undefined;
}

/**
 * Returns a function that finds the schedule's last saved copy of a file. A copy counts even if it has been moved away
 * or deleted, but not if Towline has overwritten it. The copy's transfer may no longer be in the history.
 */
export function previousCopyFinder(run: Run): (file: VersionedFile) => Promise<JobOptions['previousCopy']> {
  let hashes: Promise<Map<string, string | null>> | undefined;
  return async ({ previousKey }) => {
    if (!previousKey) return undefined;
    const row = await run.deps.queue.database.read
      .selectFrom('run_files')
      .leftJoin('transfers', 'transfers.id', 'transfer_id')
      .select(['saved', 'file_version', 'ended_at', 'first_due_at'])
      .where('schedule_id', '=', run.schedule.id)
      .where('file', '=', previousKey)
      .where('saved', 'is not', null)
      .limit(1)
      .executeTakeFirst();
    if (!row?.saved) return undefined;
    const saved = fromJson(row.saved, savedFileSchema);
    const { path, size, sha256, stamp } = saved;
    hashes ??= latestHashes(run);
    if ((await hashes).get(path) !== sha256) return undefined;
    if (await isOverwritten(run, saved, row.ended_at ?? row.first_due_at)) return undefined;
    return { path, size, sha256, stamp, version: fromJson(row.file_version, versionSchema), verified: false };
  };
}
