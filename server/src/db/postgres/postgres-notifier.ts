import { EventEmitter } from 'node:events';
import pg from 'pg';
import type { z } from 'zod';
import { SECOND, systemClock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { Loop } from '../../lib/loop.ts';
import type { Notifier } from '../notifier.ts';
import { CLOCK, clientOptions, destroyClient } from './client.ts';
import { buildNotifySql, type NotificationAddress, notificationSchema } from './notifications.ts';
import { ACQUIRE_PRESENCE_LOCK } from './presence.ts';

const PROBE_EVERY_MS = { connected: SECOND, disconnected: SECOND / 5 };
const QUERY_TIMEOUT_MS = 4 * SECOND;
/** Smaller changes of the clock offset are ignored, so that network latency does not make the time jitter. */
const CLOCK_TOLERANCE_MS = 250;
/** PostgreSQL keeps notifications until every listener has read them, so it must disconnect a frozen listener. */
const DROP_IF_FROZEN = "set tcp_user_timeout = '30s'";

/** LISTEN and NOTIFY on a dedicated database connection, which is reopened whenever it is lost. */
export class PostgresNotifier implements Notifier {
  readonly nodeId: string;
  /** How far the database's clock is ahead of this machine's. */
  clockOffsetMs = 0;
  readonly #url: string;
  readonly #address: NotificationAddress;
  readonly #log: Log;
  readonly #topics = new EventEmitter();
  readonly #gapListeners: (() => void)[] = [];
  readonly #probeLoop: Loop;
  #client: pg.Client | null = null;
  #lastQuery: Promise<unknown> = Promise.resolve();

  constructor(url: string, address: NotificationAddress, log: Log) {
    this.#url = url;
    this.#address = address;
    this.nodeId = address.nodeId;
    this.#log = log;
    const round = (): Promise<number> => this.#probe();
    this.#probeLoop = new Loop({ name: 'database', everyMs: PROBE_EVERY_MS.connected, clock: systemClock, log, round });
  }

  get isConnected(): boolean {
    return this.#client !== null;
  }

  /** Resolves after the first connection attempt, whether or not it succeeded. */
  async start(): Promise<void> {
    await this.#probe();
    this.#probeLoop.start();
  }

  async stop(): Promise<void> {
    await this.#probeLoop.stop();
    const client = this.#client;
    this.#client = null;
    if (client) destroyClient(client);
  }

  async notify(topic: string, items: readonly unknown[]): Promise<void> {
    if (items.length > 0) await this.#query(buildNotifySql(this.#address, topic, items));
  }

  on<Item>(topic: string, schema: z.ZodType<Item>, listener: (items: Item[], nodeId: string) => void): void {
    this.#topics.on(topic, (items: unknown[], nodeId: string) =>
      listener(
        items.flatMap((item) => schema.safeParse(item).data ?? []),
        nodeId,
      ),
    );
  }

  onGap(listener: () => void): void {
    this.#gapListeners.push(listener);
  }

  /** Runs queries one at a time. Resolves to null if the connection is lost. */
  #query(text: string): Promise<pg.QueryResult | null> {
    const result = this.#lastQuery.then(() => {
      const client = this.#client;
      return client?.query(text).catch((error: Error) => this.#onConnectionLost(client, error)) ?? null;
    });
    this.#lastQuery = result;
    return result;
  }

  async #probe(): Promise<number> {
    if (!this.#client) await this.#connect();
    const sentAt = Date.now();
    const answer = await this.#query(`select ${CLOCK} as now`);
    if (!answer) return PROBE_EVERY_MS.disconnected;
    const uncertainty = (Date.now() - sentAt) / 2;
    const offset = Math.round(answer.rows[0].now - sentAt - uncertainty);
    if (Math.abs(offset - this.clockOffsetMs) > CLOCK_TOLERANCE_MS + uncertainty) this.clockOffsetMs = offset;
    return PROBE_EVERY_MS.connected;
  }

  async #connect(): Promise<void> {
    const client = new pg.Client(clientOptions(this.#url, QUERY_TIMEOUT_MS));
    client.on('error', (error) => this.#onConnectionLost(client, error));
    client.on('notification', ({ payload = '' }) => {
      const notification = notificationSchema.safeParse(JSON.parse(payload)).data;
      if (notification) this.#topics.emit(notification.topic, notification.items, notification.from);
    });
    try {
      await client.connect();
      await client.query(
        `${DROP_IF_FROZEN}; ${ACQUIRE_PRESENCE_LOCK}; listen ${pg.escapeIdentifier(this.#address.channelName)}`,
      );
    } catch {
      return destroyClient(client);
    }
    this.#client = client;
    this.#log.info({ event: 'database.up', node: this.nodeId }, 'the database is responding');
    for (const listener of this.#gapListeners) listener();
  }

  #onConnectionLost(client: pg.Client, error: Error): null {
    if (this.#client !== client) return null;
    this.#client = null;
    destroyClient(client);
    this.#log.warn({ event: 'database.down', reason: error.message }, 'the database is not responding');
    this.#probeLoop.wake();
    return null;
  }
}
