// A first run that takes the files which the user ticked in a preview.

import type { ListingKind, ScheduleSettings } from '@towline/shared';
import { isInTheFuture, type ListedFile } from '../../core/listing.ts';
import { fromJson } from '../../db/json.ts';
import { storedScheduleSchema } from '../../db/stored-settings.ts';
import type { Run } from './run.ts';
import { storedAmong } from './run-file-key.ts';
import { followedBy } from './stored-schedule.ts';

type Choice = Extract<ScheduleSettings['firstRun'], object>;

function choiceMatcher(choice: Choice): (path: string) => boolean {
  const takesNamed = 'only' in choice;
  const named = new Set(takesNamed ? choice.only : choice.except);
  return (path) => named.has(path) === takesNamed;
}

/**
 * Gives the test of whether the first run takes a file, or null if no choice applies. The choice outlasts its first
 * listing if that is incomplete, but does not hold back the files that have arrived since. `files` are oldest first.
 */
export async function readChoice(
  run: Run,
  kind: ListingKind,
  files: ListedFile[],
): Promise<((file: ListedFile, isNew: boolean) => boolean) | null> {
  const [{ schedule }, { follow, firstRun }] = [run, run.occurrence.settings];
  if (!follow || schedule.followed === followedBy(schedule) || typeof firstRun !== 'object') return null;
  const [isChosen, appliedAt] = [choiceMatcher(firstRun), schedule.choice_applied_at];
  if (appliedAt === null) return ({ path }) => isChosen(path);

  // A page and a feed are in the order of their files' ages, so a new file shows even if it has no date or an old date.
  const known = await storedAmong(run, kind === 'page' || kind === 'feed' ? files.map(({ key }) => key) : []);
  const newestKnown = files.findLastIndex(({ key }) => known.has(key));
  const newer = new Set(newestKnown < 0 ? [] : files.slice(newestKnown + 1));
  const now = run.parts.queue.clock.now();
  const hasArrived = (file: ListedFile): boolean =>
    newer.has(file) || ((file.date ?? 0) > appliedAt && !isInTheFuture(file, now));
  return (file, isNew) => !isNew || isChosen(file.path) || hasArrived(file);
}

/** The ticked files that the first run does not find in its listing, and whether those are all of the ticked files. */
export function unlistedChoice(
  { schedule, occurrence }: Run,
  files: ListedFile[],
): { paths: string[]; isAll: boolean } {
  const { follow, firstRun } = occurrence.settings;
  const applies = follow && schedule.followed !== followedBy(schedule) && typeof firstRun === 'object';
  const ticked = applies && 'only' in firstRun ? firstRun.only : [];
  const unlisted = new Set(ticked);
  if (ticked.length > 0) for (const { path } of files) unlisted.delete(path);
  return { paths: [...unlisted], isAll: ticked.length > 0 && ticked.every((path) => unlisted.has(path)) };
}

/** Ends the first run. The list of paths can be large, and means nothing for another link, so it is dropped. */
export function dropChoice(run: Run, kind: ListingKind): Promise<void> {
  const stored = fromJson(run.schedule.settings, storedScheduleSchema);
  const settings = JSON.stringify({ ...stored, firstRun: kind === 'range' ? 'all' : 'none' });
  return run.changeSchedule({ followed: followedBy(run.schedule), settings, choice_applied_at: null });
}
