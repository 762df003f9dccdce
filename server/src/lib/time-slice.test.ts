import { expect, test } from 'vitest';
import { mapInSlices } from './time-slice.ts';

test('mapInSlices yields to the event loop, so a timer fires before the work ends', async () => {
  let hasFired = false;
  setTimeout(() => {
    hasFired = true;
  }, 20);
  function* untilFired() {
    for (let step = 0; !hasFired && step < 1e7; step += 1) yield step;
  }
  await mapInSlices(untilFired(), (step) => step);
  expect(hasFired).toBe(true);
});
