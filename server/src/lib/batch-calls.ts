/**
 * Processes one batch. It calls `take` when it is ready to start, which closes the batch, and resolves to one result
 * for each item.
 */
export type BatchWork<Item, Result> = (take: () => Item[]) => Promise<Result[]>;

/**
 * Combines concurrent calls into one batch of work. An item only joins a batch that has not started, so its result is
 * never older than its call.
 */
export function batchCalls<Item, Result>(
  maxSize: number,
  work: BatchWork<Item, Result>,
): (item: Item) => Promise<Result> {
  let openBatch: Item[] | null = null;
  let results: Promise<Result[]>;
  return async (item) => {
    if (openBatch && openBatch.length < maxSize) {
      const index = openBatch.push(item) - 1;
      return (await results)[index] as Result;
    }
    const items = [item];
    const take = (): Item[] => {
      if (openBatch === items) openBatch = null;
      return items;
    };
    openBatch = items;
    results = work(take).finally(take);
    return (await results)[0] as Result;
  };
}

/**
 * Resolves after pending microtasks. A batch waits for this so that the callers from an earlier batch, which all resume
 * together, can join it.
 */
export function afterMicrotasks(): Promise<void> {
  return new Promise((resolve) => process.nextTick(resolve));
}
