// Tests schedules and feeds after a restore, and after the secret key was lost.
import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { backUp } from '../support/backup.ts';
import { startSite } from '../support/site.ts';
import { Program } from '../support/towline.ts';
import { at, DAILY, HOUR, startAt } from './setup.ts';

/**
 * Makes a backup, delivers `pay.csv` from `source` to `bank`, removes the file from `bank`, and then restores the
 * backup.
 */
async function restoredAfterDelivery(setUp, { beforeStart = () => {}, fileIsAheadMs = 0 } = {}) {
  const world = await startAt(at(1, '05:00'));
  const { server, clock, rest } = world;
  const [source, bank] = [await world.partner('source'), await world.partner('bank')];
  const made = await setUp(world.ann);
  await rest();
  // Stop the server first. Otherwise, on PostgreSQL, the backup would contain the leader's lease.
  await server.stop();
  const restore = await backUp(server);
  await server.start();
  clock.skipTo(at(1, '05:30'));
  await source.put('pay.csv', '1', clock.now() + fileIsAheadMs);
  const pass = (time) => clock.skipTo(time) ?? rest();
  await pass(at(1, '06:01'));
  expect(bank.files()).toEqual(['pay.csv']);
  await bank.take('pay.csv');
  await server.stop();
  Object.assign(server.settings, await restore(server.dataDir));
  beforeStart(source);
  clock.skipTo(at(1, '09:00'));
  await server.start();
  await rest();
  const waiting = async () => (await world.ann.call('restore')).own.deliveries;
  return { ...world, ...made, source, bank, pass, waiting };
}

describe('after a restore, a file that a schedule may already have delivered', () => {
  const body = { ...DAILY, name: 'pay', from: 'source', destination: 'bank', settle: '0s' };
  const schedule = (ann) => ann.call('addSchedule', { body });

  test("waits until the admin resumes it, while the next day's file is delivered", async () => {
    const { ann, source, bank, pass, waiting } = await restoredAfterDelivery(schedule);
    await source.put('next.csv', '2');
    await pass(at(2, '06:01'));
    expect([bank.files(), await waiting()]).toEqual([['next.csv'], 1]);
    await ann.call('resumeRestored');
    await expect.poll(bank.files).toEqual(['next.csv', 'pay.csv']);
  });

  test('also waits if its source could not be listed at first', async () => {
    const beforeStart = ({ root }) => renameSync(root, `${root}-away`);
    const { source, bank, pass, waiting } = await restoredAfterDelivery(schedule, { beforeStart });
    renameSync(`${source.root}-away`, source.root);
    await pass(at(2, '06:01'));
    expect([bank.files(), await waiting()]).toEqual([[], 1]);
  });

  test.for(['cancelled', 'disabled'])('is not delivered by a later run or backfill once %s', async (what) => {
    const { ann, id, bank, rest, pass } = await restoredAfterDelivery(schedule);
    if (what === 'cancelled') await ann.call('cancelRestored');
    else for (const enabled of [false, true]) await ann.call('changeSchedule', { id, body: { ...body, enabled } });
    await rest();
    const { items } = await ann.call('backfill', { id, body: { from: '2027-06-01', to: '2027-06-01' } });
    await pass(at(2, '09:00'));
    expect(bank.files()).toEqual([]);
    if (what === 'cancelled') expect(items[0].skipped).toContain('left out after a restore');
  });
});

test.for([0, 24 * HOUR])(
  "after a restore, a feed's forward waits if its file is dated %i ms in the future",
  async (fileIsAheadMs) => {
    const body = {
      ...DAILY,
      name: 'pay',
      connection: 'source',
      pattern: '*',
      settle: '0s',
      owner: 'me',
      forwardTo: { destination: 'bank' },
    };
    const { bank, waiting } = await restoredAfterDelivery((ann) => ann.call('addFeed', { body }), { fileIsAheadMs });
    expect([bank.files(), await waiting()]).toEqual([[], 1]);
  },
);

test('after the key was lost, a schedule can be edited, and fetches nothing until all its secrets are entered again', async () => {
  const { server, ann, clock, rest, alerts } = await startAt(at(1, '05:00'));
  const site = await startSite((visit) => visit.file(Buffer.from('1')));
  const secrets = { url: `http://me:hush@${site.host}/{date}.csv`, headers: { 'x-key': 'k' } };
  const { id } = await ann.call('addSchedule', { body: { ...DAILY, name: 'a', ...secrets } });
  await server.stop();
  rmSync(join(server.dataDir, 'secret.key'));
  await new Program(server.settings).command(['reset-key']);
  await server.start();

  const edit = (more) =>
    ann.call('changeSchedule', { id, body: { ...DAILY, name: 'b', url: `${site.url}/{date}.csv`, ...more } });
  expect((await edit({})).problem).toContain('cannot be read');
  await expect(edit({ headers: secrets.headers })).rejects.toThrow("The schedule's login cannot be read");
  await expect(edit({ url: secrets.url })).rejects.toThrow("The schedule's headers cannot be read");
  await (clock.skipTo(at(1, '06:01')) ?? rest());
  expect([site.visits, await alerts()]).toMatchObject([[], [{ type: 'schedule.failed' }]]);
  expect((await edit(secrets)).problem).toBeNull();
  await (clock.skipTo(at(2, '06:01')) ?? rest());
  expect(site.visits[0].headers).toMatchObject({ authorization: `Basic ${btoa('me:hush')}`, 'x-key': 'k' });
});
