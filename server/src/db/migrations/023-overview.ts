// Each member clears a team's finished transfers from their own overview. A group records whether a schedule created it.
import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  const statements = [
    'alter table memberships add column cleared_at bigint not null default 0',
    'alter table "groups" add column is_scheduled integer not null default 0',
    `update "groups" set is_scheduled = 1
      where id in (select group_id from transfers where ordered_by = 'schedule' and group_id is not null)`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
