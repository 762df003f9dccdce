import type { Commit, Job, JobQueue, Outcome } from '../core/job.ts';
import { withRetry } from '../db/database.ts';
import { DatabaseUnavailable } from '../lib/loop.ts';
import { afterMicrotasks, inSets, type SetWork } from '../lib/sets.ts';
import { type ClaimRules, claim, Turns } from './claim.ts';
import { beginCommits, withdrawCommit } from './commits.ts';
import { earlierFetches } from './earlier-fetch.ts';
import { reap, renew } from './leases.ts';
import { isSuperseded } from './superseded.ts';
import type { QueueContext } from './transaction.ts';
import { recordOutcomes, saveCheckpoint } from './transitions.ts';

const MAX_IN_A_SET = 64;

/** If a set fails, each of its items is tried alone, so that one's fault is not the others'. */
function inSetsOrAlone<Item, Result>(work: SetWork<Item, Result>): (item: Item) => Promise<Result> {
  const inSet = inSets(MAX_IN_A_SET, work);
  return (item) =>
    inSet(item).catch(async (error: unknown) => {
      if (error instanceof DatabaseUnavailable) throw error;
      return (await work(() => [item]))[0] as Result;
    });
}

/** An attempt that comes to its commit while the database is away waits for it, until `closing` aborts. */
export function createJobQueue(context: QueueContext, rules: ClaimRules, closing: AbortSignal): JobQueue {
  const turns = new Turns();
  const waiting = { ...context, database: withRetry(context.database, context.clock, closing) };
  /** Whether the last claim left a slot empty for which a site may have had no room. */
  let waitsForSite = false;

  /** Asked for now, the next claim shares a commit with this write. */
  function thenClaim<T>(writing: Promise<T>, makesRoom = true): Promise<T> {
    if (makesRoom) context.changes.announceRoomHere();
    return writing;
  }
  const begin = inSetsOrAlone((take: () => [Job, Commit][]) => thenClaim(beginCommits(waiting, take), waitsForSite));
  const record = inSetsOrAlone((take: () => [Job, Outcome][]) => thenClaim(recordOutcomes(context, take)));
  return {
    async claim(isOurs) {
      const claims = await claim(context, rules, { turns, isOurs });
      ({ waitsForSite } = claims);
      return claims;
    },
    renew: (tokens) => renew(context, tokens, rules.workerLeaseMs),
    reap: () => reap(context),
    earlierFetch: inSets(MAX_IN_A_SET, (take) =>
      afterMicrotasks().then(() => earlierFetches(context.database.read, take())),
    ),
    isSuperseded: (job, path) => isSuperseded(context.database.read, job, path),
    saveCheckpoint: (job, checkpoint) => saveCheckpoint(context, job, checkpoint),
    beginCommit: (...call) => begin(call),
    withdrawCommit: (job) => withdrawCommit(waiting, job),
    recordOutcome: (...call) => record(call),
    leave: () => context.changes.announceRoom(),
  };
}
