import { type CancelTimer, SECOND, sleep } from '../lib/clock.ts';
import { createLeaseLoop, DatabaseUnavailableError, Loop } from '../lib/loop.ts';
import type { Job, Outcome, Progress, StopRequest } from '../model/job.ts';
import type { Source } from '../model/source.ts';
import { Attempt } from './attempt.ts';
import type { WorkerDependencies } from './step.ts';

/** Changes to the queue wake the worker. It also claims at this interval, in case a notification was lost. */
const CLAIM_INTERVAL_MS = 5 * SECOND;

interface RunningAttempt {
  attempt: Attempt;
  ended: Promise<void>;
}

/** Claims jobs, runs an attempt for each, and renews their worker leases. */
export class Worker {
  readonly #deps: WorkerDependencies;
  /** Keyed by claim token. */
  readonly #running = new Map<string, RunningAttempt>();
  readonly #claims: boolean;
  readonly #claimLoop: Loop;
  readonly #renewLoop: Loop;
  #lastClaim: Promise<unknown> = Promise.resolve();
  #cancelDueTimer: CancelTimer | undefined;
  #stopping = false;

  /** With `claims: false`, the worker runs only the jobs that are passed to `run`. */
  constructor(deps: WorkerDependencies, { claims }: { claims: boolean }) {
    const { clock, log } = deps;
    this.#claims = claims;
    this.#deps = deps;
    const claim = (): Promise<void> => {
      const round = this.#claim();
      this.#lastClaim = round.catch(() => {});
      return round;
    };
    this.#claimLoop = new Loop({ name: 'claim', everyMs: CLAIM_INTERVAL_MS, clock, log, round: claim });
    this.#renewLoop = createLeaseLoop({
      name: 'renew',
      leaseMs: deps.workerLeaseMs,
      clock,
      log,
      round: (mayTakeOver) => this.#renew(mayTakeOver),
    });
  }

  get lastRoundAt(): number | null {
    return this.#claimLoop.lastRoundAt;
  }

  start(): void {
    if (this.#claims) this.#claimLoop.start();
    this.#renewLoop.start();
  }

  /**
   * Runs a claimed job, and resolves once its outcome is recorded. `upload` is the job's source if its bytes arrive in
   * a request body.
   */
  run(job: Job, upload?: Source): Promise<void> {
    const attempt = new Attempt(this.#deps, job, upload);
    // An upload can arrive during shutdown, while the last jobs are being returned to the queue.
    if (this.#stopping) attempt.stop('keep');
    const ended = attempt.run().then((outcome) => this.#recordOutcome(job, outcome));
    this.#running.set(job.token, { attempt, ended });
    return ended;
  }

  /** Call this when a job may have become claimable. */
  wake(): void {
    this.#claimLoop.wake();
  }

  /** Call this when notifications from other nodes may have been missed. */
  catchUp(): void {
    this.#claimLoop.wake();
    this.#renewLoop.wake();
  }

  /** Returns the progress of all running attempts, by claim token. */
  allProgress(): Map<string, Progress> {
    const all = new Map<string, Progress>();
    for (const [token, { attempt }] of this.#running) {
      const progress = attempt.progress();
      if (progress) all.set(token, progress);
    }
    return all;
  }

  progress(token: string): Progress | null {
    return this.#running.get(token)?.attempt.progress() ?? null;
  }

  /** Stops the attempt with this claim token if it runs on this node, and resolves once its outcome is recorded. */
  async interrupt(token: string, bytes: StopRequest): Promise<void> {
    // The claim may already be in the database although its attempt has not started yet.
    if (!this.#running.has(token)) await this.#lastClaim;
    const running = this.#running.get(token);
    running?.attempt.stop(bytes);
    await running?.ended;
  }

  /** Stops all attempts and returns their jobs to the queue, keeping their bytes. */
  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#claimLoop.stop();
    this.#cancelDueTimer?.();
    await Promise.all([...this.#running.keys()].map((token) => this.interrupt(token, 'keep')));
    await this.#renewLoop.stop();
    await this.#deps.queue.leave();
  }

  async #claim(): Promise<void> {
    const { queue, clock } = this.#deps;
    const { jobs, nextDueAt } = await queue.claim((token) => this.#running.has(token));
    for (const job of jobs) void this.run(job);
    this.#cancelDueTimer?.();
    if (nextDueAt !== null) this.#cancelDueTimer = clock.after(nextDueAt - clock.now() + 1, () => this.wake());
  }

  /**
   * Retries until the database accepts the outcome. On shutdown it gives up, and the next start recovers the job as
   * after a crash.
   */
  async #recordOutcome(job: Job, outcome: Outcome): Promise<void> {
    const { queue, staging, clock, log } = this.#deps;
    do {
      try {
        const stillHeldClaim = await queue.recordOutcome(job, outcome);
        if (!stillHeldClaim)
          log.warn({ event: 'claim.lost', transfer: job.id }, 'a transfer had been taken back meanwhile');
        // A delivery's staged copy is deleted only after the outcome is recorded. After an earlier crash it might have
        // to be sent again.
        if (stillHeldClaim && outcome.kind === 'done' && outcome.delivery)
          await staging.discard(outcome.commit.staged).catch(() => {});
        break;
      } catch (err) {
        if (!(err instanceof DatabaseUnavailableError))
          log.error({ err, transfer: job.id }, 'an outcome could not be recorded');
        await sleep(clock, SECOND / 2);
      }
    } while (!this.#stopping);
    this.#running.delete(job.token);
  }

  async #renew(mayTakeOver: boolean): Promise<number | undefined> {
    const { queue } = this.#deps;
    const tokens = [...this.#running.keys()];
    for (const [token, bytes] of await queue.renew(tokens)) this.#running.get(token)?.attempt.stop(bytes);
    return mayTakeOver ? queue.reap() : undefined;
  }
}
