// Prevents a listing that crashes the process from crashing it again after every restart.

import { sql as raw } from 'kysely';
import { DAY, SECOND } from '../lib/clock.ts';
import { MAX_INTERRUPTIONS } from '../queue/listing-starts.ts';
import type { Run } from './run.ts';

/**
 * A schedule may run every second. To save writes, a listing that has completed before is recorded only if it takes
 * this long.
 */
const RECORD_AFTER_MS = SECOND;

/**
 * Returns the reason why the schedule must not list its source now, or null if it may. The crashes may have had another
 * cause, so the listing is retried after a delay that doubles each time.
 */
export function suspensionReasonOf({ schedule: { list_starts, list_started_at }, deps }: Run): string | null {
  const days = 2 ** (list_starts - MAX_INTERRUPTIONS);
  if (list_starts < MAX_INTERRUPTIONS || deps.queue.clock.now() >= list_started_at + days * DAY) return null;
  return [
    `The listing was interrupted ${list_starts} times, because Towline stopped unexpectedly.`,
    "The listing may be too large for the server's memory.",
    `The listing is suspended for ${days === 1 ? 'a day' : `${days} days`}. To try again sooner, save the schedule.`,
  ].join(' ');
}

export class ListingGuard {
  /** The ids of the schedules that this process has listed without crashing. */
  readonly #survived = new Set<string>();

  /**
   * Runs `list`. Increments the schedule's start counter in the database, and resets the counter if the process
   * survives the listing.
   */
  async watch<Result>(run: Run, list: () => Promise<Result>): Promise<Result> {
    const [{ schedule }, { database, clock }] = [run, run.deps.queue];
    let recording: Promise<unknown> | undefined;
    function recordStart(): void {
      const changes = { list_starts: raw<number>`list_starts + 1`, list_started_at: clock.now() };
      recording ??= database.write((sql) =>
        sql.updateTable('schedules').set(changes).where('id', '=', schedule.id).execute(),
      );
      // Prevents an unhandled rejection while the listing runs.
      recording.catch(() => {});
    }
    if (schedule.list_starts > 0 || !this.#survived.has(schedule.id)) recordStart();
    const cancelTimer = clock.after(RECORD_AFTER_MS, recordStart);
    try {
      await recording;
      return await list();
    } finally {
      cancelTimer();
      // A graceful shutdown neither counts as an interruption nor shows that the listing is harmless.
      if (!run.deps.shutdown.aborted) schedule.list_starts = 0;
      // A write that failed during an outage may still have been committed.
      await recording
        ?.catch(() => {})
        .then(() => run.deps.recordSurvival('schedules', schedule.id, schedule.list_starts));
      this.#survived.add(schedule.id);
    }
  }
}
