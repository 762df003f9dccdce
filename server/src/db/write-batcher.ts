import { setImmediate } from 'node:timers/promises';
import type { Work } from './database.ts';

export type WriteResults = PromiseSettledResult<unknown>[];

interface PendingWrite {
  work: Work<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
}

const BUSY_ITERATION_MS = 0.06;
const MAX_LINGER_MS = 8;

/**
 * Waits until the event loop is idle, for at most `MAX_LINGER_MS`. Other work on a busy loop may add further writes,
 * and waiting for them costs no throughput.
 */
async function waitForIdle(): Promise<void> {
  const giveUpAt = performance.now() + MAX_LINGER_MS;
  for (let isBusy = true; isBusy; ) {
    const before = performance.now();
    await setImmediate();
    isBusy = performance.now() - before > BUSY_ITERATION_MS && performance.now() < giveUpAt;
  }
}

/**
 * Batches concurrent writes into one database commit, so that they share one disk sync. One batch is written at a time.
 */
export class WriteBatcher {
  readonly #commit: (works: Work<unknown>[]) => Promise<WriteResults>;
  readonly #maxBatchSize: number;
  readonly #pending: PendingWrite[] = [];
  #draining: Promise<void> | null = null;

  /**
   * `commit` must roll back only the write that throws. If `commit` itself throws, all pending writes fail with its
   * error.
   */
  constructor(commit: (works: Work<unknown>[]) => Promise<WriteResults>, maxBatchSize: number) {
    this.#commit = commit;
    this.#maxBatchSize = maxBatchSize;
  }

  write<T>(work: Work<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.#pending.push({ work, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async drained(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    while (this.#pending.length > 0) {
      await waitForIdle();
      const batch = this.#pending.splice(0, this.#maxBatchSize);
      try {
        for (const [index, result] of (await this.#commit(batch.map(({ work }) => work))).entries()) {
          if (result.status === 'fulfilled') batch[index]?.resolve(result.value);
          else batch[index]?.reject(result.reason);
        }
      } catch (error) {
        for (const write of [...batch, ...this.#pending.splice(0)]) write.reject(error);
      }
    }
    this.#draining = null;
  }
}
