import type { Socket } from 'node:net';
import type { Dispatcher } from 'undici';
import { systemCode, TransferError } from '../core/transfer-error.ts';
import { type ChunkStream, type Chunks, KiB, MiB } from '../lib/bytes.ts';
import { endsByClose, type ResponseHeaders } from './http-headers.ts';

export interface HttpResponse {
  status: number;
  headers: ResponseHeaders;
  /** Yields every byte that arrived, and only then throws if the body was cut. */
  body: ChunkStream;
  /** A proxy has passed it on, and may have put a body that it got cut into proper chunks. */
  isRelayed?: boolean;
  /** Hangs up, unless the body has already ended. */
  close(): void;
}

/**
 * The socket is paused while a batch waits to be taken. Batches grow while the reader is quick, which saves writes,
 * and shrink while it is slow, so that a throttled download holds little memory and leaves the site no long silence.
 */
const BATCH_BYTES = { least: 128 * KiB, most: 2 * MiB };
const QUICK_READER_MS = 100;
/** After its first bytes, a trickle is handed on when this much has gathered, or has waited this long. */
const GATHER = { bytes: 64 * KiB, ms: 400 };
const MAX_WAITING_CHUNKS = 1000;

function exchangeError(host: string, cause: Error, answered: boolean): TransferError {
  if (cause instanceof TransferError) return cause;
  const code = systemCode(cause);
  if (code === 'UND_ERR_HEADERS_TIMEOUT' || code === 'UND_ERR_BODY_TIMEOUT') {
    return new TransferError(
      'transient',
      'stalled',
      `${host} ${answered ? 'stopped sending data' : 'did not answer in time'}.`,
    );
  }
  return new TransferError(
    'transient',
    'connection_lost',
    `The connection to ${host} was lost before ${answered ? 'the file was complete' : 'it answered'}.`,
  );
}

export interface Line {
  host: string;
  socket: Socket;
  /** The reply has been read to its end, so the connection can serve another request. */
  reuse(): void;
  destroy(): void;
}

/**
 * One request and its reply, as undici's handler. A stream would drop the bytes it holds when the connection is
 * cut, and join buffers by copying; this keeps them all, and hands them on in batches.
 */
export class Exchange implements Dispatcher.DispatchHandler {
  readonly response: Promise<HttpResponse>;
  readonly #line: Line;
  readonly #signal: AbortSignal;
  #answer!: (response: HttpResponse) => void;
  #refuse!: (error: unknown) => void;
  #controller: Dispatcher.DispatchController | undefined;
  #headers: ResponseHeaders | undefined;
  #waiting: Buffer[] = [];
  #waitingBytes = 0;
  #takenBytes = 0;
  #gatherTimer: NodeJS.Timeout | undefined;
  #batchBytes = BATCH_BYTES.least;
  #lastTakenAt = performance.now();
  #ending: { error?: unknown } | undefined;
  #wakeReader: (() => void) | undefined;

  constructor(line: Line, signal: AbortSignal) {
    this.#line = line;
    this.#signal = signal;
    this.response = new Promise((resolve, reject) => {
      this.#answer = resolve;
      this.#refuse = reject;
    });
    signal.addEventListener('abort', this.#abort);
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.#controller = controller;
  }

  onResponseStart(_controller: Dispatcher.DispatchController, status: number, headers: ResponseHeaders): void {
    this.#headers = headers;
    this.#answer({
      status,
      headers,
      body: this.#body(),
      close: () => this.#ending ?? this.#end({ error: new Error('The reply was closed.') }),
    });
  }

  onResponseData(controller: Dispatcher.DispatchController, chunk: Buffer): void {
    if (chunk.length === 0) return;
    this.#waitingBytes += chunk.length;
    if (this.#waiting.push(chunk) >= MAX_WAITING_CHUNKS || this.#waitingBytes >= this.#batchBytes) controller.pause();
    const hasGathered = this.#waitingBytes >= GATHER.bytes;
    if (controller.paused || hasGathered || this.#takenBytes < KiB) this.#wakeReader?.();
    else this.#gatherTimer ??= setTimeout(() => this.#wakeReader?.(), GATHER.ms);
  }

  onResponseEnd(): void {
    this.#end(this.#wasReset() ? { error: exchangeError(this.#line.host, new Error('reset'), true) } : {});
  }

  onResponseError(_controller: Dispatcher.DispatchController, error: Error): void {
    this.#end({ error: exchangeError(this.#line.host, error, this.#headers !== undefined) });
  }

  /**
   * undici takes any end of the connection as the end of a body that has no length. A reset shows either as
   * the socket's error, or, when it came together with the last bytes, as a socket that has no peer any more.
   */
  #wasReset(): boolean {
    if (!endsByClose(this.#headers ?? {})) return false;
    const { socket } = this.#line;
    return Boolean(socket.errored || (socket.readableEnded && socket.remoteAddress === undefined));
  }

  readonly #abort = (): void => this.#end({ error: this.#signal.reason });

  #end(ending: { error?: unknown }): void {
    if (this.#ending) return;
    this.#ending = ending;
    this.#signal.removeEventListener('abort', this.#abort);
    if ('error' in ending) {
      this.#line.destroy();
      this.#refuse(ending.error);
    } else {
      // A parser that was paused on the last bytes would stay so for the next request.
      if (this.#controller?.paused) this.#line.destroy();
      else this.#line.reuse();
    }
    this.#wakeReader?.();
  }

  #take(): Chunks {
    const chunks = this.#waiting;
    clearTimeout(this.#gatherTimer);
    this.#gatherTimer = undefined;
    this.#takenBytes += this.#waitingBytes;
    this.#waiting = [];
    this.#waitingBytes = 0;
    const now = performance.now();
    const wanted = this.#batchBytes * (now - this.#lastTakenAt < QUICK_READER_MS ? 2 : 0.5);
    this.#batchBytes = Math.min(Math.max(wanted, BATCH_BYTES.least), BATCH_BYTES.most);
    this.#lastTakenAt = now;
    // Not at once: the reader should start its write before more is parsed.
    if (this.#controller?.paused) setImmediate(() => this.#ending || this.#controller?.resume());
    return chunks;
  }

  async *#body(): ChunkStream {
    while (true) {
      if (this.#waiting.length > 0) yield this.#take();
      else if (this.#ending) break;
      else
        await new Promise<void>((resolve) => {
          this.#wakeReader = resolve;
        });
    }
    if ('error' in this.#ending) throw this.#ending.error;
  }
}
