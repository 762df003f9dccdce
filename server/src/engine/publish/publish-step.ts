import { posix } from 'node:path';
import type { Destination } from '../../core/destination.ts';
import { numbered } from '../../core/file-name.ts';
import { type Commit, inFolder, type Job, type Outcome, type PartialResult } from '../../core/job.ts';
import { stagedCopyLost } from '../../core/storage-error.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { sleep } from '../../lib/clock.ts';
import { replacing } from '../replacing.ts';
import { type EngineDependencies, STOPPED, type Step } from '../step.ts';

/** While another transfer is about to publish the same path, what it leaves there is waited for. */
const SPOKEN_FOR_MS = 50;
const MAX_TRIES = 100;

type Published = Pick<Extract<Outcome, { kind: 'done' }>, 'commit' | 'delivery'>;

export function nameTaken(path: string): TransferError {
  const message = `"${path}" is in your files already, with other content. It was left as it is.`;
  return new TransferError('permanent', 'name_taken', message);
}

/** Gives a verified staged file its name in a home. Run as a step of its own, it finishes what a crash interrupted. */
export class PublishStep implements Step {
  /** Set once the queue has recorded it. From then on the file may be visible. */
  commit: Commit | null;
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  #tries = 0;

  constructor(engine: EngineDependencies, job: Job) {
    this.#engine = engine;
    this.#job = job;
    this.commit = job.commit;
  }

  progress(): null {
    return null;
  }

  async run(): Promise<Outcome> {
    return { kind: 'done', ...(await this.#recover(this.#job.commit as Commit)), speeds: this.#job.speeds };
  }

  async partialResult(): Promise<PartialResult> {
    return { commit: this.commit, checkpoint: null, file: null, speeds: this.#job.speeds, reached: 0 };
  }

  async close(isDone: boolean): Promise<void> {
    if (isDone && this.commit) await this.#engine.staging.discard(this.commit.staged);
  }

  async publish(staged: Commit): Promise<Published> {
    const destination = this.#engine.destinationFor(this.#job);
    const { ifExists, isRepeatable } = this.#job;
    const { wanted } = staged;
    for (let number = 0; ; ) {
      const path = posix.join(posix.dirname(wanted), numbered(posix.basename(wanted), number));
      const there = await destination.look(path);
      const commit = { ...staged, path, replacedBytes: there?.size ?? undefined };
      const mayBeTheSame = there?.size === commit.size && (isRepeatable || ifExists !== 'keep_both');
      const stamp = mayBeTheSame && (await destination.find({ ...commit, stamp: undefined }));
      if (stamp) return { commit: { ...commit, stamp }, delivery: 'already_there' };
      if (there && ifExists === 'keep_both') number += 1;
      else if (there && (ifExists === 'fail' || there.size === null)) throw nameTaken(commit.path);
      else {
        const result = await this.#tryAt(destination, commit, there !== null);
        if (result === 'published') return { commit, delivery: null };
        if (result !== 'taken') return this.publish(inFolder(staged, result.movedTo));
        if (ifExists === 'keep_both') number += 1;
        else await sleep(this.#engine.clock, SPOKEN_FOR_MS);
      }
      if (number === 0 && ++this.#tries > MAX_TRIES) throw nameTaken(commit.path);
    }
  }

  /** `taken` if another file has taken the path, or is about to. */
  async #tryAt(
    destination: Destination,
    commit: Commit,
    replace: boolean,
  ): Promise<'published' | 'taken' | { movedTo: string }> {
    const committing = await this.#engine.queue.beginCommit(this.#job, commit);
    if (committing === 'refused') throw STOPPED;
    if (committing !== 'begun') return committing;
    this.commit = commit;
    const write = (): ReturnType<Destination['publish']> => destination.publish(commit, replace);
    const result = await (replace ? replacing(this.#engine, this.#job, commit.path, write) : write());
    return result === 'lost' ? this.#giveUp(commit) : result;
  }

  async #giveUp({ staged }: Commit): Promise<never> {
    await this.#engine.queue.withdrawCommit(this.#job);
    this.commit = null;
    await this.#engine.staging.discard(staged);
    throw stagedCopyLost();
  }

  async #recover(interrupted: Commit): Promise<Published> {
    const state = await this.#engine.destinationFor(this.#job).takeOver(interrupted);
    const commit = { ...interrupted, stagedBefore: [], stamp: undefined };
    this.commit = commit;
    if (state === 'published') return { commit, delivery: null };
    if (state === 'staged') return this.publish(commit);
    this.commit = null;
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
