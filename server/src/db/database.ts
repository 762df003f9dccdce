import type { Kysely } from 'kysely';
import { type Clock, SECOND, sleep } from '../lib/clock.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import type { Dialect } from './migrations/columns.ts';
import type { Schema } from './schema.ts';

export type Sql = Kysely<Schema> & { readonly dialect: Dialect };

export function withDialect(kysely: Kysely<Schema>, dialect: Dialect): Sql {
  return Object.assign(kysely, { dialect });
}

/** What a write transaction provides besides its queries. */
export interface WriteContext {
  /** The time by the database's clock, which all nodes share. Leases are measured by this clock. */
  now: number;
  /** Sends these items to the other nodes if the transaction commits. */
  notify(topic: string, items: readonly unknown[]): void;
}

export type Work<T> = (sql: Sql, writeContext: WriteContext) => Promise<T>;

export interface Database {
  read: Sql;
  /**
   * Runs `work` as one transaction, serialized with all writers on all nodes, and resolves once the transaction is on
   * disk. `work` may await only its own queries on `sql` and the next iteration of the event loop. It may be run again
   * if its first run was rolled back.
   */
  write<T>(work: Work<T>): Promise<T>;
  close(): Promise<void>;
}

/** Returns the same database with a different `write` function. */
export function withWrites(database: Database, write: Database['write']): Database {
  return { read: database.read, close: () => database.close(), write };
}

/** Keeps a statement under the databases' limits on parameters. */
export const ROWS_PER_STATEMENT = 250;

/**
 * SQLite accepts a NUL in text, and a fraction or any magnitude in an integer column. PostgreSQL rejects these values,
 * and also rejects an unpaired surrogate in JSON.
 */
export function toStorable(value: unknown): unknown {
  if (typeof value === 'string') return value.toWellFormed().replaceAll('\0', '\ufffd');
  if (Array.isArray(value)) return value.map(toStorable);
  if (typeof value !== 'number') return value;
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Math.round(value)));
}

const RETRY_INTERVAL_MS = SECOND / 4;

/**
 * Returns a database whose writes are retried during an outage, until the signal aborts. The writes must be idempotent.
 */
export function withRetry(database: Database, clock: Clock, signal: AbortSignal): Database {
  return withWrites(database, async (work) => {
    while (true) {
      try {
        return await database.write(work);
      } catch (error) {
        if (!(error instanceof DatabaseUnavailableError) || signal.aborted) throw error;
        await sleep(clock, RETRY_INTERVAL_MS, signal);
      }
    }
  });
}

/** Marks a database as restored from a backup, until the restore has been handled. */
export interface CopyMark {
  isSet(sql: Sql): Promise<boolean>;
  /** Call inside a write transaction. */
  clear(sql: Sql): Promise<void>;
}
