// A disk that is not mounted leaves a bare folder at its mount point. Writing there would fill the wrong disk, and the
// files would be hidden once the disk is mounted again.
import { opendir, realpath, stat } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { failureSchema, isCollected, type SettingsOf } from '@towline/shared';
import { fromJson } from '../db/json.ts';
import type { MountRow } from '../db/local-schema.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { HOUR } from '../lib/clock.ts';
import { diskMissing, nullIfMissing, throwStorageError } from '../model/storage-error.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { mountPointOf } from '../storage/disk/folders.ts';
import { openSettingsOf } from './connection-store.ts';
import { holdConnection, releaseConnection } from './hold-connection.ts';

const REPORT_AGAIN_AFTER_MS = HOUR;

/** Hidden entries are ignored. An unreadable folder counts as not empty. */
async function isEmpty(folder: string): Promise<boolean> {
  for await (const { name } of await opendir(folder).catch(() => [{ name: 'unreadable' }]))
    if (!name.startsWith('.')) return false;
  return true;
}

type Identity = Pick<MountRow, 'inode' | 'mount_point'>;

/**
 * Returns null if the root does not exist. The mount point is looked up only if the inode differs from the recorded
 * one.
 */
async function identityOf(root: string, recorded?: Identity): Promise<Identity | null> {
  const real = await realpath(root).catch(nullIfMissing);
  if (real === null) return null;
  const inode = String((await stat(real, { bigint: true })).ino);
  return { inode, mount_point: inode === recorded?.inode ? recorded.mount_point : await mountPointOf(real) };
}

/**
 * Call this when the root is a different folder than the recorded one. It is a bare mount point if the old mount is
 * gone. In a container the root is always a mount point, so the evidence there is that a folder which was in use has
 * become empty. That rule does not apply to collected folders, which are emptied and replaced all the time.
 */
async function isBareMountPoint(
  recorded: MountRow,
  { mount_point: mountPoint }: Identity,
  settings: SettingsOf<'folder'>,
): Promise<boolean> {
  if (mountPoint !== recorded.mount_point) return recorded.mount_point.startsWith(join(mountPoint, sep));
  return recorded.is_used === 1 && !isCollected(settings) && isEmpty(settings.root);
}

/** Records which disk each server folder is on, and puts a connection on hold while its disk is missing. */
export class Mounts {
  readonly #queue: QueueContext;
  readonly #justReleased: string[] = [];
  /**
   * When each connection's missing disk was last reported. An entry stays until this node sees the disk again, because
   * an edit, or another node that still has the disk, can end the hold without ending the outage.
   */
  readonly #reportedAt = new Map<string, number>();

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  /**
   * Throws if the disk is missing. If the root has never been seen, the code that uses it reports the error instead.
   */
  async check(row: ConnectionRow, { isStaging = false } = {}): Promise<void> {
    const now = this.#queue.clock.now();
    // This is decided before the disk is checked. A slow check can finish after the hold has ended, and must not
    // report the same outage again.
    const isReported =
      row.held !== null || now - (this.#reportedAt.get(row.id) ?? Number.NEGATIVE_INFINITY) < REPORT_AGAIN_AFTER_MS;
    if (await this.#isMounted(row, isStaging)) return;
    const error = diskMissing(row.name);
    await holdConnection(this.#queue, row, error.toFailure(), { isReported });
    if (!isReported) this.#reportedAt.set(row.id, now);
    throw error;
  }

  /** Accepts the folder that is now at the root as the correct one. */
  async accept(row: ConnectionRow): Promise<void> {
    await this.#queue.database.write((sql) => sql.deleteFrom('mounts').where('connection_id', '=', row.id).execute());
    await this.remember(row);
    await this.releaseRemounted();
  }

  /** Records a server folder that is new, or has a new root, before any transfer uses it. */
  async remember(row: ConnectionRow): Promise<void> {
    const settings = openSettingsOf(row);
    if (settings.type !== 'folder' || (await this.#recordOf(row, settings))) return;
    const identity = await identityOf(settings.root).catch(() => null);
    if (identity) await this.#record(row, settings, identity, !(await isEmpty(settings.root)));
  }

  /** Records the folders that an earlier version stored, and those whose root did not exist when they were added. */
  async rememberAll(): Promise<void> {
    for (const row of await this.#queue.database.read.selectFrom('connections').selectAll().execute())
      await this.remember(row);
  }

  /** Ends the holds of connections whose disks are mounted again. */
  async releaseRemounted(): Promise<void> {
    const held = this.#queue.database.read.selectFrom('connections').selectAll().where('held', 'is not', null);
    const rows = await held.execute();
    // Release these again: an attempt that found the disk missing may have started waiting just after the last release.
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
    const recorded = await this.#recordOf(row, settings);
    const current = await identityOf(settings.root, recorded).catch(throwStorageError);
    if (!current) return !recorded;
    if (recorded && recorded.inode !== current.inode && (await isBareMountPoint(recorded, current, settings)))
      return false;
    const wasUsed = recorded?.inode === current.inode && recorded.is_used === 1;
    const isUsed = wasUsed || isStaging || !(await isEmpty(settings.root));
    if (recorded?.inode !== current.inode || isUsed !== wasUsed) await this.#record(row, settings, current, isUsed);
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
