// Actions on all of a group's transfers. The action is recorded on the group, and any caller can then continue it in
// short transactions. A large group therefore blocks nobody, and an action that a crash interrupts is still completed.
import {
  type CancelReason,
  cancelReasonSchema,
  type Failure,
  ifExistsSchema,
  type TransferStatus,
} from '@towline/shared';
import { z } from 'zod';
import { isClaimed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/json.ts';
import type { GroupRow, TransferRow } from '../db/schema.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { backgroundReasonSchema, cancelRow, ifExistsChanges, requeue } from './actions.ts';
import { byStatus, readPage, START } from './selections.ts';
import { findTransfers, type QueueContext, type Transaction, transact } from './transaction.ts';

const actionSchema = z.discriminatedUnion('name', [
  z.object({ name: z.literal('cancel'), reason: cancelReasonSchema }),
  z.object({ name: z.literal('background'), reason: backgroundReasonSchema }),
  z.object({ name: z.literal('retry'), ifExists: ifExistsSchema.optional(), userId: z.string().optional() }),
  z.object({ name: z.enum(['pause', 'resume', 'dismiss']) }),
]);
export type GroupAction = z.infer<typeof actionSchema>;

/** The stored form of an action in progress: the action, and its cursor in the group's transfers. */
const actionProgressSchema = z.object({ action: actionSchema, pass: z.number(), afterSeq: z.number() });

/** Running transfers come first, because they may return to the queue. Nothing is claimed during the action. */
const OPEN: TransferStatus[] = ['running', 'committing', 'prepared', 'queued'];
const PASSES: Record<GroupAction['name'], TransferStatus[]> = {
  cancel: [...OPEN, 'failed'],
  pause: OPEN,
  background: OPEN,
  resume: ['running', 'queued'],
  retry: ['running', 'failed', 'cancelled'],
  dismiss: ['done', 'failed', 'cancelled'],
};

export function findGroup(sql: Sql, id: string): Promise<GroupRow | undefined> {
  return sql.selectFrom('groups').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Whether the group's transfers are being stopped, so that none of them may be claimed. */
export function isStopping({
  action,
  paused,
  cancel_reason,
}: Pick<GroupRow, 'action' | 'paused' | 'cancel_reason'>): boolean {
  return action !== null && (paused === 1 || cancel_reason !== null);
}

/**
 * A cancel for these reasons skips files that no longer depend on the lease, because of a move to the background, a
 * pause, a start time or a retry.
 */
function isLeaseEnd(reason: CancelReason): boolean {
  return reason === 'tab_closed' || reason === 'lease_expired';
}

async function hasBackgroundFile(sql: Sql, groupId: string): Promise<boolean> {
  const unfinished = sql
    .selectFrom('transfers')
    .select('seq')
    .where('group_id', '=', groupId)
    .where('status', 'in', ['queued', 'running', 'committing']);
  return (await unfinished.where('mode', '=', 'background').limit(1).executeTakeFirst()) !== undefined;
}

async function retryRow(
  transaction: Transaction,
  group: GroupRow,
  row: TransferRow,
  action: GroupAction,
): Promise<unknown> {
  const ifExists = action.name === 'retry' && action.ifExists;
  if (ifExists && row.error_code !== 'name_taken') return;
  if (row.status === 'running') return transaction.apply(row, { type: 'undo_cancel' });
  if (row.outdated === 'withdrawn' && row.status === 'cancelled') return;
  const request = ifExists ? ifExistsChanges(row, ifExists, action.userId) : {};
  const retried = await requeue(transaction, row, request, { mode: group.mode });
  return group.paused && transaction.apply(retried, { type: 'pause' });
}

async function applyTo(
  transaction: Transaction,
  group: GroupRow,
  row: TransferRow,
  action: GroupAction,
): Promise<unknown> {
  switch (action.name) {
    case 'cancel':
      return !(isLeaseEnd(action.reason) && row.mode === 'background') && cancelRow(transaction, row, action.reason);
    case 'pause':
      return transaction.apply(row, { type: 'pause' });
    case 'background':
      return transaction.apply(row, { type: 'background', reason: action.reason });
    case 'resume':
      return transaction.apply(row, { type: 'resume_group' });
    case 'retry':
      return retryRow(transaction, group, row, action);
    case 'dismiss':
      return group.dismissed && transaction.update(row, { dismissed: 1 });
  }
}

/** A reserved transfer could otherwise start running after the action has passed the running transfers. */
async function endReservations(transaction: Transaction, groupId: string): Promise<void> {
  const claimed = await transaction.sql.selectFrom('transfers').select(['id', 'group_id']).where(isClaimed).execute();
  const ids = claimed.flatMap(({ id, group_id }) => (group_id === groupId ? id : []));
  const rows = [...(await findTransfers(transaction.sql, ids)).values()];
  await transaction.applyMany(rows.map((row) => ({ row, events: [{ type: 'end_reservation' }] })));
}

/** Applies the group's action to the next batch of transfers. Resolves to whether there is more to do. */
async function applyNextBatch(transaction: Transaction, group: GroupRow): Promise<boolean> {
  const progress = fromJson(group.action, actionProgressSchema);
  if (!progress) return false;
  const { action, ...cursor } = progress;
  const members = transaction.sql.selectFrom('transfers').selectAll().where('group_id', '=', group.id);
  const { rows, next } = await readPage(byStatus(members, PASSES[action.name]), cursor);
  for (const row of rows) await applyTo(transaction, group, row, action);
  await changeGroup(transaction, group.id, { action: next && toJson({ action, ...next }) });
  return next !== null;
}

export async function changeGroup({ sql, groups }: Transaction, id: string, changes: Partial<GroupRow>): Promise<void> {
  await sql.updateTable('groups').set(changes).where('id', '=', id).execute();
  groups.touch(id);
}

/** Marks the listing as finished, and deletes the group's request and its secrets. */
export async function endListing(transaction: Transaction, id: string): Promise<void> {
  await transaction.sql.deleteFrom('listings').where('id', '=', id).execute();
  await changeGroup(transaction, id, { list_at: null, error: null });
}

/** Continues a group's action until it is finished or the signal aborts. */
export async function finishAction(context: QueueContext, id: string, signal?: AbortSignal): Promise<void> {
  const next = async (transaction: Transaction): Promise<boolean> => {
    const group = await findGroup(transaction.sql, id);
    return group !== undefined && applyNextBatch(transaction, group);
  };
  while (!signal?.aborted && (await transact(context, next))) await yieldIfBusy();
  // Claims skipped the group's lanes during the action.
  await context.changes.announceCapacity();
}

/**
 * Returns the changes that cancel a pending listing, or false if none is pending. The group keeps an error, so that it
 * is never mistaken for complete.
 */
export function cancelListingChanges({ list_at }: Pick<GroupRow, 'list_at'>): Partial<GroupRow> | false {
  const error: Failure = {
    code: 'listing_cancelled',
    message: "Some of the group's files could not be listed.",
    permanent: true,
  };
  return list_at !== null && { list_at: null, error: toJson(error) };
}

/**
 * Moves a group to the background after Towline itself interrupted one of its files, so that the user does not lose the
 * other files. The leader carries out the action.
 */
export async function scheduleMoveToBackground(transaction: Transaction, id: string): Promise<void> {
  const group = await findGroup(transaction.sql, id);
  if (group?.mode !== 'immediate' || group.action || group.cancel_reason) return;
  const action = toJson({ action: { name: 'background', reason: 'restart' }, ...START });
  await changeGroup(transaction, id, { mode: 'background', action });
}

/** `hasListing` means that the group's request is still stored. A schedule's group has no stored request. */
export function canRetryGroup({ failed, cancelled, cancel_reason }: GroupRow, hasListing: boolean): boolean {
  return hasListing || failed + cancelled > 0 || cancel_reason !== null;
}

/** Returns null if the action does not apply to the group in its current state. */
async function changesFor(
  { sql, now }: Transaction,
  group: GroupRow,
  action: GroupAction,
): Promise<Partial<GroupRow> | null> {
  const isOpen = group.ended_at === null && !group.cancel_reason;
  const isLeased = isOpen && group.mode === 'immediate';
  switch (action.name) {
    case 'cancel':
      if (!(action.reason === 'user' ? isOpen : isLeased)) return null;
      return isLeaseEnd(action.reason) && (await hasBackgroundFile(sql, group.id))
        ? { mode: 'background', ...cancelListingChanges(group) }
        : { cancel_reason: action.reason, ...cancelListingChanges(group) };
    case 'pause':
      return isOpen ? { paused: 1, mode: 'background' } : null;
    case 'background':
      return isLeased ? { mode: 'background' } : null;
    case 'resume':
      return isOpen ? { paused: 0 } : null;
    case 'dismiss':
      return group.ended_at === null ? null : { dismissed: 1 };
    case 'retry': {
      const pendingListing = await sql
        .selectFrom('listings')
        .select('id')
        .where('id', '=', group.id)
        .executeTakeFirst();
      if (!canRetryGroup(group, pendingListing !== undefined)) return null;
      const listing = pendingListing && !action.ifExists && { list_at: now, list_tries: 0, error: null };
      return {
        ...listing,
        ended_at: null,
        dismissed: 0,
        cancel_reason: null,
        mode: isLeased ? 'immediate' : 'background',
      };
    }
  }
}

/**
 * Records the action and applies its first batch. An earlier action is finished first, unless the new action is a
 * cancel, which replaces it.
 */
export async function beginAction(context: QueueContext, id: string, action: GroupAction): Promise<void> {
  const begin = async (transaction: Transaction): Promise<'begun' | 'busy'> => {
    const group = await findGroup(transaction.sql, id);
    if (group?.action && action.name !== 'cancel') return 'busy';
    const changes = group && (await changesFor(transaction, group, action));
    if (!group || !changes) return 'begun';
    await changeGroup(transaction, id, changes);
    if (action.name === 'cancel' || action.name === 'pause') await endReservations(transaction, id);
    await applyNextBatch(transaction, { ...group, ...changes, action: toJson({ action, ...START }) });
    return 'begun';
  };
  while ((await transact(context, begin)) === 'busy') await finishAction(context, id);
  await context.changes.announceCapacity();
}
