import { sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';

/** How a schedule's transfer stands for its runs. */
export function standingOf(row: TransferRow): Pick<Schema['run_files'], 'status' | 'error'> {
  if (row.ended_at === null) return { status: 'open', error: null };
  if (row.status === 'done') return { status: 'done', error: null };
  return { status: row.status === 'cancelled' && row.restored ? 'skipped' : 'failed', error: row.error };
}

/** When a schedule's transfer ends or is retried, its runs are looked at again, also those that had ended. */
export async function noteInRuns(sql: Sql, row: TransferRow): Promise<void> {
  await sql.updateTable('run_files').set(standingOf(row)).where('transfer_id', '=', row.id).execute();
  await sql
    .updateTable('runs')
    .set({ state: 'fetching', look_at: 0 })
    .where(
      raw<boolean>`(schedule_id, due_at) in (select schedule_id, due_at from run_files where transfer_id = ${row.id})`,
    )
    // Only a user's own retry takes up a run that was cancelled.
    .where(
      'state',
      'not in',
      row.outdated === 'withdrawn' || row.ended_at !== null ? ['waiting', 'cancelled'] : ['waiting'],
    )
    .execute();
}
