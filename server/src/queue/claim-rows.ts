import { randomUUID } from 'node:crypto';
import { folderOf, speedsSchema } from '@towline/shared';
import { fromJson, toJson } from '../db/json.ts';
import type { TransferRow, UserRow } from '../db/schema.ts';
import { checkpointOf, checksumsOf, commitOf, destinationOf, optionsOf, sourceOf } from '../db/transfer-row.ts';
import { MiB } from '../lib/bytes.ts';
import { type Commit, type Job, pollUntilSchema, withFolder } from '../model/job.ts';
import { stagedNameFor } from '../model/staging.ts';
import { isReserved, type TransferEvent } from '../model/transition.ts';
import { type ConcurrencyLimits, Occupancy } from './occupancy.ts';
import { findTransfers, type QueueContext, type RowEvents, type Transaction, transact } from './transaction.ts';

export type Owner = Pick<UserRow, 'id' | 'name' | 'quota_bytes' | 'hears_of_done' | 'suspended'>;

export function expectedBytesOf(row: TransferRow): number | null {
  return row.total_bytes ?? row.listed_bytes;
}

function toJob(row: TransferRow, user: Owner, claimedAt: number): Job {
  const [options, checkpoint, commit] = [optionsOf(row), checkpointOf(row), commitOf(row)];
  return {
    id: row.id,
    token: row.claim_token as string,
    owner: {
      id: user.id,
      name: user.name,
      hasQuota: user.quota_bytes !== null,
      wantsDoneAlerts: user.hears_of_done === 1,
      isSuspended: user.suspended === 1,
    },
    senderId: row.sender_id,
    createdAt: row.created_at,
    claimedAt,
    step: row.step,
    source: sourceOf(row),
    label: row.url,
    secrets: row.secrets,
    destination: destinationOf(row),
    ifExists: row.if_exists,
    isRepeatable:
      row.group_id !== null || options.isListed || (row.ordered_by === 'schedule' && row.source_kind === 'link'),
    isScheduled: row.ordered_by === 'schedule',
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
    expectedBytes: expectedBytesOf(row),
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

/** Claims queued rows for a worker, each under a new lease. */
export async function claimMany(
  transaction: Transaction,
  all: { row: TransferRow; owner: Owner }[],
  leaseMs: number,
): Promise<Job[]> {
  const expiresAt = transaction.writing.now + leaseMs;
  const claimed = await transaction.applyMany(
    all.map(({ row }): RowEvents => {
      const token = randomUUID();
      const changes = row.step === 'publish' ? { commit_intent: commitWithNewStagedName(row, token) } : {};
      return { row, events: [{ type: 'claim', token, expiresAt }], changes };
    }),
  );
  return all.map(({ row, owner }, index) => {
    if (claimed[index] === row) throw new Error(`Transfer ${row.id} cannot be claimed while it is ${row.status}.`);
    return toJob(claimed[index] as TransferRow, owner, transaction.now);
  });
}

/** Reserves ready rows for a set. The change is not announced, because the rows are still shown as waiting. */
export async function reserveMany(
  transaction: Transaction,
  rows: TransferRow[],
  owner: Owner,
  leaseMs: number,
): Promise<Job[]> {
  const expiresAt = transaction.writing.now + leaseMs;
  const reserved = await transaction.applyMany(
    rows.map((row) => ({ row, events: [{ type: 'reserve', token: randomUUID(), expiresAt }] })),
    { announced: false },
  );
  return reserved.map((row) => toJob(row, owner, transaction.now));
}

/** Returns the jobs' rows in order. A row is undefined if its job has lost the claim. */
export async function rowsHeldBy({ sql }: Transaction, jobs: Job[]): Promise<(TransferRow | undefined)[]> {
  const rows = await findTransfers(
    sql,
    jobs.map(({ id }) => id),
  );
  return jobs.map(({ id, token }) => (rows.get(id)?.claim_token === token ? rows.get(id) : undefined));
}

/** The start of a reserved transfer is recorded late, together with the next change that its attempt makes. */
export function startEventsOf(row: TransferRow, { token, claimedAt }: Job): TransferEvent[] {
  if (!isReserved(row)) return [];
  const claim = { type: 'claim', token, expiresAt: row.claim_expires_at as number, at: claimedAt } as const;
  return row.status === 'prepared' ? [{ type: 'start' }, claim] : [claim];
}

/** A delivery starts only if a claim could start it now, which keeps its connection's order and limit. */
export function start(context: QueueContext, limits: ConcurrencyLimits, job: Job): Promise<boolean> {
  return transact(context, async (transaction) => {
    const [row] = await rowsHeldBy(transaction, [job]);
    if (!row || !isReserved(row)) return row !== undefined;
    if (row.step === 'deliver' && (await (await Occupancy.read(transaction.sql, limits)).connectionObstacle(row)))
      return false;
    await transaction.applyMany([{ row, events: startEventsOf(row, job) }]);
    return true;
  });
}
