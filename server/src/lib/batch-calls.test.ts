import { expect, test } from 'vitest';
import { afterMicrotasks, batchCalls } from './batch-calls.ts';

test('calls join a batch until it starts or is full, and each call gets its own result', async () => {
  const sets = [];
  let late = null;
  const double = batchCalls(3, async (take) => {
    await afterMicrotasks();
    sets.push([...take()]);
    if (take().includes(4)) late = double(9);
    return take().map((number) => number * 2);
  });
  expect([await Promise.all([1, 2, 3, 4, 5].map(double)), await late]).toEqual([[2, 4, 6, 8, 10], 18]);
  expect(sets).toEqual([[1, 2, 3], [4, 5], [9]]);
});

test('a batch that fails before it starts does not fail later calls', async () => {
  let isDown = true;
  const echo = batchCalls(3, async (take) => (isDown ? Promise.reject(new Error('down')) : take()));
  await expect(echo(1)).rejects.toThrow('down');
  isDown = false;
  expect(await echo(2)).toBe(2);
});
