// Updates a feed's deadlines after an edit, a pause, or a clock that went back. An edit never changes a due time that
// has been reached: it stays open until it is met or missed, and that result is kept.
import { z } from 'zod';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { storedFeedSchema } from '../db/stored-settings.ts';
import type { FeedRow } from '../db/watch-schema.ts';
import { DAY, HOUR, MINUTE } from '../lib/clock.ts';
import { DAILY_GAP_MS } from './credit-by-time.ts';
import type { FeedDeadlines } from './feed-deadlines.ts';
import { FeedRules } from './feed-rules.ts';

/** More unopened due times than this can accumulate only during a long downtime. */
const MAX_OPENED_PER_EDIT = 1000;

/**
 * For due times that are at least `gap` apart, the first `length` characters of the local time identify the period: the
 * month, day, hour or minute.
 */
const PERIODS = [
  { gap: 27 * DAY, length: 'YYYY-MM'.length },
  { gap: DAILY_GAP_MS, length: 'YYYY-MM-DD'.length },
  { gap: HOUR, length: 'YYYY-MM-DDTHH'.length },
  { gap: MINUTE, length: 'YYYY-MM-DDTHH:mm'.length },
];

const retimingSchema = z.object({ at: z.number(), before: storedFeedSchema });
export type Retiming = z.infer<typeof retimingSchema>;

/**
 * Opens the next due time. For an interval feed, the following due time is set only when a file arrives, so that an
 * outage raises one alert.
 */
export function openNextDueTime(feed: FeedRow, record: FeedDeadlines, rules: FeedRules): void {
  const dueAt = Number(feed.due_at);
  const isPaused = dueAt < (feed.paused_until ?? 0);
  if (!record.find(dueAt)) {
    record.set(dueAt, isPaused ? 'paused' : 'due', rules.graceMs);
    if (isPaused) feed.is_met = 0;
  }
  const afterPause = isPaused ? rules.dueAfter(Number(feed.paused_until)) : null;
  feed.due_at = rules.everyMs === null ? rules.dueAfter(dueAt) : afterPause;
}

function openDueTimesUpTo(until: number, feed: FeedRow, record: FeedDeadlines, rules: FeedRules): void {
  for (let opened = 0; feed.due_at !== null && feed.due_at <= until && opened < MAX_OPENED_PER_EDIT; opened += 1)
    openNextDueTime(feed, record, rules);
}

/**
 * Returns the due time of an interval feed. It is counted from the last arrival, but an edit never moves the deadline
 * into the past.
 */
function intervalDueAt(feed: FeedRow, rules: FeedRules, now: number, pausedUntil: number): number {
  const fromLastArrival = Number(rules.dueAfter(Math.max(feed.counted_from, pausedUntil)));
  return fromLastArrival > now
    ? fromLastArrival
    : Math.min(feed.due_at ?? Number.POSITIVE_INFINITY, Number(rules.dueAfter(now)));
}

function retimeByCron(feed: FeedRow, record: FeedDeadlines, rules: FeedRules, before: FeedRules, at: number): void {
  const { calendar } = rules;
  const gapAfter = (timing: FeedRules, time: number): number =>
    timing.everyMs === null ? (timing.dueAfter(time) ?? Number.POSITIVE_INFINITY) - time : Number.POSITIVE_INFINITY;
  /**
   * Whether `time` in the new timing is the moved version of the due time `old`, as when today's 06:00 becomes 09:00.
   */
  const isMoved = (old: number, time: number | null, acceptsNearby = !rules.isDated): time is number => {
    if (time === null || calendar.last(old) === old) return false;
    // `old` may not match the previous timing either, if the timing has been changed more than once.
    const oldGap = gapAfter(before, before.everyMs === null ? (before.calendar.last(old) ?? old) : old);
    const gap = Math.min(Math.max(oldGap, gapAfter(before, old)), gapAfter(rules, time));
    const { length = 0 } = PERIODS.find((period) => gap >= period.gap) ?? {};
    const [oldPeriod, period] = [old, time].map((candidate) => calendar.localTime(candidate).slice(0, length));
    return (length > 0 && oldPeriod === period) || (acceptsNearby && Math.abs(time - old) < gap / 3);
  };

  const last = record.deadlines.findLast(({ due_at }) => due_at <= at)?.due_at;
  let next = calendar.next(at);
  if (last !== undefined && isMoved(last, next)) next = calendar.next(next);

  const futureDueTimes = record.deadlines.flatMap(({ due_at }) => (due_at > at ? due_at : []));
  const upcoming = before.everyMs === null && feed.due_at !== null && feed.due_at > at ? [feed.due_at] : [];
  for (const old of new Set([...upcoming, ...futureDueTimes])) {
    const neighbours = [calendar.last(old), calendar.next(old)]
      .filter((time) => time !== null)
      .sort((a, b) => Math.abs(a - old) - Math.abs(b - old));
    // Prefer the new time on the same day, unless that time corresponds to the last due time, as when 23:30 is moved to
    // 00:30.
    const time =
      neighbours.find((candidate) => isMoved(old, candidate, false) && !(last && isMoved(last, candidate))) ??
      neighbours.find((candidate) => isMoved(old, candidate));
    if (time === undefined) continue;
    if (next !== null && time >= next) {
      if (!record.find(time)) record.move(old, time);
    } else if (last === undefined || (time > last && !isMoved(last, time))) {
      // The new time has already passed, so this one deadline keeps its old time.
      if (!record.find(old)) record.set(old, 'due', before.graceMs);
    }
  }
  feed.due_at = next;
}

/** Updates the deadlines if the feed's timing has been changed. */
export function applyRetiming(feed: FeedRow, record: FeedDeadlines, rules: FeedRules): void {
  const retiming = fromJson(feed.retiming, retimingSchema);
  if (!retiming) return;
  const [{ at }, before] = [retiming, new FeedRules(retiming.before)];
  feed.retiming = null;
  openDueTimesUpTo(at, feed, record, before);
  if (rules.everyMs === null) {
    retimeByCron(feed, record, rules, before, at);
    return;
  }
  const isAwaited = feed.missing_since !== null || record.open.length > 0;
  if (before.everyMs === null) feed.due_at = isAwaited ? null : Number(rules.dueAfter(at));
  const wasPostponed = before.everyMs === null || feed.due_at !== before.dueAfter(feed.counted_from);
  if (feed.due_at !== null) feed.due_at = intervalDueAt(feed, rules, at, wasPostponed ? (feed.paused_until ?? 0) : 0);
}

/** Pauses the feed until `until`. Passing `now` as `until` ends a pause. A file that was missing stays missing. */
export function setPause(feed: FeedRow, record: FeedDeadlines, rules: FeedRules, until: number, now: number): void {
  applyRetiming(feed, record, rules);
  openDueTimesUpTo(now, feed, record, rules);
  if ((feed.paused_until ?? 0) <= now) feed.paused_at = now;
  if (rules.everyMs !== null) {
    // When a pause is ended early, the original deadline applies again if it has not passed.
    feed.due_at = null;
    if (feed.missing_since === null) feed.due_at = intervalDueAt(feed, rules, now, until > now ? until : 0);
  }
  feed.paused_until = until;
}

/**
 * Corrects a feed that was last checked while the clock was ahead. Reverts the result of each deadline that is still in
 * the future, and lets the next check credit again the files whose arrival times are in the future. Resolves to true if
 * this shows that the feed's alarm was false.
 */
export async function rewindFeed(sql: Sql, feed: FeedRow, rules: FeedRules, now: number): Promise<boolean> {
  const deadlines = sql.updateTable('deadlines').where('feed_id', '=', feed.id);
  const aheadMs = feed.looked_at - now;
  const corrected = (time: number): number => (time > now ? Math.min(time - aheadMs, now) : time);
  await sql
    .deleteFrom('deadlines')
    .where('feed_id', '=', feed.id)
    .where('due_at', '>', now)
    .where((row) => row('met_at', 'is', null).or('met_at', '>', now))
    .execute();
  await deadlines.set({ met_at: now }).where('met_at', '>', now).execute();
  await deadlines.set({ state: 'due' }).where('state', '=', 'missing').where('deadline_at', '>', now).execute();
  const arrivals = sql.updateTable('arrivals').where('feed_id', '=', feed.id);
  await arrivals.set({ due_at: null, late: 0 }).where('at', '>', now).where('due_at', '>', now).execute();
  await arrivals
    .set((row) => ({ at: row('at', '-', aheadMs) }))
    .where('at', '>', now)
    .execute();
  await arrivals.set({ at: now }).where('at', '>', now).execute();
  await sql
    .updateTable('sightings')
    .set({ arrived_at: now })
    .where('feed_id', '=', feed.id)
    .where('arrived_at', '>', now)
    .execute();

  const last = await sql
    .selectFrom('deadlines')
    .selectAll()
    .where('feed_id', '=', feed.id)
    .where('due_at', '<=', now)
    .where('state', '!=', 'due')
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  const wasMissing = feed.missing_since !== null;
  const isMissing = last?.state === 'missing';
  const notAfterNow = (time: number | null): number | null => time && Math.min(time, now);
  const counted_from = corrected(feed.counted_from);
  const byInterval = Number(rules.dueAfter(Math.max(counted_from, feed.paused_until ?? 0)));
  await sql
    .updateTable('feeds')
    .set({
      since: Math.min(feed.since, now),
      paused_at: Math.min(feed.paused_at, now),
      listed_at: notAfterNow(feed.listed_at),
      last_arrival_at: feed.last_arrival_at && corrected(feed.last_arrival_at),
      counted_from,
      due_at: rules.everyMs === null ? rules.dueAfter(now) : byInterval > now || !isMissing ? byInterval : null,
      // Forces the next check to read the feed's deadlines and find the open ones.
      open_deadline_at: 0,
      is_met: last?.met_at ? 1 : 0,
      missed_due_at: isMissing ? last.due_at : null,
      missing_since: isMissing ? (notAfterNow(feed.missing_since) ?? now) : null,
      escalated: isMissing && now - Number(feed.missing_since) >= rules.escalateAfterMs ? feed.escalated : 0,
      retiming: null,
      recount: 1,
      look_at: 0,
      looked_at: now,
      revision: feed.revision + 1,
    })
    .where('id', '=', feed.id)
    .execute();
  return wasMissing && !isMissing;
}
