import { MINUTE } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf, PASSWORD } from '../support/account.ts';
import { distantCron } from '../support/clock.ts';
import { startWithNextcloud } from '../support/nextcloud-host.ts';
import { PARTNERS } from '../support/partners.ts';
import { startReverseProxy } from '../support/reverse-proxy.ts';
import { startSite } from '../support/site.ts';
import { Program } from '../support/towline.ts';

const startFileSite = () => startSite((visit) => visit.file(Buffer.from('content')));
const checkUsers = (server) => server.clock.rounds('nextcloud users');
const isSignedIn = async (account) => (await account.call('session')).user !== null;

const LOSSES = {
  'is disabled': ({ users }, isLost) => Object.assign(users.ann, { enabled: !isLost }),
  'leaves the group': ({ groups }, isLost) => Object.assign(groups, { staff: isLost ? ['bob'] : ['ann', 'bob'] }),
};

test.each(Object.keys(LOSSES))('a user who %s loses all access, until that is undone', async (loss) => {
  const { cloud, server, root, join } = await startWithNextcloud({ group: 'staff' });
  const [{ dialog, account }, bob] = [await join('ann'), await join('bob')];
  await root.call('changeUser', { id: account.id, body: { password: PASSWORD } });
  const logIn = () => root.api.send('login', { body: { name: 'ann', password: PASSWORD } });
  const cookie = (await logIn()).headers.get('set-cookie').split(';')[0];
  const sessionUser = async () =>
    (await (await fetch(`${server.url}api/session`, { headers: { cookie } })).json()).user;
  expect(await sessionUser()).not.toBeNull();

  cloud.change((state) => LOSSES[loss](state, true));
  await checkUsers(server);
  expect([await isSignedIn(account), await sessionUser(), await isSignedIn(bob.account)]).toEqual([false, null, true]);
  await expect(dialog.call('overview')).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(logIn()).rejects.toThrow('is suspended');
  expect((await root.call('listUsers')).items[0].nextcloudUser).toEqual({ id: 'ann', isSuspended: true });

  cloud.change((state) => LOSSES[loss](state, false));
  await checkUsers(server);
  expect([await isSignedIn(account), await sessionUser()]).toEqual([true, null]);
  const { items } = await root.call('listAudit', { query: { kind: 'user', subject: 'ann' } });
  expect(items.slice(0, 2).map(({ action }) => action)).toEqual(['reinstated', 'suspended']);
});

test('a user outside the group is refused before any consent', async () => {
  const { cloud, root, ticketFor, exchange } = await startWithNextcloud({ group: 'staff' });
  await expect(exchange(await ticketFor('admin'))).rejects.toThrow('not in the group');
  expect(cloud.state().tokens).toBeUndefined();
  await expect(exchange(await ticketFor('admin', true))).rejects.toThrow('not in the group');
  expect((await root.call('listUsers')).items).toHaveLength(1);
});

test('an outage of Nextcloud or a mistyped group suspends nobody, and the last admin is never suspended', async () => {
  const { cloud, server, root, ticketFor, exchange, join } = await startWithNextcloud();
  const [ann, bob] = [await join('ann'), await join('bob')];
  const ticket = await ticketFor('ann');
  cloud.isDown = true;
  await checkUsers(server);
  expect(server.events.map(({ event }) => event)).toContain('nextcloud.check_failed');
  await expect(exchange(ticket)).rejects.toThrow('maintenance mode');
  cloud.isDown = false;
  await root.call('setNextcloud', { body: { address: cloud.url, group: 'stafff' } });
  await checkUsers(server);
  await expect(exchange(await ticketFor('ann'))).rejects.toThrow('no group with the id "stafff"');
  expect([await isSignedIn(ann.account), await isSignedIn(bob.account)]).toEqual([true, true]);

  for (const { account } of [ann, bob]) await root.call('changeUser', { id: account.id, body: { admin: true } });
  await ann.account.call('changeUser', { id: root.id, body: { admin: false } });
  await ann.account.call('setNextcloud', { body: { address: cloud.url, group: 'staff' } });
  cloud.change(({ groups }) => Object.assign(groups, { staff: ['admin'] }));
  await checkUsers(server);
  expect([await isSignedIn(ann.account), await isSignedIn(bob.account)].sort()).toEqual([false, true]);
});

test("a suspended user's schedules, downloads and team transfers fetch nothing, and an operator can take over", async () => {
  const { cloud, server, root, join, skip } = await startWithNextcloud();
  const [{ account }, site, bank] = [await join('ann'), await startFileSite(), await PARTNERS.webdav()];
  const team = await root.call('addTeam', { body: { name: 'ops', joins: true } });
  await root.call('setMember', { id: team.id, userName: 'ann', body: { role: 'operator' } });
  await root.call('addConnection', { body: { ...bank.settings(bank.port), name: 'bank', team: 'ops' } });
  const startAt = new Date(server.clock.now() + 10 * MINUTE).toISOString();
  const { id } = await account.queue(`${site.url}/invoice.xml`, { destination: 'bank', startAt });
  const schedule = {
    name: 'daily',
    url: `${site.url}/a.txt`,
    destination: 'bank',
    cron: distantCron(),
    timezone: 'UTC',
  };
  await account.call('addSchedule', { body: schedule });
  await account.queue(`${site.url}/own.txt`, { startAt });

  cloud.change(({ users }) => Object.assign(users.ann, { enabled: false }));
  await checkUsers(server);
  skip(13 * 60 * MINUTE);
  await expect.poll(() => root.count('failed')).toBe(2);
  expect([endOf(await root.get(id)), bank.files(), site.visits]).toEqual(['failed not_permitted', [], []]);
  expect((await root.get(id)).error.message).toContain('was suspended');
  const ownTransfer = (sql) => sql.selectFrom('transfers').select('error_code').where('name', '=', 'own.txt').execute();
  await expect
    .poll(() => server.withDatabase(({ read }) => ownTransfer(read)))
    .toEqual([{ error_code: 'not_permitted' }]);
  await root.call('retry', { id, body: {} });
  expect(endOf(await root.ended(id))).toBe('done');
});

test('neither a matching name nor a reused Nextcloud id opens an existing account', async () => {
  const { cloud, server, root, ticketFor, exchange, join } = await startWithNextcloud();
  await server.addUser('Ann');
  const first = await join('ann');
  expect(first.account.name).toBe('ann-2');

  cloud.change(({ users }) => Object.assign(users, { ann: { enabled: true } }));
  expect(await exchange(await ticketFor('ann'))).toBeNull();
  expect((await join('ann')).account.name).toBe('ann-3');
  await checkUsers(server);
  const users = (await root.call('listUsers')).items;
  expect(users.map(({ nextcloudUser }) => nextcloudUser?.isSuspended)).toEqual([undefined, true, false, undefined]);
});

test('after a revoked app password, a new consent repairs the connection and retries what failed', async () => {
  const { cloud, ticketFor, exchange, join } = await startWithNextcloud();
  const [{ account }, site] = [await join('ann'), await startFileSite()];
  cloud.change((state) => Object.assign(state, { tokens: {} }));
  expect(await exchange(await ticketFor('ann'))).toBeNull();
  const failed = await account.download(`${site.url}/a.txt`, { destination: 'Nextcloud' });
  expect(endOf(failed)).toBe('failed auth_failed');

  expect((await join('ann')).destination).toBe('Nextcloud');
  await account.when(failed.id, ({ status }) => status === 'done');
  expect((await account.call('listConnections')).items).toMatchObject([{ held: null }]);
});

test('a renamed connection stays in use. One that was narrowed, shared or removed is replaced after a consent', async () => {
  const { root, ticketFor, exchange, join } = await startWithNextcloud();
  const { account } = await join('ann');
  const team = await root.call('addTeam', { body: { name: 'ops' } });
  await root.call('setMember', { id: team.id, userName: 'ann', body: { role: 'manager' } });
  const named = async (wanted) => (await account.call('listConnections')).items.find(({ name }) => name === wanted);
  async function change(name, changes) {
    const { id, type, url, username } = await named(name);
    await account.call('changeConnection', { id, body: { name, type, url, username, ...changes } });
  }
  await change('Nextcloud', { name: 'Cloud' });
  expect(await exchange(await ticketFor('ann'))).toMatchObject({ destination: 'Cloud' });

  const edits = [
    [() => change('Cloud', { root: 'Docs' }), 'Nextcloud'],
    [() => change('Nextcloud', { team: 'ops' }), 'Nextcloud (1)'],
    [async () => account.call('removeConnection', { id: (await named('Nextcloud (1)')).id }), 'Nextcloud (1)'],
  ];
  for (const [edit, replacement] of edits) {
    await edit();
    expect(await exchange(await ticketFor('ann'))).toBeNull();
    expect((await join('ann')).destination).toBe(replacement);
  }
  expect(await account.call('getDefaultLocation')).toEqual({ destination: 'Cloud', folder: '' });
});

test("when Nextcloud moves to another address, a consent moves the user's connection", async () => {
  const { cloud, root, enterCode, ticketFor, exchange, join } = await startWithNextcloud();
  const { account } = await join('ann');
  const { url: origin } = await startReverseProxy(cloud.port, (_visit, _body, forward) => forward());
  await enterCode((await root.call('setNextcloud', { body: { address: origin } })).secret);
  expect(await exchange(await ticketFor('ann'), { origin })).toBeNull();
  await exchange(await ticketFor('ann', true), { origin });
  expect(await exchange(await ticketFor('ann'), { origin })).toMatchObject({ destination: 'Nextcloud' });
  expect((await account.call('listConnections')).items).toMatchObject([{ url: `${origin}/remote.php/dav/files/ann/` }]);
});

test('after reset-key, a new set-up code and a consent repair the connection', async () => {
  const { cloud, server, root, enterCode, ticketFor, exchange, join } = await startWithNextcloud();
  await join('ann');
  await server.stop();
  server.settings.TOWLINE_SECRET_KEY = 'another key, which is long enough to use';
  expect((await new Program(server.settings).command(['reset-key'])).stdout).toContain('create a new set-up code');
  await server.start();
  await expect(exchange(await ticketFor('ann'))).rejects.toThrow('must create a new set-up code');
  await enterCode((await root.call('setNextcloud', { body: { address: cloud.url, newSecret: true } })).secret);
  expect(await exchange(await ticketFor('ann'))).toBeNull();
  expect((await join('ann')).destination).toBe('Nextcloud');
});

test("after a hand-over, transfers name the renamed connection instead of the successor's own Nextcloud", async () => {
  const { root, join } = await startWithNextcloud();
  const [ann, bob] = [await join('ann'), await join('bob')];
  const { id } = await ann.account.queue('http://127.0.0.1:1/a', {
    destination: 'Nextcloud',
    startAt: '2999-01-01T00:00:00Z',
  });
  await root.call('removeUser', { id: ann.account.id, query: { handToUser: 'bob' } });
  expect((await bob.account.get(id)).destination).toBe('Nextcloud (ann)');
});

test('unlinking a suspended account ends its suspension', async () => {
  const { cloud, server, root, join } = await startWithNextcloud();
  const { account } = await join('ann');
  cloud.change(({ users }) => Object.assign(users.ann, { enabled: false }));
  await checkUsers(server);
  expect(await isSignedIn(account)).toBe(false);
  await root.call('unlinkNextcloud', { id: account.id });
  await checkUsers(server);
  expect(await isSignedIn(account)).toBe(true);
});

test('a removed or unlinked account is not opened again', async () => {
  const { root, ticketFor, exchange, join } = await startWithNextcloud();
  const { dialog, account } = await join('ann');
  await expect(account.call('unlinkNextcloud', { id: account.id })).rejects.toThrow('no way to sign in');
  await root.call('unlinkNextcloud', { id: account.id });
  const transfers = [{ url: 'http://127.0.0.1:1/a', destination: 'Nextcloud' }];
  await expect(dialog.call('queueBatch', { body: { transfers } })).rejects.toMatchObject({ code: 'forbidden' });

  const second = await join('ann');
  expect(second.account.name).toBe('ann-2');
  await root.call('removeUser', { id: second.account.id, query: { handToUser: 'root' } });
  await expect(second.dialog.call('overview')).rejects.toMatchObject({ code: 'unauthorized' });
  expect(await exchange(await ticketFor('ann'))).toBeNull();
});

test('turning the app off refuses its tickets, and turning it on again finds the same accounts', async () => {
  const { cloud, root, enterCode, ticketFor, exchange, join } = await startWithNextcloud();
  const { dialog, account } = await join('ann');
  await root.call('removeNextcloud');
  expect((await account.call('session')).signInBy.nextcloud).toBe(false);
  await expect(dialog.call('overview')).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(exchange(await ticketFor('ann'))).rejects.toThrow('not set up');

  await enterCode((await root.call('setNextcloud', { body: { address: cloud.url } })).secret);
  expect(await exchange(await ticketFor('ann'))).toMatchObject({ destination: 'Nextcloud' });
});

test('a thousand accounts are checked in a few requests', async () => {
  const { cloud, server, root } = await startWithNextcloud();
  const uids = Array.from({ length: 1000 }, (_, index) => `user${index}`);
  const key = 'k'.repeat(32);
  cloud.change(({ users }) => {
    for (const uid of uids) users[uid] = { enabled: uid !== 'user777', key };
  });
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      const rows = uids.map((id) => ({ id, name: id, name_key: id, admin: 0, password_hash: '', created_at: 0 }));
      await sql.insertInto('users').values(rows).execute();
      const links = uids.map((uid) => ({ user_id: uid, uid, user_key: key }));
      await sql.insertInto('nextcloud_users').values(links).execute();
    }),
  );
  const requestsBefore = cloud.visits.length;
  await checkUsers(server);
  expect(cloud.visits.length - requestsBefore).toBeLessThanOrEqual(15);
  const { items } = await root.call('listAudit', { query: { kind: 'user' } });
  expect(items.map(({ action, subject }) => `${action} ${subject}`)).toEqual(['suspended user777']);
});
