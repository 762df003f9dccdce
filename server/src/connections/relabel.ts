import { sql as raw } from 'kysely';
import type { Database } from '../db/database.ts';
import { connectionName } from '../db/resource-names.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { fileUrl } from '../model/remote-path.ts';

const ROWS_PER_BATCH = 500;

/**
 * Updates the connection name that a renamed connection's transfers display, newest transfer first. The stored name is
 * used only for display.
 */
export async function relabelTransfers(
  database: Database,
  { id, owner_id }: Pick<ConnectionRow, 'id' | 'owner_id'>,
): Promise<void> {
  const members = await database.read
    .selectFrom('memberships')
    .select('user_id')
    .where('team_id', '=', owner_id)
    .execute();
  for (const ownerId of [owner_id, ...members.map(({ user_id }) => user_id)])
    await relabelForOwner(database, ownerId, id);
}

async function relabelForOwner(database: Database, ownerId: string, id: string): Promise<void> {
  const ownerTransfers = database.read.selectFrom('transfers').where('owner_id', '=', ownerId).orderBy('seq', 'desc');
  for (let below: number | undefined = Number.MAX_SAFE_INTEGER; below !== undefined; ) {
    await yieldIfBusy();
    const batch: { seq: number; source_id: string | null; destination_id: string | null }[] = await ownerTransfers
      .select(['seq', 'source_id', 'destination_id'])
      .where('seq', '<', below)
      .limit(ROWS_PER_BATCH)
      .execute();
    below = batch.at(-1)?.seq;
    const seqs = batch.flatMap((row) => ([row.source_id, row.destination_id].includes(id) ? row.seq : []));
    if (seqs.length === 0) continue;
    await database.write(async (sql) => {
      // Read the name again, because the connection may have been renamed once more.
      const name = await connectionName(sql, id);
      if (name === null) return;
      const transfers = sql.updateTable('transfers').set({ revision: raw`revision + 1` });
      await transfers.set({ destination: name }).where('seq', 'in', seqs).where('destination_id', '=', id).execute();
      const fetched = sql
        .selectFrom('transfers')
        .select(['seq', 'name', 'folder', 'source_path'])
        .where('seq', 'in', seqs);
      for (const row of await fetched.where('source_id', '=', id).execute()) {
        const url = fileUrl(name, row.source_path ?? '');
        await transfers
          .set({ url, search_text: searchTextOf({ ...row, url }) })
          .where('seq', '=', row.seq)
          .execute();
      }
    });
  }
}
