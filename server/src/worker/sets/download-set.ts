import { MiB } from '../../lib/bytes.ts';
import { type CancelTimer, SECOND } from '../../lib/clock.ts';
import { ConnectionSlot } from '../../model/connection-slot.ts';
import type { EarlierFetch, Outcome } from '../../model/job.ts';
import { type ClaimedSet, MAX_SET_FILE_BYTES } from '../../model/job-queue.ts';
import type { Reading, Source } from '../../model/source.ts';
import { isOverloadStatus } from '../../model/transfer-error.ts';
import type { WorkerDependencies } from '../step.ts';
import type { Member } from './member.ts';
import type { Pace } from './pace.ts';
import type { Recorder } from './recorder.ts';

/** After this time, a set returns the transfers that it has not started, and commits the files that have arrived. */
export const SET_DEADLINE_MS = 500;
/** A set starts no further download once it has this many bytes, which it holds in memory. */
const MAX_SET_BYTES = 4 * MiB;
const SPEED_LIMIT_CHECK_MS = SECOND;

export interface SetDependencies {
  deps: WorkerDependencies;
  pace: Pace;
  recorder: Recorder;
  /** Requests a claim. */
  wake(): void;
}

/**
 * Runs the jobs of one slot in two phases. First it fetches files over one connection. Then it commits all fetched
 * files together. A download that outlasts the first phase is committed by itself. Those downloads take turns to hold
 * the slot. A large file is streamed only while it is recorded as running.
 */
export class DownloadSet {
  readonly #context: SetDependencies;
  readonly #members: Member[];
  readonly #lane: string | null;
  readonly #connection: ConnectionSlot | undefined;
  /** A single download has its own retries, and does not slow down its owner's other downloads. */
  readonly #mayBackOff: boolean;
  readonly #waiting: Member[];
  /** The members that use the connection now, with the time and the concurrency at their start. */
  readonly #fetching = new Map<Member, { startedAt: number; concurrency: number }>();
  readonly #large = new Set<Member>();
  readonly #fetchPhase: Promise<void>;
  #resolveFetchPhase!: () => void;
  /** Set when the fetch phase ends. */
  #unfinished: Member[] | undefined;
  #mayStartMore = true;
  #bytes = 0;
  #cancelSpeedLimitCheck: CancelTimer | undefined;
  #earlierFetches: Promise<(EarlierFetch | null)[]> | undefined;

  constructor(context: SetDependencies, members: Member[], { lane, isInGroup }: Omit<ClaimedSet, 'jobs'>) {
    this.#context = context;
    this.#members = members;
    this.#lane = members[0]?.job.source.kind === 'link' && members[0].job.step === 'fetch' ? lane : null;
    // A single file, which may be large, is faster on an HTTP/1.1 connection of its own.
    const mayShareConnection =
      members.length > 1 || (isInGroup && this.#lane !== null && !context.pace.avoidsSets(this.#lane));
    this.#connection = mayShareConnection ? new ConnectionSlot() : undefined;
    this.#mayBackOff = members.length > 1 || isInGroup;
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
    const unfinished = this.#unfinished ?? [];
    // The next set can fetch its files while this set writes and commits.
    lead.hasReleasedSite = unfinished.length === 0;
    if (lead.hasReleasedSite) this.#context.wake();
    this.#passSlotOn();
    this.#watchSpeedLimit();
    const unstarted = members.filter((member) => !member.hasRun);
    await Promise.all([
      recorder.settle(unstarted),
      recorder.settle(members.filter((member) => member.hasRun && !unfinished.includes(member))),
      ...unfinished.map((member) => recorder.settle([member])),
    ]);
    this.#cancelSpeedLimitCheck?.();
  }

  #endFetchPhase(): void {
    this.#unfinished ??= [...this.#fetching.keys()];
    this.#mayStartMore = false;
    this.#resolveFetchPhase();
  }

  /** After the fetch phase, one of the unfinished downloads is recorded as running, so that the slot stays taken. */
  #passSlotOn(): void {
    if (this.#members.length === 1) return;
    const candidates = [...this.#large, ...this.#fetching.keys()].filter((member) => !member.isStopped);
    if (candidates[0] && candidates.every((member) => member.isReserved))
      void this.#context.recorder.start(candidates[0]);
  }

  /**
   * Downloads share a speed limit equally. A set that began without a limit would take most of the bandwidth, and would
   * keep its slot for a long time. The set therefore returns the downloads that can be requested again.
   */
  #watchSpeedLimit(): void {
    const { clock, hasSpeedLimit } = this.#context.deps;
    if (this.#fetching.size <= 1) return;
    if (hasSpeedLimit())
      for (const member of this.#fetching.keys())
        if (member.isReserved && member.progress()?.resumable) member.stop('discard');
    this.#cancelSpeedLimitCheck = clock.after(SPEED_LIMIT_CHECK_MS, () => this.#watchSpeedLimit());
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
      slot: this.#connection,
      earlierFetch: () => this.#earlierFetchOf(member),
      mustWaitToStream: (reading: Reading) => this.#mustWaitToStream(member, reading),
      onFetched: (size: number) => this.#onFetched(member, size),
    };
    member.run(deps, access, (outcome) => this.#onEnd(member, outcome), upload);
  }

  async #earlierFetchOf(member: Member): Promise<EarlierFetch | null> {
    this.#earlierFetches ??= this.#context.deps.queue.earlierFetches(this.#members.map(({ job }) => job));
    return (await this.#earlierFetches)[this.#members.indexOf(member)] ?? null;
  }

  /**
   * A file that may be large ends the set. If other downloads are running, the file returns to the queue for a slot of
   * its own. A file that cannot be resumed waits for this set's slot instead, because its link may work only once.
   */
  #mustWaitToStream(member: Member, { file, blocksOthers }: Reading): boolean {
    const { size, version, offersRanges } = file;
    if (size !== null && size <= MAX_SET_FILE_BYTES) return false;
    if (this.#lane !== null) this.#context.pace.avoidSets(this.#lane);
    this.#mayStartMore = false;
    const isCrowded = member.isReserved && this.#fetching.size > 1;
    if (isCrowded && !blocksOthers && version && offersRanges) member.stop('discard');
    else this.#large.add(member);
    // The other downloads are waiting for this file's connection, so this file starts at once.
    if (isCrowded && blocksOthers) void this.#context.recorder.start(member);
    this.#advance();
    return member.isReserved;
  }

  #onFetched(member: Member, size: number): Promise<void> {
    const { deps, pace } = this.#context;
    const start = this.#fetching.get(member);
    this.#bytes += size;
    if (this.#bytes >= MAX_SET_BYTES) this.#mayStartMore = false;
    if (this.#lane !== null && start) {
      if (size > MAX_SET_FILE_BYTES) pace.avoidSets(this.#lane);
      else
        pace.recordSmallFile(this.#lane, {
          ms: deps.clock.now() - start.startedAt,
          concurrency: start.concurrency,
          isMultiplexed: this.#connection?.isMultiplexed ?? null,
          wasKnownSmall: member.job.expectedBytes !== null,
        });
    }
    this.#release(member);
    return this.#fetchPhase;
  }

  #onEnd(member: Member, outcome: Outcome): Outcome {
    const concurrency = this.#fetching.get(member)?.concurrency ?? 1;
    // A file that was unchanged, or has failed permanently, has also shown how fast the site answers.
    if (outcome.kind === 'done' || outcome.kind === 'failed') void this.#onFetched(member, 0);
    // A site that is failing should not get the set's remaining requests.
    if (outcome.kind === 'waiting') this.#mayStartMore = false;
    this.#release(member);
    if (outcome.kind !== 'waiting' || !this.#mayBackOff || this.#lane === null) return outcome;

    const [{ pace }, { httpStatus: status }] = [this.#context, outcome.failure];
    if (!isOverloadStatus(status)) return outcome;
    pace.recordOverload(member.job.owner.id, this.#lane, concurrency, {
      status,
      retryAfterMs: outcome.retryAfterMs ?? 0,
    });
    // The refusal may be due to Towline's own concurrency, so it does not use up a retry.
    return concurrency > 1 ? { ...outcome, retries: member.job.retries } : outcome;
  }

  #release(member: Member): void {
    this.#large.delete(member);
    if (!this.#fetching.delete(member)) return;
    if (this.#unfinished) this.#passSlotOn();
    else this.#advance();
  }
}
