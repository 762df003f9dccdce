import { readDuration } from '@towline/shared';
import { sql as raw, type SelectQueryBuilder } from 'kysely';
import { z } from 'zod';
import type { ListFiles } from '../../core/listing.ts';
import type { Sql } from '../../db/database.ts';
import { fromJson } from '../../db/json.ts';
import { raiseAlert } from '../../db/raise-alert.ts';
import type { RunRow } from '../../db/schedule-schema.ts';
import type { Schema } from '../../db/schema.ts';
import type { SecretBox } from '../../db/secret-box.ts';
import { failureOf } from '../../db/transfer-row.ts';
import type { FileActions } from '../../locations/local/file-actions.ts';
import type { Order, Orders } from '../../queue/orders.ts';
import { standingOf } from '../../queue/run-files.ts';
import { type QueueContext, type Transaction, transactAt } from '../../queue/transaction.ts';
import type { ListFolders } from '../list-folders.ts';
import type { Sighting } from '../settling.ts';
import { LEFT_OUT } from './backfill.ts';
import { Occurrence } from './occurrence.ts';
import { type NamedSchedule, settingsOf } from './stored-schedule.ts';

export const FILES_PER_TRANSACTION = 20;
/** Of a larger backlog, the rest begin to settle when these have been taken. */
export const MAX_SETTLING = 5000;
const IS_NOT_THERE = raw<boolean>`coalesce(error like '{"code":"not_there"%', false)`;

/** By the files' names. Read as entries, since `z.record` would drop a file named `__proto__`. */
const sightingsSchema = z.preprocess(
  (stored) => Object.entries(stored ?? {}),
  z.array(z.tuple([z.string(), z.object({ stamp: z.string(), since: z.number() })])),
);

export interface RunParts {
  queue: QueueContext;
  listFolders: ListFolders;
  listFiles: ListFiles;
  fileActions: Pick<FileActions, 'deleteSaved'>;
  orders: Orders;
  box: SecretBox;
  closing: AbortSignal;
}

/** One run of a schedule, with what every kind of run records. Each write holds only while the schedule is unchanged. */
export class Run {
  constructor(
    readonly parts: RunParts,
    readonly schedule: NamedSchedule,
    readonly row: RunRow,
  ) {}

  get occurrence(): Occurrence {
    return new Occurrence(settingsOf(this.schedule), this.row.due_at);
  }

  /** Of the files that were waiting to settle at its last look. */
  get sightings(): Map<string, Sighting> {
    return new Map(fromJson(this.row.sightings, sightingsSchema));
  }

  fail(note: string): Promise<void> {
    return this.write((transaction) => this.end(transaction, 'failed', note));
  }

  /** Asks again until the deadline, and then fails. */
  cannotList(problem: string): Promise<void> {
    const [{ deadlineAt, settings }, now] = [this.occurrence, this.parts.queue.clock.now()];
    if (now >= deadlineAt) return this.fail(problem);
    const look_at = Math.min(now + readDuration(settings.askEvery), deadlineAt);
    return this.write(({ sql }) => this.change(sql, { look_at, note: problem }));
  }

  /** The transfer and its place in the run are one transaction, so a file is either this run's or still new. */
  async place(transaction: Transaction, order: Order, file: string, inLedger = file): Promise<void> {
    const [{ sql }, { schedule_id, due_at, asked_at }] = [transaction, this.row];
    const own = await this.files(sql).select('status').where('file', '=', file).executeTakeFirst();
    // Its transfer may have been cleared from the history since.
    if (own?.status === 'done' || own?.status === 'unchanged') return;
    const askedAt =
      order.source.kind === 'file' ? Math.min(asked_at, this.schedule.unlisted_since ?? asked_at) : asked_at;
    const row = await this.parts.orders.place(transaction, order, {
      key: `${schedule_id} ${file}`,
      businessKey: `${schedule_id} ${inLedger}`,
      askedAt,
    });
    const standing = { transfer_id: row.id, ...standingOf(row) };
    await sql
      .updateTable('run_files')
      .set(standing)
      .where('schedule_id', '=', schedule_id)
      .where('file', '=', file)
      .execute();
    if (!own)
      await sql
        .insertInto('run_files')
        .values({ schedule_id, due_at, file, ...standing })
        .execute();
  }

  /** Gives the run the state of its transfers. Each of those has it looked at again when it ends. */
  async takeStock(
    transaction: Transaction,
    note = this.row.state === 'fetching' ? this.row.note : null,
  ): Promise<void> {
    const { sql } = transaction;
    const groups = await this.files(sql)
      .select(({ fn }) => ['status', fn.countAll<number>().as('count'), fn.max('error').as('error')])
      // A file that is not there comes last, so that it hides no other failure.
      .groupBy(['status', IS_NOT_THERE])
      .orderBy(IS_NOT_THERE)
      .execute();
    const [open, failed, done, unchanged] = ['open', 'failed', 'done', 'unchanged'].map((one) =>
      groups.find(({ status }) => status === one),
    );
    await this.change(sql, { files: groups.reduce((sum, { count }) => sum + count, 0), sightings: null, note });
    if (groups.length === 0) return this.change(sql, { state: 'waiting', look_at: 0 });
    if (open) return this.change(sql, { state: 'fetching', look_at: null });
    const failure = failed && failureOf(failed);
    const isRangeEnd = failure?.code === 'not_there' && this.occurrence.settings.follow;
    if (!failed && !done && !unchanged) return this.end(transaction, 'cancelled', LEFT_OUT);
    if (!failed || isRangeEnd) return this.end(transaction, done ? 'done' : 'unchanged', note);
    if (failure?.code === 'not_there') return this.end(transaction, 'nothing', failure.message);
    // The transfer has raised its own alert.
    return this.change(sql, {
      state: 'failed',
      look_at: null,
      note: failure?.message ?? 'Its transfer was cancelled.',
    });
  }

  async end({ sql, now }: Transaction, state: RunRow['state'], note: string | null): Promise<void> {
    const [{ name, owner_id: ownerId }, occurrence] = [this.schedule, this.occurrence];
    await this.change(sql, { state, note, look_at: null, sightings: null, ended_at: now });
    if (state !== 'failed' && !(state === 'nothing' && occurrence.settings.alertIfNothing)) return;
    const title = `Schedule ${name} ${state === 'failed' ? 'failed' : 'found NOTHING'} for ${occurrence.describe()}`;
    await raiseAlert(sql, now, { ownerId, type: `schedule.${state}`, subject: name, title, body: note ?? '' });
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

  write(work: (transaction: Transaction) => Promise<unknown>): Promise<void> {
    return transactAt(this.parts, 'schedules', this.schedule, work);
  }
}
