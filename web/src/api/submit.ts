import {
  type Group,
  type GroupRequestInput,
  HEARTBEAT_INTERVAL_MS,
  inBatches,
  Problem,
  type Transfer,
  type TransferRequestInput,
} from '@towline/shared';
import { api, isUnavailableError } from './client.ts';
import { refreshTransfers, removeTransferRow, updateCachedGroups, updateCachedTransfers } from './overview.ts';
import { holdLease, isLeasedByThisTab } from './tab-leases.ts';

export type SubmitMode = 'now' | 'queue';

const HEADERS_TIMEOUT_MS = 4000;
/** A browser opens at most six connections to a host. Two of them stay free for heartbeats and other requests. */
const MAX_CONCURRENT_STARTS = 4;

/**
 * Sends one `start` request and closes its response as soon as the headers arrive. An open response would occupy one of
 * the browser's connections.
 */
async function startOnce(id: string): Promise<void> {
  try {
    const response = await api.send('start', { id, signal: AbortSignal.timeout(HEADERS_TIMEOUT_MS) });
    await response.body?.cancel();
  } catch (error) {
    if (error instanceof Problem && error.code === 'too_many_immediate') throw error;
    // A proxy may delay the response headers although it has forwarded the request, so check whether the transfer
    // started.
    if ((await api.call('get', { id })).status === 'prepared')
      throw new Problem('unavailable', 'The download did not start.');
  }
}

/**
 * Starts the transfer, and retries for as long as this tab holds its lease. Resolves to false if the transfer had to be
 * moved to the queue instead.
 */
async function startWithRetries(id: string): Promise<boolean> {
  while (isLeasedByThisTab(id)) {
    try {
      await startOnce(id);
      break;
    } catch (error) {
      if (!isUnavailableError(error)) return api.call('background', { id }).then(() => false);
      await new Promise((resolve) => window.setTimeout(resolve, HEARTBEAT_INTERVAL_MS));
    }
  }
  return true;
}

/**
 * Applies the current submission to a group, which the server may have stored earlier under the same idempotency key.
 * Retries a cancelled group, moves an immediate group to the background if `submitMode` is `queue`, and holds the lease
 * of a group that stays immediate.
 */
async function applySubmitMode(storedGroup: Group, submitMode: SubmitMode): Promise<Group> {
  const { id, status, mode } = storedGroup;
  let group = storedGroup;
  if (status === 'cancelled') group = await api.call('retryGroup', { id, body: {} });
  else if (mode === 'immediate' && submitMode === 'queue') group = await api.call('backgroundGroup', { id });
  if (group.mode === 'immediate') holdLease(id);
  updateCachedGroups([group]);
  refreshTransfers();
  return group;
}

export async function submitGroup(request: GroupRequestInput, submitMode: SubmitMode, key: string): Promise<Group> {
  const body = { ...request, now: submitMode === 'now' };
  const add = (): Promise<Group> => api.call('addGroup', { body, headers: { 'idempotency-key': key } });
  // Retry once if there is no response. If the first request did arrive, the group's lease is already running and the
  // transfer that the files were chosen from is no longer listed.
  const group = await add().catch((error: unknown) => (isUnavailableError(error) ? add() : Promise.reject(error)));
  if (request.transfer) removeTransferRow(request.transfer);
  return applySubmitMode(group, submitMode);
}

/**
 * Submits the links in one batch, and resolves once the server has stored all of them. Returns the transfers that
 * belong to no group. A link that was already submitted under this idempotency key is not stored again: its transfer is
 * retried if it was cancelled, or moved to the background if `submitMode` is `queue`.
 */
export async function submitLinks(
  requests: TransferRequestInput[],
  submitMode: SubmitMode,
  key: string,
): Promise<Transfer[]> {
  const { items } = await api.call('queueBatch', {
    body: {
      transfers: requests.map((request) => ({
        ...request,
        offerChoice: !request.mirrors?.[0] && !request.allowWebPage,
      })),
      now: submitMode === 'now',
      matchBy: 'content',
    },
    headers: { 'idempotency-key': key },
  });
  // An immediate group is already running, so start renewing its lease before awaiting anything else.
  for (const { group, mode } of items) if (group && mode === 'immediate' && !isLeasedByThisTab(group)) holdLease(group);
  for (const id of new Set(items.flatMap(({ group }) => group ?? [])))
    await applySubmitMode(await api.call('getGroup', { id }), submitMode);
  const transfers: Transfer[] = [];
  for (const transfer of items.filter(({ group }) => !group)) {
    const { id, status, mode } = transfer;
    if (status === 'cancelled') transfers.push(await api.call('retry', { id, body: {} }));
    else if (mode === 'immediate' && submitMode === 'queue') transfers.push(await api.call('background', { id }));
    else transfers.push(transfer);
  }
  for (const { id, mode } of transfers) if (mode === 'immediate') holdLease(id);
  updateCachedTransfers(transfers);
  refreshTransfers();
  return transfers;
}

/**
 * Starts the transfers that were submitted with "Download now". Resolves to the number of transfers that were queued
 * instead.
 */
export async function startImmediateTransfers(transfers: Transfer[]): Promise<number> {
  const started: boolean[] = [];
  for (const batch of inBatches(transfers, MAX_CONCURRENT_STARTS))
    started.push(...(await Promise.all(batch.map(({ id, mode }) => mode === 'immediate' && startWithRetries(id)))));
  return started.filter((hasStarted) => !hasStarted).length;
}
