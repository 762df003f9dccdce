import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { type Database, withWrites } from '../db/database.ts';
import type { Notifier } from '../db/notifier.ts';
import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { DatabaseUnavailable, keepingLeases, type Loop, type Service } from '../lib/loop.ts';
import { dropLock, type Lock, ownsLock, renewLock, takeLock } from './locks.ts';

const NAME = 'leader';

/** Makes the work for one term as leader. `ended` aborts before that work is stopped. */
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
 * Runs the work that must happen once, such as schedules and alerts, on one node at a time. Each write of that work
 * checks the lock first, so a node that wakes after its term has ended can record nothing.
 */
export class Leader implements Service {
  readonly #options: Options;
  readonly #keeping: Loop;
  #term: { lock: Lock; work: Service; ending: AbortController } | null = null;

  constructor(options: Options) {
    this.#options = options;
    this.#keeping = keepingLeases({ ...options, name: NAME, round: (mayTakeOver) => this.#keep(mayTakeOver) });
    options.notifier.on(NAME, z.literal('free'), () => this.#keeping.wake());
  }

  start(): void {
    this.#keeping.start();
  }

  async stop(): Promise<void> {
    await this.#keeping.stop();
    const lock = this.#term?.lock;
    if (!lock) return;
    await this.#end();
    await dropLock(this.#options.database, lock);
    await this.#options.notifier.tell(NAME, ['free']);
  }

  async #keep(mayTakeOver: boolean): Promise<number | undefined> {
    const { database, leaseMs } = this.#options;
    if (this.#term && (await renewLock(database, this.#term.lock, leaseMs))) return undefined;
    await this.#end();
    const lock = await takeLock(database, NAME, leaseMs, mayTakeOver);
    if (typeof lock === 'number') return lock > 0 ? lock : undefined;
    this.#begin(lock);
    return undefined;
  }

  #begin(lock: Lock): void {
    const { database, log } = this.#options;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const guarded = withWrites(database, (work) =>
      database.write(async (sql, writing) => {
        if (await ownsLock(sql, lock)) return work(sql, writing);
        this.#keeping.wake();
        throw new DatabaseUnavailable('another node is the leader now');
      }),
    );
    this.#term = { lock, ending, work: this.#options.work(guarded, ending.signal) };
    this.#term.work.start();
    // Operators match on the names of these two events.
    log.info({ event: 'leader.started' }, 'this node now runs schedules, feeds and alerts');
  }

  async #end(): Promise<void> {
    const term = this.#term;
    if (!term) return;
    this.#term = null;
    term.ending.abort();
    await term.work.stop();
    this.#options.log.info({ event: 'leader.stopped' }, 'this node no longer runs schedules, feeds and alerts');
  }
}
