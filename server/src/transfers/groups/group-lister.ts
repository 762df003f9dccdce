import { exactUrl, inBatches, type ListingKind } from '@towline/shared';
import { fromJson, toJson } from '../../db/json.ts';
import { withName } from '../../db/resource-names.ts';
import type { GroupRow, Schema } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { checkMayUse } from '../../db/usage-rights.ts';
import { backoff } from '../../lib/backoff.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { joinLink } from '../../model/link-login.ts';
import type { ListFiles, ListRequest } from '../../model/listing.ts';
import { ListingReport } from '../../model/listing-report.ts';
import { locationOf, type NamedLocation } from '../../model/location.ts';
import { INTERNAL_ERROR, listingFailed, TransferError } from '../../model/transfer-error.ts';
import { type AutomatedRequest, type DescribeRequest, requestForListedFile } from '../../queue/automated-requests.ts';
import { enqueueAllWithin, type NewTransfer } from '../../queue/enqueue.ts';
import { changeGroup, endListing, findGroup } from '../../queue/group-actions.ts';
import { REPORT_FAILURES_AFTER_MS } from '../../queue/group-counts.ts';
import { recordLeftOut } from '../../queue/left-out.ts';
import { MAX_INTERRUPTIONS, type RecordSurvival } from '../../queue/listing-starts.ts';
import { lastRestoreAt } from '../../queue/restored.ts';
import { type QueueContext, StaleRevisionError, type Transaction, transact } from '../../queue/transaction.ts';
import { fillMoveToDates } from '../move-to.ts';
import { openSecrets } from '../stored-request.ts';
import { outputFolderMatcher, storedRequestSchema } from './group-request.ts';
import { type FileToQueue, QueuedFiles } from './queued-files.ts';

const FILES_PER_TRANSACTION = 100;
const MAX_UNWRITTEN_FILES = 200;
/** A write of fewer files counts as this many, so that a listing of empty folders soon notices a cancel. */
const MIN_FILES_COUNTED = 10;
const MOVED_MESSAGE = 'Several files have this name, and their order has changed since they were selected.';
const REPLACED_MESSAGE = 'The link no longer lists the files that it listed before. The site may be showing a notice.';
const INTERRUPTED_MESSAGE = `Towline stopped unexpectedly ${MAX_INTERRUPTIONS} times during this listing, so the listing was not restarted.`;

export interface ListerDependencies {
  queue: QueueContext;
  box: SecretBox;
  listFiles: ListFiles;
  describe: DescribeRequest;
  recordSurvival: RecordSurvival;
  retryDelaysMs: readonly number[];
  shutdown: AbortSignal;
}

/** Lists one group, and queues its files as they are found. A restarted listing adds only the missing files. */
export class GroupLister {
  readonly #deps: ListerDependencies;
  readonly #group: GroupRow;
  #report = new ListingReport();
  #hasFoundFiles = false;
  /** The listing continues while its files are written, so that small folders share a database commit. */
  readonly #writes: Promise<void>[] = [];
  #unwrittenFiles = 0;

  constructor(deps: ListerDependencies, group: GroupRow) {
    this.#deps = deps;
    this.#group = group;
  }

  async run(): Promise<void> {
    const { queue, recordSurvival, shutdown } = this.#deps;
    const stored = await queue.database.read
      .selectFrom('listings')
      .selectAll()
      .where('id', '=', this.#group.id)
      .executeTakeFirst();
    try {
      if (stored)
        await this.#list(stored)
          .finally(() => this.#finishWrites())
          .catch((error: unknown) => this.#report.addProblem('', this.#classify(error)));
      shutdown.throwIfAborted();
      await this.#write((transaction, group) => this.#recordResult(transaction, group));
    } catch (error) {
      await recordSurvival('groups', this.#group.id, 0);
      if (!(error instanceof StaleRevisionError)) throw error;
    }
  }

  async #list(stored: Schema['listings']): Promise<void> {
    const { queue, box, listFiles, shutdown } = this.#deps;
    if (this.#group.list_starts >= MAX_INTERRUPTIONS) throw listingFailed(INTERRUPTED_MESSAGE);
    await this.#write((transaction, { id, list_starts }) =>
      changeGroup(transaction, id, { list_starts: list_starts + 1 }),
    );
    const { sender_id: ownerId, destination_id, folder, id: groupId, created_at } = this.#group;
    const {
      source,
      ifExists,
      startAt,
      options: requestedOptions,
      ...choice
    } = fromJson(stored.request, storedRequestSchema);
    const { userInfo, headers, checksumUrl } = openSecrets(box, stored);
    const moveTo = requestedOptions.afterFetch?.moveTo;
    const startsAt = Math.max(startAt ?? 0, created_at);
    const options = moveTo
      ? { ...requestedOptions, afterFetch: { moveTo: fillMoveToDates(moveTo, startsAt) } }
      : requestedOptions;
    const isWithinSource = source.kind === 'file' && source.connectionId === destination_id;
    const queued = await QueuedFiles.of(queue.database.read, groupId);
    // A selected path may now belong to another file, so a path that is already queued is not selected again.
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
      skipsFolder: outputFolderMatcher(moveTo, isWithinSource ? folder : null),
      withChecksums: true,
    };
    const { kind, name, commit, batches, report } = await listFiles(request, shutdown);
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
      // Write even if there are no files, because the write detects a cancelled group.
      for (const filesToQueue of files.length > 0 ? inBatches(files, FILES_PER_TRANSACTION) : [[]])
        await this.#enqueueFiles(filesToQueue, target);
      this.#hasFoundFiles ||= batch.length > 0;
    }
    await this.#finishWrites();
    if (this.#group.total > 0 && !report.failure) this.#checkRestartedListing(kind, queued, only);
  }

  /** A restarted listing may report no problem, and still lack the files that the earlier listing lacked. */
  #checkRestartedListing(kind: ListingKind, queued: QueuedFiles, only: string[] | undefined): void {
    // A queued file may have moved to a selected path.
    for (const path of only ?? [])
      if (!queued.hasPath(path)) this.#report.addProblem(path, listingFailed(MOVED_MESSAGE));
    if (!only && (kind === 'page' || kind === 'index') && !queued.hasFoundAny)
      this.#report.addProblem('', listingFailed(REPLACED_MESSAGE));
  }

  async #enqueueFiles(files: FileToQueue[], target: Omit<AutomatedRequest, 'source'>): Promise<void> {
    const describeIn = (folder: string): Promise<NewTransfer[]> =>
      mapInSlices(files, ({ file, key, mayBeDuplicate }) => ({
        ...this.#deps.describe(
          requestForListedFile(file, { ...target, folder, ...(mayBeDuplicate && { ifExists: 'keep_both' }) }),
        ),
        asker_id: this.#group.id,
        idempotency_key: key,
      }));
    const described = await describeIn(target.folder);
    if (this.#unwrittenFiles + files.length > MAX_UNWRITTEN_FILES) await this.#finishWrites();
    const write = this.#write(async (transaction, { mode, paused, created_at, folder }) => {
      // The folder may have been renamed in Files during the listing.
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
    write.catch(() => {});
    this.#writes.push(write);
    this.#unwrittenFiles += Math.max(files.length, MIN_FILES_COUNTED);
  }

  /** Waits for all writes of files, and throws the first of their errors. */
  async #finishWrites(): Promise<void> {
    const writes = this.#writes.splice(0);
    this.#unwrittenFiles = 0;
    await Promise.allSettled(writes);
    await Promise.all(writes);
  }

  async #recordResult(
    transaction: Transaction,
    { id, total, list_tries, report_at, left_out_count }: GroupRow,
  ): Promise<void> {
    const { failure, transientProblem: transientError } = this.#report;
    // A listing that failed before it found any file is less informative than the earlier listing.
    const keepsRecord = failure && !this.#hasFoundFiles && left_out_count > 0;
    if (!keepsRecord) await recordLeftOut(transaction, id, this.#report);
    await changeGroup(transaction, id, { list_starts: 0 });
    if (!failure && total > 0) return endListing(transaction, id);
    const error = failure ?? listingFailed('No files were found.').toFailure();
    const delayMs = transientError ? this.#deps.retryDelaysMs[list_tries] : undefined;
    const waitMs =
      delayMs === undefined ? null : backoff(delayMs, transientError?.details.retryAfterMs ?? 0, Math.random());
    const list_at = waitMs === null ? null : Math.round(transaction.now + waitMs);
    const report = list_at === null && { report_at: report_at ?? transaction.now + REPORT_FAILURES_AFTER_MS };
    await changeGroup(transaction, id, { list_at, list_tries: list_tries + 1, error: toJson(error), ...report });
  }

  async #locate(connectionId: string | null): Promise<NamedLocation> {
    const [{ read }, { sender_id }] = [this.#deps.queue.database, this.#group];
    await checkMayUse(read, sender_id, connectionId ? [connectionId] : []);
    const location = await withName(read, locationOf(connectionId, sender_id));
    if (!location) throw new TransferError('permanent', 'remote_error', 'The connection has been removed.');
    return location;
  }

  #classify(error: unknown): TransferError {
    const { shutdown, queue } = this.#deps;
    shutdown.throwIfAborted();
    if (error instanceof StaleRevisionError || error instanceof DatabaseUnavailableError) throw error;
    if (error instanceof TransferError) return error;
    queue.log.error({ err: error, group: this.#group.id }, 'a listing failed unexpectedly');
    return new TransferError('transient', 'internal', INTERNAL_ERROR);
  }

  /**
   * Runs `work` in a transaction with the group's current row. Throws `StaleRevisionError` if the group has been
   * cancelled.
   */
  #write(work: (transaction: Transaction, group: GroupRow) => Promise<void>): Promise<void> {
    return transact(this.#deps.queue, async (transaction) => {
      const group = await findGroup(transaction.sql, this.#group.id);
      if (!group || group.list_at === null) throw new StaleRevisionError();
      await work(transaction, group);
    });
  }
}
