import { inBatches } from '@towline/shared';
import fc from 'fast-check';
import { KiB, MiB } from '../support/bytes.ts';

export const LARGEST = 12 * MiB;
export const SITES = 3;
export const NODES = 3;
const GROUP_SIZE = 12;

const weighted = (entries) => fc.oneof(...entries.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const oneOf = (weights) => weighted(Object.entries(weights).map(([name, weight]) => [weight, fc.constant(name)]));
const between = (min, max) => fc.integer({ min, max });

const transfer = fc.record({
  mode: oneOf({ background: 7, grouped: 3, immediate: 4, folder: 2, sftp: 2, upload: 1, cancelled: 1 }),
  size: weighted([
    [1, fc.constant(0)],
    [60, between(1, 64 * KiB)],
    [30, between(64 * KiB, MiB)],
    [9, between(MiB, LARGEST)],
  ]),
  serving: oneOf({ plainly: 7, chunked: 1, unresumably: 1 }),
  site: between(0, SITES - 1),
  /** How long the site takes to serve the file, as a percentage of the maximum for its size. */
  slowness: between(10, 100),
  hasChecksum: fc.boolean(),
});

const fault = fc.record({ node: between(0, NODES - 1), length: between(0, 100), pauseMs: between(300, 2500) });

/**
 * Returns the same transfers and faults for the same seed. Every kind of fault occurs once before any repeats, so a
 * short run includes all kinds.
 */
export function planFor({ seed, transfers, faults }, kinds) {
  const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed, numRuns, unbiased: true });
  const order = sample(fc.shuffledSubarray(kinds, { minLength: kinds.length }), faults).flat();
  const all = sample(transfer, transfers).map((one, number) => ({ ...one, number, name: `file-${number}.bin` }));
  // The first file of each group submits the whole group.
  for (const files of inBatches(
    all.filter(({ mode }) => mode === 'grouped'),
    GROUP_SIZE,
  ))
    files[0].group = files.map(({ name }) => name);
  return {
    transfers: all,
    faults: sample(fault, faults).map((one, index) => ({ ...one, kind: order[index] })),
  };
}
