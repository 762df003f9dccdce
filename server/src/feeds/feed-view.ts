// Reads feeds with their channels, and presents them for the API.

import { acknowledgementSchema, type Feed, type FeedSettings } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, teamOf, visibleTo } from '../accounts/can.ts';
import { findIdsWithoutRecipients } from '../alerts/without-recipients.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { referenceIn } from '../db/resource-names.ts';
import type { WatchSchema } from '../db/watch-schema.ts';
import { isoTime } from '../lib/clock.ts';
import { mapInSlices, yieldIfBusy } from '../lib/time-slice.ts';
import { FeedRules } from './feed-rules.ts';
import { type NamedFeed, selectFeeds } from './forwarding.ts';

type FeedChannels = { name: string; role: WatchSchema['feed_channels']['role'] }[];

/** A feed with its settings as its owner sees them. */
interface LoadedFeed {
  row: NamedFeed;
  rules: FeedRules;
  settings: FeedSettings;
}

type ListedFeed = LoadedFeed & { unheard: boolean };

function toLoadedFeed(row: NamedFeed, channels: FeedChannels): LoadedFeed {
  const rules = FeedRules.of(row);
  const { forwardFolder, ...stored } = rules.settings;
  const inRole = (role: string): string[] => channels.flatMap((channel) => (channel.role === role ? channel.name : []));
  const settings = {
    name: row.name,
    ...stored,
    connection: row.connection_name ?? undefined,
    channels: inRole('alarm'),
    escalateTo: inRole('escalation'),
    forwardTo: forwardFolder === undefined ? undefined : { destination: row.forward_to_name, folder: forwardFolder },
  };
  return { row, rules, settings };
}

export async function withChannels(sql: Sql, rows: NamedFeed[]): Promise<LoadedFeed[]> {
  if (rows.length === 0) return [];
  const channels = await sql
    .selectFrom('feed_channels')
    .innerJoin('feeds', 'feeds.id', 'feed_id')
    .select(['feed_id', 'role', referenceIn('channels', 'channel_id', 'feeds.owner_id').$notNull().as('name')])
    .where(
      'feed_id',
      'in',
      rows.map(({ id }) => id),
    )
    .orderBy('position')
    .execute();
  return mapInSlices(rows, (row) =>
    toLoadedFeed(
      row,
      channels.filter(({ feed_id }) => feed_id === row.id),
    ),
  );
}

/**
 * The status is `ok` only if the last expected file has arrived. For an interval feed, that arrival must also be
 * recent.
 */
function statusOf({ row, rules }: LoadedFeed, now: number): Feed['status'] {
  if ((row.paused_until ?? 0) > now) return 'paused';
  if (row.missing_since !== null) return 'missing';
  const isRecent = (): boolean => Number(rules.dueAfter(row.last_arrival_at ?? 0)) + rules.graceMs > now;
  return row.is_met && (rules.everyMs === null || isRecent()) ? 'ok' : 'waiting';
}

export function presentFeed(user: Actor, feed: ListedFeed, now: number): Feed {
  const { row, rules, settings } = feed;
  const status = statusOf(feed, now);
  const deadlines = [row.open_deadline_at || [], row.due_at === null ? [] : row.due_at + rules.graceMs].flat();
  return {
    ...settings,
    id: row.id,
    team: teamOf(user, row),
    status,
    lastArrivalAt: isoTime(row.last_arrival_at),
    missedDueAt: status === 'missing' ? isoTime(row.missed_due_at) : null,
    nextDeadlineAt: deadlines.length > 0 ? isoTime(Math.min(...deadlines)) : null,
    acknowledged: fromJson(row.acknowledged, acknowledgementSchema),
    pausedUntil: status === 'paused' ? isoTime(row.paused_until) : null,
    unheard: feed.unheard,
    problem: row.problem,
  };
}

/** Yields the feeds that the user may see, sorted by name. They are read from the database a page at a time. */
export async function* readFeeds(
  read: Sql,
  user: Actor,
  only: { id?: string; owner_id?: string } = {},
): AsyncGenerator<ListedFeed, undefined> {
  const visibleFeeds = selectFeeds(read)
    .where(visibleTo(user))
    .where((row) => row.and(only));
  const pageQuery = visibleFeeds.orderBy('name').orderBy('id').limit(ROWS_PER_STATEMENT);
  for (let rows = await pageQuery.execute(); rows.length > 0; ) {
    const unheard = await findIdsWithoutRecipients(read, rows);
    for (const feed of await withChannels(read, rows)) {
      await yieldIfBusy();
      yield { ...feed, unheard: unheard.has(feed.row.id) };
    }
    const last = rows[ROWS_PER_STATEMENT - 1];
    rows = last ? await pageQuery.where(raw<boolean>`(name, id) > (${last.name}, ${last.id})`).execute() : [];
  }
  return undefined;
}
