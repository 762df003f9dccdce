import { addDays, type DayState, type Status } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Sql } from '../../db/database.ts';
import type { FeedRow } from '../../db/watch-schema.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../../lib/clock.ts';
import { pace } from '../../lib/time-slice.ts';
import type { FeedRules } from './feed-rules.ts';

/** A day with several deadlines shows its worst. */
const WORST_FIRST: DayState[] = ['missing', 'late', 'on_time', 'due', 'paused'];
/** In every time zone, a day begins on a quarter of an hour. */
const QUARTER = raw`due_at / ${raw.lit(15 * MINUTE)}`;

const RESULTS: DayState[] = ['missing', 'late', 'on_time'];
/** The time zones that are furthest behind and ahead of UTC. Their dates can be two days apart. */
const ZONE_OFFSETS_MS = [-12 * HOUR, 14 * HOUR];

/** If the wanted days end today, adds the dates that it is now in other time zones. */
export function paddedDays(wanted: string[], now: number): string[] {
  const [earliest = '', latest = ''] = ZONE_OFFSETS_MS.map((offset) => isoTime(now + offset).slice(0, 10));
  const current = [earliest, addDays(earliest, 1), latest];
  return current.includes(String(wanted.at(-1))) ? [...new Set([...wanted, ...current])].sort() : wanted;
}

/** Keeps an added day only if a feed whose time zone is ahead of the viewer's, or behind it, has a result on that day. */
export function trimPadding(
  wanted: string[],
  padded: string[],
  rows: { feed: Status['feeds'][number]; today: string }[],
): Pick<Status, 'days' | 'feeds'> {
  const [first = '', last = ''] = [wanted[0], wanted.at(-1)];
  const needed = padded.map(
    (day, index) =>
      wanted.includes(day) ||
      rows.some(
        ({ feed, today }) =>
          RESULTS.includes(feed.days[index] ?? 'not_due') && (day < first ? day >= today : day > last && day <= today),
      ),
  );
  const trim = <Item>(items: Item[]): Item[] => items.slice(needed.indexOf(true), needed.lastIndexOf(true) + 1);
  return { days: trim(padded), feeds: rows.map(({ feed }) => ({ ...feed, days: trim(feed.days) })) };
}

/** The feed's state on each of these days, which are in order. */
export async function feedGrid(
  sql: Sql,
  feed: FeedRow,
  { calendar, everyMs }: FeedRules,
  days: string[],
  now: number,
): Promise<DayState[]> {
  const from = Date.parse(days[0] ?? '') - DAY;
  const own = sql.selectFrom('deadlines').where('feed_id', '=', feed.id);
  const deadlines = await own
    .select(({ fn }) => ['state', fn.max('due_at').as('due_at'), fn.max('met_at').as('met_at')])
    // By interval, an outage that began earlier may reach into these days.
    .where('due_at', '>=', ({ fn, val }) =>
      fn.coalesce(own.select((row) => row.fn.max('due_at').as('at')).where('due_at', '<', from), val(0)),
    )
    .groupBy(['state', QUARTER])
    .execute();

  const states = new Set<string>();
  for (const { due_at, state, met_at } of deadlines) {
    await pace();
    // By interval, an outage covers each day from its deadline to the arrival that ended it.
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
