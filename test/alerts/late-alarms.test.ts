import { expect, test } from 'vitest';
import { at, DAILY, startAt, startWithFeed } from '../scenarios/setup.ts';
import { startScheduling } from '../schedules/schedule-setup.ts';
import { startHook } from '../support/inbox.ts';
import { PARTNERS } from '../support/partners.ts';
import { startSite } from '../support/site.ts';

/** Waits for the outbox to check for late alarms and send them. */
async function afterOutboxRounds({ clock, rest }) {
  await clock.rounds('alerts');
  await rest();
}

test("a channel added during a feed's outage receives the newest alarm once, and then the recovery", async () => {
  const world = await startWithFeed(DAILY);
  const { skipTo, channel, arrive, rest, alerts } = world;
  for (const day of [1, 2]) await skipTo(at(day, '06:01'));
  const first = await channel('first', { events: [] });
  await afterOutboxRounds(world);
  const second = await channel('second', { events: ['feed.missing'] });
  await afterOutboxRounds(world);
  await arrive(at(2, '07:00'), 'in/a.csv');
  await rest();
  expect([first.types(), second.types()]).toEqual([['feed.missing', 'feed.recovered'], []]);
  expect(first.messages()[0].id).toBe((await alerts('feed.missing'))[1].id);
});

test("a new channel receives no alarm for an ended outage, and receives a paused feed's alarm only after the pause", async () => {
  const world = await startWithFeed(DAILY);
  const { ann, id, skipTo, channel, arrive } = world;
  await skipTo(at(1, '06:01'));
  await arrive(at(1, '07:00'), 'in/a.csv');
  const early = await channel('early');
  await afterOutboxRounds(world);
  await ann.call('removeChannel', { id: early.id, query: { leaveUnheard: 'true' } });
  await skipTo(at(2, '06:01'));
  await ann.call('pauseFeed', { id, body: { until: at(2, '12:00') } });
  const late = await channel('late');
  await afterOutboxRounds(world);
  expect([early.types(), late.types()]).toEqual([[], []]);
  await skipTo(at(2, '12:01'));
  await expect.poll(late.types).toEqual(['feed.missing']);
});

test("a failing schedule's alarm is sent to a channel that is moved to the schedule's owner", async () => {
  const world = await startAt(at(1, '00:30'));
  const { ann, channel, skipTo, rest } = world;
  const site = await startSite((visit) => visit.reply(400));
  await ann.call('addTeam', { body: { name: 'ops', joins: true } });
  const desk = await channel('desk', { team: 'ops' });
  await ann.call('addSchedule', { body: { ...DAILY, name: 'nightly', url: `${site.url}/a.csv` } });
  await skipTo(at(1, '06:01'));
  await rest();
  await afterOutboxRounds(world);
  expect(desk.types()).toEqual([]);
  await ann.call('changeChannel', { id: desk.id, body: { team: null } });
  await afterOutboxRounds(world);
  expect(desk.types()).toEqual(['transfer.failed']);
});

test('the successor is notified of a held connection and a missing feed whose alarms had no recipient', async () => {
  const world = await startAt(at(1, '00:30'));
  const { ann, server, channel, skipTo } = world;
  const [bob, hook, bank] = [await server.addUser('bob'), await channel('ops'), await PARTNERS.webdav()];
  const site = await startSite((visit) => visit.file(Buffer.from('1')));
  await bob.call('addConnection', { body: { name: 'bank', ...bank.settings(bank.port), password: 'outdated' } });
  await bob.call('addFeed', { body: { ...DAILY, name: 'sales', pattern: '*.csv', owner: 'Finance' } });
  await bob.queue(`${site.url}/a.bin`, { destination: 'bank' });
  await expect
    .poll(async () => (await bob.call('listAlerts')).items.map(({ type }) => type))
    .toContain('connection.held');
  await skipTo(at(1, '06:01'));
  await ann.call('removeUser', { id: bob.id, query: { handToUser: 'ann' } });
  await afterOutboxRounds(world);
  expect(hook.types().sort()).toEqual(['connection.held', 'feed.missing']);
});

test('a folder that is empty again after a recovery does not resend the old alarm', async () => {
  const world = await startScheduling();
  const [hook, source] = [await world.channel('ops'), await world.partner('source')];
  const { run } = await world.add({ from: 'source', settle: '0s' });
  await run();
  await source.put('a.csv', 'content', world.clock.now());
  expect([await run(), await run()]).toEqual(['done', 'nothing']);
  await afterOutboxRounds(world);
  expect(hook.types()).toEqual(['schedule.nothing', 'schedule.recovered']);
});

test("a team's new channel receives an alarm that only a former member had received", async () => {
  const world = await startAt(at(1, '00:30'));
  const { ann, server, channel, skipTo } = world;
  const [bob, phone, bank] = [await server.addUser('bob'), await startHook(), await PARTNERS.folder()];
  const { id: teamId } = await ann.call('addTeam', { body: { name: 'ops', joins: true } });
  await ann.call('setMember', { id: teamId, userName: 'bob', body: { role: 'manager' } });
  await ann.call('addConnection', { body: { name: 'bank', ...bank.settings(), team: 'ops' } });
  await bob.call('addChannel', { body: { name: 'phone', type: 'webhook', url: phone.url } });
  const body = { ...DAILY, name: 'sales', connection: 'ops/bank', pattern: '*.csv', owner: 'Finance' };
  const { id } = await bob.call('addFeed', { body });
  await bob.call('changeFeed', { id, body: { ...body, team: 'ops' } });
  await skipTo(at(1, '06:01'));
  await expect.poll(() => phone.messages('feed.missing')).toHaveLength(1);
  await ann.call('removeMember', { id: teamId, userName: 'bob' });
  const desk = await channel('desk', { team: 'ops' });
  await afterOutboxRounds(world);
  expect([desk.types(), phone.messages().length]).toEqual([['feed.missing'], 1]);
});

test.for([
  ['the alarm for today, but not the alarm for a backfill', {}, [expect.stringContaining('2027-06-01')]],
  ['no alarm if alertIfNothing has been turned off', { alertIfNothing: false }, []],
])('a new channel receives %s', async ([, changes, titles]) => {
  const [world, site] = [await startScheduling(), await startSite((visit) => visit.reply(404))];
  const { id, run, edit } = await world.add({ ...DAILY, url: `${site.url}/{date}.csv` });
  await run(at(1, '06:00'));
  await world.ann.call('backfill', { id, body: { from: '2027-05-01', to: '2027-05-01' } });
  await expect.poll(async () => (await world.rest()) && world.types()).toHaveLength(2);
  await edit(changes);
  const phone = await world.channel('phone');
  await afterOutboxRounds(world);
  expect(phone.messages().map(({ title }) => title)).toEqual(titles);
});
