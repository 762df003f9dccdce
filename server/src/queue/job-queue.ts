import { withRetry } from '../db/database.ts';
import { afterMicrotasks, type BatchWork, batchCalls } from '../lib/batch-calls.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import type { Commit, Job, JobQueue, Outcome } from '../model/job.ts';
import { type ClaimRules, claim, RoundRobin } from './claim.ts';
import { beginCommits, withdrawCommit } from './commits.ts';
import { earlierFetches } from './earlier-fetch.ts';
import { reap, renew } from './leases.ts';
import { recordOutcomes, saveCheckpoint } from './outcomes.ts';
import { isSuperseded } from './superseded.ts';
import type { QueueContext } from './transaction.ts';

const MAX_BATCH_SIZE = 64;

/** If a batch fails, each item is retried separately, so that one bad item does not fail the others. */
function batchCallsWithFallback<Item, Result>(work: BatchWork<Item, Result>): (item: Item) => Promise<Result> {
  const callBatched = batchCalls(MAX_BATCH_SIZE, work);
  return (item) =>
    callBatched(item).catch(async (error: unknown) => {
      if (error instanceof DatabaseUnavailableError) throw error;
      return (await work(() => [item]))[0] as Result;
    });
}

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
  const begin = batchCallsWithFallback((take: () => [Job, Commit][]) =>
    thenClaim(beginCommits(retryingContext, take), waitsForSite),
  );
  const record = batchCallsWithFallback((take: () => [Job, Outcome][]) => thenClaim(recordOutcomes(context, take)));
  return {
    async claim(isOurs) {
      const claims = await claim(context, rules, { roundRobin, isOurs });
      ({ waitsForSite } = claims);
      return claims;
    },
    renew: (tokens) => renew(context, tokens, rules.workerLeaseMs),
    reap: () => reap(context),
    earlierFetch: batchCalls(MAX_BATCH_SIZE, (take) =>
      afterMicrotasks().then(() => earlierFetches(context.database.read, take())),
    ),
    isSuperseded: (job, path) => isSuperseded(context.database.read, job, path),
    saveCheckpoint: (job, checkpoint) => saveCheckpoint(context, job, checkpoint),
    beginCommit: (...call) => begin(call),
    withdrawCommit: (job) => withdrawCommit(retryingContext, job),
    recordOutcome: (...call) => record(call),
    leave: () => context.changes.announceCapacity(),
  };
}
