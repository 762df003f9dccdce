import { Client, type Dispatcher } from 'undici';
import { TransferError } from '../model/transfer-error.ts';
import type { Dialer, HttpRoute } from './dialer.ts';
import { Exchange, type HttpResponse } from './http-exchange.ts';
import { detectProxyRejection } from './proxy.ts';
import { ReadPacer } from './read-pacer.ts';
import { MAX_HEAD_BYTES, ReplyNormalizer } from './reply-normalizer.ts';

export interface HttpRequest {
  url: URL;
  method?: Dispatcher.HttpMethod;
  headers: Record<string, string>;
  body?: string | AsyncIterable<Buffer>;
  /** Multiplies the usual timeout for the response headers. */
  timeoutFactor?: number;
  signal: AbortSignal;
}

const MAX_IDLE_PER_SITE = 32;

/**
 * One socket with its undici client. undici's own pools are not used, because they cannot abandon a socket that is
 * still connecting, which a cancel requires.
 */
class PooledSocket {
  readonly client: Client;
  readonly route: HttpRoute;
  readonly pacer: ReadPacer;
  readonly normalizer: ReplyNormalizer;

  constructor(url: URL, route: HttpRoute, stallMs: number) {
    const { socket } = route;
    this.route = route;
    this.pacer = new ReadPacer(socket, stallMs);
    this.normalizer = new ReplyNormalizer(socket, url.host);
    this.client = new Client(url.origin, {
      // Normalizing can make a response head longer.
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

/**
 * HTTP/1.1 over the dialer's sockets, which are kept alive between requests. It does not follow redirects or decode
 * bodies.
 */
export class HttpClient {
  readonly #dialer: Dialer;
  readonly #stallMs: number;
  readonly #userAgent: string;
  readonly #idle = new Map<string, Set<PooledSocket>>();

  constructor(dialer: Dialer, stallMs: number, userAgent: string) {
    this.#userAgent = userAgent;
    this.#dialer = dialer;
    this.#stallMs = stallMs;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    // An idle socket may turn out to be closed, so it is reused only for a request that is safe to repeat.
    const [idleSocket] =
      typeof request.body === 'object' || request.method === 'MOVE' || request.method === 'POST'
        ? []
        : (this.#idle.get(request.url.origin) ?? []);
    if (idleSocket) {
      this.#removeIdle(request.url.origin, idleSocket);
      try {
        return await this.#send(idleSocket, request);
      } catch (error) {
        // A site may close an idle socket just as it is reused, or may still be sending the end of its previous reply.
        // As browsers do, retry once on a new socket.
        if (!(error instanceof TransferError && ['connection_lost', 'bad_response'].includes(error.code))) throw error;
      }
    }
    return this.#send(await this.#connect(request), request);
  }

  /** Closes the idle keep-alive sockets. */
  closeIdle(): void {
    for (const sockets of this.#idle.values()) for (const pooled of sockets) pooled.destroy();
    this.#idle.clear();
  }

  async #connect({ url, signal }: HttpRequest): Promise<PooledSocket> {
    const port = Number(url.port) || (url.protocol === 'https:' ? 443 : 80);
    const route = await this.#dialer.openForHttp({ protocol: url.protocol, host: url.hostname, port }, signal);
    const pooled = new PooledSocket(url, route, this.#stallMs);
    pooled.client.on('disconnect', () => this.#removeIdle(url.origin, pooled));
    return pooled;
  }

  async #send(
    pooled: PooledSocket,
    { url, method = 'GET', headers, body, timeoutFactor = 1, signal }: HttpRequest,
  ): Promise<HttpResponse> {
    if (signal.aborted) pooled.destroy();
    signal.throwIfAborted();
    const { socket, proxyHeaders } = pooled.route;
    const exchangeSocket = {
      host: url.host,
      socket,
      pacer: pooled.pacer,
      reuse: () => this.#addIdle(url.origin, pooled),
      destroy: () => pooled.destroy(),
    };
    const exchange = new Exchange(exchangeSocket, signal);
    pooled.normalizer.expectReply();
    pooled.client.dispatch(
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
    const proxyError = detectProxyRejection(response);
    if (!proxyError) return { ...response, isRelayed: true };
    response.close();
    throw proxyError;
  }

  #addIdle(origin: string, pooled: PooledSocket): void {
    const idle = this.#idle.get(origin) ?? new Set();
    if (idle.size >= MAX_IDLE_PER_SITE || pooled.route.socket.destroyed) queueMicrotask(() => pooled.destroy());
    else this.#idle.set(origin, idle.add(pooled));
  }

  #removeIdle(origin: string, pooled: PooledSocket): void {
    const idle = this.#idle.get(origin);
    idle?.delete(pooled);
    if (idle?.size === 0) this.#idle.delete(origin);
  }
}
