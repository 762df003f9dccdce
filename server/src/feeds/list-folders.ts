import { SECOND } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import { checkMayUse } from '../db/usage-rights.ts';
import type { Locations } from '../files/locations.ts';
import { orAborted, withDeadline } from '../lib/abort.ts';
import type { Log } from '../lib/log.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import type { Location } from '../model/location.ts';
import { listingProblem, type RemoteEntry } from '../model/remote.ts';
import { INTERNAL_ERROR, TransferError, tooSlow } from '../model/transfer-error.ts';

/** Short enough that an unresponsive partner cannot delay an alarm by more than a minute. */
const RESPONSE_TIMEOUT_MS = 25 * SECOND;

/**
 * `problem` distinguishes a folder that could not be listed from an empty folder. A partly listed folder has both
 * entries and a problem.
 */
export interface FolderListing {
  entries: RemoteEntry[];
  problem: string | null;
  isAbsent?: boolean;
}

/** Lists folders of one location, with one login. Rejects only on shutdown or if the database is unavailable. */
export type ListFolders = (
  requesterId: string,
  location: Location,
  folders: readonly string[],
) => Promise<FolderListing[]>;

export function folderLister(sql: Sql, locations: Locations, log: Log, shutdown: AbortSignal): ListFolders {
  function withTimeout<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(shutdown, RESPONSE_TIMEOUT_MS, tooSlow, (signal) => orAborted(work(signal), signal));
  }

  return async (requesterId, location, folders) => {
    if (folders.length === 0) return [];
    const opening = checkMayUse(sql, requesterId, [location.id]).then(() =>
      withTimeout((signal) => locations.open(location, signal, { waitsBriefly: true })),
    );
    const listings = new Map<string, FolderListing>();
    /** Set after a timeout, so that the remaining folders do not each wait for an unresponsive partner. */
    let timedOutListing: FolderListing | undefined;
    const toFailedListing = (error: unknown): FolderListing => {
      if (error instanceof DatabaseUnavailableError || shutdown.aborted) throw error;
      if (!(error instanceof TransferError)) {
        log.error({ err: error, location: location.id }, 'a listing failed unexpectedly');
        return { entries: [], problem: INTERNAL_ERROR };
      }
      const failed = { entries: [], problem: error.message };
      if (error.code === 'stalled') timedOutListing = failed;
      return failed;
    };
    const listFolder = async (folder: string): Promise<FolderListing> => {
      const remote = await opening;
      const listing = await withTimeout((signal) => remote.list(folder, signal));
      if (!listing) return { entries: [], problem: `The folder "${folder}" does not exist.`, isAbsent: true };
      return { entries: listing.entries, problem: listingProblem(listing) };
    };
    try {
      for (const folder of new Set(folders))
        listings.set(folder, timedOutListing ?? (await listFolder(folder).catch(toFailedListing)));
    } finally {
      await opening.then(
        (remote) => remote.close(),
        () => {},
      );
    }
    return folders.map((folder) => listings.get(folder) as FolderListing);
  };
}
