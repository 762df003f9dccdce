import { VIEWER_LEASE_MS } from '@towline/shared';
import { afterMicrotasks, batchCalls } from '../lib/batch-calls.ts';
import type { Leases } from '../model/leases.ts';
import { type RedisLink, redisKey } from './redis-link.ts';

/**
 * A heartbeat's key outlives its lease, which distinguishes two cases: an old key means that the viewer left, and a
 * missing key means that Redis lost it. The key's age is measured by Redis's clock, which all nodes share.
 */
const KEY_TTL_MS = 6 * VIEWER_LEASE_MS;

const MAX_PER_COMMAND = 250;

const RENEW_SCRIPT = `for _, key in ipairs(KEYS) do redis.call('set', key, '', 'px', ARGV[1]) end`;
const READ_TTLS_SCRIPT = `local lives = {} for i, key in ipairs(KEYS) do lives[i] = redis.call('pttl', key) end return lives`;

function keyOf(transferId: string): string {
  return redisKey('heartbeat', transferId);
}

export class ViewerLeases implements Leases {
  readonly #link: RedisLink;
  readonly #isShared: () => boolean;

  /**
   * `isShared` returns whether all nodes use this same Redis. If they do not, a heartbeat could go to the wrong Redis.
   */
  constructor(link: RedisLink, isShared: () => boolean) {
    this.#isShared = isShared;
    this.#link = link;
  }

  get available(): boolean {
    return this.#link.available && this.#isShared();
  }

  /** Concurrent heartbeats share one command. */
  readonly renew = batchCalls<string[], boolean>(MAX_PER_COMMAND, async (take) => {
    await afterMicrotasks();
    const isRenewed = (await this.#run(RENEW_SCRIPT, take().flat(), KEY_TTL_MS)) !== undefined;
    return take().map(() => isRenewed);
  });

  async millisecondsLeft(transferIds: string[]): Promise<(number | null)[]> {
    const ttls = (await this.#run(READ_TTLS_SCRIPT, transferIds)) as number[] | undefined;
    return transferIds.map((_id, index) => {
      const ttl = ttls?.[index] ?? -1;
      return ttl < 0 ? null : VIEWER_LEASE_MS - (KEY_TTL_MS - ttl);
    });
  }

  /** Resolves to undefined if Redis is unavailable. */
  async #run(script: string, transferIds: string[], ...values: number[]): Promise<unknown> {
    if (!this.available) return undefined;
    return this.#link.tryCommand((redis) =>
      redis.eval(script, transferIds.length, ...transferIds.map(keyOf), ...values),
    );
  }
}
