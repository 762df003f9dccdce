import { isNextcloud, type SettingsOf } from '@towline/shared';
import { encodePath } from '../../core/remote-path.ts';
import { TransferError } from '../../core/transfer-error.ts';
import type { HttpClient, HttpRequest } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { HttpLogin } from '../../net/http-login.ts';
import { statusError } from '../../net/http-status.ts';

export const LOCKED = 423;
const INSUFFICIENT_STORAGE = 507;

type Options = Partial<Pick<HttpRequest, 'headers' | 'body' | 'timeoutFactor'>> & {
  /** Statuses other than 2xx that are answers, not errors. */
  accept?: number[];
};

export type DavAccount = Pick<SettingsOf<'webdav'>, 'url' | 'username' | 'password'>;

/** Requests to one WebDAV server. It follows no redirect, so its login goes nowhere else. */
export class DavClient {
  readonly #http: HttpClient;
  readonly #settings: DavAccount;
  readonly #login: HttpLogin | null;
  #hasAnswered = false;

  constructor(http: HttpClient, settings: DavAccount) {
    this.#http = http;
    this.#settings = settings;
    const { username, password } = settings;
    this.#login = username ? new HttpLogin({ username, password: password ?? '' }, { unasked: true }) : null;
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
        `${url.host} refused the login of ${username || 'an anonymous user'}.`,
        { httpStatus: status },
      );
    // A quota does not pass by itself, and a file that waited for room would hold up the smaller files behind it.
    if (status === INSUFFICIENT_STORAGE && isNextcloud(this.#settings.url))
      throw new TransferError(
        'permanent',
        'quota_exceeded',
        `The Nextcloud account at ${url.host} has too little free space for this file. Delete files there or raise its quota, then retry.`,
        { httpStatus: status },
      );
    const advice =
      status < 400
        ? 'It redirects: give the connection the address that it leads to.'
        : status === 405 && method === 'PROPFIND'
          ? 'That is not the address of its WebDAV. For a Nextcloud, use "Sign in to Nextcloud" under Connections.'
          : `It would not ${method} the file.`;
    const error = statusError(url.host, response, Date.now(), advice);
    throw new TransferError(status === LOCKED ? 'transient' : error.kind, 'remote_error', error.message, error.details);
  }

  /** The same login, for another part of the server. */
  at(url: string): DavClient {
    return new DavClient(this.#http, { ...this.#settings, url });
  }

  /** For a request whose answer is its status alone. */
  async order(...request: Parameters<DavClient['request']>): Promise<void> {
    (await this.request(...request)).close();
  }

  async #withLogin(request: HttpRequest & { method: string }): Promise<HttpResponse> {
    const { url, method, headers, body, signal } = request;
    if (!this.#login) return this.#http.request(request);
    const isStream = typeof body === 'object';
    // Ask first whether it wants Digest: Basic would show the password without TLS, and a stream is sent only once.
    if (!this.#hasAnswered && (isStream || url.protocol === 'http:')) {
      const probe = await this.#http.request({ url, method: 'OPTIONS', headers: {}, signal });
      if (probe.status === 401) this.#login.takeChallenge(probe, 'basic');
      probe.close();
    }
    let sends = 0;
    const response = await this.#login.request(method, url, async (login) => {
      sends += 1;
      if (isStream && sends > 1)
        throw new TransferError(
          'transient',
          'remote_error',
          `${url.host} asked for its login again during the upload.`,
        );
      return this.#http.request({ ...request, headers: { ...login, ...headers } });
    });
    this.#hasAnswered = true;
    return response;
  }
}
