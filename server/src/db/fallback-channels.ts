// Keeps things heard when a move separates them from their channels. `pickRecipients` uses these links last.

import { OPEN_STATUSES } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import type { Sql } from './database.ts';
import { type OwnedTable, ownerRow } from './named.ts';
import { ownChannels } from './recipients.ts';

/** Selects the ids of the owners' connections, feeds and schedules, and of their unfinished deliveries. */
function thingsOf(ownerIds: string[]): RawBuilder<string> {
  const isOwned = raw`owner_id in (${raw.join(ownerIds)})`;
  return raw`select id from connections where ${isOwned}
    union select id from feeds where ${isOwned}
    union select id from schedules where ${isOwned}
    union select coalesce(group_id, id) from transfers
      where ${isOwned} and status in (${raw.join(OPEN_STATUSES)}) and destination_kind = 'connection'`;
}

async function link(sql: Sql, things: RawBuilder<string>, channelIds: string[]): Promise<void> {
  for (const channelId of channelIds)
    await raw`insert into fallback_channels select id, cast(${channelId} as text) from (${things}) as things
      where true on conflict do nothing`.execute(sql);
}

/** An owner who has a channel again needs no channel of another owner. */
export async function dropBorrowedChannels(sql: Sql, ownerId: string): Promise<void> {
  await raw`delete from fallback_channels where subject_id in (${thingsOf([ownerId])})
    and channel_id in (select id from channels where inherited = 0)`.execute(sql);
}

/** After a channel's address has changed. Whoever chose the new address must not receive alarms about things hidden from them. */
export async function dropHiddenSubjects(sql: Sql, channelId: string, visibleOwnerIds: string[]): Promise<void> {
  await raw`delete from fallback_channels
    where channel_id = ${channelId} and subject_id not in (${thingsOf(visibleOwnerIds)})`.execute(sql);
}

/**
 * An owner's last channel keeps serving the things that the owner has at the time of its move. A user's channels keep
 * serving a thing that the user gives to an owner without channels. A team's channels never follow a thing that leaves
 * the team, since the members cannot see that thing any more.
 */
export async function keepHeardAfterMove(
  sql: Sql,
  table: OwnedTable,
  { id, owner_id: fromId }: { id: string; owner_id: string },
  toId: string,
): Promise<void> {
  const [remaining, atNewOwner] = [await ownChannels(sql, [fromId]), await ownChannels(sql, [toId])];
  if (table === 'channels') {
    if (!atNewOwner.some((channel) => channel.id === id)) return;
    await dropBorrowedChannels(sql, toId);
    if (remaining.length === 0) await link(sql, thingsOf([fromId]), [id]);
  } else if (atNewOwner.length === 0 && !(await ownerRow(sql, fromId)).is_team) {
    const channelIds = remaining.map((channel) => channel.id);
    await link(sql, raw`select cast(${id} as text) as id`, channelIds);
  }
}

/** Before a hand-over. The leaver's channels may still reach the leaver, so they serve only the leaver's things from now on. */
export async function markChannelsInherited(sql: Sql, leaverId: string): Promise<void> {
  const channelIds = (await ownChannels(sql, [leaverId])).map(({ id }) => id);
  await link(sql, thingsOf([leaverId]), channelIds);
  await sql.updateTable('channels').set({ inherited: 1, events: '[]' }).where('owner_id', '=', leaverId).execute();
}
