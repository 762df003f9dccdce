// Which folders a look at a feed lists, and which of their files are new.

import { hasDate, inBatches, joinPath, onAnyDate, unitOfDates } from '@towline/shared';
import { locationOf } from '../../core/location.ts';
import type { RemoteEntry } from '../../core/remote.ts';
import { stampOf } from '../../core/remote-path.ts';
import type { Sql } from '../../db/database.ts';
import { mayUse } from '../../db/usable.ts';
import type { FeedRow, SightingRow } from '../../db/watch-schema.ts';
import { SECOND } from '../../lib/clock.ts';
import { pace } from '../../lib/time-slice.ts';
import { lastRestoreAt } from '../../queue/restored.ts';
import { UNIT_MS } from '../calendar.ts';
import type { Listing } from '../list-folders.ts';
import { candidatesIn, unchangedSince } from '../settling.ts';
import type { FeedRules } from './feed-rules.ts';
import { type Arrived, MAX_STEPS_IN_A_LOOK } from './verdict.ts';

/** A transfer's end is stamped a moment before it can be read. */
const TRANSFER_OVERLAP_MS = 60 * SECOND;
/** So many of a feed's last dated folders are watched for a late file. */
const MAX_PAST_FOLDERS = 31;
const NAMES_PER_QUERY = 500;
const SIGHTINGS_PER_QUERY = 5000;

/** What a feed's folders held. */
export interface Seen {
  files: RemoteEntry[];
  problem: string | null;
  /** Every folder was listed, or is known not to exist. */
  isWhole: boolean;
  /** Before the listing. A file that comes during it may be missed, so only deadlines before this are judged. */
  lookedAt: number;
  /** After it. */
  listedAt: number;
  /** What it cost, whatever the clock did. */
  listingMs: number;
}

export interface NewFiles {
  /** In the order of their arrival. */
  settled: Arrived[];
  unsettled: SightingRow[];
  /** Those of `unsettled` that are not stored as they are. */
  changed: SightingRow[];
  /** The names of stored sightings whose files are gone. */
  gone: string[];
}

/** The times whose folders may get a file: the deadlines that await one, or by interval the time since the last listing. */
async function timesToWatch(sql: Sql, feed: FeedRow, rules: FeedRules, now: number): Promise<number[]> {
  if (rules.everyMs !== null) {
    const unitMs = UNIT_MS[unitOfDates(rules.settings.folder)];
    const count = Math.min(Math.ceil((now - (feed.listed_at ?? now)) / unitMs) + 1, MAX_PAST_FOLDERS);
    return Array.from({ length: count + 1 }, (_, back) => now - back * unitMs);
  }
  const deadlines = sql.selectFrom('deadlines').select(['due_at', 'met_at']).where('feed_id', '=', feed.id);
  const past = await deadlines.orderBy('due_at', 'desc').limit(MAX_PAST_FOLDERS).execute();
  const open = await deadlines.where('state', '=', 'due').orderBy('due_at').limit(MAX_STEPS_IN_A_LOOK).execute();
  const passed = feed.due_at === null ? [] : rules.calendar.between(feed.due_at - 1, now, MAX_STEPS_IN_A_LOOK);
  return [
    ...[...past, ...open].flatMap(({ due_at, met_at }) => (met_at === null ? due_at : [])),
    ...passed,
    ...[feed.due_at, rules.calendar.last(now), rules.calendar.next(now)].filter((time) => time !== null),
  ];
}

export async function foldersOf(sql: Sql, feed: FeedRow, rules: FeedRules, now: number): Promise<string[]> {
  const { folder } = rules.settings;
  if (!hasDate(folder)) return [folder];
  return [...new Set((await timesToWatch(sql, feed, rules, now)).map((time) => rules.fill(folder, time)))];
}

/** What Towline itself has put in the folder, which holds even if it was collected at once. */
export async function finishedTransfers(sql: Sql, feed: FeedRow, folder: string): Promise<Listing> {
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

/** The files that count for the feed. In a dated folder, each is named with that folder. */
export async function filesIn({ settings }: FeedRules, folder: string, entries: RemoteEntry[]): Promise<RemoteEntry[]> {
  const files = await candidatesIn(
    entries,
    onAnyDate(settings.pattern),
    settings.watch === 'folder' ? settings.marker : '',
  );
  const bigEnough = files.filter(
    ({ size }) => size >= settings.minBytes || (size === 0 && settings.emptyMeansNothingToday),
  );
  return hasDate(settings.folder)
    ? bigEnough.map((file) => ({ ...file, name: joinPath(folder, file.name) }))
    : bigEnough;
}

async function uncounted(sql: Sql, feed: FeedRow, files: RemoteEntry[]): Promise<RemoteEntry[]> {
  const fresh: RemoteEntry[] = [];
  for (const batch of inBatches(files, NAMES_PER_QUERY)) {
    await pace();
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
    const known = new Set(counted.map(({ name, stamp }) => `${name}/${stamp}`));
    fresh.push(...batch.filter((file) => !known.has(`${file.name}/${stampOf(file)}`)));
  }
  return fresh;
}

async function sightingsOf(sql: Sql, feed: FeedRow): Promise<Map<string, SightingRow>> {
  const sightings = new Map<string, SightingRow>();
  const all = sql.selectFrom('sightings').selectAll().where('feed_id', '=', feed.id).orderBy('name');
  for (let after: string | undefined = ''; after !== undefined; ) {
    await pace();
    const rows: SightingRow[] = await all.where('name', '>', after).limit(SIGHTINGS_PER_QUERY).execute();
    for (const row of rows) sightings.set(row.name, row);
    after = rows[SIGHTINGS_PER_QUERY - 1]?.name;
  }
  return sightings;
}

/** Sorts out the files that have not been counted. Unless the listing `isWhole`, a file that it lacks may still be there. */
export async function newFiles(
  sql: Sql,
  feed: FeedRow,
  rules: FeedRules,
  { files, isWhole, lookedAt, listedAt }: Seen,
): Promise<NewFiles> {
  const before = await sightingsOf(sql, feed);
  const found: NewFiles = { settled: [], unsettled: [], changed: [], gone: [] };
  // A file's own date is believed only as far as the listings bear it out.
  const earliest = rules.settings.watch === 'transfers' ? 0 : (feed.listed_at ?? 0);
  const fresh = await uncounted(sql, feed, files);
  // One without a credible date that is first seen after a restore may have come, and been forwarded, before it.
  const restoredAt = fresh.length > 0 ? await lastRestoreAt(sql) : 0;
  const undated = (feed.listed_at ?? feed.since) < restoredAt ? Math.min(restoredAt - 1, lookedAt) : lookedAt;
  for (const file of fresh) {
    await pace();
    const [{ name, size }, stamp] = [file, stampOf(file)];
    const seen = before.get(name)?.stamp === stamp ? before.get(name) : undefined;
    const at =
      seen?.arrived_at ??
      ((file.modifiedAt ?? Number.POSITIVE_INFINITY) <= listedAt
        ? Math.max(Number(file.modifiedAt), earliest)
        : undated);
    const sighting = { feed_id: feed.id, name, stamp, since: unchangedSince(file, seen, lookedAt), arrived_at: at };
    before.delete(name);
    // One that came during the listing is left to the next look, which first judges the deadlines before it.
    if (lookedAt - sighting.since >= rules.settleMs && at <= lookedAt) {
      found.settled.push({ name, stamp, size, at });
    } else {
      found.unsettled.push(sighting);
      if (sighting.since !== seen?.since) found.changed.push(sighting);
    }
  }
  found.settled.sort((a, b) => a.at - b.at);
  return { ...found, gone: isWhole ? [...before.keys()] : [] };
}
