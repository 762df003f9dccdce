import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderSize } from '../../server/src/storage/disk/folders.ts';
import { writeTree } from '../support/indexes.ts';
import { tempFolder } from '../support/scope.ts';
import { startInProcess } from '../support/towline.ts';

test('folders are measured with their subfolders, and sorted by that size; links that leave the home are not followed', async () => {
  const { ann } = await startInProcess();
  const outside = tempFolder();
  writeTree(outside, { secret: 'x'.repeat(1000) });
  writeTree(ann.home, { 'a/1': 'x', 'b/1': 'xx', 'b/deep/2': 'xxx', 'c/1': 'xxxx', file: 'x'.repeat(9) });
  for (const path of ['a/link', 'link']) symlinkSync(outside, join(ann.home, path));
  const { items } = await ann.call('folderSizes', { body: { paths: ['a', 'b', 'deleted', 'link', 'file'] } });
  expect(items).toEqual([
    { path: 'a', bytes: 1, isPartial: false },
    { path: 'b', bytes: 5, isPartial: false },
  ]);
  const largestFirst = await ann.call('listFolder', { query: { sort: 'size', descending: 'true' } });
  expect(largestFirst.items.map(({ name }) => name)).toEqual(['b', 'c', 'a', 'file']);
  expect(await folderSize(ann.home, AbortSignal.abort())).toBe(0);
});
