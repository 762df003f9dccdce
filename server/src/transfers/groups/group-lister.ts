import { exactUrl, inBatches, type ListingKind } from '@towline/shared';
import { joinLink } from '../../core/link-login.ts';
import type { ListFiles, ListRequest } from '../../core/listing.ts';
import { ListingReport } from '../../core/listing-report.ts';
import { locationOf, type NamedLocation } from '../../core/location.ts';
import { INTERNAL_ERROR, listingFailed, TransferError } from '../../core/transfer-error.ts';
import { fromJson, toJson } from '../../db/json.ts';
import { withName } from '../../db/named.ts';
import type { GroupRow, Schema } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { checkMayUse } from '../../db/usable.ts';
import { backoff } from '../../lib/backoff.ts';
import { DatabaseUnavailable } from '../../lib/loop.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { enqueueAllWithin, type NewTransfer } from '../../queue/enqueue.ts';
import { changeGroup, endListing, findGroup } from '../../queue/group-actions.ts';
import { REPORT_FAILURES_AFTER_MS } from '../../queue/group-counts.ts';
import { recordLeftOut } from '../../queue/left-out.ts';
import { type DescribeOrder, listedOrder, type Order } from '../../queue/orders.ts';
import { lastRestoreAt } from '../../queue/restored.ts';
import { Overtaken, type QueueContext, type Transaction, transact } from '../../queue/transaction.ts';
import { filledMoveTo } from '../move-to.ts';
import { openSecrets } from '../stored-request.ts';
import { ownFolderMatcher, storedRequestSchema } from './group-request.ts';
import { type FileToQueue, QueuedFiles } from './queued-files.ts';

const FILES_PER_TRANSACTION = 100;
/** The listing itself may be what ends the server, and would then do so after each restart. */
const MAX_INTERRUPTIONS = 3;
const MOVED = 'The files of this name have changed their order since they were chosen.';
const REPLACED = 'The link no longer lists the files that it listed before. The site may be showing a notice.';
const INTERRUPTED = `The server stopped unexpectedly during this listing ${MAX_INTERRUPTIONS} times, so it was not started again.`;

export interface ListerParts {
  queue: QueueContext;
  box: SecretBox;
  listFiles: ListFiles;
  describe: DescribeOrder;
  retryDelaysMs: readonly number[];
  closing: AbortSignal;
}

/** Lists one group, and queues its files as they are found. A listing that begins again adds only what is missing. */
export class GroupLister {
  readonly #parts: ListerParts;
  readonly #group: GroupRow;
  #report = new ListingReport();
  #hasFoundFiles = false;

  constructor(parts: ListerParts, group: GroupRow) {
    this.#parts = parts;
    this.#group = group;
  }

  async run(): Promise<void> {
    const { queue, closing } = this.#parts;
    const stored = await queue.database.read
      .selectFrom('listings')
      .selectAll()
      .where('id', '=', this.#group.id)
      .executeTakeFirst();
    try {
      if (stored)
        await this.#list(stored).catch((error: unknown) => this.#report.addProblem('', this.#classify(error)));
      closing.throwIfAborted();
      await this.#write((transaction, group) => this.#end(transaction, group));
    } catch (error) {
      // The process has survived this listing, so it does not count as an interruption.
      await queue.database.write((sql) =>
        sql.updateTable('groups').set({ list_starts: 0 }).where('id', '=', this.#group.id).execute(),
      );
      if (!(error instanceof Overtaken)) throw error;
    }
  }

  async #list(stored: Schema['listings']): Promise<void> {
    const { queue, box, listFiles, closing } = this.#parts;
    if (this.#group.list_starts >= MAX_INTERRUPTIONS) throw listingFailed(INTERRUPTED);
    await this.#write((transaction, { id, list_starts }) =>
      changeGroup(transaction, id, { list_starts: list_starts + 1 }),
    );
    const { sender_id: ownerId, destination_id, folder, id: groupId, created_at } = this.#group;
    const { source, ifExists, startAt, options: asked, ...choice } = fromJson(stored.request, storedRequestSchema);
    const { userInfo, headers, checksumUrl } = openSecrets(box, stored);
    const moveTo = asked.afterFetch?.moveTo;
    const startsAt = Math.max(startAt ?? 0, created_at);
    const options = moveTo ? { ...asked, afterFetch: { moveTo: filledMoveTo(moveTo, startsAt) } } : asked;
    const isWithinSource = source.kind === 'file' && source.connectionId === destination_id;
    const queued = await QueuedFiles.of(queue.database.read, groupId);
    // A ticked path may by now be another file's, so a path that has been queued is not chosen again.
    const only = choice.only?.filter((path) => !queued.hasPath(path));
    const request: ListRequest = {
      ownerId,
      source:
        source.kind === 'link'
          ? { kind: 'link', url: joinLink(source.url, userInfo), headers }
          : { kind: 'file', from: await this.#locate(source.connectionId), path: source.path },
      ...choice,
      only,
      ...(checksumUrl && { checksum: exactUrl(checksumUrl) }),
      skipsFolder: ownFolderMatcher(moveTo, isWithinSource ? folder : null),
      withChecksums: true,
    };
    const { kind, name, commit, batches, report } = await listFiles(request, closing);
    this.#report = report;
    if (commit) {
      const pinned = JSON.stringify({ ...fromJson(stored.request, storedRequestSchema), commit });
      await this.#write(async ({ sql }) => {
        await sql.updateTable('listings').set({ request: pinned }).where('id', '=', groupId).execute();
      });
    }
    if (this.#group.total === 0) await this.#write((transaction) => changeGroup(transaction, groupId, { name }));
    for await (const batch of batches) {
      const files = await queued.missingFrom(batch);
      const target = {
        ownerId,
        destination: await this.#locate(destination_id),
        folder,
        ifExists,
        startAt,
        options,
        groupId,
      };
      // Also with no files, which shows whether the group has been cancelled.
      for (const some of files.length > 0 ? inBatches(files, FILES_PER_TRANSACTION) : [[]])
        await this.#queue(some, target);
      this.#hasFoundFiles ||= batch.length > 0;
    }
    if (this.#group.total > 0 && !report.failure) this.#checkRepeat(kind, queued, only);
  }

  /** A listing that began again may have no problem of its own, and still lack what the earlier listing lacked. */
  #checkRepeat(kind: ListingKind, queued: QueuedFiles, only: string[] | undefined): void {
    // A queued file may have moved to a ticked path.
    for (const path of only ?? []) if (!queued.hasPath(path)) this.#report.addProblem(path, listingFailed(MOVED));
    if (!only && (kind === 'page' || kind === 'index') && !queued.hasFoundAny)
      this.#report.addProblem('', listingFailed(REPLACED));
  }

  async #queue(files: FileToQueue[], target: Omit<Order, 'source'>): Promise<void> {
    const describeIn = (folder: string): Promise<NewTransfer[]> =>
      mapInSlices(files, ({ file, key, mayBeRepeat }) => ({
        ...this.#parts.describe(
          listedOrder(file, { ...target, folder, ...(mayBeRepeat && { ifExists: 'keep_both' }) }),
        ),
        asker_id: this.#group.id,
        idempotency_key: key,
      }));
    const described = await describeIn(target.folder);
    await this.#write(async (transaction, { mode, paused, created_at, folder }) => {
      // Its folder may have been renamed in Files during the listing.
      const transfers = folder === target.folder ? described : await describeIn(folder);
      const isFromBackup = created_at < (await lastRestoreAt(transaction.sql));
      const state = isFromBackup
        ? ({ hold: paused ? 'restore_and_user' : 'restore' } as const)
        : ({ mode, hold: paused ? 'user' : null } as const);
      await enqueueAllWithin(
        transaction,
        transfers.map((transfer) => ({ ...transfer, ...state })),
      );
    });
  }

  async #end(transaction: Transaction, { id, total, list_tries, report_at, left_out_count }: GroupRow): Promise<void> {
    const { failure, transientProblem: passing } = this.#report;
    // A listing that failed at its start tells less than the earlier listing did.
    const keepsRecord = failure && !this.#hasFoundFiles && left_out_count > 0;
    if (!keepsRecord) await recordLeftOut(transaction, id, this.#report);
    await changeGroup(transaction, id, { list_starts: 0 });
    if (!failure && total > 0) return endListing(transaction, id);
    const error = failure ?? listingFailed('No files were found there.').toFailure();
    const delayMs = passing ? this.#parts.retryDelaysMs[list_tries] : undefined;
    const waitMs = delayMs === undefined ? null : backoff(delayMs, passing?.details.retryAfterMs ?? 0, Math.random());
    const list_at = waitMs === null ? null : Math.round(transaction.now + waitMs);
    const report = list_at === null && { report_at: report_at ?? transaction.now + REPORT_FAILURES_AFTER_MS };
    await changeGroup(transaction, id, { list_at, list_tries: list_tries + 1, error: toJson(error), ...report });
  }

  async #locate(connectionId: string | null): Promise<NamedLocation> {
    const [{ read }, { sender_id }] = [this.#parts.queue.database, this.#group];
    await checkMayUse(read, sender_id, connectionId ? [connectionId] : []);
    const location = await withName(read, locationOf(connectionId, sender_id));
    if (!location) throw new TransferError('permanent', 'remote_error', 'The connection has been removed.');
    return location;
  }

  #classify(error: unknown): TransferError {
    const { closing, queue } = this.#parts;
    closing.throwIfAborted();
    if (error instanceof Overtaken || error instanceof DatabaseUnavailable) throw error;
    if (error instanceof TransferError) return error;
    queue.log.error({ err: error, group: this.#group.id }, 'a listing failed unexpectedly');
    return new TransferError('transient', 'internal', INTERNAL_ERROR);
  }

  /** With the group as it is now, unless it has been cancelled. */
  #write(work: (transaction: Transaction, group: GroupRow) => Promise<void>): Promise<void> {
    return transact(this.#parts.queue, async (transaction) => {
      const group = await findGroup(transaction.sql, this.#group.id);
      if (!group || group.list_at === null) throw new Overtaken();
      await work(transaction, group);
    });
  }
}
