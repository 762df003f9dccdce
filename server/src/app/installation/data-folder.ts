import { accessSync, constants, mkdirSync } from 'node:fs';
import { mkdtemp, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { nullIfMissing } from '../../model/storage-error.ts';
import { systemCode } from '../../model/transfer-error.ts';
import { syncFolder } from '../../storage/disk/durable.ts';
import { type Config, SettingError } from '../config.ts';

export interface DataFolder {
  root: string;
  database: string;
  /** This file exists only if the data is in PostgreSQL. It contains the installation's id. */
  postgresId: string;
  /**
   * This file contains the database's count of starts and stops from when the database was last used with this folder.
   */
  generation: string;
  serveLock: string;
  secretKey: string;
  staging: string;
  files: string;
  /** This folder exists only while it has contents. */
  trash: string;
}

export function dataFolderAt(root: string): DataFolder {
  return {
    root,
    database: join(root, 'towline.db'),
    postgresId: join(root, 'postgres.id'),
    generation: join(root, 'generation'),
    serveLock: join(root, 'serve.lock'),
    secretKey: join(root, 'secret.key'),
    staging: join(root, 'staging'),
    files: join(root, 'files'),
    trash: join(root, 'trash'),
  };
}

/**
 * Creates the data folder if necessary. A folder that Towline creates is inaccessible to other users of the machine.
 */
export function openDataFolder({ TOWLINE_DATA_DIR: root }: Config): DataFolder {
  const folder = dataFolderAt(root);
  try {
    mkdirSync(folder.staging, { recursive: true, mode: 0o700 });
    mkdirSync(folder.files, { recursive: true });
    accessSync(root, constants.W_OK);
  } catch (error) {
    throw new SettingError(
      `TOWLINE_DATA_DIR is invalid. ${root} is not a folder that this user can write to (${systemCode(error)}).`,
    );
  }
  return folder;
}

/** Moves the given paths, if they exist, into a new folder that Towline never empties. Resolves to that folder. */
export async function setAside({ root }: DataFolder, paths: string[]): Promise<string> {
  const aside = await mkdtemp(join(root, `set-aside-${new Date().toISOString().slice(0, 10)}-`));
  for (const path of paths) await rename(path, join(aside, basename(path))).catch(nullIfMissing);
  await syncFolder(aside);
  await syncFolder(root);
  return aside;
}
