import { type HistoryEvent, inBatches, type TransferStatus } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Author, audit } from '../db/audit.ts';
import { compileOnce, padToPowerOfTwo } from '../db/compile-once.ts';
import { type Database, ROWS_PER_STATEMENT, type Sql, type WriteContext } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import { failureOf } from '../db/transfer-row.ts';
import type { Clock } from '../lib/clock.ts';
import { crashPoint } from '../lib/crash-points.ts';
import type { Log } from '../lib/log.ts';
import { type TransferEvent, transition } from '../model/transition.ts';
import type { ChangedRow, Changes } from './changes.ts';
import { GroupTally } from './group-counts.ts';
import { changeOwner, ownershipAt } from './owners.ts';
import { type RowChanges, type RowUpdate, updateRows } from './row-updates.ts';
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

interface HistoryEntry {
  type: HistoryEvent['type'];
  reason?: string | null;
}

const selectById = compileOnce((sql, { id }: { id: string }) =>
  sql.selectFrom('transfers').selectAll().where('id', '=', id),
);
const selectByIds = compileOnce((sql, { ids }: { ids: string[] }) =>
  sql.selectFrom('transfers').selectAll().where('id', 'in', ids),
);

const EVENTS_PER_STATEMENT = 16;
const EVENT_COLUMNS = ['transfer_seq', 'at', 'type', 'attempt', 'bytes', 'error', 'reason'] as const;
const insertEvents = compileOnce((sql, { values }: { values: unknown[] }) => {
  const rows = inBatches(values, EVENT_COLUMNS.length).map((row) => raw`(${raw.join(row)})`);
  const insert = raw`insert into history (${raw.join(EVENT_COLUMNS.map(raw.ref))}) values ${raw.join(rows)}`;
  return { compile: () => insert.compile(sql) };
});

/** Returns the transfers by id. */
export async function findTransfers(sql: Sql, ids: string[]): Promise<Map<string, TransferRow>> {
  const rowsById = new Map<string, TransferRow>();
  for (const batch of inBatches([...new Set(ids)], ROWS_PER_STATEMENT))
    for (const row of (await selectByIds(sql, { ids: padToPowerOfTwo(batch) })).rows) rowsById.set(row.id, row);
  return rowsById;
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
  #bufferedUpdates: RowUpdate[] | null = null;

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
    const next = transition(row, event, this.now);
    return next ? this.#write(row, { ...changes, ...next.changes }, next.history) : row;
  }

  /** Changes columns that are not part of the state. */
  update(row: TransferRow, changes: RowChanges): Promise<TransferRow> {
    return this.#write(row, changes);
  }

  async #write(before: TransferRow, changes: Omit<RowUpdate, 'seq'>, event?: HistoryEntry): Promise<TransferRow> {
    const renamed = (changes.name ?? before.name) !== before.name || changes.url !== undefined;
    const values = {
      ...changes,
      ...(await this.#updateOwnerForDestination(before, changes)),
      seq: before.seq,
      revision: before.revision + 1,
      ...(renamed && { search_text: searchTextOf({ ...before, ...changes }) }),
    };
    if (changes.status) this.statuses.add(changes.status);
    if (this.#bufferedUpdates) this.#bufferedUpdates.push(values);
    else await updateRows(this.sql, [values]);
    const row = { ...before, ...values } as TransferRow;
    if (row.ordered_by === 'schedule' && (row.ended_at === null) !== (before.ended_at === null))
      await updateRunsOfTransfer(this.sql, row);
    this.groups.recordChange(before, row);
    this.changed.push({ ...row, event: event?.type });
    if (event) this.events.push({ reason: null, ...event, row });
    return row;
  }

  /**
   * Buffers the updates that `work` makes, and writes them together at the end. `work` must not read those rows or
   * update a row twice.
   */
  async withBufferedUpdates<T>(work: () => Promise<T>): Promise<T> {
    this.#bufferedUpdates = [];
    const result = await work();
    await this.flushUpdates();
    this.#bufferedUpdates = null;
    return result;
  }

  /** Inside `withBufferedUpdates`, call this before a query that must see the updates. */
  async flushUpdates(): Promise<void> {
    if (this.#bufferedUpdates?.length) await updateRows(this.sql, this.#bufferedUpdates.splice(0));
  }

  /** Adds an audit entry for a transfer that is sent regardless of the ledger. */
  async auditLedgerOverride({ id, name, owner_id, destination, business_key }: TransferRow): Promise<void> {
    const detail = `${name}, transfer ${id}${business_key ? `, key ${business_key}` : ''}`;
    if (this.author && destination)
      await audit(this.sql, this.author, 'ledger.overridden', { name: destination, owner_id }, detail);
  }

  async #updateOwnerForDestination(
    before: TransferRow,
    { destination_kind: kind, destination_id: id }: Pick<RowChanges, 'destination_kind' | 'destination_id'>,
  ): Promise<RowChanges> {
    if (id === undefined) return {};
    const ownership = await ownershipAt(this.sql, before.sender_id, kind === 'connection' ? id : null);
    await changeOwner(this.sql, raw`seq = ${before.seq}`, ownership.owner_id);
    // A group has a single owner, so a transfer that changes owner leaves its group.
    return ownership.owner_id === before.owner_id ? ownership : { ...ownership, group_id: null };
  }

  async writeHistory(): Promise<void> {
    for (const batch of inBatches(this.events, EVENTS_PER_STATEMENT))
      await insertEvents(this.sql, {
        values: batch.flatMap(({ row, type, reason }) => [
          row.seq,
          this.now,
          type,
          row.attempts,
          row.bytes,
          errorOf(row, type),
          reason,
        ]),
      });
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
