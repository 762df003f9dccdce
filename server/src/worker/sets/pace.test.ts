import { expect, test } from 'vitest';
import { Pace } from './pace.ts';

function createPace() {
  const clock = { time: 0, now: () => clock.time };
  return { clock, pace: new Pace(clock) };
}

test.for([
  ['an unknown lane', () => {}, 1],
  ['quick files', (pace) => pace.recordSmallFile('a', 2, false), 64],
  ['files of 50 ms', (pace) => pace.recordSmallFile('a', 50, false), 5],
  ['slow files', (pace) => pace.recordSmallFile('a', 900, false), 1],
  ['slow files over HTTP/2', (pace) => pace.recordSmallFile('a', 900, true), 32],
  ['a large file', (pace) => [pace.recordSmallFile('a', 2, true), pace.recordUnsuitable('a')], 1],
])('the size of a set after %s', ([_title, observe, size]) => {
  const { pace } = createPace();
  observe(pace);
  expect(pace.setSizeFor('a', false)).toBe(size);
});

test('each burst of refusals lowers the concurrency once, until it is forgotten', () => {
  const { clock, pace } = createPace();
  const concurrencyAfter = (refusedAt) => {
    for (const concurrency of refusedAt) pace.recordOverload('a', concurrency, 0);
    pace.recordSmallFile('a', 5, true);
    return pace.concurrencyFor('a');
  };
  expect([[], [32, 32, 32], [8, 32], [2], [1]].map(concurrencyAfter)).toEqual([32, 8, 2, 1, 1]);
  clock.time += 11 * 60_000;
  expect(concurrencyAfter([])).toBe(32);
});

test('a lane pauses for as long as its site asks, up to a minute', () => {
  const { clock, pace } = createPace();
  pace.recordOverload('asks', 1, 5000);
  pace.recordOverload('asks for long', 1, 3_600_000);
  pace.recordOverload('burst', 32, 0);
  pace.recordOverload('single', 1, 0);
  expect(Object.fromEntries(pace.pauses())).toEqual({ asks: 5000, 'asks for long': 60_000, burst: 1000 });
  clock.time = 5000;
  expect([...pace.pauses().keys()]).toEqual(['asks for long']);
});
