import { type ClientHttp2Stream, constants } from 'node:http2';
import { BodyBuffer, type BodyOutcome } from './body-buffer.ts';
import type { HttpResponse } from './http-exchange.ts';
import type { ResponseHeaders } from './http-headers.ts';
import { stalledError } from './network-error.ts';

/** On a slow line, a stream may wait this many further timeouts while the site sends other streams' data. */
const MAX_TIMEOUTS_WHILE_BUSY = 4;

/** What an exchange needs from its connection. */
export interface ExchangeHost {
  host: string;
  stallMs: number;
  kind: 'shared' | 'own';
  /** The time of the latest head or data on any stream. Each exchange updates this field. */
  heardAt: number;
  onComplete(): void;
  /** `isSilent` is true if no other stream has received anything either. */
  onStall(isSilent: boolean): void;
}

/** Node's own header object drops or joins repeated headers. */
function headersOf(rawHeaders: string[]): ResponseHeaders {
  const headers: ResponseHeaders = {};
  for (let index = 0; index < rawHeaders.length; index += 2) {
    const [name, value] = [rawHeaders[index] as string, rawHeaders[index + 1] as string];
    if (name.startsWith(':')) continue;
    const earlier = Object.hasOwn(headers, name) ? headers[name] : undefined;
    if (Array.isArray(earlier)) earlier.push(value);
    else headers[name] = earlier === undefined ? value : [earlier, value];
  }
  return headers;
}

/** One HTTP/2 request and its response. The request waits in its connection's queue until `start` is called. */
export class Http2Exchange {
  readonly response: Promise<HttpResponse>;
  hasResponded = false;
  readonly #connection: ExchangeHost;
  readonly #signal: AbortSignal;
  readonly #body = new BodyBuffer(() => this.#resume());
  #resolveResponse!: (response: HttpResponse) => void;
  #rejectResponse!: (error: unknown) => void;
  #stream: ClientHttp2Stream | undefined;
  #stallTimer: NodeJS.Timeout | undefined;
  #waitingSince = 0;
  #timeoutsWhileBusy = 0;
  #isPaused = false;

  constructor(connection: ExchangeHost, signal: AbortSignal) {
    this.#connection = connection;
    this.#signal = signal;
    this.response = new Promise((resolve, reject) => {
      this.#resolveResponse = resolve;
      this.#rejectResponse = reject;
    });
    signal.addEventListener('abort', this.#abort);
  }

  /** True while the body's reader takes no further bytes. */
  get isPaused(): boolean {
    return this.#isPaused;
  }

  get hasEnded(): boolean {
    return this.#body.hasEnded;
  }

  start(stream: ClientHttp2Stream): void {
    this.#stream = stream;
    this.#waitingSince = performance.now();
    this.#stallTimer = setTimeout(() => this.#onTimeout(), this.#connection.stallMs);
    stream.on('response', (headers: { ':status'?: number }, _flags: number, rawHeaders: string[] = []) =>
      this.#onHead(headers[':status'] ?? 0, headersOf(rawHeaders)),
    );
    // Node emits 'end' also after a reset with NO_ERROR or CANCEL, and after a lost socket. The only sign of a real
    // END_STREAM is that Node pushes the end while the stream is still open.
    const push = stream.push;
    stream.push = (chunk: Buffer | null): boolean => {
      if (chunk) return this.#onData(chunk);
      if (!stream.closed && !stream.destroyed) this.end({});
      return push.call(stream, null);
    };
    stream.read(0);
  }

  /** Ends the exchange, unless it has ended already. An error also cancels the stream. */
  end(outcome: BodyOutcome): void {
    if (this.hasEnded) return;
    this.#body.end(outcome);
    clearTimeout(this.#stallTimer);
    this.#signal.removeEventListener('abort', this.#abort);
    if (!('error' in outcome)) return void this.#connection.onComplete();
    if (!this.hasResponded) this.#rejectResponse(outcome.error);
    setImmediate(() => {
      this.#stream?.close(constants.NGHTTP2_CANCEL);
      this.#stream?.destroy();
    });
  }

  readonly #abort = (): void => this.end({ error: this.#signal.reason });

  #onHead(status: number, headers: ResponseHeaders): void {
    this.hasResponded = true;
    this.#noteProgress();
    // The frames that arrived with the head are parsed first. A small body then reaches its reader as one batch, and a
    // redirect has ended before it is closed, so its stream needs no reset.
    setImmediate(this.#resolveResponse, {
      status,
      headers,
      http2: this.#connection.kind,
      body: this.#body.read(),
      close: () => this.hasEnded || this.end({ error: new Error('The response was closed.') }),
    });
  }

  /** After a result of false, Node stops extending this stream's window. Other streams are not affected. */
  #onData(chunk: Buffer): boolean {
    if (this.hasEnded) return false;
    this.#noteProgress();
    if (!this.#body.add(chunk)) this.#isPaused = true;
    return !this.#isPaused;
  }

  #noteProgress(): void {
    this.#waitingSince = this.#connection.heardAt = performance.now();
    this.#timeoutsWhileBusy = 0;
    this.#stallTimer?.refresh();
  }

  #resume(): void {
    this.#isPaused = false;
    this.#waitingSince = performance.now();
    this.#stallTimer?.refresh();
    this.#stream?._read(0);
  }

  #onTimeout(): void {
    if (this.#isPaused) return;
    const { host, stallMs, heardAt } = this.#connection;
    const isSilent = heardAt <= this.#waitingSince;
    const isBusy = !isSilent && performance.now() - heardAt < stallMs / 2;
    if (isBusy && this.#timeoutsWhileBusy++ < MAX_TIMEOUTS_WHILE_BUSY) return void this.#stallTimer?.refresh();
    this.end({ error: stalledError(host, this.hasResponded) });
    this.#connection.onStall(isSilent);
  }
}
