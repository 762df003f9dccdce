import { expect, test } from 'vitest';
import { FAULTS } from './faults.ts';
import { soak } from './soak.ts';

test('a short soak test loses, duplicates and corrupts no files, and leaves nothing behind', {
  timeout: 400_000,
}, async () => {
  const { findings, counts } = await soak({ seed: 1, transfers: 120, faults: 10 });
  expect(Object.entries(findings).filter(([, cases]) => cases.length > 0)).toEqual([]);
  expect(Object.keys(counts.faults).sort()).toEqual(Object.keys(FAULTS).sort());
});
