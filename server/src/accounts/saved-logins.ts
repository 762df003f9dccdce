import { randomUUID } from 'node:crypto';
import { invalidField, type LoginChange, type LoginSettings, Problem, type SavedLogin } from '@towline/shared';
import { z } from 'zod';
import type { Database, Sql } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { TransferError } from '../model/transfer-error.ts';
import { type Action, type Actor, requirePermission, visibleTo } from './can.ts';

type Row = Schema['logins'];

const secretsSchema = z.object({ password: z.string() });

function toSavedLogin({ id, name, username }: Row): SavedLogin {
  return { id, site: name, username };
}

function findForSite(sql: Sql, ownerId: string, site: string): Promise<Row | undefined> {
  const ownLogins = sql.selectFrom('logins').selectAll().where('owner_id', '=', ownerId);
  return ownLogins.where('name', '=', site).executeTakeFirst();
}

/** Returns null if there is no saved login, or if it was encrypted with a key that has been lost. */
export async function readableLogin(
  sql: Sql,
  box: SecretBox,
  ownerId: string,
  site: string,
): Promise<Omit<LoginSettings, 'site'> | null> {
  const row = await findForSite(sql, ownerId, site);
  const secrets = row && box.open(row.secrets, row.id, secretsSchema);
  return secrets ? { username: row.username, ...secrets } : null;
}

async function rowWithId(sql: Sql, user: Actor, action: Action, id: string): Promise<Row> {
  const row = await sql.selectFrom('logins').selectAll().where('id', '=', id).executeTakeFirst();
  return requirePermission(user, action, row, 'saved login');
}

/** Each user's saved logins for the sites that they download from. */
export class SavedLogins {
  readonly #database: Database;
  readonly #box: SecretBox;

  constructor(database: Database, box: SecretBox) {
    this.#database = database;
    this.#box = box;
  }

  async all(user: Actor): Promise<SavedLogin[]> {
    const ownLogins = this.#database.read.selectFrom('logins').selectAll().where(visibleTo(user));
    return (await ownLogins.orderBy('name').execute()).map(toSavedLogin);
  }

  async withId(user: Actor, id: string): Promise<SavedLogin> {
    return toSavedLogin(await rowWithId(this.#database.read, user, 'see', id));
  }

  /** Resolves to `team` if the owner is a team, because a team cannot have saved logins. */
  async forSite(ownerId: string, origin: string): Promise<Omit<LoginSettings, 'site'> | 'team' | null> {
    const { read } = this.#database;
    const row = await findForSite(read, ownerId, origin);
    if (!row) {
      const owner = await read.selectFrom('users').select('is_team').where('id', '=', ownerId).executeTakeFirst();
      return owner?.is_team ? 'team' : null;
    }
    const secrets = this.#box.open(row.secrets, row.id, secretsSchema);
    if (secrets) return { username: row.username, ...secrets };
    const summary = `The saved login for ${origin} cannot be read, because the server's secret key has changed.`;
    throw new TransferError(
      'permanent',
      'http_error',
      `${summary} Enter the login again in Towline under Settings > Downloads.`,
      {
        httpStatus: 401,
        loginSite: origin,
      },
    );
  }

  add(user: Actor, settings: LoginSettings): Promise<SavedLogin> {
    const id = randomUUID();
    return this.#database.write((sql) =>
      this.#store(sql, user, id, settings, this.#box.seal({ password: settings.password }, id)),
    );
  }

  change(user: Actor, id: string, { password, ...change }: LoginChange): Promise<SavedLogin> {
    return this.#database.write(async (sql) => {
      const { name, username, secrets } = await rowWithId(sql, user, 'manage', id);
      // Require the password again. Otherwise a stored password could be revealed by pointing the login at another
      // site.
      if (password === undefined && (name !== change.site || username !== change.username))
        throw invalidField('password', 'Enter the password again, because the site or user name has changed.');
      return this.#store(sql, user, id, change, password === undefined ? secrets : this.#box.seal({ password }, id));
    });
  }

  async remove(user: Actor, id: string): Promise<void> {
    await rowWithId(this.#database.read, user, 'manage', id);
    await this.#database.write((sql) => sql.deleteFrom('logins').where('id', '=', id).execute());
  }

  async #store(
    sql: Sql,
    user: Actor,
    id: string,
    { site, username }: Omit<LoginChange, 'password'>,
    secrets: string,
  ): Promise<SavedLogin> {
    if (((await findForSite(sql, user.id, site))?.id ?? id) !== id) {
      const detail = `You already have a saved login for ${site}. Edit that login instead.`;
      throw new Problem('name_taken', detail, [{ field: 'site', detail }]);
    }
    const row = { id, owner_id: user.id, name: site, username, secrets };
    await sql
      .insertInto('logins')
      .values(row)
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute();
    return toSavedLogin(row);
  }
}
