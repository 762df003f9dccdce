import { describe, expect, test } from 'vitest';
import { raiseAlert } from '../../server/src/alerts/raising/raise-alert.ts';
import { at, DAILY, startAt, startWithFeed } from '../scenarios/setup.ts';
import { startHook } from '../support/inbox.ts';
import { PARTNERS } from '../support/partners.ts';
import { startSite } from '../support/site.ts';

const FEED = { ...DAILY, name: 'sales', folder: 'in', pattern: '*.csv', owner: 'Finance' };

/** Ann, the admin, and Bob manage the team "ops". Every link of `site` answers 400. */
async function withTwoUsers() {
  const world = await startAt(at(1, '00:30'));
  const { ann, server } = world;
  const bob = await server.addUser('bob');
  async function addTeam(name) {
    const { id } = await ann.call('addTeam', { body: { name, joins: true } });
    await ann.call('setMember', { id, userName: 'bob', body: { role: 'manager' } });
    return id;
  }
  async function channelOf(user, name, more) {
    const hook = await startHook();
    const { id } = await user.call('addChannel', { body: { name, type: 'webhook', url: hook.url, ...more } });
    return Object.assign(hook, { id, titles: () => hook.messages().map(({ title }) => title) });
  }
  async function missDeadline(day = 1) {
    await world.skipTo(at(day, '06:01'));
    await world.rest();
  }
  const site = await startSite((visit) => visit.reply(400));
  return { ...world, bob, teamId: await addTeam('ops'), addTeam, channelOf, missDeadline, site };
}

const missing = (name) => expect.stringContaining(`Expected file ${name} is missing`);

describe("a feed's alarm and recovery reach its owner's only channel", () => {
  test.for([
    ['when the feed escalates to that channel', { escalateAfter: '9h', escalateTo: ['only'] }, {}],
    ['when the channel selects only the summary', {}, { events: ['summary.daily'] }],
    ['when the channel selects no events', {}, { events: [] }],
  ])('%s', async ([, feed, settings]) => {
    const { given, skipTo, arrive, rest, read } = await startWithFeed({ ...DAILY, ...feed }, ({ channel }) =>
      channel('only', settings),
    );
    await skipTo(at(1, '06:01'));
    await arrive(at(1, '06:30'), 'in/a.csv');
    await rest();
    const types = given.types().filter((type) => type !== 'summary.daily');
    expect([types, (await read()).unheard]).toEqual([['feed.missing', 'feed.recovered'], false]);
  });
});

test("the fallback skips the escalation channel and a script's channel if another channel exists", async () => {
  const { given, skipTo, rest } = await startWithFeed(
    { ...DAILY, escalateAfter: '9h', escalateTo: ['boss'] },
    async ({ channel }) => [
      await channel('boss'),
      await channel('script', { events: ['file.saved'] }),
      await channel('quiet', { events: [] }),
    ],
  );
  await skipTo(at(1, '06:01'));
  await rest();
  expect(given.map(({ types }) => types())).toEqual([[], [], ['feed.missing']]);
});

test('an alert type falls back only if no channel selects it, and success never falls back', async () => {
  const { ann, channel, rest } = await startAt(at(1, '00:30'));
  const site = await startSite((visit) => (visit.path === '/ok' ? visit.file(Buffer.from('1')) : visit.reply(400)));
  const [feeds, all] = [await channel('feeds', { events: ['feed.missing'] }), await channel('all')];
  for (const path of ['ok', 'broken']) await ann.download(`${site.url}/${path}`);
  await rest();
  expect([feeds.types(), all.types()]).toEqual([[], ['transfer.failed']]);
  await ann.call('removeChannel', { id: all.id, query: {} });
  await ann.download(`${site.url}/broken`);
  await rest();
  expect(feeds.types()).toEqual(['transfer.failed']);
});

test('removing the last channel needs confirmation whatever its events are, and the feed then reports that it has no recipients', async () => {
  const { ann, given, read, channel } = await startWithFeed(DAILY, (world) => world.channel('only'));
  const { id } = given;
  await ann.call('changeChannel', { id, body: { events: [] } });
  await expect(ann.call('removeChannel', { id, query: {} })).rejects.toThrow(
    'only channel for the expected file "sales"',
  );
  expect((await read()).unheard).toBe(false);
  await ann.call('removeChannel', { id, query: { leaveUnheard: 'true' } });
  expect((await read()).unheard).toBe(true);
  await channel('new');
  expect((await read()).unheard).toBe(false);
});

test("a schedule's recovery reaches the channels that were notified of the outage, even if they do not select recoveries", async () => {
  const { ann, server, clock, channel, rest } = await startAt(at(1, '00:30'));
  const [old, other] = [
    await channel('old', { events: ['schedule.failed'] }),
    await channel('other', { events: ['feed.missing'] }),
  ];
  const about = { ownerId: ann.id, subjectId: 'nightly', subject: 'nightly', title: 'Nightly', body: '' };
  for (const type of ['schedule.failed', 'schedule.recovered', 'schedule.recovered'])
    await server.withDatabase((database) => database.write((sql) => raiseAlert(sql, clock.now(), { ...about, type })));
  await rest();
  expect([old.types(), other.types()]).toEqual([['schedule.failed', 'schedule.recovered'], []]);
});

test("a team is notified of a private schedule's failed transfer, but not of that schedule's recovery", async () => {
  const { bob, teamId, server, clock, channelOf, rest } = await withTwoUsers();
  const [desk, phone] = [
    await channelOf(bob, 'desk', { team: 'ops' }),
    await channelOf(bob, 'phone', { events: ['transfer.failed'] }),
  ];
  const about = { subjectId: 'nightly', subject: 'nightly', body: '' };
  for (const alert of [
    { ...about, ownerId: teamId, senderId: bob.id, type: 'transfer.failed', title: 'Failed' },
    { ...about, ownerId: bob.id, type: 'schedule.recovered', title: 'Recovered' },
  ])
    await server.withDatabase((database) => database.write((sql) => raiseAlert(sql, clock.now(), alert)));
  await rest();
  expect([desk.titles(), phone.titles()]).toEqual([['Failed'], ['Failed', 'Recovered']]);
});

describe("when a user's only channel moves to a team", () => {
  const CONFIRMED = { leaveUnheard: 'true', discardWaiting: 'true' };
  async function withPager(feedChanges) {
    const world = await withTwoUsers();
    const { ann, bob } = world;
    const pager = await world.channelOf(bob, 'pager');
    const feed = await bob.call('addFeed', { body: { ...FEED, folder: '', ...feedChanges } });
    const move = (query) => bob.call('changeChannel', { id: pager.id, body: { team: 'ops' }, query });
    async function redirect() {
      const hook = await startHook();
      await ann.call('changeChannel', { id: pager.id, body: { url: hook.url } });
      return hook;
    }
    return { ...world, pager, feed, move, redirect, read: () => bob.call('getFeed', feed) };
  }

  test('the move must be confirmed, and the channel then receives no private alerts', async () => {
    const { bob, pager, site, move, missDeadline, read } = await withPager();
    await expect(move({})).rejects.toMatchObject({ code: 'wrong_state', errors: [{ field: 'leaveUnheard' }] });
    expect((await read()).unheard).toBe(false);
    await move({ leaveUnheard: 'true' });
    await bob.download(`${site.url}/private`);
    await missDeadline();
    expect([pager.titles(), (await read()).unheard]).toEqual([[], true]);
  });

  test('the channel keeps serving a feed that names it, including the pending message', async () => {
    const { pager, move, missDeadline, redirect, rest } = await withPager({ channels: ['pager'] });
    pager.isDown = true;
    await missDeadline();
    await move({});
    const hook = await redirect();
    await rest();
    expect(hook.messages()).toMatchObject([{ title: missing('sales') }]);
  });

  test("a manager who changes the channel's URL does not receive the end of a private outage", async () => {
    const { bob, pager, feed, move, missDeadline, redirect, rest } = await withPager();
    await missDeadline();
    await move(CONFIRMED);
    const hook = await redirect();
    await bob.call('removeFeed', feed);
    await rest();
    expect([pager.titles(), hook.posts]).toEqual([[missing('sales')], []]);
  });

  test("pending private messages are discarded, and the open alarm is sent to the user's next channel", async () => {
    const { bob, pager, site, move, missDeadline, redirect, channelOf, rest } = await withPager();
    pager.isDown = true;
    await bob.download(`${site.url}/private`);
    await missDeadline();
    await expect(move({ leaveUnheard: 'true' })).rejects.toMatchObject({ errors: [{ field: 'discardWaiting' }] });
    await move(CONFIRMED);
    const [hook, phone] = [await redirect(), await channelOf(bob, 'phone')];
    await expect.poll(phone.titles).toEqual([missing('sales')]);
    await rest();
    expect(hook.posts).toEqual([]);
  });
});

test("a team's inherited channel does not follow a feed that a member takes out of the team", async () => {
  const { ann, bob, channelOf, missDeadline } = await withTwoUsers();
  await ann.call('changeUser', { id: bob.id, body: { admin: true } });
  await bob.call('addConnection', { body: { name: 'bank', ...(await PARTNERS.folder()).settings() } });
  const body = { ...FEED, connection: 'bank' };
  const [phone, { id }] = [await channelOf(bob, 'phone'), await bob.call('addFeed', { body })];
  await ann.call('removeUser', { id: bob.id, query: { handToTeam: 'ops' } });
  expect((await ann.call('getFeed', { id })).unheard).toBe(false);
  const { unheard } = await ann.call('changeFeed', { id, body: { ...body, connection: 'ops/bank', team: null } });
  await missDeadline();
  expect([phone.titles(), unheard]).toEqual([[], true]);
});

test("a feed that moves to a team without channels keeps its user's channel, but a team's channel never follows", async () => {
  const { ann, partner, channelOf, missDeadline } = await withTwoUsers();
  const bank = await partner('bank');
  await ann.call('changeConnection', { id: bank.id, body: { name: 'bank', ...bank.settings(), team: 'ops' } });
  const body = { ...FEED, connection: 'ops/bank' };
  const [phone, { id }] = [await channelOf(ann, 'phone'), await ann.call('addFeed', { body })];
  const moveTo = async (team) => (await ann.call('changeFeed', { id, body: { ...body, team } })).unheard;
  expect(await moveTo('ops')).toBe(false);
  await missDeadline();
  const desk = await channelOf(ann, 'desk', { team: 'ops' });
  await ann.call('removeChannel', { id: phone.id, query: {} });
  await expect.poll(desk.titles).toEqual([missing('sales')]);
  expect(await moveTo(null)).toBe(true);
  await missDeadline(2);
  expect([phone.titles(), desk.titles()]).toEqual([[missing('sales')], [missing('sales')]]);
});

test("moving a team's only channel to another team needs confirmation", async () => {
  const { ann, addTeam, channelOf, missDeadline } = await withTwoUsers();
  await addTeam('legal');
  await ann.call('addConnection', { body: { name: 'bank', ...(await PARTNERS.folder()).settings(), team: 'ops' } });
  const desk = await channelOf(ann, 'desk', { team: 'ops' });
  const feed = await ann.call('addFeed', { body: { ...FEED, connection: 'bank', team: 'ops' } });
  const move = (query) => ann.call('changeChannel', { id: desk.id, body: { team: 'legal' }, query });
  await expect(move({})).rejects.toThrow('only channel for the expected file "sales"');
  await move({ leaveUnheard: 'true' });
  await missDeadline();
  expect([desk.titles(), (await ann.call('getFeed', feed)).unheard]).toEqual([[], true]);
});

describe("after a hand-over, the removed user's channel", () => {
  async function handedOver(prepare) {
    const world = await withTwoUsers();
    const phone = await world.channelOf(world.bob, 'phone');
    const given = await prepare(world);
    await world.ann.call('removeUser', { id: world.bob.id, query: { handToUser: 'ann' } });
    return { ...world, phone, given };
  }
  const withFeed = ({ bob }) => bob.call('addFeed', { body: FEED });

  test('receives alerts only for inherited items until the successor selects events for it', async () => {
    const { ann, phone, site, missDeadline, rest } = await handedOver(withFeed);
    const own = await ann.call('addFeed', { body: { ...FEED, name: 'hers' } });
    await ann.call('changeChannel', { id: phone.id, body: { name: 'old phone', events: [] } });
    await ann.download(`${site.url}/private`);
    await missDeadline();
    expect([phone.titles(), own.unheard]).toEqual([[missing('sales')], true]);
    await ann.call('changeChannel', { id: phone.id, body: { events: ['transfer.failed'] } });
    await expect.poll(phone.titles).toEqual([missing('sales'), missing('hers')]);
    await ann.download(`${site.url}/later`);
    await rest();
    expect(phone.titles()).toEqual([missing('sales'), missing('hers'), 'Transfer failed: later']);
  });

  test('receives nothing if the successor has a channel', async () => {
    const { ann, phone, channelOf, missDeadline } = await handedOver(withFeed);
    const own = await channelOf(ann, 'own', { events: [] });
    await missDeadline();
    expect([phone.titles(), own.titles()]).toEqual([[], [missing('sales')]]);
  });

  test.for([
    ['the default events', undefined],
    ['no events', []],
  ])("is not the only recipient of a feed that names it, if the successor's channel has %s", async ([, events]) => {
    const { ann, phone, channelOf, missDeadline } = await handedOver(({ bob }) =>
      bob.call('addFeed', { body: { ...FEED, channels: ['phone'] } }),
    );
    const own = await channelOf(ann, 'own', { events });
    await missDeadline();
    expect([phone.titles(), own.titles()]).toEqual([[missing('sales')], [missing('sales')]]);
  });

  test('does not receive an open alarm again when that alarm is sent to the successor', async () => {
    const { phone, given, rest } = await handedOver(async ({ ann, bob, channelOf, missDeadline }) => {
      await bob.call('addFeed', { body: { ...FEED, channels: ['phone'] } });
      await missDeadline();
      return channelOf(ann, 'own');
    });
    await expect.poll(given.titles).toEqual([missing('sales')]);
    await rest();
    expect([phone.titles(), given.titles()]).toEqual([[missing('sales')], [missing('sales')]]);
  });

  test("is notified that a schedule's connection is on hold", async () => {
    const { ann, phone, given } = await handedOver(async ({ bob }) => {
      const [bank, site] = [await PARTNERS.webdav(), await startSite((visit) => visit.file(Buffer.from('1')))];
      await bob.call('addConnection', { body: { name: 'bank', ...bank.settings(bank.port), password: 'outdated' } });
      return bob.call('addSchedule', {
        body: { ...DAILY, name: 'nightly', url: `${site.url}/{date}.csv`, destination: 'bank' },
      });
    });
    await ann.call('backfill', { id: given.id, body: { from: '2020-01-01', to: '2020-01-01' } });
    await expect.poll(phone.titles, { timeout: 15_000 }).toContain('Connection bank is on hold');
  });

  test("is notified of a schedule's failed transfer, but not of the successor's own failed transfer", async () => {
    const { ann, phone, given, site, rest } = await handedOver((world) =>
      world.bob.call('addSchedule', { body: { ...DAILY, name: 'nightly', url: `${world.site.url}/{date}.csv` } }),
    );
    await ann.download(`${site.url}/private`);
    await ann.call('backfill', { id: given.id, body: { from: '2020-01-01', to: '2020-01-01' } });
    await rest();
    expect(phone.titles()).toEqual(['Transfer failed: 2020-01-01.csv']);
  });

  test('is notified that the clock has moved back, because that delays its feed', async () => {
    const { phone, clock, skipTo } = await handedOver(withFeed);
    await skipTo(at(1, '00:32'));
    clock.skipTo(Date.parse(at(1, '00:00')));
    await expect
      .poll(phone.titles, { timeout: 15_000 })
      .toEqual([expect.stringContaining('clock has moved backwards')]);
  });
});
