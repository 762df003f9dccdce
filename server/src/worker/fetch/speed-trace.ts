import type { Speeds } from '@towline/shared';

const FIRST_STEP_MS = 250;
const MAX_STEPS = 120;

/**
 * Records a transfer's speed over its running time. The steps double in length as time passes, so the record stays
 * small.
 */
export class SpeedTrace {
  #stepMs: number;
  #bytes: number[];
  /** The time at which step 0 would have started if earlier attempts had run without a break. */
  readonly #origin: number;

  constructor(earlier: Speeds | null, now: number) {
    this.#stepMs = earlier?.stepMs ?? FIRST_STEP_MS;
    this.#bytes = earlier?.bytesPerSecond.map((rate) => (rate * this.#stepMs) / 1000) ?? [];
    this.#origin = now - this.#bytes.length * this.#stepMs;
  }

  add(bytes: number, now: number): void {
    const index = this.#extendTo(now);
    this.#bytes[index] = (this.#bytes[index] ?? 0) + bytes;
  }

  /** Includes only completed steps. Returns null until the first step is complete. */
  speeds(now: number): Speeds | null {
    const completedSteps = this.#extendTo(now);
    const bytesPerSecond = this.#bytes
      .slice(0, completedSteps)
      .map((bytes) => Math.round((bytes * 1000) / this.#stepMs));
    return completedSteps > 0 ? { stepMs: this.#stepMs, bytesPerSecond } : null;
  }

  /** Extends the record to include the step that contains `now`, and returns that step's index. */
  #extendTo(now: number): number {
    const elapsed = Math.max(0, now - this.#origin);
    while (elapsed >= this.#stepMs * MAX_STEPS) {
      this.#bytes = this.#bytes.flatMap((bytes, index, all) => (index % 2 === 0 ? bytes + (all[index + 1] ?? 0) : []));
      this.#stepMs *= 2;
    }
    const index = Math.floor(elapsed / this.#stepMs);
    while (this.#bytes.length <= index) this.#bytes.push(0);
    return index;
  }
}
