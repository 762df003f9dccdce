import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
import { type ChunkStream, type Chunks, KiB, MiB } from '../lib/bytes.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { endsByClose, type ResponseHeaders } from './http-headers.ts';
import type { ReadPacer } from './read-pacer.ts';

export interface HttpResponse {
  status: number;
  headers: ResponseHeaders;
  /** Yields every byte that arrived, and only then throws if the body was truncated. */
  body: ChunkStream;
  /** The response was forwarded by a proxy, which may have re-encoded a truncated body as valid chunks. */
  isRelayed?: boolean;
  /** Closes the socket, unless the body has already ended. */
  close(): void;
}

/**
 * The socket is paused while a full batch waits to be read. Batches grow while the reader is fast, which saves writes.
 * They shrink while it is slow, so that a throttled download holds little memory and does not keep the site waiting for
 * long.
 */
const BATCH_BYTES = { min: 128 * KiB, max: 2 * MiB };
const QUICK_READER_MS = 100;
/**
 * After its first bytes, a slow response is passed to the reader once this many bytes are buffered or have waited this
 * long.
 */
const FLUSH_THRESHOLD = { bytes: 64 * KiB, ms: 400 };
const MAX_BUFFERED_CHUNKS = 1000;

function exchangeError(host: string, cause: Error, hasResponded: boolean): TransferError {
  if (cause instanceof TransferError) return cause;
  const code = systemCode(cause);
  if (code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT') {
    return new TransferError(
      'transient',
      'stalled',
      `${host} ${hasResponded ? 'stopped sending data' : 'did not answer in time'}.`,
    );
  }
  return new TransferError(
    'transient',
    'connection_lost',
    `The connection to ${host} was lost before ${hasResponded ? 'the file was complete' : 'it answered'}.`,
  );
}

export interface ExchangeSocket {
  host: string;
  socket: Socket;
  pacer: ReadPacer;
  /** Called when the reply has been read to its end, so the socket can serve another request. */
  reuse(): void;
  destroy(): void;
}

/**
 * One request and its reply, implemented as an undici handler. A stream would drop its buffered bytes when the socket
 * is cut off, and would copy buffers to join them. This class keeps all bytes and passes them on in batches.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly response: Promise<HttpResponse>;
  readonly #transport: ExchangeSocket;
  readonly #signal: AbortSignal;
  #resolveResponse!: (response: HttpResponse) => void;
  #rejectResponse!: (error: unknown) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #headers: ResponseHeaders | undefined;
  #buffered: Buffer[] = [];
  #bufferedBytes = 0;
  #consumedBytes = 0;
  #flushTimer: NodeJS.Timeout | undefined;
  #batchBytes = BATCH_BYTES.min;
  #lastConsumedAt = performance.now();
  #outcome: { error?: unknown } | undefined;
  #wakeReader: (() => void) | undefined;

  constructor(transport: ExchangeSocket, signal: AbortSignal) {
    this.#transport = transport;
    this.#signal = signal;
    this.response = new Promise((resolve, reject) => {
      this.#resolveResponse = resolve;
      this.#rejectResponse = reject;
    });
    signal.addEventListener('abort', this.#abort);
    transport.pacer.begin();
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, headers: ResponseHeaders): void {
    this.#headers = headers;
    this.#resolveResponse({
      status,
      headers,
      body: this.#body(),
      close: () => this.#outcome ?? this.#end({ error: new Error('The reply was closed.') }),
    });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.#bufferedBytes += chunk.length;
    if (this.#buffered.push(chunk) >= MAX_BUFFERED_CHUNKS || this.#bufferedBytes >= this.#batchBytes)
      controller.pause();
    const shouldFlush = this.#transport.pacer.note(chunk.length) || this.#bufferedBytes >= FLUSH_THRESHOLD.bytes;
    if (controller.paused || shouldFlush || this.#consumedBytes < KiB) this.#wakeReader?.();
    else this.#flushTimer ??= setTimeout(() => this.#wakeReader?.(), FLUSH_THRESHOLD.ms);
  }

  onResponseEnd(): void {
    this.#end(this.#wasReset() ? { error: exchangeError(this.#transport.host, new Error('reset'), true) } : {});
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.#end({ error: exchangeError(this.#transport.host, error, this.#headers !== undefined) });
  }

  /**
   * undici treats any end of the TCP connection as the end of a body that has no length. A reset shows up either as a
   * socket error or, if it arrived together with the last bytes, as a socket that no longer has a peer address.
   */
  #wasReset(): boolean {
    if (!endsByClose(this.#headers ?? {})) return false;
    const { socket } = this.#transport;
    return Boolean(socket.errored || (socket.readableEnded && socket.remoteAddress === undefined));
  }

  readonly #abort = (): void => this.#end({ error: this.#signal.reason });

  #end(outcome: { error?: unknown }): void {
    if (this.#outcome) return;
    this.#outcome = outcome;
    this.#transport.pacer.end();
    this.#signal.removeEventListener('abort', this.#abort);
    if ('error' in outcome) {
      this.#transport.destroy();
      this.#rejectResponse(outcome.error);
    } else {
      // A parser that was paused on the last bytes would stay paused for the next request.
      if (this.#controller?.paused) this.#transport.destroy();
      else this.#transport.reuse();
    }
    this.#wakeReader?.();
  }

  #takeBatch(): Chunks {
    const chunks = this.#buffered;
    clearTimeout(this.#flushTimer);
    this.#flushTimer = undefined;
    this.#consumedBytes += this.#bufferedBytes;
    this.#buffered = [];
    this.#bufferedBytes = 0;
    const now = performance.now();
    const wanted = this.#batchBytes * (now - this.#lastConsumedAt < QUICK_READER_MS ? 2 : 0.5);
    this.#batchBytes = Math.min(Math.max(wanted, BATCH_BYTES.min), BATCH_BYTES.max);
    this.#lastConsumedAt = now;
    // Resume later, so that the reader can start its write before more data is parsed.
    if (this.#controller?.paused) setImmediate(() => this.#outcome || this.#controller?.resume());
    return chunks;
  }

  async *#body(): ChunkStream {
    while (true) {
      if (this.#buffered.length > 0) yield this.#takeBatch();
      else if (this.#outcome) break;
      else
        await new Promise<void>((resolve) => {
          this.#wakeReader = resolve;
        });
    }
    if ('error' in this.#outcome) throw this.#outcome.error;
  }
}
