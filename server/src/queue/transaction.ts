import type { HistoryEvent, TransferStatus } from '@towline/shared';
import { sql as raw, type Updateable } from 'kysely';
import { type Author, audit } from '../db/audit.ts';
import { compileOnce, isAnyOf } from '../db/compile-once.ts';
import type { Database, Sql, WriteContext } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { failureOf } from '../db/transfer-row.ts';
import { insertRows, updateRows } from '../db/write-rows.ts';
import type { Clock } from '../lib/clock.ts';
import { crashPoint } from '../lib/crash-points.ts';
import type { Log } from '../lib/log.ts';
import {
  isReserved,
  type TransferEvent,
  type TransferState,
  type Transition,
  transition,
} from '../model/transition.ts';
import type { ChangedRow, Changes } from './changes.ts';
import { GroupTally } from './group-counts.ts';
import { changeOwner, ownershipAt } from './owners.ts';
import { updateRunsOfTransfer } from './run-files.ts';

/** Small enough that other requests can run between transactions. */
export const IDS_PER_TRANSACTION = 200;

export interface QueueContext {
  database: Database;
  clock: Clock;
  log: Log;
  /** Notified of changed rows once they are on disk. */
  changes: Changes;
  /** The requester, for the audit trail. */
  author?: Author;
}

/** Changes to anything but the state of a transfer, which only `transition` may change. */
export type RowChanges = Updateable<Schema['transfers']> & { [Column in keyof TransferState]?: never };

type RowUpdate = Updateable<Schema['transfers']> & { seq: number };

/** Events that a transfer goes through one after another, and further changes to store with the result. */
export interface RowEvents {
  row: TransferRow;
  events: TransferEvent[];
  changes?: RowChanges;
}

interface HistoryEntry {
  type: HistoryEvent['type'];
  reason?: string | null;
  at?: number | undefined;
}

const selectById = compileOnce((sql, { id }: { id: string }) =>
  sql.selectFrom('transfers').selectAll().where('id', '=', id),
);
const selectByIds = compileOnce((sql, { ids }: { ids: string[] }) =>
  sql
    .selectFrom('transfers')
    .selectAll()
    .where(isAnyOf(sql, 'id', ids)),
);

/** Returns the transfers by id. */
export async function findTransfers(sql: Sql, ids: string[]): Promise<Map<string, TransferRow>> {
  return new Map((await selectByIds(sql, { ids })).rows.map((row) => [row.id, row]));
}

export async function findTransfer(sql: Sql, id: string): Promise<TransferRow | undefined> {
  return (await selectById(sql, { id })).rows[0];
}

/** One transaction on the queue. Its changes are announced, and its events are stored in the history and logged. */
export class Transaction {
  readonly changed: ChangedRow[] = [];
  readonly groups = new GroupTally();
  readonly events: (HistoryEntry & { row: TransferRow })[] = [];
  /** The statuses that this transaction has written. */
  readonly statuses = new Set<TransferStatus>();

  constructor(
    readonly sql: Sql,
    readonly now: number,
    readonly writing: WriteContext,
    readonly author?: Author,
  ) {}

  find(id: string): Promise<TransferRow | undefined> {
    return findTransfer(this.sql, id);
  }

  /**
   * Sends an event through the state machine, and stores the result together with `changes`. If the event does not
   * apply to the transfer's state, nothing is stored and the same row is returned.
   */
  async apply(row: TransferRow, event: TransferEvent, changes: RowChanges = {}): Promise<TransferRow> {
    return (await this.applyMany([{ row, events: [event], changes }]))[0] as TransferRow;
  }

  /** Changes columns that are not part of the state. */
  async update(row: TransferRow, changes: RowChanges): Promise<TransferRow> {
    return (await this.applyMany([{ row, events: [], changes }]))[0] as TransferRow;
  }

  /**
   * Like `apply` for several different transfers, with one statement. A change that is not `announced` notifies nobody,
   * and keeps the row's revision.
   */
  async applyMany(all: RowEvents[], { announced = true } = {}): Promise<TransferRow[]> {
    const updates: RowUpdate[] = [];
    const rows: TransferRow[] = [];
    const endedOrReopened: TransferRow[] = [];
    for (const { row: before, events, changes = {} } of all) {
      const transitions = this.#transitionsOf(before, events);
      if (!transitions) {
        rows.push(before);
        continue;
      }
      const update: RowUpdate = Object.assign({ seq: before.seq }, changes, ...transitions.map((next) => next.changes));
      if (changes.destination_id !== undefined) Object.assign(update, await this.#moveToOwnerOf(before, changes));
      if (announced) update.revision = before.revision + 1;
      if ((changes.name ?? before.name) !== before.name || changes.url !== undefined)
        update.search_text = searchTextOf({ ...before, ...changes });
      const row: TransferRow = Object.assign({ ...before }, update);
      updates.push(update);
      rows.push(row);
      if (update.status) this.statuses.add(update.status);
      if ((row.ended_at === null) !== (before.ended_at === null)) endedOrReopened.push(row);
      this.groups.recordChange(before, row);
      for (const [index, { history }] of transitions.entries())
        if (history) this.events.push({ reason: null, ...history, row: transitions[index + 1]?.from ?? row });
      const endedReservation = isReserved(before) && !row.claim_token ? before.claim_token : null;
      if (announced) this.changed.push({ row, event: transitions.at(-1)?.history?.type, endedReservation });
    }
    await updateRows(this.sql, 'transfers', updates);
    for (const row of endedOrReopened) if (row.ordered_by === 'schedule') await updateRunsOfTransfer(this.sql, row);
    return rows;
  }

  /** Null unless every event applies to the state that the previous event has left. */
  #transitionsOf(row: TransferRow, events: TransferEvent[]): (Transition & { from: TransferRow })[] | null {
    const transitions: (Transition & { from: TransferRow })[] = [];
    let state = row;
    for (const event of events) {
      if (transitions.length > 0) state = Object.assign({ ...state }, transitions.at(-1)?.changes);
      const next = transition(state, event, this.now);
      if (!next) return null;
      transitions.push({ changes: next.changes, history: next.history, from: state });
    }
    return transitions;
  }

  /** Adds an audit entry for a transfer that is sent regardless of the ledger. */
  async auditLedgerOverride({ id, name, owner_id, destination, business_key }: TransferRow): Promise<void> {
    const detail = `${name}, transfer ${id}${business_key ? `, key ${business_key}` : ''}`;
    if (this.author && destination)
      await audit(this.sql, this.author, 'ledger.overridden', { name: destination, owner_id }, detail);
  }

  async #moveToOwnerOf(
    before: TransferRow,
    { destination_kind: kind, destination_id: id = '' }: Pick<RowChanges, 'destination_kind' | 'destination_id'>,
  ): Promise<RowChanges> {
    const ownership = await ownershipAt(this.sql, before.sender_id, kind === 'connection' ? id : null);
    await changeOwner(this.sql, raw`seq = ${before.seq}`, ownership.owner_id);
    // A group has a single owner, so a transfer that changes owner leaves its group.
    return ownership.owner_id === before.owner_id ? ownership : { ...ownership, group_id: null };
  }

  async writeHistory(): Promise<void> {
    const entries = this.events.map(({ row, type, reason, at = this.now }) => ({
      transfer_seq: row.seq,
      at,
      type,
      attempt: row.attempts,
      bytes: row.bytes,
      error: errorOf(row, type),
      reason,
    }));
    await insertRows(this.sql, 'history', entries);
  }
}

function errorOf(row: TransferRow, type: HistoryEvent['type']): string | null {
  return type === 'failed' || type === 'waiting' ? row.error : null;
}

export async function transact<T>(context: QueueContext, work: (transaction: Transaction) => Promise<T>): Promise<T> {
  const { result, transaction, groups } = await context.database.write(async (sql, writing) => {
    const transaction = new Transaction(sql, context.clock.now(), writing, context.author);
    const result = await work(transaction);
    await transaction.writeHistory();
    const groups = await transaction.groups.apply(sql, transaction.now);
    context.changes.notifyOtherNodes(writing, transaction.changed, groups);
    for (const status of transaction.statuses) crashPoint(`before commit of ${status}`);
    return { result, transaction, groups };
  });
  for (const status of transaction.statuses) crashPoint(`after commit of ${status}`);
  for (const { row, type, reason } of transaction.events) {
    const fields = {
      event: `transfer.${type}`,
      transfer: row.id,
      user: row.owner_id,
      // A query, or a path parameter such as ;jsessionid=, may contain a signature or a token.
      url: row.url.split(/[?;#]/)[0],
      mode: row.mode,
      attempt: row.attempts,
      bytes: row.bytes,
      error: failureOf({ error: errorOf(row, type) }) ?? undefined,
      reason: reason ?? undefined,
    };
    context.log[type === 'failed' ? 'warn' : 'info'](fields, `transfer ${type}`);
  }
  context.changes.announce(transaction.changed, groups);
  return result;
}

/** Applies `change` to each of these transfers that exists, in one transaction. Resolves to the updated rows. */
export function changeEach(
  context: QueueContext,
  ids: readonly string[],
  change: (transaction: Transaction, row: TransferRow) => Promise<TransferRow> | TransferRow,
): Promise<TransferRow[]> {
  return transact(context, async (transaction) => {
    const rows: TransferRow[] = [];
    for (const id of ids) {
      const row = await transaction.find(id);
      if (row) rows.push(await change(transaction, row));
    }
    return rows;
  });
}

/** Sends one event to each of these transfers, in one transaction. */
export function applyToEach(
  context: QueueContext,
  ids: readonly string[],
  event: TransferEvent,
): Promise<TransferRow[]> {
  return changeEach(context, ids, (transaction, row) => transaction.apply(row, event));
}

/**
 * The feed, schedule or group was changed or removed while work on it was being prepared. Any remaining work restarts
 * in the next round.
 */
export class StaleRevisionError extends Error {}

/**
 * Runs work that was prepared from this revision of a feed or schedule. Throws `StaleRevisionError` if the revision has
 * changed.
 */
export function transactAtRevision(
  { queue, shutdown }: { queue: QueueContext; shutdown: AbortSignal },
  table: 'feeds' | 'schedules',
  { id, revision }: { id: string; revision: number },
  work: (transaction: Transaction) => Promise<unknown>,
): Promise<void> {
  shutdown.throwIfAborted();
  return transact(queue, async (transaction) => {
    const stored = await transaction.sql.selectFrom(table).select('revision').where('id', '=', id).executeTakeFirst();
    if (stored?.revision !== revision) throw new StaleRevisionError();
    await work(transaction);
  });
}
