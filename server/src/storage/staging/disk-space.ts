import { stat } from 'node:fs/promises';
import prettyBytes from 'pretty-bytes';
import { type Clock, DAY, MINUTE, SECOND } from '../../lib/clock.ts';
import { createNamedMutex } from '../../lib/named-mutex.ts';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { Allowance } from '../../model/allowance.ts';
import { diskFull, throwStorageError } from '../../model/storage-error.ts';
import { statOrNull } from '../disk/durable.ts';
import { type DiskUsage, reservedBytesOf } from '../disk/folders.ts';

const PRECOMPUTE_ABOVE_RESERVATIONS = 100;

/** The space that a download of known size still needs. */
interface Reservation {
  ownerId: string;
  bytes: number;
  meter: SpeedMeter;
  /** The bytes that older reservations held against this one when the disk was last measured. */
  reservedBefore?: number;
}

/**
 * Returns the earned part of a reservation: what the download would write in a day at its speed over the last minute.
 * Merely declaring a size earns nothing.
 */
function earnedBytesOf({ bytes, meter }: Reservation, now: number): number {
  return Math.min(bytes, meter.recent(now) * (DAY / MINUTE));
}

/** The trash on one disk. */
interface Reclaimable {
  bytes(): Promise<number>;
  /** Resolves to the number of bytes freed. */
  free(bytes: number): Promise<number>;
}

interface AllTrash {
  bytesOnDiskOf(path: string): Promise<number>;
  free(path: string, bytes: number): Promise<number>;
}

/**
 * Keeps downloads from filling the disk. Space is reserved for each download of known size, so that two downloads
 * cannot starve each other. The whole reservation counts against the same user's other downloads. Only its earned part
 * counts against other users' downloads. The trash counts as free space, but is emptied only as bytes actually arrive,
 * so merely declaring a size deletes nothing.
 */
export class DiskSpace {
  readonly #measure: () => Promise<DiskUsage>;
  readonly #clock: Clock;
  readonly #reservedElsewhere: () => number;
  /** The usable bytes at the last measurement, minus the bytes written since. */
  #usable = 0;
  /**
   * The part of `#usable` that the trash still occupies. The trash is counted only when the free space is not enough.
   */
  #inTrash = 0;
  readonly #trash: Reclaimable;
  readonly #withLock = createNamedMutex();
  #measuredAt = Number.NEGATIVE_INFINITY;
  /** Oldest first. */
  readonly #reservations = new Set<Reservation>();
  #reservedBytes = 0;

  /** `reservedElsewhere` returns the bytes that other nodes have recently reported as reserved on the same disk. */
  constructor(measure: () => Promise<DiskUsage>, clock: Clock, reservedElsewhere: () => number, trash: Reclaimable) {
    this.#trash = trash;
    this.#reservedElsewhere = reservedElsewhere;
    this.#measure = measure;
    this.#clock = clock;
  }

  /** The reserved bytes that this node reports to the other nodes. */
  get reservedForReport(): number {
    return this.#reservedBefore(null, null);
  }

  allowance(ownerId: string): Allowance {
    const reservation: Reservation = { ownerId, bytes: 0, meter: new SpeedMeter(MINUTE, this.#clock.now()) };
    const setReserved = (bytes: number): void => {
      this.#reservedBytes += bytes - reservation.bytes;
      reservation.bytes = bytes;
      if (bytes > 0) this.#reservations.add(reservation);
      else this.#reservations.delete(reservation);
      if (bytes === 0) delete reservation.reservedBefore;
    };
    // A download that was admitted while an older one had earned little must give way when the older one speeds up.
    const reservedByOthers = (): number =>
      this.#reservedBefore(reservation, ownerId) + (reservation.bytes > 0 ? 0 : this.#reservedElsewhere());
    // Summing the other reservations takes linear time, so it is done only if the download might not fit.
    const needed = (bytes: number): number =>
      bytes + (reservation.reservedBefore ?? this.#reservedBytes + this.#reservedElsewhere()) <= this.#usable
        ? bytes
        : bytes + reservedByOthers();
    return {
      expect: async (_present, remainingBytes) => {
        setReserved(0);
        await this.#measureIfNeeded(needed(remainingBytes ?? 0));
        if (remainingBytes && needed(remainingBytes) > this.#usable) {
          const availableBytes = Math.max(0, this.#usable - reservedByOthers());
          throw diskFull(
            `: this file needs ${prettyBytes(remainingBytes)} more, but only ${prettyBytes(availableBytes)} is free`,
          );
        }
        setReserved(remainingBytes ?? 0);
      },
      spend: async (bytes, signal) => {
        await this.#measureIfNeeded(needed(bytes));
        if (needed(bytes) > this.#usable) throw diskFull();
        this.#usable -= bytes;
        reservation.meter.add(bytes, this.#clock.now());
        setReserved(Math.max(0, reservation.bytes - bytes));
        if (this.#inTrash > this.#usable) await this.#withLock('trash', signal, () => this.#reclaim());
        return bytes;
      },
      release: () => setReserved(0),
    };
  }

  /**
   * Returns the bytes that reservations older than `current` hold against this user. If `current` is not in the list,
   * all reservations count as older.
   */
  #reservedBefore(current: Reservation | null, ownerId: string | null): number {
    const now = this.#clock.now();
    let total = 0;
    for (const reservation of this.#reservations) {
      if (reservation === current) break;
      total += reservation.ownerId === ownerId ? reservation.bytes : earnedBytesOf(reservation, now);
    }
    return total;
  }

  /** Purges enough trash to cover the bytes that were granted beyond the free space. */
  async #reclaim(): Promise<void> {
    const missing = this.#inTrash - this.#usable;
    if (missing > 0) this.#inTrash -= await this.#trash.free(missing);
  }

  /** Measures the disk again, unless a recent measurement shows enough space for `bytes`. */
  async #measureIfNeeded(bytes: number): Promise<void> {
    if (bytes <= this.#usable && this.#clock.now() - this.#measuredAt < SECOND) return;
    this.#measuredAt = this.#clock.now();
    const usage = await this.#measure().catch(throwStorageError);
    const free = usage.freeBytes - reservedBytesOf(usage);
    this.#inTrash = bytes > free ? await this.#trash.bytes() : 0;
    this.#usable = free + this.#inTrash;
    if (this.#reservations.size > PRECOMPUTE_ABOVE_RESERVATIONS) this.#precomputeReservedBefore();
    else for (const reservation of this.#reservations) delete reservation.reservedBefore;
  }

  /** Computes `#reservedBefore` for every reservation in one pass. */
  #precomputeReservedBefore(): void {
    const [now, unearnedBy] = [this.#clock.now(), new Map<string, number>()];
    let earned = 0;
    for (const reservation of this.#reservations) {
      const [earnedBytes, unearned] = [earnedBytesOf(reservation, now), unearnedBy.get(reservation.ownerId) ?? 0];
      reservation.reservedBefore = earned + unearned;
      earned += earnedBytes;
      unearnedBy.set(reservation.ownerId, unearned + reservation.bytes - earnedBytes);
    }
  }
}

/** Tracks the free space of each disk on which files are staged. */
export class Disks {
  /** The data folder's disk. It is the only disk whose reservations are shared between nodes. */
  readonly dataDisk: DiskSpace;
  readonly #dataPath: string;
  readonly #spaceAt: (path: () => string, reservedElsewhere?: () => number) => DiskSpace;
  readonly #otherDisks = new Map<number, { space: DiskSpace; path: string }>();

  constructor(
    dataPath: string,
    measure: (path: string) => Promise<DiskUsage>,
    clock: Clock,
    reservedElsewhere: () => number,
    trash: AllTrash,
  ) {
    this.#spaceAt = (path, elsewhere = () => 0) =>
      new DiskSpace(() => measure(path()), clock, elsewhere, {
        bytes: () => trash.bytesOnDiskOf(path()),
        free: (bytes) => trash.free(path(), bytes),
      });
    this.dataDisk = this.#spaceAt(() => dataPath, reservedElsewhere);
    this.#dataPath = dataPath;
  }

  async diskOf(path: string): Promise<DiskSpace> {
    const [{ dev }, dataStats] = await Promise.all([stat(path).catch(throwStorageError), statOrNull(this.#dataPath)]);
    if (dev === dataStats?.dev) return this.dataDisk;
    const disk: { space: DiskSpace; path: string } = this.#otherDisks.get(dev) ?? {
      path,
      space: this.#spaceAt(() => disk.path),
    };
    // Update the path, because the folder that was last used to measure this disk may be gone.
    disk.path = path;
    this.#otherDisks.set(dev, disk);
    return disk.space;
  }
}
