import { expect, test } from 'vitest';
import { backUp } from '../support/backup.ts';
import {
  accessibilityFaults,
  button,
  chooseAction,
  openPage,
  openSettings,
  openSignedIn,
  rowOf,
  signIn,
} from '../support/browser.ts';
import { distantCron } from '../support/clock.ts';
import { tempFolder } from '../support/scope.ts';
import { startInProcess } from '../support/towline.ts';

const LATER = { startAt: '2999-01-01T00:00:00Z' };
const noticeOn = (page) => page.getByRole('status').filter({ hasText: 'Waiting after a restore' });

test('after a restore, each user sees their held transfers, and only an admin can resume all of them', async () => {
  const { server: old, ann } = await startInProcess();
  const bob = await old.addUser('bob');
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root: tempFolder() } });
  await ann.queue('http://127.0.0.1:9/4711.xml', { ...LATER, destination: 'bank' });
  for (const name of ['a.iso', 'b.iso']) await bob.queue(`http://127.0.0.1:9/${name}`, LATER);
  const server = await old.sibling(await (await backUp(old))()).start();

  const { page: his } = await openPage();
  await signIn(his, server.url, 'bob');
  expect(await noticeOn(his).innerText()).toContain('2 transfers (no deliveries) of yours');
  expect(await button(his, 'Resume all').count()).toBe(0);
  for (const name of ['Resume: a.iso', 'Cancel: b.iso']) await button(his, name).click();
  await noticeOn(his).waitFor({ state: 'detached' });

  const { page } = await openSignedIn(server.url);
  expect(await noticeOn(page).innerText()).toContain('1 transfer (1 delivery)');
  expect(await rowOf(page, '4711.xml').innerText()).toContain('may already have been delivered');
  expect(await accessibilityFaults(page)).toEqual([]);
  await button(page, 'Resume all').click();
  await button(page, 'Resume transfers').click();
  await noticeOn(page).waitFor({ state: 'detached' });
  await rowOf(page, 'Scheduled').waitFor();
});

test('the dialog for removing a user lists their feeds and schedules', async () => {
  const { server } = await startInProcess();
  const bob = await server.addUser('bob');
  for (const name of ['sales', 'stock'])
    await bob.call('addFeed', { body: { name, pattern: '*.csv', every: '1h', owner: 'me' } });
  await bob.call('addSchedule', {
    body: { name: 'eod', cron: distantCron(), timezone: 'UTC', url: 'http://127.0.0.1:9/a' },
  });
  const { page } = await openSignedIn(server.url);
  await openSettings(page, 'Users');
  await chooseAction(page, 'bob', 'Remove');
  await expect
    .poll(() => page.getByRole('dialog').innerText())
    .toMatch(/2 expected files will no longer be checked: sales, stock\s+1 schedule will no longer run: eod/);
});
