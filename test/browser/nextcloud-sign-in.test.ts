import { NEXTCLOUD_APP_ARCHIVE } from '@towline/shared';
import { expect, test } from 'vitest';
import { button, dialogOf, downloadNow, fillIn, openPage, openSettings, signIn } from '../support/browser.ts';
import { startNextcloudHost, startWithNextcloud } from '../support/nextcloud-host.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';
import { sendWholeFile } from './page-setup.ts';

const userOf = (page) => page.evaluate(async () => (await (await fetch('api/session')).json()).user?.name ?? null);

async function logInToNextcloud(page, uid) {
  await page.getByLabel('Account name').fill(uid);
  await page.keyboard.press('Enter');
}

async function startSignIn(server, uid) {
  const { page } = await openPage();
  await page.goto(`${server.url}#/history`);
  await button(page, 'Sign in with Nextcloud').click();
  await logInToNextcloud(page, uid);
  return page;
}

test('an admin sets up the app by following the steps, and links their own account', async () => {
  const [{ server }, cloud] = [await startInProcess({ TOWLINE_ALLOW_HOSTS: '' }), await startNextcloudHost()];
  const { page, context } = await openPage();
  await signIn(page, server.url);
  await openSettings(page, 'Nextcloud');
  await fillIn(page, { 'Nextcloud address': `${cloud.url}/index.php/apps/files/` }, 'Save');
  const [archive] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download the app' }).click(),
  ]);
  expect([archive.suggestedFilename(), await archive.failure()]).toEqual([NEXTCLOUD_APP_ARCHIVE, null]);
  await button(page, 'Test the set-up').click();
  await button(page, 'Allow the host').click();
  await button(dialogOf(page), 'Allow and retry').click();
  await page.getByText('does not have the current set-up code').waitFor();

  const code = await page.getByLabel('Set-up code', { exact: true }).inputValue();
  const [settings] = await Promise.all([
    context.waitForEvent('page'),
    page.getByRole('link', { name: 'additional settings' }).click(),
  ]);
  await logInToNextcloud(settings, 'admin');
  await fillIn(settings, { 'Set-up code': code }, 'Save');
  await settings.getByText('The code has been saved').waitFor();
  await button(page, 'Test the set-up').click();
  await page.getByText('The set-up works').waitFor();

  await page.getByRole('link', { name: 'link your account' }).click();
  await button(page, 'Link Nextcloud').click();
  await button(page, 'Allow').click();
  await page.getByText('linked to the Nextcloud user admin').waitFor();
  await button(page, 'Sign out').click();
  await button(page, 'Sign in with Nextcloud').click();
  await page.getByText('Signed in as ann').waitFor();
});

test('the first sign-in has one consent screen and saves to Nextcloud. A later sign-in has none', async () => {
  const { server, cloud } = await startWithNextcloud({ settings: { TOWLINE_REDIS_URL: undefined } });
  const site = await startSite(sendWholeFile);
  const page = await startSignIn(server, 'ann');
  await button(page, 'Allow').click();
  await page.waitForURL(`${server.url}#/history`);
  await page.goto(`${server.url}#/`);
  await downloadNow(page, `${site.url}/a.bin`);
  await page.getByRole('link', { name: 'Open in Nextcloud' }).waitFor();
  expect(cloud.files()).toContain('a.bin');

  const later = await startSignIn(server, 'ann');
  await later.getByRole('navigation', { name: 'Pages' }).waitFor();
  expect([await userOf(later), Object.keys(cloud.state().tokens).length]).toEqual(['ann', 1]);

  cloud.change(({ users }) => Object.assign(users.ann, { enabled: false }));
  await server.clock.rounds('nextcloud users');
  await button(later, 'Sign in with Nextcloud').waitFor();
});

test('a link that somebody else started signs in neither that person nor the user who clicks it', async () => {
  const { server, cloud, join } = await startWithNextcloud();
  await join('ann');
  const [{ page: starter }, { page: clicker, context }] = [await openPage(), await openPage()];
  await starter.goto(server.url);
  await button(starter, 'Sign in with Nextcloud').click();
  await starter.waitForURL(/redirect_url/);
  const link = cloud.url + new URL(starter.url()).searchParams.get('redirect_url');

  await context.addCookies([{ name: 'uid', value: 'ann', url: cloud.url }]);
  const [callback] = await Promise.all([
    clicker.waitForRequest(/nextcloud-sso/),
    clicker.goto(link, { waitUntil: 'commit' }),
  ]);
  await clicker.getByText('was started in another browser').waitFor();
  // Not even the address that the clicker's browser visited helps the starter.
  await starter.goto(callback.url());
  await starter.getByText('The sign-in with Nextcloud failed').waitFor();
  expect([await userOf(starter), await userOf(clicker)]).toEqual([null, null]);
});

test("a ticket from another sign-in does not fit this browser's sign-in", async () => {
  const { server, cloud, join } = await startWithNextcloud();
  await join('bob');
  const { page } = await openPage();
  await page.goto(server.url);
  await button(page, 'Sign in with Nextcloud').click();
  await page.waitForURL(/redirect_url/);
  const state = /state=(.*)/.exec(new URL(page.url()).searchParams.get('redirect_url'))[1];
  const refresh = (await cloud.request('bob', 'sign-in?state=other', { method: 'GET' })).headers.get('refresh');
  await page.goto(refresh.slice('0; url='.length).replace('state=other', `state=${state}`));
  await page.getByText('was started in another browser').waitFor();
  expect(await userOf(page)).toBeNull();
});

test('declining, a missing group and an identity that is already linked each get their own message', async () => {
  const { server, root, cloud, join } = await startWithNextcloud({ group: 'staff' });
  const declining = await startSignIn(server, 'ann');
  await declining.getByRole('link', { name: 'Cancel' }).click();
  await declining.getByText('You did not give Towline access').waitFor();
  await (await startSignIn(server, 'admin')).getByText('not in the group that may use Towline').waitFor();
  expect([(await root.call('listUsers')).items.length, cloud.state().tokens]).toEqual([1, undefined]);

  await join('ann');
  await signIn(declining, server.url, 'root');
  await openSettings(declining, 'Account');
  await button(declining, 'Link Nextcloud').click();
  await declining.getByText('already linked to another Towline account').waitFor();
  expect(await userOf(declining)).toBe('root');
});
