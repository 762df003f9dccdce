import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { type Database, withWrites } from '../db/database.ts';
import type { Notifier } from '../db/notifier.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { createLeaseLoop, DatabaseUnavailableError, type Loop, type Service } from '../lib/loop.ts';
import { acquireLock, type Lock, ownsLock, releaseLock, renewLock } from './locks.ts';

const LOCK_NAME = 'leader';

/** Creates the service that runs during one term as leader. `ended` aborts before the service is stopped. */
export type LeaderWork = (database: Database, ended: AbortSignal) => Service;

interface Options {
  database: Database;
  notifier: Notifier;
  clock: Clock;
  log: Log;
  leaseMs: number;
  work: LeaderWork;
}

/**
 * Runs the work that only one node may do, such as schedules and alerts. Each write of that work first checks the
 * leader lock, so a node that unfreezes after its term has ended cannot write anything.
 */
export class Leader implements Service {
  readonly #options: Options;
  readonly #leaseLoop: Loop;
  #term: { lock: Lock; work: Service; ending: AbortController } | null = null;

  constructor(options: Options) {
    this.#options = options;
    this.#leaseLoop = createLeaseLoop({
      ...options,
      name: LOCK_NAME,
      round: (mayTakeOver) => this.#renewOrAcquire(mayTakeOver),
    });
    options.notifier.on(LOCK_NAME, z.literal('free'), () => this.#leaseLoop.wake());
  }

  start(): void {
    this.#leaseLoop.start();
  }

  async stop(): Promise<void> {
    await this.#leaseLoop.stop();
    const lock = this.#term?.lock;
    if (!lock) return;
    await this.#endTerm();
    await releaseLock(this.#options.database, lock);
    await this.#options.notifier.notify(LOCK_NAME, ['free']);
  }

  async #renewOrAcquire(mayTakeOver: boolean): Promise<number | undefined> {
    const { database, leaseMs } = this.#options;
    if (this.#term && (await renewLock(database, this.#term.lock, leaseMs))) return undefined;
    await this.#endTerm();
    const lock = await acquireLock(database, LOCK_NAME, leaseMs, mayTakeOver);
    if (typeof lock === 'number') return lock > 0 ? lock : undefined;
    this.#startTerm(lock);
    return undefined;
  }

  #startTerm(lock: Lock): void {
    const { database, log } = this.#options;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const guardedDatabase = withWrites(database, (work) =>
      database.write(async (sql, writing) => {
        if (await ownsLock(sql, lock)) return work(sql, writing);
        this.#leaseLoop.wake();
        throw new DatabaseUnavailableError('another node is the leader now');
      }),
    );
    this.#term = { lock, ending, work: this.#options.work(guardedDatabase, ending.signal) };
    this.#term.work.start();
    log.info({ event: 'leader.started' }, 'this node now runs schedules, expected file checks and alerts');
  }

  async #endTerm(): Promise<void> {
    const term = this.#term;
    if (!term) return;
    this.#term = null;
    term.ending.abort();
    await term.work.stop();
    this.#options.log.info(
      { event: 'leader.stopped' },
      'this node no longer runs schedules, expected file checks and alerts',
    );
  }
}
