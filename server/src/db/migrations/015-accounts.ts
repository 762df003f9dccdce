import { type Kysely, sql } from 'kysely';
import { linkAuditEntries } from './015-audit-subjects.ts';
import { type Dialect, owner, required } from './columns.ts';

const DAY_MS = 86_400_000;

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  await db.schema
    .createTable('group_roles')
    .addColumn('user_id', 'text', owner)
    .addColumn('team_id', 'text', owner)
    .addColumn('offered', 'text', required)
    .addColumn('allowed', 'text')
    .addColumn('earlier', 'text')
    .addPrimaryKeyConstraint('group_roles_key', ['user_id', 'team_id'])
    .execute();
  const type = dialect === 'sqlite' ? `settings ->> 'type'` : `settings::json ->> 'type'`;
  const statements = [
    `insert into group_roles (user_id, team_id, offered, allowed, earlier)
      select user_id, team_id, role, role, given_role from memberships where role != coalesce(given_role, '')`,
    'alter table identities add column in_admin_group integer',
    'update identities set in_admin_group = 1 where user_id in (select id from users where admin = 1)',
    // Sessions that were opened with a password must not keep the roles that the provider's groups grant.
    `update credentials set expires_at = ${Date.now() + DAY_MS} where kind = 'session' and expires_at is null
      and user_id in (select user_id from identities where in_admin_group = 1 union select user_id from group_roles)`,
    // Remove the default server folders of admins who were demoted earlier.
    `delete from default_locations where connection_id in (select id from connections
      where ${type} = 'folder' and owner_id in (select id from users where admin = 0 and is_team = 0))`,
    'alter table audit add column subject_id text',
    `update audit set subject_id = team_id where kind = 'team'`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
  for (const kind of ['connection', 'channel', 'feed', 'schedule']) await linkAuditEntries(db, kind);
}
