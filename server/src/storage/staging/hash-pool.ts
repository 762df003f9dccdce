import { hash } from 'node:crypto';
import { readSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { HashAlgorithm } from '@towline/shared';
import { KiB, MiB } from '../../lib/bytes.ts';
import type { Digest, Prefix } from '../../model/staging.ts';
import { stagedCopyLost, storageError } from '../../model/storage-error.ts';
import type { HashMessage, HashRequest, HashResult } from './hash-messages.ts';

const MAX_THREADS = Math.min(4, Math.max(2, availableParallelism() - 1));
/** Progress is reported to a thread in steps of at least this size. */
const STEP_BYTES = 2 * MiB;

/** Hashing a file up to this size directly is faster than handing it to a thread. */
export const SHORT_FILE_BYTES = 128 * KiB;
const smallFileBuffer = Buffer.allocUnsafe(SHORT_FILE_BYTES);

function hashSmall(descriptor: number, algorithm: HashAlgorithm, size: number): string {
  let length: number;
  try {
    length = size && readSync(descriptor, smallFileBuffer, 0, size, 0);
  } catch (error) {
    throw storageError(error);
  }
  if (length < size) throw stagedCopyLost();
  return hash(algorithm, smallFileBuffer.subarray(0, size));
}

interface Thread {
  worker: Worker;
  /** The number of files on this thread that are at least one step long. */
  longFiles: number;
}

/** The threads that hash staged files. Another thread is started only when every thread already has a long file. */
export class HashPool {
  readonly #script: URL;
  readonly #threads: Thread[] = [];
  readonly #handlers = new Map<number, (message: HashMessage) => void>();
  #lastId = 0;

  constructor(script: URL) {
    this.#script = script;
  }

  /**
   * The descriptor is shared with a thread, which only reads from it. Finish or abandon the digest before closing the
   * descriptor.
   */
  digest(descriptor: number, algorithm: HashAlgorithm, prefix?: Prefix): Digest {
    this.#lastId += 1;
    const id = this.#lastId;
    const pendingPeeks: ((peeked: Prefix | null) => void)[] = [];
    const resolvePeeks = (peeked: Prefix | null): void => {
      for (const resolvePeek of pendingPeeks.splice(0)) resolvePeek(peeked);
    };
    let [hasEnded, isChanged] = [false, false];
    const result = new Promise<HashResult>((resolve) =>
      this.#handlers.set(id, (message) => {
        if ('peeked' in message) return resolvePeeks(message.peeked);
        [hasEnded, isChanged] = [true, 'changed' in message];
        resolvePeeks(null);
        resolve(message);
      }),
    );
    let thread: Thread | undefined;
    let reportedBytes = 0;
    let isFinishing = false;

    const postAdvance = (upTo: number, final: boolean, peek = false): void => {
      if (hasEnded) return;
      thread ??= this.#leastBusy(upTo >= STEP_BYTES);
      if (reportedBytes < STEP_BYTES && upTo >= STEP_BYTES) thread.longFiles += 1;
      reportedBytes = upTo;
      thread.worker.postMessage({
        type: 'advance',
        id,
        descriptor,
        algorithm,
        upTo,
        final,
        peek,
        prefix,
      } satisfies HashRequest);
    };
    const unregister = (): boolean => {
      hasEnded = true;
      resolvePeeks(null);
      const wasOpen = this.#handlers.delete(id);
      if (wasOpen && thread && reportedBytes >= STEP_BYTES) thread.longFiles -= 1;
      return wasOpen;
    };

    return {
      advance: (offset) => {
        if (isChanged) throw stagedCopyLost();
        if (offset - reportedBytes >= STEP_BYTES) postAdvance(offset, false);
      },
      peek: async (offset) => {
        if (hasEnded || isFinishing) return null;
        postAdvance(offset, false, true);
        return new Promise((resolve) => pendingPeeks.push(resolve));
      },
      finish: async (size) => {
        isFinishing = true;
        if (size <= smallFileBuffer.length && !thread && !prefix && unregister())
          return hashSmall(descriptor, algorithm, size);
        postAdvance(size, true);
        const outcome = await result;
        unregister();
        if ('hex' in outcome) return outcome.hex;
        if ('changed' in outcome) throw stagedCopyLost();
        throw storageError(Object.assign(new Error('hashing failed'), { code: outcome.errorCode }));
      },
      abandon: () => {
        if (unregister()) thread?.worker.postMessage({ type: 'abandon', id } satisfies HashRequest);
      },
    };
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map(({ worker }) => worker.terminate()));
  }

  #leastBusy(isLong: boolean): Thread {
    if (this.#threads.length === 0) return this.#startThread();
    const idlest = this.#threads.reduce((best, thread) => (thread.longFiles < best.longFiles ? thread : best));
    return isLong && idlest.longFiles > 0 && this.#threads.length < MAX_THREADS ? this.#startThread() : idlest;
  }

  #startThread(): Thread {
    const worker = new Worker(this.#script, { resourceLimits: { maxYoungGenerationSizeMb: 2 } });
    worker.on('message', (message: HashMessage) => this.#handlers.get(message.id)?.(message));
    const thread = { worker, longFiles: 0 };
    this.#threads.push(thread);
    return thread;
  }
}
