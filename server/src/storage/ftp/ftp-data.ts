import type { Socket } from 'node:net';
import { TLSSocket } from 'node:tls';
import { SECOND } from '@towline/shared';
import { orAborted, withDeadline } from '../../lib/abort.ts';
import { type ChunkStream, KiB, MiB } from '../../lib/bytes.ts';
import type { Content } from '../../model/remote.ts';
import { isRemoteRejection, type TransferError } from '../../model/transfer-error.ts';
import { streamWithProgress } from '../remote/content.ts';
import { connectionLostError, type FtpControl, type FtpReply, replyError, stalledError } from './ftp-control.ts';

const BATCH_BYTES = MiB;
const WRITE_BYTES = 256 * KiB;
/** Megabytes can still be in transit after the last byte has been handed to the operating system. */
const UPLOAD_END_TIMEOUT_FACTOR = 3;
/** How long to wait for the server's explanation after it has dropped the data socket. */
const REASON_TIMEOUT_MS = 2 * SECOND;

interface DataTransferDependencies {
  socket: Socket;
  control: FtpControl;
  /** The final reply, which ends the transfer. */
  last: Promise<FtpReply>;
  host: string;
  action: string;
  timeoutMs: number;
}

/** The transfer of one file or listing. It is complete only once the server has confirmed it on the control socket. */
export class DataTransfer {
  readonly #deps: DataTransferDependencies;

  constructor(deps: DataTransferDependencies) {
    this.#deps = deps;
  }

  async *receive(signal: AbortSignal): ChunkStream {
    const { socket } = this.#deps;
    let [batch, length, wake]: [Buffer[], number, () => void] = [[], 0, () => {}];
    socket.on('close', () => wake()).on('end', () => wake());
    socket.on('data', (chunk: Buffer) => {
      batch.push(chunk);
      length += chunk.length;
      if (length >= BATCH_BYTES) socket.pause();
      wake();
    });
    try {
      while (length > 0 || !socket.readableEnded) {
        if (length > 0) {
          const chunks = batch;
          [batch, length] = [[], 0];
          socket.resume();
          yield chunks;
        } else if (socket.destroyed) {
          throw await this.#reasonForLoss(signal);
        } else {
          await this.#withTimeout(signal, (done) => {
            wake = done;
          });
        }
      }
    } finally {
      this.close();
    }
    await this.waitForConfirmation(signal);
  }

  async send(content: Content, signal: AbortSignal): Promise<void> {
    const { socket, timeoutMs } = this.#deps;
    // Closing with unread bytes, such as TLS session tickets, would reset the socket and lose the end of the file.
    socket.resume();
    try {
      for await (const buffer of streamWithProgress(content, 0, content.size, WRITE_BYTES))
        if (await this.#withTimeout(signal, (done) => socket.write(buffer, done)))
          throw await this.#reasonForLoss(signal);
      socket.end();
      await this.waitForConfirmation(signal, timeoutMs * UPLOAD_END_TIMEOUT_FACTOR);
    } finally {
      // Without TLS, a clean close would make the server treat the partial upload as the whole file.
      if (!socket.writableEnded && !socket.destroyed && !(socket instanceof TLSSocket)) socket.resetAndDestroy();
      this.close();
    }
  }

  /** Waits for the final reply, and throws unless it confirms that the transfer is complete. */
  async waitForConfirmation(signal: AbortSignal, timeoutMs = this.#deps.timeoutMs): Promise<FtpReply> {
    const { control, last, host, action } = this.#deps;
    const reply = await control.withTimeout(last, signal, timeoutMs);
    if (reply.code >= 300) throw replyError(host, action, reply);
    return reply;
  }

  close(): void {
    this.#deps.socket.destroy();
  }

  #withTimeout(
    signal: AbortSignal,
    step: (done: (error?: Error | null) => void) => void,
  ): Promise<Error | null | undefined> {
    const { host, timeoutMs } = this.#deps;
    return withDeadline(
      signal,
      timeoutMs,
      () => stalledError(host),
      (deadlineSignal) => orAborted(new Promise(step), deadlineSignal),
    );
  }

  async #reasonForLoss(signal: AbortSignal): Promise<TransferError> {
    const error = await this.waitForConfirmation(signal, REASON_TIMEOUT_MS).catch((thrown: unknown) => thrown);
    signal.throwIfAborted();
    return isRemoteRejection(error) ? error : connectionLostError(this.#deps.host);
  }
}
