import { randomUUID } from 'node:crypto';
import { folderOf, speedsSchema } from '@towline/shared';
import { fromJson, toJson } from '../db/json.ts';
import type { TransferRow, UserRow } from '../db/schema.ts';
import { checkpointOf, checksumsOf, commitOf, destinationOf, optionsOf, sourceOf } from '../db/transfer-row.ts';
import { MiB } from '../lib/bytes.ts';
import { type Commit, type Job, pollUntilSchema, withFolder } from '../model/job.ts';
import { stagedNameFor } from '../model/staging.ts';
import type { Transaction } from './transaction.ts';

export type Owner = Pick<UserRow, 'id' | 'name' | 'quota_bytes' | 'hears_of_done'>;

function toJob(row: TransferRow, token: string, user: Owner): Job {
  const [options, checkpoint, commit] = [optionsOf(row), checkpointOf(row), commitOf(row)];
  return {
    id: row.id,
    token,
    owner: {
      id: user.id,
      name: user.name,
      hasQuota: user.quota_bytes !== null,
      wantsDoneAlerts: user.hears_of_done === 1,
    },
    senderId: row.sender_id,
    createdAt: row.created_at,
    step: row.step,
    source: sourceOf(row),
    label: row.url,
    secrets: row.secrets,
    destination: destinationOf(row),
    ifExists: row.if_exists,
    isRepeatable:
      row.group_id !== null || options.isListed || (row.ordered_by === 'schedule' && row.source_kind === 'link'),
    options,
    businessKey: row.business_key,
    resend: row.resend === 1,
    folder: row.folder,
    name: row.requested_name,
    checksums: checksumsOf(row),
    pollUntil: fromJson(row.poll_until, pollUntilSchema),
    retries: row.retries,
    furthestBytes: row.furthest_bytes,
    requiredSpaceBytes: row.error_code === 'disk_full' ? (row.total_bytes ?? row.furthest_bytes + 4 * MiB) : null,
    // The folder may have been renamed in Files while the transfer waited.
    checkpoint: checkpoint?.copy ? { ...checkpoint, copy: withFolder(checkpoint.copy, row.folder) } : checkpoint,
    commit: commit && row.step === 'publish' ? withFolder(commit, row.folder) : commit,
    speeds: fromJson(row.speeds, speedsSchema),
  };
}

/** Gives an interrupted commit's staged file this claim's name, so that an earlier claim can no longer publish it. */
function commitWithNewStagedName(row: TransferRow, token: string): string | null {
  const { staged, stagedBefore = [], ...commit } = commitOf(row) as Commit;
  return toJson({
    ...commit,
    staged: stagedNameFor(row.id, token, folderOf(staged)),
    stagedBefore: [...stagedBefore, staged],
  });
}

/** Claims a queued row for a worker, under a new lease. */
export async function claimRow(transaction: Transaction, row: TransferRow, user: Owner, leaseMs: number): Promise<Job> {
  const token = randomUUID();
  const claimed = await transaction.apply(
    row,
    { type: 'claim', token, expiresAt: transaction.writing.now + leaseMs },
    row.step === 'publish' ? { commit_intent: commitWithNewStagedName(row, token) } : {},
  );
  if (claimed === row) throw new Error(`Transfer ${row.id} cannot be claimed while it is ${row.status}.`);
  return toJob(claimed, token, user);
}
