import { randomUUID } from 'node:crypto';
import type { Commit } from '../core/destination.ts';
import type { Job } from '../core/job.ts';
import { MiB } from '../core/sizes.ts';
import { stagedNameFor } from '../core/staging.ts';
import { fromJson, type TransferRow, toJson, type UserRow } from '../db/schema.ts';
import type { Transaction } from './context.ts';
import { isHeld } from './held.ts';

type Owner = Pick<UserRow, 'id' | 'name' | 'quota_bytes' | 'hears_of_done'>;

function toJob(row: TransferRow, token: string, user: Owner): Job {
  return {
    id: row.id,
    token,
    user: { id: user.id, name: user.name, hasQuota: user.quota_bytes !== null, hearsOfDone: user.hears_of_done === 1 },
    url: row.url,
    site: row.site,
    sourceId: row.source_id,
    sourcePath: row.source_path,
    secrets: row.secrets,
    allowWebPage: row.allow_web_page === 1,
    destination: row.destination,
    destinationId: row.destination_id,
    ifExists: row.if_exists,
    businessKey: row.business_key,
    resend: row.resend === 1,
    folder: row.folder,
    name: row.requested_name,
    checksums: fromJson(row.checksums) ?? [],
    patience: fromJson(row.patience),
    retries: row.retries,
    furthestBytes: row.furthest_bytes,
    heldForBytes: isHeld(row) ? (row.total_bytes ?? row.furthest_bytes + 4 * MiB) : null,
    checkpoint: fromJson(row.checkpoint),
    commit: fromJson(row.commit_intent),
    speeds: fromJson(row.speeds),
  };
}

/** An interrupted commit's file gets this claim's name, so that an earlier claim has nothing left to publish. */
function renamedFor(row: TransferRow, token: string): string | null {
  const { staged, stagedBefore = [], ...commit } = fromJson(row.commit_intent) as Commit;
  return toJson({ ...commit, staged: stagedNameFor(row.id, token), stagedBefore: [...stagedBefore, staged] });
}

/** Gives a queued row to a worker, under a new worker lease. */
export async function take(transaction: Transaction, row: TransferRow, user: Owner, leaseMs: number): Promise<Job> {
  const token = randomUUID();
  const changes = {
    status: row.commit_intent ? 'committing' : 'running',
    claim_token: token,
    claim_expires_at: transaction.writing.now + leaseMs,
    ...(!row.destination_id && row.commit_intent && { commit_intent: renamedFor(row, token) }),
  } as const;
  const claimed = isHeld(row)
    ? await transaction.update(row, changes)
    : await transaction.update(
        row,
        { ...changes, attempts: row.attempts + 1, error: null },
        { type: row.sealed ? 'delivering' : 'attempt' },
      );
  return toJob(claimed, token, user);
}
