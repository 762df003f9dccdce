import { originOf, Problem, type RetryRequest } from '@towline/shared';
import { type Actor, checkMayRedirect } from '../access/can.ts';
import type { Staging } from '../core/staging.ts';
import { canRetry } from '../core/transition.ts';
import { found } from '../db/named.ts';
import type { TransferRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { SECOND } from '../lib/clock.ts';
import {
  cancel,
  choosingIfExists,
  dismiss,
  forget,
  forgetBytes,
  moveToBackground,
  moveToFront,
  pause,
  resume,
  retry,
} from '../queue/actions.ts';
import { revoke } from '../queue/leases.ts';
import { takeOver } from '../queue/leaving.ts';
import { findTransfer, type QueueContext } from '../queue/transaction.ts';
import { toRetryChanges } from './stored-request.ts';
import { stagedNamesOf } from './sweep-staging.ts';
import { waitUntil } from './wait-until.ts';

/** How long a cancel or a pause waits for the worker, which may be dead or frozen. */
const STOP_WITHIN_MS = 2 * SECOND;

interface Options {
  queue: QueueContext;
  box: SecretBox;
  staging: Staging;
}

function ended(row: TransferRow): TransferRow {
  if (row.ended_at === null) throw new Problem('wrong_state', 'This transfer has not ended. Cancel it first.');
  return row;
}

/** A new link or checksum is sealed in place of secrets that cannot be read, and the site would be asked without them. */
function checkLoginIsNotDropped(box: SecretBox, row: TransferRow, { url, checksum, headers }: RetryRequest): void {
  if (!row.secrets || (url === undefined && checksum === undefined) || box.opens(row.secrets, row.id)) return;
  if (headers) return;
  if (url && (url.username || url.password || originOf(url) !== row.site)) return;
  throw new Problem(
    'wrong_state',
    "This transfer's login or headers cannot be read, because the server's secret key has changed. Give the link with its user name and password, or queue it anew.",
  );
}

/** The transfer of a schedule or feed that has been changed does what that says now, if anything. */
function checkIsStillOrdered(
  { outdated, ordered_by: orderer, status }: TransferRow,
  { resend: _resend, ...changes }: RetryRequest,
): void {
  if (outdated === 'withdrawn' && status === 'cancelled')
    throw new Problem(
      'wrong_state',
      `Its ${orderer} has been removed, or does not ask for it any more. Queue it anew.`,
    );
  if (outdated && Object.keys(changes).length > 0)
    throw new Problem(
      'wrong_state',
      `Its ${orderer} has been changed since. Retry it unchanged, and it does what is set now.`,
    );
}

/** What a user can do with transfers. A row that is passed in is one that they may do that to. */
export class TransferActions {
  readonly #options: Options;

  constructor(options: Options) {
    this.#options = options;
  }

  async cancel(before: TransferRow): Promise<void> {
    const [asked] = await cancel(this.#options.queue, [before.id], 'user');
    let row = await this.#stopped(asked);
    // Its bytes are unwanted, so nothing is lost by not waiting for its lease to run out.
    if (row?.cancel_reason && row.claim_token) [row] = await revoke(this.#options.queue, row.id, row.claim_token);
    await this.#discardGivenUp(before, row);
  }

  async dropKept(rows: TransferRow[]): Promise<void> {
    const ids = rows.map(({ id }) => id);
    const after = new Map((await forgetBytes(this.#options.queue, ids)).map((row) => [row.id, row]));
    for (const before of rows) await this.#discardGivenUp(before, after.get(before.id));
  }

  async moveToBackground(row: TransferRow): Promise<void> {
    await moveToBackground(this.#options.queue, [row.id], 'user');
  }

  async pause(before: TransferRow): Promise<void> {
    const [row] = await pause(this.#options.queue, [before.id]);
    await this.#stopped(row);
  }

  async resume(row: TransferRow, startAt = 0): Promise<void> {
    await resume(this.#options.queue, [row.id], startAt);
  }

  async moveToFront(row: TransferRow): Promise<void> {
    await moveToFront(this.#options.queue, row.id);
  }

  async dismiss(row: TransferRow): Promise<void> {
    await dismiss(this.#options.queue, [ended(row).id]);
  }

  async forget(row: TransferRow): Promise<void> {
    await forget(this.#options.queue, [ended(row).id]);
  }

  async retry(user: Actor, row: TransferRow, request: RetryRequest): Promise<void> {
    if (!canRetry(row))
      throw new Problem(
        'wrong_state',
        `Only a failed or cancelled transfer can be retried, and this one is ${row.status}.`,
      );
    const { queue, box } = this.#options;
    if ((request.url ?? request.headers ?? request.checksum) !== undefined) checkMayRedirect(user, row);
    checkIsStillOrdered(row, request);
    checkLoginIsNotDropped(box, row, request);
    const changes = toRetryChanges(box, row, request);
    const choice = request.ifExists && choosingIfExists(row, request.ifExists, user.id);
    await takeOver(queue, user, [row.id]);
    await retry({ ...queue, author: user }, [row.id], { ...changes, ...choice }, { isConfirmed: true });
  }

  /** Frees the disk now, where the sweep would only later. */
  async #discardGivenUp(before: TransferRow, after: TransferRow | undefined): Promise<void> {
    if (!after?.ended_at || stagedNamesOf(after).length > 0) return;
    for (const name of stagedNamesOf(before)) await this.#options.staging.discard(name);
  }

  /** Resolves to the transfer once the claim that was asked to stop has ended, or the time for that has. */
  async #stopped(asked: TransferRow | undefined): Promise<TransferRow | undefined> {
    if (asked?.status !== 'running' || !asked.claim_token) return asked;
    const { queue } = this.#options;
    const { id, claim_token: token } = asked;
    const read = async (): Promise<TransferRow> => found(await findTransfer(queue.database.read, id), 'transfer');
    const isReached = (row: TransferRow): boolean => row.claim_token !== token;
    return waitUntil(queue, { id, read, isReached, signal: AbortSignal.timeout(STOP_WITHIN_MS) });
  }
}
