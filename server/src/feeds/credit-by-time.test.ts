import { feedSettingsSchema } from '@towline/shared';
import { expect, test } from 'vitest';
import { dueTimeByArrival } from './credit-by-time.ts';
import { FeedRules } from './feed-rules.ts';

/** Parses a day and time in June 2027. For example, `7 06:00` is Monday, 7 June. */
const time = (text) => Date.parse(`2027-06-${text.replace(/^(\d) /, '0$1 ').replace(' ', 'T')}Z`);
const DAILY = { cron: '0 6 * * *' };
const HOURLY = { cron: '0 * * * *' };
const AT_DAWN = { '5 06:00': '5 05:50', '6 06:00': '6 05:40' };
const AT_NIGHT = { '5 06:00': '4 22:00', '6 06:00': '5 22:10' };

test.for([
  [
    'an evening file counts for the missed deadline of that morning',
    DAILY,
    { ...AT_DAWN, '7 06:00': null },
    '7 19:00',
    '7 06:00',
  ],
  [
    'an evening file counts for the missed deadline if there is no history',
    DAILY,
    { '7 06:00': null },
    '7 22:00',
    '7 06:00',
  ],
  [
    'a file just after midnight counts for the missed deadline of the day before',
    DAILY,
    { ...AT_DAWN, '7 06:00': null },
    '8 00:30',
    '7 06:00',
  ],
  [
    'a file at the usual time counts for the next deadline, not for the missed one',
    DAILY,
    { ...AT_DAWN, '7 06:00': null },
    '8 05:30',
    '8 06:00',
  ],
  [
    'an evening file counts for the next deadline if files usually arrive the evening before',
    DAILY,
    { ...AT_NIGHT, '7 06:00': null },
    '7 22:30',
    '8 06:00',
  ],
  [
    'a midday file counts for the missed deadline even if files usually arrive the evening before',
    DAILY,
    { ...AT_NIGHT, '7 06:00': null },
    '7 13:00',
    '7 06:00',
  ],
  [
    'a file at the usual time counts for the next deadline after the due time was moved',
    { cron: '0 12 * * *' },
    { ...AT_DAWN, '7 12:00': null },
    '8 05:45',
    '8 12:00',
  ],
  [
    'one early file does not change the usual arrival time',
    DAILY,
    { '4 06:00': '3 15:00', ...AT_DAWN, '7 06:00': null },
    '7 19:00',
    '7 06:00',
  ],
  [
    'a second late evening file in a row still counts for the missed deadline',
    DAILY,
    { '6 06:00': '6 22:00', '7 06:00': null },
    '7 22:00',
    '7 06:00',
  ],
  [
    'a third evening file in a row sets the usual arrival time and counts for the next deadline',
    DAILY,
    { '5 06:00': '5 22:00', '6 06:00': '6 22:00', '7 06:00': null },
    '7 22:00',
    '8 06:00',
  ],
  [
    'repeated late files at 14:00 do not become the usual arrival time',
    DAILY,
    { '5 06:00': '5 14:00', '6 06:00': '6 14:00', '7 06:00': null },
    '7 14:00',
    '7 06:00',
  ],
  [
    'a backlog file counts for an earlier missed deadline',
    DAILY,
    { '6 06:00': null, '7 06:00': '7 19:00' },
    '7 19:01',
    '6 06:00',
  ],
  ['an extra backlog file does not count for the next deadline', DAILY, { '7 06:00': '7 19:00' }, '7 19:01', '7 06:00'],
  [
    'a corrected file counts for the deadline that was already met that day',
    DAILY,
    { '7 06:00': '7 05:50' },
    '7 15:00',
    '7 06:00',
  ],
  [
    'after a met deadline, an evening file counts for the next deadline',
    DAILY,
    { '7 06:00': '7 05:50' },
    '7 22:00',
    '8 06:00',
  ],
  [
    'a file within a long grace period counts for the open deadline',
    { ...DAILY, grace: '20h' },
    { ...AT_DAWN, '7 06:00': null },
    '7 23:00',
    '7 06:00',
  ],
  [
    'a file at the usual time counts for the next deadline even within a long grace period',
    { ...DAILY, grace: '2d' },
    { ...AT_DAWN, '7 06:00': null },
    '8 05:50',
    '8 06:00',
  ],
  [
    'a file on Friday evening counts for Monday if files usually arrive the evening before',
    { cron: '0 6 * * 1-5' },
    { '3 06:00': '2 22:00', '4 06:00': '3 22:00' },
    '4 22:00',
    '7 06:00',
  ],
  [
    'a file on Saturday counts for the missed deadline of Friday',
    { cron: '0 6 * * 1-5' },
    { '3 06:00': '3 05:50', '4 06:00': null },
    '5 05:50',
    '4 06:00',
  ],
  [
    'an hourly file that is 45 seconds late counts for the deadline that it missed',
    HOURLY,
    { '7 08:00': '7 07:58', '7 09:00': '7 08:59', '7 10:00': null },
    '7 10:00:45',
    '7 10:00',
  ],
  [
    'an hourly file that is 45 seconds late counts for the missed deadline even after one early file',
    HOURLY,
    { '7 09:00': '7 08:02', '7 10:00': null },
    '7 10:00:45',
    '7 10:00',
  ],
  [
    'an hourly file just after the hour counts for the next deadline if files always arrive then',
    HOURLY,
    { '7 08:00': '7 07:02', '7 09:00': '7 08:02', '7 10:00': null },
    '7 10:02',
    '7 11:00',
  ],
  ['a file from before the last due time counts for no deadline', DAILY, {}, '5 12:00', null],
])('the due time is chosen from the arrival time: %s', ([, timing, history, arrival, expected]) => {
  const rules = new FeedRules(
    feedSettingsSchema.parse({ name: 'a', pattern: '*', owner: 'me', timezone: 'UTC', ...timing }),
  );
  const deadlines = Object.entries(history).map(([due, met]) => {
    const [due_at, met_at] = [time(due), met && time(met)];
    const isInTime = (met_at ?? time(arrival)) <= due_at + rules.graceMs;
    return {
      due_at,
      deadline_at: due_at + rules.graceMs,
      met_at,
      state: met ? (isInTime ? 'on_time' : 'late') : isInTime ? 'due' : 'missing',
    };
  });
  const upcoming = rules.dueAfter(deadlines.at(-1)?.due_at ?? time('7 12:00'));
  expect(dueTimeByArrival(time(arrival), deadlines, upcoming, rules)).toBe(expected && time(expected));
});
