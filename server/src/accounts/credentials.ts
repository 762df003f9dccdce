import { hash, randomBytes, randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { type Credential, type Membership, Problem, type TokenScope, type User } from '@towline/shared';
import { sql as raw, type Selectable } from 'kysely';
import { type Author, audit } from '../db/audit.ts';
import { compileOnce, isAnyOf } from '../db/compile-once.ts';
import { type Database, ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema } from '../db/schema.ts';
import { batchCalls } from '../lib/batch-calls.ts';
import { type Clock, DAY, HOUR, isoTime } from '../lib/clock.ts';
import type { Actor } from './can.ts';
import { teamsOf, toUser } from './users.ts';

export type CredentialKind = 'session' | 'token' | 'link' | 'nextcloud';

export const TOKEN_PREFIX = 'towline_';
/** The random part of an API token has no dot, so no API token starts with this prefix. */
export const NEXTCLOUD_TOKEN_PREFIX = `${TOKEN_PREFIX}nextcloud.`;

const SESSION_IDLE_MS = 30 * DAY;
/** Nextcloud tokens are not audited, because an open dialog gets a new token every few minutes. */
const KINDS = {
  session: { prefix: '', auditAction: 'session.signed_in' },
  token: { prefix: TOKEN_PREFIX, auditAction: 'token.added' },
  link: { prefix: '', auditAction: 'session.link_made' },
  nextcloud: { prefix: NEXTCLOUD_TOKEN_PREFIX, auditAction: null },
} as const;
const IS_IN_A_TEAM = raw<boolean>`exists (select 1 from memberships where memberships.user_id = users.id)`;

/** The user who sent a request, and the credential that they used. */
export interface Caller {
  user: Actor;
  credentialId: string;
  scope: TokenScope | 'nextcloud';
  /** For a session or a Nextcloud token: the origin of the page that obtained it. */
  origin: string | null;
}

interface NewCredential {
  label: string;
  scope?: TokenScope;
  origin?: string | null;
  idempotencyKey?: string | null;
  /** If omitted, the credential is valid until it is revoked. A session also expires when it is idle for too long. */
  ttlMs?: number;
}

function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

/** Secrets are random and long, so a fast hash is enough. */
function hashSecret(secret: string): string {
  return hash('sha256', secret);
}

const selectByHashes = compileOnce((sql, { hashes }: { hashes: string[] }) =>
  sql
    .selectFrom('credentials')
    .innerJoin('users', 'users.id', 'credentials.user_id')
    .leftJoin('nextcloud_users', 'nextcloud_users.user_id', 'users.id')
    .select(['suspended', 'connection_id as nextcloudConnectionId'])
    .select(['users.id', 'name', 'admin', IS_IN_A_TEAM.as('isInATeam')])
    .select(['credentials.id as credentialId', 'secret_hash', 'kind', 'scope', 'origin'])
    .select(['credentials.created_at', 'last_used_at', 'expires_at'])
    .where(isAnyOf(sql, 'secret_hash', hashes)),
);

type CredentialMatch = Awaited<ReturnType<typeof selectByHashes>>['rows'][number] & {
  teams: Map<string, Membership[]> | undefined;
};

async function findByHashes(sql: Sql, hashes: string[]): Promise<(CredentialMatch | undefined)[]> {
  const { rows } = await selectByHashes(sql, { hashes });
  const members = rows.flatMap(({ id, isInATeam }) => (isInATeam ? id : []));
  const teams = members.length > 0 ? await teamsOf(sql, members) : undefined;
  const byHash = new Map(rows.map((row) => [row.secret_hash, { ...row, teams }]));
  return hashes.map((secretHash) => byHash.get(secretHash));
}

/**
 * Browser sessions and API tokens. Only their hashes are stored. Concurrent requests share one database lookup. Nothing
 * is cached, so a revocation on any node or on the command line takes effect immediately.
 */
export class Credentials {
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #find: (secretHash: string) => Promise<CredentialMatch | undefined>;

  constructor(database: Database, clock: Clock) {
    this.#find = batchCalls(ROWS_PER_STATEMENT, (take) =>
      setImmediate().then(() => findByHashes(database.read, take())),
    );
    this.#database = database;
    this.#clock = clock;
  }

  /**
   * The secret is not stored and can be returned only once. Repeating the call with the same idempotency key therefore
   * gives the same credential a new secret.
   */
  async issue(
    author: Author,
    kind: CredentialKind,
    user: User,
    { label, scope = 'all', origin = null, idempotencyKey, ttlMs }: NewCredential,
  ): Promise<{ id: string; secret: string }> {
    const { prefix, auditAction } = KINDS[kind];
    const id = idempotencyKey ? hashSecret(`${user.id} ${idempotencyKey}`) : randomUUID();
    const secret = prefix + newSecret();
    const row = {
      id,
      secret_hash: hashSecret(secret),
      kind,
      user_id: user.id,
      label,
      scope,
      origin,
      created_at: this.#clock.now(),
      expires_at: ttlMs === undefined ? null : this.#clock.now() + ttlMs,
    };
    await this.#database.write(async (sql) => {
      const account = await sql.selectFrom('users').select('suspended').where('id', '=', user.id).executeTakeFirst();
      if (account?.suspended)
        throw new Problem(
          'forbidden',
          `The account ${user.name} is suspended, because its Nextcloud user may no longer use Towline. Ask an admin.`,
        );
      await sql.deleteFrom('credentials').where('expires_at', '<', this.#clock.now()).execute();
      const isRepeat = await sql.selectFrom('credentials').select('id').where('id', '=', id).executeTakeFirst();
      const detail = kind === 'token' ? `${label} (${scope})` : '';
      if (auditAction) await audit(sql, author, isRepeat ? 'token.replaced' : auditAction, user, detail);
      await sql
        .insertInto('credentials')
        .values(row)
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ secret_hash: row.secret_hash, label, scope }))
        .execute();
    });
    return { id, secret };
  }

  async identify(kind: CredentialKind, secret: string, address: string | null = null): Promise<Caller | null> {
    const row = await this.#find(hashSecret(secret));
    if (row?.kind !== kind || row.suspended || this.#hasExpired(row)) return null;

    const now = this.#clock.now();
    // Updating `last_used_at` is optional and not awaited: a request must not fail or wait because of this write.
    if (now - (row.last_used_at ?? 0) > HOUR) {
      this.#database
        .write((sql) =>
          sql.updateTable('credentials').set({ last_used_at: now }).where('id', '=', row.credentialId).execute(),
        )
        .catch(() => {});
    }
    const via = kind === 'token' ? 'token' : 'browser';
    const scope = kind === 'nextcloud' ? kind : row.scope;
    const user: Actor = { ...toUser(row, row.teams), via, address, at: now, onlySent: scope !== 'all' };
    if (kind === 'nextcloud') Object.assign(user, { teams: [], onlyDestinationId: row.nextcloudConnectionId ?? '' });
    return { user, credentialId: row.credentialId, scope, origin: row.origin };
  }

  async list(kind: CredentialKind, { user, credentialId }: Caller): Promise<Credential[]> {
    const rows = await this.#database.read
      .selectFrom('credentials')
      .selectAll()
      .where('user_id', '=', user.id)
      .where('kind', '=', kind)
      .orderBy('created_at', 'desc')
      .execute();
    return rows
      .filter((row) => !this.#hasExpired(row))
      .map(({ id, label, scope, created_at, last_used_at }) => ({
        id,
        label,
        scope,
        createdAt: isoTime(created_at),
        lastUsedAt: isoTime(last_used_at),
        current: id === credentialId,
      }));
  }

  revokeOtherSessions({ user, credentialId }: Caller): Promise<void> {
    return this.#database.write(async (sql) => {
      await revokeSessions(sql, user.id, credentialId);
      await audit(sql, user, 'session.signed_out', user, 'In all other browsers.');
    });
  }

  #hasExpired(
    row: Pick<Selectable<Schema['credentials']>, 'kind' | 'created_at' | 'last_used_at' | 'expires_at'>,
  ): boolean {
    if (row.expires_at !== null) return row.expires_at < this.#clock.now();
    return row.kind === 'session' && this.#clock.now() - (row.last_used_at ?? row.created_at) > SESSION_IDLE_MS;
  }

  /** Resolves to false if the user has no credential with this id. */
  revoke(user: Actor, id: string): Promise<boolean> {
    return this.#database.write(async (sql) => {
      const deletion = sql.deleteFrom('credentials').where('id', '=', id).where('user_id', '=', user.id);
      const deleted = await deletion.returning(['kind', 'label']).executeTakeFirst();
      if (deleted?.kind === 'token') await audit(sql, user, 'token.removed', user, deleted.label);
      if (deleted?.kind === 'session') await audit(sql, user, 'session.signed_out', user);
      return deleted !== undefined;
    });
  }

  /** Returns the user for a sign-in link, and revokes the link so that it works only once. */
  async redeem(secret: string): Promise<User> {
    const caller = await this.identify('link', secret);
    if (caller && (await this.revoke(caller.user, caller.credentialId))) return caller.user;
    throw new Problem('forbidden', 'This sign-in link has already been used or has expired. Create a new link.');
  }
}

/**
 * Sets an expiry time on those of the user's sessions that have none and would stay valid for as long as they are used.
 */
export async function expireSessionsAt(sql: Sql, userId: string, at: number): Promise<void> {
  await sql
    .updateTable('credentials')
    .set({ expires_at: at })
    .where((row) => row.and({ user_id: userId, kind: 'session' }))
    .where('expires_at', 'is', null)
    .execute();
}

/** Revokes all of a user's sessions except `exceptCredentialId`, which is usually the caller's own. */
export async function revokeSessions(sql: Sql, userId: string, exceptCredentialId: string): Promise<void> {
  await sql
    .deleteFrom('credentials')
    .where('user_id', '=', userId)
    .where('kind', '=', 'session')
    .where('id', '!=', exceptCredentialId)
    .execute();
}
