// Runs record what their listings missed. Schedules count interrupted listings, and remember the dates in an index
// and the hashes in a repository.
import { type Kysely, sql } from 'kysely';
import { counter, partOf, required } from './columns.ts';

export async function up(db: Kysely<unknown>): Promise<void> {
  await db.schema
    .createTable('index_dates')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('file', 'text', required)
    .addColumn('date', 'bigint', required)
    .addColumn('shift', 'bigint', counter)
    .addColumn('version', 'integer', counter)
    .addColumn('saved_version', 'integer', counter)
    .addPrimaryKeyConstraint('index_dates_key', ['schedule_id', 'file'])
    .execute();
  await db.schema
    .createTable('listed_keys')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('path', 'text', required)
    .addColumn('file', 'text', required)
    .addColumn('version', 'integer', counter)
    .addColumn('replaced', 'integer', counter)
    .addPrimaryKeyConstraint('listed_keys_key', ['schedule_id', 'path', 'file'])
    .execute();
  const statements = [
    'alter table runs add column problem text',
    'alter table runs add column left_out text',
    'alter table schedules add column list_starts integer not null default 0',
    'alter table schedules add column list_started_at bigint not null default 0',
    'alter table schedules add column listed_before_upgrade bigint',
    'alter table schedules add column acceptable_problem text',
    'alter table schedules add column accepted_problem text',
    'alter table schedules add column choice_applied_at bigint',
    `update schedules set listed_before_upgrade = coalesce(
        (select max(asked_at) from runs where schedule_id = schedules.id and (state = 'unchanged' or files > 0)),
        timed_at)
      where followed is not null`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
