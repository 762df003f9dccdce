import { type Clock, SECOND, sleep } from '../core/clock.ts';
import { DatabaseAway } from '../core/database-away.ts';
import { type Database, withWrites } from './database.ts';

const TRY_EVERY_MS = SECOND / 4;

/** Its writes wait out an outage, until the signal aborts. They must be harmless if they are made twice. */
export function patient(database: Database, clock: Clock, signal: AbortSignal): Database {
  return withWrites(database, async (work) => {
    while (true) {
      try {
        return await database.write(work);
      } catch (error) {
        if (!(error instanceof DatabaseAway) || signal.aborted) throw error;
        await sleep(clock, TRY_EVERY_MS, signal);
      }
    }
  });
}
