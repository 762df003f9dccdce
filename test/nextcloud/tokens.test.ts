import { ApiClient, endpoints, MINUTE } from '@towline/shared';
import { expect, test } from 'vitest';
import { SecretBox } from '../../server/src/db/secret-box.ts';
import { rpcAt } from '../support/aria2.ts';
import { startWithNextcloud } from '../support/nextcloud-host.ts';
import { startSite } from '../support/site.ts';

const LATER = { startAt: '2999-01-01T00:00:00Z' };
const codeOf = (call) =>
  call.then(
    () => 'accepted',
    (error) => error.code,
  );
const add = (client, ...transfers) => client.call('queueBatch', { body: { transfers } });

test('the first consent creates the account, the connection and the default location', async () => {
  const { cloud, root, ticketFor, exchange, join } = await startWithNextcloud();
  expect(await exchange(await ticketFor('ann'))).toBeNull();
  expect((await root.call('listUsers')).items).toHaveLength(1);

  const { dialog, destination, account } = await join('ann');
  expect(await account.call('session')).toMatchObject({
    user: { name: 'ann', admin: false },
    account: { hasPassword: false, nextcloudUser: { id: 'ann' } },
    defaultLocation: { destination: 'Nextcloud', folder: '' },
  });
  expect(await exchange(await ticketFor('ann'))).toMatchObject({ destination: 'Nextcloud' });
  expect((await account.call('listTokens')).items.map(({ label }) => label)).toEqual(['tests']);

  const site = await startSite((visit) => visit.file(Buffer.from('content')));
  const { items } = await add(dialog, { url: `${site.url}/a.txt`, destination, folder: 'Docs' });
  expect((await account.ended(items[0].id)).status).toBe('done');
  expect(cloud.files()).toContain('Docs/a.txt');
});

test('consenting in several tabs at once creates one account and one connection', async () => {
  const { root, server, ticketFor, exchange } = await startWithNextcloud();
  const tickets = [await ticketFor('ann', true), await ticketFor('ann', true), await ticketFor('ann', true)];
  await Promise.all(tickets.map((ticket) => exchange(ticket)));
  const users = (await root.call('listUsers')).items;
  expect(users.map(({ name }) => name)).toEqual(['ann', 'root']);
  expect((await (await server.signIn(users[0])).call('listConnections')).items).toHaveLength(1);
});

test('a forged, altered, expired, future, replayed or sign-in ticket is refused', async () => {
  const { cloud, server, ticketFor, exchange, join } = await startWithNextcloud();
  await join('ann');
  const content = { id: 'i'.repeat(32), issuedAt: Date.now() / 1000, uid: 'ann', state: '', login: null };
  const forged = new SecretBox('guess').seal({ ...content, userKey: cloud.state().users.ann.key }, 'dialog');
  const altered = Buffer.from(await ticketFor('ann'), 'base64');
  altered[60] ^= 1;
  const refresh = (await cloud.request('ann', 'sign-in?state=a', { method: 'GET' })).headers.get('refresh');
  const forSignIn = new URL(refresh.slice(7)).searchParams.get('ticket');
  for (const ticket of ['', forged, altered.toString('base64'), forSignIn])
    await expect(exchange(ticket)).rejects.toThrow('does not accept the ticket');

  const used = await ticketFor('ann');
  const results = await Promise.all([used, used, used].map((ticket) => codeOf(exchange(ticket))));
  expect(results.sort()).toEqual(['accepted', 'unauthorized', 'unauthorized']);
  await server.stop();
  await server.start();
  await expect(exchange(used)).rejects.toThrow('already been used');

  const old = await ticketFor('ann');
  server.clock.skip(3 * MINUTE);
  await expect(exchange(old)).rejects.toThrow('has expired');
  cloud.change((state) => Object.assign(state, { clockOffset: 600 }));
  await expect(exchange(await ticketFor('ann'))).rejects.toThrow('the clocks');
});

test('a token is refused if it is forged, expired or from before a new set-up code', async () => {
  const { server, root, cloud, ticketFor, exchange, join, skip } = await startWithNextcloud();
  const { dialog } = await join('ann');
  const forged = new ApiClient(server.url, `${dialog.token.slice(0, -4)}AAAA`);
  expect(await codeOf(forged.call('overview'))).toBe('unauthorized');
  skip(9 * MINUTE);
  await root.call('setNextcloud', { body: { address: cloud.url, group: 'staff' } });
  expect(await codeOf(dialog.call('overview'))).toBe('accepted');
  skip(2 * MINUTE);
  expect(await codeOf(dialog.call('overview'))).toBe('unauthorized');

  dialog.token = (await exchange(await ticketFor('ann'))).token;
  await root.call('setNextcloud', { body: { address: cloud.url, newSecret: true } });
  expect(await codeOf(dialog.call('overview'))).toBe('unauthorized');
  expect(await codeOf(exchange(await ticketFor('ann')))).toBe('unauthorized');
});

test("only the Nextcloud's origin may call, and never with a cookie", async () => {
  const { cloud, server, ticketFor, exchange, join } = await startWithNextcloud();
  const { dialog } = await join('ann');
  const send = (path, origin, options) =>
    fetch(`${server.url}api${path}`, { headers: { origin, authorization: `Bearer ${dialog.token}` }, ...options });
  const paths = ['/transfers/overview', '/transfers/progress?ids=a'];
  for (const origin of ['http://evil.test', 'null', cloud.url.replace('http:', 'https:'), `${cloud.url}0`]) {
    expect(await codeOf(exchange(await ticketFor('ann'), { origin }))).toBe('cross_origin');
    for (const path of paths)
      for (const method of ['GET', 'OPTIONS']) {
        const { status, headers } = await send(path, origin, { method });
        expect([status, headers.get('access-control-allow-origin')]).toEqual([403, null]);
      }
  }
  for (const path of paths) {
    const { status, headers } = await send(path, cloud.url);
    expect([status, headers.get('access-control-allow-origin')]).toEqual([200, cloud.url]);
    expect((await send(path, cloud.url, { method: 'OPTIONS' })).headers.has('access-control-allow-credentials')).toBe(
      false,
    );
  }
  for (const path of ['/session', '/tokens', '/nextcloud'])
    expect((await send(path, cloud.url, { method: 'OPTIONS' })).headers.has('access-control-allow-origin')).toBe(false);
});

test("a token reaches only its own user's downloads to the Nextcloud", async () => {
  const { root, join } = await startWithNextcloud();
  const [ann, bob] = [await join('ann'), await join('bob')];
  const team = await root.call('addTeam', { body: { name: 'ops', joins: true } });
  await root.call('setMember', { id: team.id, userName: 'ann', body: { role: 'manager' } });
  const partner = { type: 'webdav', url: 'http://127.0.0.1:1/' };
  await root.call('addConnection', { body: { ...partner, name: 'bank', team: 'ops' } });
  await ann.account.call('addConnection', { body: { ...partner, name: 'partner' } });

  async function addSingleAndGroup(client, destination) {
    const link = (name) => ({ url: `http://127.0.0.1:1/${name}`, destination, ...LATER });
    return { id: (await add(client, link('a'))).items[0].id, group: (await add(client, link('b'), link('c'))).group };
  }
  const own = await addSingleAndGroup(ann.dialog, 'Nextcloud');
  const others = [await addSingleAndGroup(bob.dialog, 'Nextcloud')];
  for (const destination of [null, 'partner', 'bank']) others.push(await addSingleAndGroup(ann.account, destination));

  const idsIn = ({ items, groups }) => [...items, ...groups].map(({ id }) => id);
  const allIds = [own, ...others].flatMap(Object.values).join();
  expect(idsIn(await ann.dialog.call('overview'))).toEqual([own.id, own.group]);
  expect(idsIn(await ann.dialog.call('progress', { query: { ids: allIds } }))).toEqual([own.id, own.group]);
  expect(await ann.dialog.call('list', { query: { limit: 2 } })).toMatchObject({ total: 3, items: { length: 2 } });
  expect((await ann.dialog.call('overview')).counts.queued).toBe(1);
  for (const { id, group } of others) {
    for (const name of ['get', 'start', 'cancel', 'background', 'dismiss'])
      expect([name, await codeOf(ann.dialog.call(name, { id }))]).toEqual([name, 'not_found']);
    expect(await codeOf(ann.dialog.call('cancelGroup', { id: group }))).toBe('not_found');
    expect(await codeOf(ann.dialog.call('list', { query: { group } }))).toBe('not_found');
  }
  expect((await ann.dialog.call('cancel', { id: own.id })).status).toBe('cancelled');
});

test('a token can neither save elsewhere, nor replace a file, nor use the rest of the API', async () => {
  const { server, root, join } = await startWithNextcloud();
  const { dialog, account } = await join('ann');
  await root.call('changeUser', { id: account.id, body: { admin: true } });
  await account.call('addConnection', { body: { type: 'webdav', url: 'http://127.0.0.1:1/', name: 'partner' } });
  await account.call('changeDefaultLocation', { body: { destination: 'partner', folder: '' } });
  const link = { url: 'http://127.0.0.1:1/a', destination: 'Nextcloud', ...LATER };
  for (const change of [
    { destination: null },
    { destination: 'partner' },
    { ifExists: 'replace' },
    { businessKey: '1' },
  ])
    expect(await codeOf(add(dialog, link, { ...link, ...change }))).toBe('forbidden');

  const { id } = (await add(dialog, link)).items[0];
  await dialog.call('cancel', { id });
  for (const body of [{ ifExists: 'replace' }, { url: 'http://127.0.0.1:1/b' }])
    expect(await codeOf(dialog.call('retry', { id, body }))).toBe('forbidden');
  expect((await dialog.call('retry', { id, body: {} })).status).toBe('queued');

  const reachable = [];
  for (const [name, { access }] of Object.entries(endpoints))
    if (access !== 'anonymous' && (await codeOf(dialog.send(name, { id: 'a', userName: 'a' }))) !== 'forbidden')
      reachable.push(name);
  expect(reachable.sort().join(' ')).toBe(
    'background backgroundGroup cancel cancelGroup capabilities dismiss dismissGroup get getGroup leave list listGroupFiles overview progress queueBatch retry retryGroup start',
  );
  await expect(rpcAt(`${server.url}jsonrpc`, dialog.token).call('getGlobalStat')).rejects.toThrow('Unauthorized');
});
