import { expect, test } from 'vitest';
import { at, DAILY, HOUR, startWithFeed } from '../scenarios/setup.ts';
import { PARTNERS } from '../support/partners.ts';
import { startSite } from '../support/site.ts';

test('unfinished, empty, hidden and growing files do not count as arrivals', async () => {
  const { put, settle, skipTo, state } = await startWithFeed(DAILY);
  for (const name of ['a.csv.part', 'a.csv.FILEPART', '.a.csv', '~$a.csv', 'a.txt', 'sub/a.csv']) put(`in/${name}`);
  put('in/empty.csv', '');
  for (let second = 10; second < 60; second += 10) {
    put('in/growing.csv', 'x'.repeat(second));
    await skipTo(Date.parse(at(1, '00:31')) + second * 2000);
  }
  expect(await state()).toBe('waiting');
  await settle();
  expect(await state()).toBe('ok');
});

test('marker, minBytes, minCount and emptyMeansNothingToday each decide whether a day is on time', async () => {
  const { put, settle, skipTo, grid } = await startWithFeed({
    ...DAILY,
    marker: '{stem}.ok',
    minBytes: 5,
    minCount: 2,
    emptyMeansNothingToday: true,
  });
  const day = async (number, files) => {
    await skipTo(at(number, '01:00'));
    for (const [name, content] of Object.entries(files)) put(`in/${name}`, content);
    await settle();
    await skipTo(at(number, '06:01'));
  };
  await day(1, { 'a.csv': 'enough', 'a.ok': '', 'b.csv': 'enough', 'b.ok': '' });
  await day(2, { 'c.csv': 'enough', 'c.ok': '', 'unmarked.csv': 'enough', 'd.csv': 'tiny', 'd.ok': '' });
  await day(3, { 'e.csv': '', 'e.ok': '' });
  expect(await grid(3)).toBe('on_time missing on_time');
});

test('a late file counts for its own day, and neither a late nor an old file counts for another day', async () => {
  const { put, settle, skipTo, grid, types } = await startWithFeed(
    DAILY,
    (world) => world.clock.skip(-72 * HOUR) ?? world.put('in/old.csv') ?? world.clock.skip(72 * HOUR),
  );
  await settle();
  await skipTo(at(1, '09:00'));
  put('in/late.csv');
  put('in/second.csv');
  await settle();
  await skipTo(at(3, '03:00'));
  put('in/early.csv');
  await settle();
  await skipTo(at(3, '07:00'));
  expect([await grid(3), await types()]).toEqual([
    'late missing on_time',
    ['missing', 'recovered', 'missing', 'recovered'],
  ]);
});

test('weekends and holidays are not due, and deadlines that pass during downtime each alert', async () => {
  const { server, clock, skipTo, grid, alerts } = await startWithFeed({
    ...DAILY,
    businessDaysOnly: true,
    holidays: ['2027-06-03'],
  });
  await server.stop();
  clock.skipTo(at(8, '05:00'));
  await server.start();
  await skipTo(at(8, '05:01'));
  expect(await grid(8)).toBe('missing missing not_due missing not_due not_due missing due');
  expect((await alerts()).map(({ title }) => /06-(\d\d)/.exec(title)[1])).toEqual(['01', '02', '04', '07']);
});

test('a file that arrived on time during downtime raises no false alarm', async () => {
  const { server, clock, put, settle, grid, types } = await startWithFeed(DAILY);
  await settle();
  await server.stop();
  clock.skipTo(at(1, '05:00'));
  put('in/a.csv');
  clock.skipTo(at(1, '11:00'));
  await server.start();
  await settle();
  expect([await grid(1), await types()]).toEqual(['on_time', []]);
});

test('a file that arrived late during downtime counts as late', async () => {
  const { server, clock, put, settle, grid, types } = await startWithFeed(DAILY);
  await settle();
  await server.stop();
  clock.skipTo(at(1, '08:00'));
  put('in/a.csv');
  clock.skipTo(at(1, '11:00'));
  await server.start();
  await settle();
  expect([await grid(1), await types()]).toEqual(['late', ['missing', 'recovered']]);
});

test("Friday's file counts as late on Saturday, and does not count for Monday", async () => {
  const { put, settle, skipTo, grid } = await startWithFeed({ ...DAILY, businessDaysOnly: true });
  await skipTo(at(5, '09:00'));
  put('in/a.csv');
  await settle();
  await skipTo(at(7, '06:01'));
  expect(await grid(4)).toBe('late not_due not_due missing');
});

test('with an interval, files that arrive at the same instant still leave a next deadline', async () => {
  const { clock, put, settle, skipTo, types } = await startWithFeed({ every: '2h', timezone: 'UTC' });
  await skipTo(at(1, '01:00'));
  const instant = clock.now();
  for (const name of ['a', 'b', 'c']) put(`in/${name}.csv`, '1', instant);
  await settle();
  await skipTo(at(1, '02:50'));
  expect(await types()).toEqual([]);
  await skipTo(at(1, '03:10'));
  expect(await types()).toEqual(['missing']);
});

test('with an interval, an outage alerts once, a weekend does not count, and a file counts once', async () => {
  const { put, settle, skipTo, grid, types } = await startWithFeed({
    every: '20h',
    businessDaysOnly: true,
    timezone: 'UTC',
  });
  await skipTo(at(4, '12:00'));
  put('in/a.csv');
  await settle();
  await skipTo(at(7, '07:00'));
  expect(await types()).toEqual(['missing', 'recovered']);
  await skipTo(at(7, '09:00'));
  expect([await types(), await grid(7)]).toEqual([
    ['missing', 'recovered', 'missing'],
    'missing missing missing late not_due not_due missing',
  ]);
});

test('a pause requires an end time, after which the file is expected again', async () => {
  const { ann, id, skipTo, state, grid } = await startWithFeed(DAILY);
  for (const body of [{}, { until: '2040-01-01T00:00:00Z' }])
    await expect(ann.call('pauseFeed', { id, body })).rejects.toMatchObject({ code: 'invalid_input' });
  await ann.call('pauseFeed', { id, body: { until: at(3, '00:00') } });
  await skipTo(at(2, '12:00'));
  expect(await state()).toBe('paused');
  await skipTo(at(3, '06:01'));
  expect([await state(), await grid(3)]).toEqual(['missing', 'paused paused missing']);
});

test('a folder that cannot be listed is reported as such, and not as empty', async () => {
  const connect = async ({ ann }) => {
    const partner = await PARTNERS.webdav();
    await ann.call('addConnection', {
      body: { name: 'bank', ...partner.settings(partner.port), ...partner.wrongLogin },
    });
  };
  const { ann, id, skipTo, alerts } = await startWithFeed({ ...DAILY, connection: 'bank' }, connect);
  await skipTo(at(1, '06:01'));
  expect((await ann.call('getFeed', { id })).problem).toContain('rejected the login');
  expect(await alerts()).toMatchObject([
    { type: 'connection.held' },
    { type: 'feed.missing', body: expect.stringContaining('could not be listed') },
  ]);
});

const withFolderConnection = (world) => world.partner('erp');

test('an arrival is forwarded once', async () => {
  const {
    ann,
    given: partner,
    put,
    settle,
  } = await startWithFeed({ ...DAILY, forwardTo: { destination: 'erp', folder: 'import' } }, withFolderConnection);
  await settle();
  put('in/a.csv');
  await settle();
  await expect.poll(() => partner.files()).toEqual(['import/a.csv']);
  await settle();
  expect(await ann.count()).toBe(1);
});

test('deliveries count as arrivals even if the partner collects them immediately', async () => {
  const {
    ann,
    given: partner,
    skipTo,
    grid,
  } = await startWithFeed({ ...DAILY, connection: 'erp', watch: 'transfers' }, withFolderConnection);
  await ann.download(`${(await startSite((visit) => visit.file(Buffer.from('1')))).url}/a.csv`, {
    destination: 'erp',
    folder: 'in',
  });
  await partner.take('in/a.csv');
  await skipTo(at(2, '06:01'));
  expect(await grid(2)).toBe('on_time missing');
});

test('the register can be exported and imported as CSV, and settings that the CSV lacks are kept', async () => {
  const { ann, id } = await startWithFeed({ ...DAILY, grace: '1h', contact: '=cmd|"/c calc"!A1, Zoë' });
  const before = await ann.call('getFeed', { id });
  const exported = await (await ann.api.send('exportFeeds')).text();
  expect(exported).toBe(
    `feed,folder,pattern,due_by,business_days_only,contact,owner,grace,channels\r\nsales,in,*.csv*,06:00 UTC,no,"'=cmd|""/c calc""!A1, Zoë",Finance,1h,\r\n`,
  );
  const load = (csv) => ann.call('importFeeds', { content: new Blob([csv]), query: { timezone: 'Asia/Tokyo' } });
  expect(await load(`${exported}stock,in,S*,6:30 PM,TRUE,\r\n`)).toEqual({ added: 1, updated: 1, ignoredColumns: [] });
  expect(await ann.call('getFeed', { id })).toMatchObject({
    ...before,
    problem: expect.toBeOneOf([null, before.problem]),
  });
  expect((await ann.call('listFeeds')).items[1]).toMatchObject({
    cron: '30 18 * * *',
    timezone: 'Asia/Tokyo',
    businessDaysOnly: true,
    owner: 'ann',
  });
  await expect(load(`${exported}third,in,*,06:00,no,\r\nfourth,in,*,soon,no,`)).rejects.toThrow(
    'Row 4: "soon" is not a valid due time',
  );
  expect((await ann.call('listFeeds')).items).toHaveLength(2);
});
