// A member's role is the higher of two: the role that was given by hand, and the role that the sign-on provider's groups
// gave at the last sign-on. A manager can lower the second, and that limit lasts while the groups give more.

import { hasRole, type TeamRole, teamRoleSchema, type User } from '@towline/shared';
import { type Author, audit } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { dropUnusable } from '../db/usable.ts';

export type Member = Pick<User, 'id' | 'name'>;
export type TeamRow = { id: string; name: string; owner_id: string };

/** Null is no membership. */
type Role = TeamRole | null;

interface Roles {
  byHand: Role;
  /** What the groups give. */
  offered: Role;
  /** How much of that counts. */
  allowed: Role;
  /** The role by hand from before the groups gave a role. It remains when a later promotion is taken back. */
  earlier: Role;
}

function isAbove(role: Role, other: Role): boolean {
  return role !== null && !hasRole(other, role);
}

function lowerOf(role: Role, other: Role): Role {
  return isAbove(role, other) ? other : role;
}

function roleFrom({ byHand, allowed }: Roles): Role {
  return isAbove(allowed, byHand) ? allowed : byHand;
}

/** Resolves to whether the member has lost the use of the team's things. */
async function changeRoles(
  sql: Sql,
  author: Author,
  team: TeamRow,
  user: Member,
  change: (before: Roles) => Roles,
): Promise<boolean> {
  const key = { user_id: user.id, team_id: team.id };
  const membership = await sql
    .deleteFrom('memberships')
    .where((row) => row.and(key))
    .returningAll()
    .executeTakeFirst();
  const byGroup = await sql
    .deleteFrom('group_roles')
    .where((row) => row.and(key))
    .returningAll()
    .executeTakeFirst();
  const roles = change({
    byHand: membership?.given_role ?? null,
    offered: byGroup?.offered ?? null,
    allowed: byGroup?.allowed ?? null,
    earlier: (byGroup ? byGroup.earlier : membership?.given_role) ?? null,
  });
  const [before, role, { byHand, offered, allowed, earlier }] = [membership?.role ?? null, roleFrom(roles), roles];
  if (offered)
    await sql
      .insertInto('group_roles')
      .values({ ...key, offered, allowed, earlier })
      .execute();
  if (role)
    await sql
      .insertInto('memberships')
      .values({ ...membership, ...key, role, given_role: byHand })
      .execute();
  if (role === before) return false;
  const deed = role ? (before ? 'team.member_changed' : 'team.member_added') : 'team.member_removed';
  await audit(sql, author, deed, team, `${user.name}: ${[before, role].filter(Boolean).join(' to ')}`);
  const hasLostUse = hasRole(before, 'operator') && !hasRole(role, 'operator');
  if (hasLostUse) await dropUnusable(sql);
  return hasLostUse;
}

/** A role that the groups cover still ends with the groups. Only a higher role counts as given by hand. */
export function setRoleByHand(sql: Sql, author: Author, team: TeamRow, user: Member, role: Role): Promise<boolean> {
  return changeRoles(sql, author, team, user, (before) => {
    if (role === roleFrom(before)) return before;
    const [{ offered }, earlier] = [before, lowerOf(before.earlier, role)];
    if (isAbove(role, offered)) return { byHand: role, offered, allowed: offered, earlier };
    return { byHand: earlier, offered, allowed: role, earlier };
  });
}

/** Applies the roles that a user's groups give in one team. Resolves to whether the user has lost the use of its things. */
export function setRoleByGroups(
  sql: Sql,
  author: Author,
  team: TeamRow,
  user: Member,
  given: TeamRole[],
): Promise<boolean> {
  const offered = teamRoleSchema.options.findLast((role) => given.includes(role)) ?? null;
  return changeRoles(sql, author, team, user, (before) => ({
    ...before,
    offered,
    allowed: before.allowed === before.offered ? offered : lowerOf(before.allowed, offered),
  }));
}
