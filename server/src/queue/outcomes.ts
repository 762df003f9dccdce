// The writes that an attempt makes to its transfer: checkpoints, the commit and the outcome. Each write checks the
// claim.

import { posix } from 'node:path';
import { compileOnce } from '../db/compile-once.ts';
import { isClaimedBy } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import { connectionName } from '../db/resource-names.ts';
import type { TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { stepColumns } from '../db/transfer-row.ts';
import {
  bytesIn,
  type Checkpoint,
  type Job,
  type Outcome,
  type PartialResult,
  sourceConnectionOf,
} from '../model/job.ts';
import { stampOf } from '../model/remote-path.ts';
import { isReserved, type TransferEvent } from '../model/transition.ts';
import { rowsHeldBy, startEventsOf } from './claim-rows.ts';
import { fetchKeyOf } from './earlier-fetch.ts';
import { scheduleMoveToBackground } from './group-actions.ts';
import { writeLedger } from './ledger.ts';
import { addUsedBytes } from './reserve-bytes.ts';
import { type QueueContext, type RowChanges, type RowEvents, type Transaction, transact } from './transaction.ts';
import { raiseFailureAlert, raiseSuccessAlerts } from './transfer-alerts.ts';

const updateClaimed = compileOnce((sql, { id, token, ...changes }: RowChanges & Pick<Job, 'id' | 'token'>) =>
  sql.updateTable('transfers').set(changes).where(isClaimedBy({ id, token })),
);

/** Records the bytes that would survive a crash. This is not a change of status, so it is not announced. */
export async function saveCheckpoint({ database }: QueueContext, job: Job, checkpoint: Checkpoint): Promise<boolean> {
  const { file, ranges } = checkpoint;
  const name = job.name ?? file.name;
  const { numAffectedRows } = await database.write((sql) =>
    updateClaimed(sql, {
      id: job.id,
      token: job.token,
      checkpoint: toJson(checkpoint),
      bytes: bytesIn(ranges),
      total_bytes: file.size,
      name,
      search_text: searchTextOf({ url: job.label, folder: job.folder, name }),
    }),
  );
  return Boolean(numAffectedRows);
}

/** An interrupted immediate transfer continues in the background, so the rest of its group must follow. */
export async function freeGroupFromTab(transaction: Transaction, row: TransferRow): Promise<void> {
  if (row.group_id && row.mode === 'immediate' && !row.cancel_reason && !isReserved(row))
    await scheduleMoveToBackground(transaction, row.group_id);
}

type Done = Extract<Outcome, { kind: 'done' }>;

function partialResultColumns(
  row: TransferRow,
  { checkpoint, commit, file, receivedBytes, speeds }: PartialResult,
): RowChanges {
  const bytes = commit?.size ?? bytesIn(checkpoint?.ranges ?? []);
  return {
    ...stepColumns(row.destination_kind, checkpoint, commit),
    bytes,
    reserved_bytes: bytes,
    staged_outside: posix.isAbsolute(commit?.staged ?? checkpoint?.staged ?? '') ? 1 : 0,
    speeds: toJson(speeds),
    furthest_bytes: Math.max(row.furthest_bytes, receivedBytes),
    ...(file && { name: row.requested_name ?? file.name, total_bytes: file.size }),
  };
}

async function recordConnectionSuccess(
  { sql, now }: Transaction,
  job: Job,
  { commit, delivery, usedHandle }: Done,
): Promise<void> {
  const hasDelivered = job.destination.kind === 'connection' && delivery !== 'sent_before';
  const used = [sourceConnectionOf(job.source), hasDelivered ? job.destination.id : null].filter((id) => id !== null);
  if (used.length > 0)
    await sql.updateTable('connections').set({ last_success_at: now }).where('id', 'in', used).execute();
  if (!hasDelivered) return;
  await writeLedger(sql, job, commit, now);
  if (usedHandle)
    await sql.deleteFrom('leftovers').where('transfer_id', '=', job.id).where('handle', '=', usedHandle).execute();
}

/**
 * The source is deleted or moved only if this transfer made the copy. A copy that already existed may be the source
 * file itself, reached by another path.
 */
async function queueSourceAction(
  sql: Sql,
  { id, source, options, senderId }: Job,
  { commit, delivery }: Done,
): Promise<void> {
  const connection_id = sourceConnectionOf(source);
  if (!options.afterFetch || source.kind !== 'file' || !connection_id || (delivery ?? 'sent') !== 'sent') return;
  if ((await connectionName(sql, connection_id)) === null) return;
  const stamp = stampOf({ size: commit.size, version: commit.version?.version ?? '' });
  const { moveTo: move_to } = options.afterFetch;
  await sql
    .insertInto('source_actions')
    .values({
      transfer_id: id,
      connection_id,
      user_id: senderId,
      path: source.path,
      stamp,
      sha256: commit.sha256,
      move_to,
    })
    .execute();
}

function doneColumns(row: TransferRow, job: Job, outcome: Done): RowChanges {
  const { commit, delivery, speeds } = outcome;
  const { path, sha256, size, verified } = commit;
  const isHome = row.destination_kind === 'home';
  return {
    path,
    sha256,
    bytes: size,
    total_bytes: size,
    ...(job.isRepeatable && { fetch_key: fetchKeyOf(job), file_version: toJson(commit.version) }),
    // Keep these out of the overview, because a schedule may find its file unchanged every minute.
    ...(isHome && delivery && row.ordered_by && { dismissed: 1 as const }),
    ...(row.folder !== job.folder && { search_text: searchTextOf({ ...row, name: posix.basename(path) }) }),
    file_stamp: commit.stamp ?? null,
    web_url: outcome.webUrl ?? null,
    delivery,
    name: posix.basename(path),
    verified: verified ? 1 : 0,
    length_confirmed: commit.isEndInDoubt ? 0 : 1,
    speeds: toJson(speeds),
    checkpoint: null,
    commit_intent: null,
    reserved_bytes: 0,
    secrets: null,
  };
}

function eventsFor(row: TransferRow, job: Job, outcome: Outcome): RowEvents {
  const after = (event: TransferEvent, changes: RowChanges): RowEvents => ({
    row,
    events: [...startEventsOf(row, job), event],
    changes,
  });
  if (outcome.kind === 'done') return after({ type: 'finish' }, doneColumns(row, job, outcome));
  const kept = partialResultColumns(row, outcome.partial);
  switch (outcome.kind) {
    case 'interrupted': {
      // A reserved transfer returns as if it had never started. Its size is kept, because the file may be too large for
      // a set.
      const changes = isReserved(row) ? { total_bytes: outcome.partial.file?.size ?? row.total_bytes } : kept;
      return { row, events: [{ type: 'interrupt', cause: 'shutdown' }], changes };
    }
    case 'staged':
      return after({ type: 'queue_delivery' }, kept);
    case 'failed':
      // The user replaced the headers during the attempt, so the failure says nothing about the new headers.
      if (row.secrets !== job.secrets)
        return after({ type: 'retry_later', failure: outcome.failure, delayMs: 0, retries: row.retries }, kept);
      return after({ type: 'fail', failure: outcome.failure }, kept);
    case 'waiting':
      return after({ ...outcome, type: 'retry_later' }, kept);
  }
}

/** Records the outcomes of attempts. Nothing changes for a job that has lost its claim, and its result is false. */
export function finishMany(context: QueueContext, outcomes: [Job, Outcome][]): Promise<boolean[]> {
  return transact(context, async (transaction) => {
    const { sql } = transaction;
    const rows = await rowsHeldBy(
      transaction,
      outcomes.map(([job]) => job),
    );
    const held = outcomes.flatMap(([job, outcome], index) => (rows[index] ? { row: rows[index], job, outcome } : []));
    for (const { row, outcome } of held) if (outcome.kind === 'interrupted') await freeGroupFromTab(transaction, row);
    const ended = await transaction.applyMany(held.map(({ row, job, outcome }) => eventsFor(row, job, outcome)));

    const addedBytesByUser = new Map<string, number>();
    for (const [index, { job, outcome }] of held.entries()) {
      const row = ended[index] as TransferRow;
      if (outcome.kind === 'failed' && row.status === 'failed')
        await raiseFailureAlert(transaction, row, outcome.failure);
      if (outcome.kind !== 'done') continue;
      await recordConnectionSuccess(transaction, job, outcome);
      await queueSourceAction(sql, job, outcome);
      if (job.owner.wantsDoneAlerts || row.sender_id !== row.owner_id) await raiseSuccessAlerts(transaction, row);
      if (row.destination_kind !== 'home' || outcome.delivery) continue;
      const { size, replacedBytes = 0 } = outcome.commit;
      addedBytesByUser.set(row.destination_id, (addedBytesByUser.get(row.destination_id) ?? 0) + size - replacedBytes);
    }
    for (const [id, size] of addedBytesByUser) await addUsedBytes(sql, { id, size });
    return rows.map((row) => row !== undefined);
  });
}
