import { expect, test } from 'vitest';
import { readConfig } from '../../server/src/app/config.ts';
import { PASSWORD } from '../support/account.ts';
import { accessibilityFaults, button, fillIn, openPage, openSettings, signIn } from '../support/browser.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { freePort } from '../support/processes.ts';
import { startProvider } from '../support/provider.ts';
import { startInProcess, startProgram } from '../support/towline.ts';

async function withSso(accounts, { remembers = false, ...settings } = {}, start = startInProcess) {
  const port = await freePort();
  const provider = await startProvider(`http://127.0.0.1:${port}/tow/api/sso`, accounts, { remembers });
  const own = { TOWLINE_PORT: String(port), TOWLINE_BASE_PATH: '/tow', TOWLINE_OIDC_GROUP: 'staff', ...settings };
  const [{ server, ann }, { page, context }] = await Promise.all([start({ ...provider, ...own }), openPage()]);
  async function answerAs(subject) {
    await fillIn(page, { Subject: subject }, 'Go on');
    await page.getByRole('main').waitFor();
  }
  async function signInAs(subject, hash = '') {
    await context.clearCookies();
    await page.goto('about:blank');
    await page.goto(server.url + hash);
    await button(page, 'Use single sign-on').click();
    await answerAs(subject);
  }
  const user = () => page.evaluate(async () => (await (await fetch('api/session')).json()).user);
  const notice = () => page.locator('.notice').first().innerText();
  return { server, ann, page, context, signInAs, answerAs, user, notice };
}

test('groups set the admin role and team roles at each sign-in, and an account is matched by its subject', async () => {
  const accounts = { 7: { preferred_username: 'Zoë Z', groups: ['/admins', 'desk', 'leads'] } };
  const { server, ann, page, signInAs, user } = await withSso(accounts, { TOWLINE_OIDC_ADMIN_GROUP: 'admins' });
  await ann.call('addTeam', { body: { name: 'ops', groups: { operator: 'desk', manager: 'leads' } } });
  const { id } = await ann.call('addTeam', { body: { name: 'pay', groups: { operator: 'payroll' } } });
  await signInAs('7', '#/history');
  await page.getByRole('heading', { name: 'History' }).waitFor();
  expect(await user()).toMatchObject({ name: 'Zoe-Z', admin: true, teams: [{ name: 'ops', role: 'manager' }] });
  await expect(ann.call('login', { body: { name: 'Zoe-Z', password: '' } })).rejects.toThrow('is incorrect');

  await ann.call('setMember', { id, userName: 'Zoe-Z', body: { role: 'viewer' } });
  accounts[7] = { preferred_username: 'renamed', groups: 'staff' };
  await signInAs('7');
  expect(await user()).toMatchObject({ name: 'Zoe-Z', admin: false, teams: [{ name: 'pay', role: 'viewer' }] });
  server.clock.skip(25 * 3_600_000);
  expect(await user()).toBeNull();
});

fullMatrixTest(
  "a matching name or email address does not take over an account, but the account's owner can link it",
  async () => {
    const claims = { preferred_username: 'ann', email: 'ann', groups: ['staff'] };
    const { server, page, context, signInAs, answerAs, user, notice } = await withSso({
      stranger: claims,
      herself: claims,
    });
    await signInAs('stranger');
    expect([await user(), await notice()]).toMatchObject([
      { name: 'ann-2', admin: false },
      expect.stringContaining('was already taken'),
    ]);

    await context.clearCookies();
    await signIn(page, server.url);
    await openSettings(page, 'Account');
    for (const [subject, outcome] of [
      ['stranger', 'another Towline account'],
      ['herself', 'now opens'],
    ]) {
      await button(page, 'Link single sign-on').click();
      await answerAs(subject);
      expect(await notice()).toContain(outcome);
    }
    await signInAs('herself');
    expect(await user()).toMatchObject({ name: 'ann', admin: true });
  },
);

fullMatrixTest(
  'a manually assigned role survives leaving a group, and saving an unchanged role has no effect',
  async () => {
    const accounts = { 7: { preferred_username: 'Иван', email: 'ivan@example.com', groups: ['staff', 'leads'] } };
    const { ann, signInAs, user } = await withSso(accounts);
    const { id } = await ann.call('addTeam', { body: { name: 'ops', groups: { manager: 'leads' } } });
    const give = (role) => ann.call('setMember', { id, userName: 'ivan@example.com', body: { role } });
    async function roleWith(...groups) {
      accounts[7].groups = ['staff', ...groups];
      await signInAs('7');
      return (await user()).teams[0]?.role;
    }
    expect(await roleWith('leads')).toBe('manager');
    await give('manager');
    expect(await roleWith()).toBeUndefined();
    await give('operator');
    expect([await roleWith('leads'), await roleWith()]).toEqual(['manager', 'operator']);
  },
);

fullMatrixTest(
  'linking an account authenticates at the provider again, never removes the admin role, and can be undone',
  async () => {
    const accounts = { bob: { groups: ['staff'] }, herself: { email: 'ann@example.com', groups: ['admins'] } };
    const settings = { remembers: true, TOWLINE_OIDC_ADMIN_GROUP: 'admins' };
    const { server, ann, page, context, signInAs, answerAs, user, notice } = await withSso(accounts, settings);
    await signInAs('bob');
    await ann.call('removeUser', { id: (await user()).id });
    await signIn(page, server.url);
    await openSettings(page, 'Account');
    await button(page, 'Link single sign-on').click();
    await answerAs('bob');
    expect([await notice(), (await user()).admin]).toEqual([expect.stringContaining('not linked'), true]);

    await context.clearCookies({ domain: '127.0.0.2' });
    await button(page, 'Link single sign-on').click();
    await answerAs('herself');
    await page.getByText('linked to the single sign-on user ann@example.com.').waitFor();
    await button(page, 'Unlink single sign-on: ann').click();
    await button(page, 'Unlink').click();
    await button(page, 'Link single sign-on').waitFor();
    await signInAs('herself');
    const { id, name } = await user();
    expect(name).toBe('ann@example.com');
    expect(
      await page.evaluate(async (own) => (await fetch(`api/users/${own}/sso`, { method: 'DELETE' })).status, id),
    ).toBe(409);
  },
);

fullMatrixTest(
  'sign-on fails on a wrong state, a replayed code, a refusal by the provider or a missing group',
  async () => {
    const accounts = { bob: { email: 'bob@example.com', groups: ['staff'] }, eve: { groups: ['guests'] } };
    const { server, ann, page, context, signInAs, answerAs, user, notice } = await withSso(accounts);
    const refusal = async () => [await user(), await notice()];
    await signInAs('eve');
    expect(await refusal()).toEqual([null, expect.stringContaining('not in the group')]);
    expect(await accessibilityFaults(page)).toEqual([]);
    await signInAs('nobody');
    expect(await refusal()).toEqual([null, expect.stringContaining('did not sign you in')]);

    await button(page, 'Use single sign-on').click();
    await page.getByLabel('Subject').waitFor();
    const cookies = (await context.cookies()).filter(({ name }) => name.startsWith('towline_sso'));
    const returning = page.waitForRequest(/\/api\/sso\?/);
    await answerAs('bob');
    const back = (await returning).url();
    expect((await user()).name).toBe('bob@example.com');
    for (const [url, reason] of [
      [back, 'could not use'],
      [back.replace(/state=[^&]*/, '$&x'), 'could not use'],
      [back.replace(/state=[^&]*/, 'state=another'), 'started in another browser'],
    ]) {
      await context.clearCookies();
      await context.addCookies(cookies);
      await page.goto(url);
      expect(await refusal()).toEqual([null, expect.stringContaining(reason)]);
    }
    expect(server.events.filter(({ event }) => event === 'sso.failed').map(({ reason }) => reason)).toEqual([
      expect.stringContaining('invalid_grant'),
      expect.stringContaining('state'),
    ]);
    const { items } = await ann.call('listAudit', { query: { kind: 'session' } });
    expect([
      items.filter(({ action }) => action === 'refused').length,
      (await ann.call('listUsers')).items.length,
    ]).toEqual([1, 2]);
  },
);

test('with passwords off, a one-time link from the command line signs a user in', async () => {
  const { server, ann, page, user } = await withSso({}, { TOWLINE_PASSWORDS: 'off' }, startProgram);
  await expect(ann.call('login', { body: { name: 'ann', password: PASSWORD } })).rejects.toThrow('turned off');
  await page.goto(server.url);
  await button(page, 'Use single sign-on').waitFor();
  expect(await page.getByLabel('Password').count()).toBe(0);
  const link = (await server.command(['user', 'sign-in', 'ann'])).stdout.trim();
  await page.goto(link);
  await button(page, 'Sign in').click();
  await page.getByRole('navigation', { name: 'Pages' }).waitFor();
  expect((await user()).name).toBe('ann');
  await expect(ann.call('loginByLink', { body: { token: link.split('/').at(-1) } })).rejects.toThrow(
    'has already been used',
  );
});

test('an Authorization header added by a proxy does not break the session cookie', async () => {
  const { server } = await startInProcess();
  const { page } = await openPage({ extraHTTPHeaders: { authorization: 'Bearer eyJhbGciOi.proxy' } });
  await signIn(page, server.url);
  await page.reload();
  await expect(page.getByText('No downloads').innerText()).resolves.toBeTruthy();
});

test.each([
  [{ TOWLINE_PASSWORDS: 'off' }, 'TOWLINE_OIDC_ISSUER is missing'],
  [{ TOWLINE_OIDC_ISSUER: 'http://auth.example' }, 'https://'],
  [{ TOWLINE_OIDC_ISSUER: 'https://auth.example' }, 'TOWLINE_OIDC_CLIENT_ID is missing'],
  [{ TOWLINE_OIDC_ISSUER: 'https://auth.example', TOWLINE_OIDC_CLIENT_ID: 'a' }, 'TOWLINE_OIDC_GROUP is missing'],
])('the configuration %j is refused', (settings, reason) => {
  expect(() => readConfig(settings)).toThrow(reason);
});
