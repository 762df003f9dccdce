import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis } from 'ioredis';
import { type Clock, SECOND } from '../lib/clock.ts';
import type { Log } from '../lib/log.ts';
import { Loop } from '../lib/loop.ts';

const PROBE_EVERY_MS = SECOND;
const TIMEOUT_MS = 2.5 * SECOND;

const CONNECTION_OPTIONS = {
  protocol: 2,
  autoResendUnfulfilledCommands: false,
  maxRetriesPerRequest: 0,
  commandTimeout: TIMEOUT_MS,
  connectTimeout: TIMEOUT_MS,
  // Replaces a socket that died without closing.
  socketTimeout: 2 * TIMEOUT_MS,
  disconnectTimeout: 100,
} as const;

type Client = Redis | Cluster;

/** The braces put all keys in one Redis Cluster slot, because a script cannot access several slots. */
export function redisKey(kind: string, id: string): string {
  return `towline:${kind}:{towline}${id}`;
}

function retryDelay(tries: number): number {
  return Math.min(tries * 50, SECOND);
}

/** A single-node cluster needs no routing, and its node does not know its own address. */
async function isInMultiNodeCluster(node: Redis): Promise<boolean> {
  const info = await node.cluster('INFO').catch(() => '');
  return Number(/cluster_known_nodes:(\d+)/.exec(info)?.[1]) > 1;
}

function clusterOf({ options: { host, port, username, password, tls } }: Redis): Cluster {
  return new Cluster([{ host, port }], {
    lazyConnect: true,
    enableOfflineQueue: false,
    clusterRetryStrategy: retryDelay,
    maxRedirections: 3,
    // A frozen node does not redirect clients to the node that replaced it.
    slotsRefreshInterval: 2 * SECOND,
    // Do not resolve host names here, because certificates are checked against the names.
    dnsLookup: (name, resolved) => resolved(null, name),
    redisOptions: { ...CONNECTION_OPTIONS, username, password, tls },
  });
}

/**
 * The connection to a Redis server that may be unavailable or not configured. Commands never wait for Redis to come
 * back.
 */
export class RedisLink {
  #redis: Client | null = null;
  readonly #log: Log;
  readonly #probeLoop: Loop;
  readonly #probeKey = redisKey('probe', randomUUID());
  #available = false;
  #unavailableReason = 'no response yet';

  /** `address` is the URL of a Redis or of any node of a cluster, or the path of a Unix socket. */
  constructor(address: string | null, clock: Clock, log: Log) {
    this.#log = log;
    this.#probeLoop = new Loop({ name: 'redis', everyMs: PROBE_EVERY_MS, clock, log, round: () => this.#probe() });
    if (address !== null)
      this.#setClient(
        new Redis(address, {
          ...CONNECTION_OPTIONS,
          lazyConnect: true,
          enableOfflineQueue: false,
          retryStrategy: retryDelay,
        }),
      );
  }

  get available(): boolean {
    return this.#available;
  }

  /** Why Redis is unavailable. */
  get unavailableReason(): string {
    return this.#unavailableReason;
  }

  /** Resolves after the first connection attempt, whether or not it succeeded. */
  async start(): Promise<void> {
    if (!this.#redis) return;
    await this.#redis.connect().catch(() => {});
    await this.#probe();
    this.#probeLoop.start();
  }

  /** Resolves to undefined if Redis is unavailable or rejects the command. */
  async tryCommand<T>(command: (redis: Client) => Promise<T>): Promise<T | undefined> {
    if (!this.#redis || !this.#available) return undefined;
    return command(this.#redis).catch((error: Error) => void this.#updateAvailability(error.message));
  }

  async close(): Promise<void> {
    await this.#probeLoop.stop();
    this.#available = false;
    this.#redis?.disconnect();
  }

  #setClient(redis: Client): Client {
    this.#redis = redis;
    redis.on('error', (error: Error & { code?: string }) => this.#updateAvailability(error.code ?? error.message));
    redis.on(
      'close',
      () =>
        this.#redis === redis &&
        this.#updateAvailability(this.#available ? 'the connection closed' : this.#unavailableReason),
    );
    redis.on('ready', () => this.#probeLoop.wake());
    return redis;
  }

  async #joinCluster(node: Redis): Promise<void> {
    const cluster = this.#setClient(clusterOf(node));
    node.disconnect();
    // While a cluster is down, connecting neither succeeds nor fails.
    await Promise.race([cluster.connect().catch(() => {}), sleep(TIMEOUT_MS, null, { ref: false })]);
  }

  /**
   * Probes with a scripted write, like a heartbeat, because a Redis that is full, read-only or restricted still answers
   * a ping.
   */
  async #probe(): Promise<void> {
    const node = this.#redis instanceof Redis && this.#redis.status === 'ready' && !this.#available && this.#redis;
    if (node && (await isInMultiNodeCluster(node))) await this.#joinCluster(node);
    if (this.#redis?.status !== 'ready') return;
    await this.#redis.eval(`return redis.call('set', KEYS[1], '', 'px', 5000)`, 1, this.#probeKey).then(
      () => this.#updateAvailability(null),
      (error: Error) => this.#updateAvailability(error.message),
    );
  }

  #updateAvailability(unavailableReason: string | null): void {
    this.#unavailableReason = unavailableReason ?? '';
    if (this.#available === (unavailableReason === null)) return;
    this.#available = unavailableReason === null;
    if (this.#available) this.#log.info({ event: 'redis.up' }, 'immediate downloads are available');
    else
      this.#log.warn(
        { event: 'redis.down', reason: unavailableReason },
        'immediate downloads are unavailable until Redis responds',
      );
  }
}
