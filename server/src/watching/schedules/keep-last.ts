import { inBatches, limits } from '@towline/shared';
import { locationOf } from '../../core/location.ts';
import { fromJson } from '../../db/json.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { savedSchema } from '../../queue/run-files.ts';
import { transactAt } from '../../queue/transaction.ts';
import type { RunParts } from './run.ts';
import { type NamedSchedule, settingsOf } from './stored-schedule.ts';

/** Deletes the files that a schedule has saved, but for the latest. One that was renamed or changed is its user's now. */
export async function keepLast(parts: RunParts, schedule: NamedSchedule): Promise<void> {
  const { keepLast: count } = settingsOf(schedule);
  if (!count) return;
  const rows = await parts.queue.database.read
    .selectFrom('run_files')
    .select(['saved', 'transfer_id'])
    .where('schedule_id', '=', schedule.id)
    .where('saved', 'is not', null)
    .orderBy('dated', 'desc')
    .orderBy('due_at', 'desc')
    .execute();
  if (rows.length <= count) return;
  const all = await mapInSlices(rows, ({ saved, transfer_id }) => ({
    ...fromJson(saved as string, savedSchema),
    transfer_id,
  }));
  // What it has saved at an earlier destination is left there.
  const files = all.filter(({ connectionId }) => connectionId === schedule.destination_id);
  // By path, since a file that was replaced, or asked for by several runs, has several rows.
  const kept = new Set([...new Set(files.map(({ path }) => path))].slice(0, count));
  for (const old of inBatches(
    files.filter(({ path }) => !kept.has(path)),
    limits.entriesPerChange,
  )) {
    // Stops here if the schedule has been changed meanwhile.
    await transactAt(parts, 'schedules', schedule, async () => {});
    await parts.fileActions.deleteSaved(schedule.owner_id, locationOf(schedule.destination_id, schedule.owner_id), old);
    const ids = old.map(({ transfer_id }) => transfer_id);
    await parts.queue.database.write((sql) =>
      sql.updateTable('run_files').set({ saved: null }).where('transfer_id', 'in', ids).execute(),
    );
  }
}
