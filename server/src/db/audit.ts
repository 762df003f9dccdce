import type { AuditEntry, AuditKind } from '@towline/shared';
import type { Sql } from './database.ts';
import type { OwnedTable } from './resource-names.ts';

/** Who performed an action, when, and from where. */
export interface Author extends Pick<AuditEntry, 'via' | 'address'> {
  name: string | null;
  at: number;
}

export type AuditAction = `${AuditKind}.${string}`;

interface Subject {
  /** Defaults to the id of the owner's resource with this name. */
  id?: string;
  name: string;
  /** If the owner is a team, its managers can see the entry. */
  owner_id?: string;
}

const MAX_DETAIL_LENGTH = 2000;

const TABLE_OF: Partial<Record<AuditKind, OwnedTable>> = {
  connection: 'connections',
  ledger: 'connections',
  channel: 'channels',
  feed: 'feeds',
  schedule: 'schedules',
};

async function idOf(sql: Sql, kind: AuditKind, { id, name, owner_id = '' }: Subject): Promise<string | undefined> {
  const table = TABLE_OF[kind];
  if (id || !table) return id;
  const owned = sql.selectFrom(table).select('id').where('owner_id', '=', owner_id);
  return (await owned.where('name', '=', name).executeTakeFirst())?.id;
}

/**
 * Call this in the transaction that performs the action, so that the action and its entry are stored together. The
 * entry must contain no secret.
 */
export async function audit(
  sql: Sql,
  { name: actor, via, address, at }: Author,
  auditAction: AuditAction,
  subject: Subject,
  detail = '',
): Promise<void> {
  const [kind, action] = auditAction.split('.') as [AuditKind, string];
  const teams = sql.selectFrom('users').select(['id as team_id', 'name as team']).where('is_team', '=', 1);
  const team = await teams.where('id', '=', subject.owner_id ?? '').executeTakeFirst();
  const subjectColumns = { subject: subject.name, subject_id: await idOf(sql, kind, subject), ...team };
  await sql
    .insertInto('audit')
    .values({ at, actor, via, address, kind, action, ...subjectColumns, detail: detail.slice(0, MAX_DETAIL_LENGTH) })
    .execute();
}

/** Lists the fields that differ. Values are included only for the fields in `shown`. */
export function describeChanges(before: object, after: object, shown: string[] = []): string {
  const [old, now] = [before, after] as [Record<string, unknown>, Record<string, unknown>];
  const textOf = (value: unknown): string => JSON.stringify(value ?? null);
  return [...new Set([...Object.keys(old), ...Object.keys(now)])]
    .filter((field) => textOf(old[field]) !== textOf(now[field]))
    .map((field) => (shown.includes(field) ? `${field}: ${textOf(old[field])} to ${textOf(now[field])}` : field))
    .join(', ');
}
