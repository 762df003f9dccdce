import { readdir, rename, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { inBatches, TRASH_DAYS } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import { nullIfMissing } from '../../core/storage-error.ts';
import type { Database } from '../../db/database.ts';
import type { TrashRow } from '../../db/local-schema.ts';
import type { Schema } from '../../db/schema.ts';
import { type DiskUsage, ENTRIES_PER_BATCH, removeTree, reserveOf } from '../../disk/folders.ts';
import { MiB } from '../../lib/bytes.ts';
import { type Clock, DAY, MINUTE } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';

const ROWS_PER_READ = 500;
const FULL_BELOW_BYTES = MiB;
/** Gives a name the time zero, so the next sweep finishes a deletion that was interrupted. */
const PURGED_PREFIX = '0-';
const TIME_IN_NAME = /^(\d+)-(\d+-)?[\da-f]{16}(\.part)?$/;
export const UNFINISHED_SUFFIX = '.part';
/** A file that has just been deleted is not purged for the headroom, so that Undo works. */
const SPARED_FOR_MS = 10 * MINUTE;

/** The room that the trash leaves on a disk for other programs. */
function headroomOf({ totalBytes }: DiskUsage): number {
  return Math.min(1024 * MiB, totalBytes / 8);
}

type Stored = Pick<TrashRow, 'id' | 'trash_folder'>;
type Rows = SelectQueryBuilder<Schema, 'trash', object>;

/** The entry is renamed first, so that a restore at the same moment gets all of a folder or none of it. */
async function deleteStored({ id, trash_folder }: Stored): Promise<void> {
  const [stored, purged] = [join(trash_folder, id), join(trash_folder, PURGED_PREFIX + id)];
  await rename(stored, purged).catch(nullIfMissing);
  await removeTree(purged).catch(async (error: unknown) => {
    // The rest of a folder stays in the trash, and a restore looks for the folder's old name.
    await rename(purged, stored);
    throw error;
  });
  await removeTree(stored + UNFINISHED_SUFFIX);
}

/** Deletes files in the trash permanently: on request, when they expire, and when their disk needs room. */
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

  /** Resolves to the rows whose files the disk refused to delete. Those rows stay, so that they are tried again. */
  async purge<Row extends Stored>(rows: Row[]): Promise<Row[]> {
    const refused = new Map<Row, unknown>();
    for (const batch of inBatches(rows, ENTRIES_PER_BATCH)) {
      await Promise.all(batch.map((row) => deleteStored(row).catch((error: unknown) => refused.set(row, error))));
      const ids = batch.filter((row) => !refused.has(row)).map(({ id }) => id);
      if (ids.length > 0) await this.#database.write((sql) => sql.deleteFrom('trash').where('id', 'in', ids).execute());
    }
    if (refused.size > 0) this.#noteFailure([...refused.values()][0]);
    return [...refused.keys()];
  }

  /** Purges the oldest of these rows until `bytes` have been freed. It passes over files that cannot be deleted. */
  async purgeOldest(
    select: (rows: Rows) => Rows,
    bytes = Number.POSITIVE_INFINITY,
  ): Promise<{ bytes: number; isComplete: boolean }> {
    const oldest = select(this.#rows).selectAll().orderBy('removed_at').orderBy('id').limit(ROWS_PER_READ);
    let [freed, refusedCount] = [0, 0];
    while (freed < bytes) {
      const chosen: TrashRow[] = [];
      for (const row of await oldest.offset(refusedCount).execute()) {
        if (freed >= bytes) break;
        chosen.push(row);
        freed += row.size;
      }
      if (chosen.length === 0) break;
      for (const { size } of await this.purge(chosen)) {
        freed -= size;
        refusedCount += 1;
      }
    }
    return { bytes: freed, isComplete: refusedCount === 0 };
  }

  /** The bytes of all users' trash on the disk that holds this path. */
  async bytesOnDiskOf(path: string): Promise<number> {
    const onDisk = await this.#onDiskOf(path);
    const { bytes } = await onDisk(this.#rows)
      .select(({ fn }) => fn.sum<number | string | null>('size').as('bytes'))
      .executeTakeFirstOrThrow();
    return Number(bytes);
  }

  /** Frees about so many bytes on the disk that holds this path. Resolves to the bytes that were freed. */
  async free(path: string, bytes: number, sparedForMs = 0): Promise<number> {
    const [onDisk, latest] = [await this.#onDiskOf(path), this.#clock.now() - sparedForMs];
    const select = (rows: Rows): Rows => (sparedForMs ? onDisk(rows).where('removed_at', '<', latest) : onDisk(rows));
    const { bytes: purged } = await this.purgeOldest(select, bytes);
    if (purged > 0) this.#log.info({ event: 'trash.evicted', bytes: purged }, 'the trash made room on its disk');
    return purged;
  }

  /** Resolves to whether a file of this size fits now. Nothing is deleted if even an empty trash would leave too little room. */
  async makeRoom(path: string, size: number): Promise<boolean> {
    const usage = await this.#measure(path);
    const missing = size + reserveOf(usage) - usage.freeBytes;
    if (missing > (await this.bytesOnDiskOf(path))) return false;
    return missing <= 0 || (await this.free(path, missing)) >= missing;
  }

  async isFull(path: string): Promise<boolean> {
    return (await this.#measure(path)).freeBytes < FULL_BELOW_BYTES;
  }

  /**
   * Makes room for other programs, and for the database, on a disk that is nearly full. A trash that is smaller than the
   * free room stays, since deleting it would gain little.
   */
  async keepHeadroom(): Promise<void> {
    for (const folder of await this.#folders()) {
      const usage = await this.#measure(folder).catch(() => null);
      const missing = usage ? headroomOf(usage) - usage.freeBytes : 0;
      if (usage && missing > 0 && (await this.bytesOnDiskOf(folder)) > usage.freeBytes)
        await this.free(folder, missing, SPARED_FOR_MS).catch((err: unknown) => this.#noteFailure(err));
    }
  }

  /** Deletes what has expired. A trash folder whose disk is not mounted keeps its rows for a further period. */
  async expire(): Promise<void> {
    const periodMs = TRASH_DAYS * DAY;
    const cutoff = this.#clock.now() - periodMs;
    for (const folder of new Set([this.#dataTrash, ...(await this.#folders())])) {
      const names = await readdir(folder).catch(() => null);
      const before = names ? cutoff : cutoff - periodMs;
      const withoutRows = async (): Promise<void> => {
        for (const name of names ?? [])
          if (Number(TIME_IN_NAME.exec(name)?.[1]) < cutoff) await removeTree(join(folder, name));
      };
      await this.purgeOldest((rows) => rows.where('trash_folder', '=', folder).where('removed_at', '<', before))
        .then(withoutRows)
        .catch((err: unknown) => this.#noteFailure(err));
    }
  }

  get #rows(): Rows {
    return this.#database.read.selectFrom('trash');
  }

  async #folders(): Promise<string[]> {
    return (await this.#rows.select('trash_folder').distinct().execute()).map(({ trash_folder }) => trash_folder);
  }

  /** Device numbers change between reboots and nodes, so they are compared now and never stored. */
  async #onDiskOf(path: string): Promise<(rows: Rows) => Rows> {
    const [{ dev }, folders] = [await stat(path), ['']];
    for (const folder of await this.#folders())
      if ((await stat(folder).catch(() => null))?.dev === dev) folders.push(folder);
    return (rows) => rows.where('trash_folder', 'in', folders);
  }

  /** One folder that cannot be cleaned must not stop the others. */
  #noteFailure(err: unknown): void {
    this.#log.error({ err }, 'deleting from the trash failed');
  }
}
