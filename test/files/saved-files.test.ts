import { existsSync, renameSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { hashOf } from '../support/bytes.ts';
import { transferRow } from '../support/rows.ts';
import { tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

async function setUp() {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) => visit.file(Buffer.from(visit.path)));
  const saved = async (id, user = ann) => {
    const response = await user.fetch(`/files/saved/${id}`);
    return response.ok ? response.text() : response.status;
  };
  return { server, ann, site, saved };
}

test.for(['in', 'Ünï 😀', `${'x'.repeat(200)}/${'y'.repeat(100)}`])(
  'transfers follow a move of the folder "%s", and those in a folder with a similar name are unaffected',
  async (folder) => {
    const { ann, site, saved } = await setUp();
    const [inside, beside] = [
      await ann.download(`${site.url}/a`, { folder: `${folder}/😀` }),
      await ann.download(`${site.url}/b`, { folder: `${folder} 2` }),
    ];
    await ann.call('moveFiles', { body: { entries: [{ path: folder }], to: 'attic' } });
    await ann.call('renameFile', { body: { path: 'attic', name: 'cellar' } });
    const now = `cellar/${folder.split('/').at(-1)}/😀`;
    expect([await ann.get(inside.id), await ann.get(beside.id)]).toMatchObject([
      { path: `${now}/a`, folder: now, fileGone: false },
      { path: beside.path, fileGone: false },
    ]);
    expect([await saved(inside.id), (await ann.call('list', { query: { search: 'cellar' } })).total]).toEqual([
      '/a',
      1,
    ]);
  },
);

test("a deleted or externally replaced file counts as gone, a touched file does not, and another user's file is not served", async () => {
  const { server, ann, site, saved } = await setUp();
  const [a, b, c, d] = await Promise.all([...'abcd'].map((name) => ann.download(`${site.url}/${name}`)));
  await ann.call('deleteFile', { query: { path: 'a' } });
  for (const name of 'ab') ann.write(name, '/z');
  utimesSync(join(ann.home, 'c'), 1e9, 1e9);
  renameSync(join(ann.home, 'd'), join(ann.home, 'away'));
  expect(await Promise.all([a, b, c, d].map(({ id }) => saved(id)))).toEqual([404, 404, '/c', 404]);
  const gone = (await ann.call('overview')).items.filter(({ fileGone }) => fileGone);
  expect(gone.map(({ name }) => name).sort()).toEqual(['a', 'b', 'd']);
  renameSync(join(ann.home, 'away'), join(ann.home, 'd'));
  expect([await saved(d.id), await saved(d.id, await server.addUser('bob'))]).toEqual(['/d', 404]);
});

test('"Download again" saves to the file\'s last path, once per idempotency key', async () => {
  const { ann, site } = await setUp();
  const { id } = await ann.download(`${site.url}/a`, { folder: 'in' });
  await ann.call('renameFile', { body: { path: 'in/a', name: 'b' } });
  await ann.call('deleteFile', { query: { path: 'in' } });
  const again = () => ann.call('again', { id, headers: { 'idempotency-key': 'k' } });
  const [first, second] = [await again(), await again()];
  expect([second.id, (await ann.ended(first.id)).path, ann.files()]).toEqual([first.id, 'in/b', ['in/b']]);
});

test('a queued copy follows a rename of its source but keeps its own name, and fails if the source is deleted', async () => {
  const { ann } = await setUp();
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root: tempFolder() } });
  ann.write('a.txt', 'meant');
  const { id } = await ann.call('send', {
    body: { path: 'a.txt', destination: 'bank', startAt: '2999-01-01T00:00:00Z' },
  });
  await ann.call('renameFile', { body: { path: 'a.txt', name: 'b.txt' } });
  ann.write('a.txt', 'another one');
  await ann.call('resume', { id, body: {} });
  expect(await ann.ended(id)).toMatchObject({ status: 'done', bytes: 5, path: 'a.txt' });

  const { id: next } = await ann.call('send', {
    body: { path: 'b.txt', destination: 'bank', startAt: '2999-01-01T00:00:00Z' },
  });
  await ann.call('deleteFile', { query: { path: 'b.txt' } });
  await ann.call('renameFile', { body: { path: 'a.txt', name: 'b.txt' } });
  expect(endOf(await ann.get(next))).toBe('failed source_missing');
});

test('a verified file must match the same checksum when it is downloaded again', async () => {
  const { ann } = await setUp();
  const site = await startSite((visit) => visit.file(Buffer.from(`version ${visit.number}`)));
  const { id } = await ann.download(`${site.url}/a`, { checksum: hashOf(Buffer.from('version 1')) });
  expect(endOf(await ann.ended((await ann.call('again', { id })).id))).toBe('failed checksum_mismatch');
});

test('a transfer whose file was replaced externally does not follow the new file with that name', async () => {
  const { ann, site } = await setUp();
  const { id } = await ann.download(`${site.url}/report`);
  ann.write('report', 'of another month');
  await ann.call('renameFile', { body: { path: 'report', name: 'february' } });
  expect(await ann.get(id)).toMatchObject({ name: 'report', fileGone: true });
});

test('transfers follow their folder through two overlapping renames, even if there are too many for one transaction', async () => {
  const { server, ann } = await setUp();
  const rows = Array.from({ length: 450 }, (_, number) => transferRow(ann, number, { path: `podcasts/${number}` }));
  await server.withDatabase((database) => database.write((sql) => sql.insertInto('transfers').values(rows).execute()));
  ann.write('podcasts/0', '');
  const first = ann.call('renameFile', { body: { path: 'podcasts', name: 'new' } });
  await until('the first rename', () => existsSync(join(ann.home, 'new')), { everyMs: 1 });
  await Promise.all([first, ann.call('renameFile', { body: { path: 'new', name: 'heard' } })]);
  expect((await ann.call('list', { query: { search: 'heard/' } })).total).toBe(450);
});

test('a name that Files would hide is refused, and sanitizing a name never produces a hidden name', async () => {
  const { ann, site } = await setUp();
  for (const field of ['name', 'folder'])
    await expect(ann.queue(`${site.url}/a`, { [field]: '.towline-a' })).rejects.toThrow('cannot begin with');
  // Sanitizing removes the invisible character at the start of this name.
  expect((await ann.download(`${site.url}/a`, { name: '\u200e.towline-a' })).path).toBe('_.towline-a');
});
