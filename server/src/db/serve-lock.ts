import BetterSqlite from 'better-sqlite3';
import { systemCode } from '../model/transfer-error.ts';

/**
 * Makes this process the only server on a data folder, so that it can take over interrupted work immediately. It uses
 * SQLite's file lock, which the operating system releases when the holder dies. Returns a function that releases the
 * lock, or null if another process holds it.
 */
export function takeServeLock(path: string): (() => void) | null {
  const lock = new BetterSqlite(path, { timeout: 1000 });
  try {
    lock.exec('pragma journal_mode = memory; begin exclusive');
    return () => lock.close();
  } catch (error) {
    lock.close();
    if (systemCode(error) === 'SQLITE_BUSY') return null;
    throw error;
  }
}
