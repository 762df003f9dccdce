// A queued transfer with a claim token is reserved for a set, so claims must not find it in its lane. The tallies follow
// a change of owner too. PostgreSQL updates them once for each statement, because a set changes many rows at once.

import { type Kysely, sql } from 'kysely';
import type { Dialect } from './columns.ts';

const LANE_INDEX = [
  'drop index transfers_by_lane',
  `create index transfers_by_lane on transfers (owner_id, lane, rank, seq)
   where status = 'queued' and hold is null and mode = 'background' and due_at = 0 and claim_token is null`,
];

const KEY = 'owner_id, status, dismissed';
const ADDING = `on conflict (${KEY}) do update set count = tallies.count + excluded.count`;

const TALLY_TRIGGER: Record<Dialect, string[]> = {
  sqlite: [
    'drop trigger tally_changed',
    `create trigger tally_changed after update of ${KEY} on transfers for each row
     when (old.owner_id, old.status, old.dismissed) != (new.owner_id, new.status, new.dismissed) begin
       update tallies set count = count - 1 where (${KEY}) = (old.owner_id, old.status, old.dismissed);
       insert into tallies values (new.owner_id, new.status, new.dismissed, 1) ${ADDING};
     end`,
  ],
  postgres: [
    'drop function tally_changed cascade',
    `create function tally_changed() returns trigger language plpgsql as $$ begin
       insert into tallies select ${KEY}, sum(change) from (
         select ${KEY}, -1 as change from old_rows union all select ${KEY}, 1 from new_rows
       ) as changes group by ${KEY} having sum(change) != 0 ${ADDING};
       return null;
     end $$`,
    `create trigger tally_changed after update on transfers referencing old table as old_rows new table as new_rows
     for each statement execute function tally_changed()`,
  ],
};

export async function up(db: Kysely<unknown>, dialect: Dialect): Promise<void> {
  for (const statement of [...LANE_INDEX, ...TALLY_TRIGGER[dialect]]) await sql.raw(statement).execute(db);
}
