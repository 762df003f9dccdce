// Decides whether a run that finds no new file has actually missed a file.

import { fillDates, hasDate, hasDayField, namingTemplate, type ScheduleSettings } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import { DAY, HOUR } from '../lib/clock.ts';
import type { Run } from './run.ts';

/** A date without a month, such as `{date:DD}`, can produce the same name again after 28 days. */
const MAX_GAP_MS = 27 * DAY;
/** The length of the day on which daylight saving begins. */
const SHORTEST_DAY_MS = 23 * HOUR;

/**
 * Whether each date has exactly one file. That is not so for a pattern with a wildcard, which may match several files a
 * day, or for a monthly folder, which may get a file each day.
 */
function isOneFilePerDate(settings: ScheduleSettings): boolean {
  const isExactName = !/[*?[{]/.test(fillDates(settings.pattern, '2000-01-01T00:00'));
  return isExactName && (hasDayField(namingTemplate(settings)) || hasDate(settings.pattern));
}

/**
 * Whether an earlier run requested the same files, and either has fetched this date's only file or is still fetching. A
 * fetch from an earlier day does not count for today's files.
 */
export async function isServedByEarlierRun(sql: Sql, { row, occurrence }: Run): Promise<boolean> {
  const isOneFile = isOneFilePerDate(occurrence.settings);
  const earlier = await sql
    .selectFrom('runs')
    .select(['due_at', 'link_hash'])
    .where('schedule_id', '=', row.schedule_id)
    .where('due_at', '<', row.due_at)
    .where('due_at', '>', row.due_at - (isOneFile ? MAX_GAP_MS : SHORTEST_DAY_MS))
    .where('state', 'in', isOneFile ? ['fetching', 'done', 'unchanged'] : ['fetching'])
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return earlier !== undefined && occurrence.isSameAs(earlier);
}
