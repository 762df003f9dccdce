import type { Allowance } from '../core/allowance.ts';
import type { Commit } from '../core/destination.ts';
import type { Job, Outcome, Progress, Remains } from '../core/job.ts';
import type { Source } from '../core/source.ts';
import { stagedCopyLost } from '../core/storage-error.ts';
import { TransferError } from '../core/transfer-error.ts';
import type { EngineDependencies } from './dependencies.ts';
import { Fetch } from './fetch.ts';
import { STOPPED, type Step } from './step.ts';

/**
 * Fetches and verifies a file, and publishes it in the user's files. One that is bound for a connection goes back
 * to the queue as a staged copy, so that fetching never waits for a partner.
 */
export class Intake implements Step {
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  readonly #fetch: Fetch;
  readonly #allowance: Allowance;
  /** Set once the queue has recorded it. From then on the file may be visible. */
  #commit: Commit | null;

  constructor(engine: EngineDependencies, job: Job, upload: Source | undefined) {
    this.#engine = engine;
    this.#job = job;
    this.#fetch = new Fetch(engine, job, upload);
    this.#allowance = engine.allowanceFor(job);
    this.#commit = job.commit;
  }

  progress(): Progress | null {
    return this.#fetch.progress();
  }

  async run(signal: AbortSignal): Promise<Outcome> {
    const copy = this.#commit ?? (await this.#fetch.run(this.#allowance, signal));
    if (this.#job.destinationId) {
      const remains = await this.remains(true);
      return {
        kind: 'staged',
        remains: { ...remains, checkpoint: remains.checkpoint && { ...remains.checkpoint, sealed: copy } },
      };
    }
    this.#commit = await (this.#commit ? this.#recover(copy) : this.#publish(copy));
    return { kind: 'done', commit: this.#commit, delivery: null, speeds: this.#fetch.speeds() };
  }

  async remains(keepBytes: boolean): Promise<Remains> {
    const [commit, fetch] = [this.#commit, this.#fetch];
    const checkpoint = !commit && keepBytes ? await fetch.keep() : null;
    if (!commit && !keepBytes) await fetch.discard();
    return { commit, checkpoint, file: fetch.file, speeds: fetch.speeds(), reached: fetch.progress()?.bytes ?? 0 };
  }

  async close(isDone: boolean): Promise<void> {
    this.#allowance.release();
    await this.#fetch.close();
    if (isDone && this.#commit) await this.#engine.staging.discard(this.#commit.staged);
  }

  async #publish(verified: Commit): Promise<Commit> {
    const destination = this.#engine.destinationFor(this.#job);
    for await (const path of destination.freePaths(verified.wanted)) {
      const commit = { ...verified, path };
      const committing = await this.#engine.queue.beginCommit(this.#job, commit);
      if (committing === 'refused') break;
      if (committing === 'taken') continue;
      this.#commit = commit;
      const result = await destination.publish(commit);
      if (result === 'published') return commit;
      if (result === 'lost') await this.#giveUp(commit);
    }
    throw STOPPED;
  }

  async #giveUp({ staged }: Commit): Promise<never> {
    await this.#engine.queue.withdrawCommit(this.#job);
    this.#commit = null;
    await this.#engine.staging.discard(staged);
    throw stagedCopyLost();
  }

  async #recover(interrupted: Commit): Promise<Commit> {
    const state = await this.#engine.destinationFor(this.#job).takeOver(interrupted);
    const commit = { ...interrupted, stagedBefore: [], stamp: undefined };
    this.#commit = commit;
    if (state === 'published') return commit;
    if (state === 'staged') return this.#publish(commit);
    this.#commit = null;
    const finding =
      state === 'changed'
        ? 'the file there has been changed since. Unless you did that, delete it and retry.'
        : 'the file is not there now. It may have been saved and then moved. Retry if you do not have it.';
    throw new TransferError(
      'permanent',
      'outcome_unknown',
      `Towline was interrupted while saving "${commit.path}", and ${finding}`,
    );
  }
}
