import { setTimeout as sleep } from 'node:timers/promises';
import { startRedis } from '../support/redis.ts';

async function restart(world, node, signal, downMs) {
  await node.stop(signal);
  await sleep(downMs);
  await node.start();
  world.processes.push(node.process);
}

async function cut(line, downMs) {
  line.isDown = true;
  line.dropAll();
  await sleep(downMs);
  line.isDown = false;
}

async function restartPostgres({ postgres }, mode, downMs) {
  await postgres.stop(mode);
  await sleep(downMs);
  await postgres.start();
}

const ofNode = (strike) => ({ target: (node) => node, strike });
const of = (target, strike) => ({ target: () => target, strike });

/**
 * Each `strike` injects its fault and resolves when the fault is over. `upTo(ms)` scales `ms` by the fault's planned
 * length. The worker's lease is 4 s.
 */
const FAULTS = {
  'node killed': ofNode(({ world, node, upTo }) => restart(world, node, 'SIGKILL', upTo(2000))),
  'node restarted': ofNode(({ world, node }) => restart(world, node, 'SIGTERM', 0)),
  'node frozen': ofNode(async ({ node, upTo }) => {
    node.process.child.kill('SIGSTOP');
    await sleep(2000 + upTo(7000));
    node.process.child.kill('SIGCONT');
  }),
  'node cut from PostgreSQL': ofNode(({ node, upTo }) => cut(node.lines.postgres, upTo(7000))),
  'node cut from Redis': ofNode(({ node, upTo }) => cut(node.lines.redis, upTo(2000))),
  'PostgreSQL restarted': of('postgres', ({ world, upTo }) => restartPostgres(world, 'fast', upTo(1500))),
  'PostgreSQL crashed': of('postgres', ({ world }) => restartPostgres(world, 'immediate', 0)),
  'Redis restarted': of('redis', async ({ world, upTo }) => {
    await world.redis.stop();
    await sleep(upTo(1500));
    world.redis = await startRedis(world.redis.port);
  }),
  'sites cut': of('sites', ({ world, upTo }) => Promise.all(world.siteLines.map((line) => cut(line, upTo(300))))),
  'partner cut': of('partner', ({ world, upTo }) =>
    Promise.all(world.partnerLines.map((line) => cut(line, upTo(1000)))),
  ),
};

export function faultKindsFor(database) {
  return Object.keys(FAULTS).filter((kind) => database === 'postgres' || !kind.includes('PostgreSQL'));
}

/**
 * Injects the planned faults. Faults may overlap, except those with the same target. `onStrike` is called as each fault
 * starts, and `onDataset` a moment before a fault that is to hit a dataset.
 */
export async function injectFaults(world, faults, { onDataset, onStrike }) {
  const last = new Map();
  for (const { kind, node: index, length, pauseMs, dataset } of faults) {
    await sleep(pauseMs);
    const [{ target, strike }, node] = [FAULTS[kind], world.nodes[index % world.nodes.length]];
    await last.get(target(node));
    if (dataset) {
      onDataset(dataset);
      await sleep(50 + (pauseMs % 300));
    }
    onStrike(kind);
    const striking = strike({ world, node, upTo: (ms) => (ms * length) / 100 });
    last.set(
      target(node),
      striking.catch((error) => world.mishaps.push(`${kind}: ${error}`)),
    );
  }
  await Promise.all(last.values());
}
