// Handles a user's acceptance of an incomplete listing, or of a followed link that now returns a different document.

import { toJson } from '../db/json.ts';
import type { Transaction } from '../queue/transaction.ts';
import { newRun } from './backfill.ts';
import { acceptedDocument, documentOf } from './followed-document.ts';
import { releaseSavedFiles } from './keep-last.ts';
import { type NamedSchedule, settingsOf } from './stored-schedule.ts';

/**
 * Makes the waiting runs list the source again now. If no run is waiting, starts or restarts the run that is due at
 * `dueAt`.
 */
async function listAgain({ sql }: Transaction, schedule: NamedSchedule, dueAt: number): Promise<void> {
  const waiting = await sql
    .updateTable('runs')
    .set({ look_at: 0 })
    .where('schedule_id', '=', schedule.id)
    .where('state', '=', 'waiting')
    .executeTakeFirst();
  if (waiting.numUpdatedRows > 0n || !settingsOf(schedule).enabled) return;
  await sql
    .insertInto('runs')
    .values(newRun(schedule.id, dueAt))
    .onConflict((conflict) => conflict.columns(['schedule_id', 'due_at']).doUpdateSet({ state: 'waiting', look_at: 0 }))
    .execute();
}

/**
 * Accepts an incomplete listing and repeats the failed run. A new run could have a different date, and would report
 * that it found no new file.
 */
async function acceptProblem(transaction: Transaction, schedule: NamedSchedule): Promise<string> {
  const [{ sql, now }, { id, acceptable_problem, revision }] = [transaction, schedule];
  await sql
    .updateTable('schedules')
    .set({ accepted_problem: acceptable_problem, acceptable_problem: null, revision: revision + 1 })
    .where('id', '=', id)
    .execute();
  const failed = await sql
    .selectFrom('runs')
    .select('due_at')
    .where('schedule_id', '=', id)
    .where('problem', 'is not', null)
    .where('state', 'in', ['fetching', 'failed'])
    .orderBy('due_at', 'desc')
    .limit(1)
    .executeTakeFirst();
  await listAgain(transaction, schedule, failed?.due_at ?? now);
  return 'an incomplete listing';
}

/** Resolves to a description of what was accepted, for the audit trail, or to null if there is nothing to accept. */
export async function acceptListingChange(transaction: Transaction, schedule: NamedSchedule): Promise<string | null> {
  if (schedule.acceptable_problem !== null) return acceptProblem(transaction, schedule);
  const [{ sql, now }, before] = [transaction, documentOf(schedule)];
  if (!before?.changedTo) return null;
  const document = acceptedDocument(before);
  // Each kind of listing uses different file keys, so `firstRun` applies again if the kind has changed.
  const followed = document.kind === before.kind ? schedule.followed : null;
  await sql
    .updateTable('schedules')
    .set({ document: toJson(document), followed, revision: schedule.revision + 1 })
    .where('id', '=', schedule.id)
    .execute();
  await releaseSavedFiles(sql, schedule.id);
  await listAgain(transaction, schedule, now);
  return `a different document (${document.kind})`;
}
