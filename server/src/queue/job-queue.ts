import type { JobQueue } from '../core/job.ts';
import { patient } from '../db/patient.ts';
import { beginCommit, withdrawCommit } from './begin-commit.ts';
import { type ClaimRules, claim } from './claim.ts';
import type { QueueContext } from './context.ts';
import { reap } from './reap.ts';
import { renew } from './renew.ts';
import { saveCheckpoint } from './save-checkpoint.ts';
import { settle } from './settle.ts';
import { Turns } from './turns.ts';

/** An attempt that comes to its commit while the database is away waits for it, until `closing` aborts. */
export function createJobQueue(context: QueueContext, rules: ClaimRules, closing: AbortSignal): JobQueue {
  const turns = new Turns();
  const waiting = { ...context, database: patient(context.database, context.clock, closing) };
  return {
    claim: (isOurs) => claim(context, rules, { turns, isOurs }),
    renew: (tokens) => renew(context, tokens, rules.workerLeaseMs),
    reap: () => reap(context),
    saveCheckpoint: (job, checkpoint) => saveCheckpoint(context, job, checkpoint),
    beginCommit: (job, commit) => beginCommit(waiting, job, commit),
    withdrawCommit: (job) => withdrawCommit(waiting, job),
    settle: (job, outcome) => settle(context, job, outcome),
    leave: () => context.changes.announceRoom(),
  };
}
