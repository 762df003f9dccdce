import { InputError, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import { latestValidTime } from '../db/clock-mark.ts';
import type { RunRow } from '../db/schedule-schema.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import { SideTasks } from '../lib/side-tasks.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { Calendar } from '../model/calendar.ts';
import { INTERNAL_ERROR } from '../model/transfer-error.ts';
import { markOutdated } from '../queue/automated-requests.ts';
import { rewindOutage } from '../queue/schedule-outage.ts';
import { StaleRevisionError, transactAtRevision } from '../queue/transaction.ts';
import { newRun } from './backfill.ts';
import { advanceRun } from './intake.ts';
import { ListingGuard } from './listing-guard.ts';
import { Occurrence } from './occurrence.ts';
import { Run, type RunDependencies } from './run.ts';
import { reviseRunRequest } from './run-requests.ts';
import { type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

/** After a long downtime, the remaining runs are left for the following rounds. */
const MAX_RUNS_AT_ONCE = 200;

/**
 * Creates a run for each due time of a schedule, including times that passed during downtime, and advances each run
 * until it ends.
 */
export class Scheduler {
  readonly #deps: RunDependencies;
  readonly #guard = new ListingGuard();
  readonly tasks: SideTasks;

  constructor(deps: RunDependencies) {
    this.#deps = deps;
    this.tasks = new SideTasks(deps.queue.log, deps.shutdown);
  }

  async round(): Promise<number | undefined> {
    const { queue, requests, box } = this.#deps;
    const now = queue.clock.now();
    const latest = await latestValidTime(queue.database.read, now);
    if (latest === null) return undefined;
    const due = await queue.database.read
      .selectFrom('schedules')
      .select('id')
      .where((row) => row.or([row('due_at', '<=', now), row('timed_at', '>', latest)]))
      .union((query) => query.selectFrom('runs').select('schedule_id as id').where('look_at', '<=', now))
      .execute();
    for (const { id } of due) this.tasks.start(id, () => this.#processSchedule(id));
    this.tasks.throwIfFailing(due.map(({ id }) => id));
    return (await requests.revise((...args) => reviseRunRequest(box, ...args))) ? 0 : undefined;
  }

  async #processSchedule(id: string): Promise<void> {
    const { database, clock } = this.#deps.queue;
    await yieldIfBusy();
    const schedule = await selectSchedules(database.read).where('id', '=', id).executeTakeFirst();
    const latest = await latestValidTime(database.read, clock.now());
    if (!schedule || latest === null) return;
    try {
      if (schedule.timed_at > latest) return await this.#rewind(schedule);
      await this.#createRuns(schedule);
      await this.#advanceRuns(schedule);
    } catch (error) {
      if (!(error instanceof StaleRevisionError)) throw error;
    }
  }

  /** The runs and the next due time are written in one transaction, so each due time is run exactly once. */
  async #createRuns(schedule: NamedSchedule): Promise<void> {
    const [{ id }, settings, now] = [schedule, settingsOf(schedule), this.#deps.queue.clock.now()];
    const calendar = new Calendar(settings);
    const runs: RunRow[] = [];
    let time = schedule.due_at;
    for (; time !== null && time <= now && runs.length < MAX_RUNS_AT_ONCE; time = calendar.next(time)) {
      await yieldIfBusy();
      const isMerged = new Occurrence(settings, time, calendar).supersededAt <= now;
      runs.push({ ...newRun(id, time), ...(isMerged && { state: 'merged', look_at: null }) });
    }
    if (runs.length === 0) return;
    await transactAtRevision(this.#deps, 'schedules', schedule, async ({ sql }) => {
      await sql
        .insertInto('runs')
        .values(runs)
        .onConflict((conflict) => conflict.doNothing())
        .execute();
      await sql
        .updateTable('schedules')
        .set({ due_at: time, timed_at: now, unlisted_since: raw`coalesce(unlisted_since, ${schedule.due_at})` })
        .where('id', '=', id)
        .execute();
    });
  }

  /**
   * Advances the runs oldest first, so that a backfill is queued in date order. An error fails only the run in which it
   * occurs.
   */
  async #advanceRuns(schedule: NamedSchedule): Promise<void> {
    const { database, clock, log } = this.#deps.queue;
    const runs = await database.read
      .selectFrom('runs')
      .selectAll()
      .where('schedule_id', '=', schedule.id)
      .where('look_at', '<=', clock.now())
      // Adding 0 stops the query planner from scanning all of the schedule's runs in index order to avoid a sort.
      .orderBy((run) => run('due_at', '+', 0))
      .limit(MAX_RUNS_AT_ONCE)
      .execute();
    for (const row of runs) {
      const run = new Run(this.#deps, schedule, row);
      try {
        await advanceRun(run, this.#guard);
      } catch (err) {
        if (err instanceof StaleRevisionError || err instanceof DatabaseUnavailableError || this.#deps.shutdown.aborted)
          throw err;
        const isUserFacing = err instanceof Problem || err instanceof InputError;
        if (!isUserFacing) log.error({ err, schedule: schedule.id }, 'a run failed unexpectedly');
        await run.fail(isUserFacing ? err.message : INTERNAL_ERROR);
      }
    }
  }

  /**
   * Corrects a schedule after the clock was ahead. Runs that were created too early are deleted, and are created again
   * when their due times really come.
   */
  #rewind(schedule: NamedSchedule): Promise<void> {
    const { id, revision, rewinds } = schedule;
    const settings = settingsOf(schedule);
    return transactAtRevision(this.#deps, 'schedules', schedule, async (transaction) => {
      const { sql, now } = transaction;
      const earlyTransfers = sql
        .selectFrom('run_files')
        .select('transfer_id')
        .where('schedule_id', '=', id)
        .where('due_at', '>', now);
      await markOutdated(transaction, earlyTransfers, 'withdrawn');
      await sql
        .updateTable('run_files')
        .set({ due_at: null })
        .where('schedule_id', '=', id)
        .where('due_at', '>', now)
        .execute();
      await sql.deleteFrom('runs').where('schedule_id', '=', id).where('due_at', '>', now).execute();
      await rewindOutage(sql, id, now);
      const runs = sql.updateTable('runs').where('schedule_id', '=', id);
      await runs.set({ look_at: 0 }).where('look_at', '>', now).execute();
      const last = sql
        .selectFrom('runs')
        .select('due_at')
        .where('schedule_id', '=', id)
        .orderBy('due_at', 'desc')
        .limit(1);
      // Restart two kinds of run: a run that stopped waiting for its file too early, and a run that was merged into a
      // run that has now been deleted.
      await runs
        .set({ state: 'waiting', look_at: 0, note: null })
        .where((run) =>
          run.or([
            run('state', '=', 'nothing').and('ended_at', '>', now),
            run('state', '=', 'merged').and('due_at', '=', last),
          ]),
        )
        .execute();
      const due_at = settings.enabled
        ? Math.min(
            schedule.due_at ?? Number.POSITIVE_INFINITY,
            new Calendar(settings).next(now) ?? Number.POSITIVE_INFINITY,
          )
        : null;
      await sql
        .updateTable('schedules')
        .set({
          due_at: Number.isFinite(due_at) ? due_at : null,
          timed_at: now,
          revision: revision + 1,
          rewinds: rewinds + 1,
        })
        .where('id', '=', id)
        .execute();
    });
  }
}
