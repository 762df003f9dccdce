import { markOutdated } from '../queue/automated-requests.ts';
import { alertAtNextFailure } from '../queue/schedule-outage.ts';
import type { Transaction } from '../queue/transaction.ts';

/** Restarts the schedule's unfinished runs with the current settings, or cancels them if `reason` is `withdrawn`. */
export async function markRunsOutdated(
  transaction: Transaction,
  id: string,
  reason: 'changed' | 'withdrawn',
): Promise<void> {
  const { sql } = transaction;
  const unfinishedFiles = sql
    .selectFrom('run_files')
    .where('schedule_id', '=', id)
    .where('status', 'not in', ['done', 'unchanged']);
  await markOutdated(transaction, unfinishedFiles.select('transfer_id').where('transfer_id', '!=', ''), reason);
  await alertAtNextFailure(sql, id);
  const cancelledColumns = { state: 'cancelled', look_at: null, note: 'The schedule was disabled.' } as const;
  await sql
    .updateTable('runs')
    .set({
      sightings: null,
      ...(reason === 'changed' ? { state: 'waiting', look_at: 0, note: null } : cancelledColumns),
    })
    .where('schedule_id', '=', id)
    .where('state', 'in', ['waiting', 'fetching'])
    // A run whose files have all been saved has nothing to cancel. The scheduler is about to record its result.
    .$if(reason === 'withdrawn', (runs) =>
      runs.where((run) =>
        run.or([run('state', '=', 'waiting'), run('due_at', 'in', unfinishedFiles.select('due_at'))]),
      ),
    )
    .execute();
}
