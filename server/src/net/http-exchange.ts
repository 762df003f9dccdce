import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
import type { ChunkStream } from '../lib/bytes.ts';
import type { ConnectionSlot } from '../model/connection-slot.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { BodyBuffer, type BodyOutcome } from './body-buffer.ts';
import { endsByClose, type ResponseHeaders } from './http-headers.ts';
import { connectionLostError, stalledError } from './network-error.ts';
import type { ReadPacer } from './read-pacer.ts';

export interface HttpResponse {
  status: number;
  headers: ResponseHeaders;
  /** Yields every byte that arrived, and only then throws if the body was truncated. */
  body: ChunkStream;
  /** The response was forwarded by a proxy, which may have re-encoded a truncated body as valid chunks. */
  isRelayed?: boolean;
  /** Set if the response arrived over HTTP/2, on the site's shared connection or on the request's own connection. */
  http2?: 'shared' | 'own';
  /** The response holds its request's `ConnectionSlot` until its body ends. */
  holdsSlot?: boolean;
  /** Closes the socket or the HTTP/2 stream, unless the body has already ended. */
  close(): void;
}

function exchangeError(host: string, cause: Error, hasResponded: boolean): TransferError {
  if (cause instanceof TransferError) return cause;
  const code = systemCode(cause);
  const hasStalled = code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT';
  return (hasStalled ? stalledError : connectionLostError)(host, hasResponded);
}

export interface ExchangeSocket {
  host: string;
  socket: Socket;
  pacer: ReadPacer;
  /** The slot that the request holds. The exchange releases the slot when it ends. */
  slot: ConnectionSlot | undefined;
  /** Called when the reply has been read to its end, so the socket can serve another request. */
  reuse(): void;
  destroy(): void;
}

/** One HTTP/1.1 request and its reply, implemented as an undici handler. */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly response: Promise<HttpResponse>;
  readonly #transport: ExchangeSocket;
  readonly #signal: AbortSignal;
  #resolveResponse!: (response: HttpResponse) => void;
  #rejectResponse!: (error: unknown) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #head: HttpResponse | undefined;
  readonly #body = new BodyBuffer(() => this.#controller?.resume());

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
    this.#head = {
      status,
      headers,
      body: this.#body.read(),
      close: () => this.#body.hasEnded || this.#end({ error: new Error('The response was closed.') }),
    };
    // The bytes that have already arrived are parsed first, so that a small body reaches its reader as one batch.
    setImmediate(this.#resolveResponse, this.#head);
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (chunk.length === 0) return;
    if (!this.#body.add(chunk, this.#transport.pacer.note(chunk.length))) controller.pause();
  }

  onResponseEnd(): void {
    this.#end(this.#wasReset() ? { error: connectionLostError(this.#transport.host, true) } : {});
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.#end({ error: exchangeError(this.#transport.host, error, this.#head !== undefined) });
  }

  /**
   * undici treats any end of the TCP connection as the end of a body that has no length. A reset shows up either as a
   * socket error or, if it arrived together with the last bytes, as a socket that no longer has a peer address.
   */
  #wasReset(): boolean {
    if (!endsByClose(this.#head?.headers ?? {})) return false;
    const { socket } = this.#transport;
    return Boolean(socket.errored || (socket.readableEnded && socket.remoteAddress === undefined));
  }

  readonly #abort = (): void => this.#end({ error: this.#signal.reason });

  #end(outcome: BodyOutcome): void {
    if (this.#body.hasEnded) return;
    this.#body.end(outcome);
    if (this.#head) this.#resolveResponse(this.#head);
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
    this.#transport.slot?.release();
  }
}
