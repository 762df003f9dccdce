import type { Log } from './log.ts';
import { DatabaseUnavailableError } from './loop.ts';

/**
 * Tasks that a loop starts without waiting for them, so that one slow partner does not delay the others. At most one
 * task runs for each key.
 */
export class SideTasks {
  readonly #log: Log;
  readonly #shutdown: AbortSignal;
  readonly #running = new Map<string, Promise<void>>();
  /** The keys whose last task threw. */
  readonly #failingKeys = new Set<string>();

  /** A task does not count as failed if the database is unavailable, or if it throws after `shutdown` has aborted. */
  constructor(log: Log, shutdown: AbortSignal) {
    this.#shutdown = shutdown;
    this.#log = log;
  }

  start(key: string, task: () => Promise<void>): void {
    if (this.#running.has(key)) return;
    const running = task().then(
      () => void this.#failingKeys.delete(key),
      (err: unknown) => {
        if (this.#shutdown.aborted || err instanceof DatabaseUnavailableError) return;
        this.#failingKeys.add(key);
        this.#log.error({ err, task: key }, 'task failed');
      },
    );
    this.#running.set(
      key,
      running.finally(() => this.#running.delete(key)),
    );
  }

  /**
   * Throws if the last task for any of these keys failed, so that the round which started it does not count as
   * completed.
   */
  throwIfFailing(keys: Iterable<string>): void {
    for (const key of keys) if (this.#failingKeys.has(key)) throw new Error(`The task for ${key} is failing.`);
  }

  async waitForAll(): Promise<void> {
    await Promise.all(this.#running.values());
  }
}
