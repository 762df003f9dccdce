// Ranks a schedule's files by age. The order in which their downloads finish has no effect on the ranking.

import { dateUnitOf, dayOffsetOf, hasDate, type ListingKind, namingTemplate } from '@towline/shared';
import type { FileAge } from '../db/schedule-schema.ts';
import { DAY } from '../lib/clock.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { isInTheFuture, type ListedFile } from '../model/listing.ts';
import type { Run } from './run.ts';

/**
 * Sorts files by date, oldest first. Without dates, a web page is assumed to list its newest link first, and other
 * listings are sorted by name in numeric order. Files dated in the future are sorted first.
 */
export async function sortOldestFirst(kind: ListingKind, files: ListedFile[], now: number): Promise<ListedFile[]> {
  const isByName = kind === 'index' || kind === 'repository' || kind === 'folder';
  const keyed = await mapInSlices(kind === 'page' ? files.toReversed() : files, (file) => ({
    file,
    isCredible: Number(!isInTheFuture(file, now)),
    name: isByName ? file.path.replace(/\d+/g, (digits) => digits.padStart(15, '0')) : '',
  }));
  return keyed
    .sort(
      (a, b) =>
        a.isCredible - b.isCredible ||
        (a.file.date ?? 0) - (b.file.date ?? 0) ||
        Number(a.name > b.name) - Number(a.name < b.name),
    )
    .map(({ file }) => file);
}

/**
 * Returns the age of a single link's file. If the link and its target contain no date, a backfill fetches today's file,
 * so the request time is used instead of the due time.
 */
export function ageOfLink({ occurrence, row: { due_at, asked_at } }: Run): FileAge {
  const { url, folder, fileName } = occurrence.settings;
  return { dated: hasDate(`${url} ${folder} ${fileName}`) ? due_at : asked_at, first_due_at: due_at, position: 0 };
}

/** Returns the latest date among the files that the schedule has taken. */
async function latestDate({ deps, schedule }: Run): Promise<number> {
  const stored = await deps.queue.database.read
    .selectFrom('run_files')
    .select(({ fn }) => fn.max('dated').as('latest'))
    .where('schedule_id', '=', schedule.id)
    .executeTakeFirst();
  return stored?.latest ?? 0;
}

/** Returns a function that gives the age of a listed file. `files` must be sorted oldest first. */
export async function createAgeResolver(
  run: Run,
  files: ListedFile[],
): Promise<(file: ListedFile, position: number) => FileAge> {
  const [{ due_at, asked_at }, now] = [run.row, run.deps.queue.clock.now()];
  const template = namingTemplate(run.occurrence.settings);
  // The date in a file's path takes precedence, because the file of an earlier day may have been uploaded again today.
  const period = run.occurrence.period(dateUnitOf(template));
  const dayOffset = dayOffsetOf(template);
  const earliest = dayOffset === null ? Number.NEGATIVE_INFINITY : period.start;
  const latest = hasDate(template) ? period.end : Number.POSITIVE_INFINITY;
  const hasWrongDates = files.some((file) => isInTheFuture(file, now));
  // A file dated in the future ranks as newer than the files of earlier runs, but older than newer files in this or a
  // later run.
  const substituteDate = hasWrongDates ? await latestDate(run) : 0;
  function dateOf(file: ListedFile): number {
    const date = isInTheFuture(file, now) ? substituteDate : (file.date ?? asked_at);
    // The day offset is removed first, so that yesterday's files keep their order when their dates are clamped to the
    // run's day.
    return Math.min(Math.max(date - (dayOffset ?? 0) * DAY, earliest), latest);
  }
  return (file, position) => ({ dated: dateOf(file), first_due_at: due_at, position });
}
