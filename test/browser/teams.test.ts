import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  actionsOf,
  button,
  chooseAction,
  dialogOf,
  fillIn,
  goTo,
  linkField,
  openPage,
  openSettings,
  openSignedIn,
  openTab,
  rowOf,
  signIn,
} from '../support/browser.ts';
import { startHook } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { startSite } from '../support/site.ts';
import { FEED, LATER, withTeam } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

async function openAs(server, name) {
  const { page } = await openPage();
  await signIn(page, server.url, name);
  return page;
}

fullMatrixTest(
  'a colleague finds, acknowledges and backfills a missed feed whose creator has been removed',
  async () => {
    const { server, ann, bob, bank, schedule } = await withTeam({ bob: 'manager', cat: 'operator' });
    const hook = await startHook();
    await bob.call('addChannel', { body: { name: 'oncall', type: 'webhook', url: hook.url, team: 'ops' } });
    await bob.call('addSchedule', { body: { ...schedule, team: 'ops' } });
    await bob.call('addFeed', { body: { ...FEED, watch: 'transfers', team: 'ops' } });
    await ann.call('removeUser', { id: bob.id });
    server.clock.skip(3_700_000);
    await expect.poll(() => hook.messages('feed.missing')).toHaveLength(1);

    const page = await openAs(server, 'cat');
    await openTab(page, 'Alerts');
    await page.getByRole('link', { name: 'Open the expected file' }).click();
    await button(page, 'Acknowledge: rates').click();
    await fillIn(dialogOf(page), { 'Note (optional)': 'Fetching it <b>again</b>.' }, 'Acknowledge');
    await page.getByText(/Acknowledged by cat, .*: Fetching it <b>again<\/b>\./).waitFor();
    expect([await actionsOf(page, 'rates'), await accessibilityFaults(page)]).toEqual([['Pause'], []]);
    await button(page, 'Backfill: nightly').click();
    await fillIn(dialogOf(page), { 'First day': '2020-01-01', 'Last day': '2020-01-01' }, 'Backfill');
    await expect.poll(() => bank.files()).toEqual(['2020-01-01.csv']);
    server.clock.skip(60_000);
    await page.getByRole('heading', { name: /rates.*Arrived/ }).waitFor();
    await expect
      .poll(() => hook.messages().map(({ type }) => type))
      .toEqual(['feed.missing', 'feed.acknowledged', 'feed.recovered']);
  },
);

test("a team's transfer offers a saved login only to its sender", async () => {
  const { server, ann, schedule } = await withTeam();
  const site = await startSite((visit) => visit.reply(401, { 'www-authenticate': 'Basic' }));
  await ann.download(`${site.url}/sent.csv`, { destination: 'bank' });
  const { id } = await ann.call('addSchedule', { body: { ...schedule, url: `${site.url}/{date}.csv`, team: 'ops' } });
  await ann.call('backfill', { id, body: { from: '2020-01-01', to: '2020-01-01' } });
  const { page } = await openSignedIn(server.url);
  await rowOf(page, 'sent.csv').getByRole('button', { name: 'Enter a login' }).waitFor();
  await button(page, 'Retry: 2020-01-01.csv').waitFor();
  expect(await button(page, 'Enter a login').count()).toBe(1);
  expect(await rowOf(page, '2020-01-01.csv').textContent()).toContain('A team has no saved logins');
  await expect.poll(async () => (await ann.call('getSchedule', { id })).lastRun.state).toBe('failed');
  await goTo(page, 'Schedules');
  await rowOf(page, '{date}.csv to bank').getByText('A team has no saved logins').waitFor();
});

test("an admin creates a team, moves a connection and a feed to it, hands over a removed user's channel, and reads the audit trail", async () => {
  const { server, ann, bob, cat, site } = await withTeam({ bob: null, cat: null }, { team: null });
  await ann.call('addFeed', { body: { ...FEED, forwardTo: { destination: 'bank', folder: 'out' } } });
  await cat.call('addChannel', { body: { name: 'pager', type: 'webhook', url: site.url } });
  const { page } = await openSignedIn(server.url);
  await openSettings(page, 'Teams');
  await button(page, 'New team').click();
  await fillIn(dialogOf(page), { Name: 'home' }, 'Save');
  await button(page, 'Members: home').click();
  await button(page, 'New member').click();
  await dialogOf(page).getByLabel('User').selectOption('bob');
  await button(dialogOf(page), 'Save').click();
  await button(page, 'Change role: bob').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.keyboard.press('Escape');
  await openSettings(page, 'Users');
  await chooseAction(page, 'cat', 'Remove');
  await page.getByLabel('Hand these over to').selectOption('The team home');
  await button(dialogOf(page), 'Remove').click();
  await button(page, 'Actions: cat').waitFor({ state: 'detached' });

  async function moveToHome(name) {
    await chooseAction(page, `${name}`, 'Edit');
    await page.getByLabel('Belongs to').selectOption('home');
    await button(dialogOf(page), 'Save').click();
    await rowOf(page, name).getByText('Team home').waitFor();
  }
  await goTo(page, 'Connections');
  await moveToHome('bank');
  await goTo(page, 'Expected files');
  await moveToHome('rates');
  await moveToHome('rates');
  expect((await bob.call('listFeeds')).items).toMatchObject([
    { connection: 'bank', forwardTo: { destination: 'bank' } },
  ]);

  await openSettings(page, 'Audit trail');
  await page.getByLabel('Category').selectOption('Channels');
  await expect
    .poll(() => page.locator('.rows > li').allInnerTexts())
    .toEqual([expect.stringContaining('From cat to the team home'), expect.stringContaining('Channel added: pager')]);
  expect(await accessibilityFaults(page)).toEqual([]);
});

test("an open page updates when its user's role changes", async () => {
  const { server, ann, bank, site, send, setRole } = await withTeam({ bob: 'operator' });
  await send(ann, 'invoice', LATER);
  const page = await openAs(server, 'bob');
  await page.getByRole('combobox').selectOption('ops/bank');
  await linkField(page).fill(`${site.url}/film`);
  await page.keyboard.press('Enter');
  await rowOf(page, 'film').getByRole('button', { name: 'Save' }).waitFor();
  expect([bank.files(), await rowOf(page, 'invoice').innerText()]).toEqual([
    ['film'],
    expect.stringContaining('by ann'),
  ]);
  await goTo(page, 'Files');
  await page.getByRole('link', { name: 'ops/bank' }).click();
  await rowOf(page, 'film').waitFor();
  expect(await actionsOf(page, 'film')).toEqual(['Save to this device', 'Send a copy']);

  await goTo(page, 'Downloads');
  await button(page, 'Cancel: invoice').waitFor();
  await setRole('bob', 'viewer');
  await button(page, 'Cancel: invoice').waitFor({ state: 'detached' });
  await setRole('bob', null);
  await page.getByText('No downloads').waitFor();
});

test('a single user without teams sees no mention of teams', async () => {
  const { server } = await startInProcess();
  const { page } = await openSignedIn(server.url);
  await openSettings(page, 'Users');
  await page.getByText('0 B used').waitFor();
  const settings = await page.locator('body').innerText();
  await goTo(page, 'Connections');
  await button(page, 'New connection').click();
  expect(settings + (await dialogOf(page).innerText())).not.toMatch(/team|sign-on|belongs/i);
});
