// Reads feeds with their channels, and presents them for the API.

import { acknowledgementSchema, type Feed, type FeedSettings } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, teamOf, visibleTo } from '../../access/can.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../../db/database.ts';
import { fromJson } from '../../db/json.ts';
import { referenceIn } from '../../db/named.ts';
import type { WatchSchema } from '../../db/watch-schema.ts';
import { isoTime } from '../../lib/clock.ts';
import { mapInSlices, pace } from '../../lib/time-slice.ts';
import { unheardAmong } from '../alerts/unheard.ts';
import { FeedRules } from './feed-rules.ts';
import { type NamedFeed, selectFeeds } from './forwarding.ts';

type Channels = { name: string; role: WatchSchema['feed_channels']['role'] }[];

/** A feed as its owner sees it. */
interface Registered {
  row: NamedFeed;
  rules: FeedRules;
  settings: FeedSettings;
}

type Listed = Registered & { unheard: boolean };

function registered(row: NamedFeed, channels: Channels): Registered {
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

export async function withChannels(sql: Sql, rows: NamedFeed[]): Promise<Registered[]> {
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
    registered(
      row,
      channels.filter(({ feed_id }) => feed_id === row.id),
    ),
  );
}

/** Green only while the last file that was expected has come, and by interval only while that is recent. */
function statusOf({ row, rules }: Registered, now: number): Feed['status'] {
  if ((row.paused_until ?? 0) > now) return 'paused';
  if (row.missing_since !== null) return 'missing';
  const isRecent = (): boolean => Number(rules.dueAfter(row.last_arrival_at ?? 0)) + rules.graceMs > now;
  return row.is_met && (rules.everyMs === null || isRecent()) ? 'ok' : 'waiting';
}

export function presentFeed(user: Actor, feed: Listed, now: number): Feed {
  const { row, rules, settings } = feed;
  const status = statusOf(feed, now);
  const deadlines = [row.open_deadline_at || [], row.due_at === null ? [] : row.due_at + rules.graceMs].flat();
  return {
    ...settings,
    id: row.id,
    team: teamOf(user, row),
    status,
    lastArrivalAt: isoTime(row.last_arrival_at),
    nextDeadlineAt: deadlines.length > 0 ? isoTime(Math.min(...deadlines)) : null,
    acknowledged: fromJson(row.acknowledged, acknowledgementSchema),
    pausedUntil: status === 'paused' ? isoTime(row.paused_until) : null,
    unheard: feed.unheard,
    problem: row.problem,
  };
}

/** The feeds that the user may see, sorted by name. They are read a page at a time. */
export async function* readFeeds(
  read: Sql,
  user: Actor,
  only: { id?: string; owner_id?: string } = {},
): AsyncGenerator<Listed, undefined> {
  const own = selectFeeds(read)
    .where(visibleTo(user))
    .where((row) => row.and(only));
  const wanted = own.orderBy('name').orderBy('id').limit(ROWS_PER_STATEMENT);
  for (let rows = await wanted.execute(); rows.length > 0; ) {
    const unheard = await unheardAmong(read, rows);
    for (const feed of await withChannels(read, rows)) {
      await pace();
      yield { ...feed, unheard: unheard.has(feed.row.id) };
    }
    const last = rows[ROWS_PER_STATEMENT - 1];
    rows = last ? await wanted.where(raw<boolean>`(name, id) > (${last.name}, ${last.id})`).execute() : [];
  }
  return undefined;
}
