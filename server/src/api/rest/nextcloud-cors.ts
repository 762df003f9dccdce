import type { RequestHandler } from 'express';
import type { Services } from '../services.ts';

const PREFLIGHT_HEADERS = {
  'access-control-allow-headers': 'authorization, content-type, idempotency-key',
  'access-control-max-age': '600',
};

/**
 * Lets the pages of the configured Nextcloud, and of no other site, call a route. Cookies are not allowed in such a
 * call, so the page needs a token.
 */
export function allowNextcloudOrigin({ nextcloudStore }: Services): RequestHandler {
  return async (request, response, next) => {
    const { origin, 'sec-fetch-site': site } = request.headers;
    const settings = origin && site !== 'same-origin' && (await nextcloudStore.settings());
    if (!settings || origin !== new URL(settings.url).origin) return next();
    response.set('access-control-allow-origin', origin);
    if (request.method === 'OPTIONS') response.set(PREFLIGHT_HEADERS).status(204).end();
    else next();
  };
}
