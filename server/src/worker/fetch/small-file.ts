// A small file is read into memory, hashed there, and written once.

import { createHash } from 'node:crypto';
import type { HashAlgorithm } from '@towline/shared';
import { type ChunkStream, type Chunks, KiB, lengthOf } from '../../lib/bytes.ts';
import type { Clock } from '../../lib/clock.ts';
import type { Allowance } from '../../model/allowance.ts';
import type { Checkpoint, Commit } from '../../model/job.ts';
import type { Reading, RemoteFile } from '../../model/source.ts';
import type { Staging } from '../../model/staging.ts';
import type { IncomingFile } from './incoming-file.ts';

const MAX_BYTES = 256 * KiB;
/** A slower body is written as it arrives, so that it shows progress and can be resumed. */
const MAX_WAIT_MS = 400;

type Next = Promise<IteratorResult<Chunks>>;

async function* replay(chunks: Chunks, pending: Next | undefined, rest: ChunkStream): ChunkStream {
  if (chunks.length > 0) yield chunks;
  const next = await pending;
  if (next && !next.done) yield next.value;
  yield* rest;
}

/**
 * Reads a whole body into memory. If the body is too long, too slow or incomplete, the result is instead a reading that
 * yields everything again, including any error.
 */
export async function readIfSmall(reading: Reading, clock: Clock): Promise<{ chunks: Chunks } | { reading: Reading }> {
  const { file, end, body } = reading;
  if ((file.size ?? 0) > MAX_BYTES || end !== file.size) return { reading };
  const chunks: Buffer[] = [];
  let giveUp = (_next: null): void => {};
  const cancelTimer = clock.after(MAX_WAIT_MS, () => giveUp(null));
  try {
    for (let length = 0; length !== end; ) {
      const pending = body.next();
      const next = await new Promise<Awaited<Next> | null>((resolve) => {
        giveUp = resolve;
        pending.then(resolve, () => resolve(null));
      });
      if (next?.done && end === null) break;
      length += next?.value ? lengthOf(next.value) : 0;
      if (!next || next.done || length > (end ?? MAX_BYTES))
        return { reading: { ...reading, body: replay(chunks, pending, body) } };
      chunks.push(...next.value);
    }
  } finally {
    cancelTimer();
  }
  reading.close();
  return { chunks };
}

export class SmallFile implements IncomingFile {
  readonly stagedName: string;
  readonly file: RemoteFile & { size: number };
  readonly #staging: Staging;
  #chunks: Chunks;
  /** The bytes that the allowance has granted. */
  #bytes = 0;
  #stored: Commit | undefined;

  constructor(staging: Staging, stagedName: string, file: RemoteFile, chunks: Chunks) {
    this.#staging = staging;
    this.stagedName = stagedName;
    this.file = { ...file, size: lengthOf(chunks) };
    this.#chunks = chunks;
  }

  progress(): ReturnType<IncomingFile['progress']> {
    return { bytes: this.#bytes, bytesPerSecond: null, connections: this.#bytes < this.file.size ? 1 : 0 };
  }

  speeds(): null {
    return null;
  }

  async receive(
    algorithms: HashAlgorithm[],
    allowance: Allowance,
    signal: AbortSignal,
  ): Promise<Map<HashAlgorithm, string>> {
    while (this.#bytes < this.file.size) {
      this.#bytes += await allowance.spend(this.file.size - this.#bytes, signal);
      if (this.#bytes < this.file.size) signal.throwIfAborted();
    }
    const digests = new Map<HashAlgorithm, string>();
    for (const algorithm of new Set(algorithms))
      digests.set(
        algorithm,
        this.#chunks.reduce((hash, chunk) => hash.update(chunk), createHash(algorithm)).digest('hex'),
      );
    return digests;
  }

  async store(copy: Commit, date: number | undefined): Promise<Commit> {
    this.#stored = { ...copy, date, stamp: await this.#staging.store(this.stagedName, this.#chunks, date) };
    this.#chunks = [];
    return this.#stored;
  }

  async salvage(): Promise<Checkpoint | null> {
    if (!this.#stored) return null;
    const { staged, size, sha256 } = this.#stored;
    const ranges = size > 0 ? [{ start: 0, end: size }] : [];
    return { staged, file: this.file, ranges, prefix: { length: size, hex: sha256 } };
  }

  async close(): Promise<void> {}
}
