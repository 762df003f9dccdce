import { randomUUID } from 'node:crypto';
import {
  type Connection,
  type ConnectionSettings,
  type Failure,
  failureSchema,
  fieldNamesWithRole,
  type GeneratedKey,
  type KeyType,
  Problem,
  secretFieldNames,
} from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import {
  type Action,
  type Actor,
  ownersFor,
  requirePermission,
  resolveOwner,
  teamOf,
  visibleTo,
} from '../accounts/can.ts';
import { audit, describeChanges } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/json.ts';
import { checkNameIsFree } from '../db/resource-names.ts';
import type { ConnectionRow, UserRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { storedConnectionSchema } from '../db/stored-settings.ts';
import { checkUsesStillAllowed, usesOf } from '../db/uses.ts';
import { isoTime } from '../lib/clock.ts';
import { TransferError } from '../model/transfer-error.ts';
import { inheritKeys, keepKeysForSuccessor, moveKeysToTeam } from '../queue/ledger.ts';
import { moveResource } from '../queue/move-resource.ts';
import type { QueueContext } from '../queue/transaction.ts';
import {
  checkNoUnusedSettings,
  checkUsable,
  type Fields,
  haveSame,
  splitSecrets,
  storedSecretsSchema,
} from './connection-settings.ts';
import { describeBlockers, endUse } from './connection-uses.ts';
import { generatedPublicKey, generateKey, withUnsealedKey } from './generated-keys.ts';
import { releaseConnection } from './hold-connection.ts';
import { relabelTransfers } from './relabel.ts';

/** The fields that the audit trail records: the connection's name, its target and its account. */
function addressFieldsOf({ type }: ConnectionSettings): string[] {
  return ['name', 'type', ...fieldNamesWithRole(type, 'account', 'place')];
}

/**
 * Restarts the matching feeds after their location has changed. The feeds did not see the new location's files arrive,
 * so they use the files' own dates, and forward only files that are newer than their last arrival.
 */
export async function restartFeeds(sql: Sql, condition: RawBuilder<boolean>): Promise<void> {
  await sql
    .updateTable('feeds')
    .set({
      listed_at: null,
      since: raw`case when last_arrival_at > since then last_arrival_at else since end`,
      look_at: 0,
      revision: raw`revision + 1`,
    })
    .where(condition)
    .execute();
}

export function openSettingsOf(row: ConnectionRow): ConnectionSettings {
  return { ...fromJson(row.settings, storedConnectionSchema), name: row.name };
}

async function rowWithId(sql: Sql, user: Actor, action: Action, id: string): Promise<ConnectionRow> {
  const row = await sql.selectFrom('connections').selectAll().where('id', '=', id).executeTakeFirst();
  return requirePermission(user, action, row, 'connection');
}

export type ConnectionWithOwner = ConnectionRow & Pick<UserRow, 'admin' | 'is_team'>;

/** Includes the owner's columns that `mayConnect` needs. */
export function findConnectionWithOwner(sql: Sql, id: string): Promise<ConnectionWithOwner | undefined> {
  return sql
    .selectFrom('connections')
    .innerJoin('users', 'users.id', 'connections.owner_id')
    .selectAll('connections')
    .select(['admin', 'is_team'])
    .where('connections.id', '=', id)
    .executeTakeFirst();
}

/** Stores the connections of users and teams, with their secrets encrypted. */
export class ConnectionStore {
  readonly #queue: QueueContext;
  readonly #box: SecretBox;

  constructor(queue: QueueContext, box: SecretBox) {
    this.#queue = queue;
    this.#box = box;
  }

  present(user: Actor, row: ConnectionRow): Connection {
    const [settings, secrets] = [openSettingsOf(row), this.secretsOf(row)];
    return {
      ...settings,
      id: row.id,
      name: row.name,
      team: teamOf(user, row),
      held: fromJson(row.held, failureSchema),
      problem: fromJson(row.problem, failureSchema),
      storedSecrets: secretFieldNames(settings.type).filter((field) => secrets?.[field]),
      publicKey: generatedPublicKey(secrets?.privateKey),
      lastSuccessAt: isoTime(row.last_success_at),
    };
  }

  all(user: Actor): Promise<ConnectionRow[]> {
    return this.#queue.database.read
      .selectFrom('connections')
      .selectAll()
      .where(visibleTo(user))
      .orderBy('name')
      .execute();
  }

  withId(user: Actor, action: Action, id: string): Promise<ConnectionRow> {
    return rowWithId(this.#queue.database.read, user, action, id);
  }

  settingsOf(row: ConnectionRow): ConnectionSettings {
    const secrets = this.secretsOf(row);
    if (!secrets)
      throw new TransferError(
        'permanent',
        'auth_failed',
        "The connection's login cannot be read, because the server's secret key has changed. Enter the login again.",
      );
    return { ...openSettingsOf(row), ...secrets };
  }

  generateKey(user: Actor, type: KeyType): Promise<GeneratedKey> {
    return generateKey(this.#box, user, type);
  }

  /** Returns the settings with a sealed generated key replaced by the key itself. */
  unsealGeneratedKey(user: Actor, settings: ConnectionSettings): ConnectionSettings {
    return withUnsealedKey(this.#box, user, settings);
  }

  /**
   * Returns the changed settings, plus each stored secret that they neither provide nor set to null. If the server or
   * account changes, only a generated key is kept: nobody could enter it again, and a login does not reveal it.
   */
  mergeStoredSecrets(row: ConnectionRow, changed: ConnectionSettings): ConnectionSettings {
    const fields: Fields = changed;
    const isSameAccount = haveSame('account', openSettingsOf(row), changed);
    const secrets = Object.entries(this.secretsOf(row) ?? {}).filter(
      ([field, value]) =>
        isSameAccount || (fieldNamesWithRole(changed.type, 'key').includes(field) && generatedPublicKey(value)),
    );
    // Removing a private key also removes its passphrase.
    const isRemoved = (field: string): boolean =>
      fields[field] === null || (field === 'passphrase' && fields.privateKey === null);
    return { ...changed, ...Object.fromEntries(secrets.filter(([field]) => !fields[field] && !isRemoved(field))) };
  }

  /** Whether these merged settings use the same login as the stored settings. */
  isStoredLogin(row: ConnectionRow, settings: ConnectionSettings): boolean {
    return haveSame('login', { ...openSettingsOf(row), ...this.secretsOf(row) }, settings);
  }

  /** Records the result of a login with the row's settings, unless the settings have changed since. */
  async recordLogin(row: ConnectionRow, failure: Failure | null): Promise<void> {
    const problem = toJson(failure);
    if (problem === row.problem) return;
    await this.#queue.database.write((sql) =>
      sql
        .updateTable('connections')
        .set({ problem })
        .where('id', '=', row.id)
        .where('secrets', '=', row.secrets)
        .execute(),
    );
  }

  async add(user: Actor, settings: ConnectionSettings, id: string = randomUUID()): Promise<ConnectionRow> {
    const owner_id = resolveOwner(user, 'manage', settings.team);
    checkUsable(user, settings, 'save');
    checkNoUnusedSettings(settings);
    const values = { id, owner_id, ...this.#columns(id, settings) };
    return this.#queue.database.write(async (sql) => {
      await checkNameIsFree(sql, 'connections', owner_id, settings.name, id);
      const row = await sql.insertInto('connections').values(values).returningAll().executeTakeFirstOrThrow();
      await moveKeysToTeam(sql, user.id, row);
      await inheritKeys(sql, row);
      const address = addressFieldsOf(settings)
        .slice(1)
        .map((name) => (settings as Fields)[name]);
      await audit(sql, user, 'connection.added', row, address.filter(Boolean).join(' '));
      return row;
    });
  }

  /**
   * Returns the stored settings if the connection is a team's. Members may keep using its account and path. See
   * `checkUsable`.
   */
  approvedSettings(user: Actor, row: ConnectionRow): ConnectionSettings | undefined {
    return row.owner_id === user.id ? undefined : openSettingsOf(row);
  }

  async change(user: Actor, id: string, changed: ConnectionSettings): Promise<void> {
    const { database } = this.#queue;
    const { row, saved } = await database.write(async (sql) => {
      const row = await rowWithId(sql, user, 'manage', id);
      const [settings, ownerId] = [
        this.mergeStoredSecrets(row, changed),
        resolveOwner(user, 'manage', changed.team, row),
      ];
      checkUsable(user, settings, 'save', ownerId === row.owner_id ? this.approvedSettings(user, row) : undefined);
      const before = { ...openSettingsOf(row), ...this.secretsOf(row) };
      checkNoUnusedSettings(settings, before);
      await checkNameIsFree(sql, 'connections', ownerId, changed.name, id);
      if (row.owner_id !== ownerId) {
        const uses = await usesOf(sql, 'connections', id);
        await moveResource(sql, user, 'connections', row, ownerId, changed.name);
        await checkUsesStillAllowed(sql, 'connections', row, uses, ownersFor(user, 'see'));
      }
      const columns = { ...this.#columns(id, settings), ...(!this.isStoredLogin(row, settings) && { problem: null }) };
      const update = sql.updateTable('connections').set(columns).where('id', '=', id);
      const saved = await update.returningAll().executeTakeFirstOrThrow();
      await inheritKeys(sql, saved);
      if (!haveSame('place', openSettingsOf(row), settings)) await restartFeeds(sql, raw`connection_id = ${id}`);
      const { team: _team, ...after } = settings;
      const detail = describeChanges(before, after, addressFieldsOf(settings));
      if (detail) await audit(sql, user, 'connection.changed', saved, detail);
      return { row, saved };
    });
    await this.release(row);
    if (saved.name !== row.name) await relabelTransfers(database, saved);
  }

  release(row: ConnectionRow): Promise<void> {
    return releaseConnection(this.#queue, row.id);
  }

  /**
   * Removes the connection. The feeds and schedules of owners who may no longer use it are removed too, because they
   * could never work again.
   */
  remove(user: Actor, id: string): Promise<void> {
    return this.#queue.database.write(async (sql) => {
      const row = await rowWithId(sql, user, 'manage', id);
      const uses = await usesOf(sql, 'connections', id);
      const blockers = await describeBlockers(
        sql,
        user,
        row,
        uses.filter(({ isAllowed }) => isAllowed),
      );
      if (blockers.length > 0)
        throw new Problem(
          'wrong_state',
          `"${row.name}" is used by ${blockers.join('; ')}. A connection can be removed only when nothing uses it.`,
        );
      for (const use of uses) await endUse(sql, user, row, use);
      await keepKeysForSuccessor(sql, row);
      await audit(sql, user, 'connection.removed', row);
      await sql.deleteFrom('connections').where('id', '=', id).execute();
    });
  }

  /** Null if the secrets were encrypted with another key. */
  secretsOf({ secrets, id }: ConnectionRow): Record<string, string> | null {
    return this.#box.open(secrets, id, storedSecretsSchema);
  }

  #columns(
    id: string,
    settings: ConnectionSettings,
  ): Pick<ConnectionRow, 'name' | 'settings' | 'secrets' | 'max_at_once'> {
    const { open, secrets } = splitSecrets(settings);
    return {
      name: settings.name,
      settings: JSON.stringify(open),
      secrets: this.#box.seal(secrets, id),
      max_at_once: settings.maxAtOnce,
    };
  }
}
