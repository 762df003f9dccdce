import { Redis } from 'ioredis';
import { freePort, launch, requireProgram, untilListening } from './processes.ts';
import { onEnd, tempFolder, until } from './scope.ts';

export async function startRedis(port?: number, options: string[] = []) {
  port ??= await freePort();
  const program = requireProgram('redis-server', 'valkey-server');
  const running = launch(program, ['--port', String(port), '--bind', '127.0.0.1', '--save', '', ...options], {
    cwd: tempFolder(),
  });
  await untilListening(port, running);
  const client = new Redis(port, '127.0.0.1', { lazyConnect: true, retryStrategy: null }).on('error', () => {});
  onEnd(() => client.disconnect());

  /** Makes the heartbeats `ms` older. Leases run on Redis's clock, so moving the test's clock does not age them. */
  async function ageHeartbeats(ms) {
    for (const key of await client.keys('towline:heartbeat:*'))
      await client.pexpire(key, (await client.pttl(key)) - ms);
  }

  async function nextHeartbeat() {
    const latest = async () =>
      Math.max(
        ...(await Promise.all((await client.keys('towline:heartbeat:*')).map((key) => client.pexpiretime(key)))),
      );
    const before = await latest();
    await until('a heartbeat', async () => (await latest()) > before);
  }
  return {
    nextHeartbeat,
    port,
    url: `redis://127.0.0.1:${port}`,
    client,
    ageHeartbeats,
    stop: running.stop,
    child: running.child,
  };
}

/** Starts a cluster whose first node has all slots. The other nodes are its replicas. */
export async function startRedisCluster(size) {
  const nodes = [];
  for (let index = 0; index < size; index += 1) {
    const bus = await freePort();
    const options = `--cluster-enabled yes --cluster-port ${bus} --repl-diskless-sync-delay 0`;
    const node = await startRedis(undefined, options.split(' '));
    nodes.push({ ...node, bus, id: await node.client.cluster('MYID') });
  }
  const [first, ...others] = nodes;
  await first.client.call('cluster', 'addslotsrange', 0, 16_383);
  for (const { client } of others) {
    await client.call('cluster', 'meet', '127.0.0.1', first.port, first.bus);
    await until('the nodes to meet', () => client.cluster('REPLICATE', first.id).catch(() => false));
  }
  for (const { client } of nodes)
    await until('the cluster', async () => (await client.cluster('INFO')).includes('cluster_state:ok'));
  return nodes;
}
