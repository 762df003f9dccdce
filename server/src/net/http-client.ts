import { Client, type Dispatcher } from 'undici';
import { TransferError } from '../core/transfer-error.ts';
import type { Dialer, HttpRoute } from './dialer.ts';
import { Exchange, type HttpResponse } from './http-exchange.ts';
import { refusalByProxy } from './proxy.ts';
import { MAX_HEAD_BYTES, ReplyTidier } from './reply-tidier.ts';

export interface HttpRequest {
  url: URL;
  method?: Dispatcher.HttpMethod;
  headers: Record<string, string>;
  body?: string | AsyncIterable<Buffer>;
  /** How many times longer than usual the answer may take. */
  timeoutFactor?: number;
  signal: AbortSignal;
}

const MAX_IDLE_PER_SITE = 32;

/** One socket. undici's own pools cannot abandon a socket that is still connecting, which a cancel must. */
class KeptSocket {
  readonly client: Client;
  readonly route: HttpRoute;
  readonly tidier: ReplyTidier;

  constructor(url: URL, route: HttpRoute, stallMs: number) {
    const { socket } = route;
    this.route = route;
    this.tidier = new ReplyTidier(socket, url.host);
    this.client = new Client(url.origin, {
      // Tidying can lengthen a head.
      maxHeaderSize: 2 * MAX_HEAD_BYTES,
      bodyTimeout: stallMs,
      keepAliveMaxTimeout: 30_000,
      connect: (_options, done) =>
        queueMicrotask(() => (socket.destroyed ? done(new Error('The socket has closed.'), null) : done(null, socket))),
    });
  }

  destroy(): void {
    void this.client.destroy();
    this.route.socket.destroy();
  }
}

/** HTTP/1.1 over the dialer's sockets, kept alive between requests. It follows no redirect and decodes nothing. */
export class HttpClient {
  readonly #dialer: Dialer;
  readonly #stallMs: number;
  readonly #userAgent: string;
  readonly #idle = new Map<string, Set<KeptSocket>>();

  constructor(dialer: Dialer, stallMs: number, userAgent: string) {
    this.#userAgent = userAgent;
    this.#dialer = dialer;
    this.#stallMs = stallMs;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    // A kept connection may turn out to be closed, so it is used only for a request that can be made twice.
    const [kept] =
      typeof request.body === 'object' || request.method === 'MOVE' || request.method === 'POST'
        ? []
        : (this.#idle.get(request.url.origin) ?? []);
    if (kept) {
      this.#forget(request.url.origin, kept);
      try {
        return await this.#send(kept, request);
      } catch (error) {
        // A site may close a kept connection just as it is used again, or still be sending the end of its last reply.
        // Like a browser, ask once more on a new one.
        if (!(error instanceof TransferError && ['connection_lost', 'bad_response'].includes(error.code))) throw error;
      }
    }
    return this.#send(await this.#connect(request), request);
  }

  /** Closes the connections that are being kept. */
  closeIdle(): void {
    for (const connections of this.#idle.values()) for (const connection of connections) connection.destroy();
    this.#idle.clear();
  }

  async #connect({ url, signal }: HttpRequest): Promise<KeptSocket> {
    const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
    const route = await this.#dialer.openForHttp({ protocol: url.protocol, host: url.hostname, port }, signal);
    const connection = new KeptSocket(url, route, this.#stallMs);
    connection.client.on('disconnect', () => this.#forget(url.origin, connection));
    return connection;
  }

  async #send(
    connection: KeptSocket,
    { url, method = 'GET', headers, body, timeoutFactor = 1, signal }: HttpRequest,
  ): Promise<HttpResponse> {
    if (signal.aborted) connection.destroy();
    signal.throwIfAborted();
    const { socket, proxyHeaders } = connection.route;
    const line = {
      host: url.host,
      socket,
      reuse: () => this.#keep(url.origin, connection),
      destroy: () => connection.destroy(),
    };
    const exchange = new Exchange(line, signal);
    connection.tidier.expectReply();
    connection.client.dispatch(
      {
        method,
        path: (proxyHeaders ? url.origin : '') + url.pathname + url.search,
        headers: { 'user-agent': this.#userAgent, ...headers, ...proxyHeaders },
        body: (body ?? null) as Dispatcher.DispatchOptions['body'],
        headersTimeout: this.#stallMs * timeoutFactor,
      },
      exchange,
    );
    const response = await exchange.response;
    if (!proxyHeaders) return response;
    const refusal = refusalByProxy(response);
    if (!refusal) return { ...response, isRelayed: true };
    response.close();
    throw refusal;
  }

  #keep(origin: string, connection: KeptSocket): void {
    const idle = this.#idle.get(origin) ?? new Set();
    if (idle.size >= MAX_IDLE_PER_SITE || connection.route.socket.destroyed) queueMicrotask(() => connection.destroy());
    else this.#idle.set(origin, idle.add(connection));
  }

  #forget(origin: string, connection: KeptSocket): void {
    const idle = this.#idle.get(origin);
    idle?.delete(connection);
    if (idle?.size === 0) this.#idle.delete(origin);
  }
}
