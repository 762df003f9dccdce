// Checks that must run before a SQLite file is opened for use, because opening it changes it.

import { closeSync, existsSync, openSync, readSync, renameSync, statSync } from 'node:fs';
import BetterSqlite from 'better-sqlite3';
import { sql as raw } from 'kysely';
import { systemCode } from '../model/transfer-error.ts';
import type { CopyMark } from './database.ts';

export type FileState = 'sound' | 'missing' | 'empty' | 'damaged';

/** The offset of the header byte that is 2 for a database with a write-ahead log, and 1 otherwise. */
const WRITE_VERSION_OFFSET = 18;

function hasTables(native: BetterSqlite.Database): boolean {
  return native.prepare("select 1 from sqlite_master where name = 'users'").get() !== undefined;
}

function usesNoLog(path: string): boolean {
  const [descriptor, byte] = [openSync(path, 'r'), Buffer.alloc(1)];
  try {
    readSync(descriptor, byte, 0, 1, WRITE_VERSION_OFFSET);
    return byte[0] === 1;
  } finally {
    closeSync(descriptor);
  }
}

/**
 * Checks the file, which reads all of it. If a backup was copied over a crashed database, the crashed database's log is
 * moved aside.
 */
export function examineSqlite(path: string): FileState {
  if (!existsSync(path)) return 'missing';
  // SQLite would delete the log of an empty file.
  if (statSync(path).size === 0) return 'empty';
  const log = `${path}-wal`;
  if (existsSync(log) && usesNoLog(path)) renameSync(log, `${path}.replaced-wal`);
  // Open read-only if there is a log: on closing, a writer would checkpoint the log into a damaged file.
  const native = new BetterSqlite(path, { readonly: existsSync(log), timeout: 10_000 });
  try {
    if (native.pragma('quick_check(1)', { simple: true }) !== 'ok') return 'damaged';
    return hasTables(native) ? 'sound' : 'empty';
  } catch (error) {
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(systemCode(error))) return 'damaged';
    throw error;
  } finally {
    native.close();
  }
}

/**
 * A database in use always has a write-ahead log, and a copy made by `vacuum into` never has one. Call this before
 * enabling the log, which erases the difference.
 */
export function markIfCopy(native: BetterSqlite.Database): void {
  // The order of the checks matters, because a new database gets its log before its tables.
  if (hasTables(native) && native.pragma('journal_mode', { simple: true }) !== 'wal') native.pragma('user_version = 1');
}

export const sqliteCopyMark: CopyMark = {
  async isSet(sql) {
    return (await raw`select 1 from pragma_user_version where user_version = 1`.execute(sql)).rows.length > 0;
  },
  async clear(sql) {
    await raw`pragma user_version = 0`.execute(sql);
  },
};
