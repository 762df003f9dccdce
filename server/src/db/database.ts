import type { Kysely } from 'kysely';
import { type Clock, SECOND, sleep } from '../lib/clock.ts';
import { DatabaseUnavailable } from '../lib/loop.ts';
import type { Dialect } from './migrations/columns.ts';
import type { Schema } from './schema.ts';

export type Sql = Kysely<Schema> & { readonly dialect: Dialect };

export function withDialect(kysely: Kysely<Schema>, dialect: Dialect): Sql {
  return Object.assign(kysely, { dialect });
}

/** What a transaction has besides its queries. */
export interface Writing {
  /** By the database's own clock, the one that all nodes agree on. Leases are measured by it. */
  now: number;
  /** The other nodes hear of these items if and when the transaction commits. */
  tell(topic: string, items: readonly unknown[]): void;
}

export type Work<T> = (sql: Sql, writing: Writing) => Promise<T>;

export interface Database {
  read: Sql;
  /**
   * Runs `work` as one transaction that no other writer, on any node, interleaves with, and resolves once it is on
   * disk. `work` may await nothing but its own queries on `sql` and the event loop's next turn, and may be run again
   * if its first run was undone.
   */
  write<T>(work: Work<T>): Promise<T>;
  close(): Promise<void>;
}

/** The same database, with something wrapped around each of its writes. */
export function withWrites(database: Database, write: Database['write']): Database {
  return { read: database.read, close: () => database.close(), write };
}

/** Keeps a statement under the databases' limits on parameters. */
export const ROWS_PER_STATEMENT = 250;

const TRY_EVERY_MS = SECOND / 4;

/** Its writes wait out an outage, until the signal aborts. They must be harmless if they are made twice. */
export function withRetry(database: Database, clock: Clock, signal: AbortSignal): Database {
  return withWrites(database, async (work) => {
    while (true) {
      try {
        return await database.write(work);
      } catch (error) {
        if (!(error instanceof DatabaseUnavailable) || signal.aborted) throw error;
        await sleep(clock, TRY_EVERY_MS, signal);
      }
    }
  });
}

/** Shows that a database came from a backup, until that has been acted on. */
export interface CopyMark {
  isSet(sql: Sql): Promise<boolean>;
  /** Within a write. */
  clear(sql: Sql): Promise<void>;
}
