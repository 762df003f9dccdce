import { exactUrl, hasOverlongHost, limits } from '@towline/shared';
import { CookieJar } from 'tough-cookie';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { acceptsPassword, HttpLogin } from '../../net/http-login.ts';
import { statusError } from '../../net/http-status.ts';
import { loginAdvice, loginProblemOf } from '../remote/login-advice.ts';
import { type Link, parseUserInfo, type SavedLoginResult } from '../remote/protocol.ts';
import { mainOriginOf } from './site-aliases.ts';

/** The same limit as in browsers. */
const MAX_REDIRECTS = 20;
/** The limit per reply. RFC 6265 requires a client to keep at least 50 cookies of 4,096 bytes per domain. */
const MAX_COOKIES = 180;
const MAX_COOKIE_LENGTH = 8192;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = {
  accept: '*/*',
  'accept-encoding': 'identity',
};
/** These headers are included when a request is copied from a browser, and would break the download. */
const RESERVED_HEADERS =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding|range|if-.*|proxy-.*)$/;
/**
 * These headers reveal no secrets, and a site's file server often checks them just as the site does. They are sent to
 * other origins too.
 */
const CROSS_ORIGIN_HEADERS = ['user-agent', 'accept', 'accept-language'];
const HEADER_ADVICE = 'If the site uses a token, send the required header instead.';
const NEEDS_HEADER =
  'The site does not accept a user name and password. Send the header that the site requires, such as "Authorization: Bearer TOKEN".';

export interface FollowedResponse {
  response: HttpResponse;
  /** The requested link, followed by each URL that it redirected to. */
  urls: URL[];
  url: URL;
}

function userHeadersFor({ headers, origin }: Link['secrets'], url: URL): Record<string, string> {
  if (!headers) return {};
  const userHeaders = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), Buffer.from(value).toString('latin1')] as const)
    .filter(([name]) => !RESERVED_HEADERS.test(name));
  if (url.origin === origin || url.origin === mainOriginOf(origin)) return Object.fromEntries(userHeaders);
  const referer = resolveLocation(
    new URL(origin),
    userHeaders.find(([name]) => name === 'referer')?.[1] || 'about:blank',
  );
  return {
    ...Object.fromEntries(userHeaders.filter(([name]) => CROSS_ORIGIN_HEADERS.includes(name))),
    ...(referer && { referer: `${referer.origin}/` }),
  };
}

/** Resolves the target of a redirect or refresh, given in latin1. Returns null if it is not an HTTP or HTTPS URL. */
export function resolveLocation(from: URL, location: string): URL | null {
  // Percent-encode raw bytes, so that the site gets back exactly the bytes it sent, whatever their charset.
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const isLink =
    escaped.length <= limits.encodedUrlLength && !hasOverlongHost(escaped) && URL.canParse(escaped, from.href);
  const target = isLink ? exactUrl(escaped, from) : null;
  return target && /^https?:$/.test(target.protocol) ? target : null;
}

/**
 * Makes the requests of one attempt as a browser would: it follows redirects, and keeps cookies and logins between
 * requests.
 */
export class SiteSession {
  readonly #http: HttpClient;
  readonly #secrets: Link['secrets'];
  readonly #savedLoginFor: Link['savedLoginFor'];
  readonly #slot: Link['slot'];
  /** Keyed by origin. */
  readonly #logins = new Map<string, HttpLogin>();
  /** The saved login that was sent to each origin, or `team` if the sender cannot have a saved login. */
  readonly #savedLogins = new Map<string, SavedLoginResult>();
  #cookies: CookieJar | undefined;

  constructor(http: HttpClient, { secrets, savedLoginFor, slot }: Pick<Link, 'secrets' | 'savedLoginFor' | 'slot'>) {
    this.#slot = slot;
    this.#http = http;
    this.#secrets = secrets;
    this.#savedLoginFor = savedLoginFor;
    const hasOwnHeader = Object.keys(secrets.headers ?? {}).some((name) => name.toLowerCase() === 'authorization');
    if (!secrets.userInfo) return;
    for (const origin of [secrets.origin, mainOriginOf(secrets.origin)])
      this.#logins.set(origin, new HttpLogin(parseUserInfo(secrets.userInfo), { preemptive: !hasOwnHeader }));
  }

  /** `page` is the page that led to the link, and is sent as the Referer. Other sites receive only its origin. */
  async get(
    link: URL,
    extraHeaders: Record<string, string>,
    signal: AbortSignal,
    page?: URL,
  ): Promise<FollowedResponse> {
    const urls = [link];
    for (let url = link; urls.length <= MAX_REDIRECTS + 1; urls.push(url)) {
      const referer = page && page.origin + (page.origin === url.origin ? page.pathname + page.search : '/');
      const response = await this.#request(url, referer ? { ...extraHeaders, referer } : extraHeaders, signal);
      const location = firstHeader(response.headers, 'location');
      if (!REDIRECTS.includes(response.status) || !location) return { response, urls, url };
      response.close();
      const target = resolveLocation(url, location);
      if (!target)
        throw new TransferError(
          'permanent',
          'bad_response',
          `${url.host} redirected to an address that is not an HTTP or HTTPS link.`,
        );
      url = target;
    }
    const message = `${link.host} redirected more than ${MAX_REDIRECTS} times without returning a file. The link may require a login.`;
    throw new TransferError('permanent', 'too_many_redirects', message);
  }

  head(url: URL, signal: AbortSignal): Promise<HttpResponse> {
    return this.#request(url, {}, signal, 'HEAD');
  }

  /** Returns the error for a response with an unexpected status. For a 401, the error says which login is needed. */
  errorFor(url: URL, response: HttpResponse, now: number, advice?: string): TransferError {
    if (response.status !== 401) return statusError(url.host, response, now, advice);
    if (!acceptsPassword(response)) return statusError(url.host, response, now, NEEDS_HEADER);
    const saved = this.#savedLogins.get(url.origin) ?? null;
    const problem = loginProblemOf(saved, this.#logins.has(url.origin));
    const headerAdvice = problem === 'missing' || problem === 'team' ? ` ${HEADER_ADVICE}` : '';
    const loginSite = saved === 'team' ? undefined : url.origin;
    return statusError(url.host, response, now, loginAdvice(problem, url.origin) + headerAdvice, loginSite);
  }

  async #request(
    url: URL,
    extraHeaders: Record<string, string>,
    signal: AbortSignal,
    method: 'GET' | 'HEAD' = 'GET',
  ): Promise<HttpResponse> {
    const send = async (login: Record<string, string> = {}): Promise<HttpResponse> => {
      const response = await this.#http.request({
        url,
        method,
        headers: Object.assign(this.#headersFor(url), login, extraHeaders),
        // A range is requested while an earlier response holds the slot, so waiting for the slot would never end.
        slot: extraHeaders.range ? undefined : this.#slot,
        signal,
      });
      this.#storeCookies(url, response);
      return response;
    };
    // A URL that the site redirects to may contain its own login.
    if (url.username)
      return new HttpLogin(parseUserInfo(`${url.username}:${url.password}`), { preemptive: true }).request(
        method,
        url,
        send,
      );
    const response = await (this.#logins.get(url.origin)?.request(method, url, send) ?? send());
    if (response.status !== 401 || !(await this.#trySavedLogin(url, response))) return response;
    response.close();
    return this.#request(url, extraHeaders, signal, method);
  }

  /**
   * Switches to the user's saved login, at most once per site. Resolves to whether a saved login exists that can answer
   * this challenge.
   */
  async #trySavedLogin({ origin }: URL, response: HttpResponse): Promise<boolean> {
    if (this.#savedLogins.has(origin)) return false;
    const credentials = await this.#savedLoginFor(origin).catch((error: unknown) => {
      response.close();
      throw error;
    });
    if (credentials === 'team') this.#savedLogins.set(origin, credentials);
    if (credentials === null || credentials === 'team') return false;
    const login = new HttpLogin(credentials, { preemptive: false });
    if (!login.handleChallenge(response)) return false;
    this.#savedLogins.set(origin, credentials);
    this.#logins.set(origin, login);
    return true;
  }

  #storeCookies(url: URL, { headers }: HttpResponse): void {
    if (!headers['set-cookie']) return;
    const cookies = [headers['set-cookie']].flat().filter(({ length }) => length <= MAX_COOKIE_LENGTH);
    for (const cookie of cookies.slice(-MAX_COOKIES)) {
      this.#cookies ??= new CookieJar(undefined, { looseMode: true });
      this.#cookies.setCookieSync(cookie, url.href, { ignoreError: true });
    }
  }

  #headersFor(url: URL): Record<string, string> {
    const headers: Record<string, string> = Object.assign({}, DEFAULT_HEADERS, userHeadersFor(this.#secrets, url));
    const siteCookies = this.#cookies?.getCookiesSync(url.href) ?? [];
    if (siteCookies.length === 0) return headers;
    const replaced = new Set(siteCookies.map(({ key }) => `${key}=`));
    const userCookies = (headers.cookie?.split(/;\s*/) ?? []).filter(
      (pair) => !replaced.has(pair.slice(0, pair.indexOf('=') + 1)),
    );
    return { ...headers, cookie: [...userCookies, ...siteCookies.map((cookie) => cookie.cookieString())].join('; ') };
  }
}
