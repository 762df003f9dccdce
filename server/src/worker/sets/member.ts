import type { Commit, Job, Outcome, Progress, StopRequest } from '../../model/job.ts';
import type { BeginCommitResult } from '../../model/job-queue.ts';
import type { Source } from '../../model/source.ts';
import { Attempt } from '../attempt.ts';
import type { SetAccess, WorkerDependencies } from '../step.ts';

export interface CommitRequest {
  commit: Commit;
  resolve(result: BeginCommitResult): void;
  reject(error: unknown): void;
}

/** An attempt either waits for its commit to be recorded, or has ended. */
export type AttemptResult = { request: CommitRequest; outcome?: never } | { outcome: Outcome; request?: never };

/** The outcome that returns a reserved job to the queue. */
export const RETURNED: Outcome = {
  kind: 'interrupted',
  partial: { checkpoint: null, commit: null, file: null, receivedBytes: 0, speeds: null },
};

/** One job of a set, from its claim or reservation until its outcome is recorded. */
export class Member {
  readonly job: Job;
  /** True while the job is shown as waiting. */
  isReserved: boolean;
  isStopped = false;
  /** Set on a set's first member, whose row holds the slot, when the set no longer uses its site. */
  hasReleasedSite = false;
  readonly started: Promise<void>;
  markStarted!: () => void;
  readonly recorded: Promise<void>;
  markRecorded!: () => void;
  /** Called when the member is asked to stop. */
  onStop: (() => void) | undefined;
  #attempt: Attempt | undefined;
  /** An attempt has one result at a time. It is kept here until the set asks for it. */
  #result: AttemptResult | undefined;
  #takeResult: ((result: AttemptResult) => void) | undefined;

  constructor(job: Job, isReserved: boolean, onRecorded: () => void) {
    this.job = job;
    this.isReserved = isReserved;
    this.started = new Promise((resolve) => {
      this.markStarted = resolve;
    });
    if (!isReserved) this.markStarted();
    this.recorded = new Promise((resolve) => {
      this.markRecorded = () => {
        onRecorded();
        resolve();
      };
    });
  }

  get hasRun(): boolean {
    return this.#attempt !== undefined;
  }

  /** Whether the attempt has started, has not been stopped, and has not given up. */
  get isUnderWay(): boolean {
    return this.hasRun && !this.isStopped && this.#result?.outcome !== RETURNED;
  }

  progress(): Progress | null {
    return this.#attempt?.progress() ?? null;
  }

  /** Starts the attempt. `onEnd` may replace the attempt's outcome. */
  run(
    deps: WorkerDependencies,
    set: Omit<SetAccess, 'beginCommit' | 'started' | 'isReserved'>,
    onEnd: (outcome: Outcome) => Outcome,
    upload?: Source,
  ): void {
    const beginCommit = (commit: Commit): Promise<BeginCommitResult> =>
      new Promise((resolve, reject) => this.#post({ request: { commit, resolve, reject } }));
    this.#attempt = new Attempt(
      { ...deps, set: { ...set, beginCommit, started: this.started, isReserved: () => this.isReserved } },
      this.job,
      upload,
    );
    if (this.isStopped) this.#attempt.stop('keep');
    void this.#attempt.run().then((outcome) => this.#post({ outcome: onEnd(outcome) }));
  }

  /** A reserved download never keeps its bytes, because its row does not record them. */
  stop(bytes: StopRequest): void {
    this.isStopped = true;
    this.#attempt?.stop(this.isReserved && this.job.step === 'fetch' ? 'discard' : bytes);
    this.onStop?.();
  }

  /** Resolves when the attempt waits for its commit to be recorded, or has ended. */
  nextResult(): Promise<AttemptResult> | AttemptResult {
    const result = this.#attempt ? this.#result : { outcome: RETURNED };
    this.#result = undefined;
    return (
      result ??
      new Promise((resolve) => {
        this.#takeResult = resolve;
      })
    );
  }

  #post(result: AttemptResult): void {
    if (this.#takeResult) this.#takeResult(result);
    else this.#result = result;
    this.#takeResult = undefined;
  }
}
