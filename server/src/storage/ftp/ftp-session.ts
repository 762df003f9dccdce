import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { TransferError } from '../../model/transfer-error.ts';
import { normalizeHost } from '../../net/address-policy.ts';
import type { Login } from '../../net/http-login.ts';
import { decodeName } from '../remote/name-bytes.ts';
import type { Network } from '../remote/protocol.ts';
import { type Command, FtpControl, type FtpReply, formatReply, replyError } from './ftp-control.ts';
import { DataTransfer } from './ftp-data.ts';
import { FtpTls } from './ftp-tls.ts';
import { ServerFullError, withinSessionLimit } from './session-limit.ts';

export interface FtpAccount extends Login {
  host: string;
  port: number;
  tls: 'explicit' | 'implicit' | 'off';
  certificate?: string | undefined;
}

interface TransferOptions {
  offset?: number;
  onNotStarted?(error: unknown): Promise<never>;
}

/** Some servers reject a login with the code for a wrong password when they are merely full. */
const BUSY = /\b(maximum|too many)\b.{0,40}\b(clients|connections|users|sessions)\b/is;

function isFull({ code, text }: FtpReply): boolean {
  return Math.floor(code / 100) === 4 || BUSY.test(text);
}

function greetingError(host: string, greeting: FtpReply): TransferError {
  const error = replyError(host, 'begin a session', greeting);
  return isFull(greeting) ? new ServerFullError('transient', error.code, error.message) : error;
}

/** A logged-in session at an FTP server, in binary and passive mode. */
export class FtpSession {
  control: FtpControl;
  readonly host: string;
  readonly closed: Promise<void>;
  readonly #network: Network;
  /** The raw socket from the dialer, below any TLS layer. */
  readonly #socket: Socket;
  readonly #tls: FtpTls | null;
  #features: string[] = [];
  #supportsEpsv = true;

  private constructor(socket: Socket, { host, tls, certificate }: FtpAccount, network: Network) {
    this.host = normalizeHost(host);
    this.#socket = socket;
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()));
    this.#network = network;
    this.#tls = tls === 'off' ? null : new FtpTls(this.host, certificate);
    this.control = new FtpControl(socket, this.host, network.timeoutMs);
  }

  static open(account: FtpAccount, network: Network, signal: AbortSignal): Promise<FtpSession> {
    return withinSessionLimit(
      account,
      (deadlineSignal) => FtpSession.#connect(account, network, deadlineSignal),
      network,
      signal,
    );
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

  supports(feature: string): boolean {
    return this.#features.includes(feature);
  }

  /**
   * Starts a command that transfers data, at `offset` if the server supports that. Resolves with the actual start
   * offset once the server has accepted the command. If the transfer has certainly not started, the error is passed to
   * `onNotStarted`.
   */
  async transfer(
    action: string,
    command: Command,
    signal: AbortSignal,
    { offset = 0, onNotStarted = (error) => Promise.reject(error) }: TransferOptions = {},
  ): Promise<{ data: DataTransfer; start: number }> {
    const { control, host } = this;
    const rawSocket = await this.#openDataSocket(signal).catch(onNotStarted);
    try {
      const start = offset > 0 && (await control.request(['REST', String(offset)], signal)).code === 350 ? offset : 0;
      const { first, last } = await control.beginTransfer(command, signal);
      // Some servers do the TLS handshake before their first reply, and some after it.
      const securing: Promise<Socket> = this.#tls?.secureData(rawSocket, signal) ?? Promise.resolve(rawSocket);
      securing.catch(() => {});
      const reply = await control.withTimeout(first, signal);
      if (reply.code >= 300) await onNotStarted(replyError(host, action, reply));
      const socket = await control.withTimeout(securing, signal);
      return {
        data: new DataTransfer({ socket, control, last, host, action, timeoutMs: this.#network.timeoutMs }),
        start,
      };
    } catch (error) {
      rawSocket.destroy();
      throw error;
    }
  }

  async #greet(tls: FtpAccount['tls'], signal: AbortSignal): Promise<void> {
    if (tls === 'implicit') await this.#secureImplicitly(signal);
    const greeting = await this.control.greeting(signal).catch((error: unknown) => {
      if (tls === 'implicit' || !(error instanceof TransferError && error.code === 'stalled')) throw error;
      throw new TransferError(
        error.kind,
        error.code,
        `${error.message} The server may require implicit TLS on this port.`,
      );
    });
    if (greeting.code >= 300) throw greetingError(this.host, greeting);
    if (tls !== 'explicit') return;
    const reply = await this.control.request(['AUTH', 'TLS'], signal);
    if (reply.code < 400) return this.#secure(await this.control.release(), signal);
    const advice =
      "Ask the server's owner to enable TLS. Without encryption, others on the network can read the password and the files.";
    throw new TransferError(
      reply.code < 500 ? 'transient' : 'permanent',
      'tls_error',
      `${this.host} does not support TLS: ${formatReply(reply)} ${advice}`,
    );
  }

  /**
   * A server with implicit TLS may reject a client in plain text. That rejection is then reported as the cause of the
   * failed handshake.
   */
  async #secureImplicitly(signal: AbortSignal): Promise<void> {
    const socket = this.#socket;
    // TLS reads a raw socket in native code. Wrapping the socket in a stream makes the first bytes visible here too.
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
    this.control = new FtpControl(await this.control.withTimeout(securing, signal), this.host, this.#network.timeoutMs);
  }

  async #logIn({ username, password }: Login, signal: AbortSignal): Promise<void> {
    let reply = await this.control.requestAllowingClose(['USER', username], signal);
    if (reply.code === 331) reply = await this.control.requestAllowingClose(['PASS', password], signal);
    if (reply.code < 300) return;
    const replyText = formatReply(password ? { ...reply, text: reply.text.replaceAll(password, '…') } : reply);
    if (isFull(reply))
      throw new ServerFullError(
        'transient',
        'unreachable',
        `${this.host} is not accepting logins at the moment: ${replyText}`,
      );
    if (!this.#tls && /encrypt|\bTLS\b|\bSSL\b/i.test(reply.text))
      throw new TransferError(
        'permanent',
        'tls_error',
        `${this.host} requires TLS: ${replyText} Choose explicit TLS, or use ftps:// in the link.`,
      );
    throw new TransferError(
      'permanent',
      'auth_failed',
      `${this.host} rejected the login for ${username}: ${replyText}`,
    );
  }

  async #prepare(signal: AbortSignal): Promise<void> {
    const { control } = this;
    if (this.#tls) {
      await control.request(['PBSZ', '0'], signal);
      await control.requestOrThrow('encrypt file transfers', ['PROT', 'P'], signal);
    }
    const { code, text } = await control.request(['FEAT'], signal);
    if (code < 300) this.#features = text.split('\n').map((line) => line.trim().toUpperCase().split(' ')[0] ?? '');
    if (this.supports('UTF8')) await control.request(['OPTS', 'UTF8 ON'], signal);
    await control.requestOrThrow('use binary mode', ['TYPE', 'I'], signal);
  }

  /** Falls back from EPSV to PASV, because some firewalls open a port only for PASV. */
  async #openDataSocket(signal: AbortSignal): Promise<Socket> {
    const port = await this.#requestDataPort(signal);
    return this.#network.dialer.openToSameAddress(this.#socket, port, signal).catch((error: unknown) => {
      if (!(error instanceof TransferError && error.code === 'unreachable')) throw error;
      const summary = `The login to ${this.host} works, but its data port ${port} cannot be reached.`;
      if (!this.#supportsEpsv)
        throw new TransferError(error.kind, error.code, `${summary} A firewall may be blocking the port.`);
      this.#supportsEpsv = false;
      return this.#openDataSocket(signal);
    });
  }

  /** The address in the reply is never used: it is often private, and could point anywhere. */
  async #requestDataPort(signal: AbortSignal): Promise<number> {
    const extended = this.#supportsEpsv ? await this.control.request(['EPSV'], signal) : null;
    let port = Number(extended?.code === 229 && /\((\D)\1\1(\d{1,5})\1\)/.exec(extended.text)?.[2]);
    this.#supportsEpsv = port > 0;
    if (!this.#supportsEpsv) {
      const { text } = await this.control.requestOrThrow('use passive mode', ['PASV'], signal);
      const [, high, low] = /(?:\d{1,3}, ?){4}(\d{1,3}), ?(\d{1,3})/.exec(text) ?? [];
      port = Number(high) * 256 + Number(low);
    }
    if (port > 0 && port <= 65_535) return port;
    throw new TransferError('permanent', 'bad_response', `${this.host} did not provide a usable data port.`);
  }
}
