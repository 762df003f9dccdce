import { HOUR, MINUTE } from '../lib/clock.ts';

const ZONE_STEP = 15 * MINUTE;
const MAX_ZONE_OFFSET = 14 * HOUR;

/** Whether two dates could be the same minute in different time zones. An index shows its dates without a zone. */
export function isSameInSomeZone(first: number, second: number): boolean {
  const difference = Math.abs(Math.floor(first / MINUTE) - Math.floor(second / MINUTE)) * MINUTE;
  return difference <= MAX_ZONE_OFFSET && difference % ZONE_STEP === 0;
}
