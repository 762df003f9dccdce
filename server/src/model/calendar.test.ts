import { addDays } from '@towline/shared';
import { expect, test } from 'vitest';
import { Calendar } from './calendar.ts';

const iso = (time) => time && new Date(time).toISOString().slice(0, 16);

test.for([
  ['Europe/Berlin', '2027-03-28', '2027-03-27T23:00'],
  ['Europe/Berlin', '2027-03-29', '2027-03-28T22:00'],
  ['America/Havana', '2027-03-14', '2027-03-14T05:00'],
  ['America/Havana', '2027-11-07', '2027-11-07T04:00'],
  ['America/Santiago', '2027-04-04', '2027-04-04T04:00'],
  ['PST', '2027-07-01', '2027-07-01T07:00'],
  ['jst', '2027-07-01', '2027-06-30T15:00'],
  ['SystemV/EST5', '2027-07-01', '2027-07-01T05:00'],
  ['Pacific/Kiritimati', '2027-01-01', '2026-12-31T10:00'],
])('in the time zone %s, the day %s starts at %s UTC', ([timezone, day, start]) => {
  const calendar = new Calendar({ timezone });
  expect([iso(calendar.startOf(day)), calendar.dayOf(calendar.startOf(day))]).toEqual([start, day]);
});

test.for(['0 * * * *', '*/20 * * * *', '30 2 * * *', '0 0 * * *'])(
  'last() and next() agree on the times of "%s" across both daylight saving changes',
  (cron) => {
    const calendar = new Calendar({ cron, timezone: 'Europe/Berlin' });
    for (const day of ['2027-03-26', '2027-10-29']) {
      const times = calendar.between(Date.parse(day), Date.parse(addDays(day, 4)), 1000);
      expect(times.map((time) => iso(calendar.last(time)))).toEqual(times.map(iso));
      expect(times.slice(1).map((time) => iso(calendar.last(time - 1)))).toEqual(times.slice(0, -1).map(iso));
    }
  },
);

test('last() and next() skip any number of days off, and next() returns null if the cron matches only days off', () => {
  const holidays = Array.from({ length: 1000 }, (_, index) => addDays('2027-01-04', index));
  const calendar = new Calendar({ cron: '0 6 * * *', businessDaysOnly: true, holidays });
  const amid = Date.parse('2028-01-01');
  expect([iso(calendar.last(amid)), iso(calendar.next(amid))]).toEqual(['2027-01-01T06:00', '2029-10-01T06:00']);
  expect(new Calendar({ cron: '0 6 * * SAT', businessDaysOnly: true }).next(amid)).toBeNull();
});

test('the end of an hour is calculated in the local time of the zone', () => {
  const end = new Calendar({ timezone: 'Asia/Kathmandu' }).endOf('hour', Date.parse('2027-01-01T10:20:30Z'));
  expect(iso(end + 1)).toBe('2027-01-01T11:15');
});
