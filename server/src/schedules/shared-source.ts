// Warns when two schedules delete or move the same source files, because each schedule would then get only some of the
// files.

import {
  anyDateMatcher,
  fillDates,
  hasWildcards,
  mayMatchSameName,
  namePartOf,
  type ScheduleSettings,
  toAnyDateGlob,
} from '@towline/shared';
import { type Actor, can } from '../accounts/can.ts';
import type { Sql } from '../db/database.ts';
import { formatNameList } from '../db/resource-names.ts';
import { matcherOf } from '../lib/glob.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

const ANY_TIME = '2000-01-01T00:00';

/** A schedule's settings, prepared for many comparisons. */
interface SourceMatcher {
  settings: ScheduleSettings;
  segments: string[];
  isOwnFolder(path: string): boolean;
}

function sourceMatcherOf(settings: ScheduleSettings): SourceMatcher {
  const { fromFolder } = settings;
  return { settings, segments: fillDates(fromFolder, ANY_TIME).split('/'), isOwnFolder: anyDateMatcher(fromFolder) };
}

function removesFiles({ afterFetch = 'leave' }: ScheduleSettings): boolean {
  return afterFetch !== 'leave';
}

/** Whether the first schedule lists the second schedule's folder on any date. */
function listsFolderOf(
  { settings: { fromFolder, follow }, segments, isOwnFolder }: SourceMatcher,
  other: SourceMatcher,
): boolean {
  const folder = follow ? other.segments.slice(0, segments.length) : other.segments;
  return (follow && fromFolder === '') || isOwnFolder(folder.join('/'));
}

/** False only if it is certain that no name matches both patterns. */
function mayOverlap(a: string, b: string): boolean {
  if (a === '*' || b === '*') return true;
  if (!hasWildcards(a)) return matcherOf(toAnyDateGlob(b))(a);
  return hasWildcards(b) ? mayMatchSameName(a, b) : matcherOf(toAnyDateGlob(a))(b);
}

/** Returns the first folder in an `include` glob, or `*` if the glob matches in any folder. */
function topFolderOf(glob: string): string {
  return /^([^/{}]+)\//.exec(glob.replace(/^\.?\//, ''))?.[1] ?? '*';
}

function isExcludedBy({ exclude }: ScheduleSettings, ...namePatterns: string[]): boolean {
  return namePatterns.some((pattern) => exclude.includes(pattern));
}

function mayTakeSameFile(a: ScheduleSettings, b: ScheduleSettings): boolean {
  const globsOf = ({ include }: ScheduleSettings): string[] => (include.length > 0 ? include : ['*']);
  return globsOf(a).some((globA) =>
    globsOf(b).some((globB) => {
      const [namesA, namesB] = [
        [a.pattern, namePartOf(globA)],
        [b.pattern, namePartOf(globB)],
      ];
      if (isExcludedBy(a, ...namesB) || isExcludedBy(b, ...namesA)) return false;
      if (a.fromFolder === b.fromFolder && !mayOverlap(topFolderOf(globA), topFolderOf(globB))) return false;
      return namesA.every((nameA) => namesB.every((nameB) => mayOverlap(nameA, nameB)));
    }),
  );
}

/**
 * Finds schedules that compete for the same source files. Create one instance for each request, because it caches each
 * connection's schedules.
 */
export class SharedSources {
  readonly #sql: Sql;
  readonly #user: Actor;
  readonly #byConnection = new Map<string, (SourceMatcher & { row: NamedSchedule })[]>();

  constructor(sql: Sql, user: Actor) {
    this.#sql = sql;
    this.#user = user;
  }

  /**
   * Returns a warning if other schedules remove the same files, or null. The warning names only the schedules that the
   * user may see.
   */
  async warningFor(
    { id, source_id }: { id: string; source_id: string | null },
    settings: ScheduleSettings,
  ): Promise<string | null> {
    if (source_id === null || !removesFiles(settings)) return null;
    const matcher = sourceMatcherOf(settings);
    const competitors = (await this.#removingSchedulesOn(source_id))
      .filter((other) => other.row.id !== id && (listsFolderOf(matcher, other) || listsFolderOf(other, matcher)))
      .flatMap((other) => (mayTakeSameFile(settings, other.settings) ? other.row : []));
    if (competitors.length === 0) return null;
    const visible = competitors.filter((row) => can(this.#user, 'see', row));
    const names = [
      formatNameList('schedule', visible),
      visible.length < competitors.length && "another user's schedule",
    ];
    return `These files are also deleted or moved by ${names.filter(Boolean).join(' and ')}. Each file is downloaded only by the schedule that finds it first.`;
  }

  async #removingSchedulesOn(connectionId: string): Promise<(SourceMatcher & { row: NamedSchedule })[]> {
    const cached = this.#byConnection.get(connectionId);
    if (cached) return cached;
    const rows = await selectSchedules(this.#sql).where('source_id', '=', connectionId).orderBy('name').execute();
    const all = await mapInSlices(rows, (row) => ({ row, ...sourceMatcherOf(settingsOf(row)) }));
    const matchers = all.filter(({ settings }) => settings.enabled && removesFiles(settings));
    this.#byConnection.set(connectionId, matchers);
    return matchers;
  }
}
