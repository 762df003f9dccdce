import { type Clock, MINUTE } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { HttpClient } from '../net/http-client.ts';
import { statusError } from '../net/http-status.ts';
import type { LoopHealth } from './loop-health.ts';

/**
 * Returns a round that pings an external monitor once a minute, but only if every loop has completed a round since the
 * last ping.
 */
export function createMonitorPing(
  url: URL,
  loopHealth: LoopHealth,
  { http, clock, log, shutdown }: { http: HttpClient; clock: Clock; log: Log; shutdown: AbortSignal },
): () => Promise<void> {
  let lastPingAt = 0;
  return async () => {
    const now = clock.now();
    // The clock may have gone back.
    if (lastPingAt > now) lastPingAt = 0;
    if (now - lastPingAt < MINUTE || !loopHealth.allCompletedSince(Math.max(lastPingAt, now - MINUTE))) return;
    lastPingAt = now;
    try {
      const response = await http.request({ url, headers: {}, signal: shutdown });
      response.close();
      if (response.status >= 300) throw statusError(url.host, response, now, '');
    } catch (error) {
      if (error instanceof TransferError)
        log.warn({ event: 'ping.failed', reason: error.message }, 'the external monitor could not be reached');
      else if (!shutdown.aborted) throw error;
    }
  };
}
