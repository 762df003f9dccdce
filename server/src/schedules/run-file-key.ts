import { inBatches, type ListingKind } from '@towline/shared';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { hashOf } from '../queue/run-files.ts';
import type { Run } from './run.ts';
import { followedSourceHash } from './stored-schedule.ts';

/**
 * Returns the scope in which a listed key is unique. A GUID is unique only within its RSS feed. A path is unique only
 * below its link, which may contain a date.
 */
function scopeOf({ schedule, occurrence }: Run, kind: ListingKind): string {
  if (kind === 'page' || kind === 'range') return '';
  return kind === 'feed' ? followedSourceHash(schedule) : occurrence.source;
}

/**
 * Returns a function that converts a listed file's key to its key in `run_files`. The keys of files on a connection are
 * unchanged.
 */
export function runFileKey(run: Run, kind: ListingKind): (listedKey: string) => string {
  const scope = scopeOf(run, kind);
  return (listedKey) => (run.schedule.source_id === null ? `listed ${hashOf(`${scope} ${listedKey}`)}` : listedKey);
}

/** Returns those of the given keys that the schedule has already taken or skipped. */
export async function findStoredKeys({ deps, schedule }: Run, keys: string[]): Promise<Set<string>> {
  const stored = new Set<string>();
  for (const batch of inBatches(keys, ROWS_PER_STATEMENT)) {
    await yieldIfBusy();
    const rows = await deps.queue.database.read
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
