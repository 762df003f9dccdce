// The actions that users and viewers' leases apply to transfers. An action leaves a transfer unchanged if it does not
// apply to it.

import { type CancelReason, type IfExists, Problem } from '@towline/shared';
import { type DeleteQueryBuilder, type DeleteResult, sql as raw } from 'kysely';
import { z } from 'zod';
import { compileOnce } from '../db/compile-once.ts';
import { isOpenImmediate } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { commitOf, optionsOf, stepColumns } from '../db/transfer-row.ts';
import { canRetry, isPaused, NO_BYTES, type TransferEvent } from '../model/transition.ts';
import { applyToEach, changeEach, type QueueContext, type RowChanges, type Transaction } from './transaction.ts';

/**
 * Counts a sender's started immediate transfers, except those of an immediate group, which has a limit of its own. The
 * query also filters by owner, because the index is by owner.
 */
const countStartedImmediate = compileOnce((sql, { senderId }: { senderId: string }) =>
  sql
    .selectFrom('transfers')
    .select(({ fn }) => fn.countAll<number>().as('begun'))
    .where(isOpenImmediate)
    .where(raw<boolean>`status in ('queued', 'running', 'committing')`)
    .where(
      'owner_id',
      'in',
      raw<string>`(select id from users where id = ${senderId} union all select team_id from memberships where user_id = ${senderId})`,
    )
    .where('sender_id', '=', senderId)
    .where(raw<boolean>`not exists (select 1 from groups where groups.id = group_id and groups.mode = 'immediate')`),
);

/** Queues a prepared transfer for the worker. Throws if its sender already runs `maxImmediate` immediate transfers. */
export async function startImmediate(context: QueueContext, id: string, maxImmediate: number): Promise<void> {
  await changeEach(context, [id], async (transaction, row) => {
    if (row.status !== 'prepared') return row;
    const startedCount =
      (await countStartedImmediate(transaction.sql, { senderId: row.sender_id })).rows[0]?.begun ?? 0;
    if (startedCount >= maxImmediate) {
      throw new Problem(
        'too_many_immediate',
        `You already have ${maxImmediate} immediate downloads running. Queue this download, or wait for another to finish.`,
      );
    }
    return transaction.apply(row, { type: 'start' });
  });
}

/** A user's cancel of a transfer that has already stopped gives up the bytes that were kept for a retry. */
export function cancelRow(transaction: Transaction, row: TransferRow, reason: CancelReason): Promise<TransferRow> {
  return canRetry(row) && reason === 'user' && row.bytes > 0
    ? transaction.update(row, NO_BYTES)
    : transaction.apply(row, { type: 'cancel', reason });
}

export function cancel(context: QueueContext, ids: readonly string[], reason: CancelReason): Promise<TransferRow[]> {
  // The transfer may have been moved to the background since its lease was last checked.
  const isExempt = (row: TransferRow): boolean =>
    reason !== 'user' && (row.mode !== 'immediate' || !!row.cancel_reason);
  return changeEach(context, ids, (transaction, row) => (isExempt(row) ? row : cancelRow(transaction, row, reason)));
}

export function pause(context: QueueContext, ids: readonly string[]): Promise<TransferRow[]> {
  return applyToEach(context, ids, { type: 'pause' });
}

/** Lets paused or waiting transfers continue at `dueAt`. With 0, a paused transfer keeps its start time. */
export function resume(context: QueueContext, ids: readonly string[], dueAt: number): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) => {
    if (dueAt > transaction.now && row.status !== 'prepared' && row.status !== 'queued' && !isPaused(row))
      throw new Problem(
        'wrong_state',
        `A start time can be set only for a waiting or paused transfer. The status of this transfer is ${row.status}.`,
      );
    const startTime = dueAt > 0 ? { options: toJson({ ...optionsOf(row), startAt: dueAt }) } : {};
    return transaction.apply(row, { type: 'resume', dueAt }, startTime);
  });
}

/**
 * A file from a listing with dates may have changed since it was listed, so a retry accepts the file's current size.
 */
function withoutOutdatedSize(row: TransferRow): RowChanges | false {
  if (row.error_code !== 'size_mismatch') return false;
  const { exactSize: _exact, minSize: _min, ...options } = optionsOf(row);
  return options.date !== undefined && { options: toJson(options) };
}

type RetryOptions = Omit<Extract<TransferEvent, { type: 'retry' }>, 'type'>;

/** Queues a failed or cancelled transfer again, with all of its retries. `request` replaces parts of the original request. */
export function requeue(
  transaction: Transaction,
  row: TransferRow,
  request: RowChanges = {},
  options: RetryOptions = {},
): Promise<TransferRow> {
  // The sender may have had no right to the connection before, so the transfer's owner is determined again.
  const { destination_kind, destination_id, owner_id, sender_id } = row;
  const destinationColumns = destination_kind === 'connection' &&
    owner_id === sender_id && { destination_kind, destination_id };
  const wanted = {
    ...destinationColumns,
    ...request,
    ...withoutOutdatedSize({ ...row, options: request.options ?? row.options }),
  };
  return transaction.apply(row, { type: 'retry', ...options }, { ...wanted, furthest_bytes: row.bytes, dismissed: 0 });
}

/**
 * Returns the changes for a retry that chooses what to do if the name is taken. Replacing the file then requires this
 * user's right, not the sender's.
 */
export function ifExistsChanges(row: TransferRow, ifExists: IfExists, userId: string | undefined): RowChanges {
  return { if_exists: ifExists, options: toJson({ ...optionsOf(row), replacedBy: userId }) };
}

export function retry(
  context: QueueContext,
  ids: readonly string[],
  request: RowChanges = {},
  options: RetryOptions = {},
): Promise<TransferRow[]> {
  return changeEach(context, ids, async (transaction, row) => {
    if (!canRetry(row)) return row;
    if (request.resend) await transaction.auditLedgerOverride(row);
    return requeue(transaction, row, request, options);
  });
}

export const backgroundReasonSchema = z.enum(['user', 'tab_frozen', 'lease_lost', 'restart']);
export type BackgroundReason = z.infer<typeof backgroundReasonSchema>;

/** Frees immediate transfers from the viewer's lease. A running transfer continues undisturbed. */
export function moveToBackground(
  context: QueueContext,
  ids: readonly string[],
  reason: BackgroundReason,
): Promise<TransferRow[]> {
  return applyToEach(context, ids, { type: 'background', reason });
}

/** Each move gets a lower rank than all earlier moves, so the transfer that was moved last runs first. */
export async function moveToFront(context: QueueContext, id: string): Promise<void> {
  await changeEach(context, [id], async (transaction, row) => {
    if (row.status === 'prepared')
      throw new Problem('wrong_state', 'This transfer is not in the queue. Move it to the background first.');
    if (row.status !== 'queued') return row;
    const { lowest } = await transaction.sql
      .selectFrom('transfers')
      .select(({ fn }) => fn.min<number>('rank').as('lowest'))
      .where('owner_id', '=', row.owner_id)
      .where('status', '=', 'queued')
      .executeTakeFirstOrThrow();
    return transaction.update(row, { rank: lowest - 1 });
  });
}

/**
 * Discards the bytes that were kept for a retry, unless the transfer has been retried in the meantime. A delivery that
 * may have been published keeps its commit, or a retry would send the file again without checking.
 */
export function discardKeptBytes(context: QueueContext, ids: readonly string[]): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) =>
    canRetry(row)
      ? transaction.update(row, {
          ...NO_BYTES,
          ...(row.step === 'deliver' && stepColumns('connection', null, commitOf(row))),
        })
      : row,
  );
}

/** Removes ended transfers from the overview. */
export async function dismiss({ database }: QueueContext, ids: readonly string[]): Promise<void> {
  await database.write((sql) =>
    sql
      .updateTable('transfers')
      .set({ dismissed: 1 })
      .where('id', 'in', ids)
      .where('ended_at', 'is not', null)
      .execute(),
  );
}

/** Returns a query that deletes the ended groups which have no transfers left. */
export function deleteEmptyGroups(sql: Sql): DeleteQueryBuilder<Schema, 'groups', DeleteResult> {
  const members = raw`(select seq from transfers where group_id = "groups".id order by status, seq limit 1)`;
  return sql.deleteFrom('groups').where('ended_at', 'is not', null).where(members, 'is', null);
}

/**
 * Deletes ended transfers with their history, and deletes a group with its last transfer. The staging sweep later
 * removes any bytes that they kept.
 */
export function deleteEndedTransfers({ database }: QueueContext, ids: readonly string[]): Promise<void> {
  return database.write(async (sql) => {
    const ended = sql.deleteFrom('transfers').where('id', 'in', ids).where('ended_at', 'is not', null);
    const groupIds = new Set((await ended.returning('group_id').execute()).flatMap(({ group_id }) => group_id ?? []));
    if (groupIds.size > 0)
      await deleteEmptyGroups(sql)
        .where('id', 'in', [...groupIds])
        .execute();
  });
}

/** Deletes an upload whose bytes never arrived, whatever its status. */
export async function deleteUpload({ database }: QueueContext, id: string): Promise<void> {
  await database.write((sql) => sql.deleteFrom('transfers').where('id', '=', id).execute());
}

/** Replaces parts of the request of a queued transfer that has not been fetched yet. */
export async function amend(context: QueueContext, id: string, request: RowChanges): Promise<void> {
  await changeEach(context, [id], async (transaction, row) => {
    if (row.status !== 'queued' || row.step !== 'fetch')
      throw new Problem('wrong_state', 'This transfer has progressed too far to be changed.');
    // A set that has reserved the transfer knows only the old request.
    return transaction.update(await transaction.apply(row, { type: 'end_reservation' }), request);
  });
}
