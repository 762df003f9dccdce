import { type Kysely, sql } from 'kysely';
import { counter, type Dialect, key, owner, partOf, required, serial } from './columns.ts';

async function createAccounts(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('users')
    .addColumn('id', 'text', key)
    .addColumn('name', 'text', required)
    .addColumn('name_key', 'text', (column) => column.notNull().unique())
    .addColumn('password_hash', 'text', required)
    .addColumn('admin', 'integer', required)
    .addColumn('quota_bytes', 'bigint')
    .addColumn('used_bytes', 'bigint', counter)
    .addColumn('counted_at', 'bigint', counter)
    .addColumn('created_at', 'bigint', required)
    .execute();

  await db.schema
    .createTable('credentials')
    .addColumn('id', 'text', key)
    .addColumn('secret_hash', 'text', (column) => column.notNull().unique())
    .addColumn('kind', 'text', required)
    .addColumn('user_id', 'text', owner)
    .addColumn('label', 'text', required)
    .addColumn('origin', 'text')
    .addColumn('created_at', 'bigint', required)
    .addColumn('last_used_at', 'bigint')
    .execute();
}

async function createTransfers(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  await db.schema
    .createTable('transfers')
    .addColumn('seq', ...serial(dialect))
    .addColumn('id', 'text', (column) => column.notNull().unique())
    .addColumn('user_id', 'text', owner)
    .addColumn('idempotency_key', 'text')
    .addColumn('revision', 'integer', counter)
    .addColumn('url', 'text', required)
    .addColumn('site', 'text', required)
    .addColumn('source_id', 'text')
    .addColumn('source_path', 'text')
    .addColumn('secrets', 'text')
    .addColumn('allow_web_page', 'integer', required)
    .addColumn('destination', 'text')
    .addColumn('destination_id', 'text')
    .addColumn('if_exists', 'text', required)
    .addColumn('business_key', 'text')
    .addColumn('resend', 'integer', required)
    .addColumn('folder', 'text', required)
    .addColumn('requested_name', 'text')
    .addColumn('checksums', 'text')
    .addColumn('mode', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('paused', 'integer', counter)
    .addColumn('rank', 'bigint', counter)
    .addColumn('due_at', 'bigint', required)
    .addColumn('cancel_reason', 'text')
    .addColumn('claim_token', 'text')
    .addColumn('claim_expires_at', 'bigint')
    .addColumn('attempts', 'integer', counter)
    .addColumn('retries', 'integer', counter)
    .addColumn('furthest_bytes', 'bigint', counter)
    .addColumn('checkpoint', 'text')
    .addColumn('sealed', 'integer', counter)
    .addColumn('commit_intent', 'text')
    .addColumn('reserved_bytes', 'bigint', counter)
    .addColumn('name', 'text', required)
    .addColumn('bytes', 'bigint', counter)
    .addColumn('total_bytes', 'bigint')
    .addColumn('path', 'text')
    .addColumn('sha256', 'text')
    .addColumn('delivery', 'text')
    .addColumn('verified', 'integer', counter)
    .addColumn('speeds', 'text')
    .addColumn('dismissed', 'integer', counter)
    .addColumn('search_text', 'text', required)
    .addColumn('error', 'text')
    .addColumn('created_at', 'bigint', required)
    .addColumn('ended_at', 'bigint')
    .execute();

  // Partial indexes stay small however long the history grows. db/conditions.ts repeats their conditions.
  const indexes = [
    'index transfers_by_user on transfers (user_id, seq)',
    'index transfers_by_status on transfers (user_id, status, seq, dismissed)',
    'index transfers_by_end on transfers (ended_at) where ended_at is not null',
    'index transfers_lately_ended on transfers (user_id, ended_at) where ended_at is not null and dismissed = 0',
    'index transfers_holding_bytes on transfers (user_id) where reserved_bytes > 0',
    'unique index transfers_by_key on transfers (user_id, idempotency_key) where idempotency_key is not null',
    "index transfers_in_line on transfers (user_id, rank, seq, site, due_at, sealed, source_id, destination_id) where status = 'queued' and paused = 0 and mode = 'background'",
    "index transfers_due on transfers (due_at) where status = 'queued' and paused = 0",
    "index transfers_open_immediate on transfers (status, user_id) where mode = 'immediate' and ended_at is null",
    'index transfers_claimed on transfers (claim_token, mode, source_id, destination_id) where claim_token is not null',
    'index transfers_to_deliver on transfers (destination_id, rank, seq) where destination_id is not null and ended_at is null and paused = 0',
  ];
  for (const index of indexes) await sql.raw(`create ${index}`).execute(db);

  await db.schema
    .createTable('history')
    .addColumn('seq', ...serial(dialect))
    .addColumn('transfer_seq', 'bigint', (column) => column.notNull().references('transfers.seq').onDelete('cascade'))
    .addColumn('at', 'bigint', required)
    .addColumn('type', 'text', required)
    .addColumn('attempt', 'integer', required)
    .addColumn('bytes', 'bigint', required)
    .addColumn('error', 'text')
    .addColumn('reason', 'text')
    .execute();
  await db.schema.createIndex('history_by_transfer').on('history').column('transfer_seq').execute();
}

async function createConnections(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('connections')
    .addColumn('id', 'text', key)
    .addColumn('user_id', 'text', owner)
    .addColumn('name', 'text', required)
    .addColumn('settings', 'text', required)
    .addColumn('secrets', 'text', required)
    .addColumn('max_at_once', 'integer', required)
    .addColumn('held', 'text')
    .addColumn('last_success_at', 'bigint')
    .addUniqueConstraint('connections_by_name', ['user_id', 'name'])
    .execute();

  await db.schema
    .createTable('ledger')
    .addColumn('user_id', 'text', owner)
    .addColumn('destination', 'text', required)
    .addColumn('business_key', 'text', required)
    .addColumn('transfer_id', 'text', required)
    .addColumn('path', 'text', required)
    .addColumn('sha256', 'text', required)
    .addColumn('delivered_at', 'bigint')
    .addPrimaryKeyConstraint('ledger_key', ['user_id', 'destination', 'business_key'])
    .execute();

  await db.schema
    .createTable('leftovers')
    .addColumn('connection_id', 'text', partOf('connections'))
    .addColumn('handle', 'text', required)
    .addColumn('transfer_id', 'text', required)
    .addPrimaryKeyConstraint('leftovers_key', ['connection_id', 'handle'])
    .execute();
}

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  await createAccounts(db);
  await createTransfers(db, dialect);
  await createConnections(db);
  await db.schema.createTable('settings').addColumn('name', 'text', key).addColumn('value', 'text', required).execute();
}
