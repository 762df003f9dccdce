// `npx pnpm test` covers every feature, but leaves out slow variants and most of each long table of cases.
// `npx pnpm test:full` runs everything.
import { test } from 'vitest';

/** Whether this run is the full matrix. */
export const FULL_MATRIX = process.env.TEST_MATRIX === 'full';

/** All cases in the full matrix. Otherwise `count` cases, evenly spaced and the same in every run. */
export function sample(cases, count = 1) {
  if (FULL_MATRIX || count >= cases.length) return cases;
  return Array.from({ length: count }, (_, index) => cases[Math.floor(((index + 0.5) * cases.length) / count)]);
}

/** All cases in the full matrix, and none otherwise. Spread it into a table after the cases that always run. */
export function fullOnly(cases) {
  return FULL_MATRIX ? cases : [];
}

/** Declares a test that runs only in the full matrix. Use it for a slow variant of a behaviour that a quick test covers. */
export const fullMatrixTest = FULL_MATRIX ? test : () => {};
