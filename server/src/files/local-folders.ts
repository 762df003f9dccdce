import { constants } from 'node:fs';
import { access, realpath, rename } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { invalidField, isCollected, isDropFolder, type SettingsOf, type User } from '@towline/shared';
import { type Action, type Actor, requirePermission, visibleTo } from '../accounts/can.ts';
import { mayConnect } from '../connections/connection-settings.ts';
import { findConnectionWithOwner, openSettingsOf } from '../connections/connection-store.ts';
import type { Mounts } from '../connections/mounts.ts';
import type { Database } from '../db/database.ts';
import { locationsByName } from '../db/resource-names.ts';
import type { ConnectionRow } from '../db/schema.ts';
import type { Job } from '../model/job.ts';
import { type Location, locationOf } from '../model/location.ts';
import { STAGING_PREFIX } from '../model/staging.ts';
import { nullIfMissing } from '../model/storage-error.ts';
import { lacksHardLinks, statOrNull } from '../storage/disk/durable.ts';
import { ownershipOf } from '../storage/disk/ownership.ts';
import { LocalFolder } from './local-folder.ts';

type Owner = Pick<User, 'id' | 'name'>;

interface ServerFolder {
  row: ConnectionRow;
  settings: SettingsOf<'folder'>;
}

/** The folders on the server's own disks: each user's home, and the connections of the type `folder`. */
export class LocalFolders {
  /** The folder that contains the homes. */
  readonly root: string;
  readonly #database: Database;
  readonly #mounts: Mounts;
  /** Staging folders that are already recorded for the sweep, by the real path of their server folder. */
  readonly #stagingFolders = new Map<string, string | null>();

  constructor(root: string, database: Database, mounts: Mounts) {
    this.#mounts = mounts;
    this.root = root;
    this.#database = database;
  }

  homeOf(user: Owner): LocalFolder {
    return new LocalFolder(locationOf(null, user.id), user.id, join(this.root, user.name));
  }

  /** Without a name, returns the user's home. */
  async named(user: Actor, action: Action, name: string | null | undefined): Promise<LocalFolder> {
    if (!name) return this.homeOf(user);
    const folder = await this.at((await locationsByName(this.#database.read, user.id))(name, 'location'));
    if (!folder) throw invalidField('location', `"${name}" is not a server folder that you can use.`);
    requirePermission(user, action, { owner_id: folder.ownerId }, 'connection');
    return folder;
  }

  /** The user's home, and the server folders of the user and of the user's teams. */
  async visibleTo(user: Actor): Promise<LocalFolder[]> {
    const rows = await this.#database.read.selectFrom('connections').selectAll().where(visibleTo(user)).execute();
    const ids = rows.flatMap((row) => (openSettingsOf(row).type === 'folder' ? row.id : []));
    const folders = await Promise.all(ids.map((id) => this.at(locationOf(id, user.id))));
    return [this.homeOf(user), ...folders.filter((folder) => folder !== null)];
  }

  /**
   * Finds a transfer's destination folder by the transfer's owner and its displayed destination name. Returns null
   * while that folder is on hold because its disk is missing.
   */
  async byDisplayedName(ownerId: string, name: string | null): Promise<LocalFolder | null> {
    if (name === null) return this.at(locationOf(null, ownerId));
    const ownerConnections = this.#database.read
      .selectFrom('connections')
      .select('id')
      .where('owner_id', '=', ownerId)
      .where('held', 'is', null);
    const row = await ownerConnections.where('name', '=', name).executeTakeFirst();
    return row ? this.at(locationOf(row.id, ownerId)) : null;
  }

  /** Returns null if the location is neither a home nor a usable server folder, or has been removed. */
  async at(location: Location): Promise<LocalFolder | null> {
    if (location.kind === 'home') {
      const user = await this.#database.read
        .selectFrom('users')
        .select(['id', 'name'])
        .where('id', '=', location.id)
        .executeTakeFirst();
      return user ? this.homeOf(user) : null;
    }
    const serverFolder = await this.#serverFolder(location.id);
    if (!serverFolder) return null;
    const { row, settings } = serverFolder;
    return new LocalFolder({ ...location, name: row.name }, row.owner_id, settings.root, {
      ownership: () => ownershipOf(settings),
      isCollected: isCollected(settings),
      checkMounted: () => this.#mounts.check(row),
    });
  }

  /**
   * Returns the real path of a job's destination server folder, and the job's staging folder if that is outside the
   * data folder. Each is null if the job has none. Bytes that are already staged stay in their staging folder.
   */
  async foldersForJob({
    destination,
    source,
    checkpoint,
  }: Job): Promise<{ root: string | null; staging: string | null }> {
    const serverFolder = destination.kind === 'connection' ? await this.#serverFolder(destination.id) : null;
    const stagedName = checkpoint?.staged;
    // An upload is staged in the data folder, because the staged file is its only copy.
    const stagesInServerFolder = serverFolder && !isDropFolder(serverFolder.settings) && source.kind !== 'upload';
    if (stagesInServerFolder) await this.#mounts.check(serverFolder.row, { isStaging: true });
    const root = serverFolder && (await realpath(serverFolder.settings.root).catch(() => null));
    if (stagedName && !isAbsolute(stagedName)) return { root, staging: null };
    if (stagedName && (await statOrNull(stagedName).catch(() => null))) return { root, staging: dirname(stagedName) };
    if (!stagesInServerFolder || !root) return { root, staging: null };
    const isWritable = await access(root, constants.R_OK | constants.W_OK | constants.X_OK).then(
      () => true,
      () => false,
    );
    return { root, staging: isWritable ? await this.#stagingIn(root) : null };
  }

  /** Returns the real paths of all existing server folders whose settings match `isWanted`. */
  async serverRoots(isWanted = (_settings: SettingsOf<'folder'>): boolean => true): Promise<string[]> {
    const all = (await this.#database.read.selectFrom('connections').selectAll().execute()).map(openSettingsOf);
    const roots = all.flatMap((settings) =>
      settings.type === 'folder' && isWanted(settings) ? realpath(settings.root).catch(() => []) : [],
    );
    return (await Promise.all(roots)).flat();
  }

  async stagingFolders(): Promise<string[]> {
    return (await this.#database.read.selectFrom('staging_folders').select('path').execute()).map(({ path }) => path);
  }

  /** Renames a removed account's home, so that a later account with the same name does not get its files. */
  async archiveHome(user: Owner): Promise<void> {
    await rename(this.homeOf(user).root, join(this.root, `.removed-${user.name}-${user.id}`)).catch(nullIfMissing);
  }

  /**
   * Returns the staging folder inside a server folder. Its name includes the installation's id and last restore time,
   * so that two installations that share a folder do not sweep each other's files. Returns null on a disk without hard
   * links, where a staged file would have to be copied on the same disk.
   */
  async #stagingIn(root: string): Promise<string | null> {
    const cached = this.#stagingFolders.get(root);
    if (cached !== undefined) return cached;
    const path = await this.#database.write(async (sql) => {
      const { id, restored_at } = await sql
        .selectFrom('installation')
        .select(['id', 'restored_at'])
        .executeTakeFirstOrThrow();
      const row = { path: join(root, STAGING_PREFIX + id.slice(0, 8) + (restored_at?.toString(36) ?? '')) };
      await sql
        .insertInto('staging_folders')
        .values(row)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      return row.path;
    });
    const usable = (await lacksHardLinks(path)) ? null : path;
    this.#stagingFolders.set(root, usable);
    return usable;
  }

  async #serverFolder(id: string): Promise<ServerFolder | null> {
    const row = await findConnectionWithOwner(this.#database.read, id);
    const settings = row && openSettingsOf(row);
    const isUsable = row && settings?.type === 'folder' && mayConnect(row, settings);
    return isUsable ? { row, settings } : null;
  }
}
