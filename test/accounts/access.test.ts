import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient, endpoints } from '@towline/shared';
import { describe, expect, test } from 'vitest';
import { endOf, filesBelow, PASSWORD } from '../support/account.ts';
import { noise } from '../support/bytes.ts';
import { startSite } from '../support/site.ts';
import { openSocket } from '../support/socket.ts';
import { InProcess, ON_POSTGRES, startInProcess } from '../support/towline.ts';

const PUBLIC_ORIGIN = 'http://towline.lan';

/** Signs in as a browser would behind a proxy that hides the public host. */
async function signIn(server, name = 'ann', password = PASSWORD) {
  const api = new ApiClient(server.url);
  const response = await api.send('login', { body: { name, password }, headers: { origin: PUBLIC_ORIGIN } });
  const [setCookie] = response.headers.getSetCookie();
  const cookie = setCookie.split(';')[0];
  const call = (endpoint, { headers, ...input } = {}) =>
    api.call(endpoint, { ...input, headers: { cookie, origin: PUBLIC_ORIGIN, ...headers } });
  return { setCookie, cookie, call };
}

test('the printed setup link creates the first account and works only once', async () => {
  const server = await new InProcess().start();
  const api = new ApiClient(server.url);
  const body = { token: server.app.setupUrl.split('/').at(-1), name: 'root', password: PASSWORD };
  await expect(api.call('setup', { body: { ...body, token: 'guess' } })).rejects.toMatchObject({ code: 'forbidden' });
  const results = await Promise.allSettled([
    api.call('setup', { body }),
    api.call('setup', { body: { ...body, name: 'second' } }),
  ]);
  expect(results.flatMap(({ value }) => value?.user.admin ?? [])).toEqual([true]);
  await server.stop();
  expect((await server.start()).app.setupUrl).toBeNull();
});

describe('every route', () => {
  const statusesOf = async (send, isWanted) => {
    const wanted = Object.entries(endpoints).filter(([, endpoint]) => isWanted(endpoint));
    return new Set(
      await Promise.all(wanted.map(async ([, { method, path }]) => (await send(path, { method })).status)),
    );
  };

  test('requires authentication unless it is for signing in, and admin routes also refuse non-admins', async () => {
    const { server } = await startInProcess();
    const bob = await server.addUser('bob');
    const asStranger = (path, options) => bob.fetch(path, { ...options, headers: { authorization: 'Bearer wrong' } });
    expect(Object.keys(endpoints).filter((name) => endpoints[name].access === 'public')).toEqual([
      'session',
      'login',
      'loginByLink',
      'beginSso',
      'setup',
    ]);
    expect(await statusesOf(asStranger, ({ access }) => !access || access === 'admin')).toEqual(new Set([401]));
    expect(
      await statusesOf(
        (...call) => bob.fetch(...call),
        ({ access }) => access === 'admin',
      ),
    ).toEqual(new Set([403]));
  });

  test('for a single transfer returns 404 if the transfer belongs to another user', async () => {
    const { server, ann } = await startInProcess();
    const bob = await server.addUser('bob', { admin: true });
    const { id } = await ann.queue((await startSite(() => {})).url);
    expect(
      await statusesOf(
        (path, options) => bob.fetch(path.replace(':id', id), options),
        ({ path }) => path.startsWith('/transfers/:id'),
      ),
    ).toEqual(new Set([404]));
    expect([(await bob.call('overview')).items, await bob.count()]).toEqual([[], 0]);
  });
});

describe('a session', () => {
  test('works only from the origin that signed in', async () => {
    const { server } = await startInProcess();
    const { setCookie, cookie, call } = await signIn(server);
    expect(setCookie).toMatch(/HttpOnly; SameSite=Strict/);
    expect(await call('clearFinished')).toEqual({ count: 0 });
    for (const headers of [
      { origin: 'http://evil.test' },
      { origin: 'null' },
      { origin: 'http://towline.lan:81' },
      { 'sec-fetch-site': 'same-site' },
    ]) {
      await expect(call('clearFinished', { headers })).rejects.toMatchObject({ code: 'cross_origin' });
    }
    await expect(openSocket(server, { cookie, origin: 'http://evil.test' })).rejects.toThrow('403');
    await expect(openSocket(server, { origin: PUBLIC_ORIGIN })).rejects.toThrow('401');
  });

  test('cannot be created by a form on another site', async () => {
    const { server } = await startInProcess();
    const response = await fetch(`${server.url}api/session`, {
      method: 'POST',
      body: JSON.stringify({ name: 'ann', password: PASSWORD }),
    });
    expect([response.status, response.headers.getSetCookie()]).toEqual([400, []]);
  });

  test("receives only its own user's updates, and its WebSocket closes after signing out", async () => {
    const { server, ann } = await startInProcess();
    const [bob, site, session] = [
      await server.addUser('bob'),
      await startSite((visit) => visit.file(noise(9))),
      await signIn(server),
    ];
    const { socket, received } = await openSocket(server, { cookie: session.cookie, origin: PUBLIC_ORIGIN });
    await bob.download(`${site.url}/his`);
    await ann.download(`${site.url}/hers`);
    await expect.poll(() => received.at(-1)?.status).toBe('done');
    expect(new Set(received.map(({ name }) => name))).toEqual(new Set(['hers']));
    await session.call('logout');
    server.clock.skip(15_000);
    await once(socket, 'close');
  });

  test('ends after thirty idle days, or when another session changes the password', async () => {
    const { server } = await startInProcess();
    const [here, there] = [await signIn(server), await signIn(server)];
    await expect(
      here.call('changePassword', { body: { current: 'not it', password: 'a new long password' } }),
    ).rejects.toThrow('current password is incorrect');
    await here.call('changePassword', { body: { current: PASSWORD, password: 'a new long password' } });
    expect([(await here.call('session')).user.name, (await there.call('session')).user]).toEqual(['ann', null]);
    server.clock.skip(31 * 86_400_000);
    expect((await here.call('session')).user).toBeNull();
  });

  test('is refused after ten wrong passwords, but only for that user name', async () => {
    const { server } = await startInProcess();
    await server.addUser('bob');
    const guesses = await Promise.allSettled(
      Array.from({ length: 12 }, (_, number) => signIn(server, 'Ann', `guess ${number}`)),
    );
    expect(guesses.filter(({ reason }) => reason.code === 'wrong_password')).toHaveLength(10);
    await expect(signIn(server)).rejects.toMatchObject({ code: 'too_many_logins' });
    await signIn(server, 'bob');
  });
});

test('no secret is stored, returned or logged in plain text', async () => {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) => visit.reply(404));
  const { cookie } = await signIn(server);
  const transfer = await ann.download(`http://me:link-secret@${site.host}/a?query-secret`, {
    headers: { 'x-key': 'header-secret' },
  });
  await server.stop();
  const stored = filesBelow(server.dataDir).map((name) => readFileSync(join(server.dataDir, name), 'latin1'));
  const rows = await server.withDatabase(({ read }) =>
    Promise.all(
      ['users', 'credentials', 'transfers', 'history'].map((table) => read.selectFrom(table).selectAll().execute()),
    ),
  );
  const everything = [...stored, JSON.stringify([rows, transfer, server.events])].join();
  for (const secret of ['link-secret', 'header-secret', PASSWORD, ann.token, cookie.split('=')[1]])
    expect(everything).not.toContain(secret);
  expect(JSON.stringify([server.events, transfer.error])).not.toContain('query-secret');
  for (const name of [ON_POSTGRES ? 'postgres.id' : 'towline.db', 'secret.key', 'staging'])
    expect(statSync(join(server.dataDir, name)).mode & 0o077).toBe(0);
});

test('a private address is refused, even as a redirect target, unless the admin allows it', async () => {
  const inner = await startSite((visit) => visit.file(noise(9)));
  const outer = await startSite((visit) => visit.redirect(inner.url));
  const { ann } = await startInProcess({ TOWLINE_ALLOW_HOSTS: outer.host });
  expect((await ann.download(outer.url)).error).toMatchObject({
    code: 'blocked',
    permanent: true,
    message: expect.stringMatching(`${inner.host}.*TOWLINE_ALLOW_HOSTS`),
  });
  expect(inner.visits).toEqual([]);

  await expect(ann.call('changeSettings', { body: { allowHosts: ['10.0.0.0/33'] } })).rejects.toThrow(
    '"10.0.0.0/33" is not',
  );
  await ann.call('changeSettings', { body: { allowHosts: [inner.host] } });
  expect(endOf(await ann.download(outer.url))).toBe('done');
  await ann.call('changeSettings', { body: { allowHosts: [] } });
  expect(endOf(await ann.download(inner.url))).toBe('failed blocked');
});

test("a removed user's token stops working, and a new user with the same name gets none of their files", async () => {
  const { server, ann } = await startInProcess();
  const [bob, site] = [
    await server.addUser('bob'),
    await startSite((visit) => visit.number === 1 && visit.file(noise(9))),
  ];
  await bob.download(`${site.url}/diary.txt`);
  await bob.when((await bob.queue(site.url)).id, () => site.open === 1);
  await expect(ann.call('removeUser', { id: ann.id })).rejects.toMatchObject({ code: 'wrong_state' });
  await expect(ann.call('addUser', { body: { name: 'BOB', password: PASSWORD } })).rejects.toMatchObject({
    code: 'name_taken',
  });
  await ann.call('removeUser', { id: bob.id });

  await expect(bob.count()).rejects.toMatchObject({ code: 'unauthorized' });
  await expect.poll(() => site.open).toBe(0);
  expect((await server.addUser('bob')).files()).toEqual([]);
  expect(filesBelow(join(server.dataDir, 'files'))).toEqual([`.removed-bob-${bob.id}/diary.txt`]);
});
