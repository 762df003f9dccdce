import type { Users } from '../accounts/users.ts';
import { orAborted, withDeadline } from '../core/abort.ts';
import { SECOND } from '../core/clock.ts';
import { DatabaseAway } from '../core/database-away.ts';
import type { Log } from '../core/log.ts';
import type { Listing, Place, Places } from '../core/places.ts';
import type { Remote } from '../core/remote.ts';
import { INTERNAL_ERROR, TransferError, tooSlow } from '../core/transfer-error.ts';
import { openOwnFiles } from './sources.ts';
import type { TransferServices } from './transfers.ts';

/** Short enough that a partner who hangs cannot delay an alarm by more than a minute. */
const ANSWER_WITHIN_MS = 25 * SECOND;

/** Lists folders for feeds and schedules. */
export function createPlaces(
  { gate, files, users }: TransferServices & { users: Users },
  log: Log,
  closing: AbortSignal,
): Places {
  async function open({ userId, connectionId }: Place, signal: AbortSignal): Promise<Remote> {
    if (connectionId === null) return openOwnFiles(files, await users.withId(userId));
    return (await gate.open(connectionId, signal)).remote;
  }

  function inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(closing, ANSWER_WITHIN_MS, tooSlow, (signal) => orAborted(work(signal), signal));
  }

  return {
    async list(places) {
      if (places.length === 0) return [];
      const opening = inTime((signal) => open(places[0] as Place, signal));
      const listings = new Map<string, Listing>();
      /** A partner that has fallen silent is not waited for again for each further folder. */
      let silence: Listing | undefined;
      const problemOf = (error: unknown): Listing => {
        if (error instanceof DatabaseAway || closing.aborted) throw error;
        if (!(error instanceof TransferError)) {
          log.error({ err: error, connection: places[0]?.connectionId }, 'a listing failed unexpectedly');
          return { problem: INTERNAL_ERROR };
        }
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
  };
}
