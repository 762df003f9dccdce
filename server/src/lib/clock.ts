export { DAY, HOUR, MINUTE, SECOND } from '@towline/shared';

/**
 * If the clock goes back by less than this, Towline waits for it to catch up. After a larger jump, the recorded times
 * are corrected.
 */
export const CLOCK_SLACK_MS = 5 * 60_000;

export type CancelTimer = () => void;

export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** A loop gives its name when it has ended a round, so that a test's clock can start and count its rounds. */
  after(ms: number, callback: () => void, loop?: string): CancelTimer;
}

/**
 * Node fires a timer with a longer delay immediately. Callers that wait for a specific time check the time again when
 * they wake.
 */
const MAX_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  after(ms: number, callback: () => void): CancelTimer {
    const timer = setTimeout(callback, Math.min(ms, MAX_TIMER));
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

export function isoTime(ms: number): string;
export function isoTime(ms: number | null): string | null;
export function isoTime(ms: number | null): string | null {
  return ms === null ? null : new Date(ms).toISOString();
}
