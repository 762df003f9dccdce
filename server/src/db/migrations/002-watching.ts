import { type Kysely, sql } from 'kysely';
import { counter, type Dialect, key, owner, partOf, required, serial } from './columns.ts';

async function createAlerts({ schema }: Kysely<unknown>, dialect: Dialect): Promise<void> {
  await schema
    .createTable('channels')
    .addColumn('id', 'text', key)
    .addColumn('user_id', 'text', owner)
    .addColumn('name', 'text', required)
    .addColumn('type', 'text', required)
    .addColumn('target', 'text', required)
    .addColumn('secrets', 'text', required)
    .addColumn('events', 'text', required)
    .addColumn('failing', 'text')
    .addColumn('tries', 'integer', counter)
    .addColumn('due_at', 'bigint', counter)
    .addColumn('last_sent_at', 'bigint')
    .addUniqueConstraint('channels_by_name', ['user_id', 'name'])
    .execute();

  await schema
    .createTable('alerts')
    .addColumn('seq', ...serial(dialect))
    .addColumn('id', 'text', (column) => column.notNull().unique())
    .addColumn('user_id', 'text', owner)
    .addColumn('type', 'text', required)
    .addColumn('subject', 'text', required)
    .addColumn('title', 'text', required)
    .addColumn('body', 'text', required)
    .addColumn('at', 'bigint', required)
    .addColumn('seen', 'integer', required)
    .execute();
  await schema.createIndex('alerts_by_user').on('alerts').columns(['user_id', 'seq', 'seen']).execute();

  await schema
    .createTable('outbox')
    .addColumn('channel_id', 'text', partOf('channels'))
    .addColumn('alert_id', 'text', partOf('alerts'))
    .addPrimaryKeyConstraint('outbox_key', ['alert_id', 'channel_id'])
    .execute();
  await schema
    .createTable('stalls')
    .addColumn('user_id', 'text', owner)
    .addColumn('destination', 'text', required)
    .addColumn('since', 'bigint', required)
    .addColumn('alerted', 'integer', counter)
    .addPrimaryKeyConstraint('stalls_key', ['user_id', 'destination'])
    .execute();
}

async function createFeeds({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('feeds')
    .addColumn('id', 'text', key)
    .addColumn('user_id', 'text', owner)
    .addColumn('name', 'text', required)
    .addColumn('revision', 'integer', counter)
    .addColumn('settings', 'text', required)
    .addColumn('since', 'bigint', required)
    .addColumn('due_at', 'bigint')
    .addColumn('look_at', 'bigint', counter)
    .addColumn('listed_at', 'bigint')
    .addColumn('sightings', 'text')
    .addColumn('problem', 'text')
    .addColumn('paused_until', 'bigint')
    .addColumn('last_arrival_at', 'bigint')
    .addColumn('missed_due_at', 'bigint')
    .addColumn('missing_since', 'bigint')
    .addColumn('escalated', 'integer', counter)
    .addUniqueConstraint('feeds_by_name', ['user_id', 'name'])
    .execute();

  await schema
    .createTable('arrivals')
    .addColumn('feed_id', 'text', partOf('feeds'))
    .addColumn('name', 'text', required)
    .addColumn('stamp', 'text', required)
    .addColumn('size', 'bigint', required)
    .addColumn('at', 'bigint', required)
    .addColumn('due_at', 'bigint')
    .addColumn('late', 'integer', required)
    .addPrimaryKeyConstraint('arrivals_key', ['feed_id', 'name', 'stamp'])
    .execute();

  await schema
    .createTable('deadlines')
    .addColumn('feed_id', 'text', partOf('feeds'))
    .addColumn('due_at', 'bigint', required)
    .addColumn('state', 'text', required)
    .addColumn('met_at', 'bigint')
    .addPrimaryKeyConstraint('deadlines_key', ['feed_id', 'due_at'])
    .execute();
}

async function createSchedules({ schema }: Kysely<unknown>): Promise<void> {
  await schema
    .createTable('schedules')
    .addColumn('id', 'text', key)
    .addColumn('user_id', 'text', owner)
    .addColumn('name', 'text', required)
    .addColumn('settings', 'text', required)
    .addColumn('secrets', 'text', required)
    .addColumn('due_at', 'bigint')
    .addUniqueConstraint('schedules_by_name', ['user_id', 'name'])
    .execute();

  await schema
    .createTable('runs')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('due_at', 'bigint', required)
    .addColumn('state', 'text', required)
    .addColumn('backfill', 'integer', required)
    .addColumn('deadline_at', 'bigint', required)
    .addColumn('look_at', 'bigint')
    .addColumn('sightings', 'text')
    .addColumn('transfer_ids', 'text', required)
    .addColumn('note', 'text')
    .addPrimaryKeyConstraint('runs_key', ['schedule_id', 'due_at'])
    .execute();

  await schema
    .createTable('taken')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('path', 'text', required)
    .addColumn('stamp', 'text', required)
    .addColumn('transfer_id', 'text', required)
    .addPrimaryKeyConstraint('taken_key', ['schedule_id', 'path', 'stamp'])
    .execute();
}

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  await createAlerts(db, dialect);
  await createFeeds(db);
  await createSchedules(db);
  await db.schema.alterTable('users').addColumn('hears_of_done', 'integer', counter).execute();
  await db.schema.alterTable('users').addColumn('summarised_at', 'bigint').execute();
  await db.schema.alterTable('transfers').addColumn('patience', 'text').execute();
  await sql`create index runs_open on runs (look_at) where look_at is not null`.execute(db);
  await sql`create index history_of_failures on history (at) where type = 'failed'`.execute(db);
}
