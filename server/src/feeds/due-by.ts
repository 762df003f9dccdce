import { type FeedSettings, InputError, timeOfCron } from '@towline/shared';

type Timing = Pick<FeedSettings, 'every' | 'cron' | 'timezone'>;

const ZONE = /\s+\(?(UTC|GMT|[A-Z][A-Za-z_]+(?:\/[\w+-]+)+)\)?$/;
const DURATION = /^(\d+(?:\.\d+)?)?\s*(s|sec|m|min|h|hr|hour|d|day)(?:ond|ute)?s?$/i;
/** Spreadsheets add seconds, and some put their day zero in front. */
const TIME = /^(?:1899-12-3[01][ T])?(\d{1,2})(?:[:h](\d\d)(?::00)?|\.(\d\d))?\s*(?:([ap])\.?m\.?|h|uhr)?$/i;

function timeAsCron(text: string): string {
  const [, hourText = '', colonMinutes, dotMinutes, half] = TIME.exec(text) ?? [];
  const [hour, minutes] = [Number(hourText), Number(colonMinutes ?? dotMinutes ?? 0)];
  // 0.25 is six in the morning to a spreadsheet, and a bare number may be anything.
  const isAmbiguous = /^(0\.\d+|\d+)$/.test(text);
  if (hourText === '' || isAmbiguous || minutes > 59 || hour > (half ? 12 : 23)) {
    throw new InputError(
      `"${text}" is not a due time. Write one like 06:30, 06:30 Europe/Berlin, every 4h, or cron 0 6 * * 1.`,
    );
  }
  return `${minutes} ${half ? (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour} * * *`;
}

function durationOf(text: string): string | undefined {
  const [, amount = '1', unit] = DURATION.exec(text) ?? [];
  return unit && amount + unit.charAt(0).toLowerCase();
}

/** Reads the `grace` column: `30m`, `2 hours`, or `0:30` as a spreadsheet writes hours and minutes. */
export function readGrace(cell: string): string {
  const [, hours, minutes] = /^(\d{1,3}):([0-5]\d)(?::00)?$/.exec(cell) ?? [];
  if (hours) return `${Number(hours) * 60 + Number(minutes)}m`;
  const grace = /^(0|-|none)$/i.test(cell)
    ? '0s'
    : /^\d+ ?ms$/.test(cell)
      ? cell
      : /^\d/.test(cell) && durationOf(cell);
  if (!grace) throw new InputError(`grace is "${cell}". Write it with its unit, as in 30m or 2 hours.`);
  return grace;
}

/** Reads the `due_by` column. Its time zone is undefined if it names none. */
export function readDueBy(cell: string): Timing {
  const spaced = cell.replace(/\s+/g, ' ');
  const [text, timezone] = [spaced.replace(ZONE, ''), ZONE.exec(spaced)?.[1]];
  const every = /^every /i.test(text) && durationOf(text.slice('every '.length));
  if (every) return { every, cron: undefined, timezone };
  return { every: undefined, cron: /^cron /i.test(text) ? text.slice('cron '.length) : timeAsCron(text), timezone };
}

export function writeDueBy({ every, cron = '', timezone }: Timing): string {
  const byCron = timeOfCron(cron) === cron ? `cron ${cron}` : timeOfCron(cron);
  return [every ? `every ${every}` : byCron, timezone].filter(Boolean).join(' ');
}
