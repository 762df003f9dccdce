// Tests file name encodings, symlinks, and differences between servers of the same protocol.
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { up as renewTemporaryNames } from '../../../server/src/db/migrations/008-temporary-names.ts';
import { endOf } from '../../support/account.ts';
import { hashOf } from '../../support/bytes.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { behindProxy, PARTNERS } from '../../support/partners.ts';
import { startSite } from '../../support/site.ts';

const inLatin1 = (folder, path) => Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(path, 'latin1')]);
const fronted = (kind, answer) => async () => behindProxy(await PARTNERS[kind](), answer);
const s3Error = (code, more = '') => `<Error><Code>${code}</Code>${more}</Error>`;

async function fetchAll({ ann, id }, path = '') {
  const { items } = await ann.call('browseConnection', { id, query: { path } });
  const fetchOne = async ({ name }) =>
    ann.ended((await ann.call('send', { body: { from: 'partner', path: join(path, name) } })).id);
  return (await Promise.all(items.filter(({ kind }) => kind === 'file').map(fetchOne))).map((one) => [
    one.path,
    one.sha256,
  ]);
}

test.for(['sftp', 'folder'])('%s lists symlinks as their targets, and lists names that are not UTF-8', async (kind) => {
  const world = await withPartner(kind);
  const { root } = world.partner;
  await world.partner.put('old/v7', INVOICE);
  for (const [name, target] of Object.entries({ 'latest.csv': 'old/v7', dangling: 'none', loop: 'loop' }))
    symlinkSync(target, join(root, name));
  writeFileSync(inLatin1(root, 'März.csv'), INVOICE);
  expect(await fetchAll(world)).toEqual(['latest.csv', 'März.csv'].map((name) => [name, hashOf(INVOICE)]));
});

test.for(['sftp', 'folder'])(
  '%s decodes Windows-1252 names and distinguishes them from the same name in UTF-8',
  async (kind) => {
    const world = await withPartner(kind);
    await world.partner.put('café.csv', ANOTHER);
    for (const name of ['café.csv', '\x80 price.csv']) writeFileSync(inLatin1(world.partner.root, name), INVOICE);
    expect(Object.fromEntries(await fetchAll(world))).toEqual({
      'café.csv': hashOf(ANOTHER),
      'café (Windows-1252).csv': hashOf(INVOICE),
      '€ price.csv': hashOf(INVOICE),
    });
  },
);

test('SFTP delivers into a folder whose name is not UTF-8', async () => {
  const world = await withPartner('sftp');
  mkdirSync(inLatin1(world.partner.root, 'Büro'));
  await world.deliver('a', { folder: 'Büro', name: 'März.csv' });
  expect(readdirSync(inLatin1(world.partner.root, 'Büro'))).toEqual(['März.csv']);
  expect(await fetchAll(world, 'Büro')).toEqual([['März.csv', hashOf(INVOICE)]]);
});

test('WebDAV fetches a name that is not UTF-8', async () => {
  const resource = (href, properties) =>
    `<response><href>${href}</href><propstat><status>HTTP/1.1 200 OK</status><prop>${properties}</prop></propstat></response>`;
  const file = resource('/M%e4rz.csv', `<getcontentlength>${INVOICE.length}</getcontentlength>`);
  const root = resource('/', '<resourcetype><collection/></resourcetype>');
  const site = await startSite((visit) => {
    const found = { '/': root + file, '/M%E4rz.csv': file }[visit.request.url];
    if (!found) return visit.reply(404);
    return visit.request.method === 'GET'
      ? visit.file(INVOICE)
      : visit.reply(207, {}, `<multistatus>${found}</multistatus>`);
  });
  const world = await withPartner(() => ({ settings: () => ({ type: 'webdav', url: site.url }) }));
  expect(await fetchAll(world)).toEqual([['März.csv', hashOf(INVOICE)]]);
});

test('a WebDAV connection stored with the old temporary name is migrated, and then delivers to a server that bans dot files', async () => {
  const kind = fronted('webdav', (visit, _body, forward) => (visit.path.includes('/.') ? visit.reply(403) : forward()));
  const { server, ann, proper, deliver } = await withPartner(kind, {
    connection: { temporaryName: '.{name}.{id}.tmp' },
  });
  expect(endOf(await deliver('htdocs.zip'))).toBe('failed remote_error');
  await server.withDatabase((database) => database.write(renewTemporaryNames));
  await ann.call('addConnection', { body: { ...proper, name: 'new' } });
  expect([await deliver('htdocs.zip'), await deliver('ht.zip', { destination: 'new' })].map(endOf)).toEqual([
    'done',
    'done',
  ]);
});

test.for([
  ['does not support conditional multipart uploads', ({ headers }) => headers['if-none-match'], 'NotImplemented'],
  ['has Object Lock', ({ method, headers }) => method === 'PUT' && !headers['content-md5'], 'InvalidRequest'],
])('a bucket that %s receives the file and its marker', async ([, refuses, code]) => {
  const kind = fronted('s3', (visit, _body, forward) =>
    refuses(visit.request) ? visit.reply(400, {}, s3Error(code)) : forward(),
  );
  const { partner, deliver } = await withPartner(kind, { connection: { marker: '{name}.ok' } });
  expect([endOf(await deliver('a.pdf')), partner.files()]).toEqual(['done', ['a.pdf', 'a.pdf.ok']]);
});

test.for([
  [400, {}, s3Error('AuthorizationHeaderMalformed', '<Region>fr-par</Region>'), 'region to fr-par'],
  [400, {}, s3Error('AuthorizationHeaderMalformed'), "Check the connection's region"],
  [301, { 'x-amz-bucket-region': 'eu-west-1' }, s3Error('PermanentRedirect'), 'region to eu-west-1'],
])('the error points to the wrong region when S3 answers with %i', async ([status, headers, body, words]) => {
  const site = await startSite((visit) => visit.reply(status, headers, body));
  const settings = { type: 's3', endpoint: site.url, bucket: 'inbox', accessKeyId: 'a', secretAccessKey: 'b' };
  const { ann, id, deliver } = await withPartner(() => ({ settings: () => settings }));
  expect(await ann.call('testConnection', { id, body: {} })).toMatchObject({
    ok: false,
    rights: null,
    message: expect.stringContaining(words),
  });
  expect((await deliver('a.pdf')).error.message).toContain(words);
});
