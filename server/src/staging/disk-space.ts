import { stat } from 'node:fs/promises';
import prettyBytes from 'pretty-bytes';
import type { Allowance } from '../core/allowance.ts';
import { diskFull, throwStorageError } from '../core/storage-error.ts';
import { statOrNull } from '../disk/durable.ts';
import { type DiskUsage, reserveOf } from '../disk/folders.ts';
import { type Clock, DAY, MINUTE, SECOND } from '../lib/clock.ts';
import { SpeedMeter } from '../lib/speed-meter.ts';
import { takingTurns } from '../lib/turns.ts';

const FEW_NEEDS = 100;

/** What a download of known size still needs. */
interface Need {
  ownerId: string;
  bytes: number;
  meter: SpeedMeter;
  /** What the older ones held against it when the disk was last measured. */
  before?: number;
}

/** As much of a need as its last minute's pace would fill in a day. A size that is merely declared earns nothing. */
function earnedBy({ bytes, meter }: Need, now: number): number {
  return Math.min(bytes, meter.recent(now) * (DAY / MINUTE));
}

/** The trash on one disk. */
interface Reclaimable {
  bytes(): Promise<number>;
  /** Resolves to the bytes that were freed. */
  free(bytes: number): Promise<number>;
}

interface AllTrash {
  bytesOnDiskOf(path: string): Promise<number>;
  free(path: string, bytes: number): Promise<number>;
}

/**
 * Keeps downloads from filling the disk. Room for one of known size is set aside, so two cannot starve each other:
 * all of it against the same user's other downloads, and what it has earned against everybody else's. The trash
 * counts as room, but is emptied only as bytes really arrive, so a size that is merely declared destroys nothing.
 */
export class DiskSpace {
  readonly #measure: () => Promise<DiskUsage>;
  readonly #clock: Clock;
  readonly #setAsideElsewhere: () => number;
  /** As last measured, less what has been written since. */
  #usable = 0;
  /** The part of `#usable` that the trash still holds. It is counted only when the free room is not enough. */
  #inTrash = 0;
  readonly #trash: Reclaimable;
  readonly #inTurn = takingTurns();
  #measuredAt = Number.NEGATIVE_INFINITY;
  /** Oldest first. */
  readonly #needs = new Set<Need>();
  #neededBytes = 0;

  /** `setAsideElsewhere` is what other nodes have lately said of the same disk. */
  constructor(measure: () => Promise<DiskUsage>, clock: Clock, setAsideElsewhere: () => number, trash: Reclaimable) {
    this.#trash = trash;
    this.#setAsideElsewhere = setAsideElsewhere;
    this.#measure = measure;
    this.#clock = clock;
  }

  /** For the other nodes. */
  get setAside(): number {
    return this.#setAsideBefore(null, null);
  }

  allowance(ownerId: string): Allowance {
    const need: Need = { ownerId, bytes: 0, meter: new SpeedMeter(MINUTE, this.#clock.now()) };
    const setNeed = (bytes: number): void => {
      this.#neededBytes += bytes - need.bytes;
      need.bytes = bytes;
      if (bytes > 0) this.#needs.add(need);
      else this.#needs.delete(need);
      if (bytes === 0) delete need.before;
    };
    // One that was let in while an older one had earned little must make way when that speeds up.
    const others = (): number => this.#setAsideBefore(need, ownerId) + (need.bytes > 0 ? 0 : this.#setAsideElsewhere());
    // Adding up the others takes a look at each, so that is done only for one that may not fit.
    const needed = (bytes: number): number =>
      bytes + (need.before ?? this.#neededBytes + this.#setAsideElsewhere()) <= this.#usable ? bytes : bytes + others();
    return {
      expect: async (_present, toCome) => {
        setNeed(0);
        await this.#refreshUnless(needed(toCome ?? 0));
        if (toCome && needed(toCome) > this.#usable) {
          const room = Math.max(0, this.#usable - others());
          throw diskFull(`: this file needs ${prettyBytes(toCome)} more, and ${prettyBytes(room)} is free`);
        }
        setNeed(toCome ?? 0);
      },
      spend: async (bytes, signal) => {
        await this.#refreshUnless(needed(bytes));
        if (needed(bytes) > this.#usable) throw diskFull();
        this.#usable -= bytes;
        need.meter.add(bytes, this.#clock.now());
        setNeed(Math.max(0, need.bytes - bytes));
        if (this.#inTrash > this.#usable) await this.#inTurn('trash', signal, () => this.#reclaim());
        return bytes;
      },
      release: () => setNeed(0),
    };
  }

  /** What the needs that are older than `own` hold against this user. All are older than one that is not listed. */
  #setAsideBefore(own: Need | null, ownerId: string | null): number {
    const now = this.#clock.now();
    let total = 0;
    for (const need of this.#needs) {
      if (need === own) break;
      total += need.ownerId === ownerId ? need.bytes : earnedBy(need, now);
    }
    return total;
  }

  /** Takes from the trash what has been granted beyond the free room. */
  async #reclaim(): Promise<void> {
    const missing = this.#inTrash - this.#usable;
    if (missing > 0) this.#inTrash -= await this.#trash.free(missing);
  }

  /** Measures again, unless a recent measurement has room for `bytes`. */
  async #refreshUnless(bytes: number): Promise<void> {
    if (bytes <= this.#usable && this.#clock.now() - this.#measuredAt < SECOND) return;
    this.#measuredAt = this.#clock.now();
    const usage = await this.#measure().catch(throwStorageError);
    const free = usage.freeBytes - reserveOf(usage);
    this.#inTrash = bytes > free ? await this.#trash.bytes() : 0;
    this.#usable = free + this.#inTrash;
    if (this.#needs.size > FEW_NEEDS) this.#addUpAll();
    else for (const need of this.#needs) delete need.before;
  }

  /** `#setAsideBefore` for each need, in one pass. */
  #addUpAll(): void {
    const [now, unearnedBy] = [this.#clock.now(), new Map<string, number>()];
    let earned = 0;
    for (const need of this.#needs) {
      const [own, unearned] = [earnedBy(need, now), unearnedBy.get(need.ownerId) ?? 0];
      need.before = earned + unearned;
      earned += own;
      unearnedBy.set(need.ownerId, unearned + need.bytes - own);
    }
  }
}

/** The room on each disk that files are staged on. */
export class Disks {
  /** The data folder's. Only this one is shared out among the nodes. */
  readonly own: DiskSpace;
  readonly #ownPath: string;
  readonly #spaceAt: (path: () => string, setAsideElsewhere?: () => number) => DiskSpace;
  readonly #others = new Map<number, { space: DiskSpace; path: string }>();

  constructor(
    ownPath: string,
    measure: (path: string) => Promise<DiskUsage>,
    clock: Clock,
    setAsideElsewhere: () => number,
    trash: AllTrash,
  ) {
    this.#spaceAt = (path, elsewhere = () => 0) =>
      new DiskSpace(() => measure(path()), clock, elsewhere, {
        bytes: () => trash.bytesOnDiskOf(path()),
        free: (bytes) => trash.free(path(), bytes),
      });
    this.own = this.#spaceAt(() => ownPath, setAsideElsewhere);
    this.#ownPath = ownPath;
  }

  async holding(path: string): Promise<DiskSpace> {
    const [{ dev }, own] = await Promise.all([stat(path).catch(throwStorageError), statOrNull(this.#ownPath)]);
    if (dev === own?.dev) return this.own;
    const disk: { space: DiskSpace; path: string } = this.#others.get(dev) ?? {
      path,
      space: this.#spaceAt(() => disk.path),
    };
    // The folder that it was last measured by may be gone.
    disk.path = path;
    this.#others.set(dev, disk);
    return disk.space;
  }
}
