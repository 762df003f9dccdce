import { type Clock, SECOND, sleep } from '../core/clock.ts';
import { DatabaseAway } from '../core/database-away.ts';
import type { TransferRow } from '../db/schema.ts';
import type { Changes } from '../queue/changes.ts';

/** Changes wake the wait. This is only the net under that. */
const LOOK_AT_LEAST_EVERY_MS = 5 * SECOND;

interface Wait {
  id: string;
  read(): Promise<TransferRow>;
  isSo(row: TransferRow): boolean;
  signal: AbortSignal;
}

/** Resolves to a transfer once it is so, whichever node makes it so, or as it is when the signal aborts. */
export async function untilSo(
  { changes, clock }: { changes: Changes; clock: Clock },
  { id, read, isSo, signal }: Wait,
): Promise<TransferRow> {
  let changed = new AbortController();
  const wake = (): void => changed.abort(null);
  const stopListening = changes.on(id, wake);
  signal.addEventListener('abort', wake);
  try {
    while (true) {
      const isLastLook = signal.aborted;
      changed = new AbortController();
      const row = await read().catch((error: unknown) => {
        if (isLastLook || !(error instanceof DatabaseAway)) throw error;
      });
      if (row && (isLastLook || isSo(row))) return row;
      await sleep(clock, row ? LOOK_AT_LEAST_EVERY_MS : SECOND, changed.signal);
    }
  } finally {
    stopListening();
    signal.removeEventListener('abort', wake);
  }
}
