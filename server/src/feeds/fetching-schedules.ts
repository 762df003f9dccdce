// Finds the schedules that can bring in an expected file. Nothing links the two, so their settings are compared.
import {
  type Feed,
  type FeedSettings,
  isAtOrBelow,
  mayMatchSameName,
  nameOf,
  referenceTo,
  type Schedule,
  type ScheduleSettings,
  toAnyDateGlob,
} from '@towline/shared';

type Owned = { team: string | null };

/** Returns the same text for the same connection, whether a user's item or a team's item names it. Empty for a home. */
function referenceOf({ team }: Owned, name: string | null | undefined): string {
  return name ? referenceTo({ name, team }) : '';
}

/** True if the schedule saves files in the feed's folder, or fetches files from it. */
function usesFolder(feed: FeedSettings & Owned, schedule: ScheduleSettings & Owned): boolean {
  const [connection, folder] = [referenceOf(feed, feed.connection), toAnyDateGlob(feed.folder)];
  const isSame = (name: string | null | undefined, template: string): boolean =>
    referenceOf(schedule, name) === connection &&
    (schedule.follow ? isAtOrBelow(folder, toAnyDateGlob(template)) : folder === toAnyDateGlob(template));
  return (
    isSame(schedule.destination, schedule.folder) ||
    (Boolean(schedule.from) && isSame(schedule.from, schedule.fromFolder))
  );
}

/** A link such as `get?id=7` or `report.php` does not show which name the site gives the file. */
function namePatternOf({ url, follow, fileName, pattern }: ScheduleSettings): string {
  if (!url || follow) return pattern;
  const nameInLink = nameOf(url);
  return fileName || (/^[^?]+\.(?!php|aspx?|jsp|cgi)\w+$/.test(nameInLink) ? nameInLink : '*');
}

/** Returns the schedules that use the feed's folder, and whose file names can match its pattern. */
export function findFetchingSchedules(feed: Feed, schedules: Schedule[]): Schedule[] {
  const settings = feed as Feed & FeedSettings;
  return (schedules as (Schedule & ScheduleSettings)[]).filter(
    (schedule) =>
      usesFolder(settings, schedule) &&
      mayMatchSameName(toAnyDateGlob(namePatternOf(schedule)), toAnyDateGlob(settings.pattern)),
  );
}
