// Checks a file against the size that its listing gave.

import { MINUTE } from '../../lib/clock.ts';
import type { Job } from '../../model/job.ts';
import type { RemoteFile } from '../../model/source.ts';
import { isSameInSomeZone } from '../../model/time-zones.ts';
import { TransferError } from '../../model/transfer-error.ts';

/** Allows for a site's clock skew, and for the time between reading a listing and queueing its files. */
const CLOCK_TOLERANCE_MS = MINUTE;

function matchesListedSize({ options: { exactSize, minSize = 0 } }: Job, size: number): boolean {
  return exactSize === undefined ? size >= minSize : size === exactSize;
}

/**
 * Only a listing with dates contains files that may change. A Metalink or a repository has no dates and refers to fixed
 * content.
 */
function hasChangedSinceListing(job: Job, { size, modifiedAt }: RemoteFile): boolean {
  const [{ checkpoint, createdAt }, { date }] = [job, job.options];
  if (date === undefined) return false;
  // An earlier attempt saw the listed size, and the source now reports a different size.
  const earlierSize = checkpoint?.file.size ?? null;
  if (earlierSize !== null && size !== null && matchesListedSize(job, earlierSize)) return true;
  if (modifiedAt === undefined) return false;
  return modifiedAt > createdAt - CLOCK_TOLERANCE_MS || (modifiedAt > date && !isSameInSomeZone(modifiedAt, date));
}

/** Returns whether the listing confirms `size`. Throws if the listing contradicts it. */
export function checkListedSize(job: Job, file: RemoteFile, size: number): boolean {
  const { exactSize, date } = job.options;
  if (matchesListedSize(job, size)) return exactSize !== undefined;
  // A bucket lists the encoded size for an object that is stored with a Content-Encoding.
  if (exactSize !== undefined && file.encodedSize === exactSize) return true;
  if (hasChangedSinceListing(job, file)) return false;
  const [actual, listed] = [size.toLocaleString('en'), exactSize?.toLocaleString('en') ?? 'much more'];
  const summary = `The file was not saved, because its size is wrong. It has ${actual} bytes, but the listing says ${listed}.`;
  if (file.isEndInDoubt && size < (exactSize ?? Number.POSITIVE_INFINITY))
    throw new TransferError('transient', 'connection_lost', `${summary} The connection may have been lost.`);
  const advice =
    date === undefined
      ? 'If the file has changed, add the link to the listing again.'
      : 'If the file has changed, retry to download the current version.';
  throw new TransferError('permanent', 'size_mismatch', `${summary} ${advice}`);
}
