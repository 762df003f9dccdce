import { inBatches } from '@towline/shared';
import { type Staging, transferIdOf } from '../core/staging.ts';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import { isUpload, type TransferRow } from '../db/schema.ts';
import type { QueueContext } from '../queue/context.ts';
import { forgetBytes } from '../queue/forget-bytes.ts';
import { stagedNamesOf } from './staged-names.ts';

/**
 * Deletes staged files that no transfer refers to, and those of transfers that ended more than `keepMs` ago. The rows
 * are read after the listing, and a name that a row has given up never comes back, so any node can do this at any time.
 */
export async function sweepStaging(queue: QueueContext, staging: Staging, keepMs: number): Promise<void> {
  // An upload's copy stays for as long as its transfer does.
  const isExpired = (row: TransferRow): boolean =>
    row.ended_at !== null && !isUpload(row) && queue.clock.now() - row.ended_at >= keepMs;

  for (const names of inBatches(await staging.list(), ROWS_PER_STATEMENT)) {
    const owners = queue.database.read.selectFrom('transfers').selectAll().where('id', 'in', names.map(transferIdOf));
    let rows = await owners.execute();
    const expired = rows.filter(isExpired).map(({ id }) => id);
    if (expired.length > 0) rows = await forgetBytes(queue, expired).then(() => owners.execute());
    const inUse = new Set(rows.flatMap(stagedNamesOf));
    for (const name of names) if (!inUse.has(name)) await staging.discard(name);
  }
}
