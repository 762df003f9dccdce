import { type QueueContext, type Transaction, transact } from './context.ts';

/** The feed or schedule was changed or removed meanwhile, so the work on it begins again at the next round. */
export class Overtaken extends Error {}

/** A transaction for work that was prepared from this revision of a feed or schedule, and holds only for that. */
export function transactAt(
  { queue, closing }: { queue: QueueContext; closing: AbortSignal },
  table: 'feeds' | 'schedules',
  { id, revision }: { id: string; revision: number },
  work: (transaction: Transaction) => Promise<void>,
): Promise<void> {
  closing.throwIfAborted();
  return transact(queue, async (transaction) => {
    const stored = await transaction.sql.selectFrom(table).select('revision').where('id', '=', id).executeTakeFirst();
    if (stored?.revision !== revision) throw new Overtaken();
    await work(transaction);
  });
}
