import { connectionSettingsSchema, Problem, type User } from '@towline/shared';
import type { Actor } from '../accounts/can.ts';
import { revokeSessions } from '../accounts/credentials.ts';
import { insertNumberedUser } from '../accounts/numbered-user.ts';
import type { Users } from '../accounts/users.ts';
import { type ConnectionStore, openSettingsOf } from '../connections/connection-store.ts';
import { addNextcloudConnection, throwAsProblem } from '../connections/nextcloud-sign-in.ts';
import { type Author, audit } from '../db/audit.ts';
import type { Database } from '../db/database.ts';
import type { ConnectionRow } from '../db/schema.ts';
import type { DefaultLocations } from '../files/default-locations.ts';
import type { WithLock } from '../lib/named-mutex.ts';
import type { HttpClient } from '../net/http-client.ts';
import { filesUrlOf } from '../storage/webdav/nextcloud-server.ts';
import { fetchUserStatuses } from './app-status.ts';
import type { Nextcloud } from './nextcloud-store.ts';
import { applyRefusal, type LinkedUser, refusalOf, selectLinkedUsers } from './suspension.ts';
import type { Ticket } from './tickets.ts';

interface Dependencies {
  database: Database;
  http: HttpClient;
  users: Users;
  connections: ConnectionStore;
  defaults: DefaultLocations;
  withLock: WithLock;
  shutdown: AbortSignal;
}

export interface Admission {
  user: User;
  connectionName: string;
  /** True if the account is new and got a number, because its name was taken. */
  isRenamed: boolean;
}

type Login = NonNullable<Ticket['login']>;

/**
 * Links Towline accounts to Nextcloud users. An account is found only by the Nextcloud user's id and key, never by a
 * name.
 */
export class NextcloudAccounts {
  readonly #deps: Dependencies;

  constructor(deps: Dependencies) {
    this.#deps = deps;
  }

  /**
   * Decides whether the ticket's user may use Towline. The sign-in and the dialog both go through this method. Creates
   * the account and the connection if they are missing. Resolves to null if the user must first consent to an app
   * password. With `linkTo`, the Nextcloud user gets that existing account.
   */
  admit(author: Author, nextcloud: Nextcloud, ticket: Ticket, linkTo: User | null = null): Promise<Admission | null> {
    const { database, http, users, connections, withLock, shutdown } = this.#deps;
    const { uid, userKey, login } = ticket;
    return withLock(`nextcloud user ${uid}`, shutdown, async () => {
      const linked = await this.#findLink(ticket, linkTo);
      const filesUrl = filesUrlOf(nextcloud.url, uid);
      const connection = linked && (await this.#connectionOf(linked));
      // After Nextcloud has moved to another address, a new consent moves the connection too.
      const isAtThisAddress = connection && linked.files_url === filesUrl;
      const query = { uid, password: isAtThisAddress ? connections.secretsOf(connection)?.password : null };
      const [status] = await fetchUserStatuses(http, nextcloud, [query], shutdown).catch(throwAsProblem);
      const refusal = refusalOf(userKey, status);
      if (linked) await applyRefusal(database, author, linked, refusal);
      if (refusal) throw new Problem('forbidden', `You cannot use Towline. ${refusal} Ask an admin.`);
      if (login) return this.#connect(author, ticket, { ...login, url: filesUrl }, linked, connection, linkTo);
      if (!linked || !connection || !status?.isPasswordValid) return null;
      // Nextcloud also rejects a valid app password for a while, for example after an LDAP password has changed.
      if (connection.held) await connections.release(connection);
      return { user: await users.withId(linked.user_id), connectionName: connection.name, isRenamed: false };
    });
  }

  /** Also ends a suspension, and signs out the account's other browsers. The account keeps its connection. */
  unlink(author: Author, user: User, exceptCredentialId: string): Promise<void> {
    return this.#deps.database.write(async (sql) => {
      const deletion = sql.deleteFrom('nextcloud_users').where('user_id', '=', user.id);
      const deleted = await deletion.returning('uid').executeTakeFirst();
      if (!deleted) return;
      await sql.updateTable('users').set({ suspended: 0 }).where('id', '=', user.id).execute();
      await revokeSessions(sql, user.id, exceptCredentialId);
      await audit(sql, author, 'user.unlinked', user, `Nextcloud user ${deleted.uid}`);
    });
  }

  async #findLink({ uid, userKey }: Ticket, linkTo: User | null): Promise<LinkedUser | undefined> {
    const links = await selectLinkedUsers(this.#deps.database.read)
      .where((row) => row.or([row.and({ uid, user_key: userKey }), row('user_id', '=', linkTo?.id ?? '')]))
      .execute();
    if (linkTo && links.some((link) => link.user_id !== linkTo.id || link.user_key !== userKey))
      throw new Problem('name_taken', 'The account or the Nextcloud user is already linked.');
    return links[0];
  }

  /**
   * Returns the user's connection only while it is the user's own and reaches the top folder of their files. Otherwise
   * the dialog's folders would mean other places.
   */
  async #connectionOf({ user_id, connection_id, files_url }: LinkedUser): Promise<ConnectionRow | undefined> {
    const ownConnections = this.#deps.database.read.selectFrom('connections').where('owner_id', '=', user_id);
    const row = await ownConnections
      .selectAll()
      .where('id', '=', connection_id ?? '')
      .executeTakeFirst();
    const settings = row && openSettingsOf(row);
    return settings?.type === 'webdav' && settings.url === files_url && settings.root === '' ? row : undefined;
  }

  /** Stores a new app password, in a new account and a new connection where necessary. */
  async #connect(
    author: Author,
    ticket: Ticket,
    login: Login & { url: string },
    linked: LinkedUser | undefined,
    existing: ConnectionRow | undefined,
    linkTo: User | null,
  ): Promise<Admission> {
    const { database, users, connections, defaults } = this.#deps;
    const { id, isRenamed } = linked
      ? { id: linked.user_id, isRenamed: false }
      : await this.#link(author, ticket, login.username, linkTo);
    const user = await users.withId(id);
    const actor: Actor = { ...author, ...user, onlySent: false };
    const connection = existing ?? (await addNextcloudConnection(connections, actor, login));
    if (existing)
      await connections.change(
        actor,
        existing.id,
        connectionSettingsSchema.parse({ ...openSettingsOf(existing), ...login }),
      );
    const columns = { connection_id: connection.id, files_url: login.url };
    await database.write((sql) => sql.updateTable('nextcloud_users').set(columns).where('user_id', '=', id).execute());
    if (!linked && !linkTo) await defaults.change(user, { destination: connection.name, folder: '' });
    return { user, connectionName: connection.name, isRenamed };
  }

  #link(
    author: Author,
    { uid, userKey }: Ticket,
    loginName: string,
    linkTo: User | null,
  ): Promise<{ id: string; isRenamed: boolean }> {
    return this.#deps.database.write(async (sql) => {
      // The login name comes first, because the id of an LDAP user is often a UUID.
      const { user, isRenamed } = linkTo
        ? { user: linkTo, isRenamed: false }
        : await insertNumberedUser(sql, author, [loginName, uid], false);
      await sql.insertInto('nextcloud_users').values({ user_id: user.id, uid, user_key: userKey }).execute();
      await audit(sql, { ...author, name: user.name }, 'user.linked', user, `Nextcloud user ${uid}`);
      return { id: user.id, isRenamed };
    });
  }
}
