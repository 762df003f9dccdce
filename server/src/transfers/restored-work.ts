import type { Restore } from '@towline/shared';
import { type Actor, can, SERVER, visibleTo } from '../accounts/can.ts';
import { isHeldByRestore } from '../db/conditions.ts';
import { isoTime } from '../lib/clock.ts';
import { applyToSelection } from '../queue/selections.ts';
import { applyToEach, type QueueContext } from '../queue/transaction.ts';

/** The transfers that are on hold after a restore, and the admin's decision to resume or cancel all of them. */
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

  /** Counts the transfers that the user can see, or all of them if no user is given. */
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

  /** Resolves to the number of transfers that were on hold. */
  async decide(decision: 'resume' | 'cancel'): Promise<number> {
    const held = this.#queue.database.read.selectFrom('transfers').where(isHeldByRestore);
    const owners = await held.select('owner_id').distinct().execute();
    // All deliveries to a connection have the same owner, so they keep their order.
    const selection = owners.map(({ owner_id }) => held.where('owner_id', '=', owner_id));
    const event = { type: `${decision}_restored` } as const;
    return applyToSelection(this.#queue, selection, (queue, ids) => applyToEach(queue, ids, event));
  }
}
