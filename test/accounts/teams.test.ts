import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { rpcOf } from '../support/aria2.ts';
import { startHook } from '../support/inbox.ts';
import { anchors, sendPage } from '../support/indexes.ts';
import { transferRow } from '../support/rows.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { openSocket } from '../support/socket.ts';
import { FEED, LATER, withTeam } from '../support/team.ts';

const HOUR = 3_600_000;
const namesIn = async (user, list) =>
  (await user.call(list)).items.map(({ team, name }) => [team, name].filter(Boolean).join('/'));

async function withChannel(user, name, rest = {}) {
  const hook = await startHook();
  const { id } = await user.call('addChannel', { body: { name, type: 'webhook', url: hook.url, ...rest } });
  return { id, heard: () => hook.messages().map(({ type }) => type) };
}

async function missDeadline({ server, ann }, id) {
  server.clock.skip(HOUR + 1000);
  await expect.poll(async () => (await ann.call('getFeed', { id })).status).toBe('missing');
}

test("members share the ledger and delivery order of a team's connection, but have separate idempotency keys", async () => {
  const { ann, bob, cat, bank, site, send, deliver } = await withTeam({ bob: 'operator', cat: 'operator' });
  expect(await deliver(bob, 'a', { businessKey: '7' })).toMatchObject({ delivery: 'sent', sentBy: 'bob' });
  expect((await deliver(cat, 'b', { businessKey: '7' })).delivery).toBe('sent_before');

  // In a server folder with no marker file configured, only deliveries with a business key keep their order.
  const [first, second] = [await send(bob, 'slow', { businessKey: '8' }), await send(cat, 'c', { businessKey: '9' })];
  await cat.when(second.id, ({ phase, waitingFor }) => phase === 'delivering' && waitingFor !== null);
  expect(bank.files()).toEqual(['a']);
  await ann.call('cancel', first);
  expect([endOf(await cat.ended(second.id)), bank.files()]).toEqual(['done', ['a', 'c']]);

  const keyed = (user) =>
    user.call('queue', { body: { url: site.url, destination: 'bank', ...LATER }, headers: { 'idempotency-key': 'k' } });
  const ids = [await keyed(bob), await keyed(cat), await keyed(bob)].map(({ id }) => id);
  expect([ids[0] === ids[2], ids[0] === ids[1], await ann.count()]).toEqual([true, false, 6]);
  expect([await cat.call('cancelWaiting'), await bob.call('clearHistory'), await bob.count('queued')]).toEqual([
    { count: 1 },
    { count: 0 },
    1,
  ]);
});

test("a refused login holds all members' deliveries to a connection, and changing its server requires the password again", async () => {
  const { ann, bob, cat, bankId, proper, site, send, deliver } = await withTeam(
    { bob: 'manager', cat: 'operator' },
    { kind: 'webdav' },
  );
  const change = (changes) => bob.call('changeConnection', { id: bankId, body: { ...proper, ...changes } });
  expect(JSON.stringify(await bob.call('getConnection', { id: bankId }))).not.toContain(proper.password);
  await expect(change({ url: site.url, password: undefined })).rejects.toThrow('password');
  await change({ password: 'wrong' });
  expect(endOf(await deliver(bob, 'a'))).toBe('failed auth_failed');
  const { id } = await send(cat, 'b');
  await cat.when(id, ({ phase }) => phase === 'delivering');
  await change({});
  expect([endOf(await cat.ended(id)), (await ann.call('getConnection', { id: bankId })).team]).toEqual(['done', 'ops']);
});

test("only an admin can set a server folder's path, and the team keeps the folder after that admin is removed", async () => {
  const { server, ann, bob, bankId, proper, deliver } = await withTeam({ bob: 'manager' });
  const change = (changes) => bob.call('changeConnection', { id: bankId, body: { ...proper, ...changes } });
  for (const changes of [{ root: tempFolder() }, { team: null }])
    await expect(change(changes)).rejects.toThrow('Only an admin');
  await expect(
    bob.call('testConnection', { id: bankId, body: { settings: { ...proper, root: '/' } } }),
  ).rejects.toThrow('Only an admin');
  await expect(bob.call('addConnection', { body: { ...proper, name: 'x', team: 'ops' } })).rejects.toThrow(
    'Only an admin',
  );
  await change({ marker: '{name}.ok' });
  await (await server.addUser('root', { admin: true })).call('removeUser', { id: ann.id });
  expect(endOf(await deliver(bob, 'a'))).toBe('done');
});

test("a plain name resolves to the user's own connection first, and TEAM/NAME selects a team's connection", async () => {
  const { ann, bank, proper, teamId, deliver } = await withTeam();
  const { id } = await ann.call('addTeam', { body: { name: 'pay' } });
  await expect(ann.call('addTeam', { body: { name: 'OPS' } })).rejects.toThrow('already a team');
  await ann.call('setMember', { id, userName: 'ANN', body: { role: 'manager' } });
  await ann.call('addConnection', { body: { ...proper, root: tempFolder(), team: 'pay' } });
  await expect(deliver(ann, 'a')).rejects.toThrow('Use "ops/bank" or "pay/bank"');
  await ann.call('addConnection', { body: { ...proper, root: tempFolder() } });
  expect((await deliver(ann, 'own')).ownerId).toBe(ann.id);
  await ann.call('changeDefaultLocation', { body: { destination: 'ops/bank', folder: '' } });
  await ann.call('changeTeam', { id: teamId, body: { name: 'desk' } });
  const { destination } = await ann.call('getDefaultLocation');
  expect([destination, (await deliver(ann, 'b', { destination })).ownerId, bank.files()]).toEqual([
    'desk/bank',
    teamId,
    ['b'],
  ]);
});

test("a team's feed or schedule can use only the team's connections and channels", async () => {
  const { ann, proper, schedule } = await withTeam();
  await ann.call('addConnection', { body: { ...proper, name: 'mine' } });
  await withChannel(ann, 'phone');
  const team = 'ops';
  for (const [call, body, reason] of [
    ['addFeed', { ...FEED, connection: 'mine' }, 'can use only its own'],
    ['addFeed', { ...FEED, connection: null }, 'no personal files'],
    ['addFeed', { ...FEED, channels: ['phone'] }, 'can use only its own'],
    ['addFeed', { ...FEED, forwardTo: { destination: null } }, 'no personal files'],
    ['addFeed', { ...FEED, forwardTo: { destination: 'ops/bank' } }, 'the folder in which it arrives'],
    ['addSchedule', { ...schedule, destination: null }, 'no personal files'],
    ['addSchedule', { ...schedule, url: undefined, from: 'mine' }, 'can use only its own'],
  ])
    await expect(ann.call(call, { body: { ...body, team } })).rejects.toThrow(reason);
});

test('connections, channels, feeds and schedules move to a team with their history and ledger, without duplicate deliveries or lost alerts', async () => {
  const world = await withTeam({ bob: 'operator' }, { team: null });
  const { server, ann, bob, bank, bankId: removedId, proper, send, deliver, schedule, site } = world;
  await deliver(ann, 'old', { businessKey: 'before' });
  await ann.call('removeConnection', { id: removedId });
  const { id: bankId } = await ann.call('addConnection', { body: proper });
  const phone = await withChannel(ann, 'phone');
  const [feed, nightly] = [
    await ann.call('addFeed', { body: { ...FEED, pattern: 'x' } }),
    await ann.call('addSchedule', { body: schedule }),
  ];
  const backfill = (user) => user.call('backfill', { id: nightly.id, body: { from: '2020-01-01', to: '2020-01-01' } });
  await backfill(ann);
  await deliver(ann, 'a', { businessKey: '7' });
  await expect.poll(() => bank.files()).toHaveLength(3);
  const running = await send(ann, 'slow', { businessKey: '8' });
  await ann.when(running.id, ({ bytes }) => bytes > 0);
  await ann.download(`${site.url}/private`);
  await missDeadline(world, feed.id);

  const moveFeed = (rest) =>
    ann.call('changeFeed', { id: feed.id, body: { ...FEED, pattern: 'x', team: 'ops', ...rest } });
  const moveBank = (team) => ann.call('changeConnection', { id: bankId, body: { ...proper, team } });
  for (const _time of [1, 2]) await moveBank('ops');
  await ann.call('changeChannel', {
    id: phone.id,
    body: { team: 'ops' },
    query: { leaveUnheard: 'true', discardWaiting: 'true' },
  });
  expect(await ann.call('getFeed', feed)).toMatchObject({ connection: 'ops/bank', unheard: true });
  expect(await moveFeed()).toMatchObject({ team: 'ops', connection: 'bank', status: 'missing' });
  await ann.call('changeSchedule', { id: nightly.id, body: { ...schedule, team: 'ops' } });
  await expect(moveBank(null)).rejects.toThrow('the expected file "rates"; the schedule "nightly"');

  await ann.call('pause', running);
  await bob.call('resume', { id: running.id, body: {} });
  await bob.ended(running.id);
  for (const businessKey of ['before', '7', '8'])
    expect((await deliver(bob, 'again', { businessKey })).delivery).toBe('sent_before');
  expect((await backfill(bob)).items[0].skipped).toContain('succeeded');
  expect((await bob.call('listAlerts')).items).toMatchObject([{ type: 'feed.missing', team: 'ops' }]);
  const { items, total } = await bob.call('list');
  expect([total, items.some(({ name }) => name === 'private'), await ann.count()]).toEqual([
    items.length,
    false,
    total + 2,
  ]);
  server.clock.skip(24 * HOUR);
  await expect.poll(() => bank.files().filter((name) => name.endsWith('.csv')).length).toBeGreaterThan(1);
});

test('moving a connection to a team moves all of a long transfer history', async () => {
  const { server, ann, bob, bankId, proper } = await withTeam({ bob: 'viewer' }, { team: null });
  const there = { destination_kind: 'connection', destination_id: bankId, destination: 'bank' };
  for (const first of [0, 400, 800]) {
    const rows = Array.from({ length: 400 }, (_, index) => transferRow(ann, first + index, index % 2 ? there : {}));
    await server.withDatabase((database) =>
      database.write((sql) => sql.insertInto('transfers').values(rows).execute()),
    );
  }
  await ann.call('changeConnection', { id: bankId, body: { ...proper, team: 'ops' } });
  expect([
    await bob.count(),
    (await bob.call('list', { query: { search: 'episode' } })).total,
    await ann.count(),
  ]).toEqual([600, 600, 1200]);
});

test.each([null, 'viewer'])(
  "changing a member's role to %s cancels the transfers they sent, and an operator can take them over",
  async (role) => {
    const { ann, bob, bank, site, setRole, send } = await withTeam({ bob: 'operator' });
    const oncall = await withChannel(ann, 'oncall', { team: 'ops' });
    await bank.put('in', 'a');
    bob.write('own', 'b');
    await bob.call('changeDefaultLocation', { body: { destination: 'bank', folder: '' } });
    const running = await send(bob, 'slow');
    await bob.when(running.id, ({ bytes }) => bytes > 0);
    const [withLogin, ofHome] = [
      await send(bob, 'b', { headers: { Cookie: 'a=1' }, ...LATER }),
      await bob.call('send', { body: { path: 'own', destination: 'bank', ...LATER } }),
    ];
    const [fetching, unrelated] = [
      await bob.call('send', { body: { from: 'bank', path: 'in', ...LATER } }),
      await bob.queue(site.url, LATER),
    ];
    await setRole('bob', role);

    for (const { id } of [running, withLogin, ofHome]) expect(endOf(await ann.ended(id))).toBe('cancelled left_team');
    expect([endOf(await bob.get(fetching.id)), endOf(await bob.get(unrelated.id))]).toEqual([
      'cancelled left_team',
      'queued',
    ]);
    expect((await bob.call('getDefaultLocation')).destination).toBeNull();
    await expect.poll(oncall.heard).toEqual(['transfer.failed']);
    const retried = async (user, { id }) => user.ended((await user.call('retry', { id, body: {} })).id);
    expect(await retried(ann, running)).toMatchObject({ status: 'done', sentBy: 'ann' });
    for (const [user, transfer] of [
      [ann, withLogin],
      [ann, ofHome],
      [bob, fetching],
    ])
      expect(endOf(await retried(user, transfer))).toBe('failed not_permitted');
    expect([bank.files(), bob.files()]).toEqual([['in', 'slow'], ['own']]);
  },
);

test("an open WebSocket receives a team's updates only while its user is a member", async () => {
  const { server, ann, bob, setRole, deliver } = await withTeam({ bob: null });
  const { received } = await openSocket(server, { authorization: `Bearer ${bob.token}` });
  const seen = () => [...new Set(received.map(({ name }) => name))];
  await deliver(ann, 'before');
  await setRole('bob', 'viewer');
  await server.clock.rounds('push');
  await deliver(ann, 'during');
  await expect.poll(seen).toEqual(['during']);
  await setRole('bob', null);
  await deliver(ann, 'after');
  await server.clock.rounds('push');
  expect(seen()).toEqual(['during']);
});

test("a member's personal feed and schedule can use the team's connection until the member leaves, and then report the reason", async () => {
  const world = await withTeam({ bob: 'operator' });
  const { server, ann, bob, bank, bankId, setRole, schedule } = world;
  const oncall = await withChannel(ann, 'oncall', { team: 'ops' });
  const [feed, nightly] = [
    await bob.call('addFeed', { body: { ...FEED, channels: ['oncall'] } }),
    await bob.call('addSchedule', { body: schedule }),
  ];
  const backfill = (day) => bob.call('backfill', { id: nightly.id, body: { from: day, to: day } });
  await backfill('2020-01-01');
  await expect
    .poll(async () => (await ann.call('list')).items)
    .toMatchObject([{ status: 'done', sentBy: 'bob', destination: 'bank' }]);
  await expect(ann.call('removeConnection', { id: bankId })).rejects.toThrow(
    'an expected file of bob; a schedule of bob',
  );

  await setRole('bob', null);
  await backfill('2020-01-02');
  await expect.poll(async () => (await bob.call('list')).items.map(endOf)).toEqual(['failed not_permitted']);
  server.clock.skip(60_000);
  await expect
    .poll(() => bob.call('getFeed', feed))
    .toMatchObject({ channels: [], problem: expect.stringContaining('no longer has access') });
  expect([bank.files(), await ann.count(), oncall.heard()]).toEqual([['2020-01-01.csv'], 1, []]);
  await ann.call('removeConnection', { id: bankId });
  expect([await namesIn(bob, 'listFeeds'), await namesIn(bob, 'listSchedules')]).toEqual([[], []]);
});

test("a colleague cannot reuse the sender's credentials for another link, and a transfer uses its sender's saved logins and channels", async () => {
  const { ann, bob } = await withTeam({ bob: 'operator' });
  const site = await startSite((visit) =>
    visit.reply(visit.headers.authorization ? 404 : 401, { 'www-authenticate': 'Basic realm="a"' }),
  );
  const own = await withChannel(bob, 'phone');
  await bob.call('addLogin', { body: { site: site.url, username: 'bob', password: 'secret' } });
  const { id, error } = await bob.download(`${site.url}/a`, { destination: 'bank', headers: { Cookie: 'a=1' } });
  expect(error.httpStatus).toBe(404);
  await expect.poll(own.heard).toEqual(['transfer.failed']);
  await expect(ann.call('retry', { id, body: { url: `${site.url}/other` } })).rejects.toThrow(
    'Only the user who added this transfer',
  );
  await expect(ann.call('addGroup', { body: { transfer: id } })).rejects.toThrow(
    'Only the user who added this transfer',
  );
  await expect(rpcOf(ann).call('getOption', id)).rejects.toThrow('is not found');
  expect([await rpcOf(ann).call('tellStopped', 0, 9), (await rpcOf(bob).call('tellStopped', 0, 9)).length]).toEqual([
    [],
    1,
  ]);
});

test('an acknowledgement is visible to all members, stops the escalation, and is cleared when its outage ends', async () => {
  const world = await withTeam({ bob: 'operator', cat: 'viewer' });
  const { server, ann, bob, cat, bank } = world;
  const [oncall, boss] = [
    await withChannel(ann, 'oncall', { team: 'ops' }),
    await withChannel(ann, 'boss', { team: 'ops' }),
  ];
  const { id } = await ann.call('addFeed', {
    body: { ...FEED, team: 'ops', channels: ['oncall'], escalateAfter: '2h', escalateTo: ['boss'] },
  });
  const acknowledge = () => bob.call('acknowledgeFeed', { id, body: { note: 'Called them.' } });
  await expect(acknowledge()).rejects.toThrow('not missing');
  await missDeadline(world, id);
  await Promise.all([acknowledge(), acknowledge()]);
  server.clock.skip(3 * HOUR);
  await server.clock.rounds('checker', 2);
  expect((await cat.call('getFeed', { id })).acknowledged).toMatchObject({ by: 'bob', note: 'Called them.' });
  await bob.call('markAlertsSeen');
  expect([(await bob.call('listAlerts')).unseen, (await cat.call('listAlerts')).unseen]).toEqual([0, 1]);

  await bank.put('a.csv', 'a', server.clock.now());
  await expect
    .poll(() => server.clock.skip(60_000) ?? cat.call('getFeed', { id }))
    .toMatchObject({ status: 'ok', acknowledged: null });
  await expect
    .poll(() => [oncall.heard(), boss.heard()])
    .toEqual([['feed.missing', 'feed.acknowledged', 'feed.recovered'], []]);
  await missDeadline(world, id);
  server.clock.skip(3 * HOUR);
  await expect.poll(boss.heard).toEqual(['feed.escalated']);
});

test("a removed user's connections, feeds and schedules are handed to a team or a user atomically", async () => {
  const { server, ann, bob, cat, site, schedule } = await withTeam({ bob: null, cat: null });
  const add = (user) =>
    user.call('addConnection', { body: { name: 'bank', type: 'webdav', url: site.url, username: 'a', password: 'b' } });
  for (const user of [bob, cat]) {
    await add(user);
    await withChannel(user, 'phone');
    await user.call('addFeed', { body: FEED });
  }
  const { id } = await cat.call('addSchedule', {
    body: { ...schedule, destination: null, url: `${site.url}/slow{date}` },
  });
  await cat.call('backfill', { id, body: { from: '2020-01-01', to: '2020-01-01' } });
  await expect.poll(async () => (await cat.call('list')).items[0]?.bytes).toBe(1000);

  await ann.call('removeUser', { id: bob.id, query: { handToTeam: 'ops' } });
  await expect(ann.call('removeUser', { id: cat.id, query: { handToTeam: 'ops' } })).rejects.toThrow(
    'would not be able to use the schedule "nightly"',
  );
  expect(await namesIn(cat, 'listConnections')).toEqual(['bank']);
  await ann.call('removeUser', { id: cat.id, query: { handToUser: 'ann' } });
  expect((await namesIn(ann, 'listConnections')).sort()).toEqual(['bank', 'ops/bank', 'ops/bank (bob)']);
  expect((await ann.call('listFeeds')).items.map(({ team, connection }) => `${team} ${connection}`).sort()).toEqual([
    'null bank',
    'ops bank (bob)',
  ]);
  await expect.poll(() => server.clock.skip(1000) ?? ann.files()).toEqual(['slow2020-01-01']);
});

test('a team can be removed only when it owns nothing, and cannot be used as an account', async () => {
  const { ann, bob, teamId: id, bankId, deliver } = await withTeam({ bob: 'operator' });
  await deliver(bob, 'a');
  await expect(ann.call('removeTeam', { id })).rejects.toThrow('still owns the connection "bank"');
  await expect(ann.call('removeUser', { id })).rejects.toThrow('no account');
  await expect(ann.call('login', { body: { name: 'team:ops', password: '' } })).rejects.toThrow('is incorrect');
  await ann.call('removeConnection', { id: bankId });
  await ann.call('removeTeam', { id });
  expect([(await bob.call('session')).user.teams, await bob.count(), await namesIn(ann, 'listUsers')]).toEqual([
    [],
    0,
    ['ann', 'bob'],
  ]);
});

test("another member can finish a demoted member's partly listed group, and the original idempotency key still finds its transfer", async () => {
  const { ann, bob, bank, setRole, site } = await withTeam({ bob: 'operator' });
  let isDown = true;
  const index = await startSite((visit) => {
    if (visit.path === '/') return sendPage(visit, anchors('a.csv', 'sub/'));
    if (visit.path !== '/sub/') return visit.file(Buffer.from(visit.path));
    return isDown ? visit.response.writeHead(404).end() : sendPage(visit, anchors('b.csv'));
  });
  const { id } = await bob.call('addGroup', { body: { url: `${index.url}/`, destination: 'bank', ...LATER } });
  await bob.groupWhen(id, ({ error }) => error);
  const keyed = (user) =>
    user.call('queue', {
      body: { url: `${site.url}/k`, destination: 'bank', ...LATER },
      headers: { 'idempotency-key': 'k' },
    });
  const [sent] = [await keyed(bob), await keyed(ann)];
  await setRole('bob', 'viewer');
  isDown = false;
  await ann.call('retryGroup', { id, body: {} });
  await ann.call('retry', { id: sent.id, body: {} });
  await ann.groupWhen(id, ({ files, error }) => files.total === 2 && !error);
  await expect.poll(() => bank.files()).toEqual(['a.csv', 'k']);
  const { items } = await ann.call('listGroupFiles', { id });
  expect(items.map(({ name, sentBy }) => `${name} ${sentBy}`).sort()).toEqual(['a.csv ann', 'b.csv ann']);
  await setRole('bob', 'operator');
  expect((await keyed(bob)).id).toBe(sent.id);
});

test("a group contains only one owner's transfers, even after a connection moves to a team", async () => {
  const { ann, bob, proper, site } = await withTeam({ bob: 'operator' });
  const { id: mine } = await ann.call('addConnection', { body: { ...proper, name: 'mine' } });
  const transfers = [null, 'bank', 'mine', null].map((destination, n) => ({
    url: `${site.url}/${n}`,
    destination,
    ...LATER,
  }));
  const { group, items } = await ann.call('queueBatch', { body: { transfers } });
  expect(items.map((one) => one.group)).toEqual([group, null, group, group]);
  await ann.call('changeConnection', { id: mine, body: { ...proper, name: 'mine', team: 'ops' } });
  expect((await bob.call('overview')).items.map(({ name }) => name).sort()).toEqual(['1', '2']);
  expect(await ann.call('cancelGroup', { id: group })).toMatchObject({ status: 'cancelled', files: { total: 2 } });
  expect(await bob.count('queued')).toBe(2);
});

test("only a manager can have the team's files deleted after fetching", async () => {
  const { ann, bob, bank, deliver, schedule, setRole } = await withTeam({ bob: 'manager' });
  await deliver(ann, 'a');
  const taking = { from: 'bank', afterFetch: 'delete' };
  await setRole('bob', 'operator');
  for (const [call, body] of [
    ['send', { ...taking, path: 'a' }],
    ['addGroup', { ...taking, path: '' }],
    ['addSchedule', { ...schedule, ...taking, url: undefined, destination: null }],
  ])
    await expect(bob.call(call, { body })).rejects.toThrow("Only the team's managers");
  expect(bank.files()).toEqual(['a']);
});

test('moving a schedule or feed to a team is refused if its connection name would resolve to a different connection', async () => {
  const { ann, proper, schedule } = await withTeam();
  await ann.call('addConnection', { body: proper });
  const [{ id }, feed] = [await ann.call('addSchedule', { body: schedule }), await ann.call('addFeed', { body: FEED })];
  const moveTo = (destination) => ann.call('changeSchedule', { id, body: { ...schedule, destination, team: 'ops' } });
  await expect(moveTo('bank')).rejects.toThrow('has a different connection');
  await expect(ann.call('changeFeed', { id: feed.id, body: { ...FEED, team: 'ops' } })).rejects.toThrow(
    'The new owner has a different',
  );
  expect((await moveTo('ops/bank')).team).toBe('ops');
  await ann.call('addConnection', { body: { ...proper, name: 'ops/bank' } });
  await expect(ann.queue('http://127.0.0.1/a', { destination: 'ops/bank' })).rejects.toThrow('Rename yours');
});

test("a hand-over keeps feed alerts and a schedule's saved login working, and sends no new alerts to the removed user's channel", async () => {
  const world = await withTeam({ bob: 'operator' });
  const { server, ann, bob, bank, schedule } = world;
  await server.addUser('cat');
  const [desk, phone] = [await withChannel(ann, 'desk', { team: 'ops' }), await withChannel(bob, 'phone')];
  const portal = await startSite((visit) =>
    visit.headers.authorization === `Basic ${btoa('bob:p@ss:1')}`
      ? visit.file(Buffer.from('rates'))
      : visit.response.writeHead(401, { 'www-authenticate': 'Basic realm="a"' }).end(),
  );
  await bob.call('addLogin', { body: { site: portal.url, username: 'bob', password: 'p@ss:1' } });
  const { id } = await bob.call('addSchedule', { body: { ...schedule, url: `${portal.url}/{date}.csv` } });
  await bob.call('addFeed', { body: { ...FEED, name: 'his', pattern: 'x', channels: ['ops/desk'] } });
  const theirs = await ann.call('addFeed', { body: { ...FEED, pattern: 'x', team: 'ops' } });
  const remove = (query) => ann.call('removeUser', { id: bob.id, query });
  await expect(remove({ handToUser: 'cat' })).rejects.toThrow('would not be able to use the expected file "his"');
  await remove({ handToTeam: 'ops' });
  await ann.call('backfill', { id, body: { from: '2020-01-01', to: '2020-01-01' } });
  await expect.poll(() => bank.files()).toEqual(['2020-01-01.csv']);
  await missDeadline(world, theirs.id);
  await expect.poll(() => desk.heard()).toContain('feed.missing');
  expect(phone.heard()).toEqual([]);
});

test('a feed survives the removal of the connection it forwards to, and a connection added again for a team keeps its ledger keys', async () => {
  const { ann, bob, bankId, proper, setRole, deliver } = await withTeam({ bob: 'operator' });
  const { id } = await bob.call('addFeed', { body: { ...FEED, connection: null, forwardTo: { destination: 'bank' } } });
  await setRole('bob', null);
  await ann.call('removeConnection', { id: bankId });
  expect((await bob.call('getFeed', { id })).forwardTo).toBeFalsy();
  expect((await bob.call('listAlerts')).items.map(({ title }) => title)).toEqual([
    'Your expected file rates is no longer forwarded',
  ]);

  const own = await ann.call('addConnection', { body: proper });
  await deliver(ann, 'a', { businessKey: '7' });
  await ann.call('removeConnection', { id: own.id });
  await ann.call('addConnection', { body: { ...proper, team: 'ops' } });
  expect((await deliver(ann, 'b', { businessKey: '7' })).delivery).toBe('sent_before');
});

test('concurrent edits of a connection each build on the previous edit', async () => {
  const { ann, bankId: id, proper } = await withTeam({}, { kind: 'webdav' });
  for (const name of ['legal', 'sales']) await ann.call('addTeam', { body: { name, joins: true } });
  const { password, ...open } = proper;
  const edit = (changes) => ann.call('changeConnection', { id, body: { ...open, ...changes } });
  for (let round = 0; round < 5; round += 1) {
    await edit({ password: 'outdated', team: 'ops' });
    await Promise.all([{ password }, { team: 'legal' }, { team: 'sales' }, { team: 'ops' }].map(edit));
    expect(await ann.call('browseConnection', { id })).toMatchObject({ total: 0 });
  }
});
