// What users, and the lease of their tab, do to transfers. Each leaves a transfer that it does not apply to as it is.

import { type CancelReason, type IfExists, Problem } from '@towline/shared';
import { type DeleteQueryBuilder, type DeleteResult, sql as raw } from 'kysely';
import { z } from 'zod';
import { compileOnce } from '../db/compile-once.ts';
import { isOpenImmediate } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { commitOf, failureOf, optionsOf, stepColumns } from '../db/transfer-row.ts';
import type { RowChanges } from './row-updates.ts';
import { changeEach, type QueueContext, type Transaction } from './transaction.ts';

/** The index is by owner. */
const countBegun = compileOnce((sql, { senderId }: { senderId: string }) =>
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
    .where('sender_id', '=', senderId),
);

/** Releases a prepared transfer to the worker, unless its user already runs `maxImmediate` of them. */
export async function begin(context: QueueContext, id: string, maxImmediate: number): Promise<void> {
  await changeEach(context, [id], async (transaction, row) => {
    if (row.status !== 'prepared') return row;
    const begun = (await countBegun(transaction.sql, { senderId: row.sender_id })).rows[0]?.begun ?? 0;
    if (begun >= maxImmediate) {
      throw new Problem(
        'too_many_immediate',
        `You already have ${maxImmediate} immediate downloads running. Queue this one, or wait for one to end.`,
      );
    }
    return transaction.update(row, { status: 'queued' });
  });
}

export const NOTHING_KEPT = {
  step: 'fetch',
  checkpoint: null,
  commit_intent: null,
  bytes: 0,
  reserved_bytes: 0,
} as const;

/** For a transfer that no worker holds. Only the user's own cancel gives up the bytes. */
export function cancelNow(
  transaction: Transaction,
  row: TransferRow,
  reason: CancelReason,
  changes: RowChanges = {},
): Promise<TransferRow> {
  const cancelled = {
    status: 'cancelled',
    cancel_reason: reason,
    paused: 0,
    error: null,
    ended_at: transaction.now,
  } as const;
  return transaction.update(
    row,
    { ...changes, ...cancelled, ...(reason === 'user' && NOTHING_KEPT) },
    { type: 'cancelled', reason },
  );
}

type Changed = Promise<TransferRow> | TransferRow;

/** A running one gets the cancel flag, and its worker ends it. */
export function cancelRow(transaction: Transaction, row: TransferRow, reason: CancelReason): Changed {
  switch (row.status) {
    case 'prepared':
    case 'queued':
      return cancelNow(transaction, row, reason);
    case 'running':
      return transaction.update(row, { cancel_reason: reason });
    case 'failed':
    case 'cancelled':
      return reason === 'user' && row.bytes > 0 ? transaction.update(row, NOTHING_KEPT) : row;
    default:
      return row;
  }
}

export function cancel(context: QueueContext, ids: readonly string[], reason: CancelReason): Promise<TransferRow[]> {
  // It may have been moved to the background since its lease was last looked at.
  const isSpared = (row: TransferRow): boolean =>
    reason !== 'user' && (row.mode !== 'immediate' || !!row.cancel_reason);
  return changeEach(context, ids, (transaction, row) => (isSpared(row) ? row : cancelRow(transaction, row, reason)));
}

export function isHeldByRestore(row: TransferRow): boolean {
  return row.restored === 1 && row.ended_at === null;
}

/** A paused transfer needs no tab, and a running one is handed back by its worker. */
export function pauseRow(transaction: Transaction, row: TransferRow): Changed {
  if (isHeldByRestore(row)) return transaction.update(row, { stays_paused: 1 });
  if (row.paused || row.ended_at !== null || row.status === 'committing') return row;
  const held = { paused: 1, mode: 'background' } as const;
  return row.status === 'running'
    ? transaction.update(row, held)
    : transaction.update(row, { ...held, status: 'queued' }, { type: 'paused' });
}

export function pause(context: QueueContext, ids: readonly string[]): Promise<TransferRow[]> {
  return changeEach(context, ids, pauseRow);
}

/** Lets a paused or waiting transfer go on at `dueAt`. With none, a paused one keeps its start time. */
export function resumeRow(transaction: Transaction, row: TransferRow, dueAt: number): Changed {
  const timed = dueAt > 0 && ({ mode: 'background', options: toJson({ ...optionsOf(row), startAt: dueAt }) } as const);
  if (row.status !== 'queued' && !row.paused) {
    if (dueAt <= transaction.now) return row;
    if (row.status !== 'prepared')
      throw new Problem(
        'wrong_state',
        `Only a waiting or paused transfer can get a start time, and this one is ${row.status}.`,
      );
    return transaction.update(row, { status: 'queued', due_at: dueAt, ...timed });
  }
  const timing = { due_at: dueAt || (row.restored || (row.paused && !row.error) ? row.due_at : 0) };
  const freed = { paused: 0, restored: 0, stays_paused: 0 } as const;
  return transaction.update(row, { ...freed, ...timing, ...(timed && { ...timed, error: null }) });
}

export function resume(context: QueueContext, ids: readonly string[], dueAt: number): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) => resumeRow(transaction, row, dueAt));
}

export function canRetry(row: TransferRow): boolean {
  return row.status === 'failed' || row.status === 'cancelled';
}

/** A file from a listing with dates may have changed since, so a retry takes the file at its present size. */
function withoutOutdatedSize(row: TransferRow): RowChanges | false {
  if (failureOf(row)?.code !== 'size_mismatch') return false;
  const { exactSize: _exact, minSize: _min, ...options } = optionsOf(row);
  return options.date !== undefined && { options: toJson(options) };
}

/**
 * Queues a failed or cancelled transfer again with a full budget. `request` replaces parts of what was asked for.
 * A delivery that had failed in a restored backup may have gone through since, so it waits for someone's word,
 * unless `request` gives that word as `restored: 0`.
 */
export function requeue(transaction: Transaction, row: TransferRow, request: RowChanges = {}): Promise<TransferRow> {
  const afresh = { status: 'queued', mode: 'background', due_at: 0, retries: 0, furthest_bytes: row.bytes } as const;
  const waits = row.status === 'failed' ? (request.restored ?? row.restored) : 0;
  const hold = { restored: waits, paused: waits, stays_paused: 0 } as const;
  // Its sender may have had no right to the connection before, so its owner is worked out again.
  const { destination_kind, destination_id, owner_id, sender_id } = row;
  const place = destination_kind === 'connection' && owner_id === sender_id && { destination_kind, destination_id };
  const wanted = { ...place, ...request, ...withoutOutdatedSize({ ...row, options: request.options ?? row.options }) };
  return transaction.update(
    row,
    { ...wanted, ...afresh, ...hold, error: null, cancel_reason: null, ended_at: null, dismissed: 0 },
    { type: 'retried' },
  );
}

/** For a retry that decides about a taken name. A replacement then needs this user's right, and not the sender's. */
export function choosingIfExists(row: TransferRow, ifExists: IfExists, userId: string | undefined): RowChanges {
  return { if_exists: ifExists, options: toJson({ ...optionsOf(row), replacedBy: userId }) };
}

export function retry(context: QueueContext, ids: readonly string[], request: RowChanges = {}): Promise<TransferRow[]> {
  return changeEach(context, ids, async (transaction, row) => {
    if (!canRetry(row)) return row;
    if (request.resend) await transaction.noteOverride(row);
    return requeue(transaction, row, request);
  });
}

export const backgroundReasonSchema = z.enum(['user', 'tab_frozen', 'lease_lost', 'restart']);
export type BackgroundReason = z.infer<typeof backgroundReasonSchema>;

/** Frees an immediate transfer from the viewer's lease. One that runs goes on undisturbed. */
export function freeRow(transaction: Transaction, row: TransferRow, reason: BackgroundReason): Changed {
  if (row.mode !== 'immediate' || row.ended_at !== null) return row;
  const status = row.status === 'prepared' ? 'queued' : row.status;
  return transaction.update(row, { mode: 'background', status }, { type: 'backgrounded', reason });
}

export function moveToBackground(
  context: QueueContext,
  ids: readonly string[],
  reason: BackgroundReason,
): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) => freeRow(transaction, row, reason));
}

/** Each move gets a lower rank than any before it, so the last one moved goes first. */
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
 * Gives up the bytes that were kept for a retry, unless that retry has come meanwhile. A delivery that may have
 * been published stays marked so, or a retry would send it blindly.
 */
export function forgetBytes(context: QueueContext, ids: readonly string[]): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) =>
    canRetry(row)
      ? transaction.update(row, {
          ...NOTHING_KEPT,
          ...(row.step === 'deliver' && stepColumns('connection', null, commitOf(row))),
        })
      : row,
  );
}

/** Takes ended transfers off the overview. */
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

/** The ended groups of which no transfer is left. */
export function emptyGroups(sql: Sql): DeleteQueryBuilder<Schema, 'groups', DeleteResult> {
  const members = raw`(select seq from transfers where group_id = "groups".id order by status, seq limit 1)`;
  return sql.deleteFrom('groups').where('ended_at', 'is not', null).where(members, 'is', null);
}

/** Deletes ended transfers and their history, and a group with its last. The sweep then removes any bytes that they kept. */
export function forget({ database }: QueueContext, ids: readonly string[]): Promise<void> {
  return database.write(async (sql) => {
    const ended = sql.deleteFrom('transfers').where('id', 'in', ids).where('ended_at', 'is not', null);
    const groupIds = new Set((await ended.returning('group_id').execute()).flatMap(({ group_id }) => group_id ?? []));
    if (groupIds.size > 0)
      await emptyGroups(sql)
        .where('id', 'in', [...groupIds])
        .execute();
  });
}

/** Deletes an upload whose bytes never arrived, in whatever state that has left it. */
export async function forgetUpload({ database }: QueueContext, id: string): Promise<void> {
  await database.write((sql) => sql.deleteFrom('transfers').where('id', '=', id).execute());
}

/** Replaces parts of the request of a transfer that waits, and has not been fetched yet. */
export async function amend(context: QueueContext, id: string, request: RowChanges): Promise<void> {
  await changeEach(context, [id], (transaction, row) => {
    if (row.status !== 'queued' || row.step !== 'fetch')
      throw new Problem('wrong_state', 'It is too far along to be changed.');
    return transaction.update(row, request);
  });
}
