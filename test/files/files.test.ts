import { randomUUID } from 'node:crypto';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { filesBelow } from '../support/account.ts';
import { startInProcess } from '../support/towline.ts';

async function withFiles(...paths) {
  const { server, ann } = await startInProcess();
  for (const path of paths) ann.write(path, `<script>${path}</script>`);
  const content = (path, options) => ann.fetch(`/files/content?${new URLSearchParams({ path })}`, options);
  return { server, ann, content };
}

test('a folder listing is paged and sorted naturally, with folders first', async () => {
  const { ann } = await withFiles('ep10.mp3', 'ep9.mp3', 'zoo/a', 'Alpha.txt');
  expect((await ann.call('listFolder', { query: {} })).items.map(({ name }) => name)).toEqual([
    'zoo',
    'Alpha.txt',
    'ep9.mp3',
    'ep10.mp3',
  ]);
  expect(await ann.call('listFolder', { query: { offset: 2, limit: 1 } })).toMatchObject({
    total: 4,
    items: [{ name: 'ep9.mp3', kind: 'file', size: 24 }],
  });
});

test('creating a folder or renaming never overwrites, and the root folder cannot be deleted', async () => {
  const { ann } = await withFiles('a.txt', 'b.txt', 'full/c.txt');
  await ann.call('makeFolder', { body: { path: '', name: 'empty' } });
  for (const [path, name] of [
    ['a.txt', 'b.txt'],
    ['full', 'empty'],
    ['a.txt', 'empty'],
  ]) {
    await expect(ann.call('renameFile', { body: { path, name } })).rejects.toMatchObject({ code: 'name_taken' });
  }
  await expect(ann.call('makeFolder', { body: { path: '', name: 'a.txt' } })).rejects.toMatchObject({
    code: 'name_taken',
  });
  await expect(ann.call('renameFile', { body: { path: 'a.txt', name: 'what?' } })).rejects.toThrow(
    'not allowed on some disks',
  );
  await expect(ann.call('deleteFile', { query: { path: '/' } })).rejects.toMatchObject({ code: 'invalid_input' });

  await ann.call('renameFile', { body: { path: 'full', name: 'Größe #1' } });
  await ann.call('renameFile', { body: { path: 'a.txt', name: 'z.txt' } });
  await ann.call('deleteFile', { query: { path: 'b.txt' } });
  expect(ann.files()).toEqual(['Größe #1/c.txt', 'z.txt']);
});

test('a file is served as a sandboxed attachment, with range support', async () => {
  const { content } = await withFiles('.hidden/ü "100%".html');
  const response = await content('.hidden/ü "100%".html', { headers: { range: 'bytes=1-6' } });
  expect([response.status, await response.text()]).toEqual([206, 'script']);
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'content-disposition': expect.stringMatching(/^attachment; filename/),
    'content-security-policy': expect.stringContaining('sandbox'),
    'x-content-type-options': 'nosniff',
  });
  expect((await content('.hidden/ü "100%".html', { headers: { range: 'bytes=999-' } })).status).toBe(416);
});

test("no path or symlink gives access to another user's files or the server's files", async () => {
  const { server, ann, content } = await withFiles('mine.txt', '../bob/his.txt');
  symlinkSync(join(server.dataDir, 'files/bob'), join(ann.home, 'shortcut'));
  const statuses = await Promise.all(
    [
      '../bob/his.txt',
      '../../secret.key',
      'a\0b',
      'shortcut/his.txt',
      join(server.dataDir, 'secret.key'),
      'x'.repeat(300),
    ].map(async (path) => (await content(path)).status),
  );
  expect(statuses).toEqual([400, 400, 400, 404, 404, 404]);
  await expect(ann.call('deleteFile', { query: { path: 'shortcut/his.txt' } })).rejects.toMatchObject({
    code: 'not_found',
  });
  await expect(ann.call('listFolder', { query: { path: 'shortcut' } })).rejects.toMatchObject({ code: 'not_found' });
});

const listEntries = async (user, query = {}) =>
  (await user.call('listFolder', { query })).items.map(({ path, stamp }) => ({ path, stamp }));

test('a folder listing can be searched recursively, sorted, and opened at a given entry', async () => {
  const { ann } = await withFiles(
    'Café.txt',
    'deep/er/old cafe menu.txt',
    'b.txt',
    '.towline-mine',
    `.towline-${'a'.repeat(16)}.${randomUUID()}`,
  );
  const paths = async (query) => (await listEntries(ann, query)).map(({ path }) => path);
  expect(await paths({ search: 'CAFE .txt' })).toEqual(['Café.txt', 'deep/er/old cafe menu.txt']);
  expect(await paths({ sort: 'size', descending: true })).toEqual(['deep', '.towline-mine', 'Café.txt', 'b.txt']);
  expect(await ann.call('listFolder', { query: { at: 'Café.txt', limit: 2 } })).toMatchObject({ offset: 2, total: 4 });
});

test('a repeated move, rename or deletion is applied once, and does not touch a newer file with the same name', async () => {
  const { ann } = await withFiles('a.txt', 'b.txt', 'box/c.txt');
  const [box, a, b] = await listEntries(ann);
  for (const _time of [1, 2]) {
    expect(await ann.call('moveFiles', { body: { entries: [box, a], to: 'new/place' } })).toEqual({ refused: [] });
    await ann.call('renameFile', { body: { ...b, name: 'z.txt' } });
  }
  ann.write('a.txt', 'newer');
  const entries = [a, { path: 'z.txt', stamp: b.stamp }, b];
  expect((await ann.call('deleteFiles', { body: { entries } })).refused).toMatchObject([{ path: 'a.txt' }]);
  const intoItself = ann.call('moveFiles', { body: { entries: [{ path: 'new' }], to: 'new/inner' } });
  await expect(intoItself).rejects.toThrow('cannot be moved into itself');
  expect(ann.files()).toEqual(['a.txt', 'new/place/a.txt', 'new/place/box/c.txt']);
});

test('files cannot be moved into or out of a home through a symlink', async () => {
  const { server, ann } = await withFiles('mine.txt', '../bob/his.txt');
  symlinkSync(join(server.dataDir, 'files/bob'), join(ann.home, 'shortcut'));
  await expect(
    ann.call('moveFiles', { body: { entries: [{ path: 'mine.txt' }], to: 'shortcut/in' } }),
  ).rejects.toThrow();
  const { refused } = await ann.call('moveFiles', { body: { entries: [{ path: 'shortcut/his.txt' }], to: '' } });
  expect([refused.length, filesBelow(join(server.dataDir, 'files/bob'))]).toEqual([1, ['his.txt']]);
});
