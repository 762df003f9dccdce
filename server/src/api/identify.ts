import type { IncomingMessage } from 'node:http';
import { Problem } from '@towline/shared';
import { parse as parseCookies } from 'cookie';
import { type Caller, type Credentials, NEXTCLOUD_TOKEN_PREFIX, TOKEN_PREFIX } from '../accounts/credentials.ts';
import type { Author } from '../db/audit.ts';

export const SESSION_COOKIE = 'towline_session';

function crossOrigin(): Problem {
  return new Problem('cross_origin', 'This request was refused, because it came from another site.');
}

/**
 * Rejects cross-site requests by the Sec-Fetch-Site header, which browsers send only to HTTPS and localhost. `none`
 * means that the user started the request directly.
 */
export function refuseOtherSites({ headers }: IncomingMessage): void {
  if (!['same-origin', 'none', undefined].includes(headers['sec-fetch-site'])) throw crossOrigin();
}

/**
 * A proxy may replace the Host header, so Host alone does not identify Towline's origin. The origin of the page that
 * signed in does identify it, and needs no configuration.
 */
function checkOrigin(request: IncomingMessage, caller: Caller): void {
  refuseOtherSites(request);
  const { origin, host, upgrade, 'sec-fetch-site': site } = request.headers;
  if (site === 'same-origin') return;
  const onlyReads = (request.method === 'GET' || request.method === 'HEAD') && !upgrade;
  const isOurs =
    origin === undefined
      ? onlyReads
      : origin === caller.origin || (URL.canParse(origin) && new URL(origin).host === host);
  if (!isOurs) throw crossOrigin();
}

/**
 * Returns the bearer token only if it is a Towline token. Any other credential in the Authorization header belongs to a
 * proxy.
 */
export function bearerToken({ headers }: IncomingMessage): string | undefined {
  const token = /^bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1];
  return token?.startsWith(TOKEN_PREFIX) ? token : undefined;
}

function addressOf({ ip }: IncomingMessage & { ip?: string | undefined }): string | null {
  return ip?.replace(/^::ffff:(?=\d+\.)/, '').slice(0, 64) ?? null;
}

/** The audit trail author for a caller who is not signed in. */
export function anonymousAuthor(request: IncomingMessage, at: number, via: Author['via'] = 'browser'): Author {
  return { name: null, via, address: addressOf(request), at };
}

/** Identifies the caller by token or by session cookie. Returns null if there is no valid credential. */
export async function identify(credentials: Credentials, request: IncomingMessage): Promise<Caller | null> {
  const token = bearerToken(request);
  if (token?.startsWith(NEXTCLOUD_TOKEN_PREFIX)) {
    const caller = await credentials.identify('nextcloud', token, addressOf(request));
    // A browser omits Origin from a GET request if Towline and Nextcloud share an origin.
    if (caller && (request.headers.origin ?? caller.origin) !== caller.origin) throw crossOrigin();
    return caller;
  }
  if (token !== undefined) return credentials.identify('token', token, addressOf(request));
  const cookie = parseCookies(request.headers.cookie ?? '')[SESSION_COOKIE];
  const caller = cookie ? await credentials.identify('session', cookie, addressOf(request)) : null;
  if (caller) checkOrigin(request, caller);
  return caller;
}
