import { expect, test } from 'vitest';
import { Pace } from './pace.ts';

function createPace() {
  const clock = { time: 0, now: () => clock.time, hasSpeedLimit: false };
  return { clock, pace: new Pace(clock, () => clock.hasSpeedLimit) };
}

const file = (ms, rest) => ({ ms, concurrency: 1, isMultiplexed: false, wasKnownSmall: false, ...rest });
const [HTTP2, LISTED] = [{ isMultiplexed: true }, { isMultiplexed: true, wasKnownSmall: true }];

test.for([
  ['nothing', [], 1],
  ['a quick file', [file(2)], 64],
  ['a file of 50 ms', [file(50)], 5],
  ['a slow file', [file(900)], 1],
  ['three files of unknown size over HTTP/2', Array(3).fill(file(900, HTTP2)), 3],
  ['a listed file over HTTP/2', [file(900, LISTED)], 32],
  ['32 files that have filled a slow line', [file(900, LISTED), file(16_000, { ...LISTED, concurrency: 32 })], 4],
])('the size of a set after %s', ([_title, downloads, size]) => {
  const { pace } = createPace();
  for (const download of downloads) pace.recordSmallFile('a', download);
  expect(pace.setSizeFor('a', false)).toBe(size);
});

test('each burst of refusals lowers the concurrency once, until it is forgotten', () => {
  const { clock, pace } = createPace();
  const concurrencyAfter = (refusedAt) => {
    for (const concurrency of refusedAt) pace.recordOverload('ann', 'a', concurrency, { status: 429, retryAfterMs: 0 });
    pace.recordSmallFile('a', file(5, LISTED));
    return pace.concurrencyFor('a');
  };
  expect([[], [32, 32, 32], [8, 32], [2], [1]].map(concurrencyAfter)).toEqual([32, 8, 2, 1, 1]);
  clock.time += 11 * 60_000;
  expect(concurrencyAfter([])).toBe(32);
  clock.hasSpeedLimit = true;
  expect(concurrencyAfter([])).toBe(1);
});

test.for([
  [429, 0, 1000],
  [429, 7000, 7000],
  [429, 3_600_000, 60_000],
  [503, 0, 250],
  [503, 60_000, 5000],
])('a %i that asks for %i ms pauses its user at the site for %i ms', ([status, retryAfterMs, pauseMs]) => {
  const { clock, pace } = createPace();
  pace.recordOverload('ann', 'a', 1, { status, retryAfterMs });
  expect([pace.pauseEnds(), pace.isPaused('ann', 'a'), pace.isPaused('bob', 'a')]).toEqual([[pauseMs], true, false]);
  clock.time = pauseMs;
  expect([pace.pauseEnds(), pace.isPaused('ann', 'a')]).toEqual([[], false]);
});

test('a later, shorter pause does not end a longer pause', () => {
  const { pace } = createPace();
  pace.recordOverload('ann', 'a', 32, { status: 429, retryAfterMs: 60_000 });
  pace.recordOverload('ann', 'a', 32, { status: 503, retryAfterMs: 0 });
  expect(pace.pauseEnds()).toEqual([60_000]);
});
