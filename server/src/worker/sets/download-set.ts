import { ConnectionSlot } from '../../model/connection-slot.ts';
import { type ClaimedSet, type EarlierFetch, MAX_SET_FILE_BYTES, type Outcome } from '../../model/job.ts';
import type { RemoteFile, Source } from '../../model/source.ts';
import type { WorkerDependencies } from '../step.ts';
import type { Member } from './member.ts';
import type { Pace } from './pace.ts';
import type { Recorder } from './recorder.ts';

/** After this time, a set returns the transfers that it has not started, and commits the files that have arrived. */
export const SET_DEADLINE_MS = 500;
/** A set starts no further download once it has this many bytes, which it holds in memory. */
const MAX_SET_BYTES = 4 * 1024 * 1024;
const OVERLOAD_STATUSES = [429, 503];

export interface SetDependencies {
  deps: WorkerDependencies;
  pace: Pace;
  recorder: Recorder;
  /** Requests a claim. */
  wake(): void;
}

/**
 * Runs the jobs of one slot in two phases. First it fetches files over one connection. Then it commits all fetched
 * files together. A download that outlasts the first phase is recorded as running, and continues by itself.
 */
export class DownloadSet {
  readonly #context: SetDependencies;
  readonly #members: Member[];
  readonly #lane: string | null;
  readonly #slot: ConnectionSlot | undefined;
  readonly #waiting: Member[];
  /** The members that use the connection now, with the time and the concurrency at their start. */
  readonly #fetching = new Map<Member, { startedAt: number; concurrency: number }>();
  readonly #large = new Set<Member>();
  readonly #fetchPhase: Promise<void>;
  #resolveFetchPhase!: () => void;
  /** Set when the fetch phase ends. */
  #outlasting: Member[] | undefined;
  #mayStartMore = true;
  #bytes = 0;
  #earlierFetches: Promise<(EarlierFetch | null)[]> | undefined;

  constructor(context: SetDependencies, members: Member[], { lane, isInGroup }: Omit<ClaimedSet, 'jobs'>) {
    this.#context = context;
    this.#members = members;
    this.#lane = members[0]?.job.source.kind === 'link' && members[0].job.step === 'fetch' ? lane : null;
    // A single file, which may be large, is faster on an HTTP/1.1 connection of its own.
    const isOneOfMany =
      members.length > 1 || (isInGroup && this.#lane !== null && context.pace.maySuitSets(this.#lane));
    this.#slot = isOneOfMany ? new ConnectionSlot() : undefined;
    this.#waiting = members.slice(1);
    this.#fetchPhase = new Promise((resolve) => {
      this.#resolveFetchPhase = resolve;
    });
  }

  /** Resolves once every outcome is recorded. `upload` is the first job's source if its bytes arrive in a request. */
  async run(upload?: Source): Promise<void> {
    const { deps, recorder } = this.#context;
    const [members, lead] = [this.#members, this.#members[0] as Member];
    this.#run(lead, upload);
    if (members.length === 1) {
      this.#endFetchPhase();
      return recorder.settle(members);
    }
    // The lead's row holds the slot, so the set must end when the lead is stopped.
    lead.onStop = () => this.#endFetchPhase();
    const cancelDeadline = deps.clock.after(lead.isStopped ? 0 : SET_DEADLINE_MS, () => this.#endFetchPhase());
    this.#advance();
    await this.#fetchPhase;
    cancelDeadline();
    const outlasting = this.#outlasting ?? [];
    // The next set can fetch its files while this set writes and commits.
    lead.hasFetched = outlasting.length === 0;
    if (lead.hasFetched) this.#context.wake();
    const unstarted = members.filter((member) => !member.hasRun);
    await Promise.all([
      recorder.start(outlasting.filter((member) => !member.isStopped)),
      recorder.settle(unstarted),
      recorder.settle(members.filter((member) => member.hasRun && !outlasting.includes(member))),
      ...outlasting.map((member) => recorder.settle([member])),
    ]);
  }

  #endFetchPhase(): void {
    this.#outlasting ??= [...this.#fetching.keys()];
    this.#mayStartMore = false;
    this.#resolveFetchPhase();
  }

  get #concurrency(): number {
    return this.#lane === null || this.#members.length === 1 ? 1 : this.#context.pace.concurrencyFor(this.#lane);
  }

  /** Starts further downloads, or ends the fetch phase if no small download is left to wait for. */
  #advance(): void {
    while (this.#mayStartMore && this.#waiting.length > 0 && this.#fetching.size < this.#concurrency) {
      const member = this.#waiting.shift() as Member;
      if (!member.isStopped) this.#run(member);
    }
    if (this.#fetching.size === this.#large.size) this.#endFetchPhase();
  }

  #run(member: Member, upload?: Source): void {
    const { deps } = this.#context;
    this.#fetching.set(member, { startedAt: deps.clock.now(), concurrency: this.#concurrency });
    const access = {
      slot: this.#slot,
      earlierFetch: () => this.#earlierFetchOf(member),
      onResponse: (file: RemoteFile) => this.#onResponse(member, file),
      onFetched: (size: number) => this.#onFetched(member, size),
    };
    member.run(deps, access, (outcome) => this.#onEnd(member, outcome), upload);
  }

  async #earlierFetchOf(member: Member): Promise<EarlierFetch | null> {
    this.#earlierFetches ??= this.#context.deps.queue.earlierFetches(this.#members.map(({ job }) => job));
    return (await this.#earlierFetches)[this.#members.indexOf(member)] ?? null;
  }

  /** A slot has room for one large file. Another is returned to the queue, unless its link may work only once. */
  #onResponse(member: Member, { size, version, offersRanges }: RemoteFile): void {
    if ((size ?? 0) <= MAX_SET_FILE_BYTES || !this.#fetching.has(member)) return;
    if (this.#lane !== null) this.#context.pace.recordUnsuitable(this.#lane);
    this.#mayStartMore = false;
    if (this.#large.size > 0 && member.isReserved && version && offersRanges) member.stop('discard');
    else this.#large.add(member);
    this.#advance();
  }

  #onFetched(member: Member, size: number): Promise<void> {
    const { deps, pace } = this.#context;
    const startedAt = this.#fetching.get(member)?.startedAt;
    this.#bytes += size;
    if (this.#bytes >= MAX_SET_BYTES) this.#mayStartMore = false;
    if (this.#lane !== null && startedAt !== undefined) {
      if (size > MAX_SET_FILE_BYTES) pace.recordUnsuitable(this.#lane);
      else pace.recordSmallFile(this.#lane, deps.clock.now() - startedAt, this.#slot?.isMultiplexed ?? null);
    }
    this.#release(member);
    return this.#fetchPhase;
  }

  #onEnd(member: Member, outcome: Outcome): Outcome {
    const concurrency = this.#fetching.get(member)?.concurrency ?? 1;
    // A file that was unchanged, or is missing, has also shown how fast the site answers.
    if (outcome.kind === 'done' || outcome.kind === 'failed') void this.#onFetched(member, 0);
    const isOverload = outcome.kind === 'waiting' && OVERLOAD_STATUSES.includes(outcome.failure.httpStatus ?? 0);
    if (isOverload && this.#slot && this.#lane !== null) {
      this.#context.pace.recordOverload(this.#lane, concurrency, outcome.retryAfterMs ?? 0);
      this.#mayStartMore = false;
    }
    this.#release(member);
    // The refusal may be due to Towline's own concurrency, so it does not use up a retry.
    return isOverload && concurrency > 1 ? { ...outcome, retries: member.job.retries } : outcome;
  }

  #release(member: Member): void {
    this.#large.delete(member);
    if (this.#fetching.delete(member)) this.#advance();
  }
}
