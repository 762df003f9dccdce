const SLICE_MS = 5;

/**
 * Limits all work that shares this instance to a few milliseconds per iteration of the event loop, so that other work
 * can run. Waiting callers get time in round-robin order.
 */
export class TimeSlice {
  readonly #waiting: (() => void)[] = [];
  #endsAt: number | null = null;

  /** Await this between the steps of long work. It resolves immediately while the current slice has time left. */
  async next(): Promise<void> {
    if (this.#endsAt === null) this.#begin();
    else if (performance.now() > this.#endsAt) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  #begin(): void {
    this.#endsAt = performance.now() + SLICE_MS;
    setImmediate(() => {
      this.#endsAt = null;
      const next = this.#waiting.shift();
      if (!next) return;
      this.#begin();
      next();
    });
  }
}

const sharedSlice = new TimeSlice();

/**
 * Yields to the event loop if needed, using the time slice that all work on feeds, schedules and channels shares. Do
 * not call it inside a transaction.
 */
export function yieldIfBusy(): Promise<void> {
  return sharedSlice.next();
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
