import { HEARTBEAT_INTERVAL_MS, updateSchema } from '@towline/shared';
import { api, queryClient, refreshAll } from './client.ts';
import { refreshTransfers, updateCachedGroups, updateCachedTransfers } from './overview.ts';
import { onReachabilityChange } from './reachability.ts';

const MAX_RECONNECT_DELAY_MS = 30_000;
/** The WebSocket to a node that is frozen, or cut off from the other nodes, stays open but delivers no messages. */
const MAX_SILENCE_MS = 6000;

/**
 * Keeps transfers up to date through the WebSocket, and polls while the socket is closed or silent. Returns a function
 * that stops the updates.
 */
export function listenForUpdates(): () => void {
  let socket: WebSocket;
  let retryTimer: number | undefined;
  let reconnectDelayMs = 1000;
  let lastUpdateAt = Date.now();

  function connect(): void {
    socket = new WebSocket(`${api.serverUrl.replace(/^http/, 'ws')}api/updates`);
    socket.onopen = () => {
      reconnectDelayMs = 1000;
      refreshTransfers();
    };
    socket.onmessage = ({ data }) => {
      lastUpdateAt = Date.now();
      const { items, groups, stale, teamsChanged } = updateSchema.parse(JSON.parse(data));
      updateCachedTransfers(items);
      updateCachedGroups(groups);
      if (stale) refreshTransfers();
      if (teamsChanged) refreshAll();
    };
    socket.onclose = () => {
      retryTimer = window.setTimeout(connect, reconnectDelayMs);
      reconnectDelayMs = Math.min(reconnectDelayMs * 2, MAX_RECONNECT_DELAY_MS);
    };
  }

  function disconnect(): void {
    window.clearTimeout(retryTimer);
    socket.onclose = null;
    socket.close();
  }

  connect();
  // Reconnect after an outage, because the old socket may be dead although it still appears open.
  const stopWatching = onReachabilityChange((isReachable) => {
    disconnect();
    if (isReachable) connect();
  });
  const poll = window.setInterval(() => {
    if (socket.readyState === WebSocket.OPEN && Date.now() - lastUpdateAt < MAX_SILENCE_MS) return;
    lastUpdateAt = Date.now();
    void queryClient.invalidateQueries({ queryKey: ['overview'] }, { cancelRefetch: false });
  }, HEARTBEAT_INTERVAL_MS);

  return () => {
    window.clearInterval(poll);
    stopWatching();
    disconnect();
  };
}
