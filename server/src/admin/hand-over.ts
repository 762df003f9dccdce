// Gives all of a departing user's connections, channels, feeds and schedules to a successor, which is another user or a
// team.

import { OPEN_STATUSES, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import { markChannelsInherited } from '../alerts/raising/fallback-channels.ts';
import { mayConnect } from '../connections/connection-settings.ts';
import { openSettingsOf, restartFeeds } from '../connections/connection-store.ts';
import { relabelTransfers } from '../connections/relabel.ts';
import type { Author } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { formatNameList, OWNED_TABLES, type OwnedTable, ownerRow } from '../db/resource-names.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { deleteUnusableReferences, mayUse } from '../db/usage-rights.ts';
import { FeedRules } from '../feeds/feed-rules.ts';
import { markForwardsOutdated } from '../feeds/forwarding.ts';
import { type Movable, moveResource } from '../queue/move-resource.ts';
import { changeOwner } from '../queue/owners.ts';
import { type QueueContext, type Transaction, transact } from '../queue/transaction.ts';
import { markRunsOutdated } from '../schedules/outdated-runs.ts';
import { copySavedLogin } from '../schedules/schedule-secrets.ts';

type Owner = Awaited<ReturnType<typeof ownerRow>>;

const MAX_STEM_LENGTH = 30;

/** Returns a name that the new owner does not use yet. If the name is taken, the previous owner's name is appended. */
async function findFreeName(sql: Sql, table: OwnedTable, { name }: Movable, from: Owner, to: Owner): Promise<string> {
  const taken = sql.selectFrom(table).select('id').where('owner_id', 'in', [to.id, from.id]);
  if (!(await taken.where('owner_id', '=', to.id).where('name', '=', name).executeTakeFirst())) return name;
  for (let number = 1; ; number += 1) {
    const suffix = `${from.name.slice(0, 20)}${number > 1 ? ` ${number}` : ''}`;
    const candidate = `${[...name].slice(0, MAX_STEM_LENGTH).join('')} (${suffix})`;
    if (!(await taken.where('name', '=', candidate).executeTakeFirst())) return candidate;
  }
}

/**
 * Throws unless the successor can use everything that was handed over. Feeds and schedules that used the departing
 * user's home now use the successor's home.
 */
async function adaptToSuccessor(transaction: Transaction, ids: Set<string>, to: Owner): Promise<void> {
  const { sql } = transaction;
  const usable = await sql.selectFrom('connections').selectAll().where(mayUse(to.id, 'owner_id')).execute();
  const isUnusable = (id: string | null): boolean =>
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
  const unusableItems = [
    formatNameList(
      'feed',
      feeds.filter(
        (feed) =>
          isUnusable(feed.connection_id) ||
          (forwards(feed) && isUnusable(feed.forward_to_id)) ||
          withUnusableChannel.some(({ feed_id }) => feed_id === feed.id),
      ),
    ),
    formatNameList(
      'schedule',
      schedules.filter(({ source_id: from, destination_id: into }) => isUnusable(into) || (from && isUnusable(from))),
    ),
    formatNameList(
      'server folder',
      usable.filter((row) => ids.has(row.id) && !mayConnect(to, openSettingsOf(row))),
    ),
  ].filter(Boolean);
  if (unusableItems.length > 0)
    throw new Problem(
      'wrong_state',
      `${to.name} would not be able to use ${unusableItems.join('; ')}. ${to.is_team ? 'A team has no personal files, and can use only its own connections and channels' : "Only an admin can use a server folder, and only a team's operators and managers can use its connections and channels"}. Choose a different owner.`,
    );
  for (const feed of feeds) {
    if (forwards(feed) && feed.forward_to_id === null) await markForwardsOutdated(transaction, feed.id, 'changed');
    if (feed.connection_id === null) await restartFeeds(sql, raw`id = ${feed.id}`);
  }
  for (const { id, destination_id } of schedules)
    if (destination_id === null) await markRunsOutdated(transaction, id, 'changed');
  await deleteUnusableReferences(sql);
}

/** Hands everything over in one transaction, so a failure changes nothing. */
export async function handOver(
  queue: QueueContext,
  box: SecretBox,
  author: Author,
  fromId: string,
  toId: string,
): Promise<void> {
  const renamedConnectionIds = await transact(queue, async (transaction) => {
    const { sql } = transaction;
    const [from, to, ids] = [await ownerRow(sql, fromId), await ownerRow(sql, toId), new Set<string>()];
    const ownSchedules = await sql.selectFrom('schedules').select('id').where('owner_id', '=', fromId).execute();
    for (const { id } of ownSchedules) await copySavedLogin(sql, box, id);
    await markChannelsInherited(sql, fromId);
    const renamedIds: string[] = [];
    for (const table of OWNED_TABLES)
      for (const item of await sql
        .selectFrom(table)
        .select(['id', 'name', 'owner_id'])
        .where('owner_id', '=', fromId)
        .execute()) {
        const name = await findFreeName(sql, table, item, from, to);
        await moveResource(sql, author, table, item, toId, name);
        if (table === 'connections' && name !== item.name) renamedIds.push(item.id);
        ids.add(item.id);
      }
    await adaptToSuccessor(transaction, ids, to);
    // Unfinished transfers to the departing user's home must outlive that user, so that they can be redirected to the
    // successor's home.
    await changeOwner(sql, raw`owner_id = ${fromId} and sender_id = ${toId} and status != 'done'`, toId);
    // Transfers to a connection that was handed over continue, with the successor as their sender.
    await sql
      .updateTable('transfers')
      .set({ sender_id: toId })
      .where('owner_id', '=', toId)
      .where('status', 'in', [...OPEN_STATUSES, 'failed'])
      .where('sender_id', '=', fromId)
      .where('destination_id', 'in', [...ids, ''])
      .where(raw<boolean>`(step != 'fetch' or secrets is null)`)
      .execute();
    return renamedIds;
  });
  for (const id of renamedConnectionIds) await relabelTransfers(queue.database, { id, owner_id: toId });
}
