import type { Socket } from 'node:net';
import { Refusal, TransferError } from '../../core/transfer-error.ts';
import { orAborted, withDeadline } from '../../lib/abort.ts';
import { type Chunks, KiB } from '../../lib/bytes.ts';
import { decodeName } from '../common/name-bytes.ts';

const MAX_LINE_BYTES = 8 * KiB;
const MAX_REPLY_LINES = 1000;
const MAX_QUOTED = 200;
/** The server is closing, or a data socket failed. */
const LINE_TROUBLE = [421, 425, 426];
const NO_ROOM = 552;

export interface FtpReply {
  code: number;
  /** Without the code. The lines of a longer reply are joined by line breaks. */
  text: string;
}

/** A verb, and its argument as text or as the bytes of a path. */
export type Command = [verb: string, argument?: string | Buffer];

/** The lines of a stream, as bytes. */
export async function* linesOf(stream: AsyncIterable<Chunks | Buffer>, host: string): AsyncGenerator<Buffer> {
  let rest = '';
  for await (const batch of stream) {
    const lines = (rest + Buffer.concat([batch].flat()).toString('latin1')).split(/\r?\n/);
    rest = lines.pop() ?? '';
    if ([rest, ...lines].some(({ length }) => length > MAX_LINE_BYTES)) throw notFtp(host);
    for (const line of lines) yield Buffer.from(line, 'latin1');
  }
  if (rest) yield Buffer.from(rest, 'latin1');
}

function notFtp(host: string): TransferError {
  return new TransferError(
    'permanent',
    'bad_response',
    `${host} does not answer as an FTP server does. Check the port.`,
  );
}

export function lineLost(host: string): TransferError {
  return new TransferError('transient', 'connection_lost', `The connection to ${host} was lost.`);
}

export function fellSilent(host: string): TransferError {
  return new TransferError('transient', 'stalled', `${host} did not answer in time.`);
}

async function* repliesOf(socket: Socket, host: string): AsyncGenerator<FtpReply, undefined> {
  let lines: string[] = [];
  for await (const bytes of linesOf(socket.iterator({ destroyOnReturn: false }), host)) {
    const line = decodeName(bytes).replace(/\r$/, '');
    if (line === '' && lines.length === 0) continue;
    const code = /^[1-5]\d\d(?=[ -]|$)/.exec(lines[0] ?? line)?.[0];
    if (!code || lines.push(line) > MAX_REPLY_LINES) throw notFtp(host);
    if (line !== code && !line.startsWith(`${code} `)) continue;
    yield { code: Number(code), text: lines.map((one) => (one.startsWith(code) ? one.slice(4) : one)).join('\n') };
    lines = [];
  }
  return undefined;
}

/** For a message. It ends as a sentence does. */
export function quoted({ code, text }: FtpReply): string {
  const words = text
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim()
    .slice(0, MAX_QUOTED);
  return `${code} ${words}`.replace(/[ .!]*$/, '.');
}

/** A ban has the same code as a missing file, so only its words tell the two apart. */
export function isBan({ code, text }: FtpReply): boolean {
  return (
    code === 500 || code === 502 || (code > 500 && /denied|not (allowed|permitted|supported|implemented)/i.test(text))
  );
}

/** Classifies a reply that turns a command down. */
export function replyError(host: string, doing: string, reply: FtpReply): TransferError {
  if (LINE_TROUBLE.includes(reply.code))
    return new TransferError('transient', 'connection_lost', `${host} could not ${doing}: ${quoted(reply)}`);
  const kind = reply.code < 500 || reply.code === NO_ROOM ? 'transient' : 'permanent';
  return new Refusal(kind, 'remote_error', `${host} refused to ${doing}: ${quoted(reply)}`);
}

/** Commands and their replies, in order. A reply that nobody waits for any more is still taken off the line. */
export class FtpControl {
  readonly #socket: Socket;
  readonly #host: string;
  readonly #timeoutMs: number;
  readonly #replies: AsyncGenerator<FtpReply, undefined>;
  /** The last reply to the transfer under way. No command is sent before it. */
  #transfer: Promise<unknown> = Promise.resolve();

  constructor(socket: Socket, host: string, timeoutMs: number) {
    this.#socket = socket;
    this.#host = host;
    this.#timeoutMs = timeoutMs;
    this.#replies = repliesOf(socket, host);
  }

  greeting(signal: AbortSignal): Promise<FtpReply> {
    return this.inTime(this.#nextFinal(), signal);
  }

  async ask(command: Command, signal: AbortSignal): Promise<FtpReply> {
    const [reply] = await this.askAll([command], signal);
    return reply as FtpReply;
  }

  /** As `ask`, but a 421, with which the server ends the session, is returned like any other reply. */
  async askAllowingClose(command: Command, signal: AbortSignal): Promise<FtpReply> {
    await this.#send([command], signal);
    return this.inTime(this.#nextFinal(), signal);
  }

  /** Sends them together, which not every server can bear. */
  async askAll(commands: Command[], signal: AbortSignal, timeoutMs = this.#timeoutMs): Promise<FtpReply[]> {
    await this.#send(commands, signal);
    const all = commands.length === 1 ? [this.#nextFinal()] : commands.map(() => this.#next());
    const replies = await this.inTime(Promise.all(all), signal, timeoutMs);
    const closing = replies.find(({ code }) => code === 421);
    if (closing) throw replyError(this.#host, 'go on', closing);
    return replies;
  }

  /** Throws unless the server does it. */
  async order(doing: string, command: Command, signal: AbortSignal): Promise<FtpReply> {
    const reply = await this.ask(command, signal);
    if (reply.code >= 400) throw replyError(this.#host, doing, reply);
    return reply;
  }

  /** For a command that moves data, and so has a reply when that begins and another when it ends. */
  async beginTransfer(
    command: Command,
    signal: AbortSignal,
  ): Promise<{ first: Promise<FtpReply>; last: Promise<FtpReply> }> {
    await this.#send([command], signal);
    const first = this.#next();
    const last = first.then((reply) => (reply.code < 200 ? this.#nextFinal() : reply));
    this.#transfer = last.catch(() => {});
    return { first, last };
  }

  /** Silence ends the session, since a reply that came later would be taken for another's. */
  inTime<T>(work: Promise<T>, signal: AbortSignal, timeoutMs = this.#timeoutMs): Promise<T> {
    work.catch(() => {});
    const late = (): Error => {
      this.#socket.destroy();
      return fellSilent(this.#host);
    };
    return withDeadline(signal, timeoutMs, late, (limited) => orAborted(work, limited));
  }

  /** Gives the socket up to TLS. Whatever has come in plain text beyond the last reply is dropped. */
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
      throw new Refusal('permanent', 'remote_error', 'FTP cannot send a name or a login that holds a line break.');
    await this.inTime(this.#transfer, signal);
    this.#socket.write(`${lines.join('\r\n')}\r\n`, 'latin1');
  }

  async #next(): Promise<FtpReply> {
    const { value } = await this.#replies.next().catch((error: unknown) => {
      throw error instanceof TransferError ? error : lineLost(this.#host);
    });
    if (!value) throw lineLost(this.#host);
    return value;
  }

  async #nextFinal(): Promise<FtpReply> {
    for (let count = 0; count < MAX_REPLY_LINES; count += 1) {
      const reply = await this.#next();
      if (reply.code >= 200) return reply;
    }
    throw notFtp(this.#host);
  }
}
