import { ApiClient } from '@towline/shared';
import { expect, test } from 'vitest';
import { PASSWORD } from '../support/account.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  dialogOf,
  fillIn,
  goTo,
  linkField,
  openSettings,
  openSignedIn,
  paste,
  rowOf,
  signIn,
} from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(100 * KiB);

async function setUp(answer = (visit) => visit.file(FILE), settings = {}) {
  const { server, ann } = await startInProcess(settings);
  return { server, ann, site: await startSite(answer), ...(await openSignedIn(server.url)) };
}

test('a pasted list shows its invalid lines before anything starts, and keeps them in the field afterwards', async () => {
  const { page, ann, site } = await setUp();
  await paste(
    page,
    `# films\r\n- ${site.url}/a.bin\r\ngopher://old.test/b\r\n${site.url}/c.bin\r\n  out=named.bin\r\n  dir=sub\r\n`,
  );
  await page.getByText('2 links ready. 1 line cannot be used').waitFor();
  await page.getByText(/Line 3: Only links that begin with http/).waitFor();
  await button(page, 'Options').click();
  expect([site.visits, await accessibilityFaults(page)]).toEqual([[], []]);
  await button(page, 'Queue').click();
  await expect.poll(() => ann.files()).toEqual(['a.bin', 'sub/named.bin']);
  await expect.poll(() => linkField(page).inputValue()).toBe('gopher://old.test/b');
});

test('a list that Notepad saved as Unicode can be dropped on the page', async () => {
  const { page, site } = await setUp();
  const bytes = [...Buffer.from(`\ufeff${site.url}/ä.bin\r\n${site.url}/b.bin`, 'utf16le')];
  const dataTransfer = await page.evaluateHandle((given) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(given)], 'links.txt'));
    return data;
  }, bytes);
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await page.getByText('2 links ready.').waitFor();
  expect(await linkField(page).inputValue()).toBe(`${site.url}/ä.bin\n${site.url}/b.bin`);
});

test('a pasted "Copy as cURL" command fills the form, a folder can be picked, and a malformed checksum is caught before submitting', async () => {
  const { page, ann, site } = await setUp();
  await ann.call('makeFolder', { body: { path: '', name: 'Work' } });
  await paste(page, `curl '${site.url}/report.bin' \\\n  -H 'x-key: 1' \\\n  -b 'session=abc'`);
  await expect.poll(() => page.getByLabel('Headers').inputValue()).toBe('x-key: 1\nCookie: session=abc');
  await button(page, 'Browse').click();
  await button(dialogOf(page), 'Work').click();
  expect(await accessibilityFaults(page)).toEqual([]);
  await fillIn(dialogOf(page), { 'New subfolder (optional)': '2027' }, 'Use this folder');
  await fillIn(page, { Checksum: hashOf(FILE).slice(2) }, 'Queue');
  await page.getByRole('alert').getByText('62 hex digits').waitFor();
  await fillIn(page, { Checksum: hashOf(FILE) }, 'Queue');
  await rowOf(page, 'Checksum matched · to My files/Work/2027').waitFor();
  expect(site.visits.map(({ headers }) => [headers['x-key'], headers.cookie])).toEqual([['1', 'session=abc']]);
});

test('a link that could not be submitted stays in the form', async () => {
  const { page, server, site } = await setUp();
  await server.stop();
  await linkField(page).fill(`${site.url}/a.bin`);
  await button(page, 'Queue').click();
  await page.locator('form').getByRole('alert').getByText('Cannot reach Towline').waitFor();
  expect(await linkField(page).inputValue()).toBe(`${site.url}/a.bin`);
});

test('queued transfers can be reordered, paused, resumed, retried and cleared from the list', async () => {
  let mended = false;
  const answer = (visit) =>
    visit.path === '/bad' && !mended
      ? visit.reply(404)
      : visit.file(FILE, { fault: visit.number === 1 && { at: 9 * KiB, kind: 'stall' } });
  const { page, ann, site } = await setUp(answer, { TOWLINE_MAX_BACKGROUND: '1' });
  for (const name of ['slow', 'bad', 'urgent']) await ann.queue(`${site.url}/${name}`);
  await button(page, 'Options').click();
  await fillIn(page, { 'Paste a link': `${site.url}/tonight`, 'Start at': '2999-01-01T22:00' }, 'Queue');
  await rowOf(page, 'Starts at 1 Jan 2999, 22:00').waitFor();

  await button(page, 'Move to the front: urgent').click();
  await expect.poll(() => rowOf(page, 'Queued').first().innerText()).toContain('urgent');
  await button(page, 'Pause: slow').click();
  await rowOf(page, 'Failed').waitFor();
  mended = true;
  for (const name of ['Retry all failed', 'Resume: slow', 'Start now: tonight']) await button(page, name).click();
  await expect.poll(() => rowOf(page, 'Done').count()).toBe(4);
  expect(site.visits.slice(0, 3).map(({ path }) => path)).toEqual(['/slow', '/urgent', '/bad']);
  await button(page, 'Clear finished').click();
  await page.getByText('No downloads').waitFor();
});

test('files can be browsed, renamed and deleted', async () => {
  const { page, ann, site } = await setUp();
  await ann.download(`${site.url}/a.bin`, { folder: 'R&D #1' });
  await goTo(page, 'Files');
  await page.getByText(/102 kB used · .* free/).waitFor();
  await page.getByRole('link', { name: 'R&D #1' }).click();
  await button(page, 'New folder').click();
  await fillIn(dialogOf(page), { Name: 'taken' }, 'Create folder');
  await chooseAction(page, 'a.bin', 'Rename');
  await fillIn(dialogOf(page), { 'New name': 'taken' }, 'Rename');
  await dialogOf(page).getByText('already exists').waitFor();
  await fillIn(dialogOf(page), { 'New name': 'b.bin' }, 'Rename');
  await rowOf(page, 'b.bin').waitFor();
  expect([ann.files(), await accessibilityFaults(page)]).toEqual([['R&D #1/b.bin'], []]);
  await button(page, 'My files').click();
  await chooseAction(page, 'R&D #1', 'Delete');
  await button(dialogOf(page), 'Delete').click();
  await page.getByText('This folder is empty').waitFor();
});

test('the history can be searched and filtered, and shows a speed graph', async () => {
  const { page, ann, site } = await setUp((visit) =>
    visit.path === '/lost.iso' ? visit.reply(404) : visit.file(FILE, { rate: 50 * KiB }),
  );
  await Promise.all(['debian.iso', 'lost.iso', 'song.mp3'].map((name) => ann.download(`${site.url}/${name}`)));
  await goTo(page, 'History');
  await page.getByLabel('Search').fill('ISO');
  await page.getByText('2 transfers').waitFor();
  await page.getByLabel('Status').selectOption('Done');
  await page.getByText('1 transfer', { exact: true }).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await page.getByRole('link', { name: 'debian.iso' }).click();
  await dialogOf(page).getByRole('img', { name: 'Speed over time' }).waitFor();
  await page.keyboard.press('Escape');
  await button(page, 'Delete from history: debian.iso').click();
  await page.getByText('Nothing found').waitFor();
});

test('the bookmarklet and the share target fill the form without starting a download', async () => {
  const { page, context, server, ann, site } = await setUp((visit) =>
    visit.reply(200, { 'content-type': 'text/html' }, '<p>A page'),
  );
  await openSettings(page, 'Apps and tokens');
  const bookmarklet = await page.getByRole('link', { name: 'Send to Towline' }).getAttribute('href');
  const manifest = await (await fetch(`${server.url}manifest.webmanifest`)).json();
  const { installabilityErrors } = await (await context.newCDPSession(page)).send('Page.getInstallabilityErrors');
  expect(installabilityErrors.filter(({ errorId }) => errorId !== 'in-incognito')).toEqual([]);

  const link = `http://other.test:${site.port}/a?x=1&y=%20`;
  await page.goto(link);
  const opening = context.waitForEvent('page');
  await page.evaluate(decodeURIComponent(bookmarklet.replace('javascript:', '')));
  const opened = await opening;
  await expect.poll(() => linkField(opened).inputValue()).toBe(link);

  const { action, params } = manifest.share_target;
  await page.goto(
    new URL(`${action}?${new URLSearchParams({ [params.text]: `Look at this ${link}` })}`, server.url).href,
  );
  await expect.poll(() => linkField(page).inputValue()).toBe(link);
  expect([page.url(), await ann.count()]).toEqual([`${server.url}#/`, 0]);
});

test('a user manages tokens, sessions and the password', async () => {
  const { page, context, server } = await setUp();
  const elsewhere = await context.browser().newPage();
  await signIn(elsewhere, server.url);
  await openSettings(page, 'Apps and tokens');
  await button(page, 'New token').click();
  await fillIn(dialogOf(page), { 'Name of the token': 'cron' }, 'Create token');
  const script = new ApiClient(server.url, await page.getByLabel('Your new token', { exact: true }).inputValue());
  expect((await script.call('session')).user.name).toBe('ann');
  await button(page, 'Revoke: cron').click();
  await expect.poll(async () => (await script.call('session')).user).toBeNull();

  await openSettings(page, 'Account');
  await button(page, 'Sign out other browsers').click();
  await elsewhere.getByRole('heading', { name: 'Sign in' }).waitFor();
  await fillIn(
    page,
    { 'Current password': PASSWORD, 'New password': 'another good one', 'Repeat new password': 'another good one' },
    'Change password',
  );
  await page.getByText('Your password has been changed').waitFor();
  await button(page, 'Sign out').click();
  await page.getByRole('heading', { name: 'Sign in' }).waitFor();
  await signIn(page, server.url, 'ann', 'another good one');
});

test("an admin adds a user and changes the server's settings", async () => {
  const { page, ann } = await setUp();
  await openSettings(page, 'Users');
  await button(page, 'New user').click();
  await fillIn(dialogOf(page), { 'User name': 'bob', Password: PASSWORD, 'Storage quota in GB': '1.5' }, 'Add user');
  await rowOf(page, /bob.*of 1\.5 GB/).waitFor();
  await openSettings(page, 'Server');
  await button(page, 'Add a speed limit for a time of day').click();
  const values = {
    'Speed limit in MB/s': '10',
    'Speed limit for this period in MB/s': '0.5',
    'Days to keep history': '90',
    'Allowed private hosts': 'nas.lan\n10.0.0.0/8',
  };
  await fillIn(page, values, 'Save settings');
  await page.getByText('The settings have been saved.').waitFor();
  expect(await ann.call('settings')).toEqual({
    bytesPerSecond: 10_000_000,
    speedPeriods: [{ from: '08:00', to: '18:00', bytesPerSecond: 500_000 }],
    summaryAt: '07:00',
    timeZone: 'UTC',
    historyDays: 90,
    allowHosts: ['nas.lan', '10.0.0.0/8'],
  });
  expect(await accessibilityFaults(page)).toEqual([]);
});
