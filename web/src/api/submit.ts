import {
  type Group,
  type GroupRequestInput,
  HEARTBEAT_INTERVAL_MS,
  inBatches,
  Problem,
  type Transfer,
  type TransferRequestInput,
} from '@towline/shared';
import { api, isUnanswered } from './client.ts';
import { refreshTransfers, removeRow, showGroups, showTransfers } from './overview.ts';
import { hold, isHeldHere } from './tab-leases.ts';

export type Way = 'now' | 'queue';

const HEADERS_WITHIN_MS = 4000;
/** Of the browser's six connections, two stay free for heartbeats and the rest. */
const STARTS_AT_ONCE = 4;

/** A held `start` would use up one of the browser's connections, so it is hung up on once it has answered. */
async function startOnce(id: string): Promise<void> {
  try {
    const response = await api.send('start', { id, signal: AbortSignal.timeout(HEADERS_WITHIN_MS) });
    await response.body?.cancel();
  } catch (error) {
    if (error instanceof Problem && error.code === 'too_many_immediate') throw error;
    // A proxy that holds back the headers has passed the request on all the same.
    if ((await api.call('get', { id })).status === 'prepared') throw new Problem('unavailable', 'It did not start.');
  }
}

/** Tries for as long as the tab holds it. Resolves to false if it had to go to the queue instead. */
async function start(id: string): Promise<boolean> {
  while (isHeldHere(id)) {
    try {
      await startOnce(id);
      break;
    } catch (error) {
      if (!isUnanswered(error)) return api.call('background', { id }).then(() => false);
      await new Promise((resolve) => window.setTimeout(resolve, HEARTBEAT_INTERVAL_MS));
    }
  }
  return true;
}

/** A group that the server was given before, under the same key, goes on as is asked now. */
async function takeUp(known: Group, way: Way): Promise<Group> {
  const { id, status, mode } = known;
  let group = known;
  if (status === 'cancelled') group = await api.call('retryGroup', { id, body: {} });
  else if (mode === 'immediate' && way === 'queue') group = await api.call('backgroundGroup', { id });
  if (group.mode === 'immediate') hold(id);
  showGroups([group]);
  refreshTransfers();
  return group;
}

export async function submitGroup(request: GroupRequestInput, way: Way, key: string): Promise<Group> {
  const body = { ...request, now: way === 'now' };
  const add = (): Promise<Group> => api.call('addGroup', { body, headers: { 'idempotency-key': key } });
  // If it has arrived, its lease is running, and the row that it was chosen from has gone.
  const group = await add().catch((error: unknown) => (isUnanswered(error) ? add() : Promise.reject(error)));
  if (request.transfer) removeRow(request.transfer);
  return takeUp(group, way);
}

/**
 * Resolves once the server has all of these links, which it takes in one step, to those that are in no group. A link
 * that it was given under this key before is not stored again, and goes on as is asked now.
 */
export async function submitLinks(requests: TransferRequestInput[], way: Way, key: string): Promise<Transfer[]> {
  const { items } = await api.call('queueBatch', {
    body: {
      transfers: requests.map((request) => ({
        ...request,
        offerChoice: !request.mirrors?.[0] && !request.allowWebPage,
      })),
      now: way === 'now',
      matchBy: 'content',
    },
    headers: { 'idempotency-key': key },
  });
  // A group has begun by now, so its lease is taken before anything else is waited for.
  for (const { group, mode } of items) if (group && mode === 'immediate' && !isHeldHere(group)) hold(group);
  for (const id of new Set(items.flatMap(({ group }) => group ?? [])))
    await takeUp(await api.call('getGroup', { id }), way);
  const transfers: Transfer[] = [];
  for (const transfer of items.filter(({ group }) => !group)) {
    const { id, status, mode } = transfer;
    if (status === 'cancelled') transfers.push(await api.call('retry', { id, body: {} }));
    else if (mode === 'immediate' && way === 'queue') transfers.push(await api.call('background', { id }));
    else transfers.push(transfer);
  }
  for (const { id, mode } of transfers) if (mode === 'immediate') hold(id);
  showTransfers(transfers);
  refreshTransfers();
  return transfers;
}

/** Starts what was submitted for now. Resolves to the number of those that are in the queue instead. */
export async function startAll(transfers: Transfer[]): Promise<number> {
  const started: boolean[] = [];
  for (const batch of inBatches(transfers, STARTS_AT_ONCE))
    started.push(...(await Promise.all(batch.map(({ id, mode }) => mode === 'immediate' && start(id)))));
  return started.filter((hasStarted) => !hasStarted).length;
}
