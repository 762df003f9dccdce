import { type Kysely, sql } from 'kysely';
import { counter, type Dialect, partOf, required } from './columns.ts';

const STATEMENTS = [
  'create index alerts_by_subject on alerts (subject_id, seq) where subject_id is not null',
  "insert into outage_channels select feed_id, channel_id from feed_channels where role = 'heard'",
  "delete from feed_channels where role = 'heard'",
  // A hand-over used to leave a channel with only the events of schedules, and recorded the move in the audit trail.
  `update channels set inherited = 1
   where replace(replace(replace(events, '"schedule.nothing"', ''), '"schedule.failed"', ''), ',', '') = '[]'
   and exists (
     select 1 from audit as moved, audit as removed, users as heir
     where moved.kind = 'channel' and moved.action = 'moved' and removed.kind = 'user' and removed.action = 'removed'
     and heir.id = channels.owner_id
     and (moved.subject = channels.name or exists (
       select 1 from audit as renamed where renamed.kind = 'channel' and renamed.subject = channels.name
       and renamed.detail like '%name: "' || moved.subject || '" to %'))
     and (moved.detail = 'From ' || removed.subject || ' to ' || heir.name || '.'
       or (moved.team_id = heir.id and moved.detail like 'From ' || removed.subject || ' to the team %')))`,
  `insert into fallback_channels
   select things.id, channels.id from channels join (
     select id, owner_id from schedules
     union select source_id, owner_id from schedules where source_id is not null
     union select destination_id, owner_id from schedules where destination_id is not null
   ) as things on things.owner_id = channels.owner_id
   where inherited = 1 and events != '[]'`,
  "update channels set events = '[]' where inherited = 1",
];

export async function up(db: Kysely<unknown>, _dialect: Dialect): Promise<void> {
  await db.schema.alterTable('channels').addColumn('inherited', 'integer', counter).execute();
  for (const table of ['outage_channels', 'fallback_channels'])
    await db.schema
      .createTable(table)
      .addColumn('subject_id', 'text', required)
      .addColumn('channel_id', 'text', partOf('channels'))
      .addPrimaryKeyConstraint(`${table}_key`, ['subject_id', 'channel_id'])
      .execute();
  for (const text of STATEMENTS) await sql.raw(text).execute(db);
}
