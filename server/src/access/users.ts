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
import { type Author, audit, changesBetween, type Deed } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import { deleteInSteps, ROWS_PER_STEP } from '../db/delete-in-steps.ts';
import { OWNED_TABLES, theNamed } from '../db/named.ts';
import type { Schema, UserRow } from '../db/schema.ts';
import { serverFoldersOf, setAdminRole } from './admin-role.ts';
import { revokeSessions } from './credentials.ts';
import { hashPassword, verifyPassword } from './password.ts';

export interface NewUser {
  name: string;
  /** Left out, the account has no password. */
  password?: string | undefined;
  admin: boolean;
  quotaBytes?: number | null;
}

type Account = Pick<UserRow, 'id' | 'name' | 'admin'>;

export function toUser({ id, name, admin }: Account, teams?: Map<string, Membership[]>): User {
  return { id, name, admin: admin === 1, teams: teams?.get(id) ?? [] };
}

/** By user. With no ids, of all. */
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

function accountsIn(sql: Sql): SelectQueryBuilder<Schema, 'users', UserRow> {
  return sql.selectFrom('users').selectAll().where('is_team', '=', 0);
}

export async function anyUser(sql: Sql): Promise<boolean> {
  return (await accountsIn(sql).limit(1).executeTakeFirst()) !== undefined;
}

async function rowWithId(sql: Sql, id: string): Promise<UserRow> {
  const row = await accountsIn(sql).where('id', '=', id).executeTakeFirst();
  if (!row) throw new Problem('not_found', 'There is no account with this id.');
  return row;
}

/** The names of what a user or a team owns. */
export async function dependentsOf(sql: Sql, id: string): Promise<UserDependents> {
  const names: UserDependents = { connections: [], channels: [], feeds: [], schedules: [] };
  for (const table of OWNED_TABLES) {
    const own = sql.selectFrom(table).select('name').where('owner_id', '=', id);
    names[table] = (await own.orderBy('name').execute()).map(({ name }) => name);
  }
  return names;
}

export function inWords(things: UserDependents): string {
  const named = OWNED_TABLES.map((table) =>
    theNamed(
      table.slice(0, -1),
      things[table].map((name) => ({ name })),
    ),
  );
  return named.filter(Boolean).join('; ');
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
  if (added) await audit(sql, author, 'user.added', row, admin ? 'As an admin.' : '');
  return added ? toUser(row) : null;
}

export class Users {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  any(): Promise<boolean> {
    return anyUser(this.#database.read);
  }

  async add(author: Author, account: NewUser, { onlyAsFirst = false } = {}): Promise<User> {
    const passwordHash = account.password === undefined ? '' : await hashPassword(account.password);
    return this.#database.write(async (sql) => {
      if (onlyAsFirst && (await anyUser(sql)))
        throw new Problem('forbidden', 'Towline has been set up already. Sign in instead.');
      const user = await insertUser(sql, author, account, passwordHash);
      if (!user) throw new Problem('name_taken', `There is already an account named ${account.name}.`);
      return user;
    });
  }

  /** A new password signs the account out everywhere, except for the credential that sets it. */
  async change(author: Author, id: string, changes: UserChanges, sparedCredentialId = ''): Promise<void> {
    const { password, admin, quotaBytes } = changes;
    const password_hash = password === undefined ? undefined : await hashPassword(password);
    await this.#database.write(async (sql) => {
      const row = await rowWithId(sql, id);
      await sql
        .updateTable('users')
        .set({ password_hash, quota_bytes: quotaBytes, counted_at: 0 })
        .where('id', '=', id)
        .execute();
      if (password_hash) await revokeSessions(sql, id, sparedCredentialId);
      const before = { admin: row.admin === 1, quotaBytes: row.quota_bytes };
      const detail = changesBetween(before, { ...before, ...changes }, ['admin', 'quotaBytes']);
      if (detail) await audit(sql, author, 'user.changed', row, detail);
      if (admin !== undefined) await setAdminRole(sql, author, row, admin);
    });
  }

  /** The names of the account's own server folders, which stop working if it is demoted. */
  async serverFoldersOf({ id }: User): Promise<string[]> {
    return (await serverFoldersOf(this.#database.read, id)).map(({ name }) => name);
  }

  async dependentsOf(id: string): Promise<UserDependents> {
    return dependentsOf(this.#database.read, (await rowWithId(this.#database.read, id)).id);
  }

  /** Deletes the bulk of what is the user's, in short transactions. It leaves the transfers that are running. */
  async clearOut(id: string): Promise<void> {
    const { read } = this.#database;
    for (const kind of ['schedule', 'feed'] as const)
      for (const own of await read.selectFrom(`${kind}s`).select('id').where('owner_id', '=', id).execute())
        await this.#database.write((sql) => deleteInSteps(sql, kind, own.id));
    await this.clearHistoryOf(id);
  }

  /** Of a user or a team. */
  async clearHistoryOf(id: string): Promise<void> {
    for (const table of ['transfers', 'alerts'] as const) {
      const isIdle = raw<boolean>`owner_id = ${id} ${raw.raw(table === 'transfers' ? 'and claim_token is null' : '')}`;
      const step = raw`delete from ${raw.table(table)} where seq in (select seq from ${raw.table(table)} where ${isIdle} limit ${raw.lit(ROWS_PER_STEP)})`;
      while ((await this.#database.write((sql) => step.execute(sql))).numAffectedRows);
    }
  }

  /** Everything in the database that is the user's goes with them. `ended` is what they had. */
  async remove(author: Author, user: User, ended: UserDependents): Promise<void> {
    await this.#database.write(async (sql) => {
      const gone = await sql.deleteFrom('users').where('id', '=', user.id).returning('id').executeTakeFirst();
      const things = inWords(ended);
      if (gone) await audit(sql, author, 'user.removed', user, things && `With ${things}.`);
    });
  }

  async all(): Promise<User[]> {
    const teams = await teamsOf(this.#database.read);
    return (await accountsIn(this.#database.read).orderBy('name_key').execute()).map((row) => toUser(row, teams));
  }

  async withId(id: string): Promise<User> {
    return this.#withTeams(await rowWithId(this.#database.read, id));
  }

  async named(name: string): Promise<User> {
    const row = await this.#rowNamed(name);
    if (!row) throw new Problem('not_found', `There is no account named ${name}.`);
    return this.#withTeams(row);
  }

  /** The trail gets only an account's name, since any other text may be a password that was typed in the wrong field. */
  async withPassword(author: Author, name: string, password: string, refusal: Deed = 'session.refused'): Promise<User> {
    const row = await this.#rowNamed(name);
    if ((await verifyPassword(password, row?.password_hash || undefined)) && row) return this.#withTeams(row);
    const detail = row ? 'Wrong password.' : 'No such account.';
    await this.#database.write((sql) => audit(sql, author, refusal, row ?? { name: '' }, detail));
    throw new Problem('wrong_password', 'The name or the password is wrong.');
  }

  /** The ways in which the account can sign in. */
  async waysInOf({ id }: User): Promise<NonNullable<Session['account']>> {
    const { read } = this.#database;
    const identity = await read.selectFrom('identities').select('name').where('user_id', '=', id).executeTakeFirst();
    return { hasPassword: (await rowWithId(read, id)).password_hash !== '', ssoName: identity?.name ?? null };
  }

  /** Whoever has come in that way is signed out, except for the credential that asks. */
  unlinkSso(author: Author, id: string, sparedCredentialId: string): Promise<void> {
    return this.#database.write(async (sql) => {
      const row = await rowWithId(sql, id);
      const gone = await sql.deleteFrom('identities').where('user_id', '=', id).returning('name').executeTakeFirst();
      if (!gone) return;
      await revokeSessions(sql, id, sparedCredentialId);
      await audit(sql, author, 'user.unlinked', row, gone.name);
    });
  }

  async passwordHashOf(name: string): Promise<string> {
    return (await this.#rowNamed(name))?.password_hash ?? '';
  }

  async #withTeams(row: UserRow): Promise<User> {
    return toUser(row, await teamsOf(this.#database.read, [row.id]));
  }

  #rowNamed(name: string): Promise<UserRow | undefined> {
    return accountsIn(this.#database.read).where('name_key', '=', name.toLowerCase()).executeTakeFirst();
  }
}
