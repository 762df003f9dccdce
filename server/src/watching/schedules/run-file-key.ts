import { inBatches, type ListingKind } from '@towline/shared';
import { ROWS_PER_STATEMENT } from '../../db/database.ts';
import { pace } from '../../lib/time-slice.ts';
import { hashOf } from '../../queue/run-files.ts';
import type { Run } from './run.ts';
import { followedBy } from './stored-schedule.ts';

/** A GUID means something only in its feed, and a path only below its link, which may have a date. */
function scopeOf({ schedule, occurrence }: Run, kind: ListingKind): string {
  if (kind === 'page' || kind === 'range') return '';
  return kind === 'feed' ? followedBy(schedule) : occurrence.source;
}

/** Gives the function that turns a listed file's key into its key in `run_files`. A connection's keys stay as they are. */
export function runFileKey(run: Run, kind: ListingKind): (listedKey: string) => string {
  const scope = scopeOf(run, kind);
  return (listedKey) => (run.schedule.source_id === null ? `listed ${hashOf(`${scope} ${listedKey}`)}` : listedKey);
}

/** The given keys that the schedule has taken or passed over. */
export async function storedAmong({ parts, schedule }: Run, keys: string[]): Promise<Set<string>> {
  const stored = new Set<string>();
  for (const batch of inBatches(keys, ROWS_PER_STATEMENT)) {
    await pace();
    const rows = await parts.queue.database.read
      .selectFrom('run_files')
      .select('file')
      .where('schedule_id', '=', schedule.id)
      .where('file', 'in', batch)
      .where('status', '!=', 'failed')
      .execute();
    for (const { file } of rows) stored.add(file);
  }
  return stored;
}
