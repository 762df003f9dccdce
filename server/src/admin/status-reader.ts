import type { Status } from '@towline/shared';
import { Gauge, Registry } from 'prom-client';
import { readClockMark } from '../db/clock-mark.ts';
import type { Database, Sql } from '../db/database.ts';
import { countByStatus, oldestWaiting } from '../db/queue-counts.ts';
import { type Clock, isoTime } from '../lib/clock.ts';
import { failureOfSchedule } from '../schedules/schedule-view.ts';
import { selectSchedules, settingsOf } from '../schedules/stored-schedule.ts';
import { acceptClock } from './clock-watch.ts';
import type { LoopHealth } from './loop-health.ts';

type Sample = [labels: Record<string, string>, value: number | null];

const seconds = (ms: number | null): number | null => (ms === null ? null : ms / 1000);

/** Reports the state of the queue, both for users and as Prometheus metrics. */
export class StatusReader {
  readonly #database: Database;
  readonly #sql: Sql;
  readonly #loopHealth: LoopHealth;
  readonly #clock: Clock;

  constructor(database: Database, loopHealth: LoopHealth, clock: Clock) {
    this.#database = database;
    this.#sql = database.read;
    this.#loopHealth = loopHealth;
    this.#clock = clock;
  }

  async queueOf(owners: string[]): Promise<Status['queue']> {
    const { queued, running, committing } = await countByStatus(this.#sql, { owners });
    const oldestPerOwner = await Promise.all(owners.map((id) => oldestWaiting(this.#sql, id, this.#clock.now())));
    const [oldestAt = null] = oldestPerOwner.flatMap((row) => row?.created_at ?? []).sort((a, b) => a - b);
    return {
      waiting: queued,
      running: running + committing,
      oldestAt: isoTime(oldestAt),
    };
  }

  async clockBehindUntil(): Promise<string | null> {
    const { at, is_behind } = await readClockMark(this.#sql);
    return is_behind ? isoTime(at) : null;
  }

  /** Records an admin's confirmation that the clock is correct after going back. A repeated call does nothing. */
  acceptClock(): Promise<void> {
    return this.#database.write(async (sql) => {
      if ((await readClockMark(sql)).is_behind) await acceptClock(sql, this.#clock.now());
    });
  }

  async metrics(): Promise<{ type: string; text: string }> {
    const sql = this.#sql;
    const registry = new Registry();
    const gauge = (name: string, help: string, samples: Sample[]): void => {
      const metric = new Gauge({
        name: `towline_${name}`,
        help,
        labelNames: Object.keys(samples[0]?.[0] ?? {}),
        registers: [registry],
      });
      for (const [labels, value] of samples) if (value !== null) metric.set(labels, value);
    };
    const owners = await sql.selectFrom('users').select(['id', 'name', 'is_team']).execute();
    const users = owners.map(({ id, name, is_team }) => ({ id, name: is_team ? `team:${name}` : name }));
    const labelsOf = (row: { owner_id: string; name: string }): Record<string, string> => ({
      user: users.find(({ id }) => id === row.owner_id)?.name ?? '',
      name: row.name,
    });

    gauge(
      'transfers',
      'Transfers in the history, by status.',
      Object.entries(await countByStatus(sql)).map(([status, count]) => [{ status }, count]),
    );
    const queues = await Promise.all(
      users.map(async (user) => ({ user: user.name, ...(await this.queueOf([user.id])) })),
    );
    gauge(
      'queue_oldest_seconds',
      'Age of the oldest waiting transfer.',
      queues.map(({ user, oldestAt }) => [{ user }, oldestAt ? seconds(this.#clock.now() - Date.parse(oldestAt)) : 0]),
    );

    const feeds = await sql
      .selectFrom('feeds')
      .select(['owner_id', 'name', 'missing_since', 'paused_until', 'last_arrival_at'])
      .execute();
    gauge(
      'feed_missing',
      '1 if an expected file is missing and not paused.',
      feeds.map((feed) => [
        labelsOf(feed),
        Number(feed.missing_since !== null && (feed.paused_until ?? 0) <= this.#clock.now()),
      ]),
    );
    gauge(
      'feed_last_arrival_timestamp_seconds',
      'Time of the last arrival of an expected file.',
      feeds.map((feed) => [labelsOf(feed), seconds(feed.last_arrival_at)]),
    );
    const schedules: Sample[] = [];
    for (const row of await selectSchedules(sql).execute())
      schedules.push([labelsOf(row), Number((await failureOfSchedule(sql, row.id, settingsOf(row))) !== null)]);
    gauge('schedule_failing', '1 if a schedule has failed and has not recovered yet.', schedules);
    const connections = await sql
      .selectFrom('connections')
      .select(['owner_id', 'name', 'held', 'last_success_at'])
      .execute();
    gauge(
      'connection_held',
      '1 if a connection is on hold.',
      connections.map((row) => [labelsOf(row), Number(row.held !== null)]),
    );
    gauge(
      'connection_last_success_timestamp_seconds',
      'Time of the last successful transfer on a connection.',
      connections.map((row) => [labelsOf(row), seconds(row.last_success_at)]),
    );
    const channels = await sql.selectFrom('channels').select(['owner_id', 'name', 'failing']).execute();
    gauge(
      'channel_failing',
      '1 if the last message to a channel could not be sent.',
      channels.map((row) => [labelsOf(row), Number(row.failing !== null)]),
    );
    gauge(
      'loop_healthy',
      '1 if a background task is running normally.',
      this.#loopHealth.read().map(({ name, healthy }) => [{ name }, Number(healthy)]),
    );
    return { type: registry.contentType, text: await registry.metrics() };
  }
}
