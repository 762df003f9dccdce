// Converts a schedule and its runs to their API form.

import type { ListedRun, Run, Schedule, ScheduleSettings } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, teamOf, visibleTo } from '../accounts/can.ts';
import { findIdsWithoutRecipients } from '../alerts/without-recipients.ts';
import type { Sql } from '../db/database.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { isoTime } from '../lib/clock.ts';
import { documentOf } from './followed-document.ts';
import { IS_SETTLING } from './settling.ts';
import type { SharedSources } from './shared-source.ts';
import { type NamedSchedule, SECRETS_LOST, settingsOf } from './stored-schedule.ts';

const MAX_TRANSFERS_NAMED = 5;

/** Returns the schedule's runs, newest first. */
export async function presentRuns(sql: Sql, id: string, max: number): Promise<Run[]> {
  const rows = await sql
    .selectFrom('runs')
    .select(['due_at', 'state', 'files', 'backfill', 'note', 'left_out'])
    .select(raw<number>`case when ${IS_SETTLING} then 1 else 0 end`.as('is_settling'))
    .where('schedule_id', '=', id)
    .orderBy('due_at', 'desc')
    .limit(max)
    .execute();
  return rows.map(({ due_at, state, files, backfill, note, left_out, is_settling }) => ({
    dueAt: isoTime(due_at),
    state,
    files: state === 'nothing' ? 0 : files,
    backfill: backfill === 1,
    isSettling: is_settling === 1,
    note: [note, left_out].filter(Boolean).join(' ') || null,
  }));
}

/** Adds a run's first transfers. Transfers that the user can no longer see are left out. */
export async function withTransfers(sql: Sql, user: Actor, scheduleId: string, run: Run): Promise<ListedRun> {
  const transfers = await sql
    .selectFrom('run_files')
    .innerJoin('transfers', 'transfers.id', 'transfer_id')
    .select(['transfers.id', 'owner_id as ownerId', 'name', 'url', 'destination', 'folder'])
    .where('schedule_id', '=', scheduleId)
    .where('run_files.due_at', '=', Date.parse(run.dueAt))
    .where(visibleTo(user))
    .limit(MAX_TRANSFERS_NAMED)
    .execute();
  return { ...run, transfers: transfers.sort((a, b) => a.name.localeCompare(b.name)) };
}

/**
 * Returns the newest run with a result if that run failed. Otherwise returns an older run whose transfer is still
 * failing, or null.
 */
export async function failureOfSchedule(
  sql: Sql,
  id: string,
  { enabled, alertIfNothing }: ScheduleSettings,
): Promise<Schedule['failing']> {
  if (!enabled) return null;
  const newest = (
    table: 'runs' | 'schedule_failures',
  ): Promise<{ due_at: number; state: string; note: string | null } | undefined> =>
    sql
      .selectFrom(table)
      .select(['due_at', 'state', 'note'])
      .where('schedule_id', '=', id)
      .where('state', 'in', ['done', 'unchanged', 'nothing', 'failed'])
      // A failed backfill does not start an outage.
      .$if(table === 'runs', (query) => query.where(raw<boolean>`(backfill = 0 or state in ('done', 'unchanged'))`))
      .orderBy('due_at', 'desc')
      .limit(1)
      .executeTakeFirst();
  for (const table of ['runs', 'schedule_failures'] as const) {
    const row = await newest(table);
    if (row?.state === 'failed' || (row?.state === 'nothing' && alertIfNothing))
      return { dueAt: isoTime(row.due_at), state: row.state, note: row.note };
  }
  return null;
}

export async function presentSchedule(
  sql: Sql,
  box: SecretBox,
  user: Actor,
  row: NamedSchedule,
  sharedSources: SharedSources,
): Promise<Schedule> {
  const [{ id }, settings] = [row, settingsOf(row)];
  const [lastRun = null] = await presentRuns(sql, id, 1);
  return {
    ...settings,
    id,
    team: teamOf(user, row),
    nextRunAt: isoTime(row.due_at),
    lastRun,
    problem: box.canOpen(row.secrets, id) ? null : SECRETS_LOST,
    failing: await failureOfSchedule(sql, id, settings),
    changedTo: (settings.follow && documentOf(row)?.changedTo?.kind) || null,
    isIncomplete: row.acceptable_problem !== null,
    unheard: (await findIdsWithoutRecipients(sql, [row])).has(id),
    warning: settings.enabled ? await sharedSources.warningFor(row, settings) : null,
  };
}
