import pg from 'pg';
import { SECOND } from '../../lib/clock.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';

/** PostgreSQL's current time, in milliseconds since the epoch. */
export const CLOCK = '(extract(epoch from clock_timestamp()) * 1000)::bigint';

/**
 * The SQLSTATEs of transient failures: a broken connection, too many connections, a server that is starting or
 * stopping, an idle or lock timeout, a standby that is not yet promoted, and a prepared statement that a migration has
 * invalidated.
 */
const TRANSIENT_SQL_STATES = /^(08|53300|57|25P03|55P03|25006|0A000)/;

/**
 * pg treats these modes as `verify-full`, and prints a long warning that a later version will not. Naming `verify-full`
 * avoids the warning.
 */
function withExplicitSslMode(url: string): string {
  if (/[?&]uselibpqcompat=true/.test(url)) return url;
  return url.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/g, 'verify-full');
}

/** For `.catch` at startup. Turns a TLS failure, which waiting would not fix, into an error that explains it. */
export function throwTlsExplained(error: Error): never {
  const { code = '', message = '' } = (error.cause ?? {}) as Partial<NodeJS.ErrnoException>;
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    throw new Error(
      `its certificate is not trusted (${message}). Unlike psql, Towline also verifies the certificate with sslmode=require. Add sslrootcert=FILE to the URL, or set sslmode=no-verify to encrypt without verifying`,
    );
  if (message.includes('does not support SSL'))
    throw new Error(
      'it does not support TLS, which sslmode requires. Turn on ssl in PostgreSQL, or set sslmode=disable',
    );
  throw error;
}

export function clientOptions(url: string, queryTimeoutMs: number): pg.ClientConfig {
  const types = new pg.TypeOverrides();
  // pg returns these types as strings by default. All of Towline's values are safe integers.
  for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
  return {
    connectionString: withExplicitSslMode(url),
    fallback_application_name: 'towline',
    types,
    keepAlive: true,
    connectionTimeoutMillis: 4 * SECOND,
    query_timeout: queryTimeoutMs,
  };
}

/**
 * For `.catch`. Rethrows the server's non-transient errors, and turns everything else into `DatabaseUnavailableError`.
 */
export function throwClassified(error: Error): never {
  if (error instanceof pg.DatabaseError && !TRANSIENT_SQL_STATES.test(error.code ?? '')) throw error;
  // The error for a host name with several addresses has only a code, and no message.
  throw new DatabaseUnavailableError(error.message || (error as NodeJS.ErrnoException).code, { cause: error });
}

/** Closes the connection without waiting for a reply, which a frozen server would never send. */
export function destroyClient(client: pg.Client): void {
  client.end().catch(() => {});
  client.connection.stream.destroy();
}
