import { expect, test } from 'vitest';
import { normalizeDuration, readCron, readTiming } from './typed-time.ts';

test.for([
  ['6:30 PM', '30 18 * * *'],
  ['6:30\u202fpm', '30 18 * * *'],
  ['12 a.m.', '0 0 * * *'],
  [' 18.30 ', '30 18 * * *'],
  ['noon', '0 12 * * *'],
  ['daily at 6am', '0 6 * * *'],
  ['every day at 06:15', '15 6 * * *'],
  ['Every Monday at 9 AM', '0 9 * * 1'],
  ['7:00 on weekdays', '0 7 * * 1-5'],
  ['every 4 hours', '0 */4 * * *'],
  ['every 120 minutes', '0 */2 * * *'],
  ['every 15 min', '*/15 * * * *'],
  ['hourly', '0 */1 * * *'],
  ['every day', '0 0 * * *'],
  ['0  6 * * MON', '0 6 * * MON'],
  ['cron */5 * * * * *', '*/5 * * * * *'],
  ['@weekly', '@weekly'],
])('the schedule time "%s" is converted to cron', ([typed, cron]) => {
  expect(readCron(typed)).toBe(cron);
});

test.for([
  ['4h', 'for an interval, or 4:00'],
  ['6', 'Enter a time such as'],
  ['13:00 PM', 'Enter a time such as'],
  ['Monday', 'Enter a time such as'],
  ['Monday and Friday at 6am', 'Enter a time such as'],
  ['every 5 hours', 'must divide'],
  ['every 0 minutes', 'must divide'],
  ['every 1.5 hours', 'must divide'],
  ['every 2 days', 'must divide'],
])('the schedule time "%s" is rejected with a reason', ([typed, message]) => {
  expect(() => readCron(typed)).toThrow(message);
});

test('a feed accepts an interval that does not divide a day evenly', () => {
  expect(readTiming('Every 5 hours')).toEqual({ every: '5h' });
});

test.for([
  ['30 minutes', '30m'],
  ['1,5 h', '1.5h'],
  ['1h30m', '90m'],
  ['2 hours and 5 min', '125m'],
  ['an hour', '1h'],
  ['2 weeks', '14d'],
  ['500ms', undefined],
  ['1,500 min', undefined],
  ['30', undefined],
])('the typed duration "%s" is normalized, or yields undefined if it is ambiguous or unsupported', ([typed, plain]) => {
  expect(normalizeDuration(typed)).toBe(plain);
});
