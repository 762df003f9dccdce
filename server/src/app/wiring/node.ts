import { setTimeout as sleep } from 'node:timers/promises';
import { Leader, type LeaderWork } from '../../cluster/leader.ts';
import { withClusterLock } from '../../cluster/locks.ts';
import { Peers } from '../../cluster/peers.ts';
import type { CopyMark, Database, Sql } from '../../db/database.ts';
import { NO_NOTIFIER, type Notifier } from '../../db/notifier.ts';
import { postgresCopyMark } from '../../db/postgres/copy-mark.ts';
import { countRunningNodes } from '../../db/postgres/presence.ts';
import { type Clock, SECOND } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { DatabaseUnavailableError, type Service } from '../../lib/loop.ts';
import { createNamedMutex, type WithLock } from '../../lib/named-mutex.ts';
import type { Defer } from '../../lib/teardown.ts';
import type { Config } from '../config.ts';
import type { DataFolder } from '../installation/data-folder.ts';
import { bindFolder, lockFolder, openPostgresFor, openSqliteIn } from '../installation/database.ts';

/** How long a starting node waits for PostgreSQL, which may be restarting. */
const WAIT_AT_START_MS = 20 * SECOND;

/** This process's role in its installation: the only node on SQLite, or one of any number on PostgreSQL. */
export interface Node {
  /** True if no other server can be using this data, not even a frozen one. */
  isStandalone: boolean;
  areOthersRunning(sql: Sql): Promise<boolean>;
  database: Database;
  copyMark: CopyMark;
  notifier: Notifier;
  peers: Peers;
  /**
   * With several nodes, this clock follows the database's clock, so that a node with a wrong system clock does nothing
   * early or late.
   */
  clock: Clock;
  /** Runs the work while this node is the leader. */
  asLeader(work: LeaderWork): Service;
  withLock: WithLock;
}

interface Dependencies {
  config: Config;
  folder: DataFolder;
  clock: Clock;
  log: Log;
  shutdown: AbortSignal;
  defer: Defer;
}

async function openStandaloneNode({ folder, clock, shutdown, defer }: Dependencies): Promise<Node> {
  const database = await openSqliteIn(folder, async () =>
    defer(
      await lockFolder(folder, 'Only one server can use a SQLite data folder. Use PostgreSQL to run several servers.'),
    ),
  );
  defer(() => database.close());
  const { sqliteCopyMark } = await import('../../db/sqlite-file.ts');
  return {
    isStandalone: true,
    areOthersRunning: async () => false,
    database,
    copyMark: sqliteCopyMark,
    notifier: NO_NOTIFIER,
    peers: new Peers(NO_NOTIFIER, clock),
    clock,
    asLeader: (work) => work(database, shutdown),
    withLock: createNamedMutex(),
  };
}

/** Retries a startup step while the database is unavailable, for at most `WAIT_AT_START_MS`. */
export async function retryWhileUnavailable<T>(log: Log, step: () => Promise<T>): Promise<T> {
  const giveUpAt = Date.now() + WAIT_AT_START_MS;
  for (let tries = 0; ; tries += 1) {
    try {
      return await step();
    } catch (error) {
      const outage = [error, (error as Error).cause].find((candidate) => candidate instanceof DatabaseUnavailableError);
      if (!outage || Date.now() > giveUpAt) throw error;
      if (tries === 0) log.warn({ event: 'database.down', reason: outage.message }, 'waiting for the database');
      await sleep(SECOND / 4);
    }
  }
}

async function joinCluster(
  url: string,
  { config, folder, clock: localClock, log, defer }: Dependencies,
): Promise<Node> {
  const leaseMs = config.TOWLINE_WORKER_LEASE;
  const database = await retryWhileUnavailable(log, () => openPostgresFor(folder, url, leaseMs));
  defer(() => database.close());
  await retryWhileUnavailable(log, () => bindFolder(database, folder));
  const { PostgresNotifier } = await import('../../db/postgres/postgres-notifier.ts');
  const notifier = new PostgresNotifier(url, database.address, log);
  await notifier.start();
  defer(() => notifier.stop());
  const clock: Clock = { now: () => localClock.now() + notifier.clockOffsetMs, after: localClock.after };
  return {
    isStandalone: false,
    areOthersRunning: async (sql) => (await countRunningNodes(sql)) > (notifier.isConnected ? 1 : 0),
    database,
    copyMark: postgresCopyMark,
    notifier,
    peers: new Peers(notifier, clock),
    clock,
    asLeader: (work) => new Leader({ database, notifier, clock, log, leaseMs, work }),
    withLock: createNamedMutex((...call) => withClusterLock({ database, clock, leaseMs }, ...call)),
  };
}

export function openNode(deps: Dependencies): Promise<Node> {
  const url = deps.config.TOWLINE_DATABASE_URL;
  return url ? joinCluster(url, deps) : openStandaloneNode(deps);
}
