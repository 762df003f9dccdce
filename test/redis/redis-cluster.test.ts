import { expect, test } from 'vitest';
import { fullMatrixTest } from '../support/matrix.ts';
import { startRedisCluster } from '../support/redis.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

async function expectLeasesToWork({ ann, server }, holder) {
  const site = await startSite(() => {});
  const ids = [];
  for (const name of ['a', 'b', 'c']) ids.push(await ann.startNow(`${site.url}/${name}`));
  const { items } = await ann.call('progress', { query: { ids: ids.join() } });
  expect(items.map(({ mode }) => mode)).toEqual(['immediate', 'immediate', 'immediate']);
  await holder.ageHeartbeats(11_000);
  for (const id of ids) expect((await ann.ended(id)).cancelReason).toBe('lease_expired');
  return server.events.filter(({ event }) => event === 'redis.down');
}

test('a single-node Redis Cluster holds the leases of several downloads', async () => {
  const [node] = await startRedisCluster(1);
  expect(await expectLeasesToWork(await startInProcess({ TOWLINE_REDIS_URL: node.url }), node)).toEqual([]);
});

fullMatrixTest('any Redis Cluster node redirects to the node that holds the keys, even after a failover', async () => {
  const [first, second] = await startRedisCluster(2);
  const world = await startInProcess({ TOWLINE_REDIS_URL: second.url });
  expect(await expectLeasesToWork(world, first)).toEqual([]);

  const isOn = async () => (await world.ann.call('capabilities')).immediate;
  await first.stop();
  await until('the loss to be noticed', async () => !(await isOn()));
  await second.client.cluster('FAILOVER', 'TAKEOVER');
  await until('immediate mode', isOn);
  await expectLeasesToWork(world, second);
});
