// Opens the configured database and verifies that it belongs to the data folder. With a mismatched pair, a server would
// delete staged files as orphans, or save files where nobody finds them. Each driver is loaded only when it is needed.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import type { Database, Sql } from '../../db/database.ts';
import type { PostgresDatabase, PostgresOptions } from '../../db/postgres/postgres.ts';
import { SECOND } from '../../lib/clock.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import type { Defer } from '../../lib/teardown.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { writeOnce } from '../../storage/disk/durable.ts';
import { type Config, SettingError } from '../config.ts';
import { type DataFolder, dataFolderAt } from './data-folder.ts';

const QUERY_TIMEOUT_MS = 15 * SECOND;
const MAX_IDLE_TIMEOUT_MS = 2 * SECOND;

/**
 * Checks that SQLite's native module loads. npm 12 does not build it by default, and a build for another Node version
 * does not load.
 */
async function requireSqlite(): Promise<void> {
  try {
    const { default: BetterSqlite } = await import('better-sqlite3');
    new BetterSqlite(':memory:').close();
  } catch (cause) {
    throw new SettingError(
      `The SQLite native module is not built for Node ${process.versions.node}. Run "npm rebuild --global --allow-scripts=better-sqlite3 better-sqlite3". In a project, run "npm install-scripts approve better-sqlite3" (npm 12) and "npm rebuild better-sqlite3".`,
      { cause },
    );
  }
}

/** Takes the data folder's serve lock. Resolves to a function that releases it. */
export async function lockFolder(folder: DataFolder, advice: string): Promise<() => void> {
  await requireSqlite();
  const { takeServeLock } = await import('../../db/serve-lock.ts');
  const unlock = takeServeLock(folder.serveLock);
  if (unlock) return unlock;
  throw new SettingError(`Another Towline server is already using ${folder.root}. ${advice}`);
}

export async function isServed({ serveLock }: DataFolder): Promise<boolean> {
  if (!existsSync(serveLock)) return false;
  await requireSqlite();
  const { takeServeLock } = await import('../../db/serve-lock.ts');
  const release = takeServeLock(serveLock);
  release?.();
  return release === null;
}

/** `files/` or a key alone is no evidence of use, because an operator may put those in a new folder. */
function hasBeenUsed({ generation, serveLock, staging, secretKey, database }: DataFolder): boolean {
  return (
    existsSync(generation) ||
    existsSync(serveLock) ||
    (existsSync(staging) && readdirSync(staging).some((name) => /^[\da-f]{16}\./.test(name))) ||
    (existsSync(secretKey) && statSync(database, { throwIfNoEntry: false })?.size === 0)
  );
}

/**
 * Whether no database has ever been created for this data folder. An installation whose database is lost is not new.
 */
export function isNewInstallation(config: Config): boolean {
  const folder = dataFolderAt(config.TOWLINE_DATA_DIR);
  return !config.TOWLINE_DATABASE_URL && ![folder.database, folder.postgresId].some(existsSync) && !hasBeenUsed(folder);
}

/** Returns what is wrong with the SQLite database, or null if it is intact or the folder is new. */
export async function findDatabaseLoss(folder: DataFolder): Promise<'missing' | 'empty' | 'damaged' | null> {
  if (existsSync(folder.postgresId))
    throw new SettingError(`${folder.root} belongs to an installation that uses PostgreSQL. Set TOWLINE_DATABASE_URL.`);
  await requireSqlite();
  const { examineSqlite } = await import('../../db/sqlite-file.ts');
  try {
    // Check for use first: another process that is creating the database writes the signs of use only afterwards.
    const isUsed = hasBeenUsed(folder);
    const state = examineSqlite(folder.database);
    return state === 'damaged' || (isUsed && state !== 'sound') ? state : null;
  } catch (error) {
    if (!systemCode(error)) throw error;
    throw new SettingError(
      `The database ${folder.database} cannot be read (${systemCode(error)}). Check the disk, and check that this user can write to the file.`,
    );
  }
}

export async function refuseLostDatabase(folder: DataFolder): Promise<void> {
  const loss = await findDatabaseLoss(folder);
  if (loss)
    throw new SettingError(
      `The database ${folder.database} is ${loss}, but this data folder has been used before. Copy towline.db from a backup to that path, or run "towline start-over" to keep the files and start with an empty database.`,
    );
}

/** A server passes `lock`, which is called before an existing database is migrated. */
export async function openSqliteIn(folder: DataFolder, lock?: () => Promise<void>): Promise<Database> {
  await refuseLostDatabase(folder);
  const { openSqlite } = await import('../../db/sqlite.ts');
  // The lock file counts as a sign of use, so the database must be created before it.
  if (lock && !existsSync(folder.serveLock) && !existsSync(folder.generation))
    await (await openSqlite(folder.database)).close();
  await lock?.();
  const database = await openSqlite(folder.database);
  await writeOnce(folder.generation, '0\n');
  return database;
}

/** If the database does not answer, the thrown error's cause is a `DatabaseUnavailableError`. */
export async function connectPostgres(url: string, options: PostgresOptions): Promise<PostgresDatabase> {
  const { openPostgres } = await import('../../db/postgres/postgres.ts');
  return openPostgres(url, options).catch((cause: Error) => {
    const problem = cause instanceof DatabaseUnavailableError ? 'is not responding' : 'cannot be used';
    throw new SettingError(`The database at TOWLINE_DATABASE_URL ${problem}: ${cause.message}.`, { cause });
  });
}

export function openPostgresFor(folder: DataFolder, url: string, workerLeaseMs: number): Promise<PostgresDatabase> {
  if (existsSync(folder.database))
    throw new SettingError(
      `${folder.root} contains a SQLite installation. Move it with "towline move-to-postgres", or unset TOWLINE_DATABASE_URL.`,
    );
  // The timeout must be short enough that the other nodes can still renew their leases in time.
  const idleTimeoutMs = Math.min(MAX_IDLE_TIMEOUT_MS, workerLeaseMs / 3);
  return connectPostgres(url, { idleTimeoutMs, queryTimeoutMs: QUERY_TIMEOUT_MS });
}

/** Opens the database for a command that may run while a server is running. */
export function openDatabase(config: Config, folder: DataFolder): Promise<Database> {
  const url = config.TOWLINE_DATABASE_URL;
  return url ? openPostgresFor(folder, url, config.TOWLINE_WORKER_LEASE) : openSqliteIn(folder);
}

/** Opens the database for a command that must not run while a server is running. */
export async function openExclusively(config: Config, folder: DataFolder, defer: Defer): Promise<Database> {
  const url = config.TOWLINE_DATABASE_URL;
  const database = await (url
    ? openPostgresFor(folder, url, config.TOWLINE_WORKER_LEASE)
    : openSqliteIn(folder, async () => defer(await lockFolder(folder, 'Stop that server first.'))));
  defer(() => database.close());
  if (!url) return database;
  await checkFolder(database.read, folder);
  const { countRunningNodes } = await import('../../db/postgres/presence.ts');
  if ((await countRunningNodes(database.read)) > 0)
    throw new SettingError('Nodes of this installation are still running. Stop all nodes first.');
  return database;
}

/**
 * Throws if the database belongs to another data folder, or the folder to another database. Resolves to the
 * installation's id.
 */
export async function checkFolder(sql: Sql, folder: DataFolder): Promise<string> {
  const { id, state } = await sql.selectFrom('installation').selectAll().executeTakeFirstOrThrow();
  const folderInstallationId = existsSync(folder.postgresId) ? readFileSync(folder.postgresId, 'utf8').trim() : null;
  if (folderInstallationId === null && state === 'bound')
    throw new SettingError(
      `${folder.root} is not this installation's data folder. Mount the data folder that the other nodes use. If that folder is lost, write ${id} into ${folder.postgresId}.`,
    );
  if (folderInstallationId !== null && folderInstallationId !== id)
    throw new SettingError(
      `${folder.root} belongs to a different database than the one at TOWLINE_DATABASE_URL. To abandon the previous database, delete ${folder.postgresId}.`,
    );
  return id;
}

/**
 * Marks the folder as belonging to this database, and then marks the database as bound to a folder. `between` runs
 * between the two writes.
 */
export async function bindFolder(database: Database, folder: DataFolder, between?: () => Promise<void>): Promise<void> {
  await writeOnce(folder.postgresId, `${await checkFolder(database.read, folder)}\n`);
  await between?.();
  await database.write((sql) => sql.updateTable('installation').set({ state: 'bound' }).execute());
}
