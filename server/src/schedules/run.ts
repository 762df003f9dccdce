import { formatDuration, readDuration } from '@towline/shared';
import { sql as raw, type SelectQueryBuilder } from 'kysely';
import { type NewAlert, raiseAlert } from '../alerts/raising/raise-alert.ts';
import type { Sql } from '../db/database.ts';
import type { FileAge, RunRow, ScheduleRow } from '../db/schedule-schema.ts';
import type { Schema } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { failureOf } from '../db/transfer-row.ts';
import type { FileActions } from '../files/file-actions.ts';
import type { SavedFiles } from '../files/saved-files.ts';
import type { ListFiles } from '../model/listing.ts';
import type { AutomatedRequest, AutomatedRequests } from '../queue/automated-requests.ts';
import type { RecordSurvival } from '../queue/listing-starts.ts';
import { runFileStateOf } from '../queue/run-files.ts';
import { deleteResolvedFailures, endOutage, reportFailure } from '../queue/schedule-outage.ts';
import { type QueueContext, type Transaction, transactAtRevision } from '../queue/transaction.ts';
import { LEFT_OUT_NOTE } from './backfill.ts';
import { Occurrence } from './occurrence.ts';
import { type NamedSchedule, settingsOf } from './stored-schedule.ts';

const IS_NOT_THERE = raw<boolean>`coalesce(error_code = 'not_there', false)`;

export interface RunDependencies {
  queue: QueueContext;
  listFiles: ListFiles;
  fileActions: Pick<FileActions, 'deleteSaved'>;
  saved: Pick<SavedFiles, 'filterExisting'>;
  requests: AutomatedRequests;
  box: SecretBox;
  recordSurvival: RecordSurvival;
  shutdown: AbortSignal;
}

/**
 * One run of a schedule, with the operations that all kinds of run use to record their progress. Each write succeeds
 * only if the schedule is unchanged.
 */
export class Run {
  constructor(
    readonly deps: RunDependencies,
    readonly schedule: NamedSchedule,
    readonly row: RunRow,
  ) {}

  get occurrence(): Occurrence {
    return new Occurrence(settingsOf(this.schedule), this.row.due_at);
  }

  fail(note: string): Promise<void> {
    return this.write((transaction) => this.end(transaction, 'failed', note));
  }

  /** Fails the run. It stays failed even if transfers that were queued by an earlier listing of this run succeed. */
  failListing(problem: string, reason: string): Promise<void> {
    return this.write(async (transaction) => {
      await this.change(transaction.sql, { problem });
      await this.end(transaction, 'failed', problem, reason);
    });
  }

  /**
   * Retries the listing until the deadline, and then fails the run. A failure with a different `reason` is reported
   * even during an outage.
   */
  retryOrFailListing(problem: string, reason = ''): Promise<void> {
    const [{ deadlineAt, settings }, now] = [this.occurrence, this.deps.queue.clock.now()];
    if (now >= deadlineAt) return this.failListing(problem, reason);
    const look_at = Math.min(now + readDuration(settings.askEvery), deadlineAt);
    return this.write(({ sql }) => this.change(sql, { look_at, note: problem }));
  }

  /**
   * Queues a transfer and links it to the run in the same transaction, so a file either belongs to this run or is still
   * new.
   */
  async queueFile(
    transaction: Transaction,
    request: AutomatedRequest,
    file: string,
    age: FileAge,
    ledgerKey = file,
  ): Promise<void> {
    const [{ sql }, { schedule_id, due_at, asked_at }] = [transaction, this.row];
    const existing = await this.files(sql).select('status').where('file', '=', file).executeTakeFirst();
    // The file is finished. Its transfer may have been cleared from the history since, so it must not be queued again.
    if (existing?.status === 'done' || existing?.status === 'unchanged') return;
    const askedAt =
      request.source.kind === 'file' ? Math.min(asked_at, this.schedule.unlisted_since ?? asked_at) : asked_at;
    const row = await this.deps.requests.submit(transaction, request, {
      key: `${schedule_id} ${file}`,
      businessKey: `${schedule_id} ${ledgerKey}`,
      askedAt,
    });
    const fileColumns = { transfer_id: row.id, ...runFileStateOf(row), ...age };
    await sql
      .updateTable('run_files')
      .set(fileColumns)
      .where('schedule_id', '=', schedule_id)
      .where('file', '=', file)
      .execute();
    if (!existing)
      await sql
        .insertInto('run_files')
        .values({ schedule_id, due_at, file, ...fileColumns })
        .execute();
  }

  /**
   * Reports an incomplete listing immediately, because the run's transfers may take hours. The run fails when the
   * transfers have ended.
   */
  async recordProblem(transaction: Transaction, problem: string | null): Promise<void> {
    if (problem === null && this.row.problem === null) return;
    this.row.problem = problem;
    await this.change(transaction.sql, { problem });
    if (problem !== null) await this.#report(transaction, 'failed', problem, '');
  }

  /**
   * Derives the run's state from the states of its transfers. Whenever one of the transfers ends, the run is checked
   * again.
   */
  async updateFromTransfers(
    transaction: Transaction,
    note = this.row.state === 'fetching' ? this.row.note : null,
  ): Promise<void> {
    const { sql } = transaction;
    const groups = await this.files(sql)
      .select(({ fn }) => ['status', fn.countAll<number>().as('count'), fn.max('error').as('error')])
      // Sort `not_there` errors last, so that they do not hide another failure.
      .groupBy(['status', IS_NOT_THERE])
      .orderBy(IS_NOT_THERE)
      .execute();
    const [open, failed, done, unchanged] = ['open', 'failed', 'done', 'unchanged'].map((wantedStatus) =>
      groups.find(({ status }) => status === wantedStatus),
    );
    await this.change(sql, { files: groups.reduce((sum, { count }) => sum + count, 0), sightings: null, note });
    if (groups.length === 0) return this.change(sql, { state: 'waiting', look_at: 0 });
    if (open) return this.change(sql, { state: 'fetching', look_at: null });
    const failure = failed && failureOf(failed);
    const isRangeEnd = failure?.code === 'not_there' && this.occurrence.settings.follow;
    const { problem } = this.row;
    if (problem !== null) {
      await deleteResolvedFailures(sql, this.schedule.id);
      const note = [problem, !isRangeEnd && failure?.message].filter(Boolean).join(' ');
      return this.change(sql, { state: 'failed', look_at: null, note, ended_at: transaction.now });
    }
    if (!failed && !done && !unchanged) return this.end(transaction, 'cancelled', LEFT_OUT_NOTE);
    if (!failed || isRangeEnd) return this.end(transaction, done ? 'done' : 'unchanged', note);
    if (failure?.code === 'not_there') return this.end(transaction, 'nothing', failure.message);
    // No alert is raised here, because the transfer or its group reports the failure.
    await deleteResolvedFailures(sql, this.schedule.id);
    return this.change(sql, {
      state: 'failed',
      look_at: null,
      note: failure?.message ?? 'The transfer for this run was cancelled.',
    });
  }

  async end(transaction: Transaction, state: RunRow['state'], note: string | null, reason = ''): Promise<void> {
    const [{ sql, now }, { name }, occurrence] = [transaction, this.schedule, this.occurrence];
    await this.change(sql, { state, note, look_at: null, sightings: null, ended_at: now });
    if (state === 'cancelled') return;
    if (state === 'failed' || (state === 'nothing' && occurrence.settings.alertIfNothing))
      return this.#report(transaction, state, note, reason);
    const since = await endOutage(sql, this.row);
    if (since === null) return;
    const result = state === 'nothing' ? 'found no files, which this schedule allows' : 'succeeded';
    const body = `The run for ${occurrence.describe()} ${result}. The problem was first reported ${formatDuration(now - since)} earlier.`;
    await raiseAlert(sql, now, {
      ...this.#alertSubject,
      type: 'schedule.recovered',
      title: `Schedule ${name} has recovered`,
      body,
    });
  }

  get #alertSubject(): Pick<NewAlert, 'ownerId' | 'subject' | 'subjectId'> {
    const { id, name, owner_id } = this.schedule;
    return { ownerId: owner_id, subject: name, subjectId: id };
  }

  #report({ sql, now }: Transaction, state: 'failed' | 'nothing', note: string | null, reason: string): Promise<void> {
    const [{ name, source_id }, occurrence] = [this.schedule, this.occurrence];
    // If the source contains a date, each date counts as a separate cause of failure.
    const causes = [{ text: `${state} ${reason} ${occurrence.sourceHash}`, transferId: null }];
    const title = `Schedule ${name} ${state === 'failed' ? 'failed' : 'found no files'} for ${occurrence.describe()}`;
    const alert = { ...this.#alertSubject, type: `schedule.${state}`, title, body: note ?? '' } as const;
    const isEmptyFolder = state === 'nothing' && source_id !== null;
    return reportFailure(sql, now, { run: this.row, state, note, causes, isEmptyFolder }, alert);
  }

  files(sql: Sql): SelectQueryBuilder<Schema, 'run_files', object> {
    return sql
      .selectFrom('run_files')
      .where('schedule_id', '=', this.schedule.id)
      .where('due_at', '=', this.row.due_at);
  }

  async change(sql: Sql, changes: Partial<RunRow>): Promise<void> {
    await sql
      .updateTable('runs')
      .set(changes)
      .where('schedule_id', '=', this.schedule.id)
      .where('due_at', '=', this.row.due_at)
      .execute();
  }

  /**
   * Updates the schedule's row and the in-memory object. The schedule's later runs in this round share that object, so
   * they see the change too.
   */
  async changeSchedule(changes: Partial<Omit<ScheduleRow, 'id' | 'revision'>>): Promise<void> {
    await this.write(({ sql }) =>
      sql.updateTable('schedules').set(changes).where('id', '=', this.schedule.id).execute(),
    );
    Object.assign(this.schedule, changes);
  }

  write(work: (transaction: Transaction) => Promise<unknown>): Promise<void> {
    return transactAtRevision(this.deps, 'schedules', this.schedule, work);
  }
}
