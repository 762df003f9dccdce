import { orAborted } from './abort.ts';

/** Runs `work` when no other work with the same name is in progress. */
export type WithLock = <T>(name: string, signal: AbortSignal, work: () => Promise<T>) => Promise<T>;

/**
 * Creates a first-come, first-served mutex for each name within this process. The holder then also acquires the lock in
 * `withNodeLock`, which covers the other nodes.
 */
export function createNamedMutex(withNodeLock: WithLock = (_name, _signal, work) => work()): WithLock {
  const tails = new Map<string, Promise<unknown>>();
  return (name, signal, work) => {
    const previous = tails.get(name) ?? Promise.resolve();
    const result = orAborted(previous, signal).then(() => withNodeLock(name, signal, work));
    const ended: Promise<unknown> = Promise.allSettled([previous, result]).then(
      () => tails.get(name) === ended && tails.delete(name),
    );
    tails.set(name, ended);
    return result;
  };
}
