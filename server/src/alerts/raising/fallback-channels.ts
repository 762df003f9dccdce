// Keeps a recipient for the alarms of resources that pass to an owner without channels. `pickRecipients` uses these
// channels last.

import { OPEN_STATUSES } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import type { Sql } from '../../db/database.ts';
import { ownerRow } from '../../db/resource-names.ts';
import { ownChannels } from './recipients.ts';

/** Selects the ids of an owner's connections, feeds, schedules and unfinished deliveries. */
function resourceIdsOf(ownerId: string): RawBuilder<string> {
  const isOwned = raw`owner_id = ${ownerId}`;
  return raw`select id from connections where ${isOwned}
    union select id from feeds where ${isOwned}
    union select id from schedules where ${isOwned}
    union select coalesce(group_id, id) from transfers
      where ${isOwned} and status in (${raw.join(OPEN_STATUSES)}) and destination_kind = 'connection'`;
}

async function addFallbackChannels(sql: Sql, resourceIds: RawBuilder<string>, channelIds: string[]): Promise<void> {
  for (const channelId of channelIds)
    await raw`insert into fallback_channels select id, cast(${channelId} as text) from (${resourceIds}) as things
      where true on conflict do nothing`.execute(sql);
}

/** A user's channels keep serving a feed, schedule or connection that the user gives to an owner without channels. */
export async function keepChannelsAfterMove(
  sql: Sql,
  { id, owner_id: fromId }: { id: string; owner_id: string },
  toId: string,
): Promise<void> {
  if ((await ownChannels(sql, [toId])).length > 0 || (await ownerRow(sql, fromId)).is_team) return;
  const channelIds = (await ownChannels(sql, [fromId])).map((channel) => channel.id);
  await addFallbackChannels(sql, raw`select cast(${id} as text) as id`, channelIds);
}

/**
 * Call before a hand-over. The departing user's channels may still reach that user, so from now on they serve only the
 * resources that the user owned.
 */
export async function markChannelsInherited(sql: Sql, departingUserId: string): Promise<void> {
  const channelIds = (await ownChannels(sql, [departingUserId])).map(({ id }) => id);
  for (const table of ['fallback_channels', 'outage_channels'] as const)
    await sql
      .deleteFrom(table)
      .where('channel_id', 'in', [...channelIds, ''])
      .where('subject_id', 'not in', raw<string>`(${resourceIdsOf(departingUserId)})`)
      .execute();
  await addFallbackChannels(sql, resourceIdsOf(departingUserId), channelIds);
  await sql
    .updateTable('channels')
    .set({ inherited: 1, events: '[]' })
    .where('owner_id', '=', departingUserId)
    .execute();
}
