// The contract for the readers of a listing: yield every entry, and return whether the end was reached.

import type { LeftOut, ListingKind } from '@towline/shared';
import type { Clock } from '../../lib/clock.ts';
import type { ListedFile } from '../../model/listing.ts';
import type { Location } from '../../model/location.ts';
import type { Remote } from '../../model/remote.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { Link, Network } from '../remote/protocol.ts';

export interface Tools {
  network: Network;
  clock: Clock;
  hub: URL;
  openLocation(location: Location, signal: AbortSignal): Promise<Remote>;
  savedLoginFor: Link['savedLoginFor'];
}

/** Yields each entry of one document or folder. Returns false if the document was truncated. */
export type Reader = AsyncGenerator<Entry, boolean>;

export interface OpenOptions {
  /** Also aborts when the listing ends before the part is read. */
  signal: AbortSignal;
  /** True if many parts come before this part. A large part then throws `OpenLaterError` instead of filling memory. */
  isFarAhead: boolean;
}

/** The part must be opened again when the crawl reaches it. */
export class OpenLaterError extends Error {}

/** A part of a listing that needs its own request. */
export interface ListingPart {
  /**
   * Relative to the listed folder. A folder's path ends in a slash, and the path of the listed folder itself is empty.
   */
  path: string;
  /** The URL that `open` keeps in memory. Its length counts towards the listing's limit. */
  url?: URL;
  /** Several parts are opened concurrently, but only one is read at a time. So parse in the reader, not in `open`. */
  open(options: OpenOptions): Promise<Reader>;
}

export type Entry =
  /** The file's path is still untrusted text, and its links lack the user's login and headers. */
  | { type: 'file'; file: ListedFile }
  /** A `candidate` is a link that may be a file or a folder. */
  | ({ type: 'folder' | 'candidate' } & ListingPart)
  /** Continues the folder at `path`. */
  | ({ type: 'page' } & ListingPart)
  /** Skipped on purpose. The listing is still complete. */
  | ({ type: 'leftOut' } & LeftOut)
  /** Something that may contain files but cannot be read. The listing is incomplete. */
  | ({ type: 'unreadable' } & LeftOut);

/** The listing that a link or folder expands to, before it is read. */
export interface DiscoveredListing {
  kind: ListingKind;
  isLikelyIndex?: boolean | undefined;
  name: string;
  commit?: string | undefined;
  /** Opens the first part. */
  open: ListingPart['open'];
  /** How many parts may be open now, including the part that is being read. The default is 1. */
  atOnce?(): number;
  close?(): void;
}

export function linkSource(url: URL, mirrors?: URL[]): ListedFile['source'] {
  return { kind: 'link', url, headers: undefined, mirrors };
}

/**
 * A listing exceeds a limit. This error ends the whole listing, whereas any other error ends only the part being read.
 */
export class ListingTooLargeError extends TransferError {
  constructor(limit: number, unit: string) {
    const message = `The listing exceeds the limit of ${limit.toLocaleString('en')} ${unit}.`;
    super('permanent', 'listing_failed', `${message} Download the files in smaller groups.`);
  }
}

/** Wraps entries that have already been read in a Reader. */
export async function* readerOf(entries: Iterable<Entry>, isComplete: boolean): Reader {
  yield* entries;
  return isComplete;
}
