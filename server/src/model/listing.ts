import type { Checksum, ListingKind } from '@towline/shared';
import { DAY } from '../lib/clock.ts';
import type { ListingReport } from './listing-report.ts';
import type { NamedLocation } from './location.ts';

/** A link, including its login if it has one, or a path at a location. */
export type Origin =
  | { kind: 'link'; url: URL; headers: Record<string, string> | undefined; mirrors?: URL[] | undefined }
  | { kind: 'file'; from: NamedLocation; path: string };

/** One of the files that a link or a folder expands to. */
export interface ListedFile {
  /** A stable identifier of the file, such as an episode's GUID. */
  key: string;
  /** A relative, sanitized path that is unique in the listing. */
  path: string;
  /** Set if another file of the listing has this path, so that `path` had to be numbered. */
  unnumberedPath?: string | undefined;
  source: Origin;
  /** The size may be rounded or wrong, unless `isSizeExact` is set. */
  size: number | null;
  isSizeExact?: boolean | undefined;
  /** For a size that an index shows as `68K` or `4.1M`: `size` was rounded to a multiple of this many bytes. */
  sizeStep?: number | undefined;
  /** The smallest real size that fits a rounded `size`. */
  minSize?: number | undefined;
  /** Used to decide which files are the newest. */
  date: number | null;
  checksums?: Checksum[] | undefined;
  /** True if only the query distinguishes this link from the others. The name in `path` is then only for display. */
  isNamedBySite?: boolean | undefined;
}

/** A listing's time zone may be unknown, so a date is wrong only if it is more than a day ahead. */
export function isInTheFuture({ date }: Pick<ListedFile, 'date'>, now: number): boolean {
  return date !== null && date > now + DAY;
}

/** Whether the listing would show a file of `exactSize` with the size that it shows for this file. */
export function roundsTo(exactSize: number, { size, sizeStep }: ListedFile): boolean {
  if (size === null || !sizeStep) return exactSize === size;
  return Math.round(exactSize / sizeStep) === Math.round(size / sizeStep);
}

export interface Listing {
  kind: ListingKind;
  /** True if the page was recognised as an index only by the proportion of its links that point into its folder. */
  isLikelyIndex?: boolean | undefined;
  name: string;
  /** The commit at which a repository is listed. */
  commit?: string | undefined;
  /** One batch for each folder or page. Batches are read lazily. */
  batches: AsyncIterable<ListedFile[]>;
  report: ListingReport;
}

export interface ListRequest {
  ownerId: string;
  source: Origin;
  include?: string[] | undefined;
  exclude?: string[] | undefined;
  only?: string[] | undefined;
  /**
   * Skips a folder on a connection or an FTP server, given its full path there. The folders that receive this listing's
   * files must not be listed.
   */
  skipsFolder?: ((path: string) => boolean) | undefined;
  /**
   * Overrides the guess of whether a page is an index, so that a followed page keeps its kind when its links change.
   */
  wasIndex?: boolean | undefined;
  /** The commit of an earlier listing of this repository, so that both listings return files of the same commit. */
  commit?: string | undefined;
  /** Also read each SHA256SUMS file in the listing. */
  withChecksums: boolean;
  /** The user's checksum list, or a link to it. The list must name every selected file. */
  checksum?: Checksum[] | URL | undefined;
  /** Defaults to the limit for a group. */
  maxFiles?: number;
}

/**
 * Throws a `TransferError` if the link or folder itself cannot be listed, either immediately or when the first batch is
 * read.
 */
export type ListFiles = (request: ListRequest, signal: AbortSignal) => Promise<Listing>;
