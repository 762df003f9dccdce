// Gives downloads to a connection their own lanes, so that they do not wait behind ordered deliveries.
import { type Kysely, sql } from 'kysely';
import type { Dialect } from './columns.ts';

const IS_DOWNLOAD = `case
  when business_key is not null and ordered_by is null then 0
  when source_kind = 'link' or (group_id is not null and ordered_by is null) then 1
  else 0 end`;

const LANE = `case
  when step = 'deliver' and ${IS_DOWNLOAD} = 0 then 'to ' || destination_id
  when step = 'deliver' and bytes > 10485760 then 'download large ' || destination_id
  when step = 'deliver' then 'download small ' || destination_id
  when source_kind = 'connection' then 'from ' || source_id
  when source_kind = 'link' then 'site ' || substr(site, 1, 300)
  else 'own' end`;

const IS_DUE_DELIVERY = `destination_kind = 'connection' and ended_at is null and paused = 0 and mode = 'background'
  and (due_at = 0 or error is not null)`;

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  const lane = dialect === 'sqlite' ? `as (${LANE}) virtual` : `collate "C" generated always as (${LANE}) stored`;
  const statements = [
    'drop index transfers_by_lane',
    'drop index transfers_to_deliver',
    'alter table transfers drop column lane',
    `alter table transfers add column lane text ${lane}`,
    `create index transfers_by_lane on transfers (owner_id, lane, rank, seq)
      where status = 'queued' and paused = 0 and mode = 'background' and due_at = 0`,
    `create index transfers_to_deliver on transfers (destination_id, (${IS_DOWNLOAD}), rank, seq)
      where ${IS_DUE_DELIVERY}`,
  ];
  for (const statement of statements) await sql.raw(statement).execute(db);
}
