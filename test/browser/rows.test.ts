// Each row says what it is, where it goes and what it waits for, and offers the action that fixes its failure.
import { expect, test } from 'vitest';
import { startScheduling } from '../schedules/schedule-setup.ts';
import { button, dialogOf, errorBeside, fillIn, goTo, openSignedIn, rowOf } from '../support/browser.ts';
import { hashOf, KiB } from '../support/bytes.ts';
import { numbered, startIndex } from '../support/indexes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { withPartner } from '../support/partner-setup.ts';
import { freePort } from '../support/processes.ts';
import { startSite } from '../support/site.ts';
import { FILE, setUp } from './page-setup.ts';

test('a group whose site refuses connections says so, and a second run says how many files are new', async () => {
  const { page, ann } = await setUp(undefined, { TOWLINE_RETRY_DELAYS: '10m' });
  await ann.call('addGroup', { body: { url: `http://127.0.0.1:${await freePort()}/part[1-9].bin` } });
  await rowOf(page, /Waiting to retry · 0.of 9.files · Next attempt in \d+.min · to My files.*refused/).waitFor();

  const site = await startIndex(numbered(3, (n) => `d/old${n}`));
  await ann.downloadGroup({ url: `${site.url}/d/`, folder: 'data' });
  Object.assign(
    site.files,
    numbered(2, (n) => `d/new${n}`),
  );
  await ann.downloadGroup({ url: `${site.url}/d/`, folder: 'data' });
  await rowOf(page, /Done · 2.new · 3.already there.*to My files\/data/)
    .getByRole('link', { name: 'Open folder' })
    .click();
  await button(page, 'Save: new1').waitFor();
});

test('a group that was refused takes a new cookie, but not from a command for another site', async () => {
  const { page, dialog, ann, site } = await setUp((visit) =>
    visit.headers.cookie === 'id=new' ? visit.file(FILE) : visit.reply(403),
  );
  await ann.downloadGroup({ url: `${site.url}/p[1-3]`, headers: { cookie: 'id=old' } });
  await rowOf(page, /Failed.*refused access/)
    .getByRole('button', { name: 'New cookie' })
    .click();
  const field = dialog.getByLabel('cURL command');
  await field.fill("curl 'https://other.test/' -b 'id=secret'");
  await field.press('Enter');
  expect(await errorBeside(field)).toContain('This command is for https://other.test');
  await field.fill('id=new');
  await button(dialog, 'Retry with this cookie').click();
  await rowOf(page, /Done · 3.files/).waitFor();
});

function requirePassword(visit) {
  const isValid = visit.headers.authorization === `Basic ${btoa('ann:right')}`;
  return isValid ? visit.file(FILE) : visit.reply(401, { 'www-authenticate': 'Basic' });
}

test('a link that needs a login asks for the login of the site that it redirects to, until that login works', async () => {
  const files = await startSite(requirePassword);
  const { page, dialog, ann, site } = await setUp((visit) => visit.reply(302, { location: `${files.url}/a.bin` }));
  await ann.download(`${site.url}/a.bin`);
  await button(page, 'Enter a login').click();
  expect(await dialog.getByLabel('Site').inputValue()).toBe(files.url);
  await fillIn(dialog, { 'User name': 'ann', Password: 'wrong' }, 'Save and retry');
  await rowOf(page, 'The site rejected the login').getByRole('button', { name: 'Enter a login' }).click();
  await fillIn(dialog, { Password: 'right' }, 'Save and retry');
  await button(page, 'Save: a.bin').waitFor();
  expect((await ann.call('listLogins')).items).toMatchObject([{ site: files.url, username: 'ann' }]);
});

test('a group that needs a password says that its saved login was rejected, and takes a new password', async () => {
  const { page, dialog, ann, site } = await setUp(requirePassword);
  await ann.call('addLogin', { body: { site: site.url, username: 'ann', password: 'wrong' } });
  await ann.downloadGroup({ url: `${site.url}/p[1-2]` });
  await rowOf(page, 'The site rejected the login').getByRole('button', { name: 'Enter a login' }).click();
  await fillIn(dialog, { Password: 'right' }, 'Save and retry');
  await rowOf(page, /Done · 2.files/).waitFor();
});

test('an admin allows the host of a blocked download from its row, and keeps the other allowed hosts', async () => {
  const { page, dialog, ann, site } = await setUp(undefined, { TOWLINE_ALLOW_HOSTS: undefined });
  await ann.call('changeSettings', { body: { allowHosts: ['127.0.0.2'] } });
  await ann.download(`${site.url}/a.bin`);
  await button(page, 'Allow the host').click();
  await button(dialog, 'Allow and retry').click();
  await button(page, 'Save: a.bin').waitFor();
  expect((await ann.call('settings')).allowHosts).toEqual(['127.0.0.2', site.host]);
});

test.for([
  ['Keep both', { 'a (1).txt': 'newer', 'a.txt': 'old', 'b (1).txt': 'newer', 'b.txt': 'old' }],
  ['Replace all', { 'a.txt': 'newer', 'b.txt': 'newer' }],
])("a group's row resolves its changed files with %s", async ([label, expected]) => {
  const { page, ann } = await setUp();
  const site = await startIndex({ 'd/a.txt': 'old', 'd/b.txt': 'old' });
  await ann.downloadGroup({ url: `${site.url}/d/`, folder: '' });
  Object.assign(site.files, { 'd/a.txt': 'newer', 'd/b.txt': 'newer' });
  await ann.downloadGroup({ url: `${site.url}/d/`, folder: '' });
  await rowOf(page, /Failed · 0.of 2.files saved/)
    .getByRole('button', { name: label })
    .click();
  if (label === 'Replace all') await button(dialogOf(page), 'Replace').click();
  await expect
    .poll(() => Object.fromEntries(ann.files().map((path) => [path, String(ann.read(path))])))
    .toEqual(expected);
});

test('a file that Nextcloud refuses takes a new name, and a group links to its folder in Nextcloud', async () => {
  const { server, ann, partner, site, deliver } = await withPartner('nextcloud');
  const { page } = await openSignedIn(server.url);
  await deliver('a.bin', { name: 'a.part' });
  await page.getByRole('link', { name: 'New name' }).click();
  await fillIn(dialogOf(page), { 'New name': 'a.pdf' }, 'Retry with this name');
  await expect.poll(() => partner.files()).toEqual(['a.pdf']);
  await button(dialogOf(page), 'Close').click();

  await ann.downloadGroup({ url: `${site.url}/p[1-2]`, destination: 'partner', folder: 'R&D/2027' });
  const link = new URL(await page.getByRole('link', { name: 'Open in Nextcloud: p[1-2]' }).getAttribute('href'));
  expect([link.pathname, link.searchParams.get('dir')]).toEqual(['/index.php/apps/files/', '/R&D/2027']);
});

test('saving the web page instead of a partly downloaded file asks first', async () => {
  const { page, dialog, ann, site } = await setUp((visit) =>
    visit.number === 1
      ? visit.file(FILE, { fault: { at: 300 * KiB, kind: 'cut' } })
      : visit.reply(200, { 'content-type': 'text/html' }, '<html>Sign in'),
  );
  const { id } = await ann.download(`${site.url}/film.mkv`);
  await button(page, 'Save the web page: film.mkv').click();
  await dialog.getByText('307 kB of film.mkv that were downloaded will be deleted').waitFor();
  await button(dialog, 'Cancel').click();
  expect(await ann.get(id)).toMatchObject({ status: 'failed', bytes: 300 * KiB });
});

fullMatrixTest('a torrent file says that it is not the content, and its checksum can be copied', async () => {
  const { page, context, dialog, ann, site } = await setUp();
  await ann.download(`${site.url}/debian.torrent`);
  await rowOf(page, 'This is only a torrent file').getByRole('link').click();
  await button(dialog, 'Copy: SHA-256').click();
  await context.grantPermissions(['clipboard-read']);
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(hashOf(FILE));
});

test("a run names its files and its partner, in the schedule's time zone, even after the schedule is edited", async () => {
  const { server, add, partner } = await startScheduling();
  const bank = await partner('bank');
  for (const name of ['a.csv', 'b.csv']) await bank.put(name, name);
  const schedule = await add({ from: 'bank', settle: '0s', folder: 'in', timezone: 'Asia/Tokyo' });
  await schedule.run();
  await schedule.edit({ folder: 'elsewhere' });
  const { page } = await openSignedIn(server.url);
  await page.getByRole('link', { name: 'job' }).click();
  await expect
    .poll(() => dialogOf(page).innerText())
    .toMatch(
      /last run 1 Jun 2027, 10:00 GMT\+9.*1 Jun 2027, 10:00 GMT\+9\s+Done\s+a.csv, b.csv\s+2 new files · from bank · to My files\/in/s,
    );
});

fullMatrixTest('a run that waits for a file says how often and how long it checks', async () => {
  const { server, add, partner, skipTo, rest } = await startScheduling();
  await partner('bank');
  await add({ from: 'bank', cron: '0 6 * * *', waitFor: '2h' });
  await skipTo('2027-06-01T06:01:00Z').then(rest);
  const { page } = await openSignedIn(server.url);
  await goTo(page, 'Schedules');
  await rowOf(page, 'Towline checks again every 5 minutes, for up to 2 hours.').waitFor();
});
