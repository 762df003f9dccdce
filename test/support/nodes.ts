import { startRedis } from './redis.ts';
import { InProcess } from './towline.ts';

/**
 * Starts the nodes of one installation together, one for each set of settings in `each`. `anns` has the admin's account
 * for each node.
 */
export async function startNodes(each, { Kind = InProcess, ...shared } = {}) {
  const redis = await startRedis();
  const pattern = new Kind({ TOWLINE_REDIS_URL: redis.url, ...shared });
  const ann = await pattern.addUser('ann', { admin: true });
  const nodes = await Promise.all(each.map((settings) => pattern.sibling(settings).start()));
  return { nodes, redis, anns: nodes.map((node) => ann.at(node)) };
}

export const WEB = { TOWLINE_ROLE: 'web' };
export const WORKER = { TOWLINE_ROLE: 'worker' };

/** The number of rounds per lease of the loop that renews leases and takes over expired leases. */
export const ROUNDS_IN_A_LEASE = 3;
