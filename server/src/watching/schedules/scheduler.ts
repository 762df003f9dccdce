import { InputError, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import { INTERNAL_ERROR } from '../../core/transfer-error.ts';
import { latestTrueTime } from '../../db/clock-mark.ts';
import type { RunRow } from '../../db/schedule-schema.ts';
import { DatabaseUnavailable } from '../../lib/loop.ts';
import { SideTasks } from '../../lib/side-tasks.ts';
import { pace } from '../../lib/time-slice.ts';
import { markOutdated } from '../../queue/orders.ts';
import { rewindOutage } from '../../queue/schedule-outage.ts';
import { Overtaken, transactAt } from '../../queue/transaction.ts';
import { Calendar } from '../calendar.ts';
import { newRun } from './backfill.ts';
import { advance } from './intake.ts';
import { ListingGuard } from './listing-guard.ts';
import { Occurrence } from './occurrence.ts';
import { Run, type RunParts } from './run.ts';
import { revisedOrder } from './run-orders.ts';
import { type NamedSchedule, selectSchedules, settingsOf } from './stored-schedule.ts';

/** The rest of a long downtime's runs are left to the next rounds. */
const MAX_RUNS_AT_ONCE = 200;

/** Makes a run for each time that a schedule comes due, also those that passed during downtime, and sees it to its end. */
export class Scheduler {
  readonly #parts: RunParts;
  readonly #guard = new ListingGuard();
  readonly tasks: SideTasks;

  constructor(parts: RunParts) {
    this.#parts = parts;
    this.tasks = new SideTasks(parts.queue.log, parts.closing);
  }

  async round(): Promise<number | undefined> {
    const { queue, orders, box } = this.#parts;
    const now = queue.clock.now();
    const latest = await latestTrueTime(queue.database.read, now);
    if (latest === null) return undefined;
    const due = await queue.database.read
      .selectFrom('schedules')
      .select('id')
      .where((row) => row.or([row('due_at', '<=', now), row('timed_at', '>', latest)]))
      .union((query) => query.selectFrom('runs').select('schedule_id as id').where('look_at', '<=', now))
      .execute();
    for (const { id } of due) this.tasks.start(id, () => this.#work(id));
    this.tasks.check(due.map(({ id }) => id));
    return (await orders.revise((...call) => revisedOrder(box, ...call))) ? 0 : undefined;
  }

  async #work(id: string): Promise<void> {
    const { database, clock } = this.#parts.queue;
    await pace();
    const schedule = await selectSchedules(database.read).where('id', '=', id).executeTakeFirst();
    const latest = await latestTrueTime(database.read, clock.now());
    if (!schedule || latest === null) return;
    try {
      if (schedule.timed_at > latest) return await this.#rewind(schedule);
      await this.#makeRuns(schedule);
      await this.#advanceRuns(schedule);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }

  /** The runs and the next due time are one transaction, so each time happens once. */
  async #makeRuns(schedule: NamedSchedule): Promise<void> {
    const [{ id }, settings, now] = [schedule, settingsOf(schedule), this.#parts.queue.clock.now()];
    const calendar = new Calendar(settings);
    const runs: RunRow[] = [];
    let time = schedule.due_at;
    for (; time !== null && time <= now && runs.length < MAX_RUNS_AT_ONCE; time = calendar.next(time)) {
      await pace();
      const isMerged = new Occurrence(settings, time, calendar).replacedAt <= now;
      runs.push({ ...newRun(id, time), ...(isMerged && { state: 'merged', look_at: null }) });
    }
    if (runs.length === 0) return;
    await transactAt(this.#parts, 'schedules', schedule, async ({ sql }) => {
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

  /** Oldest first, so that a backfill is queued in the order of its days. An error fails its run and nothing else. */
  async #advanceRuns(schedule: NamedSchedule): Promise<void> {
    const { database, clock, log } = this.#parts.queue;
    const runs = await database.read
      .selectFrom('runs')
      .selectAll()
      .where('schedule_id', '=', schedule.id)
      .where('look_at', '<=', clock.now())
      // The sum keeps the planner from walking all of the schedule's runs for the sake of their order.
      .orderBy((run) => run('due_at', '+', 0))
      .limit(MAX_RUNS_AT_ONCE)
      .execute();
    for (const row of runs) {
      const run = new Run(this.#parts, schedule, row);
      try {
        await advance(run, this.#guard);
      } catch (err) {
        if (err instanceof Overtaken || err instanceof DatabaseUnavailable || this.#parts.closing.aborted) throw err;
        const isForUsers = err instanceof Problem || err instanceof InputError;
        if (!isForUsers) log.error({ err, schedule: schedule.id }, 'a run failed unexpectedly');
        await run.fail(isForUsers ? err.message : INTERNAL_ERROR);
      }
    }
  }

  /** The clock was ahead. The runs that it made early are forgotten, and happen again when their times really come. */
  #rewind(schedule: NamedSchedule): Promise<void> {
    const { id, revision, rewinds } = schedule;
    const settings = settingsOf(schedule);
    return transactAt(this.#parts, 'schedules', schedule, async (transaction) => {
      const { sql, now } = transaction;
      const early = sql
        .selectFrom('run_files')
        .select('transfer_id')
        .where('schedule_id', '=', id)
        .where('due_at', '>', now);
      await markOutdated(transaction, early, 'withdrawn');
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
      // One gave up too soon, and the other was left to a run that is gone.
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
