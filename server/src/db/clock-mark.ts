import { Problem } from '@towline/shared';
import { CLOCK_SLACK_MS } from '../lib/clock.ts';
import type { Sql } from './database.ts';
import type { Schema } from './schema.ts';

export function readClockMark(sql: Sql): Promise<Schema['clock_mark']> {
  return sql.selectFrom('clock_mark').selectAll().executeTakeFirstOrThrow();
}

export function isBehindMark(now: number, mark: number): boolean {
  return now < mark - CLOCK_SLACK_MS;
}

/**
 * Whatever is stamped later than this time was done while the clock was ahead. The result is null if the clock has gone
 * back and watching/status/clock-watch.ts has not accepted the step. The caller must then wait, because a new stamp
 * would hide that the old stamp was wrong.
 */
export async function latestTrueTime(sql: Sql, now: number): Promise<number | null> {
  const { at } = await readClockMark(sql);
  return isBehindMark(now, at) ? null : Math.max(at, now) + CLOCK_SLACK_MS;
}

/** Due times that were worked out from such a clock would all be caught up once it is right. */
export async function checkClockIsNotBehind(sql: Sql): Promise<void> {
  if ((await readClockMark(sql)).is_behind)
    throw new Problem(
      'wrong_state',
      "The server's clock has gone back. Feeds and schedules can be changed once it is right: see Status.",
    );
}
