// Names in settings become ids with foreign keys, and feeds and runs record what an edit must not disturb.
import { createHash, randomUUID } from 'node:crypto';
import { readDuration } from '@towline/shared';
import { type Kysely, sql } from 'kysely';
import { counter, key, owner, partOf, required } from './columns.ts';

type Db = Kysely<unknown>;
type Stored = { id: string; user_id: string; settings: string };

async function run(db: Db, ...statements: string[]): Promise<void> {
  for (const text of statements) await sql.raw(text).execute(db);
}

function addColumns(db: Db, table: string, ...columns: string[]): Promise<void> {
  return run(db, ...columns.map((column) => `alter table ${table} add column ${column}`));
}

async function idsIn(db: Db, table: string): Promise<(userId: string, name: unknown) => string | null> {
  const { rows } = await sql<Stored & { name: string }>`select id, user_id, name from ${sql.table(table)}`.execute(db);
  const ids = new Map(rows.map(({ id, user_id, name }) => [`${user_id} ${name}`, id]));
  return (userId, name) => (name ? (ids.get(`${userId} ${name}`) ?? null) : null);
}

async function changeLedger(db: Db): Promise<void> {
  await db.schema
    .createTable('former_connections')
    .addColumn('id', 'text', key)
    .addColumn('user_id', 'text', owner)
    .addColumn('name', 'text', required)
    .addColumn('heir_id', 'text', (column) => column.references('connections.id'))
    .execute();
  const idOf = await idsIn(db, 'connections');
  const named = sql<{ user_id: string; destination: string }>`select distinct user_id, destination from ledger`;
  for (const { user_id: userId, destination: name } of (await named.execute(db)).rows) {
    const id = idOf(userId, name) ?? randomUUID();
    if (!idOf(userId, name))
      await sql`insert into former_connections values (${id}, ${userId}, ${name}, null)`.execute(db);
    await sql`update ledger set destination = ${id} where user_id = ${userId} and destination = ${name}`.execute(db);
  }
  await run(
    db,
    'alter table ledger rename column destination to connection_id',
    'create index former_connections_by_heir on former_connections (heir_id)',
    `update stalls set destination = coalesce(
       (select id from connections where user_id = stalls.user_id and name = stalls.destination), destination)`,
    'alter table stalls rename column destination to destination_id',
  );
}

async function createFeedTables({ schema }: Db): Promise<void> {
  await schema
    .createTable('feed_channels')
    .addColumn('feed_id', 'text', partOf('feeds'))
    .addColumn('role', 'text', required)
    .addColumn('channel_id', 'text', partOf('channels'))
    .addColumn('position', 'integer', counter)
    .addPrimaryKeyConstraint('feed_channels_key', ['feed_id', 'role', 'channel_id'])
    .execute();
  await schema
    .createTable('sightings')
    .addColumn('feed_id', 'text', partOf('feeds'))
    .addColumn('name', 'text', required)
    .addColumn('stamp', 'text', required)
    .addColumn('since', 'bigint', required)
    .addColumn('arrived_at', 'bigint', required)
    .addPrimaryKeyConstraint('sightings_key', ['feed_id', 'name'])
    .execute();
}

async function changeFeeds(db: Db): Promise<void> {
  await createFeedTables(db);
  await addColumns(
    db,
    'feeds',
    'connection_id text references connections (id)',
    'forward_to_id text references connections (id)',
    'looked_at bigint not null default 0',
    'paused_at bigint not null default 0',
    'counted_from bigint not null default 0',
    'open_deadline_at bigint',
    'is_met integer not null default 0',
    'retiming text',
    'recount integer not null default 0',
  );
  await addColumns(db, 'arrivals', 'forward_id text');
  await addColumns(db, 'deadlines', 'met_by text', 'deadline_at bigint not null default 0');

  const [connectionId, channelId] = [await idsIn(db, 'connections'), await idsIn(db, 'channels')];
  const { rows } = await sql<Stored & { sightings: string | null }>`select * from feeds`.execute(db);
  for (const { id, user_id: userId, settings, sightings } of rows) {
    const { name: _name, connection, forwardTo, channels, escalateTo, ...rest } = JSON.parse(settings);
    await sql`update feeds set settings = ${JSON.stringify({ ...rest, forwardFolder: forwardTo?.folder })},
      connection_id = ${connectionId(userId, connection)}, forward_to_id = ${connectionId(userId, forwardTo?.destination)}
      where id = ${id}`.execute(db);
    // The name of a channel that had been removed stood for nothing, and goes.
    for (const [role, names] of Object.entries<string[]>({ alarm: channels, escalation: escalateTo })) {
      const known = [...new Set(names)].flatMap((name) => channelId(userId, name) ?? []);
      for (const [position, channel] of known.entries())
        await sql`insert into feed_channels values (${id}, ${role}, ${channel}, ${position})`.execute(db);
    }
    await sql`update deadlines set deadline_at = due_at + ${readDuration(rest.grace)} where feed_id = ${id}`.execute(
      db,
    );
    const seen = Object.entries<{ stamp: string; since: number; arrivedAt?: number }>(JSON.parse(sightings ?? '{}'));
    for (const [name, { stamp, since, arrivedAt = since }] of seen)
      await sql`insert into sightings values (${id}, ${name}, ${stamp}, ${since}, ${arrivedAt})`.execute(db);
  }
  await run(
    db,
    `update feeds set looked_at = look_at,
       counted_from = case when last_arrival_at > since then last_arrival_at else since end,
       is_met = coalesce((select case when met_at is null then 0 else 1 end from deadlines
                          where feed_id = feeds.id order by due_at desc limit 1), 0)`,
    // Who has been told of the outages that are open.
    `insert into feed_channels select feeds.id, 'heard', channels.id, 0 from feeds join channels using (user_id)
     where missing_since is not null and (
       channels.id in (select channel_id from feed_channels where feed_id = feeds.id and (role = 'alarm' or escalated = 1))
       or (events like '%"feed.missing"%' and feeds.id not in (select feed_id from feed_channels where role = 'alarm')))`,
    `update alerts set subject_id = (select id from feeds where user_id = alerts.user_id and name = alerts.subject)
     where type like 'feed.%' and id in (select alert_id from outbox)`,
    'alter table feeds drop column sightings',
    'create index feed_channels_by_channel on feed_channels (channel_id)',
    'create index arrivals_by_time on arrivals (feed_id, at)',
    'create index arrivals_by_deadline on arrivals (feed_id, due_at)',
    'create index arrivals_by_forward on arrivals (forward_id) where forward_id is not null',
    'create index deadlines_by_state on deadlines (feed_id, state, due_at)',
  );
}

/** Ties unfinished forwards to their arrivals, which their keys were made from. */
async function linkForwards(db: Db): Promise<void> {
  type Copy = { id: string; user_id: string; idempotency_key: string; source_path: string };
  const { rows: copies } = await sql<Copy>`select id, user_id, idempotency_key, source_path from transfers
    where status != 'done' and source_path is not null and length(idempotency_key) = 64`.execute(db);
  for (const { id, user_id: userId, idempotency_key: key, source_path: path } of copies) {
    const name = path.slice(path.lastIndexOf('/') + 1);
    const { rows } = await sql<{ feed_id: string; stamp: string }>`select feed_id, stamp from arrivals
      where feed_id in (select id from feeds where user_id = ${userId}) and name = ${name}`.execute(db);
    const arrival = rows.find(
      ({ feed_id, stamp }) => createHash('sha256').update(`feed ${feed_id} ${name} ${stamp}`).digest('hex') === key,
    );
    if (!arrival) continue;
    await sql`update arrivals set forward_id = ${id}
      where feed_id = ${arrival.feed_id} and name = ${name} and stamp = ${arrival.stamp}`.execute(db);
    await sql`update transfers set ordered_by = 'feed', outdated = 'changed' where id = ${id}`.execute(db);
  }
}

/** Ties the runs that have not succeeded to their transfers, so that each follows what becomes of those. */
async function linkRuns(db: Db): Promise<void> {
  type Run = { schedule_id: string; due_at: number; transfer_ids: string };
  type Transfer = { status: string; ended_at: number | null; error: string | null; source_path: string | null };
  const { rows: runs } = await sql<Run>`select * from runs where state != 'done' and files > 0`.execute(db);
  for (const { schedule_id: scheduleId, due_at: dueAt, transfer_ids } of runs) {
    for (const id of new Set<string>(JSON.parse(transfer_ids))) {
      const [transfer] = (await sql<Transfer>`select * from transfers where id = ${id}`.execute(db)).rows;
      // One that has been cleared from the history was done only if its file is still recorded as taken.
      const taken = sql<{
        file: string;
      }>`delete from run_files where transfer_id = ${id} and due_at is null returning file`;
      const [{ file = null } = {}] = (await taken.execute(db)).rows;
      const ending = (transfer ? transfer.status === 'done' : file) ? 'done' : 'failed';
      const status = transfer?.ended_at === null ? 'open' : ending;
      await sql`insert into run_files values (${scheduleId}, ${dueAt},
        ${file ?? (transfer?.source_path ? id : String(dueAt))}, ${id}, ${status}, ${transfer?.error ?? null})`.execute(
        db,
      );
      // It may carry settings that have been changed since.
      await sql`update transfers set ordered_by = 'schedule', outdated = ${status === 'done' ? null : 'changed'}
        where id = ${id}`.execute(db);
    }
  }
  await run(
    db,
    `update runs set state = 'fetching', look_at = 0 where state in ('failed', 'nothing') and files > 0 and not exists (
       select 1 from run_files where schedule_id = runs.schedule_id and due_at = runs.due_at and status = 'failed')`,
  );
}

async function changeSchedules(db: Db): Promise<void> {
  await db.schema
    .createTable('run_files')
    .addColumn('schedule_id', 'text', partOf('schedules'))
    .addColumn('due_at', 'bigint')
    .addColumn('file', 'text', required)
    .addColumn('transfer_id', 'text', required)
    .addColumn('status', 'text', required)
    .addColumn('error', 'text')
    .execute();
  await addColumns(
    db,
    'schedules',
    'source_id text references connections (id)',
    'destination_id text references connections (id)',
    'revision integer not null default 0',
    'timed_at bigint not null default 0',
    'unlisted_since bigint',
    'secret_parts text',
    'rewinds integer not null default 0',
  );
  await addColumns(
    db,
    'runs',
    'files integer not null default 0',
    'asked_at bigint not null default 0',
    'ended_at bigint',
    'link_hash text',
  );

  const connectionId = await idsIn(db, 'connections');
  for (const { id, user_id: userId, settings } of (await sql<Stored>`select * from schedules`.execute(db)).rows) {
    const { name: _name, from, destination, ifExists, ...rest } = JSON.parse(settings);
    // Without a destination, ifExists had no effect.
    await sql`update schedules set settings = ${JSON.stringify({ ...rest, ...(destination && { ifExists }) })},
      source_id = ${connectionId(userId, from)}, destination_id = ${connectionId(userId, destination)}
      where id = ${id}`.execute(db);
  }
  await run(
    db,
    'update schedules set timed_at = coalesce((select max(due_at) from runs where schedule_id = schedules.id), 0)',
    // In the list, an id takes 19 characters with its quotes and comma.
    'update runs set asked_at = due_at, files = length(transfer_ids) / 19',
    "insert into run_files select schedule_id, null, path || ' ' || stamp, transfer_id, 'done', null from taken",
    'create index run_files_by_run on run_files (schedule_id, due_at, status)',
    'create index run_files_by_file on run_files (schedule_id, file)',
    'create index run_files_by_transfer on run_files (transfer_id)',
  );
  await linkRuns(db);
  await run(
    db,
    // The runs of schedules that have been disabled or removed end, unless a file has been fetched already.
    `update runs set state = 'cancelled', look_at = null, note = 'The schedule was disabled.'
     where state in ('waiting', 'fetching') and backfill = 0
       and schedule_id in (select id from schedules where settings like '%"enabled":false%')
       and not exists (select 1 from run_files left join transfers on id = transfer_id
         where schedule_id = runs.schedule_id and run_files.due_at = runs.due_at
           and (run_files.status = 'done' or sealed = 1 or commit_intent is not null))`,
    `update transfers set outdated = 'withdrawn' where ended_at is null and id in (
       select transfer_id from run_files join runs using (schedule_id, due_at) where state = 'cancelled')`,
    `update transfers set ordered_by = 'schedule', outdated = 'withdrawn'
     where ended_at is null and patience is not null and ordered_by is null and sealed = 0 and commit_intent is null`,
    'drop table taken',
    'alter table runs drop column transfer_ids',
    'alter table runs drop column deadline_at',
  );
}

export async function up(db: Db): Promise<void> {
  await addColumns(db, 'transfers', 'ordered_by text', 'outdated text');
  await addColumns(db, 'outbox', 'tries integer not null default 0', 'due_at bigint not null default 0');
  await addColumns(db, 'alerts', 'subject_id text');
  await changeLedger(db);
  await changeFeeds(db);
  await linkForwards(db);
  await changeSchedules(db);
  await run(
    db,
    // Until they have been revised. No worker may claim them before that.
    'update transfers set due_at = 253370764800000 where outdated is not null and ended_at is null',
    "create index transfers_outdated on transfers (ordered_by, seq) where outdated is not null and status = 'queued'",
    'create index outbox_by_channel on outbox (channel_id)',
    'create table clock_mark (at bigint not null, jumps text not null, is_behind integer not null)',
    "insert into clock_mark values (0, '[]', 0)",
  );
}
