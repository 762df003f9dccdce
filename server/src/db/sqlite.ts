import { closeSync, fdatasync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import BetterSqlite from 'better-sqlite3';
import { Kysely, SqliteDialect, type SqliteStatement } from 'kysely';
import { type Database, type Sql, type Work, withDialect } from './database.ts';
import { migrate } from './migrate.ts';
import { markIfCopy } from './sqlite-file.ts';
import { WriteBatcher, type WriteResults } from './write-batcher.ts';

const syncData = promisify(fdatasync);
const MAX_CACHED_STATEMENTS = 500;

type Prepare = (text: string) => SqliteStatement;

/** better-sqlite3 builds a row's object one property at a time. An object literal is several times faster. */
function withFastRows(statement: BetterSqlite.Statement<unknown[]>): SqliteStatement {
  if (!statement.reader) return statement;
  const fields = statement.columns().map(({ name }, index) => `${JSON.stringify(name)}: values[${index}]`);
  const toRow = new Function('values', `return { ${fields.join()} };`) as (values: unknown) => unknown;
  statement.raw();
  return {
    reader: true,
    all: (parameters) => statement.all(parameters).map(toRow),
    run: (parameters) => statement.run(parameters),
    iterate: (parameters) => statement.all(parameters).map(toRow).values(),
  };
}

function createStatementCache(native: BetterSqlite.Database): Prepare {
  const statements = new Map<string, SqliteStatement>();
  return (text) => {
    if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
    const statement = statements.get(text) ?? withFastRows(native.prepare(text));
    statements.set(text, statement);
    return statement;
  };
}

/**
 * SQLite runs on the event loop, where waiting for the disk would delay heartbeats. Transactions therefore commit
 * without syncing, and the log is synced on the thread pool before any write resolves.
 */
class SqliteDatabase implements Database {
  readonly read: Sql;
  readonly #writer: Sql;
  readonly #native: BetterSqlite.Database;
  /** Serves reads while a write transaction is open, so that a large batch delays no poll. */
  readonly #readConnection: BetterSqlite.Database;
  readonly #prepare: Prepare;
  #logDescriptor: number | undefined;
  readonly #batcher = new WriteBatcher((works) => this.#writeBatch(works), Number.POSITIVE_INFINITY);

  constructor(path: string) {
    // The file holds password hashes, so create it with private permissions. SQLite would make it world-readable.
    closeSync(openSync(path, 'a', 0o600));
    const native = new BetterSqlite(path, { timeout: 10_000 });
    markIfCopy(native);
    native.exec(
      'pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on; pragma temp_store = memory',
    );
    this.#native = native;
    this.#readConnection = new BetterSqlite(path, { readonly: true, timeout: 10_000 });
    this.#prepare = createStatementCache(native);
    const prepareOnReader = createStatementCache(this.#readConnection);
    const createKysely = (prepare: Prepare): Sql =>
      withDialect(new Kysely({ dialect: new SqliteDialect({ database: { prepare, close: () => {} } }) }), 'sqlite');
    this.#writer = createKysely(this.#prepare);
    this.read = createKysely((text) => (native.inTransaction ? prepareOnReader(text) : this.#prepare(text)));
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.#batcher.write(work);
  }

  async close(): Promise<void> {
    await this.#batcher.drained();
    await this.read.destroy();
    this.#readConnection.close();
    this.#native.close();
    if (this.#logDescriptor !== undefined) closeSync(this.#logDescriptor);
  }

  #run(text: string): void {
    this.#prepare(text).run([]);
  }

  async #writeBatch(works: Work<unknown>[]): Promise<WriteResults> {
    const results = await this.#commit(this.#writer, works);
    this.#logDescriptor ??= openSync(`${this.#native.name}-wal`, 'r+');
    await syncData(this.#logDescriptor);
    return results;
  }

  async #commit(sql: Sql, works: Work<unknown>[]): Promise<WriteResults> {
    const results: WriteResults = [];
    this.#run('begin immediate');
    try {
      for (const work of works) {
        this.#run('savepoint one');
        try {
          results.push({ status: 'fulfilled', value: await work(sql, { now: Date.now(), notify: () => {} }) });
        } catch (reason) {
          // Some errors, such as a full disk, end the whole transaction.
          if (!this.#native.inTransaction) throw reason;
          this.#run('rollback to one');
          results.push({ status: 'rejected', reason });
        }
        this.#run('release one');
      }
      this.#run('commit');
      return results;
    } finally {
      if (this.#native.inTransaction) this.#run('rollback');
    }
  }
}

/** Opens the database, creating and migrating it as needed. */
export async function openSqlite(path: string): Promise<Database> {
  const database = new SqliteDatabase(path);
  await migrate(database, 'sqlite');
  return database;
}

/** Copies a consistent snapshot of the database. A server may be writing to it at the same time. */
export function snapshotSqlite(path: string, copyPath: string): void {
  closeSync(openSync(copyPath, 'wx', 0o600));
  const native = new BetterSqlite(path, { fileMustExist: true });
  try {
    native.prepare('vacuum into ?').run(copyPath);
  } finally {
    native.close();
  }
}
