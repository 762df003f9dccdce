import { cronOfTime, type FeedSettings, InputError, normalizeDuration, splitZone, timeOfCron } from '@towline/shared';

type Timing = Pick<FeedSettings, 'every' | 'cron' | 'timezone'>;

/** Parses a duration as people type it, or in milliseconds as the API accepts it. */
function parseDurationCell(text: string): string | undefined {
  return /^[\d.]+ ?ms$/.test(text) ? text : normalizeDuration(text);
}

/** Parses the `grace` column: `30m`, `2 hours`, or `0:30`, which is how a spreadsheet writes hours and minutes. */
export function readGrace(cell: string): string {
  const [, hours, minutes] = /^(\d{1,3}):([0-5]\d)(?::00)?$/.exec(cell) ?? [];
  if (hours) return `${Number(hours) * 60 + Number(minutes)}m`;
  const grace = /^(0|-|none)$/i.test(cell) ? '0s' : /^\d/.test(cell) && parseDurationCell(cell);
  if (!grace) throw new InputError(`grace is "${cell}". Add a unit, such as 30m or 2 hours.`);
  return grace;
}

/** Parses the `due_by` column. `timezone` is undefined if the cell has no time zone. */
export function readDueBy(cell: string): Timing {
  const { text, timezone } = splitZone(cell);
  const every = /^every /i.test(text) && parseDurationCell(text.slice('every '.length));
  if (every) return { every, cron: undefined, timezone };
  const cron = /^cron /i.test(text) ? text.slice('cron '.length) : cronOfTime(text);
  if (cron) return { every: undefined, cron, timezone };
  throw new InputError(
    `"${text}" is not a valid due time. Examples: 06:30, 06:30 Europe/Berlin, every 4h, cron 0 6 * * 1.`,
  );
}

/** False for the time zones that `readDueBy` does not recognise, such as `Japan`. */
export function fitsInDueBy(timezone: string): boolean {
  return splitZone(`06:00 ${timezone}`).timezone === timezone;
}

export function writeDueBy({ every, cron = '', timezone = '' }: Timing): string {
  const byCron = timeOfCron(cron) === cron ? `cron ${cron}` : timeOfCron(cron);
  return [every ? `every ${every}` : byCron, fitsInDueBy(timezone) && timezone].filter(Boolean).join(' ');
}
