// Gives all of a leaving user's connections, channels, feeds and schedules to another user or a team.

import { OPEN_STATUSES, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Author } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { markChannelsInherited } from '../db/fallback-channels.ts';
import { OWNED_TABLES, type OwnedTable, ownerRow, theNamed } from '../db/named.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { dropUnusable, mayUse } from '../db/usable.ts';
import { mayConnect } from '../locations/connections/connection-settings.ts';
import { openSettingsOf, restartFeeds } from '../locations/connections/connection-store.ts';
import { type Movable, move } from '../queue/moves.ts';
import { changeOwner } from '../queue/owners.ts';
import { type QueueContext, type Transaction, transact } from '../queue/transaction.ts';
import { FeedRules } from './feeds/feed-rules.ts';
import { outdateForwards } from './feeds/forwarding.ts';
import { keepSavedLogin } from './schedules/schedule-secrets.ts';
import { outdateRuns } from './schedules/schedule-store.ts';

type Owner = Awaited<ReturnType<typeof ownerRow>>;

const MAX_STEM_LENGTH = 30;

/** One that is taken gets the name of its last owner. */
async function freeName(sql: Sql, table: OwnedTable, { name }: Movable, from: Owner, to: Owner): Promise<string> {
  const taken = sql.selectFrom(table).select('id').where('owner_id', 'in', [to.id, from.id]);
  if (!(await taken.where('owner_id', '=', to.id).where('name', '=', name).executeTakeFirst())) return name;
  for (let number = 1; ; number += 1) {
    const mark = `${from.name.slice(0, 20)}${number > 1 ? ` ${number}` : ''}`;
    const other = `${[...name].slice(0, MAX_STEM_LENGTH).join('')} (${mark})`;
    if (!(await taken.where('name', '=', other).executeTakeFirst())) return other;
  }
}

/** Throws unless all that has been handed over can work there. What used the leaver's files uses the heir's. */
async function settleIn(transaction: Transaction, ids: Set<string>, to: Owner): Promise<void> {
  const { sql } = transaction;
  const usable = await sql.selectFrom('connections').selectAll().where(mayUse(to.id, 'owner_id')).execute();
  const isOutOfReach = (id: string | null): boolean =>
    id === null ? to.is_team === 1 : !usable.some((row) => row.id === id);
  const [feeds, schedules] = [
    (await sql.selectFrom('feeds').selectAll().where('owner_id', '=', to.id).execute()).filter(({ id }) => ids.has(id)),
    (await sql.selectFrom('schedules').selectAll().where('owner_id', '=', to.id).execute()).filter(({ id }) =>
      ids.has(id),
    ),
  ];
  const withUnusableChannel = await sql
    .selectFrom('feed_channels')
    .innerJoin('channels', 'channels.id', 'channel_id')
    .select('feed_id')
    .where(({ not }) => not(mayUse(to.id, 'channels.owner_id')))
    .execute();
  const forwards = (feed: (typeof feeds)[number]): boolean => FeedRules.of(feed).settings.forwardFolder !== undefined;
  const stranded = [
    theNamed(
      'feed',
      feeds.filter(
        (feed) =>
          isOutOfReach(feed.connection_id) ||
          (forwards(feed) && isOutOfReach(feed.forward_to_id)) ||
          withUnusableChannel.some(({ feed_id }) => feed_id === feed.id),
      ),
    ),
    theNamed(
      'schedule',
      schedules.filter(
        ({ source_id: from, destination_id: into }) => isOutOfReach(into) || (from && isOutOfReach(from)),
      ),
    ),
    theNamed(
      'server folder',
      usable.filter((row) => ids.has(row.id) && !mayConnect(to, openSettingsOf(row))),
    ),
  ].filter(Boolean);
  if (stranded.length > 0)
    throw new Problem(
      'wrong_state',
      `${to.name} could not use ${stranded.join('; ')}. ${to.is_team ? 'A team has no files of its own, and uses only its own connections and channels' : "A server folder needs an admin, and a team's connection or channel an operator there"}. Choose another.`,
    );
  for (const feed of feeds) {
    if (forwards(feed) && feed.forward_to_id === null) await outdateForwards(transaction, feed.id, 'changed');
    if (feed.connection_id === null) await restartFeeds(sql, raw`id = ${feed.id}`);
  }
  for (const { id, destination_id } of schedules)
    if (destination_id === null) await outdateRuns(transaction, id, 'changed');
  await dropUnusable(sql);
}

/** All or none. */
export function handOver(
  queue: QueueContext,
  box: SecretBox,
  author: Author,
  fromId: string,
  toId: string,
): Promise<void> {
  return transact(queue, async (transaction) => {
    const { sql } = transaction;
    const [from, to, ids] = [await ownerRow(sql, fromId), await ownerRow(sql, toId), new Set<string>()];
    const own = await sql.selectFrom('schedules').select('id').where('owner_id', '=', fromId).execute();
    for (const { id } of own) await keepSavedLogin(sql, box, id);
    await markChannelsInherited(sql, fromId);
    for (const table of OWNED_TABLES)
      for (const thing of await sql
        .selectFrom(table)
        .select(['id', 'name', 'owner_id'])
        .where('owner_id', '=', fromId)
        .execute()) {
        await move(sql, author, table, thing, toId, await freeName(sql, table, thing, from, to));
        ids.add(thing.id);
      }
    await settleIn(transaction, ids, to);
    // What has been ordered for the leaver's files must outlast them, to be sent to the heir's.
    await changeOwner(sql, raw`owner_id = ${fromId} and sender_id = ${toId} and status != 'done'`, toId);
    // What waits for a connection that has gone along goes on, in its new owner's name.
    await sql
      .updateTable('transfers')
      .set({ sender_id: toId })
      .where('owner_id', '=', toId)
      .where('status', 'in', [...OPEN_STATUSES, 'failed'])
      .where('sender_id', '=', fromId)
      .where('destination_id', 'in', [...ids, ''])
      .where(raw<boolean>`(step != 'fetch' or secrets is null)`)
      .execute();
  });
}
