// The first two steps of a run's intake: it lists the source, and filters out the files that it must not take.

import { anyDateMatcher, inBatches, isTemporary, type ListingKind, limits, nameOf } from '@towline/shared';
import { splitLink } from '../../core/link-login.ts';
import { isInTheFuture, type ListedFile } from '../../core/listing.ts';
import type { ListingReport } from '../../core/listing-report.ts';
import { ROWS_PER_STATEMENT } from '../../db/database.ts';
import type { FileAge } from '../../db/schedule-schema.ts';
import { matcherOf } from '../../lib/glob.ts';
import { pace } from '../../lib/time-slice.ts';
import { readFetchedLinks } from '../../queue/fetched-version.ts';
import { agesIn, oldestFirst } from './file-age.ts';
import { readChoice } from './first-run-choice.ts';
import { applyIndexDates, type VersionedFile } from './index-dates.ts';
import { type ListingProblem, problemOf } from './listing-notes.ts';
import { applyReverts } from './reverted-files.ts';
import type { Run } from './run.ts';
import { runFileKey, storedAmong } from './run-file-key.ts';
import { originOf } from './run-orders.ts';
import { followedBy } from './stored-schedule.ts';
import { type BeforeUpgrade, readBeforeUpgrade } from './upgraded-listing.ts';

const ALL = Number.POSITIVE_INFINITY;
/**
 * A folder that is not followed may have more files than fit in memory. Once a listing holds half of this number, it keeps
 * only new files. At this number it stops, and the run lists the folder again when it has queued those files.
 */
const MAX_HELD_FILES = 100_000;

export interface SourceListing {
  kind: ListingKind;
  isLikelyIndex: boolean | undefined;
  /** The files that match, oldest first. Their keys are those of `run_files`. */
  files: VersionedFile[];
  /** The paths that several of the listed files have, whether or not they match. */
  sharedPaths: Set<string>;
  /** The listing stopped early to save memory. */
  hasMore: boolean;
  report: ListingReport;
  /** Why there may be more files. */
  problem: ListingProblem | null;
}

export interface NewFile extends VersionedFile {
  age: FileAge;
  hasFailed: boolean;
}

export interface Selection {
  /** Oldest first. */
  wanted: NewFile[];
  /** The keys of the files that a first run leaves, or that `keepLast` would delete at once. */
  passedOver: string[];
  /** How many of the listed files an earlier run has seen. */
  known: number;
  /** How many files were passed over because they are older than the upgrade. */
  olderThanUpgrade: number;
  /** How many files the first run's choice passed over that were missing from its first listing. */
  notChosen: number;
}

/** Following skips the folders of unfinished uploads, and the folders that the schedule itself fills on any day. */
function foldersToSkip({ schedule, occurrence }: Run): (path: string) => boolean {
  const { follow, moveTo, folder } = occurrence.settings;
  const isWithinSource = schedule.source_id !== null && schedule.source_id === schedule.destination_id;
  const own = [...(moveTo ? [moveTo] : []), ...(isWithinSource ? [folder] : [])].map(anyDateMatcher);
  // Earlier versions did not fill in dates, and moved files to a folder with the literal name.
  return (path) => !follow || path === moveTo || own.some((matches) => matches(path)) || isTemporary(nameOf(path));
}

/** Throws a `TransferError` if nothing could be listed. */
export async function listSource(run: Run, wasIndex: boolean | undefined): Promise<SourceListing> {
  const { parts, schedule, occurrence } = run;
  const { follow, include, exclude, pattern } = occurrence.settings;
  const request = {
    ownerId: schedule.owner_id,
    source: originOf(parts.box, schedule, occurrence),
    include: include.map((glob) => occurrence.fillIfValid(glob)),
    exclude: exclude.map((glob) => occurrence.fillIfValid(glob)),
    skipsFolder: foldersToSkip(run),
    wasIndex,
    withChecksums: follow,
    maxFiles: follow ? limits.groupFiles : limits.listingEntries,
  };
  const { kind, isLikelyIndex, batches, report } = await parts.listFiles(request, parts.closing);
  const [matches, keyFor] = [matcherOf(occurrence.fill(pattern)), runFileKey(run, kind)];
  const files: ListedFile[] = [];
  const sharedPaths = new Set<string>();
  let hasMore = false;
  for await (const batch of batches) {
    const matching: ListedFile[] = [];
    for (const file of batch) {
      await pace();
      if (follow && file.unnumberedPath) sharedPaths.add(file.unnumberedPath);
      const name = nameOf(file.source.kind === 'file' ? file.source.path : (file.unnumberedPath ?? file.path));
      if (!matches(name) || (kind === 'folder' && isTemporary(name))) continue;
      file.key = keyFor(file.key);
      matching.push(file);
    }
    const isCrowded = !follow && files.length >= MAX_HELD_FILES / 2;
    const taken = await storedAmong(run, isCrowded ? matching.map(({ key }) => key) : []);
    for (const file of matching) if (!taken.has(file.key)) files.push(file);
    hasMore = !follow && files.length >= MAX_HELD_FILES;
    if (hasMore) break;
  }
  if (kind === 'index') await applyIndexDates(run, files);
  if (kind === 'repository' || kind === 'metalink') await applyReverts(run, files, keyFor);
  const sorted = await oldestFirst(kind, files, parts.queue.clock.now());
  return { kind, isLikelyIndex, files: sorted, sharedPaths, hasMore, report, problem: problemOf(run, report) };
}

/** The path or the link, as a transfer stores it. */
function addressOf({ source }: ListedFile): string {
  return source.kind === 'file' ? source.path : splitLink(source.url).url.href;
}

/** Such a transfer takes its file as it is by then, so a second transfer would take the same. */
async function addressesBeingFetched({ parts, schedule }: Run): Promise<Set<string>> {
  const rows = await parts.queue.database.read
    .selectFrom('run_files')
    .innerJoin('transfers', 'transfers.id', 'transfer_id')
    .select(({ fn }) => fn.coalesce('source_path', 'url').as('address'))
    .where('schedule_id', '=', schedule.id)
    .where('run_files.status', '=', 'open')
    .where('step', '=', 'fetch')
    .execute();
  return new Set(rows.map(({ address }) => address));
}

/** How many of the latest files a first run takes. The links of a range may have no files at all. */
export function firstReachOf({ occurrence }: Run, kind: ListingKind): number {
  const { follow, firstRun, keepLast } = occurrence.settings;
  if (!follow || kind === 'range') return ALL;
  return Math.min(typeof firstRun === 'number' ? firstRun : firstRun === 'none' ? 0 : ALL, keepLast ?? ALL);
}

/** A file is taken if fewer than this many of the listed files are newer. */
type Reach = (file: ListedFile, isNew: boolean) => number;

/** Only a first run passes over an undated file. */
function reachOf(run: Run, kind: ListingKind, upgrade: BeforeUpgrade | null): Reach {
  const [{ follow, keepLast }, firstReach] = [run.occurrence.settings, firstReachOf(run, kind)];
  const isFirstRun = follow && run.schedule.followed !== followedBy(run.schedule);
  if (!follow || isFirstRun) return () => firstReach;
  return (file, isNew) => {
    if (isNew && upgrade?.rekeyed.has(file)) return 0;
    if (isNew && upgrade?.old.has(file)) return firstReach;
    return file.date === null ? ALL : (keepLast ?? ALL);
  };
}

/** A file whose transfer has failed is new again, and keeps its age. */
export async function selectNew(run: Run, { kind, files }: SourceListing): Promise<Selection> {
  const { database, clock } = run.parts.queue;
  // This is read first, because a transfer records the state of its file before its fetch ends.
  const beingFetched = await addressesBeingFetched(run);
  const wasFetched =
    run.schedule.source_id === null ? await readFetchedLinks(database.read, run.schedule.id, kind) : null;
  const stored = database.read
    .selectFrom('run_files')
    .select(['file', 'status', 'dated', 'first_due_at', 'position'])
    .where('schedule_id', '=', run.schedule.id);
  const upgrade = await readBeforeUpgrade(run, kind, files);
  const isChosen = await readChoice(run, kind, files);
  const reachFor: Reach = isChosen ? (file, isNew) => (isChosen(file, isNew) ? ALL : 0) : reachOf(run, kind, upgrade);
  const [ageOf, now] = [await agesIn(run, files), clock.now()];
  const selection: Selection = { wanted: [], passedOver: [], known: 0, olderThanUpgrade: 0, notChosen: 0 };
  let [position, newer, firstSeen] = [files.length, 0, 0];
  for (const batch of inBatches(files.toReversed(), ROWS_PER_STATEMENT)) {
    await pace();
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
      if (isKnown) selection.known += 1;
      // A wrong date holds no other file back, and gives way only to the files that are new with it.
      const hasWrongDate = isInTheFuture(file, now);
      const [rank, reach] = [hasWrongDate ? firstSeen : newer, reachFor(file, !earlierAge && !file.previousKey)];
      if (!isKnown && rank >= reach && upgrade?.old.has(file)) selection.olderThanUpgrade += 1;
      if (!isTaken && rank >= reach) selection.passedOver.push(file.key);
      else if (!isTaken)
        selection.wanted.push(
          Object.assign(file, { age: earlierAge ?? ageOf(file, position), hasFailed: Boolean(earlierAge) }),
        );
      if (!hasWrongDate) newer += 1;
      if (!isTaken && !earlierAge && rank < reach) firstSeen += 1;
    }
  }
  if (isChosen && run.schedule.choice_applied_at !== null) selection.notChosen = selection.passedOver.length;
  selection.wanted.reverse();
  return selection;
}
