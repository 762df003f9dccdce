// Which of a schedule's files are the newest. The order in which their downloads end plays no part.

import { dayOffsetOf, hasDate, type ListingKind, namingTemplate, unitOfDates } from '@towline/shared';
import { isInTheFuture, type ListedFile } from '../../core/listing.ts';
import type { FileAge } from '../../db/schedule-schema.ts';
import { DAY } from '../../lib/clock.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import type { Run } from './run.ts';

/** Without dates, a page has its latest link first, and names count up. Files with wrong dates come first. */
export async function oldestFirst(kind: ListingKind, files: ListedFile[], now: number): Promise<ListedFile[]> {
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

/** A backfill of a link that has no date anywhere fetches today's file, and not that of its due time. */
export function ageOfLink({ occurrence, row: { due_at, asked_at } }: Run): FileAge {
  const { url, folder, fileName } = occurrence.settings;
  return { dated: hasDate(`${url} ${folder} ${fileName}`) ? due_at : asked_at, first_due_at: due_at, position: 0 };
}

/** The latest date of the files that the schedule has taken. */
async function latestDate({ parts, schedule }: Run): Promise<number> {
  const stored = await parts.queue.database.read
    .selectFrom('run_files')
    .select(({ fn }) => fn.max('dated').as('latest'))
    .where('schedule_id', '=', schedule.id)
    .executeTakeFirst();
  return stored?.latest ?? 0;
}

/** For the files of a listing, which are given oldest first. */
export async function agesIn(run: Run, files: ListedFile[]): Promise<(file: ListedFile, position: number) => FileAge> {
  const [{ due_at, asked_at }, now] = [run.row, run.parts.queue.clock.now()];
  const template = namingTemplate(run.occurrence.settings);
  // The date in a file's path counts first, because an old day's file may have been uploaded again today.
  const period = run.occurrence.period(unitOfDates(template));
  const dayOffset = dayOffsetOf(template);
  const earliest = dayOffset === null ? Number.NEGATIVE_INFINITY : period.start;
  const latest = hasDate(template) ? period.end : Number.POSITIVE_INFINITY;
  const hasWrongDates = files.some((file) => isInTheFuture(file, now));
  // A file with a wrong date ranks above the files of earlier runs, and below newer files that come with it or later.
  const substitute = hasWrongDates ? await latestDate(run) : 0;
  function dateOf(file: ListedFile): number {
    const date = isInTheFuture(file, now) ? substitute : (file.date ?? asked_at);
    // Yesterday's files keep their order when they are moved into the run's day.
    return Math.min(Math.max(date - (dayOffset ?? 0) * DAY, earliest), latest);
  }
  return (file, position) => ({ dated: dateOf(file), first_due_at: due_at, position });
}
