// A fast path for progress polls, which can arrive thousands of times a second. Going through Express would double
// their cost.

import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { endpoints } from '@towline/shared';
import { identify } from '../identify.ts';
import type { Services } from '../services.ts';
import { progressFor } from './routes/transfers.ts';

/**
 * The fast path takes at most eight ids. A larger poll goes through the router, where it is throttled with its user's
 * other requests.
 */
const FEW_IDS = /^\w{1,64}(?:(?:,|%2C)\w{1,64}){0,7}$/;
const HEADERS = {
  'content-type': 'application/json; charset=utf-8',
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
};
/** When polls arrive in quick succession, they wait this long for more polls, so that they can share their lookups. */
const BATCH_WINDOW_MS = 10;

/**
 * Answers simple progress polls that succeed. All other requests go to `fallback`, which therefore produces every error
 * response, and the CORS headers for polls from Nextcloud.
 */
export function withPollFastPath(services: Services, basePath: string, fallback: RequestListener): RequestListener {
  const urlPrefix = `${basePath}/api${endpoints.progress.path}?ids=`;
  let batchWindow: Promise<void> | null = null;
  let lastAt = 0;

  function waitForBatch(): Promise<void> | null {
    const isBusy = performance.now() - lastAt < BATCH_WINDOW_MS;
    lastAt = performance.now();
    if (isBusy)
      batchWindow ??= sleep(BATCH_WINDOW_MS).then(() => {
        batchWindow = null;
      });
    return batchWindow;
  }

  async function answer(request: IncomingMessage, response: ServerResponse, ids: string): Promise<void> {
    await waitForBatch();
    const caller = await identify(services.credentials, request);
    if (!caller) return fallback(request, response);
    const body = JSON.stringify(await progressFor(services, caller.user, ids.split(/,|%2C/)));
    response.writeHead(200, { ...HEADERS, 'content-length': Buffer.byteLength(body) }).end(body);
  }

  return (request, response) => {
    const { method, url = '', headers } = request;
    const ids = method === 'GET' && !headers.origin && url.startsWith(urlPrefix) ? url.slice(urlPrefix.length) : '';
    if (FEW_IDS.test(ids)) answer(request, response, ids).catch(() => fallback(request, response));
    else fallback(request, response);
  };
}
