import { type CancelTimer, SECOND } from '../lib/clock.ts';
import { createLeaseLoop, Loop } from '../lib/loop.ts';
import type { Job, Progress, StopRequest } from '../model/job.ts';
import type { Claimant, ClaimedSet } from '../model/job-queue.ts';
import type { Source } from '../model/source.ts';
import { runDeliverySet } from './sets/delivery-set.ts';
import { DownloadSet, type SetDependencies } from './sets/download-set.ts';
import { Member } from './sets/member.ts';
import { Pace } from './sets/pace.ts';
import { Recorder } from './sets/recorder.ts';
import type { WorkerDependencies } from './step.ts';

/** Changes to the queue wake the worker. It also claims at this interval, in case a notification was lost. */
const CLAIM_INTERVAL_MS = 5 * SECOND;

/** Claims sets of jobs, runs them, and renews their worker leases. */
export class Worker {
  readonly #deps: WorkerDependencies;
  /** Keyed by claim token. */
  readonly #running = new Map<string, Member>();
  readonly #sets: SetDependencies;
  readonly #claimant: Claimant;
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
    const pace = new Pace(clock, deps.hasSpeedLimit);
    this.#sets = { deps, pace, recorder: new Recorder(deps, () => this.#stopping), wake: () => this.wake() };
    this.#claimant = {
      isOurs: (token) => this.#running.has(token),
      hasReleasedSite: (token) => this.#running.get(token)?.hasReleasedSite ?? false,
      setSizeFor: (lane, isKnownSmall) => pace.setSizeFor(lane, isKnownSmall),
      isPaused: this.isSitePaused,
    };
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
    return this.#runSet({ jobs: [job], lane: null, isInGroup: false }, upload);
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
    for (const [token, member] of this.#running) {
      const progress = member.isReserved ? null : member.progress();
      if (progress) all.set(token, progress);
    }
    return all;
  }

  progress(token: string): Progress | null {
    return this.#running.get(token)?.progress() ?? null;
  }

  readonly isSitePaused = (ownerId: string, lane: string): boolean => this.#sets.pace.isPaused(ownerId, lane);

  /** Stops the attempt with this claim token if it runs on this node, and resolves once its outcome is recorded. */
  async interrupt(token: string, bytes: StopRequest): Promise<void> {
    // The claim may already be in the database although its attempt has not started yet.
    if (!this.#running.has(token)) await this.#lastClaim;
    const member = this.#running.get(token);
    member?.stop(bytes);
    await member?.recorded;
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
    // A pause that ends during the claim must still wake the worker.
    const pauseEnds = this.#sets.pace.pauseEnds();
    const { sets, nextDueAt } = await queue.claim(this.#claimant);
    for (const set of sets) void this.#runSet(set);
    this.#cancelDueTimer?.();
    const wakeAt = Math.min(nextDueAt ?? Number.POSITIVE_INFINITY, ...pauseEnds, ...this.#sets.pace.pauseEnds());
    if (Number.isFinite(wakeAt)) this.#cancelDueTimer = clock.after(wakeAt - clock.now() + 1, () => this.wake());
  }

  #runSet(set: ClaimedSet, upload?: Source): Promise<void> {
    const members = set.jobs.map((job, index) => new Member(job, index > 0, () => this.#running.delete(job.token)));
    for (const member of members) {
      this.#running.set(member.job.token, member);
      // An upload can arrive during shutdown, while the last jobs are being returned to the queue.
      if (this.#stopping) member.stop('keep');
    }
    return set.lane !== null && set.jobs[1]?.step === 'deliver'
      ? runDeliverySet(this.#sets, members, set.lane)
      : new DownloadSet(this.#sets, members, set).run(upload);
  }

  async #renew(mayTakeOver: boolean): Promise<number | undefined> {
    const { queue } = this.#deps;
    const tokens = [...this.#running.keys()];
    for (const [token, bytes] of await queue.renew(tokens)) this.#running.get(token)?.stop(bytes);
    return mayTakeOver ? queue.reap() : undefined;
  }
}
