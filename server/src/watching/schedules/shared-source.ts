// Warns when two schedules delete or move the same source files, so that each would get only some of them.

import {
  anyDateMatcher,
  fillDates,
  hasWildcards,
  mayMatchSameName,
  namePartOf,
  onAnyDate,
  type ScheduleSettings,
} from '@towline/shared';
import { type Actor, can } from '../../access/can.ts';
import type { Sql } from '../../db/database.ts';
import { theNamed } from '../../db/named.ts';
import { matcherOf } from '../../lib/glob.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

const ANY_TIME = '2000-01-01T00:00';

/** A schedule's settings, prepared for many comparisons. */
interface Collector {
  settings: ScheduleSettings;
  segments: string[];
  isOwnFolder(path: string): boolean;
}

function collectorOf(settings: ScheduleSettings): Collector {
  const { fromFolder } = settings;
  return { settings, segments: fillDates(fromFolder, ANY_TIME).split('/'), isOwnFolder: anyDateMatcher(fromFolder) };
}

function removesFiles({ afterFetch = 'leave' }: ScheduleSettings): boolean {
  return afterFetch !== 'leave';
}

/** Whether the first schedule lists the second schedule's folder, on some day. */
function listsFolderOf(
  { settings: { fromFolder, follow }, segments, isOwnFolder }: Collector,
  other: Collector,
): boolean {
  const folder = follow ? other.segments.slice(0, segments.length) : other.segments;
  return (follow && fromFolder === '') || isOwnFolder(folder.join('/'));
}

/** False only if it is certain that no name matches both patterns. */
function mayOverlap(a: string, b: string): boolean {
  if (a === '*' || b === '*') return true;
  if (!hasWildcards(a)) return matcherOf(onAnyDate(b))(a);
  return hasWildcards(b) ? mayMatchSameName(a, b) : matcherOf(onAnyDate(a))(b);
}

/** The first folder that an `include` glob names, or `*` if the glob matches in any folder. */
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

/** Serves one request. It reads each connection's schedules once. */
export class SharedSources {
  readonly #sql: Sql;
  readonly #user: Actor;
  readonly #byConnection = new Map<string, (Collector & { row: NamedSchedule })[]>();

  constructor(sql: Sql, user: Actor) {
    this.#sql = sql;
    this.#user = user;
  }

  /** Names only the schedules that the user may see. */
  async warningFor(
    { id, source_id }: { id: string; source_id: string | null },
    settings: ScheduleSettings,
  ): Promise<string | null> {
    if (source_id === null || !removesFiles(settings)) return null;
    const own = collectorOf(settings);
    const rivals = (await this.#collectorsOn(source_id))
      .filter((other) => other.row.id !== id && (listsFolderOf(own, other) || listsFolderOf(other, own)))
      .flatMap((other) => (mayTakeSameFile(settings, other.settings) ? other.row : []));
    if (rivals.length === 0) return null;
    const visible = rivals.filter((row) => can(this.#user, 'see', row));
    const names = [theNamed('schedule', visible), visible.length < rivals.length && "someone else's schedule"];
    return `These files are also deleted or moved by ${names.filter(Boolean).join(' and ')}. A file goes only to the schedule that takes it first.`;
  }

  async #collectorsOn(connectionId: string): Promise<(Collector & { row: NamedSchedule })[]> {
    const known = this.#byConnection.get(connectionId);
    if (known) return known;
    const rows = await selectSchedules(this.#sql).where('source_id', '=', connectionId).orderBy('name').execute();
    const all = await mapInSlices(rows, (row) => ({ row, ...collectorOf(settingsOf(row)) }));
    const collectors = all.filter(({ settings }) => settings.enabled && removesFiles(settings));
    this.#byConnection.set(connectionId, collectors);
    return collectors;
  }
}
