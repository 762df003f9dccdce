import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { type EndpointName, type Group, hasEnded, type Overview, type Transfer } from '@towline/shared';
import { api, cache, refresh } from './client.ts';

const KEY = ['overview'];
const REFRESH_AT_MOST_EVERY_MS = 700;

const SHOW_TRANSFERS: EndpointName[] = [
  'overview',
  'list',
  'get',
  'listGroupFiles',
  'listFolder',
  'space',
  'listConnections',
  'listAlerts',
];

/** Those that have yet to be read again. */
const outdated = new Set<EndpointName>();

function newer<Thing extends Transfer | Group>(known: Thing | undefined, arrived: Thing): Thing {
  return known && known.revision > arrived.revision ? known : arrived;
}

async function fetchOverview(): Promise<Overview> {
  const overview = await api.call('overview');
  const before = cache.getQueryData<Overview>(KEY);
  // No news is pushed of a deletion from the history, and none at all without the socket.
  if (before && JSON.stringify(before.counts) !== JSON.stringify(overview.counts)) refreshTransfers();
  const known = new Map(before?.items.map((transfer) => [transfer.id, transfer]));
  return {
    ...overview,
    items: overview.items.map((transfer) => newer(known.get(transfer.id), transfer)),
    groups: overview.groups.map((group) =>
      newer(
        before?.groups.find(({ id }) => id === group.id),
        group,
      ),
    ),
  };
}

export function useOverview(): UseQueryResult<Overview> {
  return useQuery({ queryKey: KEY, queryFn: fetchOverview });
}

async function refreshOutdated(): Promise<void> {
  while (outdated.size > 0) {
    await new Promise((resolve) => window.setTimeout(resolve, REFRESH_AT_MOST_EVERY_MS));
    // A reading that is under way may be from before the change, so it is waited for and then repeated.
    for (const name of outdated) if (!cache.isFetching({ queryKey: [name] }) && outdated.delete(name)) refresh(name);
  }
}

/** Reads the overview again, and whatever else shows transfers. Many calls close together make one. */
export function refreshTransfers(): void {
  const isUnderWay = outdated.size > 0;
  for (const name of SHOW_TRANSFERS) outdated.add(name);
  if (!isUnderWay) void refreshOutdated();
}

/** Shows news of transfers at once. It comes by several roads and in any order, so the revision decides. */
export function showTransfers(arrived: Transfer[]): void {
  cache.setQueryData<Overview>(KEY, (overview) => {
    if (!overview) return overview;
    const items = new Map(overview.items.map((transfer) => [transfer.id, transfer]));
    for (const transfer of arrived) {
      if (transfer.group) continue;
      const known = items.get(transfer.id);
      if (known?.status !== transfer.status || hasEnded(transfer)) refreshTransfers();
      // One that ended long ago, and whose file has now been renamed, does not belong in the overview.
      if (known || !hasEnded(transfer)) items.set(transfer.id, newer(known, transfer));
    }
    return { ...overview, items: [...items.values()] };
  });
}

/** Likewise for groups. */
export function showGroups(arrived: Group[]): void {
  cache.setQueryData<Overview>(KEY, (overview) => {
    if (!overview) return overview;
    const groups = new Map(overview.groups.map((group) => [group.id, group]));
    for (const group of arrived) {
      const known = groups.get(group.id);
      if (known?.revision !== group.revision) refreshTransfers();
      if (known || group.endedAt === null) groups.set(group.id, newer(known, group));
    }
    return { ...overview, groups: [...groups.values()] };
  });
}

/** Removes the row of a dismissed transfer at once, so that its buttons cannot be pressed again. */
export function removeRow(transferId: string): void {
  cache.setQueryData<Overview>(
    KEY,
    (overview) => overview && { ...overview, items: overview.items.filter(({ id }) => id !== transferId) },
  );
  refresh('overview', 'listGroupFiles', 'list');
}

export async function dismissTransfer(id: string): Promise<void> {
  await api.call('dismiss', { id });
  removeRow(id);
}

/** Shows what an action has made of a transfer. */
export function showResult(transfer: Transfer): void {
  showTransfers([transfer]);
  refresh('overview', 'get', 'history', 'list', 'listGroupFiles', 'restore');
}
