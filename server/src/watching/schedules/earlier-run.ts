// Tells whether a run that finds no new file has missed anything.

import { fillDates, hasDate, namesDay, namingTemplate, type ScheduleSettings } from '@towline/shared';
import type { Sql } from '../../db/database.ts';
import { DAY } from '../../lib/clock.ts';
import type { Run } from './run.ts';

/** A date without its month, such as `{date:DD}`, gives the same name again after 28 days. */
const MAX_GAP = 27 * DAY;

/** A folder for each month may well get a file on each day, so only a day, or one exact name, stands for a delivery. */
function isOneDeliveryPerDate(settings: ScheduleSettings): boolean {
  const isExactName = !/[*?[{]/.test(fillDates(settings.pattern, '2000-01-01T00:00'));
  return namesDay(namingTemplate(settings)) || (hasDate(settings.pattern) && isExactName);
}

/** Whether an earlier run asked for the same, and either is still fetching or has fetched the file of this date. */
export async function isServedByEarlierRun(sql: Sql, { row, occurrence }: Run): Promise<boolean> {
  const earlier = await sql
    .selectFrom('runs')
    .select(['due_at', 'link_hash'])
    .where('schedule_id', '=', row.schedule_id)
    .where('due_at', '<', row.due_at)
    .where('due_at', '>', row.due_at - MAX_GAP)
    .where('state', 'in', isOneDeliveryPerDate(occurrence.settings) ? ['fetching', 'done', 'unchanged'] : ['fetching'])
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  return earlier !== undefined && occurrence.isSameAs(earlier);
}
