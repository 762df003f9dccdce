import type { RemoteEntry } from './remote.ts';

/** A folder on a user's connection, or, with none, in their files. */
export interface Place {
  userId: string;
  connectionId: string | null;
  folder: string;
}

/** A folder that cannot be listed is not an empty folder. */
export type Listing = { entries: RemoteEntry[] } | { problem: string; isAbsent?: boolean };

/** For a file that may not be there yet. */
export interface Patience {
  until: number;
  everyMs: number;
}

export interface Places {
  /** Lists folders of one user's one connection, with one login. It rejects only on shutdown. */
  list(places: readonly Place[]): Promise<Listing[]>;
}
