import { hasOverlongHost, limits } from '@towline/shared';
import { CookieJar } from 'tough-cookie';
import { TransferError } from '../../core/transfer-error.ts';
import { linkAuthorization } from '../../net/authorization.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';

/** As many as browsers follow. */
const MOST_REDIRECTS = 20;
/** For one reply. RFC 6265 asks a client to keep 50 cookies of 4,096 bytes for a domain. */
const MAX_COOKIES = 180;
const MAX_COOKIE_LENGTH = 8192;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; Towline)',
  accept: '*/*',
  'accept-encoding': 'identity',
};
/** These come along when a request is copied from a browser, and would break the download. */
const OURS_TO_SET =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding|range|if-.*|proxy-.*)$/;

/** What the user gave for one site. It goes to that scheme, host and port, and nowhere else. */
export interface SiteSecrets {
  origin: string;
  userInfo?: string | undefined;
  headers?: Record<string, string> | undefined;
}

export interface Arrival {
  response: HttpResponse;
  /** The link that was asked for, then each that it redirected to. */
  urls: URL[];
  url: URL;
}

function headersOf({ userInfo, headers = {} }: SiteSecrets): Record<string, string> {
  const given = Object.entries(headers).map(
    ([name, value]) => [name.toLowerCase(), Buffer.from(value).toString('latin1')] as const,
  );
  return {
    ...(userInfo && { authorization: linkAuthorization(userInfo) }),
    ...Object.fromEntries(given.filter(([name]) => !OURS_TO_SET.test(name))),
  };
}

function redirectTarget(location: string, from: URL): URL {
  // Raw bytes go back as the site sent them, whatever their charset.
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const isLink =
    escaped.length <= limits.encodedUrlLength && !hasOverlongHost(escaped) && URL.canParse(escaped, from.href);
  const target = isLink ? new URL(escaped, from) : null;
  if (target && /^https?:$/.test(target.protocol)) return target;
  throw new TransferError(
    'permanent',
    'bad_response',
    `${from.host} redirected to something that is not an HTTP or HTTPS link.`,
  );
}

/** The requests of one attempt, as a browser would make them: redirects are followed, and cookies last. */
export class SiteVisit {
  readonly #http: HttpClient;
  readonly #secrets: SiteSecrets;
  #cookies: CookieJar | undefined;

  constructor(http: HttpClient, secrets: SiteSecrets) {
    this.#http = http;
    this.#secrets = secrets;
  }

  async get(link: URL, extraHeaders: Record<string, string>, signal: AbortSignal): Promise<Arrival> {
    const urls = [link];
    for (let url = link; urls.length <= MOST_REDIRECTS + 1; urls.push(url)) {
      const response = await this.#http.request({
        url,
        headers: { ...this.#headersFor(url), ...extraHeaders },
        signal,
      });
      const cookies = [response.headers['set-cookie'] ?? []].flat().filter(({ length }) => length <= MAX_COOKIE_LENGTH);
      for (const cookie of cookies.slice(-MAX_COOKIES)) {
        this.#cookies ??= new CookieJar(undefined, { looseMode: true });
        this.#cookies.setCookieSync(cookie, url.href, { ignoreError: true });
      }
      const location = firstHeader(response.headers, 'location');
      if (!REDIRECTS.includes(response.status) || !location) return { response, urls, url };
      response.close();
      url = redirectTarget(location, url);
    }
    const message = `${link.host} redirected more than ${MOST_REDIRECTS} times without giving a file. The link may need a login.`;
    throw new TransferError('permanent', 'too_many_redirects', message);
  }

  #headersFor(url: URL): Record<string, string> {
    const headers: Record<string, string> = {
      ...DEFAULT_HEADERS,
      ...(url.origin === this.#secrets.origin && headersOf(this.#secrets)),
      // A site may redirect to a link that has a login of its own.
      ...(url.username && { authorization: linkAuthorization(`${url.username}:${url.password}`) }),
    };
    const set = this.#cookies?.getCookiesSync(url.href) ?? [];
    if (set.length === 0) return headers;
    const replaced = new Set(set.map(({ key }) => `${key}=`));
    const given = (headers.cookie?.split(/;\s*/) ?? []).filter(
      (pair) => !replaced.has(pair.slice(0, pair.indexOf('=') + 1)),
    );
    return { ...headers, cookie: [...given, ...set.map((cookie) => cookie.cookieString())].join('; ') };
  }
}
