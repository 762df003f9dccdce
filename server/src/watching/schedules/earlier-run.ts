// Tells whether a run that finds no new file has missed anything.

import { fillDates, hasDate, namesDay, namingTemplate, type ScheduleSettings } from '@towline/shared';
import type { Sql } from '../../db/database.ts';
import { DAY, HOUR } from '../../lib/clock.ts';
import type { Run } from './run.ts';

/** A date without its month, such as `{date:DD}`, gives the same name again after 28 days. */
const MAX_GAP = 27 * DAY;
/** The length of the day on which daylight saving begins. */
const SHORTEST_DAY = 23 * HOUR;

/** A pattern with a wildcard may match several files in a day, and a folder for each month may get a file each day. */
function isOneFilePerDate(settings: ScheduleSettings): boolean {
  const isExactName = !/[*?[{]/.test(fillDates(settings.pattern, '2000-01-01T00:00'));
  return isExactName && (namesDay(namingTemplate(settings)) || hasDate(settings.pattern));
}

/**
 * Whether an earlier run asked for the same files, and has this date's only file or is still fetching. A fetch from an
 * earlier day says nothing about today's files.
 */
export async function isServedByEarlierRun(sql: Sql, { row, occurrence }: Run): Promise<boolean> {
  const isOneFile = isOneFilePerDate(occurrence.settings);
  const earlier = await sql
    .selectFrom('runs')
    .select(['due_at', 'link_hash'])
    .where('schedule_id', '=', row.schedule_id)
    .where('due_at', '<', row.due_at)
    .where('due_at', '>', row.due_at - (isOneFile ? MAX_GAP : SHORTEST_DAY))
    .where('state', 'in', isOneFile ? ['fetching', 'done', 'unchanged'] : ['fetching'])
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return earlier !== undefined && occurrence.isSameAs(earlier);
}
