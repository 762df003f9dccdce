import type { Socket } from 'node:net';
import { orAborted, withDeadline } from '../../lib/abort.ts';
import { type Chunks, KiB } from '../../lib/bytes.ts';
import { RemoteRejectionError, TransferError } from '../../model/transfer-error.ts';
import { decodeName } from '../remote/name-bytes.ts';

const MAX_LINE_BYTES = 8 * KiB;
const MAX_REPLY_LINES = 1000;
const MAX_QUOTED = 200;
/** The server is closing the session, or a data socket failed. */
const CONNECTION_FAILURE_CODES = [421, 425, 426];
const STORAGE_FULL = 552;

export interface FtpReply {
  code: number;
  /** The text without the code. The lines of a multi-line reply are joined with line breaks. */
  text: string;
}

/** A verb, and its argument as text or as the bytes of a path. */
export type Command = [verb: string, argument?: string | Buffer];

/** Yields the lines of a stream as bytes. */
export async function* splitLines(stream: AsyncIterable<Chunks | Buffer>, host: string): AsyncGenerator<Buffer> {
  let rest = '';
  for await (const batch of stream) {
    const lines = (rest + Buffer.concat([batch].flat()).toString('latin1')).split(/\r?\n/);
    rest = lines.pop() ?? '';
    if ([rest, ...lines].some(({ length }) => length > MAX_LINE_BYTES)) throw notFtpError(host);
    for (const line of lines) yield Buffer.from(line, 'latin1');
  }
  if (rest) yield Buffer.from(rest, 'latin1');
}

function notFtpError(host: string): TransferError {
  return new TransferError('permanent', 'bad_response', `${host} did not respond like an FTP server. Check the port.`);
}

export function connectionLostError(host: string): TransferError {
  return new TransferError('transient', 'connection_lost', `The connection to ${host} was lost.`);
}

export function stalledError(host: string): TransferError {
  return new TransferError('transient', 'stalled', `${host} did not respond in time.`);
}

async function* readReplies(socket: Socket, host: string): AsyncGenerator<FtpReply, undefined> {
  let lines: string[] = [];
  for await (const bytes of splitLines(socket.iterator({ destroyOnReturn: false }), host)) {
    const line = decodeName(bytes).replace(/\r$/, '');
    if (line === '' && lines.length === 0) continue;
    const code = /^[1-5]\d\d(?=[ -]|$)/.exec(lines[0] ?? line)?.[0];
    if (!code || lines.push(line) > MAX_REPLY_LINES) throw notFtpError(host);
    if (line !== code && !line.startsWith(`${code} `)) continue;
    yield {
      code: Number(code),
      text: lines.map((replyLine) => (replyLine.startsWith(code) ? replyLine.slice(4) : replyLine)).join('\n'),
    };
    lines = [];
  }
  return undefined;
}

/** Formats a reply for an error message. The result ends with a full stop. */
export function formatReply({ code, text }: FtpReply): string {
  const words = text
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim()
    .slice(0, MAX_QUOTED);
  return `${code} ${words}`.replace(/[ .!]*$/, '.');
}

/**
 * Whether the command is forbidden or unsupported. A denial has the same code as a missing file, so only the text
 * distinguishes them.
 */
export function isForbidden({ code, text }: FtpReply): boolean {
  return (
    code === 500 || code === 502 || (code > 500 && /denied|not (allowed|permitted|supported|implemented)/i.test(text))
  );
}

/** Classifies a reply that rejects a command. */
export function replyError(host: string, action: string, reply: FtpReply): TransferError {
  if (CONNECTION_FAILURE_CODES.includes(reply.code))
    return new TransferError('transient', 'connection_lost', `${host} could not ${action}: ${formatReply(reply)}`);
  const kind = reply.code < 500 || reply.code === STORAGE_FULL ? 'transient' : 'permanent';
  return new RemoteRejectionError(kind, 'remote_error', `${host} refused to ${action}: ${formatReply(reply)}`);
}

/** Sends commands and reads their replies in order. A reply is still consumed if its caller has stopped waiting. */
export class FtpControl {
  readonly #socket: Socket;
  readonly #host: string;
  readonly #timeoutMs: number;
  readonly #replies: AsyncGenerator<FtpReply, undefined>;
  /** The final reply of the data transfer in progress. No command is sent until it has arrived. */
  #transferEnd: Promise<unknown> = Promise.resolve();

  constructor(socket: Socket, host: string, timeoutMs: number) {
    this.#socket = socket;
    this.#host = host;
    this.#timeoutMs = timeoutMs;
    this.#replies = readReplies(socket, host);
  }

  greeting(signal: AbortSignal): Promise<FtpReply> {
    return this.withTimeout(this.#nextFinal(), signal);
  }

  async request(command: Command, signal: AbortSignal): Promise<FtpReply> {
    const [reply] = await this.requestAll([command], signal);
    return reply as FtpReply;
  }

  /** Like `request`, but a 421, with which the server ends the session, is returned like any other reply. */
  async requestAllowingClose(command: Command, signal: AbortSignal): Promise<FtpReply> {
    await this.#send([command], signal);
    return this.withTimeout(this.#nextFinal(), signal);
  }

  /** Pipelines the commands, which not every server supports. */
  async requestAll(commands: Command[], signal: AbortSignal, timeoutMs = this.#timeoutMs): Promise<FtpReply[]> {
    await this.#send(commands, signal);
    const all = commands.length === 1 ? [this.#nextFinal()] : commands.map(() => this.#next());
    const replies = await this.withTimeout(Promise.all(all), signal, timeoutMs);
    const closingReply = replies.find(({ code }) => code === 421);
    if (closingReply) throw replyError(this.#host, 'continue', closingReply);
    return replies;
  }

  /** Sends a command and throws if the server rejects it. */
  async requestOrThrow(action: string, command: Command, signal: AbortSignal): Promise<FtpReply> {
    const reply = await this.request(command, signal);
    if (reply.code >= 400) throw replyError(this.#host, action, reply);
    return reply;
  }

  /**
   * Sends a command that transfers data. Such a command gets one reply when the transfer starts and another when it
   * ends.
   */
  async beginTransfer(
    command: Command,
    signal: AbortSignal,
  ): Promise<{ first: Promise<FtpReply>; last: Promise<FtpReply> }> {
    await this.#send([command], signal);
    const first = this.#next();
    const last = first.then((reply) => (reply.code < 200 ? this.#nextFinal() : reply));
    this.#transferEnd = last.catch(() => {});
    return { first, last };
  }

  /** A timeout ends the session, because a late reply would be mistaken for the reply to another command. */
  withTimeout<T>(work: Promise<T>, signal: AbortSignal, timeoutMs = this.#timeoutMs): Promise<T> {
    work.catch(() => {});
    const onTimeout = (): Error => {
      this.#socket.destroy();
      return stalledError(this.#host);
    };
    return withDeadline(signal, timeoutMs, onTimeout, (deadlineSignal) => orAborted(work, deadlineSignal));
  }

  /** Hands the socket over for the TLS upgrade. Any plain text received after the last reply is discarded. */
  async release(): Promise<Socket> {
    await this.#replies.return(undefined);
    return this.#socket;
  }

  close(): void {
    if (this.#socket.writable) this.#socket.write('QUIT\r\n');
    this.#socket.destroySoon();
  }

  async #send(commands: Command[], signal: AbortSignal): Promise<void> {
    const lines = commands.map(([verb, argument]) =>
      argument === undefined ? verb : `${verb} ${Buffer.from(argument).toString('latin1')}`,
    );
    if (lines.some((line) => /[\r\n\0]/.test(line)))
      throw new RemoteRejectionError(
        'permanent',
        'remote_error',
        'FTP does not allow line breaks in a file name or login.',
      );
    await this.withTimeout(this.#transferEnd, signal);
    this.#socket.write(`${lines.join('\r\n')}\r\n`, 'latin1');
  }

  async #next(): Promise<FtpReply> {
    const { value } = await this.#replies.next().catch((error: unknown) => {
      throw error instanceof TransferError ? error : connectionLostError(this.#host);
    });
    if (!value) throw connectionLostError(this.#host);
    return value;
  }

  async #nextFinal(): Promise<FtpReply> {
    for (let count = 0; count < MAX_REPLY_LINES; count += 1) {
      const reply = await this.#next();
      if (reply.code >= 200) return reply;
    }
    throw notFtpError(this.#host);
  }
}
