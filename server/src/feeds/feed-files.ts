// Decides which folders a feed check lists, and which of the files in them are new.

import { dateUnitOf, hasDate, inBatches, joinPath, toAnyDateGlob } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import { mayUse } from '../db/usage-rights.ts';
import type { FeedRow, SightingRow } from '../db/watch-schema.ts';
import { SECOND } from '../lib/clock.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { UNIT_MS } from '../model/calendar.ts';
import { locationOf } from '../model/location.ts';
import type { RemoteEntry } from '../model/remote.ts';
import { stampOf } from '../model/remote-path.ts';
import { findCandidateFiles, unchangedSince } from '../model/settling.ts';
import { lastRestoreAt } from '../queue/restored.ts';
import { type ArrivedFile, MAX_STEPS_PER_CHECK } from './deadline-evaluator.ts';
import type { FeedRules } from './feed-rules.ts';
import type { FolderListing } from './list-folders.ts';

/**
 * A transfer's end time is set shortly before other queries can see the row, so consecutive checks overlap by this
 * long.
 */
const TRANSFER_OVERLAP_MS = 60 * SECOND;
/** The number of a feed's most recent dated folders that are watched for late files. */
const MAX_PAST_FOLDERS = 31;
const NAMES_PER_QUERY = 500;
const SIGHTINGS_PER_QUERY = 5000;

/** The result of listing a feed's folders. */
export interface FeedScan {
  files: RemoteEntry[];
  problem: string | null;
  /** True if every folder was listed or is known not to exist. */
  isComplete: boolean;
  /**
   * The time just before the listing. A file that arrives during the listing may be missed, so only deadlines before
   * this time are evaluated.
   */
  lookedAt: number;
  /** The time just after the listing. */
  listedAt: number;
  /** How long the listing took. Changes of the system clock do not affect this value. */
  listingMs: number;
}

export interface NewFiles {
  /** Sorted by arrival time. */
  settled: ArrivedFile[];
  unsettled: SightingRow[];
  /** The entries of `unsettled` that are new or differ from their stored rows. */
  changed: SightingRow[];
  /** The names of stored sightings whose files are gone. */
  gone: string[];
}

/**
 * Returns the times whose dated folders may receive a file. For a cron feed, these are the due times that are waiting
 * for a file. For an interval feed, they cover the time since the last listing.
 */
async function timesToWatch(sql: Sql, feed: FeedRow, rules: FeedRules, now: number): Promise<number[]> {
  if (rules.everyMs !== null) {
    const unitMs = UNIT_MS[dateUnitOf(rules.settings.folder)];
    const count = Math.min(Math.ceil((now - (feed.listed_at ?? now)) / unitMs) + 1, MAX_PAST_FOLDERS);
    return Array.from({ length: count + 1 }, (_, back) => now - back * unitMs);
  }
  const deadlines = sql.selectFrom('deadlines').select(['due_at', 'met_at']).where('feed_id', '=', feed.id);
  const past = await deadlines.orderBy('due_at', 'desc').limit(MAX_PAST_FOLDERS).execute();
  const open = await deadlines.where('state', '=', 'due').orderBy('due_at').limit(MAX_STEPS_PER_CHECK).execute();
  const passed = feed.due_at === null ? [] : rules.calendar.between(feed.due_at - 1, now, MAX_STEPS_PER_CHECK);
  return [
    ...[...past, ...open].flatMap(({ due_at, met_at }) => (met_at === null ? due_at : [])),
    ...passed,
    ...[feed.due_at, rules.calendar.last(now), rules.calendar.next(now)].filter((time) => time !== null),
  ];
}

export async function foldersToCheck(sql: Sql, feed: FeedRow, rules: FeedRules, now: number): Promise<string[]> {
  const { folder } = rules.settings;
  if (!hasDate(folder)) return [folder];
  return [...new Set((await timesToWatch(sql, feed, rules, now)).map((time) => rules.fill(folder, time)))];
}

/**
 * Lists the files that Towline's own transfers have put in the folder. A file is included even if another program
 * removed it immediately.
 */
export async function listFinishedTransfers(sql: Sql, feed: FeedRow, folder: string): Promise<FolderListing> {
  const transfers = await sql
    .selectFrom('transfers')
    .select(['id', 'name', 'bytes', 'ended_at', 'delivery'])
    .where('ended_at', '>=', (feed.listed_at ?? feed.since) - TRANSFER_OVERLAP_MS)
    .where(mayUse(feed.owner_id, 'owner_id'))
    .where('status', '=', 'done')
    .where('destination_id', '=', locationOf(feed.connection_id, feed.owner_id).id)
    .where('folder', '=', folder)
    .execute();
  const entries = transfers
    .filter(({ delivery }) => (delivery ?? 'sent') === 'sent')
    .map(
      ({ id, name, bytes, ended_at }): RemoteEntry => ({
        name,
        kind: 'file',
        size: bytes,
        modifiedAt: ended_at,
        version: id,
      }),
    );
  return { entries, problem: null };
}

/** Returns the entries that match the feed. If the folder has a date, each name is prefixed with the folder. */
export async function matchingFiles(
  { settings }: FeedRules,
  folder: string,
  entries: RemoteEntry[],
): Promise<RemoteEntry[]> {
  const files = await findCandidateFiles(
    entries,
    toAnyDateGlob(settings.pattern),
    settings.watch === 'folder' ? settings.marker : '',
  );
  const bigEnough = files.filter(
    ({ size }) => size >= settings.minBytes || (size === 0 && settings.emptyMeansNothingToday),
  );
  return hasDate(settings.folder)
    ? bigEnough.map((file) => ({ ...file, name: joinPath(folder, file.name) }))
    : bigEnough;
}

async function findUncountedFiles(sql: Sql, feed: FeedRow, files: RemoteEntry[]): Promise<RemoteEntry[]> {
  const fresh: RemoteEntry[] = [];
  for (const batch of inBatches(files, NAMES_PER_QUERY)) {
    await yieldIfBusy();
    const counted = await sql
      .selectFrom('arrivals')
      .select(['name', 'stamp'])
      .where('feed_id', '=', feed.id)
      .where(
        'name',
        'in',
        batch.map(({ name }) => name),
      )
      .execute();
    const countedKeys = new Set(counted.map(({ name, stamp }) => `${name}/${stamp}`));
    fresh.push(...batch.filter((file) => !countedKeys.has(`${file.name}/${stampOf(file)}`)));
  }
  return fresh;
}

async function readSightings(sql: Sql, feed: FeedRow): Promise<Map<string, SightingRow>> {
  const sightings = new Map<string, SightingRow>();
  const query = sql.selectFrom('sightings').selectAll().where('feed_id', '=', feed.id).orderBy('name');
  for (let after: string | undefined = ''; after !== undefined; ) {
    await yieldIfBusy();
    const rows: SightingRow[] = await query.where('name', '>', after).limit(SIGHTINGS_PER_QUERY).execute();
    for (const row of rows) sightings.set(row.name, row);
    after = rows[SIGHTINGS_PER_QUERY - 1]?.name;
  }
  return sightings;
}

/**
 * Finds the files that have not been counted yet, and splits them into settled and unsettled files. A previously seen
 * file is reported as gone only if the listing is complete.
 */
export async function findNewFiles(
  sql: Sql,
  feed: FeedRow,
  rules: FeedRules,
  { files, isComplete, lookedAt, listedAt }: FeedScan,
): Promise<NewFiles> {
  const storedSightings = await readSightings(sql, feed);
  const result: NewFiles = { settled: [], unsettled: [], changed: [], gone: [] };
  // A file's modification time is trusted only as far as the listings confirm it: a new file cannot have arrived before
  // the previous listing.
  const earliest = rules.settings.watch === 'transfers' ? 0 : (feed.listed_at ?? 0);
  const fresh = await findUncountedFiles(sql, feed, files);
  // A file without a credible date that is first seen after a restore may have arrived, and been forwarded, before the
  // restore.
  const restoredAt = fresh.length > 0 ? await lastRestoreAt(sql) : 0;
  const fallbackArrivalTime =
    (feed.listed_at ?? feed.since) < restoredAt ? Math.min(restoredAt - 1, lookedAt) : lookedAt;
  for (const file of fresh) {
    await yieldIfBusy();
    const [{ name, size }, stamp] = [file, stampOf(file)];
    const storedSighting = storedSightings.get(name)?.stamp === stamp ? storedSightings.get(name) : undefined;
    const at =
      storedSighting?.arrived_at ??
      ((file.modifiedAt ?? Number.POSITIVE_INFINITY) <= listedAt
        ? Math.max(Number(file.modifiedAt), earliest)
        : fallbackArrivalTime);
    const sighting = {
      feed_id: feed.id,
      name,
      stamp,
      since: unchangedSince(file, storedSighting, lookedAt),
      arrived_at: at,
    };
    storedSightings.delete(name);
    // A file that arrived during the listing is left for the next check, which first evaluates the deadlines before its
    // arrival.
    if (lookedAt - sighting.since >= rules.settleMs && at <= lookedAt) {
      result.settled.push({ name, stamp, size, at });
    } else {
      result.unsettled.push(sighting);
      if (sighting.since !== storedSighting?.since) result.changed.push(sighting);
    }
  }
  result.settled.sort((a, b) => a.at - b.at);
  return { ...result, gone: isComplete ? [...storedSightings.keys()] : [] };
}
