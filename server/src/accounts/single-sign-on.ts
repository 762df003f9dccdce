import { invalidField, Problem, type SsoOutcome, type User } from '@towline/shared';
import type { z } from 'zod';
import { type Author, audit } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import type { Log } from '../lib/log.ts';
import { syncAdminGroup } from './admin-role.ts';
import { type Caller, expireSessionsAt, revokeSessions } from './credentials.ts';
import { insertNumberedUser } from './numbered-user.ts';
import { challengeSchema, createChallenge, type Identity, identityFor, type OidcSettings } from './oidc.ts';
import {
  flowFields,
  newFlow,
  type SignOnProvider,
  type SignOnResult,
  type SignOnStart,
  SSO_SESSION_MS,
} from './sign-on-flow.ts';
import { includesGroup, type Teams } from './teams.ts';
import { hasAnyUser, type Users, userOfSession } from './users.ts';

const PURPOSE = 'single sign-on';
const MAX_LABEL_LENGTH = 200;

export interface SsoSettings extends OidcSettings {
  /** The group whose members may sign in. `*` allows everyone. */
  group: string;
  adminGroup: string | undefined;
}

/** Reasons, other than a missing group, for rejecting a user whom the provider has authenticated. */
const REJECTION_REASONS: Partial<Record<SsoOutcome, string>> = {
  taken: 'Linked to another account',
  not_admin: 'Not in the admin group, so it cannot be linked to an admin account',
  not_set_up: 'The server has no admin yet',
};

const flowSchema = challengeSchema.extend(flowFields);
type Flow = z.infer<typeof flowSchema>;

interface Dependencies {
  database: Database;
  box: SecretBox;
  users: Users;
  teams: Teams;
  log: Log;
}

function labelOf({ names, subject }: Identity): string {
  return (names[0] ?? subject).slice(0, MAX_LABEL_LENGTH);
}

function describe(identity: Identity): string {
  return `${labelOf(identity)}, subject ${identity.subject} at ${identity.issuer}`;
}

async function storeIdentity(
  sql: Sql,
  author: Author,
  identity: Identity,
  user: Pick<User, 'id' | 'name'>,
): Promise<void> {
  const { issuer, subject } = identity;
  await sql.deleteFrom('identities').where('user_id', '=', user.id).execute();
  await sql
    .insertInto('identities')
    .values({ issuer, subject, name: labelOf(identity), user_id: user.id })
    .execute();
  await audit(sql, { ...author, name: user.name }, 'user.linked', user, describe(identity));
}

async function userIdOf(sql: Sql, { issuer, subject }: Identity): Promise<string | undefined> {
  const identities = sql.selectFrom('identities').select('user_id');
  return (await identities.where((row) => row.and({ issuer, subject })).executeTakeFirst())?.user_id;
}

function reasonOf(error: unknown): string {
  const { message, cause, error: code, error_description: description } = error as Record<string, unknown>;
  // If the error came in a WWW-Authenticate header, `cause` is a list of challenges.
  const challengeError = Array.isArray(cause) && cause[0]?.parameters?.error;
  return [message, code, description, challengeError, cause instanceof Error && cause.message]
    .filter(Boolean)
    .join('; ');
}

/**
 * Signs in users whom the provider has authenticated. An account is matched only by issuer and subject, never by name
 * or email address.
 */
export class SingleSignOn implements SignOnProvider {
  readonly #settings: SsoSettings;
  readonly #deps: Dependencies;

  constructor(settings: SsoSettings, deps: Dependencies) {
    this.#settings = settings;
    this.#deps = deps;
  }

  async begin({ at }: Author, page: URL, linking: Caller | null): Promise<SignOnStart> {
    const { url, flowState } = await createChallenge(
      this.#settings,
      new URL('api/sso', page).href,
      linking !== null,
    ).catch((error: unknown) => {
      this.#deps.log.warn({ event: 'sso.failed', reason: reasonOf(error) }, 'the sign-on provider was not found');
      throw new Problem(
        'remote_failed',
        "The single sign-on provider did not respond correctly. See Towline's log for details.",
      );
    });
    const flow: Flow = { ...flowState, ...newFlow(at, page, linking) };
    return { url: url.href, state: flowState.state, sealed: this.#deps.box.seal(flow, PURPOSE) };
  }

  async finish(author: Author, sealed: string | undefined, query: string): Promise<SignOnResult> {
    const { box, log } = this.#deps;
    const flow = sealed ? box.open(sealed, PURPOSE, flowSchema) : null;
    // Anyone can cause unlimited failures here, so the audit trail records only users whom the provider has
    // authenticated.
    if (!flow || flow.until < author.at) return { user: null, outcome: 'expired', flow };
    const identity = await identityFor(this.#settings, flow, query).catch((error: unknown) => {
      log.warn({ event: 'sso.failed', reason: reasonOf(error) }, 'a single sign-on failed');
      return 'failed' as const;
    });
    if (identity && identity !== 'failed') return { ...(await this.#admit(author, identity, flow)), flow };
    return { user: null, outcome: identity ?? 'refused', flow };
  }

  /**
   * Rejects a password sign-in for an account with a role that depends on the provider's groups, because a password
   * does not prove group membership. A sign-in link from the command line still works for such an account.
   */
  async checkMayUsePassword(author: Author, user: User): Promise<void> {
    const { database } = this.#deps;
    if (!(await this.#hasRoleByGroup(user.id))) return;
    const detail = 'The password was correct, but this account must use single sign-on for its roles.';
    await database.write((sql) => audit(sql, author, 'session.refused', user, detail));
    throw new Problem(
      'forbidden',
      `This account must use single sign-on, because its roles come from the provider. If the provider is down, the server's operator can create a sign-in link with "towline user sign-in ${user.name}".`,
    );
  }

  /**
   * Rejects promoting a linked account that is not in the admin group, because the next sign-on would undo the
   * promotion.
   */
  async checkMayPromote(user: User): Promise<void> {
    const { adminGroup } = this.#settings;
    const identities = this.#deps.database.read.selectFrom('identities').select('in_admin_group');
    const identity = await identities.where('user_id', '=', user.id).executeTakeFirst();
    if (adminGroup && !user.admin && identity && identity.in_admin_group !== 1)
      throw invalidField(
        'admin',
        `${user.name} uses single sign-on, so the admin role comes from the group ${adminGroup}. Add ${user.name} to that group at the provider.`,
      );
  }

  async #hasRoleByGroup(userId: string): Promise<boolean> {
    const roles = await this.#deps.database.read
      .selectFrom('identities')
      .innerJoin('users', 'users.id', 'identities.user_id')
      .leftJoin('memberships', 'memberships.user_id', 'users.id')
      .select(['admin', 'role', 'given_role'])
      .where('users.id', '=', userId)
      .execute();
    return roles.some(({ admin, role, given_role }) => (admin && this.#settings.adminGroup) || role !== given_role);
  }

  async #admit(author: Author, identity: Identity, { linking }: Flow): Promise<Omit<SignOnResult, 'flow'>> {
    const { database, users, teams } = this.#deps;
    const { group, adminGroup } = this.#settings;
    const isAdmin = adminGroup === undefined ? undefined : includesGroup(adminGroup, identity.groups);
    const isAdmitted = group === '*' || isAdmin || includesGroup(group, identity.groups);
    const { id, outcome } = await database.write(async (sql): Promise<{ id?: string; outcome: SsoOutcome | null }> => {
      const linkedUserId = await userIdOf(sql, identity);
      if (!isAdmitted) {
        if (linkedUserId) await revokeSessions(sql, linkedUserId, '');
        return { id: linkedUserId, outcome: 'no_group' };
      }
      if (linking) return linkToSessionAccount(sql, author, identity, linking, linkedUserId, isAdmin);
      if (linkedUserId) return { id: linkedUserId, outcome: null };
      // Creating the first account ends the setup. Without an admin group, nobody could become an admin afterwards.
      if (isAdmin === undefined && !(await hasAnyUser(sql))) return { outcome: 'not_set_up' };
      const { user, isRenamed } = await insertNumberedUser(sql, author, identity.names, isAdmin === true);
      await storeIdentity(sql, author, identity, user);
      return { id: user.id, outcome: isRenamed ? 'renamed' : null };
    });
    const user = id ? await users.withId(id) : null;
    const rejectionReason = isAdmitted ? outcome && REJECTION_REASONS[outcome] : `Not in the group ${group}`;
    if (rejectionReason) await this.#recordRejection(author, identity, user, rejectionReason);
    if (!user) return { user, outcome };
    if (isAdmin !== undefined) await database.write((sql) => syncAdminGroup(sql, author, user, isAdmin));
    await teams.syncGroupRoles(author, user, isAdmitted ? identity.groups : []);
    // A session that was started with a password must not keep these roles for longer than a single sign-on session
    // would.
    if (await this.#hasRoleByGroup(user.id))
      await database.write((sql) => expireSessionsAt(sql, user.id, author.at + SSO_SESSION_MS));
    return { user: isAdmitted && !linking ? user : null, outcome };
  }

  /** The log gets all of the user's groups. The audit trail gets as many as fit in an entry. */
  async #recordRejection(author: Author, identity: Identity, user: User | null, reason: string): Promise<void> {
    const { database, log } = this.#deps;
    const { subject, groups, claimNames } = identity;
    log.warn({ event: 'sso.refused', reason, subject, groups, claims: claimNames }, 'a single sign-on was refused');
    const receivedGroups =
      groups.length > 0
        ? `Groups received: ${groups.map((name) => JSON.stringify(name)).join(', ')}.`
        : `No groups were received in the claim "${this.#settings.groupsClaim}". Claims received: ${claimNames.join(', ')}.`;
    const detail = `${reason}: ${describe(identity)}. ${receivedGroups}`;
    await database.write((sql) => audit(sql, author, 'session.refused', user ?? { name: '' }, detail));
  }
}

/**
 * Links the identity to the account of a session. An account has at most one identity, so any earlier one is replaced.
 * `isAdmin` is whether the identity is in the admin group, or undefined if no admin group is configured.
 */
async function linkToSessionAccount(
  sql: Sql,
  author: Author,
  identity: Identity,
  credentialId: string,
  linkedUserId: string | undefined,
  isAdmin: boolean | undefined,
): Promise<{ id?: string; outcome: SsoOutcome }> {
  const user = await userOfSession(sql, credentialId);
  if (!user) return { outcome: 'expired' };
  if (linkedUserId && linkedUserId !== user.id) return { outcome: 'taken' };
  if (user.admin && isAdmin === false) return { outcome: 'not_admin' };
  await storeIdentity(sql, author, identity, user);
  return { id: user.id, outcome: 'linked' };
}
