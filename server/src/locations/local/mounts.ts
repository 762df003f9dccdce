// A disk that is not mounted leaves a bare folder at its mount point. Writing there would fill another disk, and the
// files would be hidden once the disk is back.
import { opendir, realpath, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { failureSchema, isCollected, type SettingsOf } from '@towline/shared';
import { diskMissing, nullIfMissing, throwStorageError } from '../../core/storage-error.ts';
import { fromJson } from '../../db/json.ts';
import type { MountRow } from '../../db/local-schema.ts';
import type { ConnectionRow } from '../../db/schema.ts';
import { mountPointOf } from '../../disk/folders.ts';
import { HOUR } from '../../lib/clock.ts';
import { holdConnection, releaseConnection } from '../../queue/hold-connection.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import { openSettingsOf } from '../connections/connection-store.ts';

const REPORT_AGAIN_AFTER_MS = HOUR;

/** Hidden entries do not count. A folder that may not be read counts as not empty. */
async function isEmpty(folder: string): Promise<boolean> {
  for await (const { name } of await opendir(folder).catch(() => [{ name: 'unreadable' }]))
    if (!name.startsWith('.')) return false;
  return true;
}

type Identity = Pick<MountRow, 'inode' | 'mount_point'>;

/** Null if the root does not exist. The mount point is looked up only if the inode is not the known one. */
async function identityOf(root: string, known?: Identity): Promise<Identity | null> {
  const real = await realpath(root).catch(nullIfMissing);
  if (real === null) return null;
  const inode = String((await stat(real, { bigint: true })).ino);
  return { inode, mount_point: inode === known?.inode ? known.mount_point : await mountPointOf(real) };
}

/**
 * Another folder than before is at the root. That is a bare mount point if the old mount is gone. In a container the
 * root stays a mount point, so there the sign is that a folder in use has become empty. Collectors empty and replace
 * their folders all the time.
 */
async function isBareMountPoint(
  known: MountRow,
  { mount_point: mountPoint }: Identity,
  settings: SettingsOf<'folder'>,
): Promise<boolean> {
  if (mountPoint !== known.mount_point) return known.mount_point.startsWith(join(mountPoint, sep));
  return known.is_used === 1 && !isCollected(settings) && isEmpty(settings.root);
}

/** Remembers which disk each server folder is on, and holds a connection while its disk is missing. */
export class Mounts {
  readonly #queue: QueueContext;
  readonly #justReleased: string[] = [];
  /**
   * By connection, until this node sees the disk again. An edit, or another node that still has the disk, ends a hold
   * without ending the outage.
   */
  readonly #reportedAt = new Map<string, number>();

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  /** Throws if the disk is missing. A root that has never been seen is left for its use to report. */
  async check(row: ConnectionRow, { isStaging = false } = {}): Promise<void> {
    if (await this.#isMounted(row, isStaging)) return;
    const [error, now] = [diskMissing(row.name), this.#queue.clock.now()];
    const isReported = now - (this.#reportedAt.get(row.id) ?? Number.NEGATIVE_INFINITY) < REPORT_AGAIN_AFTER_MS;
    await holdConnection(this.#queue, row, error.toFailure(), { isReported });
    if (!isReported) this.#reportedAt.set(row.id, now);
    throw error;
  }

  /** Takes the folder as it is now for the right one. */
  async accept(row: ConnectionRow): Promise<void> {
    await this.#queue.database.write((sql) => sql.deleteFrom('mounts').where('connection_id', '=', row.id).execute());
    await this.remember(row);
    await this.releaseReturned();
  }

  /** Records a server folder that is new, or has a new root, before any transfer uses it. */
  async remember(row: ConnectionRow): Promise<void> {
    const settings = openSettingsOf(row);
    if (settings.type !== 'folder' || (await this.#recordOf(row, settings))) return;
    const identity = await identityOf(settings.root).catch(() => null);
    if (identity) await this.#record(row, settings, identity, !(await isEmpty(settings.root)));
  }

  /** For the folders that an earlier version stored, and those whose root did not exist when they were added. */
  async rememberAll(): Promise<void> {
    for (const row of await this.#queue.database.read.selectFrom('connections').selectAll().execute())
      await this.remember(row);
  }

  /** Ends the holds of the disks that are back. */
  async releaseReturned(): Promise<void> {
    const held = this.#queue.database.read.selectFrom('connections').selectAll().where('held', 'is not', null);
    const rows = await held.execute();
    // An attempt that saw the disk missing may have begun its wait just after the release.
    for (const id of this.#justReleased.splice(0))
      if (!rows.some((row) => row.id === id)) await releaseConnection(this.#queue, id);
    for (const row of rows)
      if (
        fromJson(row.held, failureSchema)?.code === 'disk_missing' &&
        (await this.#isMounted(row).catch(() => false))
      ) {
        await releaseConnection(this.#queue, row.id);
        this.#justReleased.push(row.id);
      }
  }

  async #isMounted(row: ConnectionRow, isStaging = false): Promise<boolean> {
    const settings = openSettingsOf(row);
    if (settings.type !== 'folder') return true;
    const known = await this.#recordOf(row, settings);
    const now = await identityOf(settings.root, known).catch(throwStorageError);
    if (!now) return !known;
    if (known && known.inode !== now.inode && (await isBareMountPoint(known, now, settings))) return false;
    const wasUsed = known?.inode === now.inode && known.is_used === 1;
    const isUsed = wasUsed || isStaging || !(await isEmpty(settings.root));
    if (known?.inode !== now.inode || isUsed !== wasUsed) await this.#record(row, settings, now, isUsed);
    this.#reportedAt.delete(row.id);
    return true;
  }

  #recordOf({ id }: ConnectionRow, { root }: SettingsOf<'folder'>): Promise<MountRow | undefined> {
    const mounts = this.#queue.database.read.selectFrom('mounts').selectAll();
    return mounts.where('connection_id', '=', id).where('root', '=', resolve(root)).executeTakeFirst();
  }

  async #record(
    { id }: ConnectionRow,
    { root }: SettingsOf<'folder'>,
    identity: Identity,
    isUsed: boolean,
  ): Promise<void> {
    const values = { connection_id: id, root: resolve(root), ...identity, is_used: isUsed ? 1 : 0 } as const;
    await this.#queue.database.write(async (sql) => {
      if (!(await sql.selectFrom('connections').select('id').where('id', '=', id).executeTakeFirst())) return;
      await sql
        .insertInto('mounts')
        .values(values)
        .onConflict((conflict) => conflict.column('connection_id').doUpdateSet(values))
        .execute();
    });
  }
}
