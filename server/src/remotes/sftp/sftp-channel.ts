import type { Client, SFTPWrapper } from 'ssh2';
import { orAborted } from '../../core/abort.ts';
import { TransferError } from '../../core/transfer-error.ts';

const STATUS = { endOfFile: 1, noSuchFile: 2, permissionDenied: 3, unsupported: 8 };

type Request<T> = (sftp: SFTPWrapper, done: (error: Error | null | undefined, value?: T) => void) => void;

/** The server's own "no", as opposed to a broken line. */
class Refusal extends TransferError {
  readonly status: number;

  constructor(host: string, doing: string, status: number, reason: string) {
    // "Failure" is all that a full disk says, so it may pass.
    super(
      Object.values(STATUS).includes(status) ? 'permanent' : 'transient',
      'remote_error',
      `${host} refused to ${doing}: ${reason.replace(/\p{Cc}/gu, ' ').slice(0, 200)}.`,
    );
    this.status = status;
  }
}

export function nullIfAbsent(error: unknown): null {
  if (error instanceof Refusal && error.status === STATUS.noSuchFile) return null;
  throw error;
}

export function nullAtEnd(error: unknown): null {
  if (error instanceof Refusal && error.status === STATUS.endOfFile) return null;
  throw error;
}

export function unlessUnsupported(error: unknown): void {
  if (!(error instanceof Refusal && error.status === STATUS.unsupported)) throw error;
}

/** SFTP requests as promises. If none of those in flight is answered for too long, all fail and the line is closed. */
export class SftpChannel {
  readonly #client: Client;
  readonly #host: string;
  readonly #watchdog: NodeJS.Timeout;
  readonly #pending = new Set<(error: TransferError) => void>();
  #sftp!: SFTPWrapper;
  #ending: TransferError | undefined;

  private constructor(client: Client, host: string, timeoutMs: number) {
    this.#client = client;
    this.#host = host;
    const stall = (): unknown =>
      this.#pending.size > 0 && this.#end(new TransferError('transient', 'stalled', `${host} stopped answering.`));
    this.#watchdog = setTimeout(stall, timeoutMs);
    client.on('close', () => this.close()).on('error', () => this.close());
  }

  static async open(client: Client, host: string, timeoutMs: number, signal: AbortSignal): Promise<SftpChannel> {
    const channel = new SftpChannel(client, host, timeoutMs);
    try {
      channel.#sftp = await channel.ask<SFTPWrapper>('start SFTP', signal, (_none, done) => client.sftp(done));
      channel.#sftp.on('error', () => channel.close());
      return channel;
    } catch (error) {
      channel.close();
      throw error;
    }
  }

  /** `doing` completes "refused to …". */
  ask<T = void>(doing: string, signal: AbortSignal | null, request: Request<T>): Promise<T> {
    const answer = new Promise<T>((resolve, reject) => {
      if (this.#ending) throw this.#ending;
      if (this.#pending.size === 0) this.#watchdog.refresh();
      this.#pending.add(reject);
      const done = (error: (Error & { code?: unknown }) | null | undefined, value?: T): void => {
        if (!this.#pending.delete(reject)) return;
        this.#watchdog.refresh();
        if (!error) resolve(value as T);
        else
          reject(
            typeof error.code === 'number' ? new Refusal(this.#host, doing, error.code, error.message) : this.#lost(),
          );
      };
      try {
        request(this.#sftp, done);
      } catch (error) {
        // ssh2 throws at once for an extension that the server has not announced.
        done(Object.assign(error as Error, { code: STATUS.unsupported }));
      }
    });
    return signal ? orAborted(answer, signal) : answer;
  }

  close(): void {
    this.#end(this.#lost());
  }

  #lost(): TransferError {
    return new TransferError('transient', 'connection_lost', `The connection to ${this.#host} was lost.`);
  }

  #end(error: TransferError): void {
    if (this.#ending) return;
    this.#ending = error;
    clearTimeout(this.#watchdog);
    for (const reject of this.#pending) reject(error);
    this.#pending.clear();
    this.#client.end();
    setTimeout(() => this.#client.destroy(), 100).unref();
  }
}
