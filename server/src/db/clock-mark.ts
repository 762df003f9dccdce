import { Problem } from '@towline/shared';
import { CLOCK_SLACK_MS } from '../core/clock.ts';
import type { Sql } from './database.ts';

/** Whatever is stamped later than this was done while the clock was ahead. See status/clock-watch.ts. */
export async function latestTrueTime(sql: Sql, now: number): Promise<number> {
  const { at } = await sql.selectFrom('clock_mark').select('at').executeTakeFirstOrThrow();
  return Math.max(at, now) + CLOCK_SLACK_MS;
}

/** Due times that were worked out from such a clock would all be caught up once it is right. */
export async function checkClockIsNotBehind(sql: Sql): Promise<void> {
  if (await sql.selectFrom('clock_mark').select('at').where('is_behind', '=', 1).executeTakeFirst())
    throw new Problem(
      'wrong_state',
      "The server's clock has gone back. Feeds and schedules can be changed once it is right: see Status.",
    );
}
