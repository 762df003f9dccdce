import type { PostgresPool, PostgresPoolClient } from 'kysely';
import pg from 'pg';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import { statementNames } from '../compile-once.ts';
import { toStorable } from '../database.ts';
import { clientOptions, throwClassified } from './client.ts';

const TRANSACTION_FAILED = '25P02';

function wrapClient(client: pg.PoolClient, prepares: boolean): PostgresPoolClient {
  let failure: unknown;

  async function query(text: string, values: readonly unknown[]): Promise<pg.QueryResult | undefined> {
    if (failure instanceof DatabaseUnavailableError) throw failure;
    try {
      const name = prepares ? statementNames.get(text) : undefined;
      // A query with several statements returns a list of results.
      return [
        await client.query({ text, values: values.map(toStorable), ...(name && { name }) }).catch(throwClassified),
      ]
        .flat()
        .at(-1);
    } catch (error) {
      // Keep the error that aborted the transaction. The "transaction is aborted" error would hide it.
      if ((error as pg.DatabaseError).code !== TRANSACTION_FAILED) failure = error;
      throw failure;
    }
  }

  return {
    query,
    release: () => client.release(failure instanceof DatabaseUnavailableError),
  } as unknown as PostgresPoolClient;
}

/**
 * A connection pool for Kysely. An outage is thrown as `DatabaseUnavailableError`, and the affected connection is not
 * reused.
 */
export function createPool(url: string, size: number, queryTimeoutMs: number, { prepares = false } = {}): PostgresPool {
  const pool = new pg.Pool({ ...clientOptions(url, queryTimeoutMs), max: size, allowExitOnIdle: true });
  // An error event without a listener ends the process. These errors also reach the affected query, if there is one.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  return {
    connect: async () => wrapClient(await pool.connect().catch(throwClassified), prepares),
    end: () => pool.end(),
  };
}
