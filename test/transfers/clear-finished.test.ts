import { expect, test } from 'vitest';
import { LATER, withTeam } from '../support/team.ts';

async function namesShownTo(user) {
  const { items, groups } = await user.call('overview');
  return [...items, ...groups].map(({ name }) => name).sort();
}

test("clearing finished transfers changes only the member's own overview, even after a change of role", async () => {
  const { ann, bob, cat, site, deliver, setRole } = await withTeam({ bob: 'operator', cat: 'viewer' });
  await deliver(ann, 'done');
  await deliver(ann, 'failed', { checksum: '0'.repeat(64) });
  const group = await bob.downloadGroup({ url: `${site.url}/part[1-2]`, destination: 'bank' });
  await bob.download(`${site.url}/own`);
  const all = await namesShownTo(ann);
  expect(all).toEqual(['done', 'failed', group.name]);

  for (const user of [bob, cat]) await user.call('clearFinished');
  await setRole('bob', 'manager');
  expect([await namesShownTo(ann), await namesShownTo(bob), await namesShownTo(cat)]).toEqual([
    all,
    ['failed'],
    ['failed'],
  ]);
  await deliver(ann, 'later');
  expect([await namesShownTo(cat), await cat.count()]).toEqual([['failed', 'later'], 5]);
});

test.each([null, 'bank'])(
  'a cancelled group with a failed file is not cleared (destination %s)',
  async (destination) => {
    const { ann, site } = await withTeam();
    const transfers = [
      { url: `${site.url}/bad`, checksum: '0'.repeat(64) },
      { url: `${site.url}/later`, ...LATER },
    ];
    const { group: id } = await ann.call('queueBatch', {
      body: { transfers: transfers.map((request) => ({ ...request, destination })) },
    });
    await ann.groupWhen(id, ({ files }) => files.failed === 1);
    await ann.call('cancelGroup', { id });
    await ann.call('clearFinished');
    expect((await ann.call('overview')).groups).toMatchObject([{ id, status: 'cancelled' }]);
  },
);
