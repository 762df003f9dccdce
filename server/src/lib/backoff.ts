import { DAY } from './clock.ts';

const JITTER = 0.2;
const MAX_RETRY_AFTER = DAY;

/**
 * Returns `delayMs` with up to 20% jitter, but at least `retryAfterMs`, which is limited to a day. `random` is in [0,
 * 1).
 */
export function backoff(delayMs: number, retryAfterMs: number, random: number): number {
  const jittered = delayMs * (1 + JITTER * (2 * random - 1));
  return Math.ceil(Math.max(jittered, Math.min(retryAfterMs, MAX_RETRY_AFTER)));
}
