// The transfers that schedules and feeds request. When a schedule or feed is edited, the same transaction marks its
// unfinished transfers as outdated, which stops them immediately. They are then revised to match the new settings, or
// cancelled.

import { createHash } from 'node:crypto';
import { type AfterFetchFields, type Checksum, folderOf, type IfExists, joinPath, nameOf } from '@towline/shared';
import { type Expression, sql as raw } from 'kysely';
import { isClaimed, isOutdated } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { checkpointOf, commitOf, stepColumns } from '../db/transfer-row.ts';
import type { JobOptions, PollUntil } from '../model/job.ts';
import type { ListedFile, Origin } from '../model/listing.ts';
import type { NamedLocation } from '../model/location.ts';
import { canRetry, isRestored, NO_BYTES, type Outdated } from '../model/transition.ts';
import { requeue } from './actions.ts';
import { applyInBulk } from './apply-in-bulk.ts';
import { enqueueWithin, type NewTransfer } from './enqueue.ts';
import { lastRestoreAt } from './restored.ts';
import { type QueueContext, type RowChanges, type Transaction, transact } from './transaction.ts';

const MAX_REVISED_AT_ONCE = 100;

type RequestOrigin = NonNullable<TransferRow['ordered_by']>;

export interface AutomatedRequest {
  /** The owner of the schedule, feed or listing. */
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

/** Converts the `afterFetch` fields of a request or a schedule into job options. */
export function afterFetchOf({ afterFetch = 'leave', moveTo }: AfterFetchFields): Pick<JobOptions, 'afterFetch'> {
  return afterFetch === 'leave' ? {} : { afterFetch: { moveTo: afterFetch === 'move' ? (moveTo ?? null) : null } };
}

/**
 * Builds the request for a listed file, which keeps its relative path below the target folder. If the source is moved
 * after the fetch, it also keeps its relative path.
 */
export function requestForListedFile(file: ListedFile, target: Omit<AutomatedRequest, 'source'>): AutomatedRequest {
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

/** If `id` is given, the secrets are sealed for that transfer. */
export type DescribeRequest = (automatedRequest: AutomatedRequest, id?: string) => NewTransfer;

/** Stops these transfers until they have been revised, and notifies the workers that run them. */
export async function markOutdated(
  { sql, now, changed }: Transaction,
  ids: Expression<unknown>,
  reason: Outdated,
): Promise<void> {
  await applyInBulk(sql, raw`id in ${ids} and status != 'done'`, { type: 'outdate', because: reason }, now);
  const running = sql.selectFrom('transfers').selectAll().where(isClaimed).where('outdated', 'is not', null);
  for (const row of await running.execute()) changed.push({ row });
}

/**
 * Returns the changes that send the same bytes to another destination. A commit is kept if recovery can still determine
 * whether it was published.
 */
function redirectChanges(row: TransferRow, wanted: NewTransfer): RowChanges {
  const [checkpoint, commit] = [checkpointOf(row), commitOf(row)];
  const ownName = checkpoint?.file.name ?? (row.requested_name === null ? row.name : wanted.name);
  const path = joinPath(wanted.folder, wanted.requested_name ?? ownName);
  if (commit && row.step === 'publish') {
    if (wanted.destination_kind === 'home') return stepColumns('home', null, { ...commit, wanted: path });
    const { staged, size, sha256 } = commit;
    const file = { name: ownName, aliases: [], size, version: null, offersRanges: false };
    const completeCheckpoint = {
      staged,
      file,
      ranges: [{ start: 0, end: size }],
      prefix: { length: size, hex: sha256 },
      contested: true,
    };
    return stepColumns('connection', completeCheckpoint, null);
  }
  if (checkpoint?.copy && row.destination_id === wanted.destination_id)
    return stepColumns('connection', { ...checkpoint, copy: { ...checkpoint.copy, wanted: path, path } }, commit);
  return stepColumns(wanted.destination_kind, checkpoint && { ...checkpoint, copy: undefined }, null);
}

/** Bytes are kept while the source is unchanged, because the source may no longer have them. */
function keptBytesChanges(row: TransferRow, wanted: NewTransfer): RowChanges {
  const differs = (...columns: (keyof TransferRow & keyof NewTransfer)[]): boolean =>
    columns.some((column) => row[column] !== wanted[column]);
  if (row.source_kind === 'link' ? differs('url') : differs('source_id', 'source_path'))
    return { ...NO_BYTES, name: wanted.name, total_bytes: null, furthest_bytes: 0 };
  return differs('destination_id', 'folder', 'requested_name')
    ? { ...redirectChanges(row, wanted), name: wanted.name }
    : {};
}

function revisionChanges(row: TransferRow, wanted: NewTransfer): RowChanges {
  // The file is published, and only its marker remains to be written.
  if (commitOf(row)?.isPublished) return {};
  const { id: _id, sender_id: _sender, name: _name, mode: _mode, hold: _hold, resend: _resend, ...request } = wanted;
  return {
    ...request,
    // The file stays in its group, because the group would otherwise be done without the file.
    // The exception is a new destination, because all files of a group share one destination.
    group_id: (row.destination_id === wanted.destination_id && row.group_id) || wanted.group_id,
    business_key: wanted.destination_kind === 'connection' ? (row.business_key ?? row.idempotency_key) : null,
    ...keptBytesChanges(row, wanted),
  };
}

export class AutomatedRequests {
  readonly #queue: QueueContext;
  readonly #origin: RequestOrigin;
  readonly #describe: DescribeRequest;

  constructor(queue: QueueContext, origin: RequestOrigin, describe: DescribeRequest) {
    this.#queue = queue;
    this.#origin = origin;
    this.#describe = describe;
  }

  /**
   * Submitting the same key again returns the same transfer. If that transfer has failed, it is retried with the new
   * request. A request from before a restore may have been completed since the backup, so it stays paused until someone
   * confirms it.
   */
  async submit(
    transaction: Transaction,
    automatedRequest: AutomatedRequest,
    { key, businessKey = key, askedAt }: { key: string; businessKey?: string; askedAt: number },
  ): Promise<TransferRow> {
    const isFromBackup = askedAt < (await lastRestoreAt(transaction.sql));
    const marks = { ordered_by: this.#origin, hold: isFromBackup ? 'restore' : null } as const;
    // The key is hashed, because it may contain a long path.
    const hashOf = (text: string): string => createHash('sha256').update(`${this.#origin} ${text}`).digest('hex');
    const keys = {
      idempotency_key: hashOf(key),
      business_key: automatedRequest.destination.kind === 'connection' ? hashOf(businessKey) : null,
    };
    const row = await enqueueWithin(transaction, { ...this.#describe(automatedRequest), ...keys, ...marks });
    // A transfer that was cancelled after a restore is retried only by its user.
    if (!canRetry(row) || (row.status === 'cancelled' && isRestored(row))) return row;
    const revised = await transaction.apply(
      row,
      { type: 'revise' },
      revisionChanges(row, this.#describe(automatedRequest, row.id)),
    );
    // Only a user's retry drops the listed size.
    const retried = await transaction.update(await requeue(transaction, revised), {
      ordered_by: this.#origin,
      options: revised.options,
    });
    return isFromBackup ? transaction.apply(retried, { type: 'restore' }) : retried;
  }

  /**
   * Revises a batch of outdated transfers, and cancels those that are no longer requested. Resolves to false if there
   * were none.
   */
  async revise(
    requestFor: (transaction: Transaction, row: TransferRow) => Promise<AutomatedRequest | null>,
  ): Promise<boolean> {
    const { read } = this.#queue.database;
    const outdated = read.selectFrom('transfers').select('id').where(isOutdated).where('ordered_by', '=', this.#origin);
    const ids = await outdated.orderBy('seq').limit(MAX_REVISED_AT_ONCE).execute();
    if (ids.length === 0) return false;
    await transact(this.#queue, async (transaction) => {
      for (const { id } of ids) {
        const row = await transaction.find(id);
        if (row?.status !== 'queued' || !row.outdated) continue;
        await this.#revise(transaction, row, await requestFor(transaction, row));
      }
    });
    return true;
  }

  async #revise(transaction: Transaction, row: TransferRow, automatedRequest: AutomatedRequest | null): Promise<void> {
    if (automatedRequest && row.outdated === 'changed')
      await transaction.apply(row, { type: 'revise' }, revisionChanges(row, this.#describe(automatedRequest, row.id)));
    else await transaction.apply(row, { type: 'cancel_outdated', because: automatedRequest ? 'changed' : 'withdrawn' });
  }
}
