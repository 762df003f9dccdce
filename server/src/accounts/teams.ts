import { randomUUID } from 'node:crypto';
import {
  hasRole,
  invalidField,
  Problem,
  type Team,
  type TeamGroups,
  type TeamRole,
  type TeamSettings,
  teamRoleSchema,
} from '@towline/shared';
import { type Author, audit, describeChanges } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import { orNotFound } from '../db/resource-names.ts';
import { type Action, type Actor, can, requirePermission, SERVER } from './can.ts';
import { type Member, setGroupRole, setManualRole, type TeamRow } from './team-roles.ts';
import { dependentsOf, describeDependents, teamsOf, type Users } from './users.ts';

/**
 * Cancels the transfers that a user has sent to or from a team's connections. Called when the user loses the right to
 * use those connections.
 */
export type CancelTeamWork = (user: Member, teamId: string) => Promise<void>;

export function teamKeyOf(name: string): string {
  return `team:${name.toLowerCase()}`;
}

function teamRows(sql: Sql, filter: { id?: string; name_key?: string } = {}): Promise<TeamRow[]> {
  const teams = sql.selectFrom('users').select(['id', 'name', 'id as owner_id']).where('is_team', '=', 1);
  return teams
    .where((row) => row.and(filter))
    .orderBy('name_key')
    .execute();
}

/** An admin can manage every team and its members, but not the team's resources. */
async function rowWithId(sql: Sql, user: Actor, action: Action, id: string): Promise<TeamRow> {
  const [row] = await teamRows(sql, { id });
  return can(user, 'manage', SERVER) ? orNotFound(row, 'team') : requirePermission(user, action, row, 'team');
}

async function groupsOf(sql: Sql, teamId: string): Promise<TeamGroups> {
  const rows = await sql.selectFrom('team_groups').selectAll().where('team_id', '=', teamId).orderBy('role').execute();
  return Object.fromEntries(rows.map(({ role, name }) => [role, name]));
}

async function toTeam(sql: Sql, { id, name }: TeamRow): Promise<Team> {
  const rows = await sql
    .selectFrom('memberships')
    .innerJoin('users', 'users.id', 'user_id')
    .select(['name', 'role', 'given_role'])
    .where('team_id', '=', id)
    .orderBy('name_key')
    .execute();
  const members = rows.map(({ given_role, ...member }) => ({ ...member, byGroup: given_role !== member.role }));
  return { id, name, members, groups: await groupsOf(sql, id) };
}

async function store(sql: Sql, author: Author, id: string, { name, groups }: TeamSettings): Promise<void> {
  const [other] = await teamRows(sql, { name_key: teamKeyOf(name) });
  if (other && other.id !== id) throw new Problem('name_taken', `There is already a team named "${other.name}".`);
  const named = { name, name_key: teamKeyOf(name) };
  await sql
    .insertInto('users')
    .values({ id, ...named, is_team: 1, admin: 0, password_hash: '', created_at: author.at })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(named))
    .execute();
  if (!groups) return;
  await sql.deleteFrom('team_groups').where('team_id', '=', id).execute();
  for (const role of teamRoleSchema.options)
    if (groups[role]) await sql.insertInto('team_groups').values({ team_id: id, role, name: groups[role] }).execute();
}

/** Validates a team's groups. Groups that are already stored are not checked again, so that the team stays editable. */
function checkGroups(groups: TeamGroups, stored: TeamGroups, hasSso: boolean): void {
  for (const role of teamRoleSchema.options) {
    const group = groups[role];
    if (!group || group === stored[role]) continue;
    const conflictingRole = teamRoleSchema.options.find(
      (other) => other !== role && includesGroup(group, [groups[other] ?? '']),
    );
    const field = `groups.${role}`;
    if (!hasSso) throw invalidField(field, 'Groups require single sign-on, which is not set up on this server.');
    if (group === '*')
      throw invalidField(field, 'Enter the name of one group. A team cannot use * to include everyone.');
    if (conflictingRole)
      throw invalidField(
        field,
        `This group is already assigned to the role ${conflictingRole}. A group can have only one role.`,
      );
  }
}

/** Teams and their members. */
export class Teams {
  readonly #database: Database;
  readonly #users: Users;
  readonly #cancelTeamWork: CancelTeamWork;
  readonly #hasSso: boolean;

  constructor(database: Database, users: Users, cancelTeamWork: CancelTeamWork, hasSso: boolean) {
    this.#database = database;
    this.#users = users;
    this.#cancelTeamWork = cancelTeamWork;
    this.#hasSso = hasSso;
  }

  async all(user: Actor): Promise<Team[]> {
    const { read } = this.#database;
    const teams: Team[] = [];
    for (const row of await teamRows(read))
      if (can(user, 'manage', SERVER) || can(user, 'see', row)) teams.push(await toTeam(read, row));
    return teams;
  }

  async withId(user: Actor, id: string): Promise<Team> {
    return toTeam(this.#database.read, await rowWithId(this.#database.read, user, 'see', id));
  }

  /** Only those who may add members can list the other users. */
  async nonMembers(user: Actor, id: string): Promise<{ name: string }[]> {
    const { read } = this.#database;
    await rowWithId(read, user, 'manage', id);
    const members = read.selectFrom('memberships').select('user_id').where('team_id', '=', id);
    return read
      .selectFrom('users')
      .select('name')
      .where('is_team', '=', 0)
      .where('id', 'not in', members)
      .orderBy('name_key')
      .execute();
  }

  async named(name: string): Promise<TeamRow> {
    const [row] = await teamRows(this.#database.read, { name_key: teamKeyOf(name) });
    if (!row) throw new Problem('not_found', `There is no team named "${name}".`);
    return row;
  }

  /** Returns the current team memberships of all users, by user id. */
  memberships(): ReturnType<typeof teamsOf> {
    return teamsOf(this.#database.read);
  }

  add(user: Actor, { joins, ...settings }: TeamSettings & { joins?: boolean }): Promise<Team> {
    const id = randomUUID();
    return this.#database.write(async (sql) => {
      checkGroups(settings.groups ?? {}, {}, this.#hasSso);
      await store(sql, user, id, settings);
      const row = await rowWithId(sql, user, 'see', id);
      await audit(sql, user, 'team.added', row, describeChanges({}, await groupsOf(sql, id), teamRoleSchema.options));
      if (joins) await setManualRole(sql, user, row, user, 'manager');
      return toTeam(sql, row);
    });
  }

  change(user: Actor, id: string, changes: Partial<TeamSettings>): Promise<Team> {
    return this.#database.write(async (sql) => {
      const before = await toTeam(sql, await rowWithId(sql, user, 'manage', id));
      checkGroups(changes.groups ?? {}, before.groups, this.#hasSso);
      await store(sql, user, id, { ...changes, name: changes.name ?? before.name });
      const row = await rowWithId(sql, user, 'see', id);
      const after = await toTeam(sql, row);
      const detail = describeChanges(before, after, ['name', 'groups']);
      if (detail) await audit(sql, user, 'team.changed', row, detail);
      return after;
    });
  }

  async remove(user: Actor, id: string): Promise<void> {
    const checkIsEmpty = async (sql: Sql): Promise<TeamRow> => {
      const [row, dependents] = [
        await rowWithId(sql, user, 'manage', id),
        describeDependents(await dependentsOf(sql, id)),
      ];
      if (dependents)
        throw new Problem('wrong_state', `The team "${row.name}" still owns ${dependents}. Move or remove them first.`);
      return row;
    };
    await checkIsEmpty(this.#database.read);
    await this.#users.clearHistoryOf(id);
    await this.#database.write(async (sql) => {
      await audit(sql, user, 'team.removed', await checkIsEmpty(sql));
      await sql.deleteFrom('users').where('id', '=', id).execute();
    });
  }

  /** A null role removes the user from the team. */
  async setRole(user: Actor, id: string, userName: string, role: TeamRole | null): Promise<Team> {
    await rowWithId(this.#database.read, user, 'manage', id);
    const member = await this.#users.named(userName);
    const team = await this.#database.write(async (sql) => {
      const row = await rowWithId(sql, user, 'manage', id);
      await setManualRole(sql, user, row, member, role);
      return toTeam(sql, row);
    });
    if (!hasRole(role, 'operator')) await this.#cancelTeamWork(member, id);
    return team;
  }

  /** Updates the user's role in every team to match these groups. */
  async syncGroupRoles(author: Author, user: Member, groups: string[]): Promise<void> {
    const lostTeamIds = await this.#database.write(async (sql) => {
      const matchingGroups = (await sql.selectFrom('team_groups').selectAll().execute()).filter(({ name }) =>
        includesGroup(name, groups),
      );
      const currentGroupRoles = await sql
        .selectFrom('group_roles')
        .select('team_id')
        .where('user_id', '=', user.id)
        .execute();
      const affected = new Set([...matchingGroups, ...currentGroupRoles].map(({ team_id }) => team_id));
      const ids: string[] = [];
      for (const team of (await teamRows(sql)).filter(({ id }) => affected.has(id))) {
        const roles = matchingGroups.flatMap(({ team_id, role }) => (team_id === team.id ? role : []));
        if (await setGroupRole(sql, author, team, user, roles)) ids.push(team.id);
      }
      return ids;
    });
    for (const id of lostTeamIds) await this.#cancelTeamWork(user, id);
  }
}

/** Whether `groups` contains `group`. A leading slash is ignored, because Keycloak can send a group as a path. */
export function includesGroup(group: string, groups: string[]): boolean {
  return groups.some((other) => other.replace(/^\//, '') === group.replace(/^\//, ''));
}
