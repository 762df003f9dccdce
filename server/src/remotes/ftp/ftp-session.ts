import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { TransferError } from '../../core/transfer-error.ts';
import { bareHost } from '../../net/address-policy.ts';
import type { Login } from '../../net/http-login.ts';
import { decodeName } from '../common/name-bytes.ts';
import type { Network } from '../common/protocol.ts';
import { type Command, FtpControl, type FtpReply, quoted, replyError } from './ftp-control.ts';
import { DataTransfer } from './ftp-data.ts';
import { FtpTls } from './ftp-tls.ts';
import { ServerFull, withinSessionLimit } from './session-limit.ts';

export interface FtpAccount extends Login {
  host: string;
  port: number;
  tls: 'explicit' | 'implicit' | 'off';
  certificate?: string | undefined;
}

interface TransferOptions {
  offset?: number;
  onUnbegun?(error: unknown): Promise<never>;
}

/** Some servers turn a login away with the code for a wrong password when they are merely full. */
const BUSY = /\b(maximum|too many)\b.{0,40}\b(clients|connections|users|sessions)\b/is;

function isFull({ code, text }: FtpReply): boolean {
  return Math.floor(code / 100) === 4 || BUSY.test(text);
}

function greetingError(host: string, greeting: FtpReply): TransferError {
  const error = replyError(host, 'begin a session', greeting);
  return isFull(greeting) ? new ServerFull('transient', error.code, error.message) : error;
}

/** A login at an FTP server, in binary and passive mode. */
export class FtpSession {
  control: FtpControl;
  readonly host: string;
  readonly closed: Promise<void>;
  readonly #network: Network;
  /** As the dialer gave it, below any TLS. */
  readonly #socket: Socket;
  readonly #tls: FtpTls | null;
  #features: string[] = [];
  #takesEpsv = true;

  private constructor(socket: Socket, { host, tls, certificate }: FtpAccount, network: Network) {
    this.host = bareHost(host);
    this.#socket = socket;
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    this.#network = network;
    this.#tls = tls === 'off' ? null : new FtpTls(this.host, certificate);
    this.control = new FtpControl(socket, this.host, network.timeoutMs);
  }

  static open(account: FtpAccount, network: Network, signal: AbortSignal): Promise<FtpSession> {
    return withinSessionLimit(account, (limited) => FtpSession.#connect(account, network, limited), network, signal);
  }

  /** With TLS, no credential is sent before the certificate has been accepted. */
  static async #connect(account: FtpAccount, network: Network, signal: AbortSignal): Promise<FtpSession> {
    const { host, port } = account;
    const socket = await network.dialer.open({ protocol: 'ftp:', host, port, hasDataPorts: true }, signal);
    const session = new FtpSession(socket, account, network);
    try {
      await session.#greet(account.tls, signal);
      await session.#logIn(account, signal);
      await session.#prepare(signal);
      return session;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  offers(feature: string): boolean {
    return this.#features.includes(feature);
  }

  /**
   * Begins a command that moves data, at `offset` if the server can. Resolves once the server has accepted it, with the
   * offset that it really begins at. An error after which the server has certainly not begun goes through `onUnbegun`.
   */
  async transfer(
    doing: string,
    command: Command,
    signal: AbortSignal,
    { offset = 0, onUnbegun = (error) => Promise.reject(error) }: TransferOptions = {},
  ): Promise<{ data: DataTransfer; start: number }> {
    const { control, host } = this;
    const plain = await this.#dataSocket(signal).catch(onUnbegun);
    try {
      const start = offset > 0 && (await control.ask(['REST', String(offset)], signal)).code === 350 ? offset : 0;
      const { first, last } = await control.beginTransfer(command, signal);
      // Some servers shake hands before their first reply, and some after it.
      const securing: Promise<Socket> = this.#tls?.secureData(plain, signal) ?? Promise.resolve(plain);
      securing.catch(() => {});
      const reply = await control.inTime(first, signal);
      if (reply.code >= 300) await onUnbegun(replyError(host, doing, reply));
      const socket = await control.inTime(securing, signal);
      return {
        data: new DataTransfer({ socket, control, last, host, doing, timeoutMs: this.#network.timeoutMs }),
        start,
      };
    } catch (error) {
      plain.destroy();
      throw error;
    }
  }

  async #greet(tls: FtpAccount['tls'], signal: AbortSignal): Promise<void> {
    if (tls === 'implicit') await this.#secureImplicitly(signal);
    const greeting = await this.control.greeting(signal).catch((error: unknown) => {
      if (tls === 'implicit' || !(error instanceof TransferError && error.code === 'stalled')) throw error;
      throw new TransferError(error.kind, error.code, `${error.message} It may want implicit TLS on this port.`);
    });
    if (greeting.code >= 300) throw greetingError(this.host, greeting);
    if (tls !== 'explicit') return;
    const reply = await this.control.ask(['AUTH', 'TLS'], signal);
    if (reply.code < 400) return this.#secure(await this.control.release(), signal);
    const advice =
      'Ask its owner for TLS. With encryption turned off, the password and the files can be read on the way.';
    throw new TransferError(
      reply.code < 500 ? 'transient' : 'permanent',
      'tls_error',
      `${this.host} does not offer TLS: ${quoted(reply)} ${advice}`,
    );
  }

  /** A server with implicit TLS may refuse a client in plain text. That refusal is the cause of the failed handshake. */
  async #secureImplicitly(signal: AbortSignal): Promise<void> {
    const socket = this.#socket;
    // TLS reads a bare socket in native code. Through a stream, the first bytes can be seen here too.
    const stream = Duplex.from({ readable: socket, writable: socket });
    let firstBytes = '';
    socket.once('data', (bytes: Buffer) => {
      firstBytes = decodeName(bytes);
    });
    await this.#secure(stream, signal).catch((error: unknown) => {
      signal.throwIfAborted();
      const [, code, text = ''] = /^([45]\d\d)[ -](.*)/s.exec(firstBytes) ?? [];
      throw code ? greetingError(this.host, { code: Number(code), text }) : error;
    });
  }

  async #secure(stream: Duplex, signal: AbortSignal): Promise<void> {
    const securing = (this.#tls as FtpTls).secureControl(stream, signal);
    this.control = new FtpControl(await this.control.inTime(securing, signal), this.host, this.#network.timeoutMs);
  }

  async #logIn({ username, password }: Login, signal: AbortSignal): Promise<void> {
    let reply = await this.control.askAllowingClose(['USER', username], signal);
    if (reply.code === 331) reply = await this.control.askAllowingClose(['PASS', password], signal);
    if (reply.code < 300) return;
    const words = quoted(password ? { ...reply, text: reply.text.replaceAll(password, '…') } : reply);
    if (isFull(reply))
      throw new ServerFull('transient', 'unreachable', `${this.host} takes no login just now: ${words}`);
    if (!this.#tls && /encrypt|\bTLS\b|\bSSL\b/i.test(reply.text))
      throw new TransferError(
        'permanent',
        'tls_error',
        `${this.host} wants TLS: ${words} Choose explicit TLS, or in a link write ftps://.`,
      );
    throw new TransferError('permanent', 'auth_failed', `${this.host} refused the login of ${username}: ${words}`);
  }

  async #prepare(signal: AbortSignal): Promise<void> {
    const { control } = this;
    if (this.#tls) {
      await control.ask(['PBSZ', '0'], signal);
      await control.order('encrypt the files', ['PROT', 'P'], signal);
    }
    const { code, text } = await control.ask(['FEAT'], signal);
    if (code < 300) this.#features = text.split('\n').map((line) => line.trim().toUpperCase().split(' ')[0] ?? '');
    if (this.offers('UTF8')) await control.ask(['OPTS', 'UTF8 ON'], signal);
    await control.order('take binary files', ['TYPE', 'I'], signal);
  }

  /** Some firewalls open a port only for PASV. */
  async #dataSocket(signal: AbortSignal): Promise<Socket> {
    const port = await this.#dataPort(signal);
    return this.#network.dialer.openBeside(this.#socket, port, signal).catch((error: unknown) => {
      if (!(error instanceof TransferError && error.code === 'unreachable')) throw error;
      const finding = `The login to ${this.host} works, but its port ${port} for the file cannot be reached.`;
      if (!this.#takesEpsv) throw new TransferError(error.kind, error.code, `${finding} A firewall may be in the way.`);
      this.#takesEpsv = false;
      return this.#dataSocket(signal);
    });
  }

  /** The address in a reply is never used: it is often a private one, and could lead anywhere. */
  async #dataPort(signal: AbortSignal): Promise<number> {
    const extended = this.#takesEpsv ? await this.control.ask(['EPSV'], signal) : null;
    let port = Number(extended?.code === 229 && /\((\D)\1\1(\d{1,5})\1\)/.exec(extended.text)?.[2]);
    this.#takesEpsv = port > 0;
    if (!this.#takesEpsv) {
      const { text } = await this.control.order('use passive mode', ['PASV'], signal);
      const [, high, low] = /(?:\d{1,3}, ?){4}(\d{1,3}), ?(\d{1,3})/.exec(text) ?? [];
      port = Number(high) * 256 + Number(low);
    }
    if (port > 0 && port <= 65_535) return port;
    throw new TransferError('permanent', 'bad_response', `${this.host} named no usable port for the file.`);
  }
}
