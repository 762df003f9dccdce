// What a run says about the parts of its listing that it did not take.

import type { ListingReport } from '../../core/listing-report.ts';
import { hashOf } from '../../queue/run-files.ts';
import { documentOf } from './followed-document.ts';
import type { Selection, SourceListing } from './new-files.ts';
import type { Run } from './run.ts';

const MAX_NAMED = 3;
const EXCLUDE = "To go on without such a part, add its path to the schedule's Exclude patterns.";
const ACCEPT = 'To go on without the missing part, choose "Accept as it is" in the schedule\'s row.';

export interface ListingProblem {
  message: string;
  isTransient: boolean;
  /** Set if the user can accept the problem: the hash by which it is then recognised. */
  acceptableAs?: string;
}

/** Null if the listing is complete, or lacks only what the user has accepted. */
export function problemOf({ schedule, occurrence }: Run, { failure, leftOut }: ListingReport): ListingProblem | null {
  if (!failure) return null;
  const problem = { message: failure.message, isTransient: !failure.permanent };
  if (!occurrence.settings.follow) return problem;
  if (leftOut[0]?.path) return { ...problem, message: `${failure.message} ${EXCLUDE}` };
  // A part without a path, such as a further page of a feed, cannot be excluded.
  if (schedule.source_id !== null) return problem;
  const acceptableAs = hashOf(failure.message);
  if (documentOf(schedule)?.acceptedProblem === acceptableAs) return null;
  return { ...problem, message: `${failure.message} ${ACCEPT}`, acceptableAs };
}

/** A run with a problem names that instead of the entries that its listing left out. */
export function describeLeftOut(
  { report, problem, hasMore }: SourceListing,
  { olderThanUpgrade }: Selection,
): string | null {
  const count = problem ? 0 : report.leftOutCount;
  const named = report.leftOut.slice(0, MAX_NAMED).map(({ path, reason }) => (path ? `"${path}": ${reason}` : reason));
  const sentences = [
    hasMore && 'The folder has further new files, which have not been looked at yet.',
    count > 0 && `${count.toLocaleString('en')} left out. ${named.join(' ')}`,
    olderThanUpgrade > 0 &&
      `${olderThanUpgrade.toLocaleString('en')} passed over as older than the upgrade, as on a first run.`,
  ];
  return sentences.filter(Boolean).join(' ') || null;
}
