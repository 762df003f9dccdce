// Tests feeds and schedules at sizes that once stalled the server for all users.
import { expect, test } from 'vitest';
import { at, DAILY, HOUR, startAt, startWithFeed } from '../scenarios/setup.ts';

test('an hourly dated feed on a folder with ninety days of files credits only the hours that it expects', async () => {
  const nameOf = (time) => `in/S_${new Date(time).toISOString().replace(/\D/g, '').slice(0, 10)}.csv`;
  const fill = ({ put, clock }) => {
    for (let hour = -2; hour < 2160; hour += 1)
      put(nameOf(clock.now() - hour * HOUR), 'x', clock.now() - Math.max(hour, 0) * HOUR);
  };
  const { skipTo, settle, missed } = await startWithFeed(
    { ...DAILY, cron: '0 * * * *', pattern: 'S_{date:YYYYMMDDHH}.csv' },
    fill,
  );
  await settle();
  await skipTo(at(1, '03:01'));
  expect(await missed()).toEqual(['01 03:00']);
});

test('a feed on thousands of files counts each once, alarms, and is removed with all its arrivals', async () => {
  const fill = ({ put }) => {
    for (let number = 0; number < 5500; number += 1) put(`in/${number}.csv`);
  };
  const { server, ann, id, skipTo, settle, missed } = await startWithFeed({ ...DAILY, minCount: 5500 }, fill);
  const count = (table) =>
    server.withDatabase(async ({ read }) => (await read.selectFrom(table).select('name').execute()).length);
  await settle();
  await skipTo(at(2, '06:01'));
  expect([await missed(), await count('arrivals'), await count('sightings')]).toEqual([['02 06:00'], 5500, 0]);
  await ann.call('removeFeed', { id });
  expect(await count('arrivals')).toBe(0);
});

test('a register of a thousand feeds with long business-day intervals can be imported, listed and imported again', async () => {
  const { ann } = await startAt(at(1, '00:00'));
  const rows = Array.from({ length: 1000 }, (_, number) => `feed ${number},*,every 30d Europe/Berlin,yes`);
  const load = () =>
    ann.call('importFeeds', {
      content: new Blob([['feed,pattern,due_by,business_days_only', ...rows].join('\n')]),
      query: {},
    });
  expect([await load(), await load()]).toMatchObject([{ added: 1000 }, { added: 0, updated: 1000 }]);
  const { items } = await ann.call('listFeeds');
  expect([new Set(items.map(({ id }) => id)).size, items[0].nextDeadlineAt.slice(0, 10)]).toEqual([1000, '2027-07-13']);
});
