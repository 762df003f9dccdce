import { withRetry } from '../db/database.ts';
import type { JobQueue } from '../model/job-queue.ts';
import { type ClaimRules, claim, RoundRobin } from './claim.ts';
import { start } from './claim-rows.ts';
import { beginMany, withdrawCommit } from './commits.ts';
import { earlierFetches } from './earlier-fetch.ts';
import { reap, renew } from './leases.ts';
import { finishMany, saveCheckpoint } from './outcomes.ts';
import { isSuperseded } from './superseded.ts';
import type { QueueContext } from './transaction.ts';

/**
 * If the database is unavailable when an attempt reaches its commit, the attempt waits for the database until
 * `shutdown` aborts.
 */
export function createJobQueue(context: QueueContext, rules: ClaimRules, shutdown: AbortSignal): JobQueue {
  const roundRobin = new RoundRobin();
  const retryingContext = { ...context, database: withRetry(context.database, context.clock, shutdown) };
  /** Whether the last claim left a slot empty, possibly because a site was at its limit. */
  let waitsForSite = false;

  /** Requests the next claim now, so that it shares a database commit with this write. */
  function thenClaim<T>(pendingWrite: Promise<T>, freesSlot = true): Promise<T> {
    if (freesSlot) context.changes.announceCapacityLocally();
    return pendingWrite;
  }
  return {
    async claim(claimant) {
      const claims = await claim(context, rules, claimant, roundRobin);
      ({ waitsForSite } = claims);
      return claims;
    },
    start: (job) => start(retryingContext, rules, job),
    renew: (tokens) => renew(context, tokens, rules.workerLeaseMs),
    reap: () => reap(context),
    earlierFetches: (jobs) => earlierFetches(context.database.read, jobs),
    isSuperseded: (job, path) => isSuperseded(context.database.read, job, path),
    saveCheckpoint: (job, checkpoint) => saveCheckpoint(context, job, checkpoint),
    beginMany: (commits) => thenClaim(beginMany(retryingContext, commits), waitsForSite),
    withdrawCommit: (job) => withdrawCommit(retryingContext, job),
    finishMany: (outcomes) => thenClaim(finishMany(context, outcomes)),
    leave: () => context.changes.announceCapacity(),
  };
}
