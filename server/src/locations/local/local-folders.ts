import { constants } from 'node:fs';
import { access, realpath, rename } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import { invalidField, isCollected, isDropFolder, type SettingsOf, type User } from '@towline/shared';
import { type Action, type Actor, permitted, visibleTo } from '../../access/can.ts';
import type { Job } from '../../core/job.ts';
import { type Location, locationOf } from '../../core/location.ts';
import { STAGING_PREFIX } from '../../core/staging.ts';
import { nullIfMissing } from '../../core/storage-error.ts';
import type { Database } from '../../db/database.ts';
import { locationsByName } from '../../db/named.ts';
import type { ConnectionRow } from '../../db/schema.ts';
import { refusesLinksIn, statOrNull } from '../../disk/durable.ts';
import { ownershipOf } from '../../disk/ownership.ts';
import { mayConnect } from '../connections/connection-settings.ts';
import { openSettingsOf } from '../connections/connection-store.ts';
import { LocalFolder } from './local-folder.ts';
import type { Mounts } from './mounts.ts';

type Owner = Pick<User, 'id' | 'name'>;

interface ServerFolder {
  row: ConnectionRow;
  settings: SettingsOf<'folder'>;
}

/** The folders on the server's own disks: each user's home, and the connections of the type `folder`. */
export class LocalFolders {
  /** Holds the homes. */
  readonly root: string;
  readonly #database: Database;
  readonly #mounts: Mounts;
  /** By the real path of their server folders, those that the sweep is known to find. */
  readonly #stagingFolders = new Map<string, string | null>();

  constructor(root: string, database: Database, mounts: Mounts) {
    this.#mounts = mounts;
    this.root = root;
    this.#database = database;
  }

  homeOf(user: Owner): LocalFolder {
    return new LocalFolder(locationOf(null, user.id), user.id, join(this.root, user.name));
  }

  /** With no name, the user's home. */
  async named(user: Actor, action: Action, name: string | null | undefined): Promise<LocalFolder> {
    if (!name) return this.homeOf(user);
    const folder = await this.at((await locationsByName(this.#database.read, user.id))(name, 'location'));
    if (!folder) throw invalidField('location', `"${name}" is no folder on the server that you may use.`);
    permitted(user, action, { owner_id: folder.ownerId }, 'connection');
    return folder;
  }

  /** The user's home, and the server folders of the user and of the user's teams. */
  async visibleTo(user: Actor): Promise<LocalFolder[]> {
    const rows = await this.#database.read.selectFrom('connections').selectAll().where(visibleTo(user)).execute();
    const ids = rows.flatMap((row) => (openSettingsOf(row).type === 'folder' ? row.id : []));
    const folders = await Promise.all(ids.map((id) => this.at(locationOf(id, user.id))));
    return [this.homeOf(user), ...folders.filter((folder) => folder !== null)];
  }

  /** Where a transfer of this owner went, by the name that it shows. Null while that folder is on hold for its disk. */
  async shownAs(ownerId: string, name: string | null): Promise<LocalFolder | null> {
    if (name === null) return this.at(locationOf(null, ownerId));
    const own = this.#database.read
      .selectFrom('connections')
      .select('id')
      .where('owner_id', '=', ownerId)
      .where('held', 'is', null);
    const row = await own.where('name', '=', name).executeTakeFirst();
    return row ? this.at(locationOf(row.id, ownerId)) : null;
  }

  /** Null for any other location, and for one that has been removed. */
  async at(location: Location): Promise<LocalFolder | null> {
    if (location.kind === 'home') {
      const user = await this.#database.read
        .selectFrom('users')
        .select(['id', 'name'])
        .where('id', '=', location.id)
        .executeTakeFirst();
      return user ? this.homeOf(user) : null;
    }
    const found = await this.#serverFolder(location.id);
    if (!found) return null;
    const { row, settings } = found;
    return new LocalFolder({ ...location, name: row.name }, row.owner_id, settings.root, {
      ownership: () => ownershipOf(settings),
      isCollected: isCollected(settings),
      checkMounted: () => this.#mounts.check(row),
    });
  }

  /**
   * The server folder that a job is bound for, and the folder outside the data folder that its bytes go to, as far as it has
   * those. Bytes that it has already are not moved.
   */
  async placesOf({ destination, source, checkpoint }: Job): Promise<{ root: string | null; staging: string | null }> {
    const found = destination.kind === 'connection' ? await this.#serverFolder(destination.id) : null;
    const kept = checkpoint?.staged;
    // An upload has no other copy.
    const isStagedThere = found && !isDropFolder(found.settings) && source.kind !== 'upload';
    if (isStagedThere) await this.#mounts.check(found.row, { isStaging: true });
    const root = found && (await realpath(found.settings.root).catch(() => null));
    if (kept && !isAbsolute(kept)) return { root, staging: null };
    if (kept && (await statOrNull(kept).catch(() => null))) return { root, staging: dirname(kept) };
    if (!isStagedThere || !root) return { root, staging: null };
    const isWritable = await access(root, constants.R_OK | constants.W_OK | constants.X_OK).then(
      () => true,
      () => false,
    );
    return { root, staging: isWritable ? await this.#stagingIn(root) : null };
  }

  /** The real paths of all server folders that are there, or of those with certain settings. */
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

  /** Moves a removed account's folder away, so that a later account of that name does not get its files. */
  async setAside(user: Owner): Promise<void> {
    await rename(this.homeOf(user).root, join(this.root, `.removed-${user.name}-${user.id}`)).catch(nullIfMissing);
  }

  /**
   * Named after the installation and its last restore, so that two which share a folder do not sweep away each other's
   * files. Null on a disk without hard links, where a staged file would have to be copied beside itself.
   */
  async #stagingIn(root: string): Promise<string | null> {
    const known = this.#stagingFolders.get(root);
    if (known !== undefined) return known;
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
    const usable = (await refusesLinksIn(path)) ? null : path;
    this.#stagingFolders.set(root, usable);
    return usable;
  }

  async #serverFolder(id: string): Promise<ServerFolder | null> {
    const row = await this.#database.read
      .selectFrom('connections')
      .innerJoin('users', 'users.id', 'connections.owner_id')
      .selectAll('connections')
      .select(['admin', 'is_team'])
      .where('connections.id', '=', id)
      .executeTakeFirst();
    const settings = row && openSettingsOf(row);
    const isUsable = row && settings?.type === 'folder' && mayConnect(row, settings);
    return isUsable ? { row, settings } : null;
  }
}
