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

/** Runs `work` with a signal that aborts `ms` later than `signal` does, so that short work can finish. */
export async function withGrace<T>(
  signal: AbortSignal,
  ms: number,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const startTimer = (): void => {
    timer = setTimeout(() => controller.abort(signal.reason), ms);
  };
  if (signal.aborted) startTimer();
  signal.addEventListener('abort', startTimer);
  return work(controller.signal).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener('abort', startTimer);
  });
}
