import { exactUrl, hasOverlongHost, limits } from '@towline/shared';
import { CookieJar } from 'tough-cookie';
import { TransferError } from '../../core/transfer-error.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { HttpLogin } from '../../net/http-login.ts';
import { type Link, loginOf } from '../common/protocol.ts';
import { mainOriginOf } from './site-aliases.ts';

/** As many as browsers follow. */
const MAX_REDIRECTS = 20;
/** For one reply. RFC 6265 asks a client to keep 50 cookies of 4,096 bytes for a domain. */
const MAX_COOKIES = 180;
const MAX_COOKIE_LENGTH = 8192;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = {
  accept: '*/*',
  'accept-encoding': 'identity',
};
/** These come along when a request is copied from a browser, and would break the download. */
const OURS_TO_SET =
  /^(host|connection|keep-alive|upgrade|expect|te|trailer|transfer-encoding|content-length|accept-encoding|range|if-.*|proxy-.*)$/;
/** These give nothing away, and a site's file server often checks them as the site itself does. */
const HARMLESS = ['user-agent', 'accept', 'accept-language'];

export interface Arrival {
  response: HttpResponse;
  /** The link that was asked for, then each that it redirected to. */
  urls: URL[];
  url: URL;
}

function headersOf({ headers = {}, origin }: Link['secrets'], url: URL): Record<string, string> {
  const given = Object.entries(headers)
    .map(([name, value]) => [name.toLowerCase(), Buffer.from(value).toString('latin1')] as const)
    .filter(([name]) => !OURS_TO_SET.test(name));
  if (url.origin === origin || url.origin === mainOriginOf(origin)) return Object.fromEntries(given);
  const referer = linkFrom(new URL(origin), given.find(([name]) => name === 'referer')?.[1] || 'about:blank');
  return {
    ...Object.fromEntries(given.filter(([name]) => HARMLESS.includes(name))),
    ...(referer && { referer: `${referer.origin}/` }),
  };
}

/** Where a redirect or a refresh leads, given in latin1. Null if that is no HTTP or HTTPS link. */
export function linkFrom(from: URL, location: string): URL | null {
  // Raw bytes go back as the site sent them, whatever their charset.
  const escaped = location.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  const isLink =
    escaped.length <= limits.encodedUrlLength && !hasOverlongHost(escaped) && URL.canParse(escaped, from.href);
  const target = isLink ? exactUrl(escaped, from) : null;
  return target && /^https?:$/.test(target.protocol) ? target : null;
}

/** The requests of one attempt, as a browser would make them: redirects are followed, and cookies and logins last. */
export class SiteVisit {
  readonly #http: HttpClient;
  readonly #secrets: Link['secrets'];
  readonly #savedLoginFor: Link['savedLoginFor'];
  /** By origin. */
  readonly #logins = new Map<string, HttpLogin>();
  readonly #withSavedLogin = new Set<string>();
  #cookies: CookieJar | undefined;

  constructor(http: HttpClient, secrets: Link['secrets'], savedLoginFor: Link['savedLoginFor']) {
    this.#http = http;
    this.#secrets = secrets;
    this.#savedLoginFor = savedLoginFor;
    const hasOwnHeader = Object.keys(secrets.headers ?? {}).some((name) => name.toLowerCase() === 'authorization');
    if (!secrets.userInfo) return;
    for (const origin of [secrets.origin, mainOriginOf(secrets.origin)])
      this.#logins.set(origin, new HttpLogin(loginOf(secrets.userInfo), { unasked: !hasOwnHeader }));
  }

  /** `page` is the one that has led to the link. Other sites are told only its origin. */
  async get(link: URL, extraHeaders: Record<string, string>, signal: AbortSignal, page?: URL): Promise<Arrival> {
    const urls = [link];
    for (let url = link; urls.length <= MAX_REDIRECTS + 1; urls.push(url)) {
      const referer = page && page.origin + (page.origin === url.origin ? page.pathname + page.search : '/');
      const response = await this.#request(url, { ...extraHeaders, ...(referer && { referer }) }, signal);
      const location = firstHeader(response.headers, 'location');
      if (!REDIRECTS.includes(response.status) || !location) return { response, urls, url };
      response.close();
      const target = linkFrom(url, location);
      if (!target)
        throw new TransferError(
          'permanent',
          'bad_response',
          `${url.host} redirected to something that is not an HTTP or HTTPS link.`,
        );
      url = target;
    }
    const message = `${link.host} redirected more than ${MAX_REDIRECTS} times without giving a file. The link may need a login.`;
    throw new TransferError('permanent', 'too_many_redirects', message);
  }

  head(url: URL, signal: AbortSignal): Promise<HttpResponse> {
    return this.#request(url, {}, signal, 'HEAD');
  }

  /** Whether the user's saved login was sent to this site. */
  hasUsedSavedLogin({ origin }: URL): boolean {
    return this.#withSavedLogin.has(origin);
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
        headers: { ...this.#headersFor(url), ...login, ...extraHeaders },
        signal,
      });
      this.#keepCookies(url, response);
      return response;
    };
    // A link that the site leads to may have a login of its own.
    if (url.username)
      return new HttpLogin(loginOf(`${url.username}:${url.password}`), { unasked: true }).request(method, url, send);
    const response = await (this.#logins.get(url.origin)?.request(method, url, send) ?? send());
    if (response.status !== 401 || !(await this.#takeUpSavedLogin(url, response))) return response;
    response.close();
    return this.#request(url, extraHeaders, signal, method);
  }

  /** Once for each site. Resolves to whether there is one that answers this challenge. */
  async #takeUpSavedLogin({ origin }: URL, response: HttpResponse): Promise<boolean> {
    if (this.#withSavedLogin.has(origin)) return false;
    const credentials = await this.#savedLoginFor(origin).catch((error: unknown) => {
      response.close();
      throw error;
    });
    const login = credentials && new HttpLogin(credentials, { unasked: false });
    if (!login?.takeChallenge(response)) return false;
    this.#withSavedLogin.add(origin);
    this.#logins.set(origin, login);
    return true;
  }

  #keepCookies(url: URL, { headers }: HttpResponse): void {
    const cookies = [headers['set-cookie'] ?? []].flat().filter(({ length }) => length <= MAX_COOKIE_LENGTH);
    for (const cookie of cookies.slice(-MAX_COOKIES)) {
      this.#cookies ??= new CookieJar(undefined, { looseMode: true });
      this.#cookies.setCookieSync(cookie, url.href, { ignoreError: true });
    }
  }

  #headersFor(url: URL): Record<string, string> {
    const headers: Record<string, string> = { ...DEFAULT_HEADERS, ...headersOf(this.#secrets, url) };
    const set = this.#cookies?.getCookiesSync(url.href) ?? [];
    if (set.length === 0) return headers;
    const replaced = new Set(set.map(({ key }) => `${key}=`));
    const given = (headers.cookie?.split(/;\s*/) ?? []).filter(
      (pair) => !replaced.has(pair.slice(0, pair.indexOf('=') + 1)),
    );
    return { ...headers, cookie: [...given, ...set.map((cookie) => cookie.cookieString())].join('; ') };
  }
}
