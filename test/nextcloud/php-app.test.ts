// Tests the app's PHP, on the system's PHP.
import { expect, test } from 'vitest';
import { SecretBox } from '../../server/src/db/secret-box.ts';
import { startNextcloudHost } from '../support/nextcloud-host.ts';

const SECRET = 's'.repeat(43);
const TOWLINE = 'https://towline.example.com/base';
const box = new SecretBox(SECRET);
const ANYTHING = { parse: (value) => value };

const save = (cloud, code, uid = 'admin') => cloud.request(uid, 'settings', { body: new URLSearchParams({ code }) });
const pageOf = (cloud, path, uid = 'ann') =>
  fetch(`${cloud.url}/index.php/${path}`, { headers: { cookie: `uid=${uid}` } });
const ticketOf = async (response) => box.open((await response.json()).ticket, 'dialog', ANYTHING);

function askStatus(cloud, query) {
  return fetch(`${cloud.url}/index.php/apps/towline/status`, { method: 'POST', body: new URLSearchParams({ query }) });
}

async function startConfigured(major) {
  const cloud = await startNextcloudHost(major);
  await save(cloud, `${TOWLINE}/#${SECRET}`);
  return cloud;
}

test('only an admin can save a set-up code, which is stored as sensitive and never shown', async () => {
  const cloud = await startNextcloudHost();
  const code = `${TOWLINE}/#${SECRET}`;
  expect((await save(cloud, code, 'ann')).status).toBe(403);
  for (const wrong of [
    '',
    SECRET,
    TOWLINE,
    code.slice(0, -1),
    `javascript:x#${SECRET}`,
    `https://a;script-src#${SECRET}`,
  ])
    expect((await save(cloud, wrong)).headers.get('location')).toContain('towline=invalid');
  expect(cloud.state().config).toBeUndefined();

  expect((await save(cloud, ` ${code}\r\n`)).headers.get('location')).toContain('towline=saved');
  expect(cloud.state().config.setup_code).toEqual({ value: code, sensitive: true });
  const form = await (await pageOf(cloud, 'settings/admin/additional', 'admin')).text();
  expect([form.includes(TOWLINE), form.includes(SECRET)]).toEqual([true, false]);
});

test('without a set-up code, the app adds no script, issues no ticket and answers no query', async () => {
  const cloud = await startNextcloudHost();
  expect(await (await pageOf(cloud, 'apps/files/')).text()).not.toContain('towline');
  expect(await (await cloud.request('ann', 'ticket')).json()).toEqual({
    refusal: expect.stringContaining('not set up'),
  });
  expect((await askStatus(cloud, new SecretBox('').seal({ id: 1, group: '', users: [] }, 'status query'))).status).toBe(
    403,
  );
});

test('each Nextcloud gets the script for its library, and only the Files page may reach Towline', async () => {
  const cloud = await startConfigured();
  for (const [major, script] of Object.entries({ 30: 'files3', 32: 'files3', 33: 'files4', 34: 'files4' })) {
    cloud.change((state) => Object.assign(state, { version: `${major}.0.1.2` }));
    expect(await (await pageOf(cloud, 'apps/files/')).text()).toContain(`/apps/towline/js/${script}/main.mjs`);
  }
  const policyOf = async (path) => (await pageOf(cloud, path, 'admin')).headers.get('content-security-policy');
  expect(await policyOf('apps/files/')).toContain(`connect-src 'self' ${TOWLINE}/api/;worker-src 'self'`);
  expect(await policyOf('settings/admin/additional')).not.toMatch(/towline|worker-src/);
});

test('a ticket names the signed-in user, and has an app password only after a consent', async () => {
  const cloud = await startConfigured();
  const plain = await ticketOf(await cloud.request('ann', 'ticket', { body: '{"uid":"admin"}' }));
  expect(plain).toMatchObject({ uid: 'ann', login: null });
  expect(cloud.state().tokens).toBeUndefined();

  const consent = { body: '{"consent":true}' };
  cloud.change(({ users }) => Object.assign(users.ann, { login: { name: 'ann@example.com', password: 'secret' } }));
  const [ann, bob] = [
    await ticketOf(await cloud.request('ann', 'ticket', consent)),
    await ticketOf(await cloud.request('bob', 'ticket', consent)),
  ];
  expect([ann.userKey === plain.userKey, ann.id === plain.id, bob.userKey === ann.userKey]).toEqual([
    true,
    false,
    false,
  ]);
  expect(cloud.state().tokens).toEqual({
    [ann.login.password]: {
      uid: 'ann',
      loginName: 'ann@example.com',
      loginPassword: 'secret',
      name: 'Towline',
      type: 1,
    },
    [bob.login.password]: { uid: 'bob', loginName: 'bob', loginPassword: null, name: 'Towline', type: 1 },
  });
});

test('a visitor, another site, an app password and an impersonating admin get no ticket', async () => {
  const cloud = await startConfigured();
  const { login } = await ticketOf(await cloud.request('ann', 'ticket', { body: '{"consent":true}' }));
  const callers = {
    visitor: [303, { cookie: '' }],
    otherSite: [412, { requesttoken: '' }],
    appPassword: [403, { cookie: '', authorization: `Basic ${btoa(`ann:${login.password}`)}` }],
    impersonator: [403, { cookie: 'uid=ann; impersonator=admin' }],
  };
  for (const [caller, [status, headers]] of Object.entries(callers)) {
    expect([caller, (await cloud.request('ann', 'ticket', { headers })).status]).toEqual([caller, status]);
    expect((await cloud.request('ann', 'consent?state=a', { headers })).headers.get('refresh')).toBeNull();
  }
  expect(Object.keys(cloud.state().tokens)).toHaveLength(1);
});

test('a sign-in returns only to the configured Towline, and the consent page escapes its text', async () => {
  const cloud = await startConfigured();
  const state = '"><b>\r\n&ticket=x';
  const refresh = (await pageOf(cloud, `apps/towline/sign-in?${new URLSearchParams({ state })}`)).headers.get(
    'refresh',
  );
  const url = new URL(refresh.replace('0; url=', ''));
  expect(url.origin + url.pathname).toBe(`${TOWLINE}/api/nextcloud-sso`);
  expect(box.open(url.searchParams.get('ticket'), 'sign-in', ANYTHING)).toMatchObject({
    uid: 'ann',
    state,
    login: null,
  });

  cloud.change(({ users }) => Object.assign(users.ann, { displayName: '<b>Ann' }));
  expect(await (await pageOf(cloud, `apps/towline/consent?${new URLSearchParams({ state })}`)).text()).not.toContain(
    '<b>',
  );
});

test('the status needs the secret, and describes each user', async () => {
  const cloud = await startConfigured();
  const { login, userKey } = await ticketOf(await cloud.request('ann', 'ticket', { body: '{"consent":true}' }));
  cloud.change(({ users }) => Object.assign(users.bob, { enabled: false }));
  const users = ['ann', 'bob', 'admin', 'nobody'].map((uid) => ({ uid, password: login.password }));
  const query = { id: 'a', group: 'staff', users };
  const sealed = box.seal(query, 'status query');
  const shortened = Buffer.from(sealed, 'base64').subarray(0, 13).toString('base64');
  for (const wrong of [
    '',
    '!',
    shortened,
    new SecretBox('other').seal(query, 'status query'),
    box.seal(query, 'dialog'),
  ])
    expect(await (await askStatus(cloud, wrong)).json()).toEqual({ error: 'wrong_secret' });

  expect(box.open((await (await askStatus(cloud, sealed)).json()).status, 'status a', ANYTHING).users).toEqual([
    { userKey, isEnabled: true, isInGroup: true, isPasswordValid: true },
    { userKey: '', isEnabled: false, isInGroup: true, isPasswordValid: false },
    { userKey: '', isEnabled: true, isInGroup: false, isPasswordValid: false },
    { userKey: null, isEnabled: false, isInGroup: false, isPasswordValid: false },
  ]);
});
