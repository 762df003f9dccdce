// The first two steps of a run's intake: listing the source, and filtering out the files that the run must not take.

import { anyDateMatcher, inBatches, isTemporary, type ListingKind, limits, nameOf } from '@towline/shared';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import type { FileAge } from '../db/schedule-schema.ts';
import { matcherOf } from '../lib/glob.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { splitLink } from '../model/link-login.ts';
import { isInTheFuture, type ListedFile } from '../model/listing.ts';
import type { ListingReport } from '../model/listing-report.ts';
import { readFetchedLinks } from '../queue/fetched-version.ts';
import { createAgeResolver, sortOldestFirst } from './file-age.ts';
import { createChoiceFilter } from './first-run-choice.ts';
import { applyIndexDates, type VersionedFile } from './index-dates.ts';
import { type ListingProblem, listingProblemOf } from './listing-notes.ts';
import { applyReverts } from './reverted-files.ts';
import type { Run } from './run.ts';
import { findStoredKeys, runFileKey } from './run-file-key.ts';
import { scheduleSourceOf } from './run-requests.ts';
import { followedSourceHash } from './stored-schedule.ts';
import { findPreUpgradeFiles, type PreUpgradeFiles } from './upgraded-listing.ts';

const ALL = Number.POSITIVE_INFINITY;
/**
 * A folder that is not followed may have more files than fit in memory. When a listing holds half this number of files,
 * it adds only new files. At this number the listing stops, and the run lists the folder again after queuing the files.
 */
const MAX_HELD_FILES = 100_000;

export interface SourceListing {
  kind: ListingKind;
  isLikelyIndex: boolean | undefined;
  /** The matching files, oldest first. Their keys are in the form used by `run_files`. */
  files: VersionedFile[];
  /** The paths that are shared by several listed files, including files that do not match. */
  sharedPaths: Set<string>;
  /** True if the listing stopped early to save memory. */
  hasMore: boolean;
  report: ListingReport;
  /** The reason why the listing may be incomplete, or null. */
  problem: ListingProblem | null;
}

export interface NewFile extends VersionedFile {
  age: FileAge;
  hasFailed: boolean;
}

export interface Selection {
  /** The files to take, oldest first. */
  wanted: NewFile[];
  /** The keys of the files that a first run skips, or that `keepLast` would delete immediately. */
  skippedKeys: string[];
  /** The number of listed files that an earlier run has seen. */
  knownCount: number;
  /** The number of files that were skipped because they are older than the upgrade. */
  olderThanUpgrade: number;
  /**
   * The number of files that were missing from the first listing and were skipped because of the first run's choice.
   */
  notChosen: number;
}

/**
 * Returns a predicate for the subfolders to skip. A schedule that follows a folder skips the folders of unfinished
 * uploads, and the folders that it writes to itself on any date. Other schedules skip all subfolders.
 */
function foldersToSkip({ schedule, occurrence }: Run): (path: string) => boolean {
  const { follow, moveTo, folder } = occurrence.settings;
  const isWithinSource = schedule.source_id !== null && schedule.source_id === schedule.destination_id;
  const outputFolderMatchers = [...(moveTo ? [moveTo] : []), ...(isWithinSource ? [folder] : [])].map(anyDateMatcher);
  // Earlier versions did not fill in dates, and moved files to a folder with the literal name of the template.
  return (path) =>
    !follow || path === moveTo || outputFolderMatchers.some((matches) => matches(path)) || isTemporary(nameOf(path));
}

/** Throws a `TransferError` if nothing could be listed. */
export async function listSource(run: Run, wasIndex: boolean | undefined): Promise<SourceListing> {
  const { deps, schedule, occurrence } = run;
  const { follow, include, exclude, pattern } = occurrence.settings;
  const request = {
    ownerId: schedule.owner_id,
    source: scheduleSourceOf(deps.box, schedule, occurrence),
    include: include.map((glob) => occurrence.fillIfValid(glob)),
    exclude: exclude.map((glob) => occurrence.fillIfValid(glob)),
    skipsFolder: foldersToSkip(run),
    wasIndex,
    withChecksums: follow,
    maxFiles: follow ? limits.groupFiles : limits.listingEntries,
  };
  const { kind, isLikelyIndex, batches, report } = await deps.listFiles(request, deps.shutdown);
  const [matches, keyFor] = [matcherOf(occurrence.fill(pattern)), runFileKey(run, kind)];
  const files: ListedFile[] = [];
  const sharedPaths = new Set<string>();
  let hasMore = false;
  for await (const batch of batches) {
    const matching: ListedFile[] = [];
    for (const file of batch) {
      await yieldIfBusy();
      if (follow && file.unnumberedPath) sharedPaths.add(file.unnumberedPath);
      const name = nameOf(file.source.kind === 'file' ? file.source.path : (file.unnumberedPath ?? file.path));
      if (!matches(name) || (kind === 'folder' && isTemporary(name))) continue;
      file.key = keyFor(file.key);
      matching.push(file);
    }
    const isNearLimit = !follow && files.length >= MAX_HELD_FILES / 2;
    const taken = await findStoredKeys(run, isNearLimit ? matching.map(({ key }) => key) : []);
    for (const file of matching) if (!taken.has(file.key)) files.push(file);
    hasMore = !follow && files.length >= MAX_HELD_FILES;
    if (hasMore) break;
  }
  if (kind === 'index') await applyIndexDates(run, files);
  if (kind === 'repository' || kind === 'metalink') await applyReverts(run, files, keyFor);
  const sorted = await sortOldestFirst(kind, files, deps.queue.clock.now());
  return { kind, isLikelyIndex, files: sorted, sharedPaths, hasMore, report, problem: listingProblemOf(run, report) };
}

/** Returns the file's path or link in the form that a transfer stores. */
function addressOf({ source }: ListedFile): string {
  return source.kind === 'file' ? source.path : splitLink(source.url).url.href;
}

/**
 * Returns the paths and links that the schedule's transfers have yet to fetch. Such a transfer gets the file's latest
 * content, so a second transfer would be a duplicate.
 */
async function addressesBeingFetched({ deps, schedule }: Run): Promise<Set<string>> {
  const rows = await deps.queue.database.read
    .selectFrom('run_files')
    .innerJoin('transfers', 'transfers.id', 'transfer_id')
    .select(({ fn }) => fn.coalesce('source_path', 'url').as('address'))
    .where('schedule_id', '=', schedule.id)
    .where('run_files.status', '=', 'open')
    .where('step', '=', 'fetch')
    .execute();
  return new Set(rows.map(({ address }) => address));
}

/**
 * Returns how many of the newest files a first run takes. A range has no limit, because its links may have no files at
 * all.
 */
export function firstRunLimitOf({ occurrence }: Run, kind: ListingKind): number {
  const { follow, firstRun, keepLast } = occurrence.settings;
  if (!follow || kind === 'range') return ALL;
  return Math.min(typeof firstRun === 'number' ? firstRun : firstRun === 'none' ? 0 : ALL, keepLast ?? ALL);
}

/** Returns a limit for a file. The file is taken if the number of newer listed files is below the limit. */
type RankLimit = (file: ListedFile, isNew: boolean) => number;

/** A file without a date is skipped only by a first run. */
function createRankLimit(run: Run, kind: ListingKind, upgrade: PreUpgradeFiles | null): RankLimit {
  const [{ follow, keepLast }, firstRunLimit] = [run.occurrence.settings, firstRunLimitOf(run, kind)];
  const isFirstRun = follow && run.schedule.followed !== followedSourceHash(run.schedule);
  if (!follow || isFirstRun) return () => firstRunLimit;
  return (file, isNew) => {
    if (isNew && upgrade?.rekeyed.has(file)) return 0;
    if (isNew && upgrade?.old.has(file)) return firstRunLimit;
    return file.date === null ? ALL : (keepLast ?? ALL);
  };
}

/**
 * Selects the listed files that the run takes. A file whose transfer has failed counts as new again, and keeps its
 * earlier age.
 */
export async function selectNew(run: Run, { kind, files }: SourceListing): Promise<Selection> {
  const { database, clock } = run.deps.queue;
  // This must be read first, because a transfer records the state of its file before its fetch step ends.
  const beingFetched = await addressesBeingFetched(run);
  const wasFetched =
    run.schedule.source_id === null ? await readFetchedLinks(database.read, run.schedule.id, kind) : null;
  const stored = database.read
    .selectFrom('run_files')
    .select(['file', 'status', 'dated', 'first_due_at', 'position'])
    .where('schedule_id', '=', run.schedule.id);
  const upgrade = await findPreUpgradeFiles(run, kind, files);
  const isChosen = await createChoiceFilter(run, kind, files);
  const limitFor: RankLimit = isChosen
    ? (file, isNew) => (isChosen(file, isNew) ? ALL : 0)
    : createRankLimit(run, kind, upgrade);
  const [ageOf, now] = [await createAgeResolver(run, files), clock.now()];
  const selection: Selection = { wanted: [], skippedKeys: [], knownCount: 0, olderThanUpgrade: 0, notChosen: 0 };
  let [position, newer, firstSeen] = [files.length, 0, 0];
  for (const batch of inBatches(files.toReversed(), ROWS_PER_STATEMENT)) {
    await yieldIfBusy();
    const rows = await stored
      .where(
        'file',
        'in',
        batch.map(({ key }) => key),
      )
      .execute();
    const ages = new Map(rows.map(({ file, status: _status, ...age }) => [file, age]));
    const taken = new Set(rows.flatMap(({ file, status }) => (status === 'failed' ? [] : file)));
    for (const file of batch) {
      position -= 1;
      const earlierAge = ages.get(file.key);
      const address = addressOf(file);
      const isTaken =
        taken.has(file.key) || beingFetched.has(address) || (!file.previousKey && wasFetched?.(address, file));
      const isKnown = isTaken || earlierAge || file.previousKey || upgrade?.rekeyed.has(file);
      if (isKnown) selection.knownCount += 1;
      // A file dated in the future does not count as newer than any other file. It is ranked only against the files
      // that are also new in this run.
      const hasWrongDate = isInTheFuture(file, now);
      const [rank, limit] = [hasWrongDate ? firstSeen : newer, limitFor(file, !earlierAge && !file.previousKey)];
      if (!isKnown && rank >= limit && upgrade?.old.has(file)) selection.olderThanUpgrade += 1;
      if (!isTaken && rank >= limit) selection.skippedKeys.push(file.key);
      else if (!isTaken)
        selection.wanted.push(
          Object.assign(file, { age: earlierAge ?? ageOf(file, position), hasFailed: Boolean(earlierAge) }),
        );
      if (!hasWrongDate) newer += 1;
      if (!isTaken && !earlierAge && rank < limit) firstSeen += 1;
    }
  }
  if (isChosen && run.schedule.choice_applied_at !== null) selection.notChosen = selection.skippedKeys.length;
  selection.wanted.reverse();
  return selection;
}
