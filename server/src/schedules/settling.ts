// The third step of a run's intake: waiting until new files have stopped changing.

import { type ListingKind, readDuration } from '@towline/shared';
import { sql as raw } from 'kysely';
import { z } from 'zod';
import { fromJson, toJson } from '../db/json.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { hashOf } from '../queue/run-files.ts';
import type { NewFile } from './new-files.ts';
import type { Run } from './run.ts';

/**
 * The most files that can be settling at once. In a larger backlog, the other files start to settle after these have
 * been taken.
 */
const MAX_SETTLING = 5000;

/** Matches a run that waits until its new files stop changing. A note means that the run's last check failed. */
export const IS_SETTLING = raw<boolean>`(state = 'waiting' and sightings is not null and note is null)`;

/**
 * Maps the hash of each unsettled file's key to the time when the file was first seen. A key changes with the file's
 * size and date.
 */
const sightingsSchema = z.record(z.string(), z.number());

export interface SettleResult {
  settled: NewFile[];
  unsettled: NewFile[];
  /** The columns to store if the run must check the unsettled files again. */
  nextCheck: { sightings: string | null; look_at: number } | null;
}

/**
 * Splits files into settled and unsettled. Only a folder listing can show whether a file is still being written. The
 * file's modification time is not trusted for this.
 */
export async function settle(run: Run, kind: ListingKind, files: NewFile[], waitsUntil: number): Promise<SettleResult> {
  const settleMs = kind === 'folder' ? readDuration(run.occurrence.settings.settle) : 0;
  if (settleMs === 0) return { settled: files, unsettled: [], nextCheck: null };
  const [before, now] = [fromJson(run.row.sightings, sightingsSchema) ?? {}, run.deps.queue.clock.now()];
  const sightings: Record<string, number> = {};
  const [settled, unsettled]: [NewFile[], NewFile[]] = [[], []];
  await mapInSlices(files, (file) => {
    const id = hashOf(file.key);
    const since = Math.min(before[id] ?? now, now);
    if (now - since >= settleMs) settled.push(file);
    else if (unsettled.push(file) <= MAX_SETTLING) sightings[id] = since;
  });
  // Files that are seen for the first time get their full settle time, even past the deadline.
  const seenCount = Object.keys(before).length;
  const isFirstSight = seenCount === 0 || (seenCount >= MAX_SETTLING && settled.length > 0);
  const checksAgain = unsettled.length > 0 && (now < waitsUntil || isFirstSight);
  return {
    settled,
    unsettled,
    nextCheck: checksAgain ? { sightings: toJson(sightings), look_at: now + settleMs } : null,
  };
}
