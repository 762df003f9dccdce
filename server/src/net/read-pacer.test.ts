import { afterEach, expect, test, vi } from 'vitest';
import { ReadPacer } from './read-pacer.ts';

afterEach(() => vi.useRealTimers());

test('with many active replies, a slow socket pauses between reads until a pause may have slowed the sender', () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  const read = vi.fn();
  const sockets = Array.from({ length: 1000 }, () => ({ push: () => true, _read: read }));
  const pacers = sockets.map((socket) => new ReadPacer(socket, 60_000));
  for (const pacer of pacers) pacer.begin();

  /** Returns whether the socket continues reading immediately. */
  function arrive(afterMs, bytes) {
    vi.advanceTimersByTime(afterMs);
    read.mockClear();
    sockets[0].push(Buffer.alloc(bytes));
    pacers[0].note(bytes);
    sockets[0]._read();
    return read.mock.calls.length > 0;
  }

  expect([arrive(1000, 4096), arrive(1000, 4096), arrive(1500, 6000)]).toEqual([true, false, false]);
  vi.advanceTimersByTime(1500);
  expect(read).toHaveBeenCalledTimes(1);
  expect([arrive(0, 23_552), arrive(500, 1e6), arrive(600, 1e6), arrive(10, 1e6)]).toEqual([true, true, true, true]);
  for (const pacer of pacers) pacer.end();
});
