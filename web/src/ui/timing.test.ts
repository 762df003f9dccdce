import { readCron, readTiming } from '@towline/shared';
import { expect, test } from 'vitest';
import { describeTiming, typedScheduleOf, typedTimeOf } from './timing.ts';

test.each([
  ['0 */6 * * *', {}, 'every 6 hours'],
  ['0 * * * *', { businessDaysOnly: true }, 'every hour on business days'],
  ['*/15 * * * *', {}, 'every 15 minutes'],
  ['0 6 * * *', {}, 'at 06:00 New York every day'],
  ['0 6 * * *', { businessDaysOnly: true }, 'at 06:00 New York on business days'],
  ['30 9 * * 1', { holidays: ['2027-01-04'] }, 'at 09:30 New York on Mondays except on holidays'],
  ['0 6 1 * *', {}, 'at 06:00, on day 1 of the month (New York)'],
])('%s with %j is described as "%s"', (cron, days, text) => {
  expect(describeTiming({ cron, timezone: 'America/New_York', ...days })).toBe(text);
});

test.each([
  'every 6 hours',
  'every hour',
  'every 20 minutes',
  '06:30',
  'Mondays at 09:00',
  'weekdays at 18:00',
  '0 */7 * * *',
  '0 6 1 * *',
])('the form of a schedule shows "%s" as it was typed', (typed) =>
  expect(typedScheduleOf(readCron(typed))).toBe(typed),
);

test('the form of an expected file does not turn fixed due times into an interval since the last arrival', () => {
  expect(readTiming(typedTimeOf('0 */6 * * *'))).toEqual({ cron: '0 */6 * * *' });
});
