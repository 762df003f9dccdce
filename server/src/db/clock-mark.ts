import { CLOCK_SLACK_MS } from '../core/clock.ts';
import type { Sql } from './database.ts';

/** Whatever is stamped later than this was done while the clock was ahead. See status/clock-watch.ts. */
export async function latestTrueTime(sql: Sql, now: number): Promise<number> {
  const { at } = await sql.selectFrom('clock_mark').select('at').executeTakeFirstOrThrow();
  return Math.max(at, now) + CLOCK_SLACK_MS;
}
