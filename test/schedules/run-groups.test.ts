// The group of a followed source's run is done only when all of its files have arrived.
import { expect, test } from 'vitest';
import { at } from '../scenarios/setup.ts';
import { startIndex } from '../support/indexes.ts';
import { startScheduling } from './schedule-setup.ts';

/** Follows an index and starts the first run. `statuses` maps a path to the status with which the site refuses it. */
async function follow(paths, statuses) {
  const { ann, add, clock, rest, channel, alerts } = await startScheduling();
  await channel('chat', { events: ['transfer.done', 'transfer.failed'] });
  const site = await startIndex(
    Object.fromEntries(paths.map((path) => [path, path])),
    (visit, path) =>
      statuses[path] && !visit.reply(statuses[path], statuses[path] === 429 ? { 'retry-after': '3600' } : {}),
  );
  const schedule = await add({ url: `${site.url}/`, follow: true, waitFor: '30m' });
  async function skipTo(day, time) {
    clock.skipTo(at(day, time));
    await rest();
  }
  await skipTo(1, '01:00');
  const groups = async () => (await ann.call('overview')).groups;
  const alertCount = async (type) => (await alerts()).filter((alert) => alert.type === type).length;
  return { ann, rest, schedule, skipTo, groups, alertCount };
}

test.for([[['sub/c']], [['sub/c', 'sub/d']]])('the group fails if one of the late files %j fails', async ([late]) => {
  const statuses = { 'sub/': 503, 'sub/c': 403 };
  const { skipTo, groups } = await follow(['a', 'b', ...late], statuses);
  statuses['sub/'] = null;
  await skipTo(1, '01:10');
  expect(await groups()).toMatchObject([{ status: 'failed', files: { total: 2 + late.length, failed: 1 } }]);
});

test('a file that fails again after its run repeats the listing keeps the group failed', async () => {
  const statuses = { 'sub/': 503, c: 403 };
  const { skipTo, groups, alertCount } = await follow(['a', 'b', 'c', 'sub/d'], statuses);
  statuses['sub/'] = null;
  await skipTo(1, '01:10');
  expect(await groups()).toMatchObject([{ status: 'failed', files: { total: 4, failed: 1 } }]);
  expect(await alertCount('transfer.done')).toBe(0);
});

test('a file that later runs request again stays in its group, and its failure is reported once', async () => {
  const statuses = { c: 403 };
  const { ann, schedule, groups, alertCount } = await follow(['a', 'b', 'c'], statuses);
  expect([await schedule.run(), await schedule.run()]).toEqual(['failed', 'failed']);
  expect(await groups()).toMatchObject([{ status: 'failed', files: { total: 3, failed: 1 } }]);
  expect([await alertCount('transfer.failed'), await alertCount('transfer.done')]).toEqual([1, 0]);
  statuses.c = null;
  expect([await schedule.run(), ann.files()]).toEqual(['done', ['a', 'b', 'c']]);
  expect(await groups()).toMatchObject([{ status: 'done', files: { total: 3, done: 3 } }]);
  expect(await alertCount('transfer.done')).toBe(1);
});

test.for([
  [null, { status: 'done', files: { total: 3, done: 3 } }],
  [403, { status: 'failed', files: { total: 3, failed: 1 } }],
])(
  'a cancelled group takes the status of its files when the run requests them again (error status: %s)',
  async ([status, end]) => {
    const statuses = { 'sub/': 503, b: 429 };
    const { ann, rest, skipTo, groups } = await follow(['a', 'b', 'sub/c'], statuses);
    await ann.call('cancelGroup', { id: (await groups())[0].id });
    await rest();
    expect(await groups()).toMatchObject([{ status: 'cancelled' }]);
    Object.assign(statuses, { 'sub/': null, b: status });
    await skipTo(1, '01:10');
    expect(await groups()).toMatchObject([end]);
  },
);

test('pausing a schedule does not cancel a run whose files have all been saved', async () => {
  const { ann, add, server, clock } = await startScheduling();
  const site = await startIndex({ 'a.txt': 'a' });
  const { id, run, runs } = await add({ url: `${site.url}/a.txt` });
  await run();
  // The scheduler has not recorded the run's result yet.
  const unrecorded = { state: 'fetching', look_at: clock.now() + 60_000 };
  await server.withDatabase((database) => database.write((sql) => sql.updateTable('runs').set(unrecorded).execute()));
  await ann.call('pauseSchedule', { id });
  clock.skip(61_000);
  await expect.poll(runs).toMatchObject([{ state: 'done', note: null }]);
});
