import { speedsSchema } from '@towline/shared';
import { z } from 'zod';
import type { Notifier } from '../db/notifier.ts';
import { CLOCK_SLACK_MS, type Clock, SECOND } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { Loop } from '../lib/loop.ts';
import type { Progress } from '../model/job.ts';

const reportSchema = z.object({
  isDownloading: z.boolean(),
  /** The bytes of the shared disk that the node has reserved for its downloads. */
  bytesSetAside: z.number(),
  /** When each of the node's loops last completed a round. */
  rounds: z.record(z.string(), z.number().nullable()),
});
const progressSchema = z.object({
  token: z.string(),
  name: z.string().nullable(),
  bytes: z.number(),
  totalBytes: z.number().nullable(),
  bytesPerSecond: z.number().nullable(),
  sentBytes: z.number().optional(),
  resumable: z.boolean().optional(),
  connections: z.number(),
  speeds: speedsSchema.nullish(),
});
type Received<T> = T & { at: number };

const REPORT_EVERY_MS = SECOND;
/**
 * The shortest interval between progress messages. The interval grows with the number of transfers, up to
 * `REPORT_EVERY_MS`.
 */
const PROGRESS_EVERY_MS = 200;
const EXPIRE_AFTER_MS = 5 * SECOND;
/** Speed graphs are large, so each report carries only this many, in round-robin order. */
const GRAPHS_PER_REPORT = 16;

export interface LocalState {
  /** The progress of this node's running transfers, by claim token. */
  progress(): Map<string, Progress>;
  bytesSetAside(): number;
  rounds(): Record<string, number | null>;
}

/** Exchanges the state that exists only in each node's memory: live progress, and the fact that the node is working. */
export class Peers {
  readonly #notifier: Notifier;
  readonly #clock: Clock;
  readonly #reports = new Map<string, Received<z.output<typeof reportSchema>>>();
  readonly #progress = new Map<string, Received<z.output<typeof progressSchema>>>();
  readonly #lastRounds = new Map<string, number>();

  constructor(notifier: Notifier, clock: Clock) {
    this.#notifier = notifier;
    this.#clock = clock;
    notifier.on('report', reportSchema, ([report], from) => {
      if (!report || from === notifier.nodeId) return;
      this.#reports.set(from, { ...report, at: clock.now() });
      // The clock may have gone back.
      for (const [name, at] of this.#lastRounds) if (at > clock.now() + CLOCK_SLACK_MS) this.#lastRounds.delete(name);
      for (const [name, at] of Object.entries(report.rounds))
        if (at !== null && at > (this.lastRoundOf(name) ?? 0)) this.#lastRounds.set(name, at);
    });
    notifier.on('progress', progressSchema, (items) => {
      for (const item of items)
        this.#progress.set(item.token, { ...this.#progress.get(item.token), ...item, at: clock.now() });
    });
  }

  /** The number of other nodes that have sent a report recently. */
  get count(): number {
    return this.#reports.size;
  }

  get downloadingCount(): number {
    return [...this.#reports.values()].filter(({ isDownloading }) => isDownloading).length;
  }

  get bytesSetAside(): number {
    return [...this.#reports.values()].reduce((sum, { bytesSetAside }) => sum + bytesSetAside, 0);
  }

  /** When any other node last completed a round of this loop. */
  lastRoundOf(loop: string): number | null {
    return this.#lastRounds.get(loop) ?? null;
  }

  /**
   * Returns the last broadcast progress of a claim. This also applies to this node's own claims, so that progress never
   * goes backwards when polls reach different nodes.
   */
  progressOf(token: string): Progress | null {
    const received = this.#progress.get(token);
    return received ? { ...received, speeds: () => received.speeds ?? null } : null;
  }

  /** Creates the loop that broadcasts this node's state. */
  createReportLoop(localState: LocalState, log: Log): Loop {
    let reportedAt = 0;
    let nextGraph = 0;
    const round = async (): Promise<number> => {
      const running = [...localState.progress()];
      const items = running.map(([token, { speeds: _speeds, ...progress }]) => ({ token, ...progress }));
      if (Math.abs(this.#clock.now() - reportedAt) >= REPORT_EVERY_MS) {
        reportedAt = this.#clock.now();
        this.#pruneOlderThan(reportedAt - EXPIRE_AFTER_MS);
        const first = nextGraph < running.length ? nextGraph : 0;
        nextGraph = first + GRAPHS_PER_REPORT;
        for (const [index, [, { speeds }]] of running.slice(first, nextGraph).entries())
          Object.assign(items[first + index] ?? {}, { speeds: speeds() });
        const isDownloading = items.some(({ bytesPerSecond, sentBytes }) => bytesPerSecond && sentBytes === undefined);
        await this.#notifier.notify('report', [
          { isDownloading, bytesSetAside: localState.bytesSetAside(), rounds: localState.rounds() },
        ]);
      }
      await this.#notifier.notify('progress', items);
      return Math.max(PROGRESS_EVERY_MS, items.length);
    };
    return new Loop({ name: 'report', everyMs: REPORT_EVERY_MS, clock: this.#clock, log, round });
  }

  #pruneOlderThan(before: number): void {
    for (const received of [this.#reports, this.#progress])
      for (const [key, { at }] of received) if (at < before) received.delete(key);
  }
}
