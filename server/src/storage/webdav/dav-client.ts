import { isNextcloud, type SettingsOf } from '@towline/shared';
import { encodePath } from '../../model/remote-path.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpClient, HttpRequest } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { HttpLogin } from '../../net/http-login.ts';
import { statusError } from '../../net/http-status.ts';

export const LOCKED = 423;
const INSUFFICIENT_STORAGE = 507;

type Options = Partial<Pick<HttpRequest, 'headers' | 'body' | 'timeoutFactor'>> & {
  /** Statuses other than 2xx that are returned instead of thrown. */
  accept?: number[];
};

export type DavAccount = Pick<SettingsOf<'webdav'>, 'url' | 'username' | 'password'>;

/** Returns 0 if the error is not an HTTP reply. */
export function httpStatusOf(error: unknown): number {
  return (error instanceof TransferError && error.details.httpStatus) || 0;
}

/** Makes requests to one WebDAV server. It does not follow redirects, so the login is never sent anywhere else. */
export class DavClient {
  readonly #http: HttpClient;
  readonly #settings: DavAccount;
  readonly #login: HttpLogin | null;
  #hasAnswered = false;

  constructor(http: HttpClient, settings: DavAccount) {
    this.#http = http;
    this.#settings = settings;
    const { username, password } = settings;
    this.#login = username ? new HttpLogin({ username, password: password ?? '' }, { preemptive: true }) : null;
  }

  urlOf(path: string): URL {
    return new URL(this.#settings.url + encodePath(path));
  }

  async request(
    method: string,
    url: URL,
    signal: AbortSignal,
    { headers = {}, accept = [], ...rest }: Options = {},
  ): Promise<HttpResponse> {
    const { username } = this.#settings;
    const response = await this.#withLogin({ url, method, signal, headers, ...rest });
    const { status } = response;
    if ((status >= 200 && status < 300) || accept.includes(status)) return response;
    response.close();
    if (status === 401)
      throw new TransferError(
        'permanent',
        'auth_failed',
        `${url.host} rejected the login for ${username || 'an anonymous user'}.`,
        { httpStatus: status },
      );
    // This is permanent because a full quota does not resolve itself, and a file that waited for free space would block
    // the smaller files behind it.
    if (status === INSUFFICIENT_STORAGE && isNextcloud(this.#settings.url))
      throw new TransferError(
        'permanent',
        'quota_exceeded',
        `The Nextcloud account at ${url.host} does not have enough free space for this file. Delete files in Nextcloud or increase the quota, then retry.`,
        { httpStatus: status },
      );
    const advice =
      status < 400
        ? 'The address redirects. Change the connection to use the address that it redirects to.'
        : status === 405 && method === 'PROPFIND'
          ? 'This is not a WebDAV address. For Nextcloud, use "Sign in to Nextcloud" under Connections.'
          : `The ${method} request for the file failed.`;
    const error = statusError(url.host, response, Date.now(), advice);
    throw new TransferError(status === LOCKED ? 'transient' : error.kind, 'remote_error', error.message, error.details);
  }

  /** Returns a client with the same login for another base URL on the server. */
  withBaseUrl(url: string): DavClient {
    return new DavClient(this.#http, { ...this.#settings, url });
  }

  /** Makes a request for which only the status matters, and discards the body. */
  async execute(...request: Parameters<DavClient['request']>): Promise<void> {
    (await this.request(...request)).close();
  }

  async #withLogin(request: HttpRequest & { method: string }): Promise<HttpResponse> {
    const { url, method, headers, body, signal } = request;
    if (!this.#login) return this.#http.request(request);
    const isStream = typeof body === 'object';
    // Check first whether the server requires Digest. Without TLS, Basic would expose the password, and a streamed body
    // can be sent only once. Nextcloud has no Digest.
    if (!this.#hasAnswered && !isNextcloud(this.#settings.url) && (isStream || url.protocol === 'http:')) {
      const probe = await this.#http.request({ url, method: 'OPTIONS', headers: {}, signal });
      if (probe.status === 401) this.#login.handleChallenge(probe, 'basic');
      probe.close();
    }
    let sends = 0;
    const response = await this.#login.request(method, url, async (login) => {
      sends += 1;
      if (isStream && sends > 1)
        throw new TransferError(
          'transient',
          'remote_error',
          `${url.host} asked for the login again during the upload.`,
        );
      return this.#http.request({ ...request, headers: { ...login, ...headers } });
    });
    this.#hasAnswered = true;
    return response;
  }
}
