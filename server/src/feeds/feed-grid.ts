import { addDays, type DayState, type Status } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import type { FeedRow } from '../db/watch-schema.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../lib/clock.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { FeedRules } from './feed-rules.ts';

/** A day with several deadlines shows the worst of their states. */
const WORST_FIRST: DayState[] = ['missing', 'late', 'on_time', 'due', 'paused'];
/** Deadlines can be grouped by quarter hour, because in every time zone a day starts on a quarter hour. */
const QUARTER_HOUR = raw`due_at / ${raw.lit(15 * MINUTE)}`;

const RESULT_STATES: DayState[] = ['missing', 'late', 'on_time'];
/** The offsets of the time zones that are furthest behind and ahead of UTC. Their dates can be two days apart. */
const ZONE_OFFSETS_MS = [-12 * HOUR, 14 * HOUR];

/** If the requested days end today, adds the current dates of all other time zones. */
export function paddedDays(requestedDays: string[], now: number): string[] {
  const [earliest = '', latest = ''] = ZONE_OFFSETS_MS.map((offset) => isoTime(now + offset).slice(0, 10));
  const current = [earliest, addDays(earliest, 1), latest];
  return current.includes(String(requestedDays.at(-1)))
    ? [...new Set([...requestedDays, ...current])].sort()
    : requestedDays;
}

/**
 * Removes the days that `paddedDays` added, except where a feed in a time zone ahead of or behind the viewer's has a
 * result on that day.
 */
export function trimPadding(
  requestedDays: string[],
  padded: string[],
  rows: { feed: Status['feeds'][number]; today: string }[],
): Pick<Status, 'days' | 'feeds'> {
  const [first = '', last = ''] = [requestedDays[0], requestedDays.at(-1)];
  const needed = padded.map(
    (day, index) =>
      requestedDays.includes(day) ||
      rows.some(
        ({ feed, today }) =>
          RESULT_STATES.includes(feed.days[index] ?? 'not_due') &&
          (day < first ? day >= today : day > last && day <= today),
      ),
  );
  const trim = <Item>(items: Item[]): Item[] => items.slice(needed.indexOf(true), needed.lastIndexOf(true) + 1);
  return { days: trim(padded), feeds: rows.map(({ feed }) => ({ ...feed, days: trim(feed.days) })) };
}

/** Returns the feed's state on each of the given days, which must be sorted. */
export async function feedGrid(
  sql: Sql,
  feed: FeedRow,
  { calendar, everyMs }: FeedRules,
  days: string[],
  now: number,
): Promise<DayState[]> {
  const from = Date.parse(days[0] ?? '') - DAY;
  const feedDeadlines = sql.selectFrom('deadlines').where('feed_id', '=', feed.id);
  const deadlines = await feedDeadlines
    .select(({ fn }) => ['state', fn.max('due_at').as('due_at'), fn.max('met_at').as('met_at')])
    // For an interval feed, an outage that started earlier may extend into these days.
    .where('due_at', '>=', ({ fn, val }) =>
      fn.coalesce(feedDeadlines.select((row) => row.fn.max('due_at').as('at')).where('due_at', '<', from), val(0)),
    )
    .groupBy(['state', QUARTER_HOUR])
    .execute();

  const states = new Set<string>();
  for (const { due_at, state, met_at } of deadlines) {
    await yieldIfBusy();
    // For an interval feed, an outage covers each day from the missed deadline to the arrival that ended the outage.
    const endedAt = met_at ?? (due_at === feed.missed_due_at ? now : due_at);
    const last = calendar.dayOf(everyMs === null ? due_at : endedAt);
    states.add(`${last} ${state}`);
    for (
      let day = calendar.dayOf(Math.max(due_at, from));
      day < last && day <= String(days.at(-1));
      day = addDays(day, 1)
    )
      if (calendar.isWorkingDay(day)) states.add(`${day} missing`);
  }
  if ((feed.paused_until ?? 0) > now) states.add(`${calendar.dayOf(now)} paused`);
  else if (feed.due_at !== null) states.add(`${calendar.dayOf(feed.due_at)} due`);
  const firstDay = calendar.dayOf(feed.created_at);
  return days.map(
    (day) => WORST_FIRST.find((state) => states.has(`${day} ${state}`)) ?? (day < firstDay ? 'unwatched' : 'not_due'),
  );
}
