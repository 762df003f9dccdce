import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { type EndpointName, type Group, hasEnded, type Overview, type Transfer } from '@towline/shared';
import { api, queryClient, refresh } from './client.ts';

const OVERVIEW_QUERY_KEY = ['overview'];
const MIN_REFRESH_INTERVAL_MS = 700;

const TRANSFER_ENDPOINTS: EndpointName[] = [
  'overview',
  'list',
  'get',
  'listGroupFiles',
  'listFolder',
  'space',
  'listConnections',
  'listAlerts',
];

/** The endpoints that are waiting to be refetched. */
const staleEndpoints = new Set<EndpointName>();

function newerRevision<T extends Transfer | Group>(cached: T | undefined, incoming: T): T {
  return cached && cached.revision > incoming.revision ? cached : incoming;
}

async function fetchOverview(): Promise<Overview> {
  const overview = await api.call('overview');
  const previous = queryClient.getQueryData<Overview>(OVERVIEW_QUERY_KEY);
  // Changed counts mean that other lists are stale too. The server pushes no update for a deletion from the history,
  // and no updates at all while the WebSocket is closed.
  if (previous && JSON.stringify(previous.counts) !== JSON.stringify(overview.counts)) refreshTransfers();
  const cachedById = new Map(previous?.items.map((transfer) => [transfer.id, transfer]));
  return {
    ...overview,
    items: overview.items.map((transfer) => newerRevision(cachedById.get(transfer.id), transfer)),
    groups: overview.groups.map((group) =>
      newerRevision(
        previous?.groups.find(({ id }) => id === group.id),
        group,
      ),
    ),
  };
}

export function useOverview(options: { enabled?: boolean; refetchInterval?: number } = {}): UseQueryResult<Overview> {
  return useQuery({ queryKey: OVERVIEW_QUERY_KEY, queryFn: fetchOverview, ...options });
}

async function refreshStaleEndpoints(): Promise<void> {
  while (staleEndpoints.size > 0) {
    await new Promise((resolve) => window.setTimeout(resolve, MIN_REFRESH_INTERVAL_MS));
    // A fetch that is in progress may have started before the change, so let it finish and refetch afterwards.
    for (const name of staleEndpoints)
      if (!queryClient.isFetching({ queryKey: [name] }) && staleEndpoints.delete(name)) refresh(name);
  }
}

/**
 * Refetches the overview and every other query that shows transfers. Calls in quick succession are combined into one
 * refetch.
 */
export function refreshTransfers(): void {
  const isRefreshScheduled = staleEndpoints.size > 0;
  for (const name of TRANSFER_ENDPOINTS) staleEndpoints.add(name);
  if (!isRefreshScheduled) void refreshStaleEndpoints();
}

/**
 * Writes updated transfers into the cached overview. Updates come from the WebSocket, polls and API replies in any
 * order, so the highest revision wins.
 */
export function updateCachedTransfers(incoming: Transfer[]): void {
  queryClient.setQueryData<Overview>(OVERVIEW_QUERY_KEY, (overview) => {
    if (!overview) return overview;
    const items = new Map(overview.items.map((transfer) => [transfer.id, transfer]));
    for (const transfer of incoming) {
      if (transfer.group) continue;
      const cached = items.get(transfer.id);
      if (cached?.status !== transfer.status || hasEnded(transfer)) refreshTransfers();
      // Do not add an ended transfer that is not listed already. It may have ended long ago, and be updated only
      // because its file was renamed.
      if (cached || !hasEnded(transfer)) items.set(transfer.id, newerRevision(cached, transfer));
    }
    return { ...overview, items: [...items.values()] };
  });
}

/** Writes updated groups into the cached overview. The highest revision wins. */
export function updateCachedGroups(incoming: Group[]): void {
  queryClient.setQueryData<Overview>(OVERVIEW_QUERY_KEY, (overview) => {
    if (!overview) return overview;
    const groups = new Map(overview.groups.map((group) => [group.id, group]));
    for (const group of incoming) {
      const cached = groups.get(group.id);
      if (cached?.revision !== group.revision) refreshTransfers();
      if (cached || group.endedAt === null) groups.set(group.id, newerRevision(cached, group));
    }
    return { ...overview, groups: [...groups.values()] };
  });
}

/** Removes the row of a dismissed transfer at once, so that its buttons cannot be pressed again. */
export function removeTransferRow(transferId: string): void {
  queryClient.setQueryData<Overview>(
    OVERVIEW_QUERY_KEY,
    (overview) => overview && { ...overview, items: overview.items.filter(({ id }) => id !== transferId) },
  );
  refresh('overview', 'listGroupFiles', 'list');
}

export async function dismissTransfer(id: string): Promise<void> {
  await api.call('dismiss', { id });
  removeTransferRow(id);
}

/** Deletes an ended transfer from the history. A team's operator may not do that, so its row is removed first. */
export async function discardTransfer(id: string): Promise<void> {
  await dismissTransfer(id);
  await api.call('forget', { id });
}

/** Displays the transfer that an action returned, and refetches the queries that the action may have affected. */
export function applyActionResult(transfer: Transfer): void {
  updateCachedTransfers([transfer]);
  refresh('overview', 'get', 'history', 'list', 'listGroupFiles', 'restore');
}
