import prettyBytes from 'pretty-bytes';
import type { Allowance } from '../core/allowance.ts';
import { type Clock, SECOND } from '../core/clock.ts';
import { MiB } from '../core/sizes.ts';
import { diskFull, throwStorageError } from '../core/storage-error.ts';
import type { DiskUsage } from '../disk/disk-usage.ts';

/** Left free for the database, which must still be able to record that the disk is full. */
function reserveOf({ totalBytes }: DiskUsage): number {
  return Math.min(64 * MiB, totalBytes / 8);
}

/** Keeps downloads from filling the disk. Room for one of known size is set aside, so two cannot starve each other. */
export class DiskSpace {
  readonly #measure: () => Promise<DiskUsage>;
  readonly #clock: Clock;
  readonly #setAsideElsewhere: () => number;
  /** As last measured, less what has been written since. */
  #usable = 0;
  #measuredAt = Number.NEGATIVE_INFINITY;
  #setAside = 0;

  /** `setAsideElsewhere` is what other nodes have lately said of the same disk. */
  constructor(measure: () => Promise<DiskUsage>, clock: Clock, setAsideElsewhere: () => number) {
    this.#setAsideElsewhere = setAsideElsewhere;
    this.#measure = measure;
    this.#clock = clock;
  }

  get setAside(): number {
    return this.#setAside;
  }

  allowance(): Allowance {
    let ours = 0;
    const others = (): number => this.#setAside - ours + this.#setAsideElsewhere();
    const setAside = (bytes: number): void => {
      this.#setAside += bytes - ours;
      ours = bytes;
    };
    return {
      expect: async (_present, toCome) => {
        setAside(0);
        await this.#refreshUnless(others() + (toCome ?? 0));
        const room = Math.max(0, this.#usable - others());
        if (toCome !== null && toCome > room)
          throw diskFull(`: this file needs ${prettyBytes(toCome)} more, and ${prettyBytes(room)} is free`);
        setAside(toCome ?? 0);
      },
      spend: async (bytes) => {
        const needed = (): number => (ours >= bytes ? bytes : bytes + others());
        await this.#refreshUnless(needed());
        if (needed() > this.#usable) throw diskFull();
        this.#usable -= bytes;
        setAside(Math.max(0, ours - bytes));
        return bytes;
      },
      release: () => setAside(0),
    };
  }

  /** Measures again, unless a recent measurement has room for `bytes`. */
  async #refreshUnless(bytes: number): Promise<void> {
    if (bytes <= this.#usable && this.#clock.now() - this.#measuredAt < SECOND) return;
    this.#measuredAt = this.#clock.now();
    const usage = await this.#measure().catch(throwStorageError);
    this.#usable = usage.freeBytes - reserveOf(usage);
  }
}
