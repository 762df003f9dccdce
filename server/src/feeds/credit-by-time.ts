// Decides which due time a file belongs to, using only its arrival time. docs/reference/expected-files.md describes these rules, with
// examples.

import type { DeadlineRow } from '../db/watch-schema.ts';
import { DAY, HOUR } from '../lib/clock.ts';
import type { FeedRules } from './feed-rules.ts';

/** A feed whose due times are at least this far apart is treated as daily or less frequent. */
export const DAILY_GAP_MS = 20 * HOUR;
export const USUAL_TIME_SAMPLES = 7;
const STRAGGLER_MS = 6 * HOUR;

/** The position of an arrival between two due times. */
interface ArrivalTiming {
  at: number;
  /**
   * `lag` is the time since the previous due time, `lead` the time until the next, and `gap` the time between the two.
   */
  lag: number;
  lead: number;
  gap: number;
  isOnLastDueDay: boolean;
}

/**
 * Returns the median of how early the files arrived. For an even count it takes the lower value, because a file that is
 * wrongly credited to the next due time suppresses an alarm.
 */
function medianLead(onTime: DeadlineRow[]): number | undefined {
  const leads = onTime.map(({ due_at, met_at }) => due_at - Number(met_at)).sort((a, b) => a - b);
  return leads[Math.floor((leads.length - 1) / 2)];
}

function isNear(a: number, b: number, period: number, within: number): boolean {
  const apart = Math.abs(a - b) % period;
  return Math.min(apart, period - apart) <= within;
}

/**
 * Whether the file arrived when the file for the next due time usually arrives. `past` holds the deadlines so far, and
 * `onTime` the most recent deadlines that were met on time.
 */
function isUsualTimeForNext(
  { at, lag, lead, gap, isOnLastDueDay }: ArrivalTiming,
  past: DeadlineRow[],
  onTime: DeadlineRow[],
): boolean {
  const [median, tolerance] = [medianLead(onTime), gap / 8];
  // A single early file, such as a test of a new feed, is not enough to make arrival just after a due time count as
  // usual.
  if (lag < gap / 4 && onTime.length < 2) return false;
  if (lead <= (median === undefined ? gap / 4 : Math.max(median, 0) + tolerance)) return true;
  // Accept the usual time of day even if the due time has been moved, or if Monday's file arrives on Friday.
  const isAtThisHour = ({ due_at, met_at }: DeadlineRow): boolean =>
    due_at > Number(met_at) && isNear(at, Number(met_at), DAY, 2 * HOUR);
  const mayBeEarly = gap >= DAILY_GAP_MS && (isOnLastDueDay || lead < DAY);
  if (mayBeEarly && onTime.filter(isAtThisHour).length > onTime.length / 2) return true;
  // If the two previous files were equally late, treat this file as early. Otherwise files that are really early would
  // count as late forever.
  const previousTwo = past.slice(-3, -1);
  const wasAsLate = ({ state, due_at, met_at }: DeadlineRow): boolean =>
    state === 'late' && Math.abs(Number(met_at) - due_at - lag) <= tolerance;
  return lag > lead && previousTwo.length === 2 && previousTwo.every(wasAsLate);
}

/** Whether the file is an additional file for the previous due time. */
function isStraggler(
  { at, lag, lead, gap, isOnLastDueDay }: ArrivalTiming,
  last: DeadlineRow | undefined,
  graceMs: number,
): boolean {
  const isDaily = gap >= DAILY_GAP_MS;
  if (last?.state === 'late' && at - Number(last.met_at) < (isDaily ? STRAGGLER_MS : gap / 60)) return true;
  return lag <= Math.min(graceMs, gap / 2) || (isDaily && isOnLastDueDay && lag < lead);
}

/**
 * Returns the due time that a file arriving at `at` belongs to. `deadlines` must be sorted, and `upcoming` is the first
 * due time that has not been opened. The result may be the due time just before the feed's first one. Returns null for
 * a file that is even older than that.
 */
export function dueTimeByArrival(
  at: number,
  deadlines: DeadlineRow[],
  upcoming: number | null,
  { calendar, graceMs }: FeedRules,
): number | null {
  const past = deadlines.filter(({ due_at }) => due_at <= at);
  const last = past.at(-1);
  const next = Math.min(
    deadlines[past.length]?.due_at ?? Number.POSITIVE_INFINITY,
    upcoming ?? Number.POSITIVE_INFINITY,
  );
  if (next === Number.POSITIVE_INFINITY) return last?.due_at ?? null;
  const lastDueAt = last?.due_at ?? calendar.last(next - 1);
  if (lastDueAt === null) return next;
  if (at < lastDueAt) return null;

  const [lag, lead, gap] = [at - lastDueAt, next - at, next - lastDueAt];
  const timing = { at, lag, lead, gap, isOnLastDueDay: calendar.dayOf(at) === calendar.dayOf(lastDueAt) };
  const onTime = past.filter(({ state }) => state === 'on_time').slice(-USUAL_TIME_SAMPLES);
  const isTooSoon = gap >= DAILY_GAP_MS && lag < STRAGGLER_MS;
  const mayBeNext = !isTooSoon && isUsualTimeForNext(timing, past, onTime);

  const inGrace = past.filter((row) => row.met_at === null && row.state !== 'paused' && at <= row.deadline_at);
  if (inGrace.length > 0) {
    const median = medianLead(onTime);
    const options = [...inGrace.map(({ due_at }) => due_at), ...(mayBeNext ? [next] : [])];
    const distanceFromUsual = (dueAt: number): number => (median === undefined ? dueAt : Math.abs(dueAt - at - median));
    return options.reduce((best, dueAt) => (distanceFromUsual(dueAt) < distanceFromUsual(best) ? dueAt : best));
  }
  if (mayBeNext) return next;
  const outage = past.slice(past.findLastIndex(({ state }) => state === 'on_time') + 1);
  const missed = outage.findLast(({ met_at }) => met_at === null);
  if (missed && missed === last) return missed.due_at;
  if (!isTooSoon && !isStraggler(timing, last, graceMs)) return next;
  // The file is a further part of a backlog.
  return missed?.due_at ?? lastDueAt;
}
