import { inBatches, type Restore } from '@towline/shared';
import { type Actor, can, SERVER, visibleTo } from '../access/can.ts';
import { isHeldByRestore } from '../db/conditions.ts';
import { isoTime } from '../lib/clock.ts';
import { applyToEach, IDS_PER_TRANSACTION, type QueueContext } from '../queue/transaction.ts';

/** The transfers that wait after a restore, and the admin's word on all of them. */
export class RestoredWork {
  readonly #queue: QueueContext;

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  async describe(user: Actor): Promise<Restore> {
    const { restored_at, known_until } = await this.#queue.database.read
      .selectFrom('installation')
      .select(['restored_at', 'known_until'])
      .executeTakeFirstOrThrow();
    const seesAll = can(user, 'manage', SERVER);
    return {
      restoredAt: isoTime(restored_at),
      knownUntil: seesAll ? isoTime(known_until) : null,
      own: await this.count(user),
      all: seesAll ? await this.count() : null,
    };
  }

  /** Of one user, or of all. */
  count(user?: Actor): Promise<Restore['own']> {
    return this.#queue.database.read
      .selectFrom('transfers')
      .select(({ fn }) => [
        fn.countAll<number>().as('transfers'),
        fn.countAll<number>().filterWhere('destination_kind', '=', 'connection').as('deliveries'),
      ])
      .where(isHeldByRestore)
      .where((all) => all.and(user ? [visibleTo(user)] : []))
      .executeTakeFirstOrThrow();
  }

  /** Resolves to the number that were waiting. */
  async decide(word: 'resume' | 'cancel'): Promise<number> {
    const rows = await this.#queue.database.read
      .selectFrom('transfers')
      .select(['id', 'seq'])
      .where(isHeldByRestore)
      .execute();
    // In their order, so that no delivery overtakes an earlier one.
    const ids = rows.sort((a, b) => a.seq - b.seq).map(({ id }) => id);
    for (const batch of inBatches(ids, IDS_PER_TRANSACTION))
      await applyToEach(this.#queue, batch, { type: `${word}_restored` });
    return ids.length;
  }
}
