// One column, `hold`, replaces three flags of a transfer. An error's code gets its own column, so that SQL can test it.
import { type Kysely, sql } from 'kysely';
import type { Dialect } from './columns.ts';

const HOLD = `case
  when restored = 1 and stays_paused = 1 and ended_at is null then 'restore_and_user'
  when restored = 1 then 'restore'
  when ended_at is null then 'user' end`;

const IS_DOWNLOAD = `case
  when business_key is not null and ordered_by is null then 0
  when source_kind = 'link' or (group_id is not null and ordered_by is null) then 1
  else 0 end`;

const IS_NEXT = "status = 'queued' and hold is null and mode = 'background'";

const INDEXES = {
  transfers_in_line: `(owner_id, rank, seq) where ${IS_NEXT}`,
  transfers_next_up: `(owner_id, rank, seq) where ${IS_NEXT} and group_id is null`,
  transfers_by_lane: `(owner_id, lane, rank, seq) where ${IS_NEXT} and due_at = 0`,
  transfers_due: "(due_at, seq) where status = 'queued' and hold is null and due_at != 0",
  transfers_aside: `(owner_id, status, seq)
    where status = 'queued' and (hold is not null or mode = 'immediate') and group_id is null`,
  transfers_restored: "(owner_id, seq) where hold in ('restore', 'restore_and_user') and ended_at is null",
  transfers_to_deliver: `(destination_id, (${IS_DOWNLOAD}), rank, seq)
    where destination_kind = 'connection' and ended_at is null and hold is null and mode = 'background'
      and (due_at = 0 or error is not null)`,
};

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  // PostgreSQL's JSON functions refuse a message that contains a NUL character.
  const code = dialect === 'sqlite' ? "json_extract(error, '$.code')" : `substring(error from '"code":"(\\w+)"')`;
  const statements = [
    ...Object.keys(INDEXES).map((name) => `drop index ${name}`),
    'alter table transfers add column hold text',
    `update transfers set hold = ${HOLD} where paused = 1 or restored = 1`,
    ...['paused', 'restored', 'stays_paused'].map((column) => `alter table transfers drop column ${column}`),
    ...Object.entries(INDEXES).map(([name, definition]) => `create index ${name} on transfers ${definition}`),
    ...['transfers', 'run_files'].flatMap((table) => [
      `alter table ${table} add column error_code text`,
      `update ${table} set error_code = ${code} where error is not null`,
    ]),
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
