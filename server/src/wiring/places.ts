import { createHash } from 'node:crypto';
import { orAborted, withDeadline } from '../core/abort.ts';
import { SECOND } from '../core/clock.ts';
import type { Listing, Place, Places } from '../core/places.ts';
import type { Remote } from '../core/remote.ts';
import { TransferError, tooSlow } from '../core/transfer-error.ts';
import { toJson } from '../db/schema.ts';
import type { QueueContext } from '../queue/context.ts';
import { enqueue } from '../queue/enqueue.ts';
import { canRetry, retry } from '../queue/retry.ts';
import { openOwnFiles } from './sources.ts';
import type { TransferServices } from './transfers.ts';

/** Short enough that a partner who hangs cannot delay an alarm by more than a minute. */
const ANSWER_WITHIN_MS = 25 * SECOND;

/** What feeds and schedules can do, put together from the parts that move files. */
export function createPlaces(
  queue: QueueContext,
  { connections, gate, files, submissions }: TransferServices,
  closing: AbortSignal,
): Places {
  async function open({ userId, connection }: Place, signal: AbortSignal): Promise<Remote> {
    if (connection === null)
      return openOwnFiles(
        files,
        await queue.database.read.selectFrom('users').select('name').where('id', '=', userId).executeTakeFirstOrThrow(),
      );
    const row = (await connections.all({ id: userId })).find(({ name }) => name === connection);
    if (!row)
      throw new TransferError('permanent', 'remote_error', `There is no connection named "${connection}" any more.`);
    return (await gate.open(row.id, signal)).remote;
  }

  function inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(closing, ANSWER_WITHIN_MS, tooSlow, (signal) => orAborted(work(signal), signal));
  }

  return {
    async list(places) {
      const opening = inTime((signal) => open(places[0] as Place, signal));
      const listings = new Map<string, Listing>();
      /** A partner that has fallen silent is not waited for again for each further folder. */
      let silence: Listing | undefined;
      const problemOf = (error: unknown): Listing => {
        if (!(error instanceof TransferError)) throw error;
        if (error.code === 'stalled') silence = { problem: error.message };
        return { problem: error.message };
      };
      const listOne = async (folder: string): Promise<Listing> => {
        const remote = await opening;
        const entries = await inTime((signal) => remote.list(folder, signal));
        return entries ? { entries } : { problem: `There is no folder "${folder}".`, isAbsent: true };
      };
      try {
        for (const folder of new Set(places.map((place) => place.folder)))
          listings.set(folder, silence ?? (await listOne(folder).catch(problemOf)));
      } finally {
        await opening.then(
          (remote) => remote.close(),
          () => {},
        );
      }
      return places.map(({ folder }) => listings.get(folder) as Listing);
    },

    async fetch(userId, wanted, target, key, patience) {
      // Hashed, since it may hold a long path.
      const transfer = await submissions.describe(
        { id: userId },
        target,
        wanted,
        'background',
        createHash('sha256').update(key).digest('hex'),
      );
      const [row] = await enqueue(queue, [{ ...transfer, patience: toJson(patience) }]);
      if (row && canRetry(row))
        await retry(
          queue,
          [row.id],
          row.sealed
            ? {}
            : {
                url: transfer.url,
                site: transfer.site,
                patience: toJson(patience),
                secrets: submissions.resealed(transfer, row.id),
              },
        );
      return row?.id ?? '';
    },
  };
}
