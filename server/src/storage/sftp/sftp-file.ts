import { orAborted } from '../../lib/abort.ts';
import { type ChunkStream, KiB, lengthOf } from '../../lib/bytes.ts';
import { buffersOf, type Content } from '../../model/remote.ts';
import { nullOn, type SftpChannel, STATUS } from './sftp-channel.ts';
import { readString } from './sftp-replies.ts';

/**
 * The size of each request, and how many are in flight. Without pipelining, throughput would be one block per round
 * trip.
 */
export interface Pipelining {
  blockBytes: number;
  depth: number;
}

interface WriteOptions {
  depth?: number | undefined;
  /** Send the close request right after the last block, without waiting for that block's reply. */
  pipelineClose?: boolean;
}

const STAGED_READ_BYTES = 248 * KiB;

/**
 * Marks a promise as handled, because it is awaited later or never, and its failure must not count as an unhandled
 * rejection.
 */
export function markHandled<T>(request: Promise<T>): Promise<T> {
  request.catch(() => {});
  return request;
}

/** An open remote file. Blocks are sent and requested in order, because gateways to other storage cannot seek. */
export class SftpFile {
  readonly #channel: SftpChannel;
  readonly #handle: Buffer;
  readonly #action: string;
  readonly #pipelining: Pipelining;
  #closing: Promise<void> | undefined;

  constructor(channel: SftpChannel, handle: Buffer, action: string, pipelining: Pipelining) {
    this.#channel = channel;
    this.#handle = handle;
    this.#action = action;
    this.#pipelining = pipelining;
  }

  /** Resolves to whether the server replied in order. If it did not, it may not have written in order either. */
  async write(
    content: Content,
    signal: AbortSignal,
    { depth = this.#pipelining.depth, pipelineClose = false }: WriteOptions = {},
  ): Promise<boolean> {
    const { blockBytes } = this.#pipelining;
    const writes: Promise<void>[] = [];
    let [offset, acknowledgedBytes, isInOrder] = [0, 0, true];
    const send = async (block: Buffer, position: number): Promise<void> => {
      await this.#channel.request(this.#action, null, ['write', this.#handle, BigInt(position), block]);
      isInOrder &&= position === acknowledgedBytes;
      acknowledgedBytes += block.length;
      content.reportSent(block.length);
    };
    for await (const buffer of buffersOf(
      content,
      0,
      content.size,
      Math.ceil(STAGED_READ_BYTES / blockBytes) * blockBytes,
    )) {
      for (let start = 0; start < buffer.length; start += blockBytes) {
        if (writes.push(markHandled(send(buffer.subarray(start, start + blockBytes), offset + start))) >= depth)
          await orAborted(writes.shift() as Promise<void>, signal);
      }
      offset += buffer.length;
    }
    if (pipelineClose) void this.close();
    await orAborted(Promise.all(writes), signal);
    return isInOrder;
  }

  /** Reads up to one byte past the expected size, to detect a file that is longer. */
  async *read(start: number, size: number, signal: AbortSignal): ChunkStream {
    const { blockBytes, depth } = this.#pipelining;
    const reads: Promise<Buffer[]>[] = [];
    for (let requestedUpTo = start, position = start; position < size; position += blockBytes) {
      for (; reads.length < depth && requestedUpTo < size; requestedUpTo += blockBytes)
        reads.push(markHandled(this.#readBlock(requestedUpTo, Math.min(blockBytes, size - requestedUpTo))));
      const parts = await orAborted(reads.shift() as Promise<Buffer[]>, signal);
      const isShort = lengthOf(parts) < Math.min(blockBytes, size - position);
      if (parts.length > 0) yield parts;
      if (isShort) return;
    }
    // Some servers refuse a read at the end of a file, or disconnect once a file has been read.
    const surplus = await orAborted(
      this.#readBlock(size, 1).catch(() => []),
      signal,
    );
    if (surplus.length > 0) yield surplus;
  }

  close(): Promise<void> {
    this.#closing ??= markHandled(this.#channel.request(this.#action, null, ['close', this.#handle]));
    return this.#closing;
  }

  /**
   * Returns fewer bytes than requested only at the end of the file. It loops because a server may return a short read
   * at any time.
   */
  async #readBlock(position: number, length: number): Promise<Buffer[]> {
    const parts: Buffer[] = [];
    for (let filled = 0; filled < length; filled = lengthOf(parts)) {
      const part = await this.#channel
        .request(this.#action, null, ['read', this.#handle, BigInt(position + filled), length - filled], readString)
        .catch(nullOn(STATUS.endOfFile));
      if (!part?.length) break;
      parts.push(part.subarray(0, length - filled));
    }
    return parts;
  }
}
