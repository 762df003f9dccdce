import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient } from '@towline/shared';
import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  button,
  chooseAction,
  errorBeside,
  fillIn,
  goTo,
  hasFocus,
  openSettings,
  openTab,
  paste,
  rowOf,
} from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { distantCron } from '../support/clock.ts';
import { sample } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { tempFolder } from '../support/scope.ts';
import { FILE, sendQuarterThenStall, setUp } from './page-setup.ts';

test.for(
  sample([
    ['a refusal', (visit) => visit.reply(403), (link) => `curl '${link}' -b 'id=new'`],
    ['a login page', (visit) => visit.reply(200, { 'content-type': 'text/html' }, '<html>Sign in'), () => ''],
  ]),
)(
  'when an expired cookie causes %s mid-download, the cookie can be replaced and the downloaded bytes are kept',
  async ([, refuse, pasted]) => {
    const { page, dialog, ann, site } = await setUp((visit) => {
      if (visit.number === 1) return visit.file(FILE, { fault: { at: 300 * KiB, kind: 'cut' } });
      return visit.headers.cookie === 'id=new' && visit.headers['x-key'] ? visit.file(FILE) : refuse(visit);
    });
    const link = `${site.url}/film.mkv`;
    await ann.download(link, { headers: { cookie: 'id=old', 'x-key': '1' } });
    await page.getByRole('link', { name: 'New link' }).click();
    await expect.poll(() => hasFocus(dialog.getByLabel('New link'))).toBe(true);
    if (pasted(link)) await paste(page, pasted(link));
    else {
      await dialog.getByText('Keep the link and renew only the cookie').click();
      await dialog.getByLabel('New headers').fill('Cookie: id=new');
    }
    await button(dialog, 'Retry with this link').click();
    await dialog.getByText(hashOf(FILE)).waitFor();
    expect(site.visits.at(-1).from).toBe(296 * KiB);
  },
);

test('New checksum accepts a checksum list, and does not submit an empty field on a second Enter', async () => {
  const { page, dialog, ann, site } = await setUp();
  const wrong = hashOf(noise(10));
  await ann.download(`${site.url}/b.iso`, { checksum: wrong });
  await page.getByRole('link', { name: 'New checksum' }).press('Enter');
  await dialog.getByLabel('New checksum').press('Enter');
  expect(await errorBeside(dialog.getByLabel('New checksum'))).toBe('This field is required.');
  await fillIn(dialog, { 'New checksum': `${wrong}  a.iso\n${hashOf(FILE)}  b.iso\n` }, 'Retry with this checksum');
  await dialog.getByText('Checksum matched').waitFor();
});

test('a failed action is reported inside the open dialog', async () => {
  const { page, dialog, ann, site, relay } = await setUp((visit) => visit.reply(404));
  await ann.download(`${site.url}/a.bin`);
  await page.getByRole('link', { name: 'a.bin' }).click();
  relay.cutsReplyTo = /^POST \S+\/retry/;
  await button(dialog, 'Retry: a.bin').click();
  await expect.poll(() => dialog.getByRole('status').innerText()).toContain('Cannot reach Towline');
});

test('a token is created only once if the reply is lost, and a failure is still reported after its dialog was closed', async () => {
  const { page, dialog, ann, relay } = await setUp();
  await openSettings(page, 'Apps and tokens');
  await button(page, 'New token').click();
  relay.cutsReplyTo = /^POST \S+\/tokens/;
  await fillIn(dialog, { 'Name of the token': 'cron' }, 'Create token');
  await dialog.getByText('Cannot reach Towline').waitFor();
  relay.cutsReplyTo = null;
  await button(dialog, 'Create token').click();
  const token = await page.getByLabel('Your new token', { exact: true }).inputValue();
  const { items } = await new ApiClient(ann.server.url, token).call('listTokens');
  expect(items.filter(({ label }) => label === 'cron')).toHaveLength(1);

  relay.swallowsReplyTo = /^POST \S+\/tokens/;
  await button(page, 'New token').click();
  await fillIn(dialog, { 'Name of the token': 'another' }, 'Create token');
  await page.keyboard.press('Escape');
  relay.isSilent = true;
  await page.getByRole('status').getByText('does not respond').waitFor();
});

test('validation errors appear next to their fields in plain words, and forms accept times in everyday formats', async () => {
  const { page, dialog, ann } = await setUp();
  const field = (label) => dialog.getByLabel(label, { exact: true });
  await goTo(page, 'Expected files');
  await button(page, 'Expect a file').click();
  await page.keyboard.type('x'.repeat(65));
  await fillIn(dialog, { 'Due by': 'teatime' }, 'Save');
  const pattern = field('File name pattern');
  expect([await errorBeside(pattern), await hasFocus(pattern)]).toEqual(['This field is required.', true]);
  await fillIn(dialog, { 'File name pattern': '*.csv' }, 'Save');
  expect(await errorBeside(field('Due by'))).toContain('Enter a time such as');
  await dialog.getByText('Grace period and holidays').click();
  await field('Holidays').fill('2027-01-01 25.12.');
  await field('Grace period').fill('30 minutes');
  await dialog.getByText('Grace period and holidays').click();
  await fillIn(dialog, { 'Due by': '6:30 PM' }, 'Save');
  expect([
    await errorBeside(field('Name')),
    await errorBeside(field('Holidays')),
    await accessibilityFaults(page),
  ]).toEqual(['This must have at most 64 characters.', 'Enter a date such as 2027-01-31.', []]);
  await fillIn(dialog, { Name: 'Sales', Holidays: '' }, 'Save');
  await rowOf(page, 'by 18:30 UTC every day, or up to 30 minutes later').waitFor();

  await goTo(page, 'Schedules');
  await button(page, 'New schedule').click();
  await fillIn(dialog, { Name: 'Rates', When: 'every 4 hours', Link: 'http://127.0.0.1:9/{date:YYYYMMDDHH}' }, 'Save');
  await rowOf(page, /Rates.*Every 4 hours/).waitFor();
  expect([(await ann.call('listFeeds')).items, (await ann.call('listSchedules')).items]).toMatchObject([
    [{ cron: '30 18 * * *', grace: '30m' }],
    [{ cron: '0 */4 * * *' }],
  ]);

  await chooseAction(page, 'Rates', 'Backfill');
  await fillIn(dialog, { 'First day': '2026-01-01', 'Last day': '2026-01-01' }, 'Preview');
  await dialog.getByText(/1 Jan 2026, 0?4:00 UTC/).waitFor();
  await field('Last day').fill('2026-01-02');
  expect(await dialog.getByText('Runs that would start').count()).toBe(0);
});

test('a CSV file of feeds that was rejected can be corrected and imported again', async () => {
  const { page, dialog } = await setUp();
  const path = join(tempFolder(), 'feeds.csv');
  const write = (due) => writeFileSync(path, `feed,pattern,due_by\nStock,*.xml,${due}\n`);
  const file = dialog.getByLabel('CSV file');
  await goTo(page, 'Expected files');
  await button(page, 'Import and export').click();
  await page.getByRole('menuitem', { name: 'Import from CSV' }).click();
  write('teatime');
  await file.setInputFiles(path);
  await button(dialog, 'Import').click();
  await dialog.getByText('"teatime" is not a valid due time').waitFor();
  write('every 4 hours');
  await button(dialog, 'Import').click();
  expect(await errorBeside(file)).toContain('Choose');
  await file.setInputFiles(path);
  await button(dialog, 'Import').click();
  await rowOf(page, 'at least every 4 hours').waitFor();
});

test('Status reports a changed host key and a failed schedule, and a successful Test of the stored login ends a hold', async () => {
  const [{ page, dialog, ann, server, site }, partner] = [
    await setUp((visit) => visit.reply(500)),
    await PARTNERS.sftp(),
  ];
  const settings = { ...partner.settings(partner.port), name: 'Acme' };
  const { id } = await ann.call('addConnection', { body: { ...settings, hostKey: `SHA256:${'A'.repeat(43)}` } });
  ann.write('a.txt', 'a');
  await ann.ended((await ann.call('send', { body: { path: 'a.txt', destination: 'Acme' } })).id);
  await ann.call('addSchedule', {
    body: { name: 'Rates', cron: distantCron(), timezone: 'UTC', url: `${site.url}/a.csv` },
  });
  await openTab(page, 'Overview');
  await page.getByText('Host key changed').waitFor();
  server.clock.skipTo(new Date(Date.parse((await ann.call('listSchedules')).items[0].nextRunAt) + 1000).toISOString());
  await page.getByText(/Schedule “Rates”: The run of .* failed/).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);

  await ann.call('changeConnection', { id, body: settings });
  const held = JSON.stringify({ code: 'auth_failed', message: 'The account was locked.', permanent: false });
  await server.withDatabase((database) =>
    database.write((sql) => sql.updateTable('connections').set({ held }).execute()),
  );
  await goTo(page, 'Connections');
  await rowOf(page, 'The account was locked.').waitFor();
  await chooseAction(page, 'Acme', 'Edit');
  await fillIn(dialog, { Password: 'not saved' }, 'Test');
  await dialog.getByText('Save these settings to take the connection off hold.').waitFor();
  await dialog.getByLabel('Password').fill('');
  expect([
    await dialog.getByText('The login works').count(),
    (await ann.call('getConnection', { id })).held,
  ]).toMatchObject([0, { code: 'auth_failed' }]);
  await button(dialog, 'Test').click();
  await dialog.getByText('no longer on hold.').waitFor();
  expect(await ann.call('getConnection', { id })).toMatchObject({ held: null, problem: null });
});

test('a transfer whose start time has come is shown as Queued, and failed rows stay above any number of done rows', async () => {
  const { page, ann, site } = await setUp(
    (visit) =>
      visit.path === '/slow' ? sendQuarterThenStall(visit) : visit.reply(visit.path === '/lost' ? 404 : 200, {}, 'x'),
    { TOWLINE_MAX_BACKGROUND: '1' },
  );
  await ann.download(`${site.url}/lost`);
  for (let n = 0; n < 60; n += 1) await ann.queue(`${site.url}/${n}`);
  await expect.poll(() => ann.count('done')).toBe(60);
  await ann.queue(`${site.url}/slow`);
  await ann.queue(`${site.url}/soon`, { startAt: new Date(Date.now() + 3000).toISOString() });
  await rowOf(page, /soon.*Queued/).waitFor();
  await page.getByText('Older downloads are in the history.').waitFor();
  expect(
    await rowOf(page, /Failed|Done/)
      .first()
      .innerText(),
  ).toContain('lost');
});

test('a login saved in Settings fixes a refused download, whose row then says that its length is unconfirmed', async () => {
  const { page, dialog, ann, site } = await setUp((visit) =>
    visit.headers.authorization
      ? visit.raw('HTTP/1.0 200 OK\r\n\r\n', FILE)
      : visit.reply(401, { 'www-authenticate': 'Basic' }),
  );
  await ann.download(`${site.url}/a.bin`);
  await goTo(page, 'Settings');
  await button(page, 'New login').click();
  await fillIn(dialog, { Site: site.host, 'User name': 'ann', Password: 'secret' }, 'Save');
  await chooseAction(page, `${site.url}`, 'Edit');
  await fillIn(dialog, { 'User name': 'bob' }, 'Save');
  expect([await errorBeside(dialog.getByLabel('Password')), await accessibilityFaults(page)]).toEqual([
    expect.stringContaining('Enter the password again'),
    [],
  ]);
  await page.keyboard.press('Escape');
  await goTo(page, 'Downloads');
  await button(page, 'Retry: a.bin').click();
  await rowOf(page, /Done.*could not confirm that the file is complete/).waitFor();
});

test('the row of a password-protected share prompts for the password', async () => {
  const { page, dialog, ann, site } = await setUp((visit) => {
    if (visit.headers.authorization === `Basic ${btoa('Ab3dEf6hIj9kLm2:p:w%41')}`) return visit.file(FILE);
    return visit.path.endsWith('/authenticate') ? visit.reply(200) : visit.redirect('/s/Ab3dEf6hIj9kLm2/authenticate');
  });
  await ann.download(`${site.url}/s/Ab3dEf6hIj9kLm2`);
  await page.getByRole('link', { name: 'Enter password' }).click();
  await fillIn(dialog, { 'Password of the share': 'p:w%41' }, 'Retry with this password');
  await dialog.getByText(hashOf(FILE)).waitFor();
});
