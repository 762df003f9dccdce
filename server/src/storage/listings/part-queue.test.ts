import { expect, test } from 'vitest';
import { TransferError } from '../../model/transfer-error.ts';
import { PartQueue } from './part-queue.ts';

const clock = {
  now: () => 0,
  after(_ms, callback) {
    setImmediate(callback);
    return () => {};
  },
};

test.for([
  [500, 5],
  [429, 2],
])(
  'after a folder that always answers %i, a folder that answers 429 is requested %i times',
  async ([status, times]) => {
    const queue = new PartQueue(() => 1, clock, new AbortController().signal);
    const requested = [];
    for (const [path, httpStatus] of [
      ['first/', status],
      ['second/', 429],
    ]) {
      const error = new TransferError('transient', 'http_error', 'Refused.', { httpStatus });
      queue.push({ path, open: () => requested.push(path) && Promise.reject(error) });
      await expect(queue.open(queue.shift())).rejects.toBe(error);
    }
    expect(requested.filter((path) => path === 'second/')).toHaveLength(times);
  },
);
