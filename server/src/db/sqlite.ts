import { closeSync, fdatasync, openSync } from 'node:fs';
import { promisify } from 'node:util';
import BetterSqlite from 'better-sqlite3';
import { Kysely, SqliteDialect, type SqliteStatement } from 'kysely';
import { type Database, type Sql, type Work, withDialect } from './database.ts';
import { migrate } from './migrate.ts';
import { markIfCopy } from './sqlite-file.ts';
import { type Results, WriteGroups } from './write-groups.ts';

const syncData = promisify(fdatasync);
const MAX_CACHED_STATEMENTS = 500;

type Prepare = (text: string) => SqliteStatement;

function cachingStatements(native: BetterSqlite.Database): Prepare {
  const statements = new Map<string, SqliteStatement>();
  return (text) => {
    if (statements.size >= MAX_CACHED_STATEMENTS) statements.clear();
    const statement = statements.get(text) ?? native.prepare(text);
    statements.set(text, statement);
    return statement;
  };
}

/**
 * SQLite runs on the event loop, where waiting for the disk would hold up heartbeats. So it commits without
 * syncing, and the log is synced from the thread pool before any writer is answered.
 */
class SqliteDatabase implements Database {
  readonly read: Sql;
  readonly #writer: Sql;
  readonly #native: BetterSqlite.Database;
  /** Answers reads while a transaction is open, so that a large batch holds up no poll. */
  readonly #bystander: BetterSqlite.Database;
  readonly #prepare: Prepare;
  #logDescriptor: number | undefined;
  readonly #groups = new WriteGroups((works) => this.#writeGroup(works), Number.POSITIVE_INFINITY);

  constructor(path: string) {
    // It holds password hashes, so it is made before SQLite would make it readable to all.
    closeSync(openSync(path, 'a', 0o600));
    const native = new BetterSqlite(path, { timeout: 10_000 });
    markIfCopy(native);
    native.exec(
      'pragma journal_mode = wal; pragma synchronous = normal; pragma foreign_keys = on; pragma temp_store = memory',
    );
    this.#native = native;
    this.#bystander = new BetterSqlite(path, { readonly: true, timeout: 10_000 });
    this.#prepare = cachingStatements(native);
    const aside = cachingStatements(this.#bystander);
    const over = (prepare: Prepare): Sql =>
      withDialect(new Kysely({ dialect: new SqliteDialect({ database: { prepare, close: () => {} } }) }), 'sqlite');
    this.#writer = over(this.#prepare);
    this.read = over((text) => (native.inTransaction ? aside(text) : this.#prepare(text)));
  }

  write<T>(work: Work<T>): Promise<T> {
    return this.#groups.write(work);
  }

  async close(): Promise<void> {
    await this.#groups.drained();
    await this.read.destroy();
    this.#bystander.close();
    this.#native.close();
    if (this.#logDescriptor !== undefined) closeSync(this.#logDescriptor);
  }

  #run(text: string): void {
    this.#prepare(text).run([]);
  }

  async #writeGroup(works: Work<unknown>[]): Promise<Results> {
    const results = await this.#commit(this.#writer, works);
    this.#logDescriptor ??= openSync(`${this.#native.name}-wal`, 'r+');
    await syncData(this.#logDescriptor);
    return results;
  }

  async #commit(sql: Sql, works: Work<unknown>[]): Promise<Results> {
    const results: Results = [];
    this.#run('begin immediate');
    try {
      for (const work of works) {
        this.#run('savepoint one');
        try {
          results.push({ status: 'fulfilled', value: await work(sql, { now: Date.now(), tell: () => {} }) });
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

/** Copies the database as it is at one moment, while a server may be writing to it. */
export function snapshotSqlite(path: string, copyPath: string): void {
  closeSync(openSync(copyPath, 'wx', 0o600));
  const native = new BetterSqlite(path, { fileMustExist: true });
  try {
    native.prepare('vacuum into ?').run(copyPath);
  } finally {
    native.close();
  }
}
