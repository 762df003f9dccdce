import { sleep } from '../lib/clock.ts';
import { type Commit, type Job, withFolder } from '../model/job.ts';
import type { BeginCommitResult } from '../model/job-queue.ts';
import { stagedCopyLost } from '../model/storage-error.ts';
import { deliveryUnknown, nameTaken, type PublishResult, type Store } from '../model/store.ts';
import { NothingWrittenError, TransferError } from '../model/transfer-error.ts';
import { type AttemptDependencies, STOPPED } from './step.ts';

/** How often a path is tried while another transfer has reserved it with a commit. */
const RESERVED_RETRY_MS = { home: 50, delivery: 200 };
const MAX_RESERVED_TRIES = 100;

/**
 * Uses the code `name_taken`, so that the page offers "Keep both", and "Replace" to users who may replace the file.
 */
function notReplaced(path: string, reason: string): NothingWrittenError {
  return new NothingWrittenError(new TransferError('permanent', 'name_taken', `"${path}" already exists. ${reason}`));
}

/**
 * Saves a verified staged file exactly once, in any store: it chooses a path, stages the file, records the commit, and
 * publishes the file. The worker then records `done`. After a crash, the next claim recovers the recorded commit.
 */
export class Committer {
  /** Set once the queue has recorded it. From then on the file may be visible. */
  commit: Commit | null;
  readonly #deps: AttemptDependencies;
  readonly #job: Job;
  readonly #store: Store;

  constructor(deps: AttemptDependencies, job: Job, store: Store) {
    this.#deps = deps;
    this.#job = job;
    this.#store = store;
    this.commit = job.commit;
  }

  /** `delivery` is `already_there` if the same file was found, so that nothing was written. */
  async save(copy: Commit, signal: AbortSignal): Promise<{ commit: Commit; delivery: 'already_there' | null }> {
    const { commit: interrupted, ifExists, isRepeatable } = this.#job;
    if (interrupted && (await this.#recover(interrupted)))
      return { commit: { ...copy, path: interrupted.path }, delivery: null };

    // A server may refuse a path as taken although it does not show the file there.
    let refusedPath: string | undefined;
    for (let number = 0, tries = 0; ; ) {
      const inspection = await this.#store.inspect(copy, number);
      const { found } = inspection;
      const { path } = inspection.commit;
      if (found === 'same') return { commit: inspection.commit, delivery: 'already_there' };
      if (found === 'collected') {
        // Record a commit, so that neither a retry nor the same business key sends a second copy without confirmation.
        await this.#record(inspection.commit, signal);
        throw deliveryUnknown(
          `An identical file already existed as "${path}", but it disappeared while Towline was comparing it.`,
        );
      }
      const isTaken = (found !== 'free' && found !== 'hidden') || path === refusedPath;
      if (isTaken && ifExists === 'keep_both') {
        number += 1;
        continue;
      }
      if (isTaken && (ifExists === 'fail' || found === 'not_a_file')) throw nameTaken(path, found);

      const commit = await this.#store.stage(inspection);
      const recording = await this.#record(commit, signal);
      if (recording === 'begun') {
        if (await this.#publish(commit, isTaken || found === 'hidden')) return { commit, delivery: null };
        refusedPath = path;
        continue;
      }
      if (typeof recording === 'object') {
        [copy, number] = [withFolder(copy, recording.movedTo), 0];
        continue;
      }
      // A repeatable job waits for an identical file to be published, and then finds that file at the path.
      const waits = ifExists !== 'keep_both' || (recording === 'taken_by_same' && isRepeatable);
      if (waits && ++tries <= MAX_RESERVED_TRIES) await sleep(this.#deps.clock, RESERVED_RETRY_MS.home);
      else if (ifExists === 'keep_both') number += 1;
      else throw nameTaken(path, 'other');
    }
  }

  /** Resolves to whether the interrupted commit's file is published now. */
  async #recover(commit: Commit): Promise<boolean> {
    const recovery = await this.#store.recover(commit);
    if (typeof recovery === 'object') return this.#publish(commit, recovery.isPathTaken);
    if (recovery === 'unpublished') await this.#withdrawDelivery();
    return recovery === 'published';
  }

  /** A delivery waits here for a reserved path, because choosing a path again would repeat its upload. */
  async #record(commit: Commit, signal: AbortSignal): Promise<Exclude<BeginCommitResult, 'refused'>> {
    for (;;) {
      const result = await this.#deps.set.beginCommit(commit);
      if (result === 'refused') throw STOPPED;
      if (result === 'begun') this.commit = commit;
      if (result !== 'taken' || this.#job.step !== 'deliver') return result;
      await sleep(this.#deps.clock, RESERVED_RETRY_MS.delivery, signal);
      signal.throwIfAborted();
    }
  }

  /** Resolves to false if another file has taken the path. Only a path that may hold a file is ever replaced. */
  async #publish(commit: Commit, mayHoldFile: boolean): Promise<boolean> {
    let result: PublishResult;
    try {
      result = await (mayHoldFile && this.#job.ifExists === 'replace'
        ? this.#replace(commit)
        : this.#store.publish(commit, false));
    } catch (error) {
      if (error instanceof NothingWrittenError) await this.#withdrawDelivery();
      throw error;
    }
    if (result === 'lost') {
      await this.#withdraw();
      await this.#deps.staging.discard(commit.staged);
      throw stagedCopyLost();
    }
    if (result === 'taken') await this.#withdrawDelivery();
    return result === 'published';
  }

  /** Publishes through `removeFile`, which checks the right to replace and keeps a local file in the trash. */
  async #replace(commit: Commit): Promise<PublishResult> {
    const [job, { removeFile, queue }, { path }] = [this.#job, this.#deps, commit];
    const { replacedBy } = job.options;
    let result: PublishResult | undefined;
    await removeFile({
      userId: replacedBy ?? job.senderId,
      location: job.destination,
      path,
      reason: 'replaced',
      // Skip the check for a newer file in two cases. A user who pressed "Replace" has chosen to replace the current
      // file. An upload may be scheduled for delivery at a set time.
      isIntended: async () =>
        Boolean(replacedBy) || job.source.kind === 'upload' || !(await queue.isSuperseded(job, path)),
      perform: async () => {
        result = await this.#store.publish(commit, true);
        return result === 'published';
      },
    }).catch((error: unknown) => {
      throw error instanceof TransferError && error.code === 'not_permitted' ? notReplaced(path, error.message) : error;
    });
    if (!result) throw notReplaced(path, 'It was saved by a later transfer or run, so it may be newer.');
    return result;
  }

  /** In a home, an unpublished commit stays, because it is the row's only reference to the staged file. */
  async #withdrawDelivery(): Promise<void> {
    if (this.#job.step === 'deliver') await this.#withdraw();
  }

  async #withdraw(): Promise<void> {
    this.commit = null;
    await this.#deps.queue.withdrawCommit(this.#job);
  }
}
