import { type Clock, SECOND, sleep } from '../lib/clock.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import type { Changes } from '../queue/changes.ts';

/** Change notifications wake the waiter. It also polls at this interval, in case a notification was lost. */
const POLL_INTERVAL_MS = 5 * SECOND;

interface WaitOptions<Row> {
  id: string;
  read(): Promise<Row>;
  isReached(row: Row): boolean;
  signal: AbortSignal;
}

/**
 * Resolves to a transfer or group once it has reached a state, on any node. If the signal aborts first, resolves to its
 * current row.
 */
export async function waitUntil<Row extends object>(
  { changes, clock }: { changes: Changes; clock: Clock },
  { id, read, isReached, signal }: WaitOptions<Row>,
): Promise<Row> {
  let changed = new AbortController();
  const wake = (): void => changed.abort(null);
  const stopListening = changes.on(id, wake);
  signal.addEventListener('abort', wake);
  try {
    while (true) {
      const isLastCheck = signal.aborted;
      changed = new AbortController();
      const row = await read().catch((error: unknown) => {
        if (isLastCheck || !(error instanceof DatabaseUnavailableError)) throw error;
      });
      if (row && (isLastCheck || isReached(row))) return row;
      await sleep(clock, row ? POLL_INTERVAL_MS : SECOND, changed.signal);
    }
  } finally {
    stopListening();
    signal.removeEventListener('abort', wake);
  }
}
