import { type Group, groupSchema, Problem, type TransferStatus } from '@towline/shared';
import { type Action, type Actor, can, requirePermission, transfersVisibleTo } from '../../accounts/can.ts';
import { holdsBytes, isShown } from '../../db/conditions.ts';
import { fromJson } from '../../db/json.ts';
import { orNotFound } from '../../db/resource-names.ts';
import type { GroupRow, TransferRow } from '../../db/schema.ts';
import { failureOf } from '../../db/transfer-row.ts';
import { isoTime, SECOND } from '../../lib/clock.ts';
import {
  beginAction,
  canRetryGroup,
  endListing,
  findGroup,
  finishAction,
  type GroupAction,
} from '../../queue/group-actions.ts';
import { statusOf } from '../../queue/group-counts.ts';
import { type QueueContext, transact } from '../../queue/transaction.ts';
import { adoptOrphanedTransfers } from '../departed-senders.ts';
import type { LiveProgress } from '../transfer-reader.ts';
import { waitUntil } from '../wait-until.ts';

const OVERVIEW_GROUPS = 30;
/** A request waits this long for its action to finish. The leader completes the rest. */
const ACTION_TIMEOUT_MS = 2 * SECOND;
const FAILURES_FIRST: TransferStatus[] = ['failed', 'running', 'committing', 'queued', 'prepared', 'cancelled', 'done'];

/** `TransferReader.explainGroups` fills in these fields. */
const UNEXPLAINED = { waitingFor: null, retryError: null, nextAttemptAt: null, firstFailure: null, loginSite: null };

/** False while the listing runs, because the parts that it has not reached would be missing from `leftOut`. */
function canAccept(group: GroupRow, now: number): boolean {
  const { total, list_at, cancel_reason } = group;
  const hasFailed = (failureOf(group)?.code ?? 'listing_cancelled') !== 'listing_cancelled';
  return hasFailed && total > 0 && !cancel_reason && (list_at === null || list_at > now);
}

/** Reads groups as their owner sees them, and acts on them. */
export class Groups {
  readonly #queue: QueueContext;
  readonly #liveProgress: LiveProgress;

  constructor(queue: QueueContext, liveProgress: LiveProgress) {
    this.#queue = queue;
    this.#liveProgress = liveProgress;
  }

  async row(user: Actor, action: Action, id: string): Promise<GroupRow> {
    return requirePermission(user, action, await findGroup(this.#queue.database.read, id), 'group');
  }

  /** Returns those of the groups on which the user may perform the action. */
  async rows(user: Actor, action: Action, ids: string[]): Promise<GroupRow[]> {
    if (ids.length === 0) return [];
    const rows = await this.#queue.database.read.selectFrom('groups').selectAll().where('id', 'in', ids).execute();
    return rows.filter((row) => can(user, action, row));
  }

  async get(user: Actor, id: string): Promise<Group> {
    return (await this.present([await this.row(user, 'see', id)]))[0] as Group;
  }

  /** Returns the first open groups, the latest groups with failures, and the latest other ended groups. */
  async overview(user: Actor): Promise<Group[]> {
    const shown = this.#queue.database.read
      .selectFrom('groups')
      .selectAll()
      .where(({ or }) => or(transfersVisibleTo(user)))
      .where(isShown)
      .limit(OVERVIEW_GROUPS);
    const ended = shown.where('ended_at', 'is not', null).orderBy('ended_at', 'desc');
    const parts = await Promise.all([
      shown.where('ended_at', 'is', null).orderBy('mode', 'desc').orderBy('created_at').execute(),
      ended.where('failed', '>', 0).execute(),
      ended.where('failed', '=', 0).execute(),
    ]);
    return this.present(parts.flat());
  }

  async files({ id }: GroupRow, limit: number): Promise<TransferRow[]> {
    const members = this.#queue.database.read.selectFrom('transfers').selectAll().where('group_id', '=', id);
    const rows = new Map<string, TransferRow>();
    for (const status of FAILURES_FIRST) {
      const withStatus = members
        .where('status', '=', status)
        .orderBy('seq')
        .limit(limit - rows.size);
      for (const row of rows.size < limit ? await withStatus.execute() : []) rows.set(row.id, row);
    }
    return [...rows.values()];
  }

  async act(user: Actor, group: GroupRow, action: GroupAction): Promise<void> {
    const { id, ended_at } = group;
    if (action.name === 'retry') await adoptOrphanedTransfers(this.#queue, user, [id]);
    if (action.name === 'dismiss' && ended_at === null)
      throw new Problem('wrong_state', 'This group has not finished. Cancel it first.');
    await beginAction(this.#queue, id, action);
    const signal = AbortSignal.timeout(ACTION_TIMEOUT_MS);
    await finishAction(this.#queue, id, signal);
    if (action.name !== 'cancel') return;
    const read = async (): Promise<GroupRow> => orNotFound(await findGroup(this.#queue.database.read, id), 'group');
    await waitUntil(this.#queue, { id, read, isReached: (row) => row.ended_at !== null, signal });
  }

  /** Accepts an incomplete listing. The group then ends as done, unless a file has failed. */
  accept({ id }: GroupRow): Promise<void> {
    return transact(this.#queue, async (transaction) => {
      const group = orNotFound(await findGroup(transaction.sql, id), 'group');
      if (group.error === null && group.list_at === null) return;
      if (!canAccept(group, transaction.now))
        throw new Problem('wrong_state', 'A group can be accepted only if it has files and its listing has failed.');
      await endListing(transaction, id);
    });
  }

  /** Converts rows for the API. The progress of unfinished transfers is added to the stored totals. */
  async present(rows: GroupRow[]): Promise<Group[]> {
    if (rows.length === 0) return [];
    const { read } = this.#queue.database;
    const ids = rows.map(({ id }) => id);
    const owners = [...new Set(rows.map(({ owner_id }) => owner_id))];
    const transfers = read.selectFrom('transfers');
    const [running, stopped, connections, leftOut, listings] = await Promise.all([
      transfers
        .select(['group_id', 'status', 'claim_token', 'bytes', 'total_bytes', 'listed_bytes'])
        .where('group_id', 'in', ids)
        .where('status', 'in', ['running', 'committing'])
        .execute(),
      transfers
        .select(({ fn }) => ['group_id', fn.sum<number>('bytes').as('bytes')])
        .where('owner_id', 'in', owners)
        .where(holdsBytes)
        .where('claim_token', 'is', null)
        .where('ended_at', 'is', null)
        .groupBy('group_id')
        .execute(),
      read.selectFrom('connections').select(['id', 'name']).where('owner_id', 'in', owners).execute(),
      read.selectFrom('left_out').selectAll().where('group_id', 'in', ids).execute(),
      read.selectFrom('listings').select('id').where('id', 'in', ids).execute(),
    ]);
    return rows.map((row) => {
      const { id, total, done, skipped, failed, cancelled } = row;
      const live = running
        .filter((item) => item.group_id === id)
        .map((item) => ({
          listed: item.listed_bytes,
          ...(this.#liveProgress(item) ?? { bytes: item.bytes, totalBytes: item.total_bytes, resumable: undefined }),
        }));
      const sum = (amountOf: (transfer: (typeof live)[number]) => number): number =>
        live.reduce((accumulated, item) => accumulated + amountOf(item), 0);
      const unsized = row.unsized - sum(({ listed, totalBytes }) => Number(listed === null && totalBytes !== null));
      const totalBytes =
        row.total_bytes + sum(({ listed, totalBytes: size }) => (size === null ? 0 : size - (listed ?? 0)));
      const kept = Number(stopped.find(({ group_id }) => group_id === id)?.bytes ?? 0);
      return {
        id,
        revision: row.revision,
        name: row.name,
        status: statusOf(row),
        ownerId: row.owner_id,
        senderId: row.sender_id,
        mode: row.mode,
        paused: row.paused === 1,
        files: { total, running: live.length, done, skipped, failed, cancelled },
        bytes: row.bytes + kept + sum(({ bytes }) => bytes),
        totalBytes: unsized > 0 || row.list_at !== null ? null : totalBytes,
        bytesAtRisk: sum(({ resumable, bytes }) => (resumable === false ? bytes : 0)),
        destination: connections.find((item) => item.id === row.destination_id)?.name ?? null,
        folder: row.folder,
        error: failureOf(row),
        leftOut:
          fromJson(leftOut.find((item) => item.group_id === id)?.entries ?? null, groupSchema.shape.leftOut) ?? [],
        leftOutCount: row.left_out_count,
        canRetry: canRetryGroup(
          row,
          listings.some((listing) => listing.id === id),
        ),
        canAccept: canAccept(row, this.#queue.clock.now()),
        ...UNEXPLAINED,
        isScheduled: row.is_scheduled === 1,
        cancelReason: row.cancel_reason,
        createdAt: isoTime(row.created_at),
        endedAt: isoTime(row.ended_at),
      };
    });
  }
}
