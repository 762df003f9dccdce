// A listing may be what crashes the server, and would then crash the server after each restart. Groups and schedules
// therefore count each start of a listing in `list_starts`. A process that survives the listing resets the count.

import { withRetry } from '../db/database.ts';
import type { QueueContext } from './transaction.ts';

export const MAX_INTERRUPTIONS = 3;

export type RecordSurvival = (table: 'groups' | 'schedules', id: string, listStarts: number) => Promise<void>;

/**
 * A database outage or a lost leadership also ends a listing, and neither is a crash. The write must outlast both, so
 * `queue` and `shutdown` are those of the process, and not those of the leader's term.
 */
export function survivalRecorder({ database, clock }: QueueContext, shutdown: AbortSignal): RecordSurvival {
  const retrying = withRetry(database, clock, shutdown);
  return async (table, id, listStarts) => {
    await retrying.write((sql) =>
      sql.updateTable(table).set({ list_starts: listStarts }).where('id', '=', id).execute(),
    );
  };
}
