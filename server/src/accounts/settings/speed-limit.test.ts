import { expect, test } from 'vitest';
import { limitAt, SpeedLimit } from './speed-limit.ts';

const settings = {
  bytesPerSecond: 1000,
  timeZone: 'Europe/Berlin',
  speedPeriods: [
    { from: '23:00', to: '06:00', bytesPerSecond: null },
    { from: '09:00', to: '17:30', bytesPerSecond: 50 },
  ],
};

test.for([
  ['2027-01-15T21:59Z', 1000],
  ['2027-01-15T23:10Z', null],
  ['2027-01-15T05:00Z', 1000],
  ['2027-01-15T16:29Z', 50],
  ['2027-07-15T16:29Z', 1000],
])('the speed limit at %s is %s', ([time, limit]) => {
  expect(limitAt(settings, Date.parse(time))).toBe(limit);
});

test('the allowance grants bytes at the configured rate', async () => {
  let now = 1e6;
  const after = (ms, callback) => {
    now += ms;
    queueMicrotask(callback);
    return () => {};
  };
  const flat = { ...settings, bytesPerSecond: 100_000, speedPeriods: [] };
  const { allowance } = new SpeedLimit(
    () => flat,
    { now: () => now, after },
    () => 0,
  );
  for (let left = 1e6; left > 0; ) left -= await allowance.spend(left, new AbortController().signal);
  expect(now - 1e6).toBe(9900);
});

test('a download does not wait for the clock to catch up after the clock is set back', async () => {
  const waits = [];
  const clock = {
    time: 1e12,
    now: () => clock.time,
    after: (ms, wake) => waits.push(ms) && setImmediate(wake) && (() => {}),
  };
  const { allowance } = new SpeedLimit(
    () => ({ bytesPerSecond: 1000, speedPeriods: [] }),
    clock,
    () => 0,
  );
  for (const step of [0, 0, -1e9]) {
    clock.time += step;
    await allowance.spend(50);
  }
  expect(waits).toEqual([50]);
});
