import { invalidField, MINUTE, Problem, type SsoOutcome, type User } from '@towline/shared';
import { z } from 'zod';
import { type Author, audit } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { DAY } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { followAdminGroup } from './admin-role.ts';
import { type Caller, endSessionsAt, revokeSessions } from './credentials.ts';
import { challenge, challengeSchema, type Identity, identityFor, type OidcSettings } from './oidc.ts';
import { isAmong, type Teams } from './teams.ts';
import { anyUser, insertUser, type Users } from './users.ts';

export const FLOW_LASTS_MS = 15 * MINUTE;
/** So that the provider is soon asked again, about the account and its groups. */
export const SSO_SESSION_MS = DAY;
const PURPOSE = 'single sign-on';
const MAX_NAME_LENGTH = 56;
const MAX_LABEL_LENGTH = 200;
/** A cookie holds 4 kB. */
const MAX_ROUTE_LENGTH = 2000;

export interface SsoSettings extends OidcSettings {
  /** Who may sign in. `*` is everyone. */
  group: string;
  adminGroup: string | undefined;
}

/** Why a sign-on that the provider has vouched for is refused, besides a missing group. */
const REFUSALS: Partial<Record<SsoOutcome, string>> = {
  taken: 'Linked to another account',
  not_admin: 'Not in the admin group, so not linked to an admin',
  not_set_up: 'The server has no admin yet',
};

const flowSchema = challengeSchema.extend({
  until: z.number(),
  /** The page's route, to come back to. */
  hash: z.string(),
  /** The session whose account is to be tied to the identity. */
  linking: z.string().nullable(),
});
type Flow = z.infer<typeof flowSchema>;

interface Finish {
  user: User | null;
  outcome: SsoOutcome | null;
  flow: Pick<Flow, 'hash' | 'redirectUri'> | null;
}

interface Parts {
  database: Database;
  box: SecretBox;
  users: Users;
  teams: Teams;
  log: Log;
}

/** The nearest valid user name. */
function userNameFor({ names }: Identity): string {
  const nearest = names.map((name) =>
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.@-]+/g, '-')
      .slice(0, MAX_NAME_LENGTH)
      .replace(/^[\W_]+|[\W_]+$/g, ''),
  );
  return nearest.find(Boolean) ?? 'user';
}

function labelOf({ names, subject }: Identity): string {
  return (names[0] ?? subject).slice(0, MAX_LABEL_LENGTH);
}

function describe(identity: Identity): string {
  return `${labelOf(identity)}, subject ${identity.subject} at ${identity.issuer}`;
}

async function tie(sql: Sql, author: Author, identity: Identity, user: Pick<User, 'id' | 'name'>): Promise<void> {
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
  // A refusal in a WWW-Authenticate header comes as a list of challenges.
  const challenged = Array.isArray(cause) && cause[0]?.parameters?.error;
  return [message, code, description, challenged, cause instanceof Error && cause.message].filter(Boolean).join('; ');
}

/** Accounts that a provider vouches for. One is found by issuer and subject alone, never by a name or an address. */
export class SingleSignOn {
  readonly #settings: SsoSettings;
  readonly #parts: Parts;

  constructor(settings: SsoSettings, parts: Parts) {
    this.#settings = settings;
    this.#parts = parts;
  }

  /** The browser keeps `sealed`, and brings it back with `state`. */
  async begin(
    { at }: Author,
    page: URL,
    linking: Caller | null,
  ): Promise<{ url: string; state: string; sealed: string }> {
    const { url, kept } = await challenge(this.#settings, new URL('api/sso', page).href, linking !== null).catch(
      (error: unknown) => {
        this.#parts.log.warn({ event: 'sso.failed', reason: reasonOf(error) }, 'the sign-on provider was not found');
        throw new Problem(
          'remote_failed',
          "The sign-on provider does not answer as it should. Towline's log has the cause.",
        );
      },
    );
    const flow: Flow = {
      ...kept,
      until: at + FLOW_LASTS_MS,
      hash: page.hash.length < MAX_ROUTE_LENGTH ? page.hash : '',
      linking: linking?.credentialId ?? null,
    };
    return { url: url.href, state: kept.state, sealed: this.#parts.box.seal(flow, PURPOSE) };
  }

  async finish(author: Author, sealed: string | undefined, query: string): Promise<Finish> {
    const { box, log } = this.#parts;
    const flow = sealed ? box.open(sealed, PURPOSE, flowSchema) : null;
    // Anyone can fail without end, so the audit trail has only those whom the provider has vouched for.
    if (!flow || flow.until < author.at) return { user: null, outcome: 'expired', flow };
    const identity = await identityFor(this.#settings, flow, query).catch((error: unknown) => {
      log.warn({ event: 'sso.failed', reason: reasonOf(error) }, 'a single sign-on failed');
      return 'failed' as const;
    });
    if (identity && identity !== 'failed') return { ...(await this.#admit(author, identity, flow)), flow };
    return { user: null, outcome: identity ?? 'refused', flow };
  }

  /**
   * A password says nothing about the provider's groups. So it does not open an account with a role that depends on
   * them. The command line's sign-in link does.
   */
  async checkMayUsePassword(author: Author, user: User): Promise<void> {
    const { database } = this.#parts;
    if (!(await this.#hasRoleByGroup(user.id))) return;
    const detail = 'The password was right, but the roles of this account need single sign-on.';
    await database.write((sql) => audit(sql, author, 'session.refused', user, detail));
    throw new Problem(
      'forbidden',
      `The roles of this account come from the sign-on provider, so use single sign-on. If the provider is down, the server's operator can print a sign-in link with "towline user sign-in ${user.name}".`,
    );
  }

  /** The next sign-on would undo the promotion of a linked account that is outside the admin group. */
  async checkMayPromote(user: User): Promise<void> {
    const { adminGroup } = this.#settings;
    const identities = this.#parts.database.read.selectFrom('identities').select('in_admin_group');
    const identity = await identities.where('user_id', '=', user.id).executeTakeFirst();
    if (adminGroup && !user.admin && identity && identity.in_admin_group !== 1)
      throw invalidField(
        'admin',
        `${user.name} uses single sign-on, where admins are the members of the group ${adminGroup}. Add ${user.name} to that group at the provider.`,
      );
  }

  async #hasRoleByGroup(userId: string): Promise<boolean> {
    const roles = await this.#parts.database.read
      .selectFrom('identities')
      .innerJoin('users', 'users.id', 'identities.user_id')
      .leftJoin('memberships', 'memberships.user_id', 'users.id')
      .select(['admin', 'role', 'given_role'])
      .where('users.id', '=', userId)
      .execute();
    return roles.some(({ admin, role, given_role }) => (admin && this.#settings.adminGroup) || role !== given_role);
  }

  async #admit(author: Author, identity: Identity, { linking }: Flow): Promise<Omit<Finish, 'flow'>> {
    const { database, users, teams } = this.#parts;
    const { group, adminGroup } = this.#settings;
    const isAdmin = adminGroup === undefined ? undefined : isAmong(adminGroup, identity.groups);
    const isAdmitted = group === '*' || isAdmin || isAmong(group, identity.groups);
    const { id, outcome } = await database.write(async (sql): Promise<{ id?: string; outcome: SsoOutcome | null }> => {
      const known = await userIdOf(sql, identity);
      if (!isAdmitted) {
        if (known) await revokeSessions(sql, known, '');
        return { id: known, outcome: 'no_group' };
      }
      if (linking) return link(sql, author, identity, linking, known, isAdmin);
      if (known) return { id: known, outcome: null };
      // The first account would end the set-up, and no group could make an admin later.
      if (isAdmin === undefined && !(await anyUser(sql))) return { outcome: 'not_set_up' };
      return register(sql, author, identity, isAdmin === true);
    });
    const user = id ? await users.withId(id) : null;
    const refusal = isAdmitted ? outcome && REFUSALS[outcome] : `Not in the group ${group}`;
    if (refusal) await this.#recordRefusal(author, identity, user, refusal);
    if (!user) return { user, outcome };
    if (isAdmin !== undefined) await database.write((sql) => followAdminGroup(sql, author, user, isAdmin));
    await teams.followGroups(author, user, isAdmitted ? identity.groups : []);
    // A session that a password began must not keep these roles for longer than a sign-on's session does.
    if (await this.#hasRoleByGroup(user.id))
      await database.write((sql) => endSessionsAt(sql, user.id, author.at + SSO_SESSION_MS));
    return { user: isAdmitted && !linking ? user : null, outcome };
  }

  /** The log has every group, and the audit trail as many as fit. */
  async #recordRefusal(author: Author, identity: Identity, user: User | null, reason: string): Promise<void> {
    const { database, log } = this.#parts;
    const { subject, groups, claimNames } = identity;
    log.warn({ event: 'sso.refused', reason, subject, groups, claims: claimNames }, 'a single sign-on was refused');
    const came =
      groups.length > 0
        ? `Groups received: ${groups.map((name) => JSON.stringify(name)).join(', ')}.`
        : `No groups were received in the claim "${this.#settings.groupsClaim}". Claims received: ${claimNames.join(', ')}.`;
    const detail = `${reason}: ${describe(identity)}. ${came}`;
    await database.write((sql) => audit(sql, author, 'session.refused', user ?? { name: '' }, detail));
  }
}

/** An account has one identity, so this also replaces an earlier one. `isAdmin` is what its groups say, if any decide that. */
async function link(
  sql: Sql,
  author: Author,
  identity: Identity,
  credentialId: string,
  knownAs: string | undefined,
  isAdmin: boolean | undefined,
): Promise<{ id?: string; outcome: SsoOutcome }> {
  const user = await sql
    .selectFrom('credentials')
    .innerJoin('users', 'users.id', 'user_id')
    .select(['users.id', 'name', 'admin'])
    .where('credentials.id', '=', credentialId)
    .executeTakeFirst();
  if (!user) return { outcome: 'expired' };
  if (knownAs && knownAs !== user.id) return { outcome: 'taken' };
  if (user.admin && isAdmin === false) return { outcome: 'not_admin' };
  await tie(sql, author, identity, user);
  return { id: user.id, outcome: 'linked' };
}

/** A name that is taken is numbered. */
async function register(
  sql: Sql,
  author: Author,
  identity: Identity,
  admin: boolean,
): Promise<{ id: string; outcome: SsoOutcome | null }> {
  for (let number = 1; ; number += 1) {
    const name = userNameFor(identity) + (number > 1 ? `-${number}` : '');
    const user = await insertUser(sql, author, { name, admin }, '');
    if (!user) continue;
    await tie(sql, author, identity, user);
    return { id: user.id, outcome: number > 1 ? 'renamed' : null };
  }
}
