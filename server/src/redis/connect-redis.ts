import type { Clock } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { PrivateRedis } from './private-redis.ts';
import { RedisLink } from './redis-link.ts';

export interface Redis {
  link: RedisLink;
  /** Why immediate downloads are off at startup, and how to enable them. Null if they are on. */
  unavailableReason: string | null;
  close(): Promise<void>;
}

function explainUnavailability(url: string | undefined, privateRedis: PrivateRedis | null, link: RedisLink): string {
  if (url === 'off') return 'TOWLINE_REDIS_URL is off. Unset it, or set it to a Redis URL';
  if (url)
    return `Redis at ${new URL(url).host} is not responding (${link.unavailableReason}). Start Redis, and Towline will connect automatically`;
  if (privateRedis)
    return `redis-server did not start (${link.unavailableReason}). Fix the problem, or set TOWLINE_REDIS_URL`;
  return 'Redis was not found. Install it (apt install redis-server) and restart Towline, or set TOWLINE_REDIS_URL';
}

export async function connectRedis(url: string | undefined, clock: Clock, log: Log): Promise<Redis> {
  const privateRedis = url === undefined ? await PrivateRedis.start() : null;
  const link = new RedisLink(url === 'off' ? null : (url ?? privateRedis?.socketPath ?? null), clock, log);
  await link.start();
  return {
    link,
    unavailableReason: link.available ? null : explainUnavailability(url, privateRedis, link),
    async close(): Promise<void> {
      await link.close();
      await privateRedis?.stop();
    },
  };
}
