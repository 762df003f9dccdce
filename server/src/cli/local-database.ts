import { readConfig } from '../config.ts';
import type { Database } from '../db/database.ts';
import { openDataFolder } from '../wiring/data-folder.ts';

/** For the commands that work on the server's own data, whether or not it is running. */
export async function withDatabase<T>(work: (database: Database) => Promise<T>): Promise<T> {
  const config = readConfig(process.env);
  const { openDatabase } = await import('../wiring/database.ts');
  const database = await openDatabase(config, openDataFolder(config));
  return work(database).finally(() => database.close());
}
