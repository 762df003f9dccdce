// Stores the settings of new and changed feeds, using a few SQL statements for any number of feeds.

import { type FeedSettings, inBatches, invalidField } from '@towline/shared';
import type { Insertable } from 'kysely';
import { checkClockIsNotBehind } from '../db/clock-mark.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { idsByName, NO_HOME, ownerRow } from '../db/resource-names.ts';
import { type StoredFeed, storedFeedSchema } from '../db/stored-settings.ts';
import type { FeedRow, WatchSchema } from '../db/watch-schema.ts';
import { MINUTE } from '../lib/clock.ts';
import type { Transaction } from '../queue/transaction.ts';
import type { Retiming } from './deadline-changes.ts';
import { FeedRules } from './feed-rules.ts';
import { markForwardsOutdated } from './forwarding.ts';

const TIMING_FIELDS = ['every', 'cron', 'timezone', 'businessDaysOnly', 'holidays', 'grace'] as const;
const CHANNEL_FIELDS = [
  ['alarm', 'channels'],
  ['escalation', 'escalateTo'],
] as const;
const EDITED_COLUMNS = [
  'name',
  'settings',
  'connection_id',
  'forward_to_id',
  'since',
  'listed_at',
  'problem',
  'retiming',
  'recount',
  'revision',
  'look_at',
  'looked_at',
] as const;

interface Draft {
  settings: FeedSettings;
  stored: StoredFeed;
  /** Used only if the feed is new. */
  firstDueAt: number | null;
}

export type FeedEdit = Draft & { id: string; before: FeedRow | undefined };

/** Does the slow part of saving a feed, which needs no transaction. */
export function prepareDraft(settings: FeedSettings, now: number): Draft {
  const {
    name: _name,
    team: _team,
    connection: _connection,
    channels: _channels,
    escalateTo: _escalateTo,
    forwardTo,
    ...rest
  } = settings;
  const stored = { ...rest, forwardFolder: forwardTo?.folder };
  const rules = new FeedRules(stored);
  return { settings, stored, firstDueAt: settings.cron ? rules.calendar.firstAfter(now) : rules.dueAfter(now) };
}

/** The ids of the connections and channels that a feed refers to by name. */
interface References {
  connection_id: string | null;
  forward_to_id: string | null;
  channels: { role: WatchSchema['feed_channels']['role']; position: number; channel_id: string }[];
}

/**
 * Returns a function that resolves a feed's connection and channel names to ids. That function throws if the owner
 * cannot use one of them.
 */
export async function referenceResolver(sql: Sql, ownerId: string): Promise<(settings: FeedSettings) => References> {
  const owner = await ownerRow(sql, ownerId);
  const connectionId = await idsByName(sql, 'connections', ownerId);
  const channelId = await idsByName(sql, 'channels', ownerId);
  const resolveLocationId = (name: string | null | undefined, field: string): string | null => {
    if (!name && owner.is_team) throw invalidField(field, NO_HOME);
    return connectionId(name, field);
  };
  return (settings) => {
    const { connection, folder, forwardTo } = settings;
    const connection_id = resolveLocationId(connection, 'connection');
    const forward_to_id = forwardTo ? resolveLocationId(forwardTo.destination, 'forwardTo') : null;
    if (forwardTo?.folder === folder && forward_to_id === connection_id)
      throw invalidField('forwardTo', 'An expected file cannot be forwarded to the folder in which it arrives.');
    const channels = CHANNEL_FIELDS.flatMap(([role, field]) =>
      [...new Set(settings[field].map((name) => String(channelId(name, field))))].map((channel_id, position) => ({
        role,
        position,
        channel_id,
      })),
    );
    return { connection_id, forward_to_id, channels };
  };
}

function buildFeedRow(
  edit: FeedEdit & References,
  ownerId: string,
  now: number,
): { row: Insertable<WatchSchema['feeds']>; isMoved: boolean; isRedirected: boolean } {
  const { id, settings, stored, before, firstDueAt, connection_id, forward_to_id } = edit;
  const commonColumns = {
    id,
    owner_id: ownerId,
    name: settings.name,
    settings: JSON.stringify(stored),
    connection_id,
    forward_to_id,
    look_at: 0,
    looked_at: Math.max(before?.looked_at ?? 0, now),
    // The following columns are used only when the feed is new.
    due_at: firstDueAt,
    counted_from: now,
    created_at: now,
  };
  if (!before)
    return { row: { ...commonColumns, since: now, recount: 0, revision: 0 }, isMoved: false, isRedirected: false };

  const old = fromJson(before.settings, storedFeedSchema);
  const differs = (...fields: (keyof StoredFeed)[]): boolean =>
    fields.some((field) => String(old[field]) !== String(stored[field]));
  const isMoved = commonColumns.connection_id !== before.connection_id || differs('folder', 'watch');
  // Files that match only after this edit get their modification times as arrival times, as they would for a new feed.
  const matchesOtherFiles = isMoved || differs('pattern', 'minBytes', 'marker', 'emptyMeansNothingToday');
  const retiming = differs(...TIMING_FIELDS) ? JSON.stringify({ at: now, before: old } satisfies Retiming) : null;
  const row = {
    ...commonColumns,
    // Files that came after the feed's last arrival are the ones it has missed. Earlier files are old, and are not
    // forwarded.
    since: matchesOtherFiles
      ? Math.max(before.since, (before.last_arrival_at ?? 0) - new FeedRules(old).settleMs - MINUTE)
      : before.since,
    listed_at: matchesOtherFiles ? null : before.listed_at,
    problem: isMoved ? null : before.problem,
    retiming: before.retiming ?? retiming,
    recount: !isMoved && (before.recount || differs('pattern', ...TIMING_FIELDS)) ? (1 as const) : (0 as const),
    revision: before.revision + 1,
  };
  const hasSameForwardTarget =
    commonColumns.forward_to_id === before.forward_to_id && old.forwardFolder === stored.forwardFolder;
  return { row, isMoved, isRedirected: !hasSameForwardTarget && old.forwardFolder !== undefined };
}

export async function storeDrafts(transaction: Transaction, ownerId: string, edits: FeedEdit[]): Promise<void> {
  const { sql, now } = transaction;
  await checkClockIsNotBehind(sql);
  const resolve = await referenceResolver(sql, ownerId);
  const resolved = edits.map((edit) => ({ ...edit, ...resolve(edit.settings) }));
  const rows = resolved.map((edit) => buildFeedRow(edit, ownerId, now));
  await sql
    .insertInto('feeds')
    .values(rows.map(({ row }) => row))
    .onConflict((conflict) =>
      conflict
        .column('id')
        .doUpdateSet(({ ref }) =>
          Object.fromEntries(EDITED_COLUMNS.map((column) => [column, ref(`excluded.${column}`)])),
        ),
    )
    .execute();

  const channelLinks = resolved.flatMap(({ id: feed_id, channels }) => channels.map((link) => ({ ...link, feed_id })));
  await sql
    .deleteFrom('feed_channels')
    .where(
      'feed_id',
      'in',
      edits.map(({ id }) => id),
    )
    .execute();
  for (const batch of inBatches(channelLinks, ROWS_PER_STATEMENT))
    await sql.insertInto('feed_channels').values(batch).execute();

  const moved = rows.flatMap(({ row, isMoved }) => (isMoved ? row.id : []));
  if (moved.length > 0) await sql.deleteFrom('sightings').where('feed_id', 'in', moved).execute();
  for (const { row, isRedirected } of rows)
    if (isRedirected)
      await markForwardsOutdated(
        transaction,
        row.id,
        FeedRules.of(row).settings.forwardFolder === undefined ? 'withdrawn' : 'changed',
      );
}
