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
 * Any timestamp later than the returned time was recorded while the clock was ahead. Resolves to null if the clock has
 * gone back and watching/status/clock-watch.ts has not accepted the change yet. The caller must then wait, because a
 * new timestamp would hide that the old one was wrong.
 */
export async function latestValidTime(sql: Sql, now: number): Promise<number | null> {
  const { at } = await readClockMark(sql);
  return isBehindMark(now, at) ? null : Math.max(at, now) + CLOCK_SLACK_MS;
}

/**
 * Throws if the clock has gone back. Due times computed from such a clock would all be overdue once the clock is
 * corrected.
 */
export async function checkClockIsNotBehind(sql: Sql): Promise<void> {
  if ((await readClockMark(sql)).is_behind)
    throw new Problem(
      'wrong_state',
      "The server's clock has moved backwards. Expected files and schedules cannot be changed until the clock is correct. See the Status page.",
    );
}
