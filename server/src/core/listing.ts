import type { Checksum, ListingKind } from '@towline/shared';
import { DAY } from '../lib/clock.ts';
import type { ListingReport } from './listing-report.ts';
import type { NamedLocation } from './location.ts';

/** A link, with any login in it, or a path at a location. */
export type Origin =
  | { kind: 'link'; url: URL; headers: Record<string, string> | undefined; mirrors?: URL[] | undefined }
  | { kind: 'file'; from: NamedLocation; path: string };

/** One of the files that a link or a folder stands for. */
export interface ListedFile {
  /** The same for as long as it is the same file, such as an episode's GUID. */
  key: string;
  /** Relative, fit for a disk, and no other file's. */
  path: string;
  /** Set if another file of the listing has this path, so that `path` had to be numbered. */
  unnumberedPath?: string | undefined;
  source: Origin;
  /** It may be rounded or wrong, unless `isSizeExact` is set. */
  size: number | null;
  isSizeExact?: boolean | undefined;
  /** For a size that an index shows as `68K` or `4.1M`: it was rounded to a multiple of this many bytes. */
  sizeStep?: number | undefined;
  /** The smallest real size that fits a rounded `size`. */
  minSize?: number | undefined;
  /** Tells which files are the latest. */
  date: number | null;
  checksums?: Checksum[] | undefined;
  /** Only a query tells it from the others, so its name in `path` is just for show. */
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
  /** An index that was recognised only by the share of its links that lead into its folder. */
  isLikelyIndex?: boolean | undefined;
  name: string;
  /** The commit at which a repository is listed. */
  commit?: string | undefined;
  /** One for each folder or page, which is read only when it is asked for. */
  batches: AsyncIterable<ListedFile[]>;
  report: ListingReport;
}

export interface ListRequest {
  ownerId: string;
  source: Origin;
  include?: string[] | undefined;
  exclude?: string[] | undefined;
  only?: string[] | undefined;
  /** For a folder on a connection or by FTP, by its whole path there. What a listing's own files go to must not be listed. */
  skipsFolder?: ((path: string) => boolean) | undefined;
  /** Replaces the guess for a page that may be an index, so that a followed page keeps its kind as its links change. */
  wasIndex?: boolean | undefined;
  /** The commit of an earlier listing of this repository, so that the files of both listings belong together. */
  commit?: string | undefined;
  /** Also read each SHA256SUMS among the files. */
  withChecksums: boolean;
  /** The user's checksum list, or the link to it. It must name each file that is taken. */
  checksum?: Checksum[] | URL | undefined;
  /** Left out, the limit for a group. */
  maxFiles?: number;
}

/** Throws a `TransferError` if the link or folder itself cannot be listed, at once or with the first batch. */
export type ListFiles = (request: ListRequest, signal: AbortSignal) => Promise<Listing>;
