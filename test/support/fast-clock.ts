import { onEnd } from './scope.ts';

/**
 * Makes a `SkippingClock` run up to eight times as fast until the test ends. The extra time comes in small steps from a
 * real timer, so on a busy machine the clock slows down together with the code under test.
 */
export function speedUp(clock) {
  const timer = setInterval(() => clock.skip(28), 4);
  onEnd(() => clearInterval(timer));
  return clock;
}
