import { randomUUID } from 'node:crypto';
import {
  type Membership,
  Problem,
  type Session,
  type User,
  type UserChanges,
  type UserDependents,
} from '@towline/shared';
import { sql as raw, type SelectQueryBuilder } from 'kysely';
import { type AuditAction, type Author, audit, describeChanges } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import { deleteInBatches, ROWS_PER_BATCH } from '../db/delete-in-batches.ts';
import { formatNameList, OWNED_TABLES } from '../db/resource-names.ts';
import type { Schema, UserRow } from '../db/schema.ts';
import { serverFoldersOf, setAdminRole } from './admin-role.ts';
import { visibleTo } from './can.ts';
import { revokeSessions } from './credentials.ts';
import { hashPassword, verifyPassword } from './password.ts';

export interface NewUser {
  name: string;
  /** If omitted, the account has no password. */
  password?: string | undefined;
  admin: boolean;
  quotaBytes?: number | null;
}

type Account = Pick<UserRow, 'id' | 'name' | 'admin'>;

export function toUser({ id, name, admin }: Account, teams?: Map<string, Membership[]>): User {
  return { id, name, admin: admin === 1, teams: teams?.get(id) ?? [] };
}

/** Returns team memberships by user id. Without `userIds`, returns those of all users. */
export async function teamsOf(sql: Sql, userIds?: string[]): Promise<Map<string, Membership[]>> {
  const all = sql
    .selectFrom('memberships')
    .innerJoin('users', 'users.id', 'team_id')
    .select(['user_id', 'id', 'name', 'role']);
  const teams = new Map<string, Membership[]>();
  for (const { user_id, ...team } of await (userIds ? all.where('user_id', 'in', userIds) : all)
    .orderBy('name_key')
    .execute())
    teams.set(user_id, [...(teams.get(user_id) ?? []), team]);
  return teams;
}

function selectAccounts(sql: Sql): SelectQueryBuilder<Schema, 'users', UserRow> {
  return sql.selectFrom('users').selectAll().where('is_team', '=', 0);
}

export async function hasAnyUser(sql: Sql): Promise<boolean> {
  return (await selectAccounts(sql).limit(1).executeTakeFirst()) !== undefined;
}

async function rowWithId(sql: Sql, id: string): Promise<UserRow> {
  const row = await selectAccounts(sql).where('id', '=', id).executeTakeFirst();
  if (!row) throw new Problem('not_found', 'There is no account with this id.');
  return row;
}

/** Returns the session's user, without their teams. Null if the session has ended. */
export async function userOfSession(sql: Sql, credentialId: string): Promise<User | null> {
  const sessionOwner = sql.selectFrom('credentials').select('user_id').where('credentials.id', '=', credentialId);
  const row = await selectAccounts(sql).where('id', 'in', sessionOwner).executeTakeFirst();
  return row ? toUser(row) : null;
}

/** Returns the names of the resources that a user or a team owns. */
export async function dependentsOf(sql: Sql, id: string): Promise<UserDependents> {
  const names: UserDependents = { connections: [], channels: [], feeds: [], schedules: [] };
  for (const table of OWNED_TABLES) {
    const ownedRows = sql.selectFrom(table).select('name').where('owner_id', '=', id);
    names[table] = (await ownedRows.orderBy('name').execute()).map(({ name }) => name);
  }
  return names;
}

export function describeDependents(dependentNames: UserDependents): string {
  const descriptions = OWNED_TABLES.map((table) =>
    formatNameList(
      table.slice(0, -1),
      dependentNames[table].map((name) => ({ name })),
    ),
  );
  return descriptions.filter(Boolean).join('; ');
}

/** Null if the name is taken. */
export async function insertUser(
  sql: Sql,
  author: Author,
  { name, admin, quotaBytes = null }: Omit<NewUser, 'password'>,
  password_hash: string,
): Promise<User | null> {
  const row = { id: randomUUID(), name, name_key: name.toLowerCase(), admin: admin ? 1 : 0 } as const;
  const added = await sql
    .insertInto('users')
    .values({ ...row, password_hash, quota_bytes: quotaBytes, created_at: author.at })
    .onConflict((conflict) => conflict.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (added) await audit(sql, author, 'user.added', row, admin ? 'Created as an admin.' : '');
  return added ? toUser(row) : null;
}

export class Users {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  any(): Promise<boolean> {
    return hasAnyUser(this.#database.read);
  }

  async add(author: Author, account: NewUser, { onlyAsFirst = false } = {}): Promise<User> {
    const passwordHash = account.password === undefined ? '' : await hashPassword(account.password);
    return this.#database.write(async (sql) => {
      if (onlyAsFirst && (await hasAnyUser(sql)))
        throw new Problem('forbidden', 'Towline is already set up. Sign in instead.');
      const user = await insertUser(sql, author, account, passwordHash);
      if (!user) throw new Problem('name_taken', `There is already an account named ${account.name}.`);
      return user;
    });
  }

  /** Setting a password revokes all of the account's sessions except `exceptCredentialId`. */
  async change(author: Author, id: string, changes: UserChanges, exceptCredentialId = ''): Promise<void> {
    const { password, admin, quotaBytes } = changes;
    const password_hash = password === undefined ? undefined : await hashPassword(password);
    await this.#database.write(async (sql) => {
      const row = await rowWithId(sql, id);
      await sql
        .updateTable('users')
        .set({ password_hash, quota_bytes: quotaBytes, counted_at: 0 })
        .where('id', '=', id)
        .execute();
      if (password_hash) await revokeSessions(sql, id, exceptCredentialId);
      const before = { admin: row.admin === 1, quotaBytes: row.quota_bytes };
      const detail = describeChanges(before, { ...before, ...changes }, ['admin', 'quotaBytes']);
      if (detail) await audit(sql, author, 'user.changed', row, detail);
      if (admin !== undefined) await setAdminRole(sql, author, row, admin);
    });
  }

  /** Returns the names of the account's own server folders, which stop working if the account loses its admin role. */
  async serverFoldersOf({ id }: User): Promise<string[]> {
    return (await serverFoldersOf(this.#database.read, id)).map(({ name }) => name);
  }

  /** Counts the connections, channels, feeds and schedules that the user can see. */
  async countVisibleTo(user: User): Promise<Session['counts']> {
    const counts = { connections: 0, channels: 0, feeds: 0, schedules: 0 };
    for (const table of OWNED_TABLES) {
      const visible = this.#database.read.selectFrom(table).where(visibleTo(user));
      counts[table] = (
        await visible.select(({ fn }) => fn.countAll<number>().as('count')).executeTakeFirstOrThrow()
      ).count;
    }
    return counts;
  }

  async dependentsOf(id: string): Promise<UserDependents> {
    return dependentsOf(this.#database.read, (await rowWithId(this.#database.read, id)).id);
  }

  /** Deletes most of the user's data in short transactions. Running transfers are not deleted. */
  async deleteDataOf(id: string): Promise<void> {
    const { read } = this.#database;
    for (const kind of ['schedule', 'feed'] as const)
      for (const resource of await read.selectFrom(`${kind}s`).select('id').where('owner_id', '=', id).execute())
        await this.#database.write((sql) => deleteInBatches(sql, kind, resource.id));
    await this.clearHistoryOf(id);
  }

  /** Deletes the alerts and the unclaimed transfers of a user or a team. */
  async clearHistoryOf(id: string): Promise<void> {
    for (const table of ['transfers', 'alerts'] as const) {
      const isIdle = raw<boolean>`owner_id = ${id} ${raw.raw(table === 'transfers' ? 'and claim_token is null' : '')}`;
      const deleteBatch = raw`delete from ${raw.table(table)} where seq in (select seq from ${raw.table(table)} where ${isIdle} limit ${raw.lit(ROWS_PER_BATCH)})`;
      while ((await this.#database.write((sql) => deleteBatch.execute(sql))).numAffectedRows);
    }
  }

  /** Deletes the user and all of their rows. `dependents` lists the resources that they owned, for the audit entry. */
  async remove(author: Author, user: User, dependents: UserDependents): Promise<void> {
    await this.#database.write(async (sql) => {
      const deleted = await sql.deleteFrom('users').where('id', '=', user.id).returning('id').executeTakeFirst();
      const dependentNames = describeDependents(dependents);
      if (deleted) await audit(sql, author, 'user.removed', user, dependentNames && `Also removed ${dependentNames}.`);
    });
  }

  async all(): Promise<User[]> {
    const teams = await teamsOf(this.#database.read);
    return (await selectAccounts(this.#database.read).orderBy('name_key').execute()).map((row) => toUser(row, teams));
  }

  async withId(id: string): Promise<User> {
    return this.#withTeams(await rowWithId(this.#database.read, id));
  }

  async named(name: string): Promise<User> {
    const row = await this.#rowNamed(name);
    if (!row) throw new Problem('not_found', `There is no account named ${name}.`);
    return this.#withTeams(row);
  }

  /**
   * Returns the user if the password is right, and otherwise records the failure and throws. The audit entry includes
   * the name only if the account exists, because any other text may be a password that was typed into the wrong field.
   */
  async authenticate(
    author: Author,
    name: string,
    password: string,
    failureAction: AuditAction = 'session.refused',
  ): Promise<User> {
    const row = await this.#rowNamed(name);
    if ((await verifyPassword(password, row?.password_hash || undefined)) && row) return this.#withTeams(row);
    const detail = row ? 'Wrong password.' : 'No such account.';
    await this.#database.write((sql) => audit(sql, author, failureAction, row ?? { name: '' }, detail));
    throw new Problem('wrong_password', 'The user name or password is incorrect.');
  }

  /** Returns the methods by which the account can sign in. */
  async signInMethodsOf({ id }: User): Promise<NonNullable<Session['account']>> {
    const { read } = this.#database;
    const identity = await read.selectFrom('identities').select('name').where('user_id', '=', id).executeTakeFirst();
    const linked = await read.selectFrom('nextcloud_users').selectAll().where('user_id', '=', id).executeTakeFirst();
    const { password_hash, suspended } = await rowWithId(read, id);
    return {
      hasPassword: password_hash !== '',
      ssoName: identity?.name ?? null,
      nextcloudUser: linked ? { id: linked.uid, isSuspended: suspended === 1 } : null,
    };
  }

  /**
   * Removes the account's single sign-on identity. Revokes all of its sessions except `exceptCredentialId`, to sign out
   * anyone who used that identity.
   */
  unlinkSso(author: Author, id: string, exceptCredentialId: string): Promise<void> {
    return this.#database.write(async (sql) => {
      const row = await rowWithId(sql, id);
      const deleted = await sql.deleteFrom('identities').where('user_id', '=', id).returning('name').executeTakeFirst();
      if (!deleted) return;
      await revokeSessions(sql, id, exceptCredentialId);
      await audit(sql, author, 'user.unlinked', row, deleted.name);
    });
  }

  async passwordHashOf(name: string): Promise<string> {
    return (await this.#rowNamed(name))?.password_hash ?? '';
  }

  async #withTeams(row: UserRow): Promise<User> {
    return toUser(row, await teamsOf(this.#database.read, [row.id]));
  }

  #rowNamed(name: string): Promise<UserRow | undefined> {
    return selectAccounts(this.#database.read).where('name_key', '=', name.toLowerCase()).executeTakeFirst();
  }
}
