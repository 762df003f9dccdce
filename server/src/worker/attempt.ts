import { DatabaseUnavailableError } from '../lib/loop.ts';
import {
  type Job,
  type Outcome,
  type PartialResult,
  type Progress,
  type StopRequest,
  sourceConnectionOf,
} from '../model/job.ts';
import type { Source } from '../model/source.ts';
import { isStagedCopyLost } from '../model/storage-error.ts';
import { INTERNAL_ERROR, TransferError } from '../model/transfer-error.ts';
import { DeliverStep } from './deliver/deliver-step.ts';
import { SourcesStep } from './fetch/sources-step.ts';
import { publishStep } from './publish/publish-step.ts';
import { outcomeForFailure, outcomeForMissingFile } from './retry-policy.ts';
import { type AttemptDependencies, INVALID_BYTES_CODES, STOPPED, type Step } from './step.ts';

function stepFor(deps: AttemptDependencies, job: Job, upload: Source | undefined): Step {
  switch (job.step) {
    case 'fetch':
      return new SourcesStep(deps, job, upload);
    case 'publish':
      return publishStep(deps, job);
    case 'deliver':
      return new DeliverStep(deps, job);
  }
}

function uploadLostError(): TransferError {
  return new TransferError(
    'permanent',
    'staged_copy_lost',
    "Another program changed or removed the only copy of this upload in the server's staging folder. Upload the file again.",
  );
}

/** One attempt at a job. It converts every result and every error into an outcome. */
export class Attempt {
  readonly #deps: AttemptDependencies;
  readonly #job: Job;
  readonly #step: Step;
  readonly #stop = new AbortController();
  #discardsBytes = false;

  /** `upload` is the source for a job whose bytes arrive in the body of its request. */
  constructor(deps: AttemptDependencies, job: Job, upload?: Source) {
    this.#deps = deps;
    this.#job = job;
    this.#step = stepFor(deps, job, upload);
  }

  progress(): Progress | null {
    return this.#step.progress();
  }

  stop(bytes: StopRequest): void {
    this.#discardsBytes ||= bytes === 'discard';
    this.#stop.abort(STOPPED);
  }

  /** Never rejects. */
  async run(): Promise<Outcome> {
    const outcome = await this.#deps
      .checkPermitted(this.#job)
      .then(() => this.#step.run(this.#stop.signal))
      // A small file is staged from memory, which no abort interrupts.
      .then((result) => (result.kind === 'staged' && this.#discardsBytes ? Promise.reject(STOPPED) : result))
      .catch((thrown: unknown) => this.#outcomeForError(thrown));
    await this.#step.close(outcome.kind === 'done').catch((error: unknown) => this.#logCleanupError(error));
    return outcome;
  }

  async #outcomeForError(thrown: unknown): Promise<Outcome> {
    // A database outage is not the transfer's failure. The transfer is returned to the queue and does not use up an
    // attempt.
    const wasStopped = this.#stop.signal.aborted || thrown === STOPPED || thrown instanceof DatabaseUnavailableError;
    // Aborting also closes anything that the failed step had open.
    this.#stop.abort(STOPPED);
    if (wasStopped) return { kind: 'interrupted', partial: await this.#partialResult(!this.#discardsBytes) };

    const error = this.#classify(thrown);
    // A file of unknown size that exceeds the quota has used all of the remaining space. Its bytes are discarded to
    // free that space.
    const hasFilledQuota = error.code === 'quota_exceeded' && this.progress()?.totalBytes === null;
    // Discard the bytes, or each run of a group would keep another copy of every changed file.
    const { isRepeatable, source, step } = this.#job;
    const wouldPileUp = error.code === 'name_taken' && isRepeatable && source.kind === 'link' && step === 'fetch';
    const partial = await this.#partialResult(
      !INVALID_BYTES_CODES.includes(error.code) && !hasFilledQuota && !wouldPileUp,
    );
    const completeCopy = partial.checkpoint?.copy ?? partial.commit;
    if (error.code === 'disk_full' && completeCopy)
      await this.#deps.freeSpaceFor(this.#job, completeCopy.size).catch((err: unknown) => this.#logCleanupError(err));
    const usesConnection = this.#job.step === 'deliver' || sourceConnectionOf(this.#job.source) !== null;
    const delays = usesConnection ? this.#deps.deliveryRetryDelaysMs : this.#deps.retryDelaysMs;
    return (
      outcomeForMissingFile(this.#job, error, partial, this.#deps.clock.now()) ??
      outcomeForFailure(this.#job, error, partial, delays, Math.random())
    );
  }

  #partialResult(keepBytes: boolean): Promise<PartialResult> {
    return this.#step.partialResult(keepBytes).catch((error: unknown) => {
      this.#logCleanupError(error);
      return { checkpoint: null, commit: this.#job.commit, file: null, receivedBytes: 0, speeds: null };
    });
  }

  /**
   * A cleanup error is only logged, because it must not change the outcome. The staging sweep removes whatever is left
   * behind.
   */
  #logCleanupError(err: unknown): void {
    if (!(err instanceof DatabaseUnavailableError))
      this.#deps.log.error({ err, transfer: this.#job.id }, 'cleanup failed');
  }

  #classify(thrown: unknown): TransferError {
    const isAcceptedUpload = this.#job.source.kind === 'upload' && this.#job.step !== 'fetch';
    if (isStagedCopyLost(thrown) && isAcceptedUpload) return uploadLostError();
    if (thrown instanceof TransferError) return thrown;
    this.#deps.log.error({ err: thrown, transfer: this.#job.id }, 'attempt failed unexpectedly');
    return new TransferError('transient', 'internal', INTERNAL_ERROR);
  }
}
