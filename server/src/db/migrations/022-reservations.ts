// A queued transfer with a claim token is reserved for a set, so claims must not find it in its lane.

import { type Kysely, sql } from 'kysely';

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`drop index transfers_by_lane`.execute(db);
  await sql`create index transfers_by_lane on transfers (owner_id, lane, rank, seq)
    where status = 'queued' and hold is null and mode = 'background' and due_at = 0 and claim_token is null`.execute(
    db,
  );
}
