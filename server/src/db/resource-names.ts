import { invalidField, Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { type Location, locationOf, type NamedLocation } from '../model/location.ts';
import type { Sql } from './database.ts';
import type { UserRow } from './schema.ts';
import { mayUse } from './usage-rights.ts';

/**
 * Returns the id for a name in a request field, or null if there is no name. Throws if the name is unknown or may not
 * be used.
 */
export type IdResolver = (name: string | null | undefined, field: string) => string | null;

/** The tables of the resources that can belong to a team. */
export const OWNED_TABLES = ['connections', 'channels', 'feeds', 'schedules'] as const;
export type OwnedTable = (typeof OWNED_TABLES)[number];

export const KIND_BY_TABLE = {
  connections: 'connection',
  channels: 'channel',
  feeds: 'feed',
  schedules: 'schedule',
} as const;

/** Returns the word that users read for a kind of resource. The API calls an expected file a feed. */
export function labelOfKind(kind: string): string {
  return kind === 'feed' ? 'expected file' : kind;
}

/** Returns `an expected file` or `a schedule`. */
export function labelWithArticle(kind: string): string {
  return `${kind === 'feed' ? 'an' : 'a'} ${labelOfKind(kind)}`;
}

type Table = 'connections' | 'channels';
type FindByName = (name: string, field: string) => { id: string; name: string };

export function ownerRow(sql: Sql, id: string): Promise<Pick<UserRow, 'id' | 'name' | 'is_team' | 'admin'>> {
  return sql
    .selectFrom('users')
    .select(['id', 'name', 'is_team', 'admin'])
    .where('id', '=', id)
    .executeTakeFirstOrThrow();
}

/**
 * A name refers to the requester's own resource, or else to a resource of one of their teams. `TEAM/NAME` selects the
 * team.
 */
async function createNameFinder(
  sql: Sql,
  table: Table,
  requesterId: string,
  team: string | null = null,
): Promise<FindByName> {
  const teams = sql.selectFrom('memberships').select('team_id').where('user_id', '=', requesterId);
  const rows = await sql
    .selectFrom(`${table as 'channels'} as thing`)
    .innerJoin('users', 'users.id', 'owner_id')
    .select(['thing.id', 'thing.name', 'users.name as owner', 'is_team', 'owner_id'])
    .select(mayUse(requesterId, 'owner_id').as('isUsable'))
    .where((row) => row.or([row('owner_id', '=', requesterId), row('owner_id', 'in', teams)]))
    .execute();
  const ownByName = new Map(rows.flatMap((row) => (row.owner_id === requesterId ? [[row.name, row]] : [])));
  const [teamRows, kind] = [rows.filter(({ is_team }) => is_team), table.slice(0, -1)];
  const qualified = new Map(teamRows.map((row) => [`${row.owner}/${row.name}`, row]));
  return (name, field) => {
    const exact = ownByName.get(name) ?? qualified.get(name);
    if (exact && exact !== (qualified.get(name) ?? exact))
      throw invalidField(field, `You and one of your teams both have a ${kind} named "${name}". Rename yours.`);
    const [match, ...others] = exact ? [exact] : teamRows.filter((row) => row.name === name);
    if (!match && team)
      throw invalidField(
        field,
        `The team ${team} has no ${kind} named "${name}". A team can use only its own ${kind}s, so move the ${kind} to the team first.`,
      );
    if (!match) throw invalidField(field, `You have no ${kind} named "${name}".`);
    if (others.length > 0) {
      const choices = [match, ...others].map(({ owner }) => `"${owner}/${name}"`).sort();
      throw invalidField(field, `Several of your teams have a ${kind} with this name. Use ${choices.join(' or ')}.`);
    }
    if (match.isUsable) return match;
    throw new Problem(
      'forbidden',
      `You need the role operator to use "${name}". Your role in the team ${match.owner} is viewer.`,
    );
  };
}

/** Names are used only in the API. Stored data refers to resources by id. */
export async function idsByName(sql: Sql, table: Table, ownerId: string): Promise<IdResolver> {
  const owner = await ownerRow(sql, ownerId);
  const find = await createNameFinder(sql, table, ownerId, owner.is_team ? owner.name : null);
  return (name, field) => (name ? find(name, field).id : null);
}

/**
 * For a feed or schedule that changes owner. Throws if a name that it uses would silently refer to a different
 * resource.
 */
export async function checkNamesUnambiguous(
  sql: Sql,
  table: Table,
  [fromId, toId]: [string, string],
  namesByField: Record<string, (string | null | undefined)[]>,
): Promise<void> {
  const resources = await sql
    .selectFrom(table)
    .select(['name', 'owner_id'])
    .where('owner_id', 'in', [fromId, toId])
    .execute();
  for (const [field, names] of Object.entries(namesByField)) {
    const ambiguousName = names.find((name) => resources.filter((resource) => resource.name === name).length > 1);
    if (ambiguousName)
      throw invalidField(
        field,
        `The new owner has a different ${table.slice(0, -1)} named "${ambiguousName}". Rename one of them, or refer to the team's ${table.slice(0, -1)} as TEAM/${ambiguousName}.`,
      );
  }
}

/** An SQL expression for the name by which the owner in `ownerColumn` refers to a connection or channel. */
export function referenceIn(table: Table, idColumn: string, ownerColumn: string): RawBuilder<string | null> {
  return raw`(select case when thing.owner_id = ${raw.ref(ownerColumn)} then thing.name else users.name || '/' || thing.name end
    from ${raw.table(table)} as thing join users on users.id = thing.owner_id where thing.id = ${raw.ref(idColumn)})`;
}

/** Returns the location for a connection name in a request field, or the owner's home if there is no name. */
export type Locate = (name: string | null | undefined, field: string) => NamedLocation;

export async function locationsByName(sql: Sql, ownerId: string): Promise<Locate> {
  const find = await createNameFinder(sql, 'connections', ownerId);
  return (name, field) => {
    const connection = name ? find(name, field) : null;
    return locationOf(connection?.id ?? null, ownerId, connection?.name);
  };
}

/** Adds the location's current name. Resolves to null if the connection has been removed. */
export async function withName(sql: Sql, location: Location): Promise<NamedLocation | null> {
  const name = location.kind === 'home' ? null : await connectionName(sql, location.id);
  return location.kind === 'home' || name !== null ? { ...location, name } : null;
}

/** Resolves to the connection's current name. Null if `id` is null or the connection has been removed. */
export async function connectionName(sql: Sql, id: string | null): Promise<string | null> {
  if (id === null) return null;
  return (await sql.selectFrom('connections').select('name').where('id', '=', id).executeTakeFirst())?.name ?? null;
}

/** Throws if the owner has another row with this name in the table. */
export async function checkNameIsFree(
  sql: Sql,
  table: OwnedTable,
  ownerId: string,
  name: string,
  ownId: string,
): Promise<void> {
  const other = await sql
    .selectFrom(table)
    .select('id')
    .where('owner_id', '=', ownerId)
    .where('name', '=', name)
    .where('id', '!=', ownId)
    .executeTakeFirst();
  if (!other) return;
  const owner = await ownerRow(sql, ownerId);
  const who = owner.is_team ? `The team ${owner.name} already has` : 'You already have';
  throw new Problem('name_taken', `${who} ${labelWithArticle(KIND_BY_TABLE[table])} named "${name}".`);
}

const MAX_NAMED = 10;

/** Returns `the schedule "a"` or `the schedules "a" and "b"`. Empty if there are no rows. */
export function formatNameList(kind: string, rows: { name: string }[]): string {
  if (rows.length === 0) return '';
  const names = rows.slice(0, MAX_NAMED).map(({ name }) => `"${name}"`);
  const more = rows.length > MAX_NAMED ? [`${rows.length - MAX_NAMED} more`] : [];
  return `the ${labelOfKind(kind)}${rows.length > 1 ? 's' : ''} ${new Intl.ListFormat('en-GB').format([...names, ...more])}`;
}

export function orNotFound<Row>(row: Row | undefined, kind: string): Row {
  if (!row)
    throw new Problem(
      'not_found',
      `This ${labelOfKind(kind)} was not found. It may have been removed, or you may not have access to it.`,
    );
  return row;
}

export const NO_HOME = "A team has no personal files. Choose one of the team's connections or server folders.";

/**
 * For a location field of a feed or schedule that names no connection. Throws if the owner is a team, which has no
 * home.
 */
export async function checkHasHome(sql: Sql, ownerId: string, field: string): Promise<void> {
  if ((await ownerRow(sql, ownerId)).is_team) throw invalidField(field, NO_HOME);
}
