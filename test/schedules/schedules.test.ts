import { expect, test } from 'vitest';
import { MINUTE, startAt } from '../scenarios/setup.ts';
import { PARTNERS } from '../support/partners.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

async function startWithSchedule(time, schedule, answer = (visit) => visit.file(Buffer.from(visit.path))) {
  const [world, site] = [await startAt(time), await startSite(answer)];
  const body = { name: 'rates', cron: '30 2 * * *', timezone: 'Europe/Berlin', ...(await schedule(site, world)) };
  const { id } = await world.ann.call('addSchedule', { body });
  const states = async () => (await world.ann.call('listRuns', { id })).items.map(({ state }) => state).reverse();
  return { ...world, site, id, body, states };
}

test.for([
  ['spring', '2027-03-26T12:00:00Z', '2027-03-29T12:00:00Z', ['03-26', '03-27', '03-28']],
  ['autumn', '2027-10-29T12:00:00Z', '2027-11-01T12:00:00Z', ['10-29', '10-30', '10-31']],
])(
  'runs missed during downtime across the %s clock change each run once, for their own date',
  async ([, from, to, dates]) => {
    const { server, ann, clock, site, states } = await startWithSchedule(from, ({ url }) => ({
      url: `${url}/{yesterday:MM-DD}.csv`,
      folder: '{date:YYYY}',
    }));
    for (const _restart of [1, 2]) {
      await server.stop();
      clock.skipTo(to);
      await server.start();
      await expect.poll(states).toEqual(['done', 'done', 'done']);
    }
    expect([ann.files(), site.visits.length]).toEqual([dates.map((date) => `2027/${date}.csv`), 3]);
  },
);

test('missed runs of a link with no date fetch it once', async () => {
  const { clock, site, states } = await startWithSchedule('2027-01-01T12:00:00Z', ({ url }) => ({
    url: `${url}/latest.csv`,
  }));
  clock.skipTo('2027-01-04T12:00:00Z');
  await expect.poll(states).toEqual(['merged', 'merged', 'done']);
  expect(site.visits).toHaveLength(1);
});

test('a missing file is requested until the deadline, and the run then ends in the state "nothing"', async () => {
  let isThere = false;
  const answer = (visit) => (isThere ? visit.file(Buffer.from('rates')) : visit.reply(404));
  const { ann, clock, site, id, states, alerts } = await startWithSchedule(
    '2027-01-01T01:00:00Z',
    ({ url }) => ({ url: `${url}/{date}.csv`, waitFor: '1h', askEvery: '10m' }),
    answer,
  );
  clock.skipTo('2027-01-01T01:30:00Z');
  for (let asks = 1; asks <= 5; asks += 1) {
    await until(`ask ${asks} to end`, async () => site.visits.length === asks && (await ann.count('running')) === 0);
    clock.skip(10 * MINUTE);
  }
  await until('the deadline', async () => clock.skip(2 * MINUTE) ?? (await states())[0] === 'nothing', { everyMs: 40 });
  expect((await alerts()).map(({ title }) => title)).toEqual([
    'Schedule rates found no files for 2027-01-01 02:30 Europe/Berlin',
  ]);

  isThere = true;
  await ann.call('backfill', { id, body: { from: '2027-01-01', to: '2027-01-01' } });
  await expect.poll(states).toEqual(['done']);
  expect([ann.files(), await ann.count()]).toEqual([['2027-01-01.csv'], 1]);
});

test("a connection's files are each fetched once, and again when they change", async () => {
  const partner = await PARTNERS.folder();
  const schedule = async (_site, { ann }) => {
    await ann.call('addConnection', { body: { name: 'bank', ...partner.settings() } });
    return { from: 'bank', pattern: '*.csv', settle: '0s', waitFor: '0s', cron: '0 * * * *' };
  };
  const { ann, clock, states } = await startWithSchedule('2027-01-01T00:30:00Z', schedule);
  const nextRun = async (files) => {
    const { length } = await states();
    for (const [name, content] of Object.entries(files)) await partner.put(name, content);
    clock.skip(60 * MINUTE);
    return until('the run', async () =>
      (await states()).slice(length).find((state) => ['done', 'nothing'].includes(state)),
    );
  };
  expect([
    await nextRun({ 'a.csv': '1', 'b.csv': '2', 'c.txt': '3' }),
    await nextRun({}),
    await nextRun({ 'a.csv': 'more' }),
  ]).toEqual(['done', 'nothing', 'done']);
  expect(ann.files()).toEqual(['a (1).csv', 'a.csv', 'b.csv']);
  await expect(ann.call('removeConnection', { id: (await ann.call('listConnections')).items[0].id })).rejects.toThrow(
    'is used by the schedule "rates"',
  );
});

test('the preview lists the next runs, a login is hidden but kept, and invalid settings are refused', async () => {
  const { ann, clock, site, id, body } = await startWithSchedule('2027-01-01T12:00:00Z', ({ host }) => ({
    url: `http://me:hush@${host}/r/{date-2:YYYYMMDD}`,
    fileName: 'r-{date}.csv',
    businessDaysOnly: true,
  }));
  const [first] = (await ann.call('previewSchedule', { body })).items;
  expect(first).toEqual({
    dueAt: '2027-01-04T01:30:00.000Z',
    source: `${site.url}/r/20270102`,
    target: 'My files/r-2027-01-04.csv',
    skipped: null,
  });
  const { url } = await ann.call('getSchedule', { id });
  expect(url).toBe(`${site.url}/r/{date-2:YYYYMMDD}`);
  await ann.call('changeSchedule', { id, body: { ...body, url } });
  clock.skipTo(first.dueAt);
  expect((await until('the run', () => site.visits[0])).headers.authorization).toBe(`Basic ${btoa('me:hush')}`);

  for (const [wrong, reason] of [
    [{ cron: 'daily' }, 'not a valid cron'],
    [{ cron: '0 0 31 2 *' }, 'never occurs'],
    [{ timezone: 'Berlin' }, 'Unknown time zone'],
    [{ fileName: '{date:yyyy}' }, 'Use YYYY'],
  ]) {
    await expect(ann.call('previewSchedule', { body: { ...body, ...wrong } })).rejects.toThrow(reason);
  }
});

test('files named __proto__ and constructor settle and are fetched', async () => {
  const { ann, partner, clock, rest } = await startAt('2027-06-01T05:00:00Z');
  const [bank, names] = [await partner('bank'), ['__proto__', 'constructor']];
  for (const name of names) await bank.put(name, 'x');
  await ann.call('addSchedule', { body: { name: 'all', cron: '0 6 * * *', timezone: 'UTC', from: 'bank' } });
  for (const time of ['06:00', '06:01']) {
    clock.skipTo(`2027-06-01T${time}:00Z`);
    await rest();
  }
  expect(ann.files()).toEqual(names);
});
