import { inBatches } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import { type Actor, transfersVisibleTo } from '../accounts/can.ts';
import { isEndedAndShown, isInQueue, isOutsideQueue, isUngrouped } from '../db/conditions.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { changeEach, IDS_PER_TRANSACTION, type QueueContext } from '../queue/transaction.ts';

/** Each list shows at most this many transfers. */
export const MAX_LIST_LENGTH = 1000;

type Transfers = SelectQueryBuilder<Schema, 'transfers', object>;

function byRank(a: TransferRow, b: TransferRow): number {
  return a.rank - b.rank || a.seq - b.seq;
}

async function rowsOf(queries: Transfers[]): Promise<TransferRow[]> {
  return (await Promise.all(queries.map((query) => query.selectAll().execute()))).flat();
}

/**
 * A user's submitted transfers, in the lists of a download manager: running, waiting and ended. A group's files appear
 * only while they run.
 */
export class TransferLists {
  readonly #queue: QueueContext;

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  async running(user: Actor): Promise<TransferRow[]> {
    const queries = this.#sentBy(user).map((sentByUser) => sentByUser.where('status', 'in', ['running', 'committing']));
    return (await rowsOf(queries)).sort((a, b) => a.seq - b.seq);
  }

  /** In queue order, including paused transfers. */
  async waiting(user: Actor): Promise<TransferRow[]> {
    return (await rowsOf(this.#waiting(user))).sort(byRank).slice(0, MAX_LIST_LENGTH);
  }

  /** Oldest first. */
  async ended(user: Actor): Promise<TransferRow[]> {
    const rows = (await rowsOf(this.#ended(user))).reverse();
    return rows.sort((a, b) => Number(a.ended_at) - Number(b.ended_at)).slice(-MAX_LIST_LENGTH);
  }

  async counts(user: Actor): Promise<{ waiting: number; ended: number }> {
    const count = async (queries: Transfers[]): Promise<number> =>
      Math.min(
        (await Promise.all(queries.map((query) => query.select('seq').execute()))).flat().length,
        MAX_LIST_LENGTH,
      );
    return { waiting: await count(this.#waiting(user)), ended: await count(this.#ended(user)) };
  }

  /**
   * Moves a waiting transfer to the queue position that `positionFor` returns. Resolves to the new position, or to null
   * if the transfer is not waiting.
   */
  async move(user: Actor, id: string, positionFor: (now: number, last: number) => number): Promise<number | null> {
    const waitingRows = await this.waiting(user);
    const currentPosition = waitingRows.findIndex((row) => row.id === id);
    if (currentPosition < 0) return null;
    const position = Math.max(
      0,
      Math.min(positionFor(currentPosition, waitingRows.length - 1), waitingRows.length - 1),
    );
    const lowest = waitingRows[0]?.rank ?? 0;
    waitingRows.splice(position, 0, ...waitingRows.splice(currentPosition, 1));
    // Lower the ranks of all rows up to the new position, so that transfers which are added later still come last.
    const ranks = new Map(
      waitingRows.slice(0, position + 1).map((row, index) => [row.id, lowest - position - 1 + index]),
    );
    for (const ids of inBatches([...ranks.keys()], IDS_PER_TRANSACTION))
      await changeEach(this.#queue, ids, (transaction, row) => transaction.update(row, { rank: ranks.get(row.id) }));
    return position;
  }

  #sentBy(user: Actor): Transfers[] {
    const sent = transfersVisibleTo({ ...user, onlySent: true });
    return sent.map((sentByUser) => this.#queue.database.read.selectFrom('transfers').where(sentByUser));
  }

  #waiting(user: Actor): Transfers[] {
    return this.#sentBy(user)
      .map((sentByUser) => sentByUser.limit(MAX_LIST_LENGTH))
      .flatMap((sentByUser) => [
        sentByUser.where(isInQueue).where(isUngrouped).orderBy('rank').orderBy('seq'),
        sentByUser.where(isOutsideQueue).orderBy('seq'),
      ]);
  }

  #ended(user: Actor): Transfers[] {
    return this.#sentBy(user).map((sentByUser) =>
      sentByUser.where(isEndedAndShown).orderBy('ended_at', 'desc').limit(MAX_LIST_LENGTH),
    );
  }
}
