// Warns when two schedules delete or move the same source files, so that each would get only some of them.

import { anyDateMatcher, fillDates, onAnyDate, type ScheduleSettings } from '@towline/shared';
import { type Actor, can } from '../../access/can.ts';
import type { Sql } from '../../db/database.ts';
import { theNamed } from '../../db/named.ts';
import { matcherOf } from '../../lib/glob.ts';
import { selectSchedules, settingsOf } from './stored-schedule.ts';

const ANY_TIME = '2000-01-01T00:00';
const WILDCARDS = /[*?[{\\](.*[*?\]}\\])?/s;

function removesFiles({ afterFetch = 'leave' }: ScheduleSettings): boolean {
  return afterFetch !== 'leave';
}

/** Whether the first schedule lists the second schedule's folder, on some day. */
function listsFolderOf({ fromFolder, follow }: ScheduleSettings, other: ScheduleSettings): boolean {
  const segments = fillDates(other.fromFolder, ANY_TIME).split('/');
  const folder = follow ? segments.slice(0, fromFolder.split('/').length) : segments;
  return (follow && fromFolder === '') || anyDateMatcher(fromFolder)(folder.join('/'));
}

/** False only if it is certain that no name matches both patterns. */
function mayMatchSameName(...patterns: [string, string]): boolean {
  const [a = '', b = ''] = patterns.map(onAnyDate);
  if (!WILDCARDS.test(a)) return matcherOf(b)(a);
  if (!WILDCARDS.test(b)) return matcherOf(a)(b);
  const [[startA = '', , endA = ''], [startB = '', , endB = '']] = [a.split(WILDCARDS), b.split(WILDCARDS)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** Names only the schedules that the user may see. */
export async function sharedSourceWarning(
  sql: Sql,
  user: Actor,
  { id, source_id }: { id: string; source_id: string | null },
  settings: ScheduleSettings,
): Promise<string | null> {
  if (source_id === null || !removesFiles(settings)) return null;
  const rows = await selectSchedules(sql)
    .where('source_id', '=', source_id)
    .where('id', '!=', id)
    .orderBy('name')
    .execute();
  const rivals = rows.filter((row) => {
    const other = settingsOf(row);
    const sharesFolder = listsFolderOf(settings, other) || listsFolderOf(other, settings);
    return other.enabled && removesFiles(other) && sharesFolder && mayMatchSameName(settings.pattern, other.pattern);
  });
  if (rivals.length === 0) return null;
  const visible = rivals.filter((row) => can(user, 'see', row));
  const names = [theNamed('schedule', visible), visible.length < rivals.length && "someone else's schedule"];
  return `These files are also deleted or moved by ${names.filter(Boolean).join(' and ')}. A file goes only to the schedule that takes it first.`;
}
