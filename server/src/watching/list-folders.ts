import { SECOND } from '@towline/shared';
import type { Location } from '../core/location.ts';
import { listingProblem, type RemoteEntry } from '../core/remote.ts';
import { INTERNAL_ERROR, TransferError, tooSlow } from '../core/transfer-error.ts';
import type { Sql } from '../db/database.ts';
import { checkMayUse } from '../db/usable.ts';
import { orAborted, withDeadline } from '../lib/abort.ts';
import type { Log } from '../lib/log.ts';
import { DatabaseUnavailable } from '../lib/loop.ts';
import type { Locations } from '../locations/locations.ts';

/** Short enough that a partner who hangs cannot delay an alarm by more than a minute. */
const ANSWER_WITHIN_MS = 25 * SECOND;

/** A folder that cannot be listed is not an empty folder. A folder that was listed in part has entries and a problem. */
export interface Listing {
  entries: RemoteEntry[];
  problem: string | null;
  isAbsent?: boolean;
}

/** Lists folders of one location, with one login. It rejects only on shutdown, or without the database. */
export type ListFolders = (askerId: string, location: Location, folders: readonly string[]) => Promise<Listing[]>;

export function folderLister(sql: Sql, locations: Locations, log: Log, closing: AbortSignal): ListFolders {
  function inTime<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(closing, ANSWER_WITHIN_MS, tooSlow, (signal) => orAborted(work(signal), signal));
  }

  return async (askerId, location, folders) => {
    if (folders.length === 0) return [];
    const opening = checkMayUse(sql, askerId, [location.id]).then(() =>
      inTime((signal) => locations.open(location, signal, { waitsBriefly: true })),
    );
    const listings = new Map<string, Listing>();
    /** A partner that has fallen silent is not waited for again for each further folder. */
    let silence: Listing | undefined;
    const problemOf = (error: unknown): Listing => {
      if (error instanceof DatabaseUnavailable || closing.aborted) throw error;
      if (!(error instanceof TransferError)) {
        log.error({ err: error, location: location.id }, 'a listing failed unexpectedly');
        return { entries: [], problem: INTERNAL_ERROR };
      }
      const failed = { entries: [], problem: error.message };
      if (error.code === 'stalled') silence = failed;
      return failed;
    };
    const listOne = async (folder: string): Promise<Listing> => {
      const remote = await opening;
      const listing = await inTime((signal) => remote.list(folder, signal));
      if (!listing) return { entries: [], problem: `There is no folder "${folder}".`, isAbsent: true };
      return { entries: listing.entries, problem: listingProblem(listing) };
    };
    try {
      for (const folder of new Set(folders)) listings.set(folder, silence ?? (await listOne(folder).catch(problemOf)));
    } finally {
      await opening.then(
        (remote) => remote.close(),
        () => {},
      );
    }
    return folders.map((folder) => listings.get(folder) as Listing);
  };
}
