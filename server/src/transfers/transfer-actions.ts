import { originOf, Problem, type RetryRequest } from '@towline/shared';
import { type Actor, checkMayChangeLink } from '../accounts/can.ts';
import { labelOfKind, orNotFound } from '../db/resource-names.ts';
import type { TransferRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { SECOND } from '../lib/clock.ts';
import type { Staging } from '../model/staging.ts';
import { canRetry } from '../model/transition.ts';
import {
  cancel,
  deleteEndedTransfers,
  discardKeptBytes,
  dismiss,
  ifExistsChanges,
  moveToBackground,
  moveToFront,
  pause,
  resume,
  retry,
} from '../queue/actions.ts';
import { revoke } from '../queue/leases.ts';
import { findTransfer, type QueueContext } from '../queue/transaction.ts';
import { adoptOrphanedTransfers } from './departed-senders.ts';
import { toRetryChanges } from './stored-request.ts';
import { stagedNamesOf } from './sweep-staging.ts';
import { waitUntil } from './wait-until.ts';

/** How long a cancel or a pause waits for the worker, which may be dead or frozen. */
const STOP_TIMEOUT_MS = 2 * SECOND;

interface Options {
  queue: QueueContext;
  box: SecretBox;
  staging: Staging;
}

function requireEnded(row: TransferRow): TransferRow {
  if (row.ended_at === null) throw new Problem('wrong_state', 'This transfer has not finished. Cancel it first.');
  return row;
}

/**
 * If the stored secrets cannot be decrypted, a new link or checksum would overwrite them, and the site would be
 * contacted without its login.
 */
function checkLoginIsNotDropped(box: SecretBox, row: TransferRow, { url, checksum, headers }: RetryRequest): void {
  if (!row.secrets || (url === undefined && checksum === undefined) || box.canOpen(row.secrets, row.id)) return;
  if (headers) return;
  if (url && (url.username || url.password || originOf(url) !== row.site)) return;
  throw new Problem(
    'wrong_state',
    "This transfer's login or headers cannot be read, because the server's secret key has changed. Enter the link with its user name and password, or add a new transfer.",
  );
}

/**
 * If a transfer's schedule or feed has been changed, a retry follows the new settings. Throws if the request was
 * withdrawn, or if the retry has its own changes.
 */
function checkIsStillRequested(
  { outdated, ordered_by: origin, status }: TransferRow,
  { resend: _resend, ...changes }: RetryRequest,
): void {
  const label = labelOfKind(origin ?? 'schedule');
  if (outdated === 'withdrawn' && status === 'cancelled')
    throw new Problem(
      'wrong_state',
      `The ${label} that created this transfer has been removed or no longer needs it. Add a new transfer instead.`,
    );
  if (outdated && Object.keys(changes).length > 0)
    throw new Problem(
      'wrong_state',
      `The ${label} that created this transfer has been changed. Retry the transfer without changes to use the current settings.`,
    );
}

/**
 * The actions that a user can take on transfers. The caller must already have checked that the user may act on the row.
 */
export class TransferActions {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  async cancel(before: TransferRow): Promise<void> {
    const [requested] = await cancel(this.#options.queue, [before.id], 'user');
    let row = await this.#waitForStop(requested);
    // The bytes are being discarded, so it is safe to revoke the claim before its lease expires.
    if (row?.cancel_reason && row.claim_token) [row] = await revoke(this.#options.queue, row.id, row.claim_token);
    await this.#deleteDiscardedFiles(before, row);
  }

  async dropKept(rows: TransferRow[]): Promise<void> {
    const ids = rows.map(({ id }) => id);
    const after = new Map((await discardKeptBytes(this.#options.queue, ids)).map((row) => [row.id, row]));
    for (const before of rows) await this.#deleteDiscardedFiles(before, after.get(before.id));
  }

  async moveToBackground(row: TransferRow): Promise<void> {
    await moveToBackground(this.#options.queue, [row.id], 'user');
  }

  async pause(before: TransferRow): Promise<void> {
    const [row] = await pause(this.#options.queue, [before.id]);
    await this.#waitForStop(row);
  }

  async resume(row: TransferRow, startAt = 0): Promise<void> {
    await resume(this.#options.queue, [row.id], startAt);
  }

  async moveToFront(row: TransferRow): Promise<void> {
    await moveToFront(this.#options.queue, row.id);
  }

  async dismiss(row: TransferRow): Promise<void> {
    await dismiss(this.#options.queue, [requireEnded(row).id]);
  }

  async forget(row: TransferRow): Promise<void> {
    await deleteEndedTransfers(this.#options.queue, [requireEnded(row).id]);
  }

  async retry(user: Actor, row: TransferRow, request: RetryRequest): Promise<void> {
    if (!canRetry(row))
      throw new Problem(
        'wrong_state',
        `Only a failed or cancelled transfer can be retried. The status of this transfer is ${row.status}.`,
      );
    const { queue, box } = this.#options;
    if ((request.url ?? request.headers ?? request.checksum) !== undefined) checkMayChangeLink(user, row);
    checkIsStillRequested(row, request);
    checkLoginIsNotDropped(box, row, request);
    const changes = toRetryChanges(box, row, request);
    const choice =
      request.ifExists &&
      ifExistsChanges({ ...row, options: changes.options ?? row.options }, request.ifExists, user.id);
    await adoptOrphanedTransfers(queue, user, [row.id]);
    await retry({ ...queue, author: user }, [row.id], { ...changes, ...choice }, { isConfirmed: true });
  }

  /** Deletes discarded staged files now, without waiting for the sweep. */
  async #deleteDiscardedFiles(before: TransferRow, after: TransferRow | undefined): Promise<void> {
    if (!after?.ended_at || stagedNamesOf(after).length > 0) return;
    for (const name of stagedNamesOf(before)) await this.#options.staging.discard(name);
  }

  /** Resolves to the transfer once the claim that was asked to stop has ended, or after `STOP_TIMEOUT_MS`. */
  async #waitForStop(requested: TransferRow | undefined): Promise<TransferRow | undefined> {
    if (requested?.status !== 'running' || !requested.claim_token) return requested;
    const { queue } = this.#options;
    const { id, claim_token: token } = requested;
    const read = async (): Promise<TransferRow> => orNotFound(await findTransfer(queue.database.read, id), 'transfer');
    const isReached = (row: TransferRow): boolean => row.claim_token !== token;
    return waitUntil(queue, { id, read, isReached, signal: AbortSignal.timeout(STOP_TIMEOUT_MS) });
  }
}
