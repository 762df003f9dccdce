// Records the commits and the outcomes of a set's members, with one transaction for all of them.

import { SECOND, sleep } from '../../lib/clock.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import type { Outcome } from '../../model/job.ts';
import type { WorkerDependencies } from '../step.ts';
import type { CommitRequest, Member } from './member.ts';

export type Ended = [Member, Outcome];

export class Recorder {
  readonly #deps: WorkerDependencies;
  readonly #isStopping: () => boolean;

  constructor(deps: WorkerDependencies, isStopping: () => boolean) {
    this.#deps = deps;
    this.#isStopping = isStopping;
  }

  /**
   * Takes the members to their ends in rounds. Usually the first round records every commit, and the second round every
   * outcome. A member whose path turns out to be taken needs further rounds. `finish` records the outcomes.
   */
  async settle(members: Member[], finish = (ended: Ended[]): Promise<void> => this.finish(ended)): Promise<void> {
    for (let active = members; active.length > 0; ) {
      const results = await Promise.all(active.map((member) => member.nextResult()));
      const [ended, requests] = [[] as Ended[], [] as [Member, CommitRequest][]];
      for (const [index, { outcome, request }] of results.entries())
        if (outcome) ended.push([active[index] as Member, outcome]);
        else requests.push([active[index] as Member, request]);
      await Promise.all([ended.length > 0 && finish(ended), requests.length > 0 && this.#begin(requests)]);
      active = requests.map(([member]) => member);
    }
  }

  /** Stops a reserved member without letting it commit. */
  async abandon(member: Member): Promise<void> {
    member.stop('keep');
    for (;;) {
      const { request, outcome } = await member.nextResult();
      if (outcome) return this.finish([[member, outcome]]);
      request.resolve('refused');
    }
  }

  /** Records a member as running, or stops it if it may not run. Resolves to whether it may. */
  async start(member: Member): Promise<boolean> {
    if (!member.isReserved) return true;
    member.isReserved = false;
    const isStarted = await this.#deps.queue.start(member.job).catch((err: unknown) => {
      this.#logError(err, [member], 'the start of a transfer could not be recorded');
      return false;
    });
    member.isReserved = !isStarted;
    if (isStarted) member.markStarted();
    else member.stop('keep');
    return isStarted;
  }

  /**
   * Retries until the database accepts the outcomes. On shutdown it gives up, and the next start recovers the jobs as
   * after a crash.
   */
  async finish(ended: Ended[]): Promise<void> {
    const { queue, staging, clock, log } = this.#deps;
    do {
      try {
        const heldClaims = await queue.finishMany(ended.map(([{ job }, outcome]) => [job, outcome]));
        const unneeded: string[] = [];
        for (const [index, [{ job, isReserved }, outcome]] of ended.entries()) {
          if (!heldClaims[index] && !isReserved)
            log.warn({ event: 'claim.lost', transfer: job.id }, 'this node no longer holds the lease for a transfer');
          // A delivery's staged copy is deleted only after the outcome is recorded. After an earlier crash it might
          // have to be sent again.
          if (heldClaims[index] && outcome.kind === 'done' && outcome.delivery && outcome.commit.staged)
            unneeded.push(outcome.commit.staged);
        }
        await Promise.allSettled(unneeded.map((name) => staging.discard(name)));
        break;
      } catch (err) {
        if (mayBeOneBadItem(err, ended)) return void (await Promise.all(ended.map((one) => this.finish([one]))));
        this.#logError(
          err,
          ended.map(([member]) => member),
          'the outcome of a transfer could not be recorded',
        );
        await sleep(clock, SECOND / 2);
      }
    } while (!this.#isStopping());
    for (const [member] of ended) member.markRecorded();
  }

  async #begin(requests: [Member, CommitRequest][]): Promise<void> {
    try {
      const results = await this.#deps.queue.beginMany(requests.map(([{ job }, { commit }]) => [job, commit]));
      for (const [index, [member, { resolve }]] of requests.entries()) {
        const result = results[index] ?? 'refused';
        if (result === 'begun') member.isReserved = false;
        if (result === 'refused' && member.isReserved) member.stop('keep');
        resolve(result);
      }
    } catch (error) {
      if (mayBeOneBadItem(error, requests)) await Promise.all(requests.map((one) => this.#begin([one])));
      else for (const [, { reject }] of requests) reject(error);
    }
  }

  #logError(err: unknown, members: Member[], message: string): void {
    if (!(err instanceof DatabaseUnavailableError))
      this.#deps.log.error({ err, transfer: members[0]?.job.id }, message);
  }
}

/** A failed write is repeated for each item separately, so that one bad item does not fail the others. */
function mayBeOneBadItem(error: unknown, items: unknown[]): boolean {
  return items.length > 1 && !(error instanceof DatabaseUnavailableError);
}
