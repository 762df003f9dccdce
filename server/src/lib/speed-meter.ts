/** Measures bytes per second over a sliding window. */
export class SpeedMeter {
  readonly #windowMs: number;
  readonly #samples: { at: number; total: number }[];
  #total = 0;

  constructor(windowMs: number, now: number) {
    this.#windowMs = windowMs;
    this.#samples = [{ at: now, total: 0 }];
  }

  add(bytes: number, now: number): void {
    this.#sample(now);
    this.#total += bytes;
  }

  /** Returns the bytes counted in the last window. */
  recent(now: number): number {
    return this.#total - this.#sample(now).total;
  }

  rate(now: number): number {
    const oldest = this.#sample(now);
    return ((this.#total - oldest.total) * 1000) / Math.max(now - oldest.at, 1);
  }

  /** Samples the total a few times per window, and returns the sample at which the current window starts. */
  #sample(now: number): { at: number; total: number } {
    const samples = this.#samples;
    if (now - (samples.at(-1)?.at ?? now) >= this.#windowMs / 8) samples.push({ at: now, total: this.#total });
    while (now - (samples[1]?.at ?? now) >= this.#windowMs) samples.shift();
    return samples[0] ?? { at: now, total: this.#total };
  }
}
