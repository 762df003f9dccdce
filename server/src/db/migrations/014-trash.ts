import { type Kysely, sql } from 'kysely';
import { counter, key, partOf, required } from './columns.ts';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('trash')
    .addColumn('id', 'text', key)
    .addColumn('origin', 'text', required)
    .addColumn('owner_id', 'text', required)
    .addColumn('path', 'text', required)
    .addColumn('kind', 'text', required)
    .addColumn('size', 'bigint', required)
    .addColumn('trash_folder', 'text', required)
    .addColumn('reason', 'text', required)
    .addColumn('removed_by', 'text')
    .addColumn('removed_at', 'bigint', required)
    .execute();
  await db.schema
    .createTable('mounts')
    .addColumn('connection_id', 'text', (column) => key(partOf('connections')(column)))
    .addColumn('root', 'text', required)
    .addColumn('mount_point', 'text', required)
    .addColumn('inode', 'text', required)
    .addColumn('is_used', 'integer', counter)
    .execute();
  await db.schema.alterTable('source_actions').addColumn('user_id', 'text').execute();
  await db.schema.alterTable('transfers').addColumn('staged_outside', 'integer', counter).execute();
  const statements = [
    'create index trash_by_origin on trash (origin, removed_at)',
    'create index trash_by_folder on trash (trash_folder, removed_at)',
    `create index transfers_by_gone_file on transfers (destination_id, substr(coalesce(moved_to, path), 1, 255))
       where path is not null and file_gone = 1`,
    'create index transfers_in_quota on transfers (sender_id) where reserved_bytes > 0 and staged_outside = 0',
    `update transfers set staged_outside = 1 where reserved_bytes > 0 and checkpoint like '%"staged":"/%'`,
    // If the transfer has been cleared from the history, its sender is unknown. The right was checked before the fetch.
    `update source_actions set user_id = coalesce(
       (select sender_id from transfers where id = transfer_id),
       (select owner_id from connections where id = connection_id))`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
