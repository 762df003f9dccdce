import { randomUUID } from 'node:crypto';
import { CompiledQuery, Kysely, PostgresDialect, type QueryResult } from 'kysely';
import { SECOND } from '../../lib/clock.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import { type Database, type Sql, type Work, withDialect } from '../database.ts';
import { migrate } from '../migrate.ts';
import { WriteBatcher, type WriteResults } from '../write-batcher.ts';
import { CLOCK, throwTlsExplained } from './client.ts';
import { buildNotifySql, type NotificationAddress } from './notifications.ts';
import { createPool } from './pool.ts';

export interface PostgresOptions {
  /** A writer that is idle for this long loses its transaction, so that other writers can continue. */
  idleTimeoutMs: number;
  /** Zero means no limit. */
  queryTimeoutMs: number;
}

/** Together with the writer and the notifier, a node has ten database connections. */
const READERS = 8;
/** A transaction with more than 64 savepoints slows every reader. */
const MAX_WRITES_PER_BATCH = 60;
const WRITE_LOCK = 0x746f776c;
const LOCK_WAIT_MS = 5 * SECOND;

/**
 * The lock is taken in its own statement, because a statement that waited for the lock midway would still see the old
 * rows. Sequential scans are off, because a plan that is prepared while a table is small is kept after the table has
 * grown. Bitmap scans are off, because they would repeatedly visit the dead rows of a busy queue.
 */
function buildBeginSql(idleTimeoutMs: number): string {
  return `begin isolation level read committed;
    set local idle_in_transaction_session_timeout = ${Math.ceil(idleTimeoutMs)};
    set local lock_timeout = ${LOCK_WAIT_MS};
    set local enable_seqscan = off;
    set local enable_bitmapscan = off;
    set local jit = off;
    select pg_advisory_xact_lock(${WRITE_LOCK});
    select ${CLOCK} as now`;
}

/** A node that froze in the middle of a statement is not idle, so no timeout releases its lock. */
const END_FROZEN_WRITER = `
  select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
  where locktype = 'advisory' and objid = ${WRITE_LOCK} and granted and datname = current_database()
    and state = 'active' and wait_event_type = 'Client' and state_change < now() - interval '${LOCK_WAIT_MS} ms'`;

function run<Row>(sql: Sql, text: string): Promise<QueryResult<Row>> {
  return sql.executeQuery<Row>(CompiledQuery.raw(text));
}

/**
 * Writers on all nodes are serialized by one advisory lock, which gives the same guarantees as SQLite's single writer.
 */
export class PostgresDatabase implements Database {
  readonly read: Sql;
  /** Separate from the readers, so that slow searches cannot delay the renewal of a lease. */
  readonly #writer: Sql;
  readonly #beginSql: string;
  readonly #batcher = new WriteBatcher((works) => this.#writeBatch(works), MAX_WRITES_PER_BATCH);

  constructor(
    url: string,
    { idleTimeoutMs, queryTimeoutMs }: PostgresOptions,
    readonly address: NotificationAddress,
  ) {
    const connect = (size: number, prepares: boolean): Sql =>
      withDialect(
        new Kysely({ dialect: new PostgresDialect({ pool: createPool(url, size, queryTimeoutMs, { prepares }) }) }),
        'postgres',
      );
    this.read = connect(READERS, false);
    this.#writer = connect(1, true);
    this.#beginSql = buildBeginSql(idleTimeoutMs);
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.#batcher.write(work);
  }

  async close(): Promise<void> {
    await this.#batcher.drained();
    await Promise.all([this.read.destroy(), this.#writer.destroy()]);
  }

  /** A transaction that was lost before its commit was sent has certainly written nothing, so it is retried once. */
  async #writeBatch(works: Work<unknown>[], isSecondTry = false): Promise<WriteResults> {
    let mayTryAgain = false;
    try {
      return await this.#writer.connection().execute(async (connection) => {
        const sql = withDialect(connection, 'postgres');
        mayTryAgain = !isSecondTry;
        try {
          if (isSecondTry) await run(sql, END_FROZEN_WRITER);
          const { results, notices } = await this.#runEach(sql, works);
          mayTryAgain = false;
          await run(sql, `${notices} commit`);
          return results;
        } catch (error) {
          await run(sql, 'rollback');
          throw error;
        }
      });
    } catch (error) {
      if (error instanceof DatabaseUnavailableError && mayTryAgain) return this.#writeBatch(works, true);
      throw error;
    }
  }

  async #runEach(sql: Sql, works: Work<unknown>[]): Promise<{ results: WriteResults; notices: string }> {
    const begin = async (text: string): Promise<number> => Number((await run<{ now: number }>(sql, text)).rows[0]?.now);
    let now = await begin(this.#beginSql);
    const results: WriteResults = [];
    let notices = '';
    for (const work of works) {
      let notifySql = '';
      const notify = (topic: string, items: readonly unknown[]): void => {
        notifySql += buildNotifySql(this.address, topic, items);
      };
      // The first write needs no savepoint, because there is no earlier write to keep.
      const isFirst = results.every(({ status }) => status === 'rejected');
      if (!isFirst) await run(sql, 'savepoint one');
      try {
        results.push({ status: 'fulfilled', value: await work(sql, { now, notify }) });
        notices += notifySql;
      } catch (reason) {
        if (isFirst) now = await begin(`rollback; ${this.#beginSql}`);
        else await run(sql, 'rollback to one');
        results.push({ status: 'rejected', reason });
      }
    }
    return { results, notices };
  }
}

/** Opens the database, creating and migrating its tables as needed. */
export async function openPostgres(url: string, options: PostgresOptions): Promise<PostgresDatabase> {
  const nodeId = randomUUID();
  // A migration may take any time.
  const migrating = new PostgresDatabase(url, { ...options, queryTimeoutMs: 0 }, { channelName: '', nodeId });
  try {
    const [encoding] = (
      await run<{ server_encoding: string }>(migrating.read, 'show server_encoding').catch(throwTlsExplained)
    ).rows;
    if (encoding?.server_encoding !== 'UTF8')
      throw new Error(`its encoding is ${encoding?.server_encoding}, but Towline needs UTF8 for file names`);
    await migrate(migrating, 'postgres');
    const { id } = await migrating.read.selectFrom('installation').select('id').executeTakeFirstOrThrow();
    return new PostgresDatabase(url, options, { channelName: `towline ${id}`, nodeId });
  } finally {
    await migrating.close();
  }
}
