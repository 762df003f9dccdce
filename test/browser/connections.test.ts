import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  accessibilityFaults,
  button,
  chooseAction,
  fillIn,
  goTo,
  linkField,
  openSignedIn,
  rowOf,
} from '../support/browser.ts';
import { hashOf, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(50_000);

test('a connection added through the form receives downloads, and files can be sent to it and fetched from it', async () => {
  const [partner, { server, ann }, site] = [
    await PARTNERS.sftp(),
    await startInProcess(),
    await startSite((visit) => visit.file(FILE)),
  ];
  const { username, privateKey, root, hostKey } = partner.settings();
  await partner.put('invoices/a.pdf', noise(50_000, 'older'));
  const { page } = await openSignedIn(server.url);
  const dialog = page.getByRole('dialog').last();

  await goTo(page, 'Connections');
  await button(page, 'New connection').click();
  await fillIn(
    dialog,
    {
      Name: 'Acme',
      Host: '127.0.0.1',
      Port: String(partner.port),
      'User name': username,
      'Or a private key': privateKey,
      'Root folder': root,
    },
    'Test',
  );
  await dialog.getByText(hostKey).waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  for (const name of ['Accept this key', 'Test']) await button(dialog, name).click();
  await dialog.getByText('The login works').waitFor();
  await button(dialog, 'Save').click();
  await rowOf(page, 'Acme').waitFor();

  await goTo(page, 'Downloads');
  await page.getByLabel('Save to').selectOption('Acme');
  await linkField(page).fill(`${site.url}/a.pdf`);
  for (const name of ['Options', 'Browse', 'invoices', 'Use this folder', 'Queue', 'Keep both: a.pdf'])
    await button(page, name).click();
  await rowOf(page, /Done.*to Acme\/invoices/).waitFor();
  expect([hashOf(await partner.read('invoices/a (1).pdf')), await accessibilityFaults(page)]).toEqual([
    hashOf(FILE),
    [],
  ]);

  await goTo(page, 'Connections');
  for (const name of ['Browse: Acme', 'invoices', 'Send a copy: a.pdf', 'Send']) await button(page, name).click();
  await expect.poll(() => ann.files()).toEqual(['a.pdf']);
  await page.keyboard.press('Escape');
  await goTo(page, 'Files');
  await chooseAction(page, 'a.pdf', 'Send a copy');
  await button(page, 'Send').click();
  await expect.poll(() => partner.files()).toContain('a.pdf');
});

fullMatrixTest(
  'a generated key shows its public key, even after saving, and the login works once the partner installs it',
  async () => {
    const [partner, { server }] = [await PARTNERS.sftp({ options: '-P rename,posix-rename' }), await startInProcess()];
    const { username, root, hostKey } = partner.settings();
    const { page } = await openSignedIn(server.url);
    const dialog = page.getByRole('dialog');
    await goTo(page, 'Connections');
    for (const name of ['New connection', 'Generate a key']) await button(page, name).click();
    await dialog.getByText('stored only when you save').waitFor();
    await page.keyboard.press('Escape');
    await page.getByText('The generated key was not saved').waitFor();
    for (const name of ['New connection', 'Generate a key']) await button(page, name).click();
    const publicKey = await dialog.getByLabel('Public key', { exact: true }).inputValue();
    const address = { Host: '127.0.0.1', Port: String(partner.port), 'User name': username, 'Root folder': root };
    await fillIn(dialog, { Name: 'Acme', ...address, 'Host key': hostKey }, 'Save');

    writeFileSync(`${partner.sshd.clientKey.path}.pub`, publicKey);
    await chooseAction(page, 'Acme', 'Edit');
    await button(dialog, 'Test').click();
    await dialog.getByText('need permission to rename').waitFor();
    await dialog.getByText('Advanced options').click();
    expect([
      await dialog.getByLabel('Public key', { exact: true }).inputValue(),
      await accessibilityFaults(page),
    ]).toEqual([publicKey, []]);
    await dialog.getByLabel('Write under the final name').check();
    await button(dialog, 'Test').click();
    await dialog.locator('.notice.good').waitFor();
    await dialog.getByLabel('Or a private key').first().fill(partner.sshd.clientKey.text);
    await dialog.getByLabel('Public key', { exact: true }).waitFor({ state: 'detached' });
  },
);

test('a connection on hold is shown, and fixing its password delivers the waiting transfer', async () => {
  const [partner, { server, ann }, site] = [
    await PARTNERS.webdav(),
    await startInProcess(),
    await startSite((visit) => visit.file(FILE)),
  ];
  const settings = partner.settings(partner.port);
  await ann.call('addConnection', { body: { ...settings, name: 'Cloud', password: 'old' } });
  const { page } = await openSignedIn(server.url);
  await ann.queue(`${site.url}/a.pdf`, { destination: 'Cloud' });
  await page.getByRole('link', { name: 'Fix the connection.' }).click();
  await rowOf(page, 'On hold').waitFor();
  expect(await accessibilityFaults(page)).toEqual([]);
  await chooseAction(page, 'Cloud', 'Edit');
  await fillIn(page.getByRole('dialog'), { Password: settings.password }, 'Save');
  await expect.poll(() => partner.files()).toEqual(['a.pdf']);
});
