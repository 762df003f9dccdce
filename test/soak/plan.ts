import { inBatches } from '@towline/shared';
import fc from 'fast-check';
import { KiB, MiB } from '../support/bytes.ts';

export const LARGEST = 12 * MiB;
export const SITES = 3;
export const NODES = 3;
const GROUP_SIZE = 12;
/** Every third fault hits a dataset: a group of small, quick files, which Towline fetches in sets. */
const [FAULTS_PER_DATASET, DATASET_SIZE] = [3, 60];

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
  const planned = sample(fault, faults).map((one, index) => ({ ...one, kind: order[index] }));
  for (const [index, [one]] of inBatches(planned, FAULTS_PER_DATASET).entries()) {
    const files = Array.from({ length: DATASET_SIZE }, (_, position) => {
      const number = all.length + position;
      const size = (number * 7919) % (32 * KiB);
      return {
        mode: 'dataset',
        number,
        name: `file-${number}.bin`,
        size,
        serving: position % 7 ? 'plainly' : 'chunked',
      };
    });
    one.dataset = Object.assign(files[0], { group: files.map(({ name }) => name), turn: index });
    all.push(...files);
  }
  return { transfers: all, faults: planned };
}
