import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { sample } from '../../support/matrix.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startReverseProxy } from '../../support/reverse-proxy.ts';

/** Returns the methods of the requests since the last call. */
function takeMethods({ visits }) {
  return visits
    .splice(0)
    .map(({ request }) => request.method)
    .join(' ');
}

/** Starts a Nextcloud behind a proxy, in which `answer(visit, forward, cloud)` handles each request. */
function withProxy(answer, options) {
  return withPartner(async () => {
    const cloud = await PARTNERS.nextcloud();
    const { port } = await startReverseProxy(cloud.port, (visit, _body, forward) => answer(visit, forward, cloud));
    return { ...cloud, port };
  }, options);
}

test('a small file takes two requests, has no temporary name, and is linked', async () => {
  const { partner, deliver } = await withPartner('nextcloud');
  const { webUrl, delivery } = await deliver('a.pdf');
  expect([takeMethods(partner), delivery, new URL(webUrl).pathname, hashOf(await partner.read('a.pdf'))]).toEqual([
    'PROPFIND PUT',
    'sent',
    `/index.php/f/${partner.idOf('a.pdf')}`,
    hashOf(INVOICE),
  ]);
});

test('the first file for a folder takes a third request, whether or not the folder exists', async () => {
  const { partner, deliver } = await withPartner('nextcloud');
  await partner.put('old/a', 'old');
  for (const folder of ['new', 'old']) {
    await deliver('b', { folder });
    expect(takeMethods(partner)).toBe('PROPFIND MKCOL PUT');
    await deliver('c', { folder });
    expect(takeMethods(partner)).toBe('PROPFIND PUT');
  }
  expect(partner.files()).toEqual(['new/b', 'new/c', 'old/a', 'old/b', 'old/c']);
});

test('nested folders are created, and created again after they were deleted', async () => {
  const { partner, deliver } = await withPartner('nextcloud');
  await deliver('a', { folder: 'x/y/z' });
  rmSync(join(partner.root, 'x'), { recursive: true });
  expect([await deliver('b', { folder: 'x/y/z' }), partner.files()]).toMatchObject([{ attempts: 1 }, ['x/y/z/b']]);
});

test('a missing root is reported and not created', async () => {
  const { partner, deliver } = await withPartner('nextcloud', { connection: { root: 'typo' } });
  const { error } = await deliver('a', { folder: 'in' });
  expect([error.message, partner.files()]).toEqual([expect.stringContaining('folder does not exist'), []]);
});

test.for(
  sample(
    [
      ['fail', 'failed name_taken', { a: ANOTHER }],
      ['keep_both', 'done', { a: ANOTHER, 'a (1)': INVOICE }],
      ['replace', 'done', { a: INVOICE }],
    ],
    2,
  ),
)('a file that appears after the lookup is treated as ifExists says: %s', async ([ifExists, end, files]) => {
  const { partner, deliver } = await withPartner('nextcloud');
  partner.onPut = () => partner.files().length === 0 && partner.put('a', ANOTHER);
  expect([endOf(await deliver('a', { ifExists })), partner.files()]).toEqual([end, Object.keys(files)]);
  for (const [name, body] of Object.entries(files)) expect(hashOf(await partner.read(name))).toBe(hashOf(body));
});

test.for([
  ['the request is cut off', { after: 40_000 }],
  ['the reply is lost', null],
])('one copy arrives if %s', async ([, fault]) => {
  const { partner, line, deliver } = await withPartner('nextcloud');
  if (fault) line.fault(fault);
  else partner.onPut = () => partner.put('a', INVOICE).then(line.dropAll);
  expect(await deliver('a', { ifExists: 'keep_both' })).toMatchObject({
    status: 'done',
    delivery: 'sent',
    attempts: 2,
  });
  expect([partner.files(), hashOf(await partner.read('a'))]).toEqual([['a'], hashOf(INVOICE)]);
});

test.for([
  ['a business key', {}, { businessKey: '4711' }],
  ['a marker', { marker: '{name}.done' }, {}],
])('a file with %s is staged under a temporary name', async ([, connection, request]) => {
  const { partner, deliver } = await withPartner('nextcloud', { connection });
  expect([endOf(await deliver('a', request)), takeMethods(partner)]).toEqual(['done', expect.stringContaining('MOVE')]);
});

test('a name that the server refuses only when it is written is made fit', async () => {
  const { partner, deliver } = await withProxy((visit, forward) =>
    visit.request.method === 'PROPFIND' && visit.path.endsWith('/secret.txt') ? visit.reply(404) : forward(),
  );
  expect(await deliver('secret.txt')).toMatchObject({ status: 'done', path: '_secret.txt', attempts: 1 });
  expect((await deliver('a', { name: 'secret.txt' })).error.message).toContain('is reserved');
  expect(partner.files()).toEqual(['_secret.txt']);
});

test('a PUT that only a proxy has accepted does not count as delivered', async () => {
  let puts = 0;
  const { partner, deliver } = await withProxy((visit, forward) =>
    visit.request.method === 'PUT' && puts++ === 0 ? visit.reply(200) : forward(),
  );
  expect([await deliver('a'), partner.files()]).toMatchObject([{ status: 'done', attempts: 2 }, ['a']]);
});
