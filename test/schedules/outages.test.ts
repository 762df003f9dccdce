import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { at, DAILY } from '../scenarios/setup.ts';
import { MiB, noise } from '../support/bytes.ts';
import { startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { putDated, startScheduling } from './schedule-setup.ts';

const [NOTHING, RECOVERED, FAILED] = ['schedule.nothing', 'schedule.recovered', 'transfer.failed'];

/** A schedule for a link whose site answers with `site.status`. */
async function failingLink(status, path, settings) {
  const site = await startSite((visit) => visit.reply(site.status, {}, visit.path));
  site.status = status;
  const world = await startScheduling({ TOWLINE_RETRY_DELAYS: '90m' });
  return { ...world, ...(await world.add({ url: `${site.url}/${path}`, ...settings })), site };
}

test('an empty folder alerts once even across a restart, sends a daily reminder, and recovers', async () => {
  const { server, add, partner, channel, alerts } = await startScheduling();
  const [bank, hook] = [await partner('bank'), await channel('ops', { events: [NOTHING] })];
  const { run } = await add({ from: 'bank', settle: '0s' });
  await run();
  await server.stop();
  await server.start();
  for (const time of [at(1, '02:00'), at(2, '00:00')]) await run(time);
  expect(await alerts()).toHaveLength(1);
  for (const _hour of [1, 2]) await run();
  expect((await alerts()).map(({ body }) => body.includes('reminder'))).toEqual([false, true]);
  await bank.put('a.csv', '1');
  await run();
  await expect.poll(hook.types).toEqual([NOTHING, NOTHING, RECOVERED]);
});

test('a link that keeps failing raises one transfer.failed, and its channel is notified of the recovery', async () => {
  const { site, run, channel, types } = await failingLink(400, 'a.csv');
  const hook = await channel('ops', { events: [FAILED] });
  expect([await run(), await run(), await run(), await types()]).toEqual(['failed', 'failed', 'failed', [FAILED]]);
  site.status = 200;
  for (const _hour of [4, 5]) await run();
  site.status = 400;
  await run();
  await expect.poll(hook.types).toEqual([FAILED, RECOVERED, FAILED]);
});

test('a dated file alerts once for each date', async () => {
  const { run, types } = await failingLink(404, '{date}.csv');
  for (const time of [at(1, '22:00'), at(1, '23:00'), at(2, '00:00'), at(2, '01:00')]) await run(time);
  expect(await types()).toEqual([NOTHING, NOTHING]);
});

test('a backfill of older days neither starts nor ends an outage', async () => {
  const { ann, id, site, run, rest, read, types } = await failingLink(200, '{date}.csv', DAILY);
  const backfill = (day) => ann.call('backfill', { id, body: { from: day, to: day } }).then(rest);
  await run(at(1, '06:00'));
  site.status = 404;
  await backfill('2027-05-01');
  expect([await types(), (await read()).failing]).toEqual([[NOTHING], null]);
  await run(at(2, '06:00'));
  site.status = 200;
  await backfill('2027-05-01');
  expect([await types(), (await read()).failing.state]).toEqual([[NOTHING, NOTHING], 'nothing']);
  await backfill('2027-06-02');
  expect([await types(), (await read()).failing]).toEqual([[NOTHING, NOTHING, RECOVERED], null]);
});

test('during an outage, a new failing file is reported but already failing files are not', async () => {
  const broken = new Set(['a.txt', 'b.txt', 'c.txt']);
  const site = await startIndex({ 'a.txt': 'a', 'b.txt': 'b' }, (visit, path) => broken.has(path) && !visit.reply(400));
  const { add, alerts, types } = await startScheduling();
  const { run } = await add({ url: site.url, follow: true });
  for (const _hour of [1, 2]) await run();
  site.files['c.txt'] = 'c';
  for (const _hour of [3, 4]) await run();
  expect((await alerts()).map(({ title }) => title)).toEqual(['2 of 2 files failed: job', 'Transfer failed: c.txt']);
  broken.delete('a.txt');
  await run();
  expect(await types()).toEqual([FAILED, FAILED]);
  broken.clear();
  await run();
  expect(await types()).toEqual([FAILED, FAILED, RECOVERED]);
});

test('a file that is rewritten before each run and fails each time counts as one outage', async () => {
  const { add, partner, put, types } = await startScheduling();
  const bank = await partner('bank');
  put('stock.csv');
  const { run } = await add({ from: 'bank', settle: '0s', ifExists: 'fail' });
  for (const day of [1, 2, 3]) {
    await putDated(bank, 'stock.csv', `2026-01-0${day}`);
    expect(await run()).toBe('failed');
  }
  expect(await types()).toEqual([FAILED]);
});

test('runs that find nothing new while a failed file is being retried do not count as a recovery', async () => {
  const site = await startIndex({ 'a.txt': 'a' }, (visit, path) => path !== '' && !visit.reply(503));
  const { add, clock, rest, types } = await startScheduling({ TOWLINE_RETRY_DELAYS: '2h' });
  const { read, runs } = await add({ url: site.url, follow: true });
  for (let hour = 1; hour <= 9; hour += 1) {
    clock.skipTo(at(1, `0${hour}:00`));
    await rest();
  }
  expect((await runs()).map(({ state }) => state)).toContain('unchanged');
  expect([await types(), (await read()).failing.state]).toEqual([[FAILED], 'failed']);
});

test('an edit or a pause makes the next failure alert again, and a rename does not', async () => {
  const { ann, id, run, edit, read, types } = await failingLink(404, 'a.csv');
  await run();
  await edit({ name: 'renamed' });
  await run();
  expect(await types()).toHaveLength(1);
  await edit({ folder: 'elsewhere' });
  for (const _hour of [3, 4]) await run();
  expect((await ann.call('pauseSchedule', { id })).failing).toBeNull();
  await ann.call('resumeSchedule', { id });
  await run();
  await edit({ alertIfNothing: false });
  await run();
  expect([await types(), (await read()).failing]).toEqual([[NOTHING, NOTHING, NOTHING], null]);
});

test('a failing schedule that was handed over reports that it has no recipients, and alerts once its successor has a channel', async () => {
  const { server, ann, add, channel } = await startScheduling();
  const [bob, site] = [await server.addUser('bob'), await startSite((visit) => visit.reply(404))];
  const schedule = await add({ url: `${site.url}/a.csv` }, bob);
  await schedule.run();
  await ann.call('removeUser', { id: bob.id, query: { handToUser: 'ann' } });
  schedule.account = ann;
  expect((await schedule.read()).unheard).toBe(true);
  const hook = await channel('ops');
  expect((await schedule.read()).unheard).toBe(false);
  for (const _hour of [2, 3]) await schedule.run();
  await expect.poll(hook.types).toEqual([NOTHING]);
});

test('an hourly schedule that fails every run shows as failing while its newest run is open', async () => {
  const { add, partner, clock, rest } = await startScheduling();
  await partner('bank');
  const { read } = await add({ from: 'bank', fromFolder: 'absent', waitFor: '2h' });
  for (const time of ['01:00', '02:00']) {
    clock.skipTo(at(1, time));
    await rest();
  }
  expect(await read()).toMatchObject({
    lastRun: { state: 'waiting' },
    failing: { state: 'failed', note: 'The folder "absent" does not exist.' },
  });
});

test('a source that fails while a file settles is reported, and Backfill checks the source again', async () => {
  const { ann, add, partner, clock, rest } = await startScheduling();
  const bank = await partner('bank');
  await bank.put('out/a.csv', 'a');
  const { id, runs } = await add({ from: 'bank', fromFolder: 'out', settle: '1m', askEvery: '30m', waitFor: '50m' });
  async function runAt(time) {
    clock.skipTo(at(1, time));
    await rest();
    return (await runs())[0];
  }
  expect(await runAt('01:00')).toMatchObject({ isSettling: true, note: null });
  renameSync(join(bank.root, 'out'), join(bank.root, 'moved'));
  expect(await runAt('01:02')).toMatchObject({ isSettling: false, note: 'The folder "out" does not exist.' });

  renameSync(join(bank.root, 'moved'), join(bank.root, 'out'));
  await ann.call('backfill', { id, body: { from: '2027-06-01', to: '2027-06-01' } });
  await expect.poll(async () => (await runAt('01:03')).state).toBe('done');
});

test('a run that finds an unfinished fetch does not count as a new failure, and the recovery is reported', async () => {
  const { ann, add, partner, clock, rest, types } = await startScheduling();
  const bank = await partner('bank');
  const { run, read } = await add({ from: 'bank', settle: '0s' });
  await run();
  await bank.put('a.bin', noise(4 * MiB));
  await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
  clock.skipTo(at(1, '02:00'));
  const { id } = await until('the fetch', async () =>
    (await ann.call('list', { query: {} })).items.find(({ bytes }) => bytes > 0),
  );
  await ann.call('pause', { id });
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  expect(await run()).toBe('unchanged');
  await ann.call('resume', { id, body: {} });
  await ann.ended(id);
  await rest();
  expect([await types(), (await read()).failing]).toEqual([[NOTHING, RECOVERED], null]);
});

test.for(sample(['leave', 'delete']))(
  'a date whose file was fetched raises no alarm, with afterFetch %s',
  async (afterFetch) => {
    const { add, partner, types } = await startScheduling();
    await (await partner('bank')).put('S_2027-06-01.csv', 'x');
    const { run, read } = await add({ from: 'bank', settle: '0s', pattern: 'S_{date}.csv', afterFetch });
    expect([await run(), await run(), await run(at(1, '23:00'))]).toEqual(['done', 'unchanged', 'unchanged']);
    expect([await types(), (await read()).failing]).toEqual([[], null]);
    expect([await run(), await types()]).toEqual(['nothing', [NOTHING]]);
  },
);

test('a paused transfer does not hide the empty days after it', async () => {
  const { ann, add, partner, clock, types } = await startScheduling();
  await (await partner('bank')).put('a.bin', noise(4 * MiB));
  await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
  const { run } = await add({ ...DAILY, from: 'bank', settle: '0s' });
  clock.skipTo(at(1, '06:00'));
  const { id } = await until('the fetch', async () =>
    (await ann.call('list', { query: {} })).items.find(({ bytes }) => bytes > 0),
  );
  await ann.call('pause', { id });
  expect([await run(at(2, '06:00')), await types()]).toEqual(['nothing', [NOTHING]]);
});

test("a day's missing second file is reported even though its first file arrived", async () => {
  const { add, partner, types } = await startScheduling();
  await (await partner('bank')).put('2027-06-01/morning.csv', 'x');
  const { run } = await add({ cron: '0 6,18 * * *', from: 'bank', settle: '0s', fromFolder: '{date}' });
  expect([await run(at(1, '06:00')), await run(at(1, '18:00')), await types()]).toEqual(['done', 'nothing', [NOTHING]]);
});

test('a schedule with a folder per month alerts for a day without a file', async () => {
  const { add, partner, types } = await startScheduling();
  await (await partner('bank')).put('2027-06/a.csv', 'x');
  const { run } = await add({ ...DAILY, from: 'bank', settle: '0s', fromFolder: '{date:YYYY-MM}' });
  expect([await run(at(1, '06:00')), await run(at(2, '06:00')), await types()]).toEqual(['done', 'nothing', [NOTHING]]);
});

test('a folder that only occasionally has a file alerts once a day, but a real failure alerts immediately', async () => {
  const { add, partner, put, types, alerts } = await startScheduling();
  const bank = await partner('bank');
  const { run, read } = await add({ from: 'bank', settle: '0s', ifExists: 'fail' });
  for (const number of [1, 2, 3]) {
    await run();
    await bank.put(`${number}.csv`, 'x');
    await run();
  }
  await run(at(2, '00:00'));
  expect([await types(), (await read()).failing.state]).toEqual([[NOTHING, RECOVERED], 'nothing']);
  await run();
  expect((await alerts()).filter(({ body }) => body.includes('reminder'))).toEqual([]);
  await bank.put('4.csv', 'x');
  for (const _hour of [2, 3]) await run();
  put('5.csv');
  await bank.put('5.csv', 'other');
  await run();
  expect(await types()).toEqual([NOTHING, RECOVERED, NOTHING, RECOVERED, FAILED]);
});

test('a backfill of a new schedule alerts for its missed days, and starts no outage', async () => {
  const site = await startSite((visit) =>
    /-(08|10)\./.test(visit.path) ? visit.reply(404) : visit.reply(200, {}, 'x'),
  );
  const { ann, add, rest, types } = await startScheduling();
  const { id, read, run } = await add({ ...DAILY, url: `${site.url}/{date}.csv` });
  await ann.call('backfill', { id, body: { from: '2027-05-07', to: '2027-05-10' } });
  await rest();
  await expect.poll(types).toEqual([NOTHING, NOTHING]);
  expect((await read()).failing).toBeNull();
  expect([await run(at(1, '06:00')), await types()]).toEqual(['done', [NOTHING, NOTHING]]);
});
