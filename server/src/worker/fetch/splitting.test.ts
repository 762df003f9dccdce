import { expect, test } from 'vitest';
import { MiB } from '../../lib/bytes.ts';
import { nextSplitOffset, StreamTuner } from './splitting.ts';

/** Returns the number of streams that the tuner wants after each `[second, MiB per second]` sample. */
function wantedAfter(speeds, rest = {}) {
  const tuner = new StreamTuner(0);
  return speeds.map(([second, speed]) =>
    tuner.wanted({
      now: second * 1000,
      bytesPerSecond: speed * MiB,
      bytesLeft: 5000 * MiB,
      siteIsTheLimit: true,
      ...rest,
    }),
  );
}

test('the tuner keeps additional streams that increase the speed', () => {
  expect(
    wantedAfter([
      [0.1, 4],
      [0.3, 4],
      [5, 30],
      [60, 30],
    ]),
  ).toEqual([1, 8, 8, 8]);
});

test('the tuner returns to one stream if more streams are no faster, and tries again when the speed drops', () => {
  expect(
    wantedAfter([
      [0.3, 10],
      [5, 10],
      [60, 9],
      [70, 2],
    ]),
  ).toEqual([8, 1, 1, 8]);
});

test('the tuner opens no additional streams when Towline is the bottleneck or the download is nearly done', () => {
  expect(wantedAfter([[1, 4]], { siteIsTheLimit: false })).toEqual([1]);
  expect(wantedAfter([[1, 4]], { bytesLeft: 6 * MiB })).toEqual([1]);
});

test('the split point lets the slowest stream and the new stream finish together', () => {
  const workloads = [
    { from: 0, to: 40 * MiB, bytesPerSecond: 3 * MiB },
    { from: 100 * MiB, to: 120 * MiB, bytesPerSecond: MiB },
  ];
  expect(nextSplitOffset(workloads, 3 * MiB)).toBe(105 * MiB);
});

test('the split point stays near the front of a very large file, so that hashing keeps up', () => {
  expect(nextSplitOffset([{ from: 0, to: 40_000 * MiB, bytesPerSecond: 5 * MiB }], 5 * MiB)).toBe(100 * MiB);
});
