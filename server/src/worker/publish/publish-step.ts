import type { Commit, Job, Outcome, PartialResult } from '../../model/job.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { Committer } from '../committer.ts';
import type { AttemptDependencies, Step } from '../step.ts';

/** Finishes a commit in a home that was interrupted. Without an interruption, the fetch step publishes the file. */
export function publishStep(deps: AttemptDependencies, job: Job): Step {
  const committer = new Committer(deps, job, deps.homeStoreFor(job));
  // Recovery gives the file this claim's name. The file may have changed meanwhile, so it is hashed again.
  const copy = { ...(job.commit as Commit), stagedBefore: [], stamp: undefined };
  const { speeds } = job;
  return {
    progress: () => null,
    async run(signal): Promise<Outcome> {
      try {
        return { kind: 'done', ...(await committer.save(copy, signal)), speeds };
      } catch (error) {
        // Without the commit, a retry downloads the file again.
        if (error instanceof TransferError && error.code === 'outcome_unknown') committer.commit = null;
        throw error;
      }
    },
    async partialResult(): Promise<PartialResult> {
      return { commit: committer.commit, checkpoint: null, file: null, speeds, receivedBytes: 0 };
    },
    async close(isDone): Promise<void> {
      if (isDone) await deps.staging.discard(copy.staged);
    },
  };
}
