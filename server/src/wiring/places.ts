import type { Users } from '../accounts/users.ts';
import { orAborted, withDeadline } from '../core/abort.ts';
import { SECOND } from '../core/clock.ts';
import type { Listing, Place, Places } from '../core/places.ts';
import type { Remote } from '../core/remote.ts';
import { TransferError, tooSlow } from '../core/transfer-error.ts';
import { openOwnFiles } from './sources.ts';
import type { TransferServices } from './transfers.ts';

/** Short enough that a partner who hangs cannot delay an alarm by more than a minute. */
const ANSWER_WITHIN_MS = 25 * SECOND;

/** What feeds and schedules can do, put together from the parts that move files. */
export function createPlaces(
  { connections, gate, files, submissions, users }: TransferServices & { users: Users },
  closing: AbortSignal,
): Places {
  async function open({ userId, connection }: Place, signal: AbortSignal): Promise<Remote> {
    if (connection === null) return openOwnFiles(files, await users.withId(userId));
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

    fetch: (...call) => submissions.submitOrRetry(...call),
  };
}
