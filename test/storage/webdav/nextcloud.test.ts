import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { startIndex } from '../../support/indexes.ts';
import { fullMatrixTest, sample } from '../../support/matrix.ts';
import { EMAIL } from '../../support/nextcloud.ts';
import { INVOICE, withPartner } from '../../support/partner-setup.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';
import { destinationContract, networkContract, sourceContract } from '../contract.ts';

const LARGE = noise(11 * MiB);

for (const contract of [destinationContract, sourceContract, networkContract]) contract('nextcloud');

test.each(
  sample([
    ['small', INVOICE],
    ['large', LARGE],
  ]),
)('a replaced %s file keeps its Nextcloud id, and the transfer links to that id', async (_size, body) => {
  const { partner, deliver } = await withPartner('nextcloud', { body });
  await partner.put('a.bin', 'old');
  const id = partner.idOf('a.bin');
  const { webUrl } = await deliver('a.bin', { ifExists: 'replace' });
  expect([partner.files(), hashOf(await partner.read('a.bin')), partner.idOf('a.bin')]).toEqual([
    ['a.bin'],
    hashOf(body),
    id,
  ]);
  expect(new URL(webUrl).pathname).toBe(`/index.php/f/${id}`);
});

test('an interrupted replacement is sent again', async () => {
  const { partner, line, deliver } = await withPartner('nextcloud');
  await partner.put('a.bin', 'old');
  line.fault({ after: 40_000 });
  expect([endOf(await deliver('a.bin', { ifExists: 'replace' })), await partner.read('a.bin')]).toEqual([
    'done',
    INVOICE,
  ]);
});

test.each(
  sample([
    '/remote.php/webdav',
    `/remote.php/dav/files/${EMAIL}`,
    '/remote.php/dav',
    '/index.php/apps/files/files?dir=/',
  ]),
)('a large file is delivered through %s with an e-mail address as the login', async (path) => {
  const connection = ({ url }) => ({ url: url + path, username: EMAIL });
  const { partner, deliver } = await withPartner('nextcloud', { body: LARGE, connection });
  expect([endOf(await deliver('a.bin', { folder: 'in' })), partner.files()]).toEqual(['done', ['in/a.bin']]);
});

fullMatrixTest('the delivery waits for the file after a proxy answers the final MOVE with 504', async () => {
  const { ann, partner, queue } = await withPartner('nextcloud', { body: LARGE });
  let finish = () => {};
  partner.onAssembly = () => new Promise((resolve) => (finish = resolve));
  const { id } = await queue('a.bin');
  await expect
    .poll(() => partner.visits.filter(({ response }) => response.statusCode === 423).length)
    .toBeGreaterThan(1);
  finish();
  expect(await ann.ended(id)).toMatchObject({ status: 'done', attempts: 1, delivery: 'sent' });
  await expect.poll(() => [partner.files(), partner.assemblies, partner.deps.length]).toEqual([['a.bin'], 1, 2]);
});

test.each([
  ['fresh.part', 'fresh.part_', 'ends in ".part"'],
  ['a~b.txt', 'a%7Eb.txt', 'contains "~"'],
  ['secret.tar.gz', '_secret.tar.gz', 'is reserved'],
  [`${'é'.repeat(125)}.txt`, expect.stringMatching(/^é{118}-[\da-f]{8}\.txt$/), 'longer than 250 bytes'],
])(
  '%s is changed to a name that Nextcloud accepts, but fails if the user chose that name',
  async (name, fitted, objection) => {
    const { partner, deliver } = await withPartner('nextcloud', { connection: { temporaryName: '.{name}.{id}.tmp' } });
    expect(await deliver(encodeURIComponent(name))).toMatchObject({ status: 'done', path: fitted, attempts: 1 });
    expect(await deliver('x', { name })).toMatchObject({
      attempts: 1,
      error: { permanent: true, message: expect.stringContaining(objection) },
    });
    const { path } = await deliver(`${encodeURIComponent(name)}?another`, { ifExists: 'keep_both' });
    expect([path.includes(' (1)'), partner.files().length]).toEqual([true, 2]);
  },
);

test.each(
  sample([
    ['small', INVOICE],
    ['large', LARGE],
  ]),
)('a %s file with the longest allowed name replaces an existing file', async (_size, body) => {
  const [{ partner, deliver }, name] = [await withPartner('nextcloud', { body }), 'n'.repeat(250)];
  await partner.put(name, 'old');
  expect(await deliver('a', { name, ifExists: 'replace' })).toMatchObject({ status: 'done', attempts: 1 });
  expect([partner.files(), hashOf(await partner.read(name))]).toEqual([[name], hashOf(body)]);
});

test('signing in again changes only the login, and requires the same account', async () => {
  const [{ ann }, cloud] = await Promise.all([startInProcess(), PARTNERS.nextcloud()]);
  async function signInAgain(name, url) {
    const { id } = await ann.call('addConnection', {
      body: { name, type: 'webdav', url, username: name, password: 'old' },
    });
    const { loginUrl, ticket } = await ann.call('beginNextcloudSignIn', { body: { address: url, connection: id } });
    await fetch(loginUrl, { method: 'POST' });
    return (await ann.call('finishNextcloudSignIn', { body: { ticket } })).connection;
  }
  const url = `${cloud.url}/remote.php/dav/files/ann/Inbox/`;
  expect(await signInAgain('ann', url)).toMatchObject({ url, username: EMAIL });
  await expect(signInAgain('bob', url.replace('/ann/', '/bob/'))).rejects.toThrow('"bob" uses a different account');
});

test('files from a listing keep their modification dates', async () => {
  const { ann, partner } = await withPartner('nextcloud');
  const site = await startIndex({ small: 'a', large: LARGE });
  await ann.downloadGroup({ url: site.url, destination: 'partner' });
  expect(partner.files().map((path) => statSync(join(partner.root, path)).mtime.getUTCFullYear())).toEqual([
    2025, 2025,
  ]);
});

test('a sign-in creates one connection however often it is polled, and only for the user who started it', async () => {
  const [{ server, ann }, cloud] = await Promise.all([startInProcess(), PARTNERS.nextcloud()]);
  async function begin(body) {
    const { loginUrl, ticket } = await ann.call('beginNextcloudSignIn', {
      body: { address: `${cloud.url}/apps/files/?dir=/x`, ...body },
    });
    return {
      grant: () => fetch(loginUrl, { method: 'POST' }),
      ask: async (user = ann) => (await user.call('finishNextcloudSignIn', { body: { ticket } })).connection,
    };
  }
  const flow = await begin();
  expect(await flow.ask()).toBeNull();
  await flow.grant();
  await expect(flow.ask(await server.addUser('bob'))).rejects.toThrow('has expired');
  const { id, ...made } = await flow.ask();
  expect(made).toMatchObject({ name: 'Nextcloud', url: `${cloud.url}/remote.php/dav/files/ann/`, username: EMAIL });
  expect([(await flow.ask()).id, JSON.stringify(made).includes(cloud.passwords[1])]).toEqual([id, false]);

  cloud.passwords.pop();
  const site = await startSite((visit) => visit.file(INVOICE));
  expect(endOf(await ann.download(`${site.url}/a`, { destination: 'Nextcloud' }))).toBe('failed auth_failed');
  const again = await begin({ connection: id });
  await again.grant();
  expect(await again.ask()).toMatchObject({ id, held: null });
  await expect.poll(() => cloud.files()).toEqual(['a']);

  const late = await begin();
  server.clock.skip(21 * 60_000);
  await expect(late.ask()).rejects.toThrow('has expired');
  await expect(begin({ address: site.url })).rejects.toThrow('did not respond like Nextcloud');
});
