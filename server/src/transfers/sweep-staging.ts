import { basename } from 'node:path';
import { inBatches } from '@towline/shared';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import { checkpointOf, commitOf } from '../db/transfer-row.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { type Staging, stagedNameFor, transferIdOf } from '../model/staging.ts';
import { discardKeptBytes } from '../queue/actions.ts';
import { findTransfers, type QueueContext } from '../queue/transaction.ts';

/** Returns the staged names under which a transfer may have bytes that it still needs. */
export function stagedNamesOf(row: TransferRow): string[] {
  // A delivery's commit is only a record of the attempt. Its staged copy is named in the checkpoint.
  const commit = row.step === 'publish' ? commitOf(row) : null;
  const kept = commit ? [commit.staged, ...(commit.stagedBefore ?? [])] : (checkpointOf(row)?.staged ?? []);
  return [kept, row.claim_token ? stagedNameFor(row.id, row.claim_token) : []].flat();
}

async function transfersOf(sql: Sql, names: string[]): Promise<TransferRow[]> {
  return [...(await findTransfers(sql, names.map(transferIdOf))).values()];
}

function unusedBy(rows: TransferRow[], names: string[]): string[] {
  // Compare base names, because a row does not record the folder in which its running claim stages.
  const inUse = new Set(rows.flatMap(stagedNamesOf).map((name) => basename(name)));
  return names.filter((name) => !inUse.has(basename(name)));
}

/** Returns the staged files among `names` that no transfer refers to. List the files before calling this. */
export async function unusedAmong(sql: Sql, names: string[]): Promise<string[]> {
  const unused: string[] = [];
  for (const batch of inBatches(names, ROWS_PER_STATEMENT))
    unused.push(...unusedBy(await transfersOf(sql, batch), batch));
  return unused;
}

/**
 * Deletes staged files that no transfer refers to, and the files of transfers that ended more than `keepMs` ago. Any
 * node can run this at any time, because the rows are read after the files are listed, and a row never reuses a name.
 */
export async function sweepStaging(queue: QueueContext, staging: Staging, keepMs: number): Promise<void> {
  // An upload's staged copy is kept for as long as its transfer exists.
  const isExpired = (row: TransferRow): boolean =>
    row.ended_at !== null && row.source_kind !== 'upload' && queue.clock.now() - row.ended_at >= keepMs;

  const slice = new TimeSlice();
  for (const names of inBatches(await staging.list(), ROWS_PER_STATEMENT)) {
    await slice.next();
    let rows = await transfersOf(queue.database.read, names);
    const expired = rows.filter(isExpired).map(({ id }) => id);
    if (expired.length > 0)
      rows = await discardKeptBytes(queue, expired).then(() => transfersOf(queue.database.read, names));
    for (const name of unusedBy(rows, names)) await staging.discard(name);
  }
}
