// The transfers that schedules and feeds ask for. When one of those is changed, its unfinished transfers are marked as
// outdated in the same transaction, which stops them at once, and are then revised to what is set now, or cancelled.

import { createHash } from 'node:crypto';
import { type AfterFetchFields, type Checksum, folderOf, type IfExists, joinPath, nameOf } from '@towline/shared';
import { type Expression, sql as raw } from 'kysely';
import type { JobOptions, PollUntil } from '../core/job.ts';
import type { ListedFile, Origin } from '../core/listing.ts';
import type { NamedLocation } from '../core/location.ts';
import { canRetry, isRestored, NO_BYTES, type Outdated } from '../core/transition.ts';
import { isClaimed, isOutdated } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { checkpointOf, commitOf, stepColumns } from '../db/transfer-row.ts';
import { requeue } from './actions.ts';
import { enqueueWithin, type NewTransfer } from './enqueue.ts';
import { lastRestoreAt } from './restored.ts';
import { applyInBulk, type RowChanges } from './row-updates.ts';
import { type QueueContext, type Transaction, transact } from './transaction.ts';

const MAX_REVISED_AT_ONCE = 100;

type Orderer = NonNullable<TransferRow['ordered_by']>;

export interface Order {
  /** Of the schedule, feed or listing. */
  ownerId: string;
  source: Origin;
  destination: NamedLocation;
  folder: string;
  name?: string | null;
  ifExists?: IfExists | undefined;
  pollUntil?: PollUntil;
  checksum?: Checksum[] | undefined;
  startAt?: number | null | undefined;
  options?: JobOptions;
  listedBytes?: number | null;
  groupId?: string | null;
}

/** As a request or a schedule says it. */
export function afterFetchOf({ afterFetch = 'leave', moveTo }: AfterFetchFields): Pick<JobOptions, 'afterFetch'> {
  return afterFetch === 'leave' ? {} : { afterFetch: { moveTo: afterFetch === 'move' ? (moveTo ?? null) : null } };
}

/** For a file of a listing, which keeps its path below the target's folder. So does its source, if that is moved. */
export function listedOrder(file: ListedFile, target: Omit<Order, 'source'>): Order {
  const { source, path, size, isSizeExact, minSize, date, checksums, isNamedBySite } = file;
  const moveTo = target.options?.afterFetch?.moveTo;
  return {
    ...target,
    source,
    folder: joinPath(target.folder, folderOf(path)),
    ...(isNamedBySite ? { ifExists: 'keep_both' } : { name: nameOf(path) }),
    checksum: checksums,
    listedBytes: size,
    options: {
      ...target.options,
      isListed: true,
      date: date ?? undefined,
      exactSize: isSizeExact && size !== null ? size : undefined,
      minSize,
      ...(moveTo && { afterFetch: { moveTo: joinPath(moveTo, folderOf(path)) } }),
    },
  };
}

/** With `id`, its secrets are sealed for that transfer. */
export type DescribeOrder = (order: Order, id?: string) => NewTransfer;

/** Stops these transfers until they have been revised, and notifies the workers that run them. */
export async function markOutdated(
  { sql, now, changed }: Transaction,
  ids: Expression<unknown>,
  because: Outdated,
): Promise<void> {
  await applyInBulk(sql, raw`id in ${ids} and status != 'done'`, { type: 'outdate', because }, now);
  changed.push(
    ...(await sql.selectFrom('transfers').selectAll().where(isClaimed).where('outdated', 'is not', null).execute()),
  );
}

/** The same bytes for another place. A commit stays where its recovery can still tell whether it was published. */
function redirected(row: TransferRow, wanted: NewTransfer): RowChanges {
  const [checkpoint, commit] = [checkpointOf(row), commitOf(row)];
  const ownName = checkpoint?.file.name ?? (row.requested_name === null ? row.name : wanted.name);
  const path = joinPath(wanted.folder, wanted.requested_name ?? ownName);
  if (commit && row.step === 'publish') {
    if (wanted.destination_kind === 'home') return stepColumns('home', null, { ...commit, wanted: path });
    const { staged, size, sha256 } = commit;
    const file = { name: ownName, aliases: [], size, version: null, offersRanges: false };
    const whole = {
      staged,
      file,
      ranges: [{ start: 0, end: size }],
      prefix: { length: size, hex: sha256 },
      contested: true,
    };
    return stepColumns('connection', whole, null);
  }
  if (checkpoint?.copy && row.destination_id === wanted.destination_id)
    return stepColumns('connection', { ...checkpoint, copy: { ...checkpoint.copy, wanted: path, path } }, commit);
  return stepColumns(wanted.destination_kind, checkpoint && { ...checkpoint, copy: undefined }, null);
}

/** Bytes are kept while their source is the same, since it may not have them any more. */
function keptOf(row: TransferRow, wanted: NewTransfer): RowChanges {
  const differs = (...columns: (keyof TransferRow & keyof NewTransfer)[]): boolean =>
    columns.some((column) => row[column] !== wanted[column]);
  if (row.source_kind === 'link' ? differs('url') : differs('source_id', 'source_path'))
    return { ...NO_BYTES, name: wanted.name, total_bytes: null, furthest_bytes: 0 };
  return differs('destination_id', 'folder', 'requested_name') ? { ...redirected(row, wanted), name: wanted.name } : {};
}

function revisionOf(row: TransferRow, wanted: NewTransfer): RowChanges {
  // Only its marker is still to be written.
  if (commitOf(row)?.isPublished) return {};
  const { id: _id, sender_id: _sender, name: _name, mode: _mode, hold: _hold, resend: _resend, ...request } = wanted;
  return {
    ...request,
    // The file stays in its group, because the group would otherwise be done without the file.
    // The exception is a new destination, because all files of a group share one destination.
    group_id: (row.destination_id === wanted.destination_id && row.group_id) || wanted.group_id,
    business_key: wanted.destination_kind === 'connection' ? (row.business_key ?? row.idempotency_key) : null,
    ...keptOf(row, wanted),
  };
}

export class Orders {
  readonly #queue: QueueContext;
  readonly #orderer: Orderer;
  readonly #describe: DescribeOrder;

  constructor(queue: QueueContext, orderer: Orderer, describe: DescribeOrder) {
    this.#queue = queue;
    this.#orderer = orderer;
    this.#describe = describe;
  }

  /**
   * The same key again gives the same transfer, retried as now ordered if it had failed.
   * What was asked for before a restore may have been done since the backup, and so waits for someone's word.
   */
  async place(
    transaction: Transaction,
    order: Order,
    { key, businessKey = key, askedAt }: { key: string; businessKey?: string; askedAt: number },
  ): Promise<TransferRow> {
    const isFromBackup = askedAt < (await lastRestoreAt(transaction.sql));
    const marks = { ordered_by: this.#orderer, hold: isFromBackup ? 'restore' : null } as const;
    // Hashed, since it may hold a long path.
    const hashOf = (text: string): string => createHash('sha256').update(`${this.#orderer} ${text}`).digest('hex');
    const keys = {
      idempotency_key: hashOf(key),
      business_key: order.destination.kind === 'connection' ? hashOf(businessKey) : null,
    };
    const row = await enqueueWithin(transaction, { ...this.#describe(order), ...keys, ...marks });
    // One that was cancelled after a restore is left to its user's own retry.
    if (!canRetry(row) || (row.status === 'cancelled' && isRestored(row))) return row;
    const revised = await transaction.apply(row, { type: 'revise' }, revisionOf(row, this.#describe(order, row.id)));
    // Only a user's retry gives up the listed size.
    const retried = await transaction.update(await requeue(transaction, revised), {
      ordered_by: this.#orderer,
      options: revised.options,
    });
    return isFromBackup ? transaction.apply(retried, { type: 'restore' }) : retried;
  }

  /** Revises some outdated transfers, and cancels those for which there is no order now. Resolves to whether there were any. */
  async revise(orderFor: (transaction: Transaction, row: TransferRow) => Promise<Order | null>): Promise<boolean> {
    const { read } = this.#queue.database;
    const outdated = read
      .selectFrom('transfers')
      .select('id')
      .where(isOutdated)
      .where('ordered_by', '=', this.#orderer);
    const ids = await outdated.orderBy('seq').limit(MAX_REVISED_AT_ONCE).execute();
    if (ids.length === 0) return false;
    await transact(this.#queue, async (transaction) => {
      for (const { id } of ids) {
        const row = await transaction.find(id);
        if (row?.status !== 'queued' || !row.outdated) continue;
        await this.#revise(transaction, row, await orderFor(transaction, row));
      }
    });
    return true;
  }

  async #revise(transaction: Transaction, row: TransferRow, order: Order | null): Promise<void> {
    if (order && row.outdated === 'changed')
      await transaction.apply(row, { type: 'revise' }, revisionOf(row, this.#describe(order, row.id)));
    else await transaction.apply(row, { type: 'cancel_outdated', because: order ? 'changed' : 'withdrawn' });
  }
}
