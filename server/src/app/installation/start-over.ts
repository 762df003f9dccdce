import { openSqlite } from '../../db/sqlite.ts';
import { withTeardown } from '../../lib/teardown.ts';
import { type Config, SettingError } from '../config.ts';
import { openDataFolder, setAside } from './data-folder.ts';
import { findDatabaseLoss, lockFolder } from './database.ts';

/**
 * Creates a new SQLite database for a data folder that has lost its own, and deletes nothing. If this is interrupted at
 * any point, the server still rejects the folder. Resolves to the folder that holds the old files.
 */
export async function startOver(config: Config): Promise<string> {
  if (config.TOWLINE_DATABASE_URL)
    throw new SettingError(
      'This command is only for a lost SQLite database, but TOWLINE_DATABASE_URL is set to PostgreSQL.',
    );
  const folder = openDataFolder(config);
  const { database } = folder;
  if (!(await findDatabaseLoss(folder)))
    throw new SettingError(`No database is missing or damaged in ${folder.root}, so nothing was changed.`);
  return withTeardown(async (defer) => {
    defer(await lockFolder(folder, 'Stop that server first.'));
    const remains = [folder.staging, `${database}-wal`, `${database}-shm`, database, folder.generation];
    const keptIn = await setAside(folder, remains);
    await (await openSqlite(database)).close();
    return keptIn;
  });
}
