// Suspends an account while its Nextcloud user is disabled, deleted or outside the group. `Credentials`,
// `checkSenderRights` and `checkMayUse` enforce the suspension.

import { inBatches, Problem } from '@towline/shared';
import type { Selectable, SelectQueryBuilder } from 'kysely';
import { revokeSessions } from '../accounts/credentials.ts';
import { type Author, audit } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import type { Schema, UserRow } from '../db/schema.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { HttpClient } from '../net/http-client.ts';
import { fetchUserStatuses, type UserStatus } from './app-status.ts';
import type { Nextcloud, NextcloudStore } from './nextcloud-store.ts';

const USERS_PER_REQUEST = 200;

export type LinkedUser = Selectable<Schema['nextcloud_users']> & Pick<UserRow, 'suspended'>;

export function selectLinkedUsers(sql: Sql): SelectQueryBuilder<Schema, 'nextcloud_users' | 'users', LinkedUser> {
  return sql
    .selectFrom('nextcloud_users')
    .innerJoin('users', 'users.id', 'user_id')
    .selectAll('nextcloud_users')
    .select('suspended');
}

/** Returns why the Nextcloud user may not use Towline, or null if the user may. */
export function refusalOf(userKey: string, status: UserStatus | undefined): string | null {
  if (status?.userKey !== userKey) return 'The Nextcloud user no longer exists.';
  if (!status.isEnabled) return 'The Nextcloud user is disabled.';
  return status.isInGroup ? null : 'The Nextcloud user is not in the group that may use Towline.';
}

async function isLastAdmin(sql: Sql, userId: string): Promise<boolean> {
  const admins = await sql.selectFrom('users').select('id').where('admin', '=', 1).where('suspended', '=', 0).execute();
  return admins.length === 1 && admins[0]?.id === userId;
}

/** Starts or ends a suspension. The last admin is not suspended, because nobody could correct a wrong setting. */
export async function applyRefusal(
  database: Database,
  author: Author,
  { user_id: id, suspended: wasSuspended }: LinkedUser,
  refusal: string | null,
): Promise<void> {
  const suspended = refusal ? 1 : 0;
  if (suspended === wasSuspended) return;
  await database.write(async (sql) => {
    if (refusal && (await isLastAdmin(sql, id))) return;
    const user = await sql
      .updateTable('users')
      .set({ suspended })
      .where('id', 'in', sql.selectFrom('nextcloud_users').select('user_id').where('user_id', '=', id))
      .where('suspended', '!=', suspended)
      .returning(['id', 'name'])
      .executeTakeFirst();
    if (!user) return;
    if (refusal) await revokeSessions(sql, id, '');
    await audit(sql, author, refusal ? 'user.suspended' : 'user.reinstated', user, refusal ?? '');
  });
}

interface Context {
  database: Database;
  clock: Clock;
  log: Log;
}

/** Asks Nextcloud about every linked account. If Nextcloud does not answer, the accounts stay as they are. */
export async function checkLinkedUsers(
  context: Context,
  store: NextcloudStore,
  http: HttpClient,
  signal: AbortSignal,
): Promise<void> {
  try {
    if (await store.settings()) await applyStatuses(context, await store.require(), http, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof TransferError || error instanceof Problem)) throw error;
    context.log.warn(
      { event: 'nextcloud.check_failed', reason: error.message },
      "Nextcloud's users could not be checked",
    );
  }
}

async function applyStatuses(
  { database, clock }: Context,
  nextcloud: Nextcloud,
  http: HttpClient,
  signal: AbortSignal,
): Promise<void> {
  const linkedUsers = await selectLinkedUsers(database.read).execute();
  for (const batch of inBatches(linkedUsers, USERS_PER_REQUEST)) {
    const queries = batch.map(({ uid }) => ({ uid }));
    const users = await fetchUserStatuses(http, nextcloud, queries, signal);
    const author: Author = { name: null, via: 'sso', address: null, at: clock.now() };
    for (const [index, linked] of batch.entries())
      await applyRefusal(database, author, linked, refusalOf(linked.user_key, users[index]));
  }
}
