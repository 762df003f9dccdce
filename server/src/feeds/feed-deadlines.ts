import { inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { DeadlineRow, FeedRow } from '../db/watch-schema.ts';
import { USUAL_TIME_SAMPLES } from './credit-by-time.ts';

const MAX_READ = { recent: 32, open: 500, ahead: 1000, unmet: 2000 };

/**
 * An in-memory copy of the feed's deadlines that a check or an edit can affect. It tracks the changes until they are
 * stored.
 */
export class FeedDeadlines {
  /** Sorted by due time. */
  readonly deadlines: DeadlineRow[];
  readonly #feedId: string;
  readonly #changed = new Set<DeadlineRow>();
  readonly #moves: { from: number; to: number }[] = [];

  constructor(feedId: string, deadlines: DeadlineRow[]) {
    this.#feedId = feedId;
    this.deadlines = deadlines;
  }

  /** With `files`, also loads the deadlines that are needed to credit files of that kind. */
  static async read(sql: Sql, feed: FeedRow, now: number, files?: 'dated' | 'undated'): Promise<FeedDeadlines> {
    const all = sql.selectFrom('deadlines').selectAll().where('feed_id', '=', feed.id);
    const split = Math.min(now, feed.due_at ?? now);
    const latestInState = (state: DeadlineRow['state'], count: number): typeof all =>
      all.where('state', '=', state).orderBy('due_at', 'desc').limit(count);
    const queries = [
      all.where('due_at', '<', split).orderBy('due_at', 'desc').limit(MAX_READ.recent),
      all.where('due_at', '>=', split).orderBy('due_at').limit(MAX_READ.ahead),
      feed.open_deadline_at !== null && all.where('state', '=', 'due').orderBy('due_at').limit(MAX_READ.open),
      feed.missed_due_at !== null && all.where('due_at', '=', feed.missed_due_at),
      files && latestInState('on_time', USUAL_TIME_SAMPLES),
      files === 'dated' && latestInState('missing', MAX_READ.unmet),
      files === 'dated' && latestInState('paused', MAX_READ.unmet),
    ];
    const rows = new Map<number, DeadlineRow>();
    for (const query of queries) for (const row of query ? await query.execute() : []) rows.set(row.due_at, row);
    return new FeedDeadlines(
      feed.id,
      [...rows.values()].sort((a, b) => a.due_at - b.due_at),
    );
  }

  find(dueAt: number): DeadlineRow | undefined {
    return this.deadlines.findLast(({ due_at }) => due_at === dueAt);
  }

  /** The open deadlines, sorted by `deadline_at`. */
  get open(): DeadlineRow[] {
    return this.deadlines.filter(({ state }) => state === 'due').sort((a, b) => a.deadline_at - b.deadline_at);
  }

  /** Adds a deadline, or changes the state of an existing one. The grace period is fixed when the deadline is added. */
  set(due_at: number, state: DeadlineRow['state'], graceMs: number, file?: { name: string; at: number }): DeadlineRow {
    const existing = this.find(due_at);
    const deadline_at = existing?.deadline_at ?? due_at + graceMs;
    const values = {
      feed_id: this.#feedId,
      due_at,
      deadline_at,
      state,
      met_at: file?.at ?? null,
      met_by: file?.name ?? null,
    };
    const row = existing ? Object.assign(existing, values) : values;
    if (!existing) this.deadlines.splice(this.deadlines.findLastIndex((other) => other.due_at < due_at) + 1, 0, row);
    this.#changed.add(row);
    return row;
  }

  /** Moves a future due time to another time, together with the files that have already arrived for it. */
  move(from: number, to: number): void {
    this.#moves.push({ from, to });
    const row = this.find(from);
    if (!row) return;
    this.#changed.add(Object.assign(row, { due_at: to, deadline_at: row.deadline_at + to - from }));
    this.deadlines.sort((a, b) => a.due_at - b.due_at);
  }

  /** Stores the changes and the feed's state, in the caller's transaction. */
  async store(sql: Sql, feed: FeedRow): Promise<void> {
    for (const { from, to } of this.#moves) {
      const isAtOldTime = raw<boolean>`feed_id = ${feed.id} and due_at = ${from}`;
      await sql.deleteFrom('deadlines').where(isAtOldTime).execute();
      await sql.updateTable('arrivals').set({ due_at: to }).where(isAtOldTime).execute();
    }
    for (const batch of inBatches([...this.#changed], ROWS_PER_STATEMENT))
      await sql
        .insertInto('deadlines')
        .values(batch)
        .onConflict((conflict) =>
          conflict.columns(['feed_id', 'due_at']).doUpdateSet(({ ref }) => ({
            state: ref('excluded.state'),
            met_at: ref('excluded.met_at'),
            met_by: ref('excluded.met_by'),
          })),
        )
        .execute();
    const { due_at, counted_from, retiming, recount, look_at, looked_at, listed_at, problem } = feed;
    const { paused_at, paused_until, last_arrival_at, is_met, missed_due_at, missing_since, escalated } = feed;
    await sql
      .updateTable('feeds')
      .set({ due_at, counted_from, retiming, recount, look_at, looked_at, listed_at, problem })
      .set({ paused_at, paused_until, last_arrival_at, is_met, missed_due_at, missing_since, escalated })
      .set({
        acknowledged: missing_since === null ? null : feed.acknowledged,
        open_deadline_at: raw`(select min(deadline_at) from deadlines where feed_id = ${feed.id} and state = 'due')`,
      })
      .where('id', '=', feed.id)
      .execute();
  }

  /**
   * Call this after the transaction of `store` has committed. An interval feed passes false for `keepsMet`, because a
   * met deadline does not affect its later deadlines.
   */
  markStored(keepsMet: boolean): void {
    this.#changed.clear();
    this.#moves.length = 0;
    if (!keepsMet) this.deadlines.splice(0, Infinity, ...this.deadlines.filter(({ met_at }) => met_at === null));
  }
}
