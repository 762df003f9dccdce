// A member's role is the higher of two roles: the manually assigned role, and the role that the sign-on provider's
// groups granted at the last sign-on. A manager can lower the group role. That limit stays in force while the groups
// grant a higher role.

import { hasRole, type TeamRole, teamRoleSchema, type User } from '@towline/shared';
import { type Author, audit } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { deleteUnusableReferences } from '../db/usage-rights.ts';

export type Member = Pick<User, 'id' | 'name'>;
export type TeamRow = { id: string; name: string; owner_id: string };

/** Null means that the user is not a member. */
type Role = TeamRole | null;

interface Roles {
  manual: Role;
  /** The role that the groups grant. */
  offered: Role;
  /** The group role that takes effect: `offered`, or a lower role if a manager has limited it. */
  allowed: Role;
  /**
   * The manual role from before the groups granted a role. The member falls back to it when a later manual promotion is
   * undone.
   */
  earlier: Role;
}

function isAbove(role: Role, other: Role): boolean {
  return role !== null && !hasRole(other, role);
}

function lowerOf(role: Role, other: Role): Role {
  return isAbove(role, other) ? other : role;
}

function effectiveRole({ manual, allowed }: Roles): Role {
  return isAbove(allowed, manual) ? allowed : manual;
}

/** Resolves to true if the member has lost the right to use the team's resources. */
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
    manual: membership?.given_role ?? null,
    offered: byGroup?.offered ?? null,
    allowed: byGroup?.allowed ?? null,
    earlier: (byGroup ? byGroup.earlier : membership?.given_role) ?? null,
  });
  const [before, role, { manual, offered, allowed, earlier }] = [membership?.role ?? null, effectiveRole(roles), roles];
  if (offered)
    await sql
      .insertInto('group_roles')
      .values({ ...key, offered, allowed, earlier })
      .execute();
  if (role)
    await sql
      .insertInto('memberships')
      .values({ ...membership, ...key, role, given_role: manual })
      .execute();
  if (role === before) return false;
  const auditAction = role ? (before ? 'team.member_changed' : 'team.member_added') : 'team.member_removed';
  await audit(sql, author, auditAction, team, `${user.name}: ${[before, role].filter(Boolean).join(' to ')}`);
  const hasLostUse = hasRole(before, 'operator') && !hasRole(role, 'operator');
  if (hasLostUse) await deleteUnusableReferences(sql);
  return hasLostUse;
}

/**
 * Sets a member's role manually. Only a role above the group role is stored as the manual role. A role at or below the
 * group role still ends when the user leaves the groups.
 */
export function setManualRole(sql: Sql, author: Author, team: TeamRow, user: Member, role: Role): Promise<boolean> {
  return changeRoles(sql, author, team, user, (before) => {
    if (role === effectiveRole(before)) return before;
    const [{ offered }, earlier] = [before, lowerOf(before.earlier, role)];
    if (isAbove(role, offered)) return { manual: role, offered, allowed: offered, earlier };
    return { manual: earlier, offered, allowed: role, earlier };
  });
}

/**
 * Applies the roles that a user's groups grant in one team. Resolves to true if the user has lost the right to use the
 * team's resources.
 */
export function setGroupRole(
  sql: Sql,
  author: Author,
  team: TeamRow,
  user: Member,
  grantedRoles: TeamRole[],
): Promise<boolean> {
  const offered = teamRoleSchema.options.findLast((role) => grantedRoles.includes(role)) ?? null;
  return changeRoles(sql, author, team, user, (before) => ({
    ...before,
    offered,
    allowed: before.allowed === before.offered ? offered : lowerOf(before.allowed, offered),
  }));
}
