import { inBatches } from '@towline/shared';
import { expect, test } from 'vitest';
import { transferRow } from '../support/rows.ts';
import { startInProcess } from '../support/towline.ts';

// A page holds 200 transfers.
test.each([
  [0, 0],
  [200, 200],
  [150, 301],
])('bulk actions take each of %i done and %i cancelled transfers once', async (done, cancelled) => {
  const { server, ann } = await startInProcess();
  const bob = await server.addUser('bob');
  // The statuses are visited in another order than the order of the rows.
  const statuses = [...Array(cancelled).fill('cancelled'), 'failed', ...Array(done).fill('done')];
  const rows = [...statuses.map((status, number) => transferRow(ann, number, { status })), transferRow(bob, 1000)];
  await server.withDatabase(async (database) => {
    for (const batch of inBatches(rows, 250))
      await database.write((sql) => sql.insertInto('transfers').values(batch).execute());
  });

  expect(await ann.call('clearFinished')).toEqual({ count: done + cancelled });
  expect(await ann.call('clearFinished')).toEqual({ count: 0 });
  expect(await ann.call('clearHistory')).toEqual({ count: done + cancelled + 1 });
  expect([(await ann.call('list')).total, (await bob.call('list')).total]).toEqual([0, 1]);
});
