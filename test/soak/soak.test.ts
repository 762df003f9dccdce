import { expect, test } from 'vitest';
import { faultKindsFor } from './faults.ts';
import { soak } from './soak.ts';

test.for(['postgres', 'sqlite'])(
  'a short soak on %s loses, duplicates and corrupts no files, and leaves nothing behind',
  {
    timeout: 400_000,
  },
  async (database) => {
    const { findings, counts } = await soak({ database, seed: 1, transfers: 120, faults: 10 });
    expect(Object.entries(findings).filter(([, cases]) => cases.length > 0)).toEqual([]);
    expect(Math.min(counts.doneInSets, counts.requests['HTTP/2'])).toBeGreaterThan(0);
    expect(Object.keys(counts.faults).sort()).toEqual(faultKindsFor(database).sort());
  },
);
