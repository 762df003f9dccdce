import { DAY } from '@towline/shared';
import { expect, test } from 'vitest';
import { CLICK_GUARD_MS } from '../../web/src/ui/click-guard.ts';
import { PASSWORD } from '../support/account.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  errorBeside,
  fillIn,
  goTo,
  openSettings,
  rowOf,
} from '../support/browser.ts';
import { KiB } from '../support/bytes.ts';
import { distantCron } from '../support/clock.ts';
import { sample } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { transferRow } from '../support/rows.ts';
import { FILE, LATER, sendQuarterThenStall, setUp } from './page-setup.ts';

/**
 * Clicks twice on the same spot. The second click comes after the button has disappeared. With a `clickCount` of 2 the
 * browser treats it as a double click. With 1 it does not, as on a touch screen or after a slow reply. Resolves to the
 * URLs of the modifying requests that the page sent.
 */
async function clickTwice(page, name, clickCount) {
  const changes = [];
  page.on('request', (request) => request.method() !== 'GET' && changes.push(request.url()));
  await button(page, name).hover();
  // Extend the click guard's delay, so that the second click falls within it however slow this machine is.
  await page.evaluate((held) => {
    const { setTimeout: later } = window;
    window.setTimeout = (work, ms) => later(work, ms === held ? 60_000 : ms);
  }, CLICK_GUARD_MS);
  for (const count of [1, clickCount]) {
    await page.mouse.down({ clickCount: count });
    await page.mouse.up({ clickCount: count });
    await button(page, name).waitFor({ state: 'detached' });
  }
  await page.mouse.move(0, 0);
  // Any request that the second click sent is recorded before this request.
  await page.evaluate(() => fetch('healthz'));
  return changes;
}

test('a delete dialog closes when the user leaves its folder, and never deletes a newer file with the same name', async () => {
  const { page, dialog, ann } = await setUp();
  for (const path of ['notes.txt', '2026/notes.txt']) ann.write(path, path);
  await goTo(page, 'Files');
  await page.getByRole('link', { name: '2026' }).click();
  await page.getByText('1 item').waitFor();
  await chooseAction(page, 'notes.txt', 'Delete');
  await dialog.getByText('2026/notes.txt').waitFor();
  await page.goBack();
  await dialog.waitFor({ state: 'detached' });

  await page.getByText('2 items').waitFor();
  await chooseAction(page, 'notes.txt', 'Delete');
  await ann.call('deleteFile', { query: { path: 'notes.txt' } });
  ann.write('notes.txt', 'a newer file');
  await button(dialog, 'Delete').click();
  await dialog.getByText('has changed since it was listed').waitFor();
  expect(ann.files()).toEqual(['2026/notes.txt', 'notes.txt']);
});

test.for(sample([1, 2]))(
  'a second click with a click count of %i does not activate a control that has moved under the pointer',
  async (count) => {
    let isExpired = true;
    const { page, ann, site } = await setUp((visit) =>
      visit.number > 1 && isExpired
        ? visit.reply(403)
        : visit.file(FILE, { fault: { at: 100 * KiB, kind: isExpired ? 'cut' : 'stall' } }),
    );
    const { id } = await ann.download(`${site.url}/film.mkv`);
    isExpired = false;
    await button(page, 'Remove from this list: film.mkv').waitFor();
    expect(await clickTwice(page, 'Retry: film.mkv', count)).toHaveLength(1);
    expect((await ann.when(id, ({ status }) => status === 'running')).bytes).toBe(100 * KiB);
    await ann.call('cancel', { id });

    for (const name of ['a', 'b', 'c']) await ann.queue(`${site.url}/${name}`, LATER);
    await button(page, 'Cancel: c').waitFor();
    expect(await clickTwice(page, 'Cancel: a', count)).toHaveLength(1);
    await ann.call('cancelWaiting');

    await goTo(page, 'History');
    const bin = 'Delete from history: c';
    expect(await clickTwice(page, bin, count)).toHaveLength(1);

    for (const label of ['one', 'two', 'three']) await ann.call('createToken', { body: { label } });
    await openSettings(page, 'Apps and tokens');
    await button(page, 'Revoke: three').waitFor();
    expect(await clickTwice(page, 'Revoke: two', count)).toHaveLength(1);
  },
);

test('Pause asks for confirmation before discarding downloaded bytes, and then shows that none are kept', async () => {
  const { page, dialog, ann, site } = await setUp((visit) =>
    sendQuarterThenStall(visit, visit.path === '/stream' && { headers: { etag: null, 'last-modified': null } }),
  );
  const [{ id }] = [await ann.queue(`${site.url}/stream`), await ann.queue(`${site.url}/film`)];
  await expect.poll(() => rowOf(page, '102 kB of 410 kB').count()).toBe(2);
  await button(page, 'Pause: film').click();
  await rowOf(page, /film.*Paused · 102\skB of 410\skB/).waitFor();

  await button(page, 'Pause: stream').click();
  await dialog.getByText('lose the 102 kB').waitFor();
  expect([(await ann.get(id)).paused, await accessibilityFaults(page)]).toEqual([false, []]);
  await button(dialog, 'Pause anyway').click();
  await rowOf(page, /stream.*Paused · 0\sB of 410\skB/).waitFor();
});

test('a stale Settings tab keeps changes saved elsewhere, and warns before overwriting one', async () => {
  const { page, ann } = await setUp();
  await openSettings(page, 'Server');
  const hosts = page.getByLabel('Allowed private hosts');
  await hosts.fill('mine.lan');
  await ann.call('changeSettings', { body: { bytesPerSecond: 5e6, allowHosts: ['theirs.lan'] } });
  await button(page, 'Save settings').click();
  expect(await errorBeside(hosts)).toContain('changed to “theirs.lan” after you opened the form');
  await fillIn(page, { 'Allowed private hosts': 'mine.lan theirs.lan' }, 'Save settings');
  await page.getByText('The settings have been saved.').waitFor();
  expect(await ann.call('settings')).toMatchObject({ bytesPerSecond: 5e6, allowHosts: ['mine.lan', 'theirs.lan'] });
  expect(await page.getByLabel('Speed limit in MB/s').inputValue()).toBe('5');
});

test('saving an open user, feed or schedule dialog does not undo a change made elsewhere', async () => {
  const { page, dialog, ann, server } = await setUp();
  const bob = await server.addUser('bob', { admin: true });
  await openSettings(page, 'Users');
  await chooseAction(page, 'bob', 'Edit');
  await ann.call('changeUser', { id: bob.id, body: { admin: false } });
  await fillIn(dialog, { 'Storage quota in GB': '2' }, 'Save');
  await dialog.waitFor({ state: 'detached' });
  expect((await ann.call('listUsers')).items[1]).toMatchObject({ admin: false, quotaBytes: 2e9 });

  const feed = { name: 'Sales', pattern: '*.csv', every: '4h', owner: 'me' };
  const schedule = { name: 'Rates', cron: distantCron(), timezone: 'UTC', url: 'http://127.0.0.1:9/a' };
  const [{ id: feedId }, { id }] = [
    await ann.call('addFeed', { body: feed }),
    await ann.call('addSchedule', { body: schedule }),
  ];
  await goTo(page, 'Expected files');
  await chooseAction(page, 'Sales', 'Edit');
  await ann.call('changeFeed', {
    id: feedId,
    body: { ...feed, every: undefined, cron: '0 6 * * *', timezone: 'Asia/Tokyo' },
  });
  await fillIn(dialog, { Folder: 'in' }, 'Save');
  await rowOf(page, 'in My files/in by 06:00 Tokyo').waitFor();

  await goTo(page, 'Schedules');
  await chooseAction(page, 'Rates', 'Edit');
  await ann.call('changeSchedule', { id, body: { ...schedule, enabled: false } });
  await fillIn(dialog, { Folder: 'rates' }, 'Save');
  await dialog.waitFor({ state: 'detached' });
  expect(await ann.call('getSchedule', { id })).toMatchObject({ enabled: false, folder: 'rates' });
});

test('entering a password keeps a stored private key until the key is explicitly removed', async () => {
  const [{ page, dialog, ann }, partner] = [await setUp(), await PARTNERS.sftp()];
  const { id } = await ann.call('addConnection', { body: { ...partner.settings(partner.port), name: 'Acme' } });
  const hints = () =>
    Promise.all(
      ['Password', 'Or a private key'].map((label) =>
        dialog.getByLabel(label, { exact: true }).getAttribute('placeholder'),
      ),
    );
  await goTo(page, 'Connections');
  await chooseAction(page, 'Acme', 'Edit');
  expect([await hints(), await accessibilityFaults(page)]).toEqual([[null, 'Unchanged'], []]);
  await fillIn(dialog, { Password: PASSWORD }, 'Save');
  await dialog.waitFor({ state: 'detached' });
  expect((await ann.call('testConnection', { id, body: {} })).ok).toBe(true);

  await page.reload();
  await chooseAction(page, 'Acme', 'Edit');
  const user = dialog.getByLabel('User name');
  const name = await user.inputValue();
  await user.fill('another');
  expect(await hints()).toEqual(['Enter again', 'Enter again']);
  await user.fill(name);
  await dialog.getByLabel('Remove: Or a private key').check();
  await button(dialog, 'Save').click();
  await expect.poll(async () => (await ann.call('getConnection', { id })).storedSecrets).toEqual(['password']);
});

test("a password is not saved if the connection's address was changed elsewhere", async () => {
  const { page, dialog, ann } = await setUp();
  const body = { name: 'Cloud', type: 'webdav', url: 'http://127.0.0.1:9/a/', username: 'ann', password: 'for a' };
  const { id } = await ann.call('addConnection', { body });
  await goTo(page, 'Connections');
  await chooseAction(page, 'Cloud', 'Edit');
  await ann.call('changeConnection', { id, body: { ...body, url: 'http://127.0.0.1:9/b/', password: 'for b' } });
  await fillIn(dialog, { Password: 'new for a' }, 'Save');
  expect(await errorBeside(dialog.getByLabel('Address'))).toContain('after you opened the form');
});

test('shortening the history retention asks for confirmation before deleting anything', async () => {
  const { page, dialog, ann, server } = await setUp();
  const row = transferRow(ann, 1, { ended_at: Date.now() - 10 * DAY });
  await server.withDatabase((database) => database.write((sql) => sql.insertInto('transfers').values(row).execute()));
  await openSettings(page, 'Server');
  await fillIn(page, { 'Days to keep history': '3' }, 'Save settings');
  await dialog.getByText('older than 3 days').waitFor();
  expect(await ann.count()).toBe(1);
  await button(dialog, 'Save and delete').click();
  await expect.poll(() => ann.count()).toBe(0);
});
