// Sends the heartbeat polls from a Web Worker, because browsers throttle a hidden page's timers to one a minute but do
// not throttle a worker's. One poll covers all of the tab's downloads, because a browser opens at most six connections
// to a host.
import './no-eval.ts';
import {
  ApiClient,
  type Group,
  HEARTBEAT_INTERVAL_MS,
  IDS_PER_POLL,
  inBatches,
  type Transfer,
  VIEWER_LEASE_MS,
} from '@towline/shared';

export interface HeartbeatConfig {
  serverUrl: string;
  /** Undefined if the session cookie identifies the user. */
  token?: string | undefined;
  ids: string[];
}

export interface HeartbeatReport {
  polledIds: string[];
  items: Transfer[];
  groups: Group[];
}

let config: HeartbeatConfig = { serverUrl: '', ids: [] };

async function sendHeartbeat(polledIds: string[]): Promise<void> {
  const input = { query: { ids: polledIds.join(',') }, signal: AbortSignal.timeout(VIEWER_LEASE_MS / 2) };
  const progress = await new ApiClient(config.serverUrl, config.token).call('progress', input);
  postMessage({ polledIds, ...progress } satisfies HeartbeatReport);
}

addEventListener('message', (event: MessageEvent<HeartbeatConfig>) => {
  config = event.data;
});

setInterval(() => {
  // A failed poll needs no handling. The next poll follows in two seconds, and the lease lasts longer than four polls.
  for (const ids of inBatches(config.ids, IDS_PER_POLL)) sendHeartbeat(ids).catch(() => {});
}, HEARTBEAT_INTERVAL_MS);
