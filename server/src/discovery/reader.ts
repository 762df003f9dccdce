// What every reader of a listing must return: each entry that it saw, and whether it saw the end.

import type { LeftOut, ListingKind } from '@towline/shared';
import type { ListedFile } from '../core/listing.ts';
import type { Location } from '../core/location.ts';
import type { Remote } from '../core/remote.ts';
import { TransferError } from '../core/transfer-error.ts';
import type { Clock } from '../lib/clock.ts';
import type { Link, Network } from '../remotes/common/protocol.ts';

export interface Tools {
  network: Network;
  clock: Clock;
  hub: URL;
  openLocation(location: Location, signal: AbortSignal): Promise<Remote>;
  savedLoginFor: Link['savedLoginFor'];
}

/** Yields each entry of one document or folder. Returns false if the document ends before its last entry. */
export type Reader = AsyncGenerator<Entry, boolean>;

/** A part of a listing that needs a request of its own. */
export interface Part {
  /** Below the listed folder. A folder's path ends in a slash, and the listed folder's own path is empty. */
  path: string;
  /** The link that `open` keeps in memory, which counts towards the listing's limit. */
  url?: URL;
  /** Several parts are opened at once, but only one is read at a time. So leave the parsing to the reader. */
  open(): Promise<Reader>;
}

export type Entry =
  /** The file's path is still untrusted text, and its links lack the user's login and headers. */
  | { type: 'file'; file: ListedFile }
  /** A `candidate` is a link that may be a file or a folder. */
  | ({ type: 'folder' | 'candidate' } & Part)
  /** Continues the folder at `path`. */
  | ({ type: 'page' } & Part)
  /** Left out on purpose. The listing is still complete. */
  | ({ type: 'leftOut' } & LeftOut)
  /** Something that may hold files and cannot be read. The listing is incomplete. */
  | ({ type: 'unreadable' } & LeftOut);

/** What a link or a folder stands for. */
export interface Findings {
  kind: ListingKind;
  isLikelyIndex?: boolean | undefined;
  name: string;
  commit?: string | undefined;
  /** Opens the first part. */
  open: Part['open'];
  /** How many parts may be opened at once. The default is 1. */
  atOnce?: number;
  close?(): void;
}

export function linkTo(url: URL, mirrors?: URL[]): ListedFile['source'] {
  return { kind: 'link', url, headers: undefined, mirrors };
}

/** A listing is past a limit. This ends the whole listing, where any other error ends only the part that was being read. */
export class ListingTooLarge extends TransferError {
  constructor(limit: number, unit: string) {
    const message = `The listing has more than the limit of ${limit.toLocaleString('en')} ${unit}.`;
    super('permanent', 'listing_failed', `${message} Download it in smaller parts.`);
  }
}

/** For entries that have been read already. */
export async function* readerOf(entries: Iterable<Entry>, isComplete: boolean): Reader {
  yield* entries;
  return isComplete;
}
