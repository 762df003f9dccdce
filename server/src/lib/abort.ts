/** Settles as `work` does, or rejects as soon as the signal aborts. `work` itself is not stopped. */
export function orAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/**
 * Runs `work` with a signal that also aborts after `ms`, with the result of `createTimeoutError` as its reason. This
 * avoids `AbortSignal.any` with a timeout signal: in Node 20 the timeout can be garbage-collected before it fires, and
 * a long-lived source signal leaks.
 */
export async function withDeadline<T>(
  signal: AbortSignal,
  ms: number,
  createTimeoutError: () => Error,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const forwardAbort = (): void => controller.abort(signal.reason);
  const timer = setTimeout(() => controller.abort(createTimeoutError()), ms);
  signal.addEventListener('abort', forwardAbort);
  try {
    return await work(controller.signal);
  } catch (error) {
    controller.signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', forwardAbort);
  }
}
