// What is done to all of a group's transfers. The group records the action, which is then carried out in short
// transactions, by whoever comes by. So a group of any size stalls nobody, and a crash leaves nothing half done.
import {
  type CancelReason,
  cancelReasonSchema,
  type Failure,
  ifExistsSchema,
  type TransferStatus,
} from '@towline/shared';
import { z } from 'zod';
import type { Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/json.ts';
import type { GroupRow, TransferRow } from '../db/schema.ts';
import { pace } from '../lib/time-slice.ts';
import { backgroundReasonSchema, cancelRow, choosingIfExists, requeue } from './actions.ts';
import { byStatus, readPage, START } from './selections.ts';
import { type QueueContext, type Transaction, transact } from './transaction.ts';

const actionSchema = z.discriminatedUnion('name', [
  z.object({ name: z.literal('cancel'), reason: cancelReasonSchema }),
  z.object({ name: z.literal('background'), reason: backgroundReasonSchema }),
  z.object({ name: z.literal('retry'), ifExists: ifExistsSchema.optional(), userId: z.string().optional() }),
  z.object({ name: z.enum(['pause', 'resume', 'dismiss']) }),
]);
export type GroupAction = z.infer<typeof actionSchema>;

/** The stored form of an action in progress: the action, and its cursor in the group's transfers. */
const underWaySchema = z.object({ action: actionSchema, pass: z.number(), afterSeq: z.number() });

/** Those that run come first, since they may go back to the queue. Nothing is claimed meanwhile. */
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

/** Whether its transfers are being stopped, so that none may be claimed. */
export function isHalting({
  action,
  paused,
  cancel_reason,
}: Pick<GroupRow, 'action' | 'paused' | 'cancel_reason'>): boolean {
  return action !== null && (paused === 1 || cancel_reason !== null);
}

/** Such a cancel spares the files that have left the lease: by a move to the background, a pause, a start time or a retry. */
function endsLease(reason: CancelReason): boolean {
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
  const request = ifExists ? choosingIfExists(row, ifExists, action.userId) : {};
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
      return !(endsLease(action.reason) && row.mode === 'background') && cancelRow(transaction, row, action.reason);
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

/** Resolves to whether there is more to do. */
async function step(transaction: Transaction, group: GroupRow): Promise<boolean> {
  const underWay = fromJson(group.action, underWaySchema);
  if (!underWay) return false;
  const { action, ...cursor } = underWay;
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

/** Nothing more is to be listed, so the group's request and its secrets are deleted. */
export async function endListing(transaction: Transaction, id: string): Promise<void> {
  await transaction.sql.deleteFrom('listings').where('id', '=', id).execute();
  await changeGroup(transaction, id, { list_at: null, error: null });
}

/** Carries a group's action to its end. */
export async function finishAction(context: QueueContext, id: string, signal?: AbortSignal): Promise<void> {
  const next = async (transaction: Transaction): Promise<boolean> => {
    const group = await findGroup(transaction.sql, id);
    return group !== undefined && step(transaction, group);
  };
  while (!signal?.aborted && (await transact(context, next))) await pace();
  // Claims have kept out of its lanes meanwhile.
  await context.changes.announceRoom();
}

/** The group keeps this as its error, so that it is never taken for whole. */
export function listingCancelled({ list_at }: Pick<GroupRow, 'list_at'>): Partial<GroupRow> | false {
  const error: Failure = { code: 'listing_cancelled', message: 'Not all of its files were listed.', permanent: true };
  return list_at !== null && { list_at: null, error: toJson(error) };
}

/** For Towline's own trouble with one of its files, which must not cost the user the others. The leader carries it out. */
export async function freeGroupLater(transaction: Transaction, id: string): Promise<void> {
  const group = await findGroup(transaction.sql, id);
  if (group?.mode !== 'immediate' || group.action || group.cancel_reason) return;
  const action = toJson({ action: { name: 'background', reason: 'restart' }, ...START });
  await changeGroup(transaction, id, { mode: 'background', action });
}

/** `hasListing` means that the group's request is still stored. A schedule's group has no stored request. */
export function canRetryGroup({ failed, cancelled, cancel_reason }: GroupRow, hasListing: boolean): boolean {
  return hasListing || failed + cancelled > 0 || cancel_reason !== null;
}

/** Null if the action does not apply to the group as it is. */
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
      return endsLease(action.reason) && (await hasBackgroundFile(sql, group.id))
        ? { mode: 'background', ...listingCancelled(group) }
        : { cancel_reason: action.reason, ...listingCancelled(group) };
    case 'pause':
      return isOpen ? { paused: 1, mode: 'background' } : null;
    case 'background':
      return isLeased ? { mode: 'background' } : null;
    case 'resume':
      return isOpen ? { paused: 0 } : null;
    case 'dismiss':
      return group.ended_at === null ? null : { dismissed: 1 };
    case 'retry': {
      const unlisted = await sql.selectFrom('listings').select('id').where('id', '=', group.id).executeTakeFirst();
      if (!canRetryGroup(group, unlisted !== undefined)) return null;
      const listing = unlisted && !action.ifExists && { list_at: now, list_tries: 0, error: null };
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

/** Records the action and takes its first step. Any earlier one is finished first, except that a cancel overrules it. */
export async function beginAction(context: QueueContext, id: string, action: GroupAction): Promise<void> {
  const begin = async (transaction: Transaction): Promise<'begun' | 'busy'> => {
    const group = await findGroup(transaction.sql, id);
    if (group?.action && action.name !== 'cancel') return 'busy';
    const changes = group && (await changesFor(transaction, group, action));
    if (!group || !changes) return 'begun';
    await changeGroup(transaction, id, changes);
    await step(transaction, { ...group, ...changes, action: toJson({ action, ...START }) });
    return 'begun';
  };
  while ((await transact(context, begin)) === 'busy') await finishAction(context, id);
  await context.changes.announceRoom();
}
