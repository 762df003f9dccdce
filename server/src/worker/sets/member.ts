import type { BeginCommitResult, Commit, Job, Outcome, Progress, StopRequest } from '../../model/job.ts';
import type { Source } from '../../model/source.ts';
import { Attempt } from '../attempt.ts';
import type { SetAccess, WorkerDependencies } from '../step.ts';

export interface CommitRequest {
  commit: Commit;
  resolve(result: BeginCommitResult): void;
  reject(error: unknown): void;
}

/** What an attempt needs from the queue next. */
export type Need = { request: CommitRequest; outcome?: never } | { outcome: Outcome; request?: never };

/** The outcome that returns a reserved job to the queue. */
export const RETURNED: Outcome = {
  kind: 'interrupted',
  partial: { checkpoint: null, commit: null, file: null, receivedBytes: 0, speeds: null },
};

/** One job of a set, from its claim or reservation until its outcome is recorded. */
export class Member {
  readonly job: Job;
  /** True while the job is shown as queued. */
  isReserved: boolean;
  isStopped = false;
  /** Set on the first member when its set no longer uses the site. */
  hasFetched = false;
  readonly recorded: Promise<void>;
  markRecorded!: () => void;
  /** Called when the member is asked to stop. */
  onStop: (() => void) | undefined;
  #attempt: Attempt | undefined;
  /** An attempt has one need at a time. It is kept here until the set asks for it. */
  #need: Need | undefined;
  #takeNeed: ((need: Need) => void) | undefined;

  constructor(job: Job, isReserved: boolean, onRecorded: () => void) {
    this.job = job;
    this.isReserved = isReserved;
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
  get isRunning(): boolean {
    return this.hasRun && !this.isStopped && this.#need?.outcome !== RETURNED;
  }

  progress(): Progress | null {
    return this.#attempt?.progress() ?? null;
  }

  /** Starts the attempt. `onEnd` may replace the attempt's outcome. */
  run(
    deps: WorkerDependencies,
    set: Omit<SetAccess, 'beginCommit'>,
    onEnd: (outcome: Outcome) => Outcome,
    upload?: Source,
  ): void {
    const beginCommit = (commit: Commit): Promise<BeginCommitResult> =>
      new Promise((resolve, reject) => this.#post({ request: { commit, resolve, reject } }));
    this.#attempt = new Attempt({ ...deps, set: { ...set, beginCommit } }, this.job, upload);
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
  nextNeed(): Promise<Need> | Need {
    const need = this.#attempt ? this.#need : { outcome: RETURNED };
    this.#need = undefined;
    return (
      need ??
      new Promise((resolve) => {
        this.#takeNeed = resolve;
      })
    );
  }

  #post(need: Need): void {
    if (this.#takeNeed) this.#takeNeed(need);
    else this.#need = need;
    this.#takeNeed = undefined;
  }
}
