import type { Socket } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { orAborted } from '../lib/abort.ts';
import { MINUTE } from '../lib/clock.ts';
import type { HttpResponse } from './http-exchange.ts';
import { Http2Connection, type Http2Request, type Http2Settings, UnansweredError } from './http2-connection.ts';

/** After this many failures in a row, of one request or of one site, the site is used over HTTP/1.1. */
const MAX_FAILURES = 3;
const HTTP1_MS = 15 * MINUTE;
const MAX_REMEMBERED_SITES = 1000;
const MISDIRECTED_REQUEST = 421;
const NO_EVENTS = { onRetired(): void {}, onComplete(): void {}, onInterrupted(): void {}, onIncompatible(): void {} };

type Dial = (url: URL, alpn: string[], signal: AbortSignal) => Promise<Socket>;

/** The request must use HTTP/1.1. It may use `http1Socket`, on which the site has just chosen that protocol. */
type Fallback = { http1Socket: Socket | undefined };

/** A connection attempt that concurrent requests share. */
interface Attempt {
  result: Promise<Http2Connection | Fallback>;
  waiting: number;
  stop: AbortController;
}

/** Keeps one HTTP/2 connection for each origin, and remembers the origins that must be used over HTTP/1.1. */
export class Http2Pool {
  readonly #dial: Dial;
  readonly #settings: Http2Settings;
  readonly #connections = new Map<string, Http2Connection>();
  readonly #attempts = new Map<string, Attempt>();
  /** The failures of each origin since its last complete response, with the oldest entry first. */
  readonly #failures = new Map<string, { count: number; expiresAt: number }>();

  constructor(dial: Dial, settings: Http2Settings) {
    this.#dial = dial;
    this.#settings = settings;
  }

  mayServe(url: URL): boolean {
    return url.protocol === 'https:' && this.#failureCount(url.origin) < MAX_FAILURES;
  }

  /** Makes a request on the origin's shared connection, and repeats the request if it gets no response. */
  async request(request: Http2Request): Promise<HttpResponse | Fallback> {
    const { url, signal } = request;
    const { origin } = url;
    for (let failures = 0; this.mayServe(url); ) {
      const connection = this.#connections.get(origin) ?? (await this.#joinAttempt(url, signal));
      if (!(connection instanceof Http2Connection)) return connection;
      try {
        const response = await connection.request(request);
        if (response.status !== MISDIRECTED_REQUEST) return response;
        response.close();
        this.#addFailures(origin, MAX_FAILURES);
      } catch (error) {
        if (!(error instanceof UnansweredError)) throw error;
        if (!error.isRoutine && ++failures === MAX_FAILURES) this.#addFailures(origin, MAX_FAILURES);
      }
    }
    return { http1Socket: undefined };
  }

  /** Makes a request on a connection of its own, for a site that refuses HTTP/1.1. */
  async requestAlone(request: Http2Request): Promise<HttpResponse> {
    const { url, signal } = request;
    this.#failures.delete(url.origin);
    const socket = await this.#dial(url, ['h2'], signal);
    return new Http2Connection(url, socket, 'own', this.#settings, NO_EVENTS).request(request);
  }

  retireAll(): void {
    for (const connection of this.#connections.values()) connection.retire();
  }

  /** The attempt is abandoned only when all of its requests have been aborted. */
  async #joinAttempt(url: URL, signal: AbortSignal): Promise<Http2Connection | Fallback> {
    signal.throwIfAborted();
    const attempt = this.#attempts.get(url.origin) ?? this.#startAttempt(url);
    attempt.waiting += 1;
    try {
      const result = await orAborted(attempt.result, signal);
      if (result instanceof Http2Connection) return result;
      // Only the first request gets the socket.
      const { http1Socket } = result;
      result.http1Socket = undefined;
      return { http1Socket };
    } finally {
      attempt.waiting -= 1;
      if (attempt.waiting === 0 && signal.aborted) this.#abandon(url.origin, attempt);
    }
  }

  #startAttempt(url: URL): Attempt {
    const stop = new AbortController();
    const result = this.#connect(url, stop.signal).finally(
      () => stop.signal.aborted || this.#attempts.delete(url.origin),
    );
    const attempt = { result, waiting: 0, stop };
    this.#attempts.set(url.origin, attempt);
    return attempt;
  }

  #abandon(origin: string, attempt: Attempt): void {
    if (this.#attempts.get(origin) === attempt) this.#attempts.delete(origin);
    attempt.stop.abort();
    attempt.result.then(
      (result) => result instanceof Http2Connection || result.http1Socket?.destroy(),
      () => {},
    );
  }

  async #connect(url: URL, signal: AbortSignal): Promise<Http2Connection | Fallback> {
    const { origin } = url;
    const socket = await this.#dial(url, ['h2', 'http/1.1'], signal);
    if ((socket as TLSSocket).alpnProtocol !== 'h2') {
      this.#addFailures(origin, MAX_FAILURES);
      return { http1Socket: socket };
    }
    const connection: Http2Connection = new Http2Connection(url, socket, 'shared', this.#settings, {
      onRetired: () => this.#connections.get(origin) === connection && this.#connections.delete(origin),
      onComplete: () => this.#failureCount(origin) < MAX_FAILURES && this.#failures.delete(origin),
      onInterrupted: () => this.#addFailures(origin, 1),
      onIncompatible: () => this.#addFailures(origin, MAX_FAILURES),
    });
    this.#connections.set(origin, connection);
    return connection;
  }

  #failureCount(origin: string): number {
    const failures = this.#failures.get(origin);
    return failures && failures.expiresAt > performance.now() ? failures.count : 0;
  }

  #addFailures(origin: string, added: number): void {
    const count = this.#failureCount(origin) + added;
    this.#failures.delete(origin);
    this.#failures.set(origin, { count, expiresAt: performance.now() + HTTP1_MS });
    const [oldest = ''] = this.#failures.keys();
    if (this.#failures.size > MAX_REMEMBERED_SITES) this.#failures.delete(oldest);
    if (count >= MAX_FAILURES) this.#connections.get(origin)?.retire();
  }
}
