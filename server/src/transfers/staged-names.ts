import type { Commit } from '../core/destination.ts';
import { stagedNameFor } from '../core/staging.ts';
import { fromJson, type TransferRow } from '../db/schema.ts';

/** The names under which a transfer may have bytes that it still needs. */
export function stagedNamesOf(row: TransferRow): string[] {
  // A delivery's commit is only evidence; its copy is its checkpoint's.
  const state = row.destination_id ? row.checkpoint : (row.commit_intent ?? row.checkpoint);
  const kept = fromJson<Pick<Commit, 'staged' | 'stagedBefore'>>(state);
  return [
    ...(kept ? [kept.staged, ...(kept.stagedBefore ?? [])] : []),
    ...(row.claim_token ? [stagedNameFor(row.id, row.claim_token)] : []),
  ];
}
