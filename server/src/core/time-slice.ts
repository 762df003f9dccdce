const SLICE_MS = 5;

/** Holds the work that shares it to a few milliseconds in each turn of the event loop, so that other work goes on. */
export class TimeSlice {
  #endsAt: number | null = null;

  /** Awaited between the steps of long work. Resolves at once while there is time left in this turn. */
  async next(): Promise<void> {
    while (this.#isUsedUp()) await new Promise((resolve) => setImmediate(resolve));
  }

  #isUsedUp(): boolean {
    if (this.#endsAt !== null) return performance.now() > this.#endsAt;
    this.#endsAt = performance.now() + SLICE_MS;
    setImmediate(() => {
      this.#endsAt = null;
    });
    return false;
  }
}

export async function mapInSlices<T, U>(items: Iterable<T>, convert: (item: T, index: number) => U): Promise<U[]> {
  const slice = new TimeSlice();
  const results: U[] = [];
  for (const item of items) {
    results.push(convert(item, results.length));
    await slice.next();
  }
  return results;
}
