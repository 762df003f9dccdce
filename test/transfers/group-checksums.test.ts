import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { startIndex, writeTree } from '../support/indexes.ts';
import { tempFolder } from '../support/scope.ts';
import { startInProcess } from '../support/towline.ts';

const line = (content, name, algorithm = 'sha512') => `${hashOf(content, algorithm)}  ${name}\n`;
const FILES = { 'd/a.img': 'a', 'd/x/b.img': 'b', 'd/y/b.img': 'c' };
const SUMS = line('a', 'a.img') + line('b', 'x/b.img') + line('c', 'y/b.img', 'md5');
const ALL_VERIFIED = ['a.img verified', 'x/b.img verified', 'y/b.img verified'];

async function outcomeOf(ann, body) {
  const group = await ann.downloadGroup(body);
  const { items } = await ann.call('list', { query: { group: group.id } });
  const files = items.map(({ folder, name, verified, error }) => {
    const path = `${folder}/${name}`.split('/').slice(1).join('/');
    return `${path} ${error?.code ?? (verified ? 'verified' : 'unverified')}`;
  });
  return [group.status, ...files.sort(), ...group.leftOut.map(({ path, reason }) => `${path}: ${reason}`)];
}

test('a checksum list verifies each file of a group, or the group fails', async () => {
  const { ann } = await startInProcess();
  const others = { 'r/p1': '1', 'r/p2': '2', 'r/list': line('1', 'p1') + line('2', 'p2'), 'r/list.asc': 'signature' };
  const site = await startIndex({ ...FILES, ...others, sums: SUMS, empty: '', words: 'no checksum' });
  const unnamed = (path) => `${path}: The checksum list does not include this file.`;
  const cases = [
    [{ checksum: SUMS }, ['done', ...ALL_VERIFIED]],
    [{ checksum: `sha512:${site.url}/sums` }, ['done', ...ALL_VERIFIED]],
    [{ checksum: SUMS.replaceAll('  ', ' *d/') }, ['done', ...ALL_VERIFIED]],
    [{ checksum: SUMS.replaceAll('  ', '  ./dist/') }, ['done', ...ALL_VERIFIED]],
    [{ checksum: line('a', 'C:\\out\\A.IMG'), include: ['a.img'] }, ['done', 'a.img verified']],
    [{ checksum: line('other', 'a.img'), include: ['a.img'] }, ['failed', 'a.img checksum_mismatch']],
    [{ checksum: hashOf('b'), only: ['x/b.img'] }, ['done', 'x/b.img verified']],
    [{ checksum: line('a', 'a.img'), exclude: ['y/'] }, ['failed', 'a.img verified', unnamed('x/b.img')]],
    [{ checksum: line('a', 'z.img'), include: ['a.img'] }, ['failed', unnamed('a.img')]],
    [{ checksum: `${site.url}/empty`, include: ['a.img'] }, ['failed', unnamed('a.img')]],
    [
      { checksum: line('b', 'p/b.img') + line('c', 'q/b.img'), include: ['x/'] },
      ['failed', 'x/b.img: The checksum list has conflicting checksums for this file name.'],
    ],
    [{ checksum: `${site.url}/missing` }, ['failed', expect.stringMatching(/list could not be read.*404/)]],
    [{ checksum: `${site.url}/words` }, ['failed', expect.stringContaining('No checksum was found')]],
    [{ url: `${site.url}/r/p[1-2]`, checksum: `${site.url}/r/list` }, ['done', 'p1 verified', 'p2 verified']],
    [
      { url: `${site.url}/r/`, checksum: `${site.url}/r/list` },
      ['done', 'list unverified', 'list.asc unverified', 'p1 verified', 'p2 verified'],
    ],
  ];
  for (const [index, [body, expected]] of cases.entries())
    expect(await outcomeOf(ann, { url: `${site.url}/d/`, folder: `${index}`, ...body }), `${index}`).toEqual(expected);

  const bare = ann.call('addGroup', { body: { url: `${site.url}/d/`, checksum: hashOf('a') } });
  await expect(bare).rejects.toThrow('can verify only one file');
});

test("a group inherits a failed transfer's checksum, and the link to the checksum list stays secret", async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex(
    { ...FILES, sums: SUMS },
    (visit, path) => path === 'sums' && !visit.headers.authorization && !visit.reply(401),
  );
  const link = `http://me:hunter2@${site.host}/sums`;
  for (const [index, checksum] of [SUMS, link].entries()) {
    const { id } = await ann.download(`${site.url}/d/`, { checksum, offerChoice: true });
    expect(await ann.call('previewGroup', { body: { transfer: id } })).toMatchObject({ hasChecksum: true });
    expect(await outcomeOf(ann, { transfer: id, folder: `${index}` })).toEqual(['done', ...ALL_VERIFIED]);
  }

  const failed = await ann.downloadGroup({ url: `${site.url}/d/`, checksum: `${link}2?sig=hunter2` });
  const stored = await server.withDatabase(({ read }) => read.selectFrom('listings').selectAll().execute());
  expect(stored).toHaveLength(1);
  expect(JSON.stringify([failed, stored])).not.toContain('hunter2');
});

test('sha256sum output for names with quotes and backslashes verifies groups and single files', async () => {
  const { ann } = await startInProcess();
  const names = ['say "hi".txt', '"quoted"', 'back\\slash.txt', 'a\\n.txt', 'two\nlines.txt'];
  const [files, folder] = [Object.fromEntries(names.map((name) => [name, name])), tempFolder()];
  writeTree(folder, files);
  const sums = execFileSync('sha256sum', names, { cwd: folder, encoding: 'utf8' });
  const site = await startIndex({ ...files, SHA256SUMS: sums });
  const verified = names.map(() => expect.stringMatching(/ verified$/));
  for (const [index, checksum] of [undefined, sums].entries()) {
    const body = { url: site.url, folder: `${index}`, exclude: ['SHA256SUMS'], checksum };
    expect(await outcomeOf(ann, body)).toEqual(['done', ...verified]);
  }
  for (const name of names) {
    const transfer = await ann.download(`${site.url}/${encodeURIComponent(name)}`, { checksum: sums });
    expect(transfer, name).toMatchObject({ error: null, verified: true });
  }
});
