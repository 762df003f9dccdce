// Whose connections and channels someone may use, as the tables say now: a team only its own, and a user also those of
// the teams in which they are at least an operator. Work that runs without a request asks here.

import { type AfterFetchFields, Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { TransferError } from '../core/transfer-error.ts';
import type { Sql } from './database.ts';

export function mayUse(userId: string | RawBuilder<unknown>, ownerColumn: string): RawBuilder<boolean> {
  const owner = raw.ref(ownerColumn);
  return raw`(${owner} = ${userId} or ${owner} in (select team_id from memberships where user_id = ${userId} and role != 'viewer'))`;
}

export async function checkMayUse(sql: Sql, userId: string, connectionIds: string[]): Promise<void> {
  if (connectionIds.length === 0) return;
  const closed = await sql
    .selectFrom('connections')
    .select('name')
    .where('id', 'in', connectionIds)
    .where(({ not }) => not(mayUse(userId, 'owner_id')))
    .executeTakeFirst();
  if (closed)
    throw new TransferError(
      'permanent',
      'not_permitted',
      `Whoever asked for this may not use the connection "${closed.name}" any more.`,
    );
}

/** After someone has lost the use of things. Their downloads then go to their files, and their alarms to their own channels. */
export async function dropUnusable(sql: Sql): Promise<void> {
  await raw`delete from default_locations where exists (select 1 from connections where id = connection_id
    and not ${mayUse(raw.ref('default_locations.owner_id'), 'connections.owner_id')})`.execute(sql);
  await raw`delete from feed_channels where exists (select 1 from feeds, channels
    where feeds.id = feed_id and channels.id = channel_id
    and not ${mayUse(raw.ref('feeds.owner_id'), 'channels.owner_id')})`.execute(sql);
}

/** Null if the user or team may delete, replace and move files at this location: its owner, and a team's managers. */
export async function whyMayNotRemove(sql: Sql, userId: string, locationId: string): Promise<string | null> {
  if (locationId === userId) return null;
  const connection = await sql
    .selectFrom('connections')
    .leftJoin('memberships', (join) => join.onRef('team_id', '=', 'owner_id').on('user_id', '=', userId))
    .select(['name', 'owner_id', 'role'])
    .where('id', '=', locationId)
    .executeTakeFirst();
  if (!connection) return 'Only the owner of a location can delete, replace or move its files.';
  if (connection.owner_id === userId || connection.role === 'manager') return null;
  return `Only the team's managers can have files on "${connection.name}" deleted, replaced or moved.`;
}

/** Refuses a request at once if its removal would be refused later. */
export async function checkMayRemove(
  sql: Sql,
  userId: string,
  sourceId: string | null,
  { afterFetch = 'leave' }: AfterFetchFields,
): Promise<void> {
  const refusal = sourceId && afterFetch !== 'leave' && (await whyMayNotRemove(sql, userId, sourceId));
  if (refusal) throw new Problem('forbidden', refusal);
}
