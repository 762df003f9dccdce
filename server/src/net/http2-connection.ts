import { type ClientHttp2Session, type ClientHttp2Stream, connect, constants } from 'node:http2';
import type { Socket } from 'node:net';
import { MiB } from '../lib/bytes.ts';
import { SECOND } from '../lib/clock.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import type { HttpResponse } from './http-exchange.ts';
import { trimHeader } from './http-headers.ts';
import { type ExchangeHost, Http2Exchange } from './http2-exchange.ts';
import { probeForShutdown } from './http2-shutdown-probe.ts';
import { connectionLostError, stalledError } from './network-error.ts';
import { MAX_HEAD_BYTES } from './reply-normalizer.ts';

/** A stream's window limits its speed over a distance, and also the memory that it takes while its reader is slow. */
const STREAM_WINDOW_BYTES = { shared: MiB, own: 16 * MiB };
const CONNECTION_WINDOW_BYTES = 32 * MiB;
/** RFC 9113 recommends that a site allows at least this many streams. Its real limit arrives a round trip later. */
const ASSUMED_MAX_STREAMS = 100;
const RST_STREAM_FRAME = 3;
const IDLE_MS = 30 * SECOND;
const QUEUE_CHECK_MS = SECOND;
/** The codes with which either side reports that the two sides cannot work together over HTTP/2. */
const INCOMPATIBLE_CODES = [
  constants.NGHTTP2_PROTOCOL_ERROR,
  constants.NGHTTP2_FLOW_CONTROL_ERROR,
  constants.NGHTTP2_FRAME_SIZE_ERROR,
  constants.NGHTTP2_COMPRESSION_ERROR,
  constants.NGHTTP2_ENHANCE_YOUR_CALM,
  constants.NGHTTP2_INADEQUATE_SECURITY,
  constants.NGHTTP2_HTTP_1_1_REQUIRED,
];

export interface Http2Request {
  url: URL;
  method?: string;
  headers: Record<string, string>;
  signal: AbortSignal;
}

export interface Http2Settings {
  stallMs: number;
  userAgent: string;
}

export interface ConnectionEvents {
  /** The connection takes no further requests. */
  onRetired(): void;
  /** A response has arrived completely. */
  onComplete(): void;
  /** The site reset a stream, or the connection was lost or went silent during a request. */
  onInterrupted(): void;
  onIncompatible(): void;
}

/** A request ended before its response began, so it may be repeated. */
export class UnansweredError extends TransferError {
  /** `isRoutine` is true if a working connection was retired before the site processed the request. */
  constructor(
    host: string,
    readonly isRoutine: boolean,
  ) {
    super('transient', 'connection_lost', connectionLostError(host, false).message);
  }
}

/** One HTTP/2 connection. Requests beyond the site's limit of concurrent streams wait in a queue. */
export class Http2Connection {
  readonly #socket: Socket;
  readonly #session: ClientHttp2Session;
  readonly #userAgent: string;
  readonly #events: ConnectionEvents;
  readonly #host: ExchangeHost;
  readonly #queue = new Map<Http2Exchange, Http2Request>();
  readonly #running = new Set<Http2Exchange>();
  readonly #idleTimer: NodeJS.Timeout;
  #maxStreams = ASSUMED_MAX_STREAMS;
  #isRetired = false;
  #queueTimer: NodeJS.Timeout | undefined;
  /** The last stream that the site promised to process when it ended the connection gracefully. */
  #lastStreamId = Number.POSITIVE_INFINITY;

  /** An `own` connection serves one request, and is closed afterwards. */
  constructor(url: URL, socket: Socket, kind: ExchangeHost['kind'], settings: Http2Settings, events: ConnectionEvents) {
    this.#socket = socket;
    this.#userAgent = settings.userAgent;
    this.#events = events;
    this.#host = {
      host: url.host,
      stallMs: settings.stallMs,
      kind,
      heardAt: 0,
      onComplete: events.onComplete,
      onStall: (isSilent) => isSilent && this.#onSilence(),
    };
    this.#idleTimer = setTimeout(() => this.#running.size === 0 && this.retire(), IDLE_MS).unref();
    this.#session = connect(url.origin, {
      createConnection: () => socket,
      maxHeaderListPairs: 4096,
      settings: { enablePush: false, initialWindowSize: STREAM_WINDOW_BYTES[kind], maxHeaderListSize: MAX_HEAD_BYTES },
    });
    this.#session
      .on('connect', () => this.#session.destroyed || this.#session.setLocalWindowSize(CONNECTION_WINDOW_BYTES))
      .on('remoteSettings', ({ maxConcurrentStreams = ASSUMED_MAX_STREAMS }) => {
        // With a limit of zero, one request waits inside Node, where the stall timeout applies.
        this.#maxStreams = Math.max(1, maxConcurrentStreams);
        this.#startQueued();
      })
      .on('goaway', (code, lastStreamId) => this.#onGoaway(code, lastStreamId))
      .on('error', (error) => this.#onLost(error))
      .on('close', () => this.#onLost());
    probeForShutdown(
      this.#session,
      socket,
      () => this.#running.size > 0,
      () => this.#onShutdown(),
    );
  }

  /** Rejects with an `UnansweredError` if the request may be repeated. */
  request(request: Http2Request): Promise<HttpResponse> {
    request.signal.throwIfAborted();
    if (this.#session.closed || this.#session.destroyed) this.#onLost();
    if (this.#isRetired) return Promise.reject(new UnansweredError(this.#host.host, false));
    const exchange = new Http2Exchange(this.#host, request.signal);
    this.#queue.set(exchange, request);
    this.#startQueued();
    if (this.#host.kind === 'own') this.retire();
    else this.#watchQueue();
    return exchange.response;
  }

  /** Rejects the queued requests, and closes the connection as soon as the running requests have ended. */
  retire(queueError: Error = new UnansweredError(this.#host.host, true)): void {
    if (this.#isRetired) return;
    this.#isRetired = true;
    clearTimeout(this.#idleTimer);
    this.#events.onRetired();
    for (const exchange of this.#queue.keys()) exchange.end({ error: queueError });
    this.#queue.clear();
    if (this.#running.size === 0) this.#destroy();
  }

  /**
   * Moves the queued requests to a new connection if they wait behind a paused stream. That stream may stay paused for
   * hours, and may even be waiting for a queued request.
   */
  #watchQueue(): void {
    if (this.#queue.size === 0 || this.#queueTimer) return;
    this.#queueTimer = setTimeout(() => {
      this.#queueTimer = undefined;
      if (this.#queue.size > 0 && [...this.#running].some(({ isPaused }) => isPaused)) this.retire();
      else this.#watchQueue();
    }, QUEUE_CHECK_MS).unref();
  }

  #startQueued(): void {
    for (const [exchange, request] of this.#queue) {
      if (this.#running.size >= this.#maxStreams || this.#session.closed || this.#session.destroyed) return;
      this.#queue.delete(exchange);
      if (!exchange.hasEnded) this.#start(exchange, request);
    }
  }

  #start(exchange: Http2Exchange, { url, method = 'GET', headers }: Http2Request): void {
    const fields: Record<string, string> = {
      ':method': method,
      ':authority': url.host,
      ':path': url.pathname + url.search,
      'user-agent': this.#userAgent,
    };
    // HTTP/2 forbids the white space around a value that HTTP/1.1 ignores.
    for (const name in headers) fields[name] = trimHeader(headers[name] as string);
    let stream: ClientHttp2Stream;
    try {
      stream = this.#session.request(fields);
    } catch {
      // Node refuses the headers that only HTTP/1.1 allows.
      this.#events.onIncompatible();
      exchange.end({ error: new UnansweredError(this.#host.host, false) });
      return;
    }
    this.#running.add(exchange);
    exchange.start(stream);
    stream
      .on('error', ignore)
      .on('frameError', (type) => type === RST_STREAM_FRAME && !exchange.hasEnded && this.#onShutdown())
      .on('close', () => this.#onStreamClosed(exchange, stream));
  }

  #onStreamClosed(exchange: Http2Exchange, stream: ClientHttp2Stream): void {
    if (!exchange.hasEnded) exchange.end({ error: this.#classifyFailure(exchange, stream) });
    this.#running.delete(exchange);
    this.#startQueued();
    if (this.#running.size > 0) return;
    if (this.#isRetired) this.#destroy();
    else this.#idleTimer.refresh();
  }

  /** Reports why a stream closed before its response was complete, and returns the error for its request. */
  #classifyFailure({ hasResponded }: Http2Exchange, { id = 0, rstCode = 0, errored }: ClientHttp2Stream): Error {
    const { host } = this.#host;
    if (id > this.#lastStreamId) return new UnansweredError(host, this.#lastStreamId > 0);
    if (INCOMPATIBLE_CODES.includes(rstCode)) this.#events.onIncompatible();
    else if (this.#session.destroyed || this.#socket.destroyed) this.#onLost(errored);
    else if (rstCode !== constants.NGHTTP2_REFUSED_STREAM) this.#events.onInterrupted();
    return hasResponded ? connectionLostError(host, true) : new UnansweredError(host, false);
  }

  #onGoaway(code: number, lastStreamId: number): void {
    if (code === constants.NGHTTP2_NO_ERROR) this.#lastStreamId = lastStreamId;
    else if (INCOMPATIBLE_CODES.includes(code)) this.#events.onIncompatible();
    else this.#events.onInterrupted();
    this.retire(new UnansweredError(this.#host.host, code === constants.NGHTTP2_NO_ERROR && lastStreamId > 0));
  }

  /** A lost connection is reported once, however many streams it had. */
  #onLost(error?: unknown): void {
    if (systemCode(error) === 'ERR_HTTP2_ERROR') this.#events.onIncompatible();
    else if (!this.#isRetired && this.#running.size > 0) this.#events.onInterrupted();
    this.retire(new UnansweredError(this.#host.host, false));
  }

  /** Node has stopped using the connection after a frame that it could not decode, and leaves the streams open. */
  #onShutdown(): void {
    this.#events.onIncompatible();
    this.#destroy();
  }

  /** The connection may be dead. The running requests keep their own timeouts. */
  #onSilence(): void {
    if (!this.#isRetired) this.#events.onInterrupted();
    this.retire(stalledError(this.#host.host, false));
  }

  /** Deferred, because Node may be parsing this socket's bytes. Node alone would wait for the site to close the socket. */
  #destroy(): void {
    setImmediate(() => {
      this.#session.destroy();
      this.#socket.destroy();
    });
  }
}

function ignore(): void {}
