// All changes to an account's admin role go through this file, whether they come from an admin or from the sign-on
// provider's groups.

import { PROTOCOLS, Problem, type User } from '@towline/shared';
import { z } from 'zod';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { type Author, audit } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { formatNameList } from '../db/resource-names.ts';

type Account = Pick<User, 'id' | 'name'>;

const connectionTypeSchema = z.object({ type: z.enum(Object.keys(PROTOCOLS) as (keyof typeof PROTOCOLS)[]) });

/** Returns the account's own connections that work only while the account is an admin. */
export async function serverFoldersOf(sql: Sql, userId: string): Promise<{ id: string; name: string }[]> {
  const ownConnections = sql
    .selectFrom('connections')
    .select(['id', 'name', 'settings'])
    .where('owner_id', '=', userId);
  const rows = await ownConnections.orderBy('name').execute();
  return rows.filter(({ settings }) => PROTOCOLS[fromJson(settings, connectionTypeSchema).type].needsAdmin);
}

async function hasOtherAdmin(sql: Sql, userId: string): Promise<boolean> {
  const others = sql.selectFrom('users').select('id').where('admin', '=', 1).where('id', '!=', userId);
  return (await others.limit(1).executeTakeFirst()) !== undefined;
}

/**
 * Resets the account's default location to its home if that was a server folder. Notifies the user which server folders
 * have stopped working.
 */
async function revokeServerFolders(sql: Sql, author: Author, user: Account): Promise<void> {
  const folders = await serverFoldersOf(sql, user.id);
  if (folders.length === 0) return;
  const ids = folders.map(({ id }) => id);
  const defaults = sql.deleteFrom('default_locations').where('connection_id', 'in', ids);
  const wasDefault = await defaults.returning('folder').executeTakeFirst();
  const folderNames = formatNameList('server folder', folders);
  await audit(sql, author, 'user.changed', user, `Can no longer use ${folderNames}.`);
  await raiseAlert(sql, author.at, {
    ownerId: user.id,
    type: 'connection.held',
    subject: user.name,
    title: `You can no longer use ${folderNames}`,
    body: [
      'You are no longer an admin, and only admins can use their own server folders.',
      'Transfers, schedules and expected files that use these folders will fail. No files have been moved or deleted.',
      ...(wasDefault ? ['Your default location is now My files.'] : []),
    ].join(' '),
  });
}

/** The only writer of the admin role of an existing account. The last admin cannot be demoted. */
export async function setAdminRole(sql: Sql, author: Author, user: Account, admin: boolean): Promise<void> {
  const changed = await sql
    .updateTable('users')
    .set({ admin: admin ? 1 : 0 })
    .where('id', '=', user.id)
    .where('admin', '=', admin ? 0 : 1)
    .returning('id')
    .executeTakeFirst();
  if (!changed || admin) return;
  if (!(await hasOtherAdmin(sql, user.id)))
    throw new Problem('wrong_state', `${user.name} is the last admin. Make another account an admin first.`);
  await revokeServerFolders(sql, author, user);
}

/**
 * Records whether the provider lists the account in its admin group, and updates admin roles to match. An account is
 * promoted only when it enters the group, so a manual demotion persists. The last admin keeps the role until a later
 * sign-on finds that another admin exists.
 */
export async function syncAdminGroup(sql: Sql, author: Author, user: User, isInGroup: boolean): Promise<void> {
  const identity = sql.selectFrom('identities').select('in_admin_group').where('user_id', '=', user.id);
  const wasInGroup = (await identity.executeTakeFirst())?.in_admin_group === 1;
  await sql
    .updateTable('identities')
    .set({ in_admin_group: isInGroup ? 1 : 0 })
    .where('user_id', '=', user.id)
    .execute();
  if (isInGroup && !wasInGroup && !user.admin) {
    await setAdminRole(sql, author, user, true);
    await audit(sql, author, 'user.changed', user, 'admin: false to true');
  }
  const outsiders = await sql
    .selectFrom('identities')
    .innerJoin('users', 'users.id', 'user_id')
    .select(['users.id', 'users.name'])
    .where((row) => row.and({ admin: 1, in_admin_group: 0 }))
    .execute();
  for (const outsider of outsiders) {
    if (await hasOtherAdmin(sql, outsider.id)) {
      await audit(sql, author, 'user.changed', outsider, 'admin: true to false');
      await setAdminRole(sql, author, outsider, false);
    } else if (outsider.id === user.id) {
      await audit(sql, author, 'user.kept_as_admin', user, 'Not in the admin group, but kept as the last admin.');
    }
  }
}
