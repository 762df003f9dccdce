import { expect, test } from 'vitest';
import { PARTNERS } from '../../support/partners.ts';
import { startSite } from '../../support/site.ts';
import { at, DAILY, expecting, HOUR } from '../setting.ts';

test('unfinished, empty, hidden and growing files are no arrival', async () => {
  const { put, settle, skipTo, state } = await expecting(DAILY);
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

test('a marker, a least size, a least count and an empty file each decide as they are set', async () => {
  const { put, settle, skipTo, grid } = await expecting({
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

test("a late file is its own day's, and neither it nor an old one stands in for another's", async () => {
  const { put, settle, skipTo, grid, types } = await expecting(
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
  const { server, clock, skipTo, grid, alerts } = await expecting({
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

test('a file that came in time during downtime raises no false alarm', async () => {
  const { server, clock, put, settle, grid, types } = await expecting(DAILY);
  await settle();
  await server.stop();
  clock.skipTo(at(1, '05:00'));
  put('in/a.csv');
  clock.skipTo(at(1, '11:00'));
  await server.start();
  await settle();
  expect([await grid(1), await types()]).toEqual(['on_time', []]);
});

test('a file that came late during downtime is late', async () => {
  const { server, clock, put, settle, grid, types } = await expecting(DAILY);
  await settle();
  await server.stop();
  clock.skipTo(at(1, '08:00'));
  put('in/a.csv');
  clock.skipTo(at(1, '11:00'));
  await server.start();
  await settle();
  expect([await grid(1), await types()]).toEqual(['late', ['missing', 'recovered']]);
});

test("Friday's file on Saturday is late, and is not Monday's", async () => {
  const { put, settle, skipTo, grid } = await expecting({ ...DAILY, businessDaysOnly: true });
  await skipTo(at(5, '09:00'));
  put('in/a.csv');
  await settle();
  await skipTo(at(7, '06:01'));
  expect(await grid(4)).toBe('late not_due not_due missing');
});

test('by interval, files that arrive in the same instant leave the next deadline standing', async () => {
  const { clock, put, settle, skipTo, types } = await expecting({ every: '2h', timezone: 'UTC' });
  await skipTo(at(1, '01:00'));
  const instant = clock.now();
  for (const name of ['a', 'b', 'c']) put(`in/${name}.csv`, '1', instant);
  await settle();
  await skipTo(at(1, '02:50'));
  expect(await types()).toEqual([]);
  await skipTo(at(1, '03:10'));
  expect(await types()).toEqual(['missing']);
});

test('by interval, an outage alerts once, a weekend does not count, and a file counts once', async () => {
  const { put, settle, skipTo, grid, types } = await expecting({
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

test('a pause needs an end, and the feed is expected again after it', async () => {
  const { ann, id, skipTo, state, grid } = await expecting(DAILY);
  for (const body of [{}, { until: '2040-01-01T00:00:00Z' }])
    await expect(ann.call('pauseFeed', { id, body })).rejects.toMatchObject({ code: 'invalid_input' });
  await ann.call('pauseFeed', { id, body: { until: at(3, '00:00') } });
  await skipTo(at(2, '12:00'));
  expect(await state()).toBe('paused');
  await skipTo(at(3, '06:01'));
  expect([await state(), await grid(3)]).toEqual(['missing', 'paused paused missing']);
});

test('a folder that cannot be listed is said to be so, not to be empty', async () => {
  const connect = async ({ ann }) => {
    const partner = await PARTNERS.webdav();
    await ann.call('addConnection', {
      body: { name: 'bank', ...partner.settings(partner.port), ...partner.wrongLogin },
    });
  };
  const { ann, id, skipTo, alerts } = await expecting({ ...DAILY, connection: 'bank' }, connect);
  await skipTo(at(1, '06:01'));
  expect((await ann.call('getFeed', { id })).problem).toContain('refused the login');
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
  } = await expecting({ ...DAILY, forwardTo: { destination: 'erp', folder: 'import' } }, withFolderConnection);
  await settle();
  put('in/a.csv');
  await settle();
  await expect.poll(() => partner.files()).toEqual(['import/a.csv']);
  await settle();
  expect(await ann.count()).toBe(1);
});

test('deliveries count, also when the partner collects them at once', async () => {
  const {
    ann,
    given: partner,
    skipTo,
    grid,
  } = await expecting({ ...DAILY, connection: 'erp', watch: 'transfers' }, withFolderConnection);
  await ann.download(`${(await startSite((visit) => visit.file(Buffer.from('1')))).url}/a.csv`, {
    destination: 'erp',
    folder: 'in',
  });
  await partner.take('in/a.csv');
  await skipTo(at(2, '06:01'));
  expect(await grid(2)).toBe('on_time missing');
});

test('the register goes out and comes back as CSV, and keeps what CSV does not hold', async () => {
  const { ann, id } = await expecting({ ...DAILY, grace: '1h', contact: '=cmd|"/c calc"!A1, Zoë' });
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
    'Row 4: "soon" is not a due time',
  );
  expect((await ann.call('listFeeds')).items).toHaveLength(2);
});
