// Helpers for all random histories. HISTORIES=50 plays 50 histories, and HISTORY=17 plays only history 17.
import fc from 'fast-check';
import { vi } from 'vitest';
import { FULL_MATRIX } from '../../support/matrix.ts';

export const HOUR = 3_600_000;
export const DAY = 24 * HOUR;

/** The full matrix plays `count` histories, and the quick run only the first. */
export function seeds(count) {
  const { HISTORY, HISTORIES = FULL_MATRIX ? count : 1 } = process.env;
  return HISTORY ? HISTORY.split(',').map(Number) : Array.from({ length: Number(HISTORIES) }, (_, index) => index + 1);
}

export const action = (weight, kind, ...values) => ({ weight, arbitrary: fc.tuple(fc.constant(kind), ...values) });
export const sample = (arbitrary, seed) => fc.sample(fc.noBias(arbitrary), { seed, numRuns: 1 })[0];
export const listOf = (arbitrary, length) => fc.array(arbitrary, { minLength: length, maxLength: length });
export const pick = (items, index) => items[index % items.length];

/** Repeats a check until it passes. Each failure moves the clock one second, which skips the pauses of loops. */
export function eventually(clock, check) {
  const attempt = async () => check();
  return vi.waitFor(
    () =>
      attempt().catch((error) => {
        clock.skip(1000);
        throw error;
      }),
    { timeout: 20_000, interval: 15 },
  );
}

/** Plays a history, and adds the steps so far to any failure. */
export async function withSteps(play) {
  const steps = [];
  try {
    await play((...words) => steps.push(words.join(' ')));
  } catch (error) {
    throw Object.assign(error, { message: `${error.message}\nSteps:\n  ${steps.join('\n  ')}` });
  }
}
