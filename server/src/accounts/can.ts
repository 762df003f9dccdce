// Authorization for resources that are requested by id or listed. Lookup by name is in db/resource-names.ts.
import { hasRole, type Membership, Problem, type TeamRole, type User } from '@towline/shared';
import { type RawBuilder, sql } from 'kysely';
import type { Author } from '../db/audit.ts';
import { orNotFound } from '../db/resource-names.ts';

/**
 * `operate` means using a resource as it is configured: sending, retrying or pausing. `manage` means changing or
 * removing it.
 */
export type Action = 'see' | 'operate' | 'manage';

const ROLE_FOR: Record<Action, TeamRole> = { see: 'viewer', operate: 'operator', manage: 'manager' };

/** A snapshot of a user, taken when their request arrived. */
export interface Actor extends User, Omit<Author, 'name'> {
  /** If true, the user can access a team's transfer only if they are its sender. */
  onlySent: boolean;
  /** If set, the user can access nothing but the transfers and groups that go to this connection. */
  onlyDestinationId?: string;
}

interface Owned {
  owner_id: string;
  sender_id?: string;
  destination_id?: string | null;
}

/** The resource that represents the installation itself: its accounts, settings and disks. */
export const SERVER = 'server';

function membershipIn({ teams }: User, ownerId: string): Membership | undefined {
  return teams.find(({ id }) => id === ownerId);
}

export function can(user: Actor, action: Action, resource: Owned | typeof SERVER): boolean {
  if (resource === SERVER) return action !== 'manage' || user.admin;
  if (user.onlyDestinationId !== undefined && resource.destination_id !== user.onlyDestinationId) return false;
  if (resource.owner_id === user.id) return true;
  if (user.onlySent && (resource.sender_id ?? user.id) !== user.id) return false;
  return hasRole(membershipIn(user, resource.owner_id)?.role, ROLE_FOR[action]);
}

/**
 * Returns the ids of the owners on whose resources the user may perform `action`: the user first, then their teams. If
 * a query needs an index for its sort order, query each owner separately.
 */
export function ownersFor(user: User, action: Action): string[] {
  return [user.id, ...user.teams.flatMap(({ id, role }) => (hasRole(role, ROLE_FOR[action]) ? id : []))];
}

/** A SQL condition that selects the rows which `can` lets the user see. */
export function visibleTo(user: User): RawBuilder<boolean> {
  return sql<boolean>`owner_id in (${sql.join(ownersFor(user, 'see'))})`;
}

/** Like `visibleTo`, but for transfers and groups. Returns one condition per owner. */
export function transfersVisibleTo(user: Actor): RawBuilder<boolean>[] {
  if (user.onlyDestinationId !== undefined)
    return [sql`owner_id = ${user.id} and destination_id = ${user.onlyDestinationId}`];
  return ownersFor(user, 'see').map((id) =>
    user.onlySent && id !== user.id ? sql`owner_id = ${id} and sender_id = ${user.id}` : sql`owner_id = ${id}`,
  );
}

/** Returns the name of the team that owns a visible resource, or null if no team owns it. */
export function teamOf(user: User, { owner_id }: Owned): string | null {
  return membershipIn(user, owner_id)?.name ?? null;
}

/**
 * Returns the row if the user may perform `action` on it, and throws otherwise. A row that the user may not see gives
 * the same "not found" error as a missing row.
 */
export function requirePermission<Row extends Owned>(
  user: Actor,
  action: Action,
  candidate: Row | undefined,
  kind: string,
): Row {
  const row = orNotFound(candidate && can(user, 'see', candidate) ? candidate : undefined, kind);
  if (can(user, action, row)) return row;
  const { name, role } = membershipIn(user, row.owner_id) as Membership;
  throw new Problem(
    'forbidden',
    `You need the role ${ROLE_FOR[action]} for this action. Your role in the team ${name} is ${role}.`,
  );
}

/**
 * A transfer's link may be changed only by someone who could read the secrets sent with it: its sender, or the managers
 * of the sending team.
 */
export function checkMayChangeLink(user: Actor, { sender_id }: { sender_id: string }): void {
  if (!can(user, 'manage', { owner_id: sender_id }))
    throw new Problem(
      'forbidden',
      'Only the user who added this transfer can change its link, because the transfer uses their login. Add a new transfer instead.',
    );
}

/**
 * Returns the owner id for a request's `team` field. If the field is omitted, an existing resource keeps its current
 * owner.
 */
export function resolveOwner(
  user: Actor,
  action: Action,
  team: string | null | undefined,
  before?: Owned | null,
): string {
  if (!team) return (team === undefined && before?.owner_id) || user.id;
  const membership = user.teams.find(({ name }) => name.toLowerCase() === team.toLowerCase());
  const detail = `You are not a member of a team named "${team}".`;
  if (!membership) throw new Problem('not_found', detail, [{ field: 'team', detail }]);
  return requirePermission(user, action, { owner_id: membership.id }, 'team').owner_id;
}
