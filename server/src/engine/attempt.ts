import {
  type Halt,
  type Job,
  type Outcome,
  type PartialResult,
  type Progress,
  sourceConnectionOf,
} from '../core/job.ts';
import type { Source } from '../core/source.ts';
import { isStagedCopyLost } from '../core/storage-error.ts';
import { INTERNAL_ERROR, TransferError } from '../core/transfer-error.ts';
import { DatabaseUnavailable } from '../lib/loop.ts';
import { DeliverStep } from './deliver/deliver-step.ts';
import { SourcesStep } from './fetch/sources-step.ts';
import { publishStep } from './publish/publish-step.ts';
import { afterAbsence, afterFailure } from './retry-policy.ts';
import { type EngineDependencies, SPOILS_BYTES, STOPPED, type Step } from './step.ts';

function stepFor(engine: EngineDependencies, job: Job, upload: Source | undefined): Step {
  switch (job.step) {
    case 'fetch':
      return new SourcesStep(engine, job, upload);
    case 'publish':
      return publishStep(engine, job);
    case 'deliver':
      return new DeliverStep(engine, job);
  }
}

function uploadLost(): TransferError {
  return new TransferError(
    'permanent',
    'staged_copy_lost',
    "Something outside Towline changed or removed this upload's only copy, in the server's staging folder. Send it again.",
  );
}

/** One try at a job, which turns whatever happens into an outcome. */
export class Attempt {
  readonly #engine: EngineDependencies;
  readonly #job: Job;
  readonly #step: Step;
  readonly #stop = new AbortController();
  #bytesUnwanted = false;

  /** `upload` is the source of a job whose bytes come with its request. */
  constructor(engine: EngineDependencies, job: Job, upload?: Source) {
    this.#engine = engine;
    this.#job = job;
    this.#step = stepFor(engine, job, upload);
  }

  progress(): Progress | null {
    return this.#step.progress();
  }

  stop(bytes: Halt): void {
    this.#bytesUnwanted ||= bytes === 'discard';
    this.#stop.abort(STOPPED);
  }

  /** Never rejects. */
  async run(): Promise<Outcome> {
    const outcome = await this.#engine
      .checkPermitted(this.#job)
      .then(() => this.#step.run(this.#stop.signal))
      .catch((thrown: unknown) => this.#afterThrow(thrown));
    await this.#step.close(outcome.kind === 'done').catch((error: unknown) => this.#noteUntidy(error));
    return outcome;
  }

  async #afterThrow(thrown: unknown): Promise<Outcome> {
    // The database's outage is no failure of the transfer, so it is handed back and costs no attempt.
    const wasStopped = this.#stop.signal.aborted || thrown === STOPPED || thrown instanceof DatabaseUnavailable;
    // Also closes whatever the failed step had open.
    this.#stop.abort(STOPPED);
    if (wasStopped) return { kind: 'interrupted', partial: await this.#partialResult(!this.#bytesUnwanted) };

    const error = this.#classify(thrown);
    // A file of unknown size has then taken all the room that was left, which its bytes would go on holding.
    const hasFilledQuota = error.code === 'quota_exceeded' && this.progress()?.totalBytes === null;
    // Each run of a group would keep one more copy of every changed file.
    const { isRepeatable, source, step } = this.#job;
    const wouldPileUp = error.code === 'name_taken' && isRepeatable && source.kind === 'link' && step === 'fetch';
    const partial = await this.#partialResult(!SPOILS_BYTES.includes(error.code) && !hasFilledQuota && !wouldPileUp);
    const whole = partial.checkpoint?.copy ?? partial.commit;
    if (error.code === 'disk_full' && whole)
      await this.#engine.makeRoomFor(this.#job, whole.size).catch((err: unknown) => this.#noteUntidy(err));
    const withPartner = this.#job.step === 'deliver' || sourceConnectionOf(this.#job.source) !== null;
    const delays = withPartner ? this.#engine.deliveryRetryDelaysMs : this.#engine.retryDelaysMs;
    return (
      afterAbsence(this.#job, error, partial, this.#engine.clock.now()) ??
      afterFailure(this.#job, error, partial, delays, Math.random())
    );
  }

  #partialResult(keepBytes: boolean): Promise<PartialResult> {
    return this.#step.partialResult(keepBytes).catch((error: unknown) => {
      this.#noteUntidy(error);
      return { checkpoint: null, commit: this.#job.commit, file: null, reached: 0, speeds: null };
    });
  }

  /** Trouble while tidying up must not change the outcome. The sweep removes what it leaves. */
  #noteUntidy(err: unknown): void {
    if (!(err instanceof DatabaseUnavailable))
      this.#engine.log.error({ err, transfer: this.#job.id }, 'tidying up failed');
  }

  #classify(thrown: unknown): TransferError {
    const isAcceptedUpload = this.#job.source.kind === 'upload' && this.#job.step !== 'fetch';
    if (isStagedCopyLost(thrown) && isAcceptedUpload) return uploadLost();
    if (thrown instanceof TransferError) return thrown;
    this.#engine.log.error({ err: thrown, transfer: this.#job.id }, 'attempt failed unexpectedly');
    return new TransferError('transient', 'internal', INTERNAL_ERROR);
  }
}
