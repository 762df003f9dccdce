// Builds a run's notes about the parts of its listing that it did not take.

import type { ListingReport } from '../model/listing-report.ts';
import { hashOf } from '../queue/run-files.ts';
import { findUnlistedChoices } from './first-run-choice.ts';
import type { Selection, SourceListing } from './new-files.ts';
import type { Run } from './run.ts';
import { followedSourceHash } from './stored-schedule.ts';

const MAX_NAMED = 3;
const EXCLUDE_ADVICE =
  "To continue without a folder or page that cannot be listed, add its path to the schedule's Exclude patterns.";
const ACCEPT_ADVICE = 'To continue with the incomplete listing, select "Accept as incomplete" on the Schedules page.';

export interface ListingProblem {
  message: string;
  isTransient: boolean;
  /** Set if the user can accept the problem. The hash identifies the accepted problem in later runs. */
  acceptableAs?: string;
}

/** Returns null if the listing is complete, or if the user has accepted its problem. */
export function listingProblemOf(
  { schedule, occurrence }: Run,
  { failure, leftOut }: ListingReport,
): ListingProblem | null {
  if (!failure) return null;
  const problem = { message: failure.message, isTransient: !failure.permanent };
  // Exclude patterns exist only for a schedule that follows a source, and they need a path. A further page of an RSS
  // feed has no path.
  if (occurrence.settings.follow && leftOut[0]?.path)
    return { ...problem, message: `${failure.message} ${EXCLUDE_ADVICE}` };
  if (problem.isTransient) return problem;
  const acceptableAs = hashOf(`${followedSourceHash(schedule)} ${failure.message}`);
  if (schedule.accepted_problem === acceptableAs) return null;
  return { ...problem, message: `${failure.message} ${ACCEPT_ADVICE}`, acceptableAs };
}

/**
 * Records which problem the user can accept now, and clears an earlier acceptance after a complete listing. `listing`
 * is undefined if the listing failed.
 */
export async function recordAcceptance(run: Run, listing: SourceListing | undefined): Promise<void> {
  const { acceptable_problem, accepted_problem } = run.schedule;
  const isComplete = listing && !listing.report.failure && !listing.hasMore;
  const [acceptable, accepted] = [listing?.problem?.acceptableAs ?? null, isComplete ? null : accepted_problem];
  if (acceptable !== acceptable_problem || accepted !== accepted_problem)
    await run.changeSchedule({ acceptable_problem: acceptable, accepted_problem: accepted });
}

/**
 * Describes the entries that the run did not take. If the listing has a problem, the run reports that problem instead
 * of the entries that the listing left out.
 */
export function describeLeftOut(
  run: Run,
  { report, problem, hasMore, files }: SourceListing,
  { olderThanUpgrade, notChosen }: Selection,
): string | null {
  const count = problem ? 0 : report.leftOutCount;
  const examples = report.leftOut
    .slice(0, MAX_NAMED)
    .map(({ path, reason }) => (path ? `"${path}": ${reason}` : reason));
  const unlisted = problem ? [] : findUnlistedChoices(run, files).paths;
  const sentences = [
    unlisted.length > 0 &&
      `Selected files that are no longer listed: ${unlisted.length.toLocaleString('en')}, such as "${unlisted[0]}".`,
    hasMore && 'The folder has more new files, which have not been checked yet.',
    count > 0 && `${count.toLocaleString('en')} left out. ${examples.join(' ')}`,
    report.failure && !problem && 'The incomplete listing has been accepted.',
    notChosen > 0 && `${notChosen.toLocaleString('en')} skipped (not selected for the first run).`,
    olderThanUpgrade > 0 &&
      `${olderThanUpgrade.toLocaleString('en')} skipped (older than the Towline upgrade, as on a first run).`,
  ];
  return sentences.filter(Boolean).join(' ') || null;
}
