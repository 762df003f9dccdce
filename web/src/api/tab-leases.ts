// Holds the viewer's leases of the immediate downloads and groups that this tab started. The leases end when the tab
// closes.
import { IDS_PER_POLL, inBatches } from '@towline/shared';
import { api } from './client.ts';
import type { HeartbeatConfig, HeartbeatReport } from './heartbeat.worker.ts';
import { updateCachedGroups, updateCachedTransfers } from './overview.ts';

const leasedIds = new Set<string>();
// The worker starts at page load. If it started later, an upgrade could have removed its script, or the script could be
// queued behind other requests.
const heartbeatWorker = new Worker(new URL('./heartbeat.worker.ts', import.meta.url), { type: 'module' });
let releaseLock: (() => void) | null = null;

/**
 * Acquires a Web Lock, because browsers avoid freezing a tab that holds one. Returns a function that releases the lock.
 * Web Locks are not available on plain HTTP.
 */
function acquireWebLock(): () => void {
  const lockController = new AbortController();
  const released = new Promise((resolve) => lockController.signal.addEventListener('abort', resolve));
  navigator.locks?.request('towline-downloads', { mode: 'shared' }, () => released).catch(() => {});
  return () => lockController.abort();
}

function syncWorkerAndLock(): void {
  heartbeatWorker.postMessage({
    serverUrl: api.serverUrl,
    token: api.token,
    ids: [...leasedIds],
  } satisfies HeartbeatConfig);
  if (leasedIds.size > 0) {
    releaseLock ??= acquireWebLock();
  } else {
    releaseLock?.();
    releaseLock = null;
  }
}

/** Sends this token with all further requests and heartbeats. */
export function setToken(token: string): void {
  api.token = token;
  syncWorkerAndLock();
}

export function holdLease(id: string): void {
  leasedIds.add(id);
  syncWorkerAndLock();
}

export function isLeasedByThisTab(id: string): boolean {
  return leasedIds.has(id);
}

/** Stops renewing all leases. Returns the request bodies that the caller must send to the `leave` endpoint. */
export function releaseAllLeases(tab: 'closed' | 'frozen'): { ids: string[]; tab: 'closed' | 'frozen' }[] {
  const ids = [...leasedIds];
  leasedIds.clear();
  syncWorkerAndLock();
  return inBatches(ids, IDS_PER_POLL).map((batch) => ({ ids: batch, tab }));
}

/** `navigator.sendBeacon` cannot send a token. If the request is lost, the leases expire. */
function leaveByBeacon(tab: 'closed' | 'frozen'): void {
  for (const body of releaseAllLeases(tab)) api.send('leave', { body, keepalive: true }).catch(() => {});
}

heartbeatWorker.addEventListener('message', ({ data: { polledIds, items, groups } }: MessageEvent<HeartbeatReport>) => {
  const activeIds = [...items, ...groups].flatMap(({ id, mode, endedAt }) =>
    mode === 'immediate' && !endedAt ? id : [],
  );
  for (const id of polledIds) if (!activeIds.includes(id)) leasedIds.delete(id);
  syncWorkerAndLock();
  updateCachedTransfers(items);
  updateCachedGroups(groups);
});

window.addEventListener('pagehide', () => leaveByBeacon('closed'));
// Freezing the tab also stops the worker. The browser does this, not the user, so it is reported as `frozen`. If
// `pagehide` came first, no leases are left and nothing is sent.
document.addEventListener('freeze', () => leaveByBeacon('frozen'));
