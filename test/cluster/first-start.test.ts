import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { InProcess } from '../support/towline.ts';

const renamedTo = vi.hoisted(() => []);

// Simulates a network share such as SMB, which has no hard links and slow renames.
vi.mock('../../server/src/storage/disk/bulk-calls.ts', async (original) => ({
  ...(await original()),
  link: () => Promise.reject(Object.assign(new Error('no hard links'), { code: 'ENOTSUP' })),
}));
vi.mock('node:fs/promises', async (original) => {
  const files = await original();
  const rename = async (from, to) => {
    renamedTo.push(to);
    await sleep(200);
    return files.rename(from, to);
  };
  return { ...files, rename };
});

test('nodes that first start together on a disk without hard links create only one secret key', async () => {
  const pattern = new InProcess();
  await pattern.prepare();
  await Promise.all([1, 2, 3, 4].map(() => pattern.sibling().start()));
  expect(renamedTo.filter((path) => path.endsWith('secret.key'))).toHaveLength(1);
});
