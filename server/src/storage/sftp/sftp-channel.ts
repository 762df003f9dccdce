// Implements SFTP version 3 (draft-ietf-secsh-filexfer-02) on an ssh2 channel. ssh2's own SFTP client is not used
// because it reorders large writes, garbles names that are not UTF-8, and drops replies to extensions that it does not
// know.
import type { Client, ClientChannel } from 'ssh2';
import { orAborted } from '../../lib/abort.ts';
import { MiB } from '../../lib/bytes.ts';
import { RemoteRejectionError, TransferError } from '../../model/transfer-error.ts';
import { type WireField, WireReader, wireParts } from './ssh-wire.ts';

const [VERSION, STATUS_REPLY, HANDLE, DATA, NAME, ATTRS, EXTENDED_REPLY] = [2, 101, 102, 103, 104, 105, 201];
/** The packet type of each request, and of its success reply. */
const REQUESTS = {
  init: [1, VERSION],
  open: [3, HANDLE],
  close: [4, STATUS_REPLY],
  read: [5, DATA],
  write: [6, STATUS_REPLY],
  opendir: [11, HANDLE],
  readdir: [12, NAME],
  remove: [13, STATUS_REPLY],
  mkdir: [14, STATUS_REPLY],
  stat: [17, ATTRS],
  rename: [18, STATUS_REPLY],
  extendedOrder: [200, STATUS_REPLY],
  extendedQuery: [200, EXTENDED_REPLY],
} as const;

export const STATUS = { endOfFile: 1, noSuchFile: 2, denied: 3, failure: 4, unsupported: 8, exists: 11 };
const PERMANENT_STATUSES = [STATUS.endOfFile, STATUS.noSuchFile, STATUS.denied, STATUS.unsupported];
const PROTOCOL_VERSION = 3;
const MAX_PACKET_BYTES = 4 * MiB;

export type Request = [kind: keyof typeof REQUESTS, ...fields: WireField[]];

interface Pending {
  answer(type: number, reply: WireReader): void;
  fail(error: TransferError): void;
}

class SftpStatusError extends RemoteRejectionError {
  readonly status: number;

  constructor(host: string, action: string, status: number, reason: string) {
    // A full disk is reported only as "Failure", so that status is treated as transient.
    super(
      PERMANENT_STATUSES.includes(status) ? 'permanent' : 'transient',
      'remote_error',
      `${host} refused to ${action}: ${reason.replace(/\p{Cc}/gu, ' ').slice(0, 200) || `status ${status}`}.`,
    );
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof SftpStatusError && statuses.includes(error.status);
}

/** Returns a `.catch` handler that turns a refusal with one of these statuses into null. */
export function nullOn(...statuses: number[]): (error: unknown) => null {
  return (error) => {
    if (hasStatus(error, ...statuses)) return null;
    throw error;
  };
}

/**
 * Requests are sent in call order. If no pending request is answered within the timeout, all of them fail and the
 * session is closed.
 */
export class SftpChannel {
  readonly #client: Client;
  readonly #host: string;
  readonly #watchdog: NodeJS.Timeout;
  readonly #pending = new Map<number, Pending>();
  #stream: ClientChannel | undefined;
  /** The init request and its reply have the protocol version where other packets have their id. */
  #nextId = PROTOCOL_VERSION;
  #greeting: Buffer = Buffer.alloc(0);
  #received: Buffer[] = [];
  #receivedBytes = 0;
  #neededBytes = 4;
  #extraTimeouts = 0;
  /** Includes handles that have been requested but not yet received. */
  #openHandles = 0;
  #closeError: TransferError | undefined;

  private constructor(client: Client, host: string, timeoutMs: number) {
    this.#client = client;
    this.#host = host;
    this.#watchdog = setTimeout(() => this.#onTimeout(), timeoutMs);
    client.on('close', () => this.close()).on('error', () => this.close());
  }

  static async open(client: Client, host: string, timeoutMs: number, signal: AbortSignal): Promise<SftpChannel> {
    const channel = new SftpChannel(client, host, timeoutMs);
    try {
      await orAborted(channel.#start(), signal);
      channel.#greeting = await channel.request('start SFTP', signal, ['init'], ({ rest }) => rest);
      return channel;
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  /** A pending request does not prevent reuse, because the next request is queued behind it. */
  get isIdle(): boolean {
    return !this.#closeError && this.#openHandles === 0;
  }

  /** Whether the server announced this extension, either on its own or in a list of supported extensions. */
  supports(extension: string): boolean {
    return this.#greeting.includes(extension);
  }

  /** `action` completes the error message "refused to …". `read` extracts the result from a success reply. */
  request<T = void>(
    action: string,
    signal: AbortSignal | null,
    [kind, ...fields]: Request,
    read?: (reply: WireReader) => T,
  ): Promise<T> {
    const [requestType, replyType] = REQUESTS[kind];
    if (replyType === HANDLE) this.#openHandles += 1;
    if (kind === 'close') this.#openHandles -= 1;
    const answered = new Promise<T>((resolve, fail) => {
      const answer = (type: number, reply: WireReader): void => {
        const status = type === STATUS_REPLY ? reply.uint32() : 0;
        if (status !== 0 && replyType === HANDLE) this.#openHandles -= 1;
        // Some servers omit the reason.
        if (status !== 0)
          fail(new SftpStatusError(this.#host, action, status, reply.rest.length > 0 ? reply.string().toString() : ''));
        else if (type === replyType) resolve(read?.(reply) as T);
        else throw new RangeError('The reply does not match the request.');
      };
      const parts = wireParts([this.#addPending(this.#nextId++, { answer, fail }), ...fields]);
      const length = parts.reduce((sum, part) => sum + part.length, 1);
      this.#stream?.write(Buffer.concat([...wireParts([length]), Buffer.of(requestType), ...parts]));
    });
    return signal ? orAborted(answered, signal) : answered;
  }

  /** Allows the server to stay silent for this many extra timeouts while `work` runs. */
  async withLongerTimeout<T>(timeouts: number, work: () => Promise<T>): Promise<T> {
    this.#extraTimeouts = timeouts;
    return work().finally(() => {
      this.#extraTimeouts = 0;
    });
  }

  close(): void {
    this.#end(new TransferError('transient', 'connection_lost', `The connection to ${this.#host} was lost.`));
  }

  #start(): Promise<void> {
    return new Promise((resolve, fail) => {
      const id = this.#addPending(0, { answer: () => {}, fail });
      try {
        this.#client.subsys('sftp', (error, stream) => {
          if (error) return fail(new TransferError('transient', 'remote_error', `${this.#host} did not start SFTP.`));
          this.#pending.delete(id);
          this.#stream = stream;
          stream.on('data', (chunk: Buffer) => this.#receive(chunk));
          stream.on('error', () => this.close()).on('close', () => this.close());
          stream.stderr.resume();
          resolve();
        });
      } catch {
        // ssh2 throws if the socket has closed since the login.
        this.close();
      }
    });
  }

  #addPending(id: number, pending: Pending): number {
    if (this.#closeError) throw this.#closeError;
    if (this.#pending.size === 0) this.#watchdog.refresh();
    this.#pending.set(id, pending);
    return id;
  }

  #receive(chunk: Buffer): void {
    this.#received.push(chunk);
    this.#receivedBytes += chunk.length;
    if (this.#receivedBytes < this.#neededBytes || this.#closeError) return;
    let bytes = this.#received.length === 1 ? chunk : Buffer.concat(this.#received);
    try {
      for (;;) {
        this.#neededBytes = 4 + (bytes.length < 4 ? 0 : bytes.readUInt32BE());
        if (this.#neededBytes > MAX_PACKET_BYTES) throw new RangeError('The packet is too long.');
        if (bytes.length < this.#neededBytes) break;
        this.#dispatch(bytes.subarray(4, this.#neededBytes));
        bytes = bytes.subarray(this.#neededBytes);
      }
    } catch {
      const message = `${this.#host} did not respond like an SFTP server. A login script that prints text can cause this.`;
      this.#end(new TransferError('transient', 'bad_response', message));
    }
    this.#received = bytes.length > 0 ? [bytes] : [];
    this.#receivedBytes = bytes.length;
  }

  #dispatch(packet: Buffer): void {
    const [type, reply] = [packet.readUInt8(), new WireReader(packet.subarray(1))];
    const first = reply.uint32();
    const id = type === VERSION ? PROTOCOL_VERSION : first;
    this.#pending.get(id)?.answer(type, reply);
    if (this.#pending.delete(id)) this.#watchdog.refresh();
  }

  #onTimeout(): void {
    if (this.#pending.size === 0) return;
    if (this.#extraTimeouts-- > 0) this.#watchdog.refresh();
    else this.#end(new TransferError('transient', 'stalled', `${this.#host} stopped responding.`));
  }

  #end(error: TransferError): void {
    if (this.#closeError) return;
    this.#closeError = error;
    clearTimeout(this.#watchdog);
    for (const { fail } of this.#pending.values()) fail(error);
    this.#pending.clear();
    this.#client.end();
    setTimeout(() => this.#client.destroy(), 100).unref();
  }
}
