import type { Socket } from 'node:net';
import { Client, type Dispatcher } from 'undici';
import type { ConnectionSlot } from '../model/connection-slot.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { Dialer, HttpRoute, Target } from './dialer.ts';
import { Exchange, type HttpResponse } from './http-exchange.ts';
import { Http2Pool } from './http2-pool.ts';
import { isProtocolRefusal } from './network-error.ts';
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
  /** Only for GET and HEAD. A request without a slot has a connection to itself. */
  slot?: ConnectionSlot | undefined;
  signal: AbortSignal;
}

const MAX_IDLE_PER_SITE = 32;

function targetOf({ protocol, hostname, port }: URL, alpn?: string[]): Target {
  return { protocol, host: hostname, port: Number(port) || (protocol === 'https:' ? 443 : 80), alpn };
}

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
 * HTTP over the dialer's sockets, which are kept alive between requests. It does not follow redirects or decode bodies.
 */
export class HttpClient {
  readonly #dialer: Dialer;
  readonly #stallMs: number;
  readonly #userAgent: string;
  readonly #idle = new Map<string, Set<PooledSocket>>();
  readonly #http2: Http2Pool;

  constructor(dialer: Dialer, stallMs: number, userAgent: string) {
    this.#userAgent = userAgent;
    this.#dialer = dialer;
    this.#stallMs = stallMs;
    this.#http2 = new Http2Pool((url, alpn, signal) => dialer.open(targetOf(url, alpn), signal), {
      stallMs,
      userAgent,
    });
  }

  request(request: HttpRequest): Promise<HttpResponse> {
    const { slot, url } = request;
    return slot && this.#http2.mayServe(url) ? this.#requestHttp2(request, slot) : this.#requestHttp1(request);
  }

  /** Closes the idle connections. A busy HTTP/2 connection takes no further requests, and closes after its last. */
  closeIdle(): void {
    for (const sockets of this.#idle.values()) for (const pooled of sockets) pooled.destroy();
    this.#idle.clear();
    this.#http2.retireAll();
  }

  async #requestHttp2(request: HttpRequest, slot: ConnectionSlot): Promise<HttpResponse> {
    const result = await this.#http2.request(request);
    if ('http1Socket' in result) return this.#requestHttp1(request, result.http1Socket);
    slot.isMultiplexed = true;
    return result;
  }

  /** `newSocket` is a socket on which the site has just chosen HTTP/1.1. */
  async #requestHttp1(request: HttpRequest, newSocket?: Socket): Promise<HttpResponse> {
    const { url, method = 'GET', body, slot, signal } = request;
    if (slot && !slot.tryAcquire()) {
      // The site could close the socket during the wait.
      newSocket?.destroy();
      await slot.acquire(signal);
    }
    if (newSocket && !newSocket.destroyed) return this.#send(this.#pool(url, { socket: newSocket }), request);
    // An idle socket may turn out to be closed, so it is reused only for a request that is safe to repeat.
    const [idleSocket] =
      typeof body === 'object' || method === 'MOVE' || method === 'POST' ? [] : (this.#idle.get(url.origin) ?? []);
    if (idleSocket) {
      this.#removeIdle(url.origin, idleSocket);
      try {
        return await this.#send(idleSocket, request);
      } catch (error) {
        // A site may close an idle socket just as it is reused, or may still be sending the end of its previous reply.
        // As browsers do, retry once on a new socket.
        if (!(error instanceof TransferError && ['connection_lost', 'bad_response'].includes(error.code))) throw error;
        await slot?.acquire(signal);
      }
    }
    let route: HttpRoute;
    try {
      route = await this.#dialer.openForHttp(targetOf(url), signal);
    } catch (error) {
      try {
        if (isProtocolRefusal(error) && (method === 'GET' || method === 'HEAD'))
          return await this.#http2.requestAlone(request);
        throw error;
      } finally {
        slot?.release();
      }
    }
    return this.#send(this.#pool(url, route), request);
  }

  #pool(url: URL, route: HttpRoute): PooledSocket {
    const pooled = new PooledSocket(url, route, this.#stallMs);
    pooled.client.on('disconnect', () => this.#removeIdle(url.origin, pooled));
    return pooled;
  }

  /** The request must hold its slot. The slot is released when the request fails, or its response ends or is closed. */
  async #send(
    pooled: PooledSocket,
    { url, method = 'GET', headers, body, timeoutFactor = 1, slot, signal }: HttpRequest,
  ): Promise<HttpResponse> {
    if (signal.aborted) {
      pooled.destroy();
      slot?.release();
      throw signal.reason;
    }
    const { socket, proxyHeaders } = pooled.route;
    const exchangeSocket = {
      host: url.host,
      socket,
      pacer: pooled.pacer,
      slot,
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
    response.holdsSlot = slot !== undefined;
    if (slot) slot.isMultiplexed = false;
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
