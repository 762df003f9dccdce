// Handles a first run that takes only the files that the user selected in a preview.

import type { ListingKind, ScheduleSettings } from '@towline/shared';
import { fromJson } from '../db/json.ts';
import { storedScheduleSchema } from '../db/stored-settings.ts';
import { isInTheFuture, type ListedFile } from '../model/listing.ts';
import type { Run } from './run.ts';
import { findStoredKeys } from './run-file-key.ts';
import { followedSourceHash } from './stored-schedule.ts';

type Choice = Extract<ScheduleSettings['firstRun'], object>;

function choiceMatcher(choice: Choice): (path: string) => boolean {
  const isAllowList = 'only' in choice;
  const listedPaths = new Set(isAllowList ? choice.only : choice.except);
  return (path) => listedPaths.has(path) === isAllowList;
}

/**
 * Returns a predicate for whether the first run takes a file, or null if no choice applies. If the first listing is
 * incomplete, the choice also applies to later listings, but it does not exclude files that have arrived since. `files`
 * must be sorted oldest first.
 */
export async function createChoiceFilter(
  run: Run,
  kind: ListingKind,
  files: ListedFile[],
): Promise<((file: ListedFile, isNew: boolean) => boolean) | null> {
  const [{ schedule }, { follow, firstRun }] = [run, run.occurrence.settings];
  if (!follow || schedule.followed === followedSourceHash(schedule) || typeof firstRun !== 'object') return null;
  const [isChosen, appliedAt] = [choiceMatcher(firstRun), schedule.choice_applied_at];
  if (appliedAt === null) return ({ path }) => isChosen(path);

  // Web pages and RSS feeds list their files by age, so the position reveals a new file even if its date is missing or
  // old.
  const knownKeys = await findStoredKeys(run, kind === 'page' || kind === 'feed' ? files.map(({ key }) => key) : []);
  const newestKnown = files.findLastIndex(({ key }) => knownKeys.has(key));
  const newer = new Set(newestKnown < 0 ? [] : files.slice(newestKnown + 1));
  const now = run.deps.queue.clock.now();
  const hasArrived = (file: ListedFile): boolean =>
    newer.has(file) || ((file.date ?? 0) > appliedAt && !isInTheFuture(file, now));
  return (file, isNew) => !isNew || isChosen(file.path) || hasArrived(file);
}

/**
 * Returns the selected paths that are missing from the first run's listing. `isAll` is true if all selected paths are
 * missing.
 */
export function findUnlistedChoices(
  { schedule, occurrence }: Run,
  files: ListedFile[],
): { paths: string[]; isAll: boolean } {
  const { follow, firstRun } = occurrence.settings;
  const applies = follow && schedule.followed !== followedSourceHash(schedule) && typeof firstRun === 'object';
  const selectedPaths = applies && 'only' in firstRun ? firstRun.only : [];
  const unlisted = new Set(selectedPaths);
  if (selectedPaths.length > 0) for (const { path } of files) unlisted.delete(path);
  return { paths: [...unlisted], isAll: selectedPaths.length > 0 && selectedPaths.every((path) => unlisted.has(path)) };
}

/**
 * Ends the first run, and removes the selected paths from the settings. The list can be large, and would be meaningless
 * for another link.
 */
export function dropChoice(run: Run, kind: ListingKind): Promise<void> {
  const stored = fromJson(run.schedule.settings, storedScheduleSchema);
  const settings = JSON.stringify({ ...stored, firstRun: kind === 'range' ? 'all' : 'none' });
  return run.changeSchedule({ followed: followedSourceHash(run.schedule), settings, choice_applied_at: null });
}
