// The Nextcloud whose users can use Towline, the accounts that are linked to its users, and their used tickets.
import type { Kysely } from 'kysely';
import { counter, key, owner, required } from './columns.ts';

export async function up({ schema }: Kysely<unknown>): Promise<void> {
  await schema.alterTable('users').addColumn('suspended', 'integer', counter).execute();
  await schema
    .createTable('nextcloud')
    .addColumn('id', 'text', key)
    .addColumn('url', 'text', required)
    .addColumn('group_id', 'text', required)
    .addColumn('secrets', 'text', required)
    .execute();
  await schema
    .createTable('nextcloud_users')
    .addColumn('user_id', 'text', (column) => key(owner(column)))
    .addColumn('uid', 'text', required)
    .addColumn('user_key', 'text', required)
    .addColumn('connection_id', 'text', (column) => column.references('connections.id').onDelete('set null'))
    .addColumn('files_url', 'text')
    .addUniqueConstraint('nextcloud_users_identity', ['uid', 'user_key'])
    .execute();
  await schema
    .createTable('used_tickets')
    .addColumn('id', 'text', key)
    .addColumn('expires_at', 'bigint', required)
    .execute();
}
