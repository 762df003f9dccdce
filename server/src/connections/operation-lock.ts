import { orAborted } from '../lib/abort.ts';

/** Resolves to the function that releases the lock. */
export type AcquireLock = (isExclusive: boolean, signal: AbortSignal) => Promise<() => void>;

/** Creates a first-come, first-served lock for a session's operations. An exclusive operation runs alone. */
export function createOperationLock(): AcquireLock {
  let allReleased: Promise<void> = Promise.resolve();
  let exclusiveReleased = allReleased;
  return async (isExclusive, signal) => {
    const turn = isExclusive ? allReleased : exclusiveReleased;
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = resolve;
    });
    allReleased = allReleased.then(() => released);
    if (isExclusive) exclusiveReleased = allReleased;
    await orAborted(turn, signal).catch((error: unknown) => {
      release();
      throw error;
    });
    return release;
  };
}
