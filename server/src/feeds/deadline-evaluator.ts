import type { Sql } from '../db/database.ts';
import type { ArrivalRow, DeadlineRow, FeedRow } from '../db/watch-schema.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { DueTimeIndex, MAX_EARLY_MS } from './credit-by-name.ts';
import { dueTimeByArrival } from './credit-by-time.ts';
import { openNextDueTime } from './deadline-changes.ts';
import type { FeedEvent } from './feed-alerts.ts';
import type { FeedDeadlines } from './feed-deadlines.ts';
import type { FeedRules } from './feed-rules.ts';

export type ArrivedFile = Pick<ArrivalRow, 'name' | 'stamp' | 'size' | 'at'> & { isRecounted?: boolean };
export type CreditedFile = ArrivedFile & Pick<ArrivalRow, 'due_at' | 'late'>;

/** After a long downtime, the remaining deadlines are left for the following checks. */
export const MAX_STEPS_PER_CHECK = 60;
const MAX_UPCOMING_DUE_TIMES = 500;

/**
 * Advances a feed through time: opens its due times, credits the files that arrived, and evaluates the deadlines that
 * have passed. All changes are made in memory. The caller must store the feed, its deadlines and the events together.
 */
export class DeadlineEvaluator {
  readonly events: FeedEvent[] = [];
  readonly #sql: Sql;
  readonly #feed: FeedRow;
  readonly #record: FeedDeadlines;
  readonly #rules: FeedRules;
  readonly #now: number;
  /** For a feed with a `minCount` above 1: the names of the files that have arrived for each due time. */
  readonly #fileNamesByDueTime = new Map<number, Set<string>>();
  #dueTimeIndex: DueTimeIndex | undefined;
  #steps = 0;

  constructor(sql: Sql, feed: FeedRow, record: FeedDeadlines, rules: FeedRules, now: number) {
    this.#sql = sql;
    this.#feed = feed;
    this.#record = record;
    this.#rules = rules;
    this.#now = now;
  }

  /**
   * Opens the due times up to `until`, and evaluates the deadlines up to `evaluateUntil`. Returns false if it reached
   * the step limit before finishing.
   */
  advance(until: number, evaluateUntil: number): boolean {
    const feed = this.#feed;
    for (; this.#steps < MAX_STEPS_PER_CHECK; this.#steps += 1) {
      const [open] = this.#record.open;
      const evaluateAt = open?.deadline_at ?? Number.POSITIVE_INFINITY;
      const mayEvaluate = open && evaluateAt <= evaluateUntil;
      const opensAt = feed.due_at ?? Number.POSITIVE_INFINITY;
      this.#recoverIfMet(Math.min(until, opensAt, mayEvaluate ? evaluateAt : until));
      if (opensAt <= until && !(mayEvaluate && evaluateAt < opensAt)) openNextDueTime(feed, this.#record, this.#rules);
      else if (mayEvaluate) this.#expireDeadline(open);
      else return true;
    }
    return false;
  }

  /** Credits a file to a due time. The caller must first advance the feed to the file's arrival time. */
  async credit(file: ArrivedFile): Promise<CreditedFile> {
    const feed = this.#feed;
    feed.last_arrival_at = Math.max(feed.last_arrival_at ?? 0, file.at);
    const dueAt = this.#rules.everyMs === null ? await this.#creditByCron(file) : await this.#creditByInterval(file);
    const deadline = dueAt === null ? undefined : this.#record.find(dueAt);
    const isLate = deadline && ['missing', 'late'].includes(deadline.state) && file.at > deadline.deadline_at;
    return { ...file, due_at: dueAt, late: isLate ? 1 : 0 };
  }

  /**
   * An acknowledged alarm does not escalate. A pause delays the escalation, and the waiting time restarts when the
   * pause ends.
   */
  escalateIfDue(): void {
    const feed = this.#feed;
    if (feed.missing_since === null || feed.escalated || feed.acknowledged) return;
    if (this.#now - Math.max(feed.missing_since, feed.paused_until ?? 0) < this.#rules.escalateAfterMs) return;
    feed.escalated = 1;
    this.events.push({ type: 'feed.escalated', feed: { ...feed } });
  }

  #expireDeadline({ due_at: dueAt, deadline_at: deadlineAt }: DeadlineRow): void {
    const feed = this.#feed;
    feed.is_met = 0;
    if (deadlineAt >= feed.paused_at && deadlineAt < (feed.paused_until ?? 0)) {
      this.#record.set(dueAt, 'paused', this.#rules.graceMs);
      return;
    }
    this.#record.set(dueAt, 'missing', this.#rules.graceMs);
    feed.missed_due_at = Math.max(feed.missed_due_at ?? dueAt, dueAt);
    feed.missing_since ??= this.#now;
    if (this.#rules.everyMs !== null && dueAt > feed.counted_from) feed.due_at = null;
    this.events.push({ type: 'feed.missing', feed: { ...feed, missed_due_at: dueAt } });
  }

  /**
   * Ends the alarm if the missed file has arrived, or if a later due time has been reached and its file has arrived. An
   * early file does not end the alarm before its due time.
   */
  #recoverIfMet(time: number): void {
    const feed = this.#feed;
    const missedAt = feed.missed_due_at;
    if (missedAt === null) return;
    const met = this.#record.deadlines.findLast(
      (row) => row.met_at !== null && row.due_at >= missedAt && row.due_at <= time,
    );
    if (!met) return;
    this.events.push({ type: 'feed.recovered', feed: { ...feed }, met: { ...met } });
    Object.assign(feed, { missed_due_at: null, missing_since: null, escalated: 0, acknowledged: null, is_met: 1 });
  }

  #markMet(dueAt: number, file: ArrivedFile): void {
    const deadline = this.#record.find(dueAt);
    const isLate = deadline && deadline.state !== 'paused' && file.at > deadline.deadline_at;
    this.#record.set(dueAt, isLate ? 'late' : 'on_time', this.#rules.graceMs, file);
    this.#feed.counted_from = Math.max(this.#feed.counted_from, file.at);
    if (!this.#record.deadlines.some((row) => row.due_at > dueAt && row.met_at === null && row.state !== 'due'))
      this.#feed.is_met = 1;
    this.#recoverIfMet(Math.max(file.at, Math.min(dueAt, this.#feed.missed_due_at ?? 0)));
  }

  async #creditByInterval(file: ArrivedFile): Promise<number | null> {
    const feed = this.#feed;
    if (file.at < feed.counted_from) {
      // The file arrived before the current interval started, for example before the feed was created. It moves no
      // deadline, and makes the status `ok` only while it is recent.
      if (feed.missing_since === null && this.#rules.settings.minCount === 1) feed.is_met = 1;
      return file.at >= feed.since ? file.at : null;
    }
    const awaited = [feed.missed_due_at ?? [], this.#record.open.map(({ due_at }) => due_at)].flat();
    if (await this.#reachesMinCount(file, feed.counted_from)) {
      // If the file arrives before it is due, its arrival time is recorded as the due time.
      for (const dueAt of awaited.length > 0 ? awaited : [file.at]) this.#markMet(dueAt, file);
      feed.due_at = this.#rules.dueAfter(Math.max(file.at, feed.paused_until ?? 0));
    }
    return awaited[0] ?? file.at;
  }

  async #creditByCron(file: ArrivedFile): Promise<number | null> {
    const [feed, record] = [this.#feed, this.#record];
    const byTime = (): number | null => dueTimeByArrival(file.at, record.deadlines, feed.due_at, this.#rules);
    const dueAt = this.#rules.isDated ? await this.#dueTimeByName(file, byTime) : byTime();
    if (dueAt === null) return null;
    const deadline = record.find(dueAt);
    if (!deadline && dueAt < (feed.due_at ?? Number.POSITIVE_INFINITY)) {
      // The file belongs to the due time before the feed's first one. Only a dated file sets the status to `ok`,
      // because an undated file may be too old to tell.
      if (this.#rules.isDated && record.deadlines.length === 0 && this.#rules.settings.minCount === 1) feed.is_met = 1;
      return null;
    }
    if (!deadline?.met_at && (await this.#reachesMinCount(file, dueAt))) this.#markMet(dueAt, file);
    return dueAt;
  }

  /**
   * If the name matches several due times, as a date does for an hourly feed, the arrival time decides between them.
   */
  async #dueTimeByName(file: ArrivedFile, byTime: () => number | null): Promise<number | null> {
    this.#dueTimeIndex ??= await DueTimeIndex.build(this.#rules, await this.#candidateDueTimes());
    const matching = (await this.#dueTimeIndex.dueTimesFor(file.name)).filter(
      (dueAt) => dueAt <= file.at + MAX_EARLY_MS,
    );
    if (matching.length <= 1) return matching[0] ?? null;
    const likely = byTime();
    if (likely === null || matching.includes(likely)) return likely;
    const missed = new Set(this.#record.deadlines.flatMap(({ state, due_at }) => (state === 'missing' ? due_at : [])));
    const nearestFirst = matching.sort((a, b) => Math.abs(a - file.at) - Math.abs(b - file.at));
    return nearestFirst.find((dueAt) => missed.has(dueAt) && dueAt < file.at) ?? nearestFirst[0] ?? null;
  }

  async #candidateDueTimes(): Promise<number[]> {
    const times = new Set(this.#record.deadlines.map(({ due_at }) => due_at));
    const [first = this.#feed.due_at] = times;
    const beforeFirst =
      first === null ? null : this.#rules.calendar.last(Math.min(first, this.#feed.due_at ?? first) - 1);
    let time = this.#feed.due_at;
    for (
      let count = 0;
      time !== null && time <= this.#now + MAX_EARLY_MS && count < MAX_UPCOMING_DUE_TIMES;
      count += 1
    ) {
      await yieldIfBusy();
      times.add(time);
      time = this.#rules.dueAfter(time);
    }
    return [...new Set([beforeFirst ?? [], [...times]].flat())];
  }

  /**
   * Counts the file, and returns whether `minCount` is reached. `key` is the due time or, for an interval feed, the
   * time after which files count.
   */
  async #reachesMinCount(file: ArrivedFile, key: number): Promise<boolean> {
    const { minCount } = this.#rules.settings;
    if (file.size === 0 || minCount === 1) return true;
    const earlier = this.#sql.selectFrom('arrivals').select('name').where('feed_id', '=', this.#feed.id);
    const query = this.#rules.everyMs === null ? earlier.where('due_at', '=', key) : earlier.where('at', '>', key);
    const names = this.#fileNamesByDueTime.get(key) ?? new Set((await query.execute()).map(({ name }) => name));
    this.#fileNamesByDueTime.set(key, names.add(file.name));
    return names.size >= minCount;
  }
}
