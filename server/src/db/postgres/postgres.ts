import { randomUUID } from 'node:crypto';
import { CompiledQuery, Kysely, PostgresDialect, type QueryResult } from 'kysely';
import { SECOND } from '../../lib/clock.ts';
import { DatabaseUnavailable } from '../../lib/loop.ts';
import { type Database, type Sql, type Work, withDialect } from '../database.ts';
import { migrate } from '../migrate.ts';
import { type Results, WriteGroups } from '../write-groups.ts';
import { CLOCK, throwTlsExplained } from './client.ts';
import { type Address, notifying } from './notices.ts';
import { createPool } from './pool.ts';

export interface PostgresOptions {
  /** A writer that falls silent for this long loses its transaction, so that the others can go on. */
  silenceMs: number;
  /** Zero for no limit. */
  answerWithinMs: number;
}

/** With the writer's and the notifier's, a node has ten connections. */
const READERS = 8;
/** A transaction with more than 64 savepoints slows every reader. */
const MAX_IN_GROUP = 60;
const WRITE_LOCK = 0x746f776c;
const LOCK_WAIT_MS = 5 * SECOND;

/**
 * The lock is a statement of its own: one that waited for it midway would still see the rows as they were before. A plan
 * that is prepared while a table is small is kept when it has grown, so it must not be one that reads the whole table.
 * A bitmap scan would visit the dead rows of a busy queue again and again.
 */
function opening(silenceMs: number): string {
  return `begin isolation level read committed;
    set local idle_in_transaction_session_timeout = ${Math.ceil(silenceMs)};
    set local lock_timeout = ${LOCK_WAIT_MS};
    set local enable_seqscan = off;
    set local enable_bitmapscan = off;
    set local jit = off;
    select pg_advisory_xact_lock(${WRITE_LOCK});
    select ${CLOCK} as now`;
}

/** A node that froze in the middle of a statement is not idle, so no time-out takes the lock from it. */
const END_FROZEN_WRITER = `
  select pg_terminate_backend(pid) from pg_locks join pg_stat_activity using (pid)
  where locktype = 'advisory' and objid = ${WRITE_LOCK} and granted and datname = current_database()
    and state = 'active' and wait_event_type = 'Client' and state_change < now() - interval '${LOCK_WAIT_MS} ms'`;

function run<Row>(sql: Sql, text: string): Promise<QueryResult<Row>> {
  return sql.executeQuery<Row>(CompiledQuery.raw(text));
}

/** Writers on all nodes take turns by one advisory lock, so that what holds on SQLite holds here. */
export class PostgresDatabase implements Database {
  readonly read: Sql;
  /** Apart from the readers, so that slow searches cannot hold up a lease's renewal. */
  readonly #writer: Sql;
  readonly #opening: string;
  readonly #groups = new WriteGroups((works) => this.#writeGroup(works), MAX_IN_GROUP);

  constructor(
    url: string,
    { silenceMs, answerWithinMs }: PostgresOptions,
    readonly address: Address,
  ) {
    const connect = (size: number, prepares: boolean): Sql =>
      withDialect(
        new Kysely({ dialect: new PostgresDialect({ pool: createPool(url, size, answerWithinMs, { prepares }) }) }),
        'postgres',
      );
    this.read = connect(READERS, false);
    this.#writer = connect(1, true);
    this.#opening = opening(silenceMs);
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.#groups.write(work);
  }

  async close(): Promise<void> {
    await this.#groups.drained();
    await Promise.all([this.read.destroy(), this.#writer.destroy()]);
  }

  /** A transaction that was lost before its commit was sent has certainly left nothing, so it gets a second try. */
  async #writeGroup(works: Work<unknown>[], isSecondTry = false): Promise<Results> {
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
      if (error instanceof DatabaseUnavailable && mayTryAgain) return this.#writeGroup(works, true);
      throw error;
    }
  }

  async #runEach(sql: Sql, works: Work<unknown>[]): Promise<{ results: Results; notices: string }> {
    const begin = async (text: string): Promise<number> => Number((await run<{ now: number }>(sql, text)).rows[0]?.now);
    let now = await begin(this.#opening);
    const results: Results = [];
    let notices = '';
    for (const work of works) {
      let told = '';
      const tell = (topic: string, items: readonly unknown[]): void => {
        told += notifying(this.address, topic, items);
      };
      // The first needs no savepoint, since there is nothing before it to keep.
      const isFirst = results.every(({ status }) => status === 'rejected');
      if (!isFirst) await run(sql, 'savepoint one');
      try {
        results.push({ status: 'fulfilled', value: await work(sql, { now, tell }) });
        notices += told;
      } catch (reason) {
        if (isFirst) now = await begin(`rollback; ${this.#opening}`);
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
  const migrating = new PostgresDatabase(url, { ...options, answerWithinMs: 0 }, { channelName: '', nodeId });
  try {
    const [encoding] = (
      await run<{ server_encoding: string }>(migrating.read, 'show server_encoding').catch(throwTlsExplained)
    ).rows;
    if (encoding?.server_encoding !== 'UTF8')
      throw new Error(`its encoding is ${encoding?.server_encoding}, and file names need UTF8`);
    await migrate(migrating, 'postgres');
    const { id } = await migrating.read.selectFrom('installation').select('id').executeTakeFirstOrThrow();
    return new PostgresDatabase(url, options, { channelName: `towline ${id}`, nodeId });
  } finally {
    await migrating.close();
  }
}
