import { createHash } from 'node:crypto';
import type { SharedCounts } from '../model/leases.ts';
import { type RedisLink, redisKey } from './redis-link.ts';

const ADD_SCRIPT = `
  local count = redis.call('incrby', KEYS[1], ARGV[1])
  if count <= 0 then redis.call('del', KEYS[1])
  elseif redis.call('pttl', KEYS[1]) < 0 then redis.call('pexpire', KEYS[1], ARGV[2]) end
  return count`;

/** Counters in Redis. Keys are hashed, because users sometimes type a password into the name field. */
export function failureCounts(link: RedisLink): SharedCounts {
  return {
    async add(key, amount, windowMs) {
      const name = redisKey('failures', createHash('sha256').update(key).digest('hex'));
      return (
        ((await link.tryCommand((redis) => redis.eval(ADD_SCRIPT, 1, name, amount, windowMs))) as number | undefined) ??
        null
      );
    },
  };
}
