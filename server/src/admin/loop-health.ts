import type { LoopStatus } from '@towline/shared';
import { type Clock, isoTime, MINUTE } from '../lib/clock.ts';

const STOPPED_AFTER_MS = MINUTE;
const LOOPS = ['worker', 'checker', 'scheduler', 'alerts'] as const;
type LoopName = (typeof LOOPS)[number];

export interface MonitoredLoop {
  /** The time when the loop last completed a round without an error. */
  readonly lastRoundAt: number | null;
}

/** Tracks whether the loops that unattended work depends on are completing their rounds. */
export class LoopHealth {
  readonly #localLoops = new Map<LoopName, { loop: MonitoredLoop; since: number }>();
  readonly #lastRoundOnOtherNodes: (loop: string) => number | null;
  readonly #clock: Clock;
  readonly #startedAt: number;

  /** `lastRoundOnOtherNodes` returns the time of a loop's last round on any other node. */
  constructor(clock: Clock, lastRoundOnOtherNodes: (loop: string) => number | null) {
    this.#lastRoundOnOtherNodes = lastRoundOnOtherNodes;
    this.#clock = clock;
    this.#startedAt = clock.now();
  }

  /** Makes this node responsible for the loop until the signal aborts. */
  watch(name: LoopName, loop: MonitoredLoop, until: AbortSignal): void {
    this.#localLoops.set(name, { loop, since: this.#clock.now() });
    until.addEventListener('abort', () => this.#localLoops.delete(name));
  }

  localRoundTimes(): Record<string, number | null> {
    return Object.fromEntries([...this.#localLoops].map(([name, { loop }]) => [name, loop.lastRoundAt]));
  }

  /** Returns the loops that this node should be running but that have not completed a round recently. */
  stoppedLocalLoops(): string[] {
    return [...this.#localLoops].flatMap(([name, { loop, since }]) =>
      this.#isRecent(loop.lastRoundAt ?? since) ? [] : name,
    );
  }

  /** Returns the status of each loop, based on its latest round on any node. */
  read(): LoopStatus[] {
    return LOOPS.map((name) => {
      const lastRoundAt = this.#lastRoundOf(name);
      return { name, lastRoundAt: isoTime(lastRoundAt), healthy: this.#isRecent(lastRoundAt ?? this.#startedAt) };
    });
  }

  allCompletedSince(time: number): boolean {
    return LOOPS.map((name) => this.#lastRoundOf(name) ?? -1).every((at) => at >= time && this.#isRecent(at));
  }

  #lastRoundOf(name: LoopName): number | null {
    return Math.max(this.#localLoops.get(name)?.loop.lastRoundAt ?? 0, this.#lastRoundOnOtherNodes(name) ?? 0) || null;
  }

  #isRecent(time: number): boolean {
    return Math.abs(this.#clock.now() - time) < STOPPED_AFTER_MS;
  }
}
