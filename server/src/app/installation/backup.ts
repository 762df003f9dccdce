import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { InputError } from '@towline/shared';
import { snapshotSqlite } from '../../db/sqlite.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { syncPath } from '../../storage/disk/durable.ts';
import { type Config, SettingError } from '../config.ts';
import { dataFolderAt } from './data-folder.ts';
import { refuseLostDatabase } from './database.ts';

/**
 * Writes a backup that can itself be used as a data folder. It is renamed to `target` only when it is complete. Returns
 * the names of the files in it.
 */
export async function backUp(config: Config, target: string): Promise<string[]> {
  const from = dataFolderAt(config.TOWLINE_DATA_DIR);
  if (config.TOWLINE_DATABASE_URL || existsSync(from.postgresId))
    throw new SettingError(
      `This installation uses PostgreSQL. Back it up with pg_dump, and keep secret.key and postgres.id from ${from.root} with the dump.`,
    );
  await refuseLostDatabase(from);
  let temporaryFolder: string | undefined;
  try {
    if ((await readdir(target).catch(nullIfMissing))?.length)
      throw new InputError(`${target} is not empty. Choose a new or empty folder.`);
    await mkdir(dirname(target), { recursive: true });
    temporaryFolder = await mkdtemp(join(dirname(target), `.${basename(target)}-`));
    const to = dataFolderAt(temporaryFolder);
    snapshotSqlite(from.database, to.database);
    await copyFile(from.secretKey, to.secretKey).catch(nullIfMissing);
    const names = await readdir(temporaryFolder);
    for (const name of [...names, '']) await syncPath(join(temporaryFolder, name));
    await rename(temporaryFolder, target);
    await syncPath(dirname(target));
    return names;
  } catch (error) {
    if (temporaryFolder) await rm(temporaryFolder, { recursive: true, force: true });
    throw systemCode(error)
      ? new InputError(`The backup could not be written to ${target} (${systemCode(error)}).`)
      : error;
  }
}
