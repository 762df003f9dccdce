import { hasDate, type ScheduleSettings } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import type { ScheduleRow } from '../db/schedule-schema.ts';
import { Calendar } from '../model/calendar.ts';
import { Occurrence } from './occurrence.ts';

/**
 * Returns the next run time of a schedule whose timing has changed. The day of the change is neither skipped nor
 * fetched twice.
 */
export async function nextRunAfterChange(
  sql: Sql,
  before: ScheduleRow,
  settings: ScheduleSettings,
  now: number,
): Promise<number | null> {
  const calendar = new Calendar(settings);
  const first = calendar.firstAfter(now);
  const last = await sql
    .selectFrom('runs')
    .select(['due_at', 'state', 'link_hash'])
    .where('schedule_id', '=', before.id)
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  const isToday = (time: number | null | undefined): boolean =>
    Boolean(time) && calendar.dayOf(Number(time)) === calendar.dayOf(now);
  // Today's new time has already passed, so today's run keeps its old time.
  if (isToday(before.due_at) && isToday(calendar.last(now)) && !isToday(first) && !isToday(last?.due_at))
    return before.due_at;

  if (!last || !['done', 'waiting', 'fetching'].includes(last.state) || !hasDate(settings.url ?? '')) return first;
  const next = new Occurrence(settings, first, calendar);
  const isFetchedOnce = next.supersededAt === Number.POSITIVE_INFINITY;
  return isFetchedOnce && next.isSameAs(last) ? calendar.next(first) : first;
}
