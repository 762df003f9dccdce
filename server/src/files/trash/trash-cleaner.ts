import { readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { inBatches, TRASH_DAYS } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import type { Database } from '../../db/database.ts';
import type { TrashRow } from '../../db/local-schema.ts';
import type { Schema } from '../../db/schema.ts';
import { MiB } from '../../lib/bytes.ts';
import { type Clock, DAY, MINUTE } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { DatabaseUnavailableError } from '../../lib/loop.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { type DiskUsage, ENTRIES_PER_BATCH, removeTree, reservedBytesOf } from '../../storage/disk/folders.ts';

const ROWS_PER_READ = 500;
const FULL_BELOW_BYTES = MiB;
/** This prefix gives a name the timestamp zero, so the next sweep completes an interrupted deletion. */
const PURGED_PREFIX = '0-';
const TIME_IN_NAME = /^(\d+)-(\d+-)?[\da-f]{16}(\.part)?$/;
export const UNFINISHED_SUFFIX = '.part';
/** A recently deleted file is not purged to create headroom, so that Undo still works. */
const UNDO_GRACE_MS = 10 * MINUTE;

/** The free space that the trash leaves on a disk for other programs. */
function headroomOf({ totalBytes }: DiskUsage): number {
  return Math.min(1024 * MiB, totalBytes / 8);
}

type Stored = Pick<TrashRow, 'id' | 'trash_folder'>;
type Rows = SelectQueryBuilder<Schema, 'trash', object>;

/**
 * The entry is renamed before it is deleted, so that a concurrent restore gets either all of a folder or none of it.
 */
async function deleteStored({ id, trash_folder }: Stored): Promise<void> {
  const [stored, purged] = [join(trash_folder, id), join(trash_folder, PURGED_PREFIX + id)];
  await rename(stored, purged).catch(nullIfMissing);
  await removeTree(purged).catch(async (error: unknown) => {
    // Undo the rename: the rest of the folder stays in the trash, and a restore looks for its old name.
    await rename(purged, stored);
    throw error;
  });
  await removeTree(stored + UNFINISHED_SUFFIX);
}

/** Permanently deletes files from the trash: on request, when they expire, and when their disk needs space. */
export class TrashCleaner {
  readonly #dataTrash: string;
  readonly #database: Database;
  readonly #clock: Clock;
  readonly #log: Log;
  readonly #measure: (path: string) => Promise<DiskUsage>;

  constructor(
    dataTrash: string,
    { database, clock, log }: { database: Database; clock: Clock; log: Log },
    measure: (path: string) => Promise<DiskUsage>,
  ) {
    this.#dataTrash = dataTrash;
    this.#database = database;
    this.#clock = clock;
    this.#log = log;
    this.#measure = measure;
  }

  /**
   * Resolves to the rows whose files could not be deleted. Those rows are kept, so that the deletion is tried again.
   */
  async purge<Row extends Stored>(rows: Row[]): Promise<Row[]> {
    const failures = new Map<Row, unknown>();
    for (const batch of inBatches(rows, ENTRIES_PER_BATCH)) {
      await Promise.all(batch.map((row) => deleteStored(row).catch((error: unknown) => failures.set(row, error))));
      const ids = batch.filter((row) => !failures.has(row)).map(({ id }) => id);
      if (ids.length > 0) await this.#database.write((sql) => sql.deleteFrom('trash').where('id', 'in', ids).execute());
    }
    if (failures.size > 0) this.#logFailure([...failures.values()][0]);
    return [...failures.keys()];
  }

  /** Purges the oldest of the selected rows until `bytes` have been freed. Files that cannot be deleted are skipped. */
  async purgeOldest(
    select: (rows: Rows) => Rows,
    bytes = Number.POSITIVE_INFINITY,
  ): Promise<{ bytes: number; isComplete: boolean }> {
    const oldest = select(this.#rows).selectAll().orderBy('removed_at').orderBy('id').limit(ROWS_PER_READ);
    let [freed, failedCount] = [0, 0];
    while (freed < bytes) {
      const chosen: TrashRow[] = [];
      for (const row of await oldest.offset(failedCount).execute()) {
        if (freed >= bytes) break;
        chosen.push(row);
        freed += row.size;
      }
      if (chosen.length === 0) break;
      for (const { size } of await this.purge(chosen)) {
        freed -= size;
        failedCount += 1;
      }
    }
    return { bytes: freed, isComplete: failedCount === 0 };
  }

  /** Returns the total size of all users' trash on the disk that contains this path. */
  async bytesOnDiskOf(path: string): Promise<number> {
    const onDisk = await this.#onDiskOf(path);
    const { bytes } = await onDisk(this.#rows)
      .select(({ fn }) => fn.sum<number | string | null>('size').as('bytes'))
      .executeTakeFirstOrThrow();
    return Number(bytes);
  }

  /** Frees about `bytes` on the disk that contains this path. Resolves to the number of bytes freed. */
  async free(path: string, bytes: number, minAgeMs = 0): Promise<number> {
    const [onDisk, latest] = [await this.#onDiskOf(path), this.#clock.now() - minAgeMs];
    const select = (rows: Rows): Rows => (minAgeMs ? onDisk(rows).where('removed_at', '<', latest) : onDisk(rows));
    const { bytes: purged } = await this.purgeOldest(select, bytes);
    if (purged > 0)
      this.#log.info({ event: 'trash.evicted', bytes: purged }, 'deleted files from the trash to free disk space');
    return purged;
  }

  /**
   * Frees space for a file of this size, and resolves to whether it fits now. Nothing is deleted if the file would not
   * fit even with an empty trash.
   */
  async freeSpaceFor(path: string, size: number): Promise<boolean> {
    const usage = await this.#measure(path);
    const missing = size + reservedBytesOf(usage) - usage.freeBytes;
    if (missing > (await this.bytesOnDiskOf(path))) return false;
    return missing <= 0 || (await this.free(path, missing)) >= missing;
  }

  async isFull(path: string): Promise<boolean> {
    return (await this.#measure(path)).freeBytes < FULL_BELOW_BYTES;
  }

  /**
   * Frees space for other programs and for the database on nearly full disks. A trash that is smaller than the free
   * space is kept, because deleting it would gain little.
   */
  async keepHeadroom(): Promise<void> {
    for (const folder of await this.#folders()) {
      const usage = await this.#measure(folder).catch(() => null);
      const missing = usage ? headroomOf(usage) - usage.freeBytes : 0;
      if (usage && missing > 0 && (await this.bytesOnDiskOf(folder)) > usage.freeBytes)
        await this.free(folder, missing, UNDO_GRACE_MS).catch((err: unknown) => this.#logFailure(err));
    }
  }

  /**
   * Deletes expired files. If a trash folder's disk is not mounted, its rows are kept for one more retention period.
   */
  async expire(): Promise<void> {
    const periodMs = TRASH_DAYS * DAY;
    const cutoff = this.#clock.now() - periodMs;
    for (const folder of new Set([this.#dataTrash, ...(await this.#folders())])) {
      const names = await readdir(folder).catch(() => null);
      const before = names ? cutoff : cutoff - periodMs;
      const deleteExpiredOrphans = async (): Promise<void> => {
        for (const name of names ?? [])
          if (Number(TIME_IN_NAME.exec(name)?.[1]) < cutoff) await removeTree(join(folder, name));
      };
      await this.purgeOldest((rows) => rows.where('trash_folder', '=', folder).where('removed_at', '<', before))
        .then(deleteExpiredOrphans)
        .catch((err: unknown) => this.#logFailure(err));
    }
  }

  get #rows(): Rows {
    return this.#database.read.selectFrom('trash');
  }

  async #folders(): Promise<string[]> {
    return (await this.#rows.select('trash_folder').distinct().execute()).map(({ trash_folder }) => trash_folder);
  }

  /** Device numbers differ between reboots and between nodes, so they are read each time and never stored. */
  async #onDiskOf(path: string): Promise<(rows: Rows) => Rows> {
    const [{ dev }, folders] = [await stat(path), ['']];
    for (const folder of await this.#folders())
      if ((await stat(folder).catch(() => null))?.dev === dev) folders.push(folder);
    return (rows) => rows.where('trash_folder', 'in', folders);
  }

  /** Only logs the error, because one folder that cannot be cleaned must not stop the others. */
  #logFailure(err: unknown): void {
    if (!(err instanceof DatabaseUnavailableError)) this.#log.error({ err }, 'deleting from the trash failed');
  }
}
