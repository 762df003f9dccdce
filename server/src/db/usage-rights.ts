// Decides, from the current tables, whose connections and channels someone may use. A team may use only its own. A user
// may also use those of the teams in which the user is at least an operator. Background work, which has no request,
// checks its rights here.

import { type AfterFetchFields, Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { TransferError } from '../model/transfer-error.ts';
import type { Sql } from './database.ts';

export function mayUse(userId: string | RawBuilder<unknown>, ownerColumn: string): RawBuilder<boolean> {
  const owner = raw.ref(ownerColumn);
  return raw`(${owner} = ${userId} or ${owner} in (select team_id from memberships where user_id = ${userId} and role != 'viewer'))`;
}

export function isSuspended(userId: string | RawBuilder<unknown>): RawBuilder<boolean> {
  return raw`exists (select 1 from users where users.id = ${userId} and suspended = 1)`;
}

export function suspendedError(): TransferError {
  const message = 'The account was suspended, because its Nextcloud user may not use Towline.';
  return new TransferError('permanent', 'not_permitted', message);
}

/** A suspended account may use no connection, not even its own. */
export async function checkMayUse(sql: Sql, userId: string, connectionIds: string[]): Promise<void> {
  if (connectionIds.length === 0) return;
  const forbidden = await sql
    .selectFrom('connections')
    .select(['name', isSuspended(userId).as('isSuspended')])
    .where('id', 'in', connectionIds)
    .where(({ or, not }) => or([not(mayUse(userId, 'owner_id')), isSuspended(userId)]))
    .executeTakeFirst();
  if (forbidden?.isSuspended) throw suspendedError();
  if (forbidden)
    throw new TransferError(
      'permanent',
      'not_permitted',
      `The user who requested this transfer no longer has access to the connection "${forbidden.name}".`,
    );
}

/**
 * Deletes the default locations and feed channels that their owners may no longer use. Downloads then go to the user's
 * home, and alarms go to the owner's own channels.
 */
export async function deleteUnusableReferences(sql: Sql): Promise<void> {
  await raw`delete from default_locations where exists (select 1 from connections where id = connection_id
    and not ${mayUse(raw.ref('default_locations.owner_id'), 'connections.owner_id')})`.execute(sql);
  await raw`delete from feed_channels where exists (select 1 from feeds, channels
    where feeds.id = feed_id and channels.id = channel_id
    and not ${mayUse(raw.ref('feeds.owner_id'), 'channels.owner_id')})`.execute(sql);
}

/**
 * Returns why the user or team may not delete, replace or move files at this location. Null for the location's owner
 * and for the owning team's managers.
 */
export async function removalDenialReason(sql: Sql, userId: string, locationId: string): Promise<string | null> {
  if (locationId === userId) return null;
  const connection = await sql
    .selectFrom('connections')
    .leftJoin('memberships', (join) => join.onRef('team_id', '=', 'owner_id').on('user_id', '=', userId))
    .select(['name', 'owner_id', 'role'])
    .where('id', '=', locationId)
    .executeTakeFirst();
  if (!connection) return 'Only the owner of a location can delete, replace or move its files.';
  if (connection.owner_id === userId || connection.role === 'manager') return null;
  return `Only the team's managers can delete, replace or move files on "${connection.name}".`;
}

/** Rejects a request immediately if the removal of its source would be rejected later. */
export async function checkMayRemove(
  sql: Sql,
  userId: string,
  sourceId: string | null,
  { afterFetch = 'leave' }: AfterFetchFields,
): Promise<void> {
  const denialReason = sourceId && afterFetch !== 'leave' && (await removalDenialReason(sql, userId, sourceId));
  if (denialReason) throw new Problem('forbidden', denialReason);
}
