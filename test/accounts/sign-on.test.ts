import { expect, test } from 'vitest';
import { PASSWORD } from '../support/account.ts';
import { freePort } from '../support/processes.ts';
import { startProvider } from '../support/provider.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const DAY = 24 * 3_600_000;

/** Simulates a browser. It keeps cookies and follows redirects, which is all that single sign-on needs. */
function browserAt(server) {
  const cookies = new Map();
  async function send(url, { headers, ...options } = {}) {
    const cookie = [...cookies.values()].join('; ');
    const reply = await fetch(url, { ...options, redirect: 'manual', headers: { cookie, ...headers } });
    for (const line of reply.headers.getSetCookie()) cookies.set(line.split('=')[0], line.split(';')[0]);
    return reply.headers.has('location') ? send(new URL(reply.headers.get('location'), url)) : reply;
  }
  const headers = { 'content-type': 'application/json', origin: new URL(server.url).origin };
  const post = async (path, body) =>
    (await send(`${server.url}api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  return {
    user: async () => (await (await send(`${server.url}api/session`)).json()).user,
    signIn: (name) => post('session', { name, password: PASSWORD }),
    /** Resolves to the outcome that the server passes to the page in the `sso` query parameter. */
    async signOn(subject, link = false) {
      const form = await send((await post('sso', { page: server.url, link })).url);
      const page = await send(form.url, { method: 'POST', body: new URLSearchParams({ subject }) });
      return new URL(page.url).searchParams.get('sso');
    },
  };
}

async function withSignOn(client = {}, settings = {}) {
  const [port, accounts] = [await freePort(), {}];
  const { server, ann } = await startInProcess({
    ...(await startProvider(`http://127.0.0.1:${port}/api/sso`, accounts, client)),
    TOWLINE_PORT: String(port),
    TOWLINE_OIDC_GROUP: 'staff',
    TOWLINE_OIDC_ADMIN_GROUP: 'admins',
    ...settings,
  });
  async function signOn(name, ...groups) {
    accounts[name] = { preferred_username: name, groups };
    const browser = browserAt(server);
    await browser.signOn(name);
    return browser.user();
  }
  async function link(name, ...groups) {
    accounts[name] = { groups };
    const browser = browserAt(server);
    await browser.signIn(name);
    expect(await browser.signOn(name, true)).toBe('linked');
    return browser;
  }
  return { server, ann, signOn, link, byPassword: (name) => browserAt(server).signIn(name) };
}

test.each([
  { id: 'tow-line.a_b~c', secret: 'a-b.c_d~e', reads: 'verbatim' },
  { id: 'tow@line', secret: 'a+b/c= %41:&', reads: 'verbatim' },
  { id: 'https://tow-line/', secret: "a+b/c= %41:&-!'", reads: 'encoded' },
  { id: 'tow-line', secret: 'a+b-c', reads: 'body' },
])('single sign-on works with the client credentials %j', async (client) => {
  const { signOn } = await withSignOn(client);
  expect(await signOn('bob', 'staff')).toMatchObject({ name: 'bob' });
});

test('a wrong client secret is logged as invalid_client', async () => {
  const { server, signOn } = await withSignOn({}, { TOWLINE_OIDC_CLIENT_SECRET: 'wrong%' });
  expect(await signOn('bob', 'staff')).toBeNull();
  expect(server.events.find(({ event }) => event === 'sso.failed').reason).toContain('invalid_client');
});

test('a refused sign-on records which groups the provider sent', async () => {
  const { server, ann, signOn } = await withSignOn();
  expect([await signOn('eve', 'staff@example.com', 'guests'), await signOn('joe')]).toEqual([null, null]);
  expect((await ann.call('listAudit', { query: { kind: 'session' } })).items.map(({ detail }) => detail)).toEqual([
    expect.stringMatching(/No groups were received in the claim "groups". Claims received: .*preferred_username/),
    expect.stringMatching(/^Not in the group staff: eve.*Groups received: "staff@example.com", "guests"\.$/),
  ]);
  expect(server.events.find(({ event }) => event === 'sso.refused').groups).toEqual(['staff@example.com', 'guests']);
});

test("a user with roles from the provider's groups cannot sign in by password, and their password sessions expire", async () => {
  const { server, ann, signOn, link, byPassword } = await withSignOn();
  await ann.call('addTeam', { body: { name: 'ops', groups: { operator: 'desk' } } });
  const bob = await server.addUser('bob', { admin: true });
  await server.addUser('cat');
  await server.addUser('dan');
  const browsers = [await link('bob', 'admins'), await link('cat', 'staff', 'desk'), await link('dan', 'staff')];
  expect([await byPassword('bob'), await byPassword('cat'), await byPassword('dan')]).toMatchObject([
    { code: 'forbidden', detail: expect.stringContaining('towline user sign-in bob') },
    { code: 'forbidden' },
    { user: { name: 'dan' } },
  ]);
  server.clock.skip(DAY + 1000);
  expect(await Promise.all(browsers.map(({ user }) => user()))).toMatchObject([null, null, { name: 'dan' }]);

  await signOn('bob', 'staff');
  expect(await byPassword('bob')).toMatchObject({ user: { admin: false } });
  await expect(bob.call('listUsers')).rejects.toThrow('Only an admin');
});

test('the last admin keeps the role until there is another admin', async () => {
  const { ann, signOn, link } = await withSignOn();
  await link('ann', 'admins');
  expect(await signOn('ann', 'staff')).toMatchObject({ admin: true });
  expect((await ann.call('listAudit', { query: { kind: 'user' } })).items[0].action).toBe('kept_as_admin');
  expect(await signOn('bob', 'admins')).toMatchObject({ admin: true });
  expect((await ann.call('session')).user.admin).toBe(false);
});

test('two admins cannot demote each other at once', async () => {
  const { server, ann } = await startInProcess();
  const bob = await server.addUser('bob', { admin: true });
  const demote = (admin, { id }) => admin.call('changeUser', { id, body: { admin: false } });
  const results = await Promise.allSettled([demote(ann, bob), demote(bob, ann)]);
  expect(results.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('a manual demotion overrides the admin group, and promoting a user outside that group is refused', async () => {
  const { ann, signOn } = await withSignOn();
  const { id } = await signOn('bob', 'admins');
  const setAdmin = (admin) => ann.call('changeUser', { id, body: { admin } });
  await setAdmin(false);
  expect((await signOn('bob', 'admins')).admin).toBe(false);
  await setAdmin(true);
  expect([(await signOn('bob', 'admins')).admin, (await signOn('bob', 'staff')).admin]).toEqual([true, false]);
  await expect(setAdmin(true)).rejects.toThrow('Add bob to that group');
  await setAdmin(false);
  expect((await signOn('bob', 'admins')).admin).toBe(true);
});

test('manually lowering a role that came from a group persists, and leaving the group still ends the membership', async () => {
  const { ann, signOn } = await withSignOn();
  const { id } = await ann.call('addTeam', { body: { name: 'ops', groups: { operator: 'desk', manager: 'leads' } } });
  const give = (role) => ann.call('setMember', { id, userName: 'bob', body: { role } });
  const roleWith = async (...groups) => (await signOn('bob', 'staff', ...groups)).teams[0]?.role;
  expect(await roleWith('leads')).toBe('manager');
  expect((await give('viewer')).members).toEqual([{ name: 'bob', role: 'viewer', byGroup: true }]);
  expect([await roleWith('leads'), await roleWith('desk'), await roleWith()]).toEqual(['viewer', 'viewer', undefined]);

  expect(await roleWith('leads')).toBe('manager');
  await ann.call('removeMember', { id, userName: 'bob' });
  expect(await roleWith('leads')).toBeUndefined();
  await give('manager');
  expect([await roleWith('leads'), await roleWith()]).toEqual(['manager', undefined]);

  await give('operator');
  expect(await roleWith('leads')).toBe('manager');
  await give('viewer');
  expect([await roleWith('leads'), await roleWith()]).toEqual(['viewer', 'viewer']);
});

test.for([
  ['operator', null],
  ['viewer', null],
  ['operator', 'viewer'],
])('after a promotion is reverted to %s, leaving the group restores the earlier role, %s', async ([role, earlier]) => {
  const { ann, signOn } = await withSignOn();
  const { id } = await ann.call('addTeam', { body: { name: 'ops', groups: { operator: 'desk' } } });
  const give = (role) => ann.call('setMember', { id, userName: 'bob', body: { role } });
  const roleWith = async (...groups) => (await signOn('bob', 'staff', ...groups)).teams[0]?.role ?? null;
  await roleWith();
  if (earlier) await give(earlier);
  await roleWith('desk');
  await give('manager');
  expect(await roleWith('desk')).toBe('manager');
  await give(role);
  expect([await roleWith('desk'), await roleWith()]).toEqual([role, earlier]);
});

test.each(['by hand', 'by the provider'])(
  'an admin who is demoted %s downloads to their home instead of their server folder',
  async (way) => {
    const { server, ann, signOn, link } = await withSignOn();
    const bob = await server.addUser('bob', { admin: true });
    await link('bob', 'admins');
    await bob.call('addConnection', { body: { name: 'media', type: 'folder', root: tempFolder() } });
    const chooseMedia = () => bob.call('changeDefaultLocation', { body: { destination: 'media', folder: 'in' } });
    await chooseMedia();
    expect((await ann.call('listUsers')).items.map(({ serverFolders }) => serverFolders)).toEqual([[], ['media']]);

    if (way === 'by hand') await ann.call('changeUser', { id: bob.id, body: { admin: false } });
    else await signOn('bob', 'staff');
    const site = await startSite((visit) => visit.file(Buffer.from('a,b')));
    await bob.download(`${site.url}/a.csv`, await bob.call('getDefaultLocation'));
    expect(bob.files()).toEqual(['a.csv']);
    expect((await bob.call('listAlerts')).items).toMatchObject([
      { title: 'You can no longer use the server folder "media"', body: expect.stringContaining('My files') },
    ]);
    await expect(chooseMedia()).rejects.toThrow('only an admin');
  },
);

test('settings that would have no effect with single sign-on are refused', async () => {
  const { ann } = await withSignOn({}, { TOWLINE_PASSWORDS: 'off' });
  const addTeam = (groups) => ann.call('addTeam', { body: { name: 'ops', groups } });
  await expect(addTeam({ viewer: 'desk', manager: '/desk' })).rejects.toThrow('can have only one role');
  await expect(addTeam({ viewer: '*' })).rejects.toThrow('name of one group');
  await expect(ann.call('addUser', { body: { name: 'bob', password: PASSWORD } })).rejects.toThrow('turned off');
  const { id } = await ann.call('addUser', { body: { name: 'bob' } });
  await expect(ann.call('changeUser', { id, body: { password: PASSWORD } })).rejects.toThrow('turned off');
});
