// What a run says about the parts of its listing that it did not take.

import type { ListingReport } from '../../core/listing-report.ts';
import { hashOf } from '../../queue/run-files.ts';
import { unlistedChoice } from './first-run-choice.ts';
import type { Selection, SourceListing } from './new-files.ts';
import type { Run } from './run.ts';
import { followedBy } from './stored-schedule.ts';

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
  // Only a schedule that follows has Exclude patterns, and those need a path. A further page of a feed has none.
  if (occurrence.settings.follow && leftOut[0]?.path) return { ...problem, message: `${failure.message} ${EXCLUDE}` };
  if (problem.isTransient) return problem;
  const acceptableAs = hashOf(`${followedBy(schedule)} ${failure.message}`);
  if (schedule.accepted_problem === acceptableAs) return null;
  return { ...problem, message: `${failure.message} ${ACCEPT}`, acceptableAs };
}

/** Records what the user can accept now, and ends an acceptance at a complete listing. A failed listing is undefined. */
export async function recordAcceptance(run: Run, listing: SourceListing | undefined): Promise<void> {
  const { acceptable_problem, accepted_problem } = run.schedule;
  const isComplete = listing && !listing.report.failure && !listing.hasMore;
  const [acceptable, accepted] = [listing?.problem?.acceptableAs ?? null, isComplete ? null : accepted_problem];
  if (acceptable !== acceptable_problem || accepted !== accepted_problem)
    await run.changeSchedule({ acceptable_problem: acceptable, accepted_problem: accepted });
}

/** A run with a problem names that instead of the entries that its listing left out. */
export function describeLeftOut(
  run: Run,
  { report, problem, hasMore, files }: SourceListing,
  { olderThanUpgrade, notChosen }: Selection,
): string | null {
  const count = problem ? 0 : report.leftOutCount;
  const named = report.leftOut.slice(0, MAX_NAMED).map(({ path, reason }) => (path ? `"${path}": ${reason}` : reason));
  const unlisted = problem ? [] : unlistedChoice(run, files).paths;
  const sentences = [
    unlisted.length > 0 &&
      `${unlisted.length.toLocaleString('en')} ticked but no longer listed, such as "${unlisted[0]}".`,
    hasMore && 'The folder has further new files, which have not been looked at yet.',
    count > 0 && `${count.toLocaleString('en')} left out. ${named.join(' ')}`,
    report.failure && !problem && 'The incomplete listing has been accepted.',
    notChosen > 0 && `${notChosen.toLocaleString('en')} passed over as not chosen for the first run.`,
    olderThanUpgrade > 0 &&
      `${olderThanUpgrade.toLocaleString('en')} passed over as older than the upgrade, as on a first run.`,
  ];
  return sentences.filter(Boolean).join(' ') || null;
}
