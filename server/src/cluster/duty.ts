import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import type { Clock } from '../core/clock.ts';
import { DatabaseAway } from '../core/database-away.ts';
import { keepingLeases } from '../core/lease-keeping.ts';
import type { Log } from '../core/log.ts';
import type { Loop, Runs } from '../core/loop.ts';
import type { Channel } from '../db/channel.ts';
import { type Database, withWrites } from '../db/database.ts';
import { dropHold, type Hold, isHeld, renewHold, takeHold } from './holds.ts';

const NAME = 'duty';

/** Makes the work for one spell of duty. `ended` aborts before that work is stopped. */
export type DutyWork = (database: Database, ended: AbortSignal) => Runs;

interface Options {
  database: Database;
  channel: Channel;
  clock: Clock;
  log: Log;
  leaseMs: number;
  work: DutyWork;
}

/**
 * Runs the work that must happen once, such as schedules and alerts, on one node at a time. Each write of that work
 * checks the hold first, so a node that wakes after its duty has passed on can record nothing.
 */
export class Duty implements Runs {
  readonly #options: Options;
  readonly #keeping: Loop;
  #spell: { hold: Hold; work: Runs; ending: AbortController } | null = null;

  constructor(options: Options) {
    this.#options = options;
    this.#keeping = keepingLeases({ ...options, name: NAME, round: (mayTakeOver) => this.#keep(mayTakeOver) });
    options.channel.on(NAME, z.literal('free'), () => this.#keeping.wake());
  }

  start(): void {
    this.#keeping.start();
  }

  async stop(): Promise<void> {
    await this.#keeping.stop();
    const hold = this.#spell?.hold;
    if (!hold) return;
    await this.#end();
    await dropHold(this.#options.database, hold);
    await this.#options.channel.tell(NAME, ['free']);
  }

  async #keep(mayTakeOver: boolean): Promise<number | undefined> {
    const { database, leaseMs } = this.#options;
    if (this.#spell && (await renewHold(database, this.#spell.hold, leaseMs))) return undefined;
    await this.#end();
    const hold = await takeHold(database, NAME, leaseMs, mayTakeOver);
    if (typeof hold === 'number') return hold > 0 ? hold : undefined;
    this.#begin(hold);
    return undefined;
  }

  #begin(hold: Hold): void {
    const { database, log } = this.#options;
    const ending = new AbortController();
    setMaxListeners(0, ending.signal);
    const guarded = withWrites(database, (work) =>
      database.write(async (sql, writing) => {
        if (await isHeld(sql, hold)) return work(sql, writing);
        this.#keeping.wake();
        throw new DatabaseAway('the duty has passed to another node');
      }),
    );
    this.#spell = { hold, ending, work: this.#options.work(guarded, ending.signal) };
    this.#spell.work.start();
    log.info({ event: 'duty.begun' }, 'this node now runs schedules, feeds and alerts');
  }

  async #end(): Promise<void> {
    const spell = this.#spell;
    if (!spell) return;
    this.#spell = null;
    spell.ending.abort();
    await spell.work.stop();
    this.#options.log.info({ event: 'duty.ended' }, 'this node no longer runs schedules, feeds and alerts');
  }
}
