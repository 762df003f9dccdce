// The copy that a schedule saved of an index's file before the file's date changed.

import { joinPath } from '@towline/shared';
import type { JobOptions } from '../../core/job.ts';
import { versionSchema } from '../../core/source.ts';
import { hasFile } from '../../db/conditions.ts';
import { fromJson } from '../../db/json.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { fileKey, fileKeyOf } from '../../queue/follow-file.ts';
import { type SavedFile, savedFileSchema } from '../../queue/run-files.ts';
import type { VersionedFile } from './index-dates.ts';
import type { Run } from './run.ts';

/** The hash of what the schedule last saved at each path. It is null while a transfer to that path is unfinished. */
async function latestHashes({ parts, schedule }: Run): Promise<Map<string, string | null>> {
  const rows = await parts.queue.database.read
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

/** Whether any transfer in the history has saved other content at the copy's path since that time. */
async function isOverwritten({ parts }: Run, { locationId, path, sha256 }: SavedFile, since: number): Promise<boolean> {
  const other = await parts.queue.database.read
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
 * Gives the function that finds what the schedule last saved of a file. A copy counts even if it has been collected or
 * deleted, but not if Towline has overwritten it. The history may no longer have the copy's transfer.
 */
export function previousCopyFinder(run: Run): (file: VersionedFile) => Promise<JobOptions['previousCopy']> {
  let hashes: Promise<Map<string, string | null>> | undefined;
  return async ({ previousKey }) => {
    if (!previousKey) return undefined;
    const row = await run.parts.queue.database.read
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
