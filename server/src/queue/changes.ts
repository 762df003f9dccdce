import { EventEmitter } from 'node:events';
import { type HistoryEvent, historyEventSchema } from '@towline/shared';
import { z } from 'zod';
import type { WriteContext } from '../db/database.ts';
import type { Notifier } from '../db/notifier.ts';
import type { GroupRow, TransferRow } from '../db/schema.ts';
import type { StopRequest } from '../model/job.ts';

const changeSchema = z.object({
  id: z.string(),
  ownerId: z.string(),
  senderId: z.string(),
  /** True if a transfer may have become claimable. */
  wakesWorker: z.boolean(),
  /** What happened to the transfer. Omitted if its group, schedule or feed reports that instead. */
  event: historyEventSchema.shape.type.optional(),
  /** The claim whose worker must stop. */
  halt: z.object({ token: z.string(), bytes: z.enum(['keep', 'discard']) }).nullable(),
});
export type Change = z.output<typeof changeSchema>;

const groupChangeSchema = z.object({
  id: z.string(),
  ownerId: z.string(),
  /** True if the group still has to be listed, or has an action in progress. */
  hasWork: z.boolean(),
});
export type GroupChange = z.output<typeof groupChangeSchema>;

/** If more rows than this change, the other nodes are only notified that many rows have changed. */
const MAX_NOTIFIED_ROWS = 200;

/** Returns how the worker that holds the row must stop, or null if it may continue. */
export function stopRequestOf(
  row: Pick<TransferRow, 'status' | 'cancel_reason' | 'hold' | 'outdated'>,
): StopRequest | null {
  if (row.cancel_reason === 'user') return 'discard';
  return row.cancel_reason || row.hold || (row.outdated && row.status === 'running') ? 'keep' : null;
}

/** A row in its state after a transaction. */
export interface ChangedRow {
  row: TransferRow;
  event?: HistoryEvent['type'] | undefined;
  /** The token of a reservation that the change has ended. */
  endedReservation?: string | null;
}

function changeOf({ row, event, endedReservation }: ChangedRow): Change {
  const [token, bytes] = endedReservation ? [endedReservation, 'keep' as const] : [row.claim_token, stopRequestOf(row)];
  return {
    event: row.group_id || row.ordered_by ? undefined : event,
    id: row.id,
    ownerId: row.owner_id,
    senderId: row.sender_id,
    // Any change to a delivery may unblock the next delivery in the order.
    wakesWorker:
      row.status === 'queued' ||
      row.destination_kind === 'connection' ||
      (row.status === 'prepared' && row.group_id !== null),
    halt: token && bytes ? { token, bytes } : null,
  };
}

function groupChangeOf({ id, owner_id, list_at, action }: GroupRow): GroupChange {
  return { id, ownerId: owner_id, hasWork: list_at !== null || action !== null };
}

/** Notifies this process and the other nodes of changed transfers and groups. */
export class Changes {
  readonly #notifier: Notifier;
  readonly #events = new EventEmitter<{ change: [Change]; group: [GroupChange]; capacity: []; unknown: [] }>();
  /** The event names are the ids of transfers and groups. */
  readonly #eventsById = new EventEmitter().setMaxListeners(0);

  constructor(notifier: Notifier) {
    this.#notifier = notifier;
    notifier.on('changes', changeSchema, (changes, from) => from !== notifier.nodeId && this.#emitChanges(changes));
    notifier.on(
      'groups',
      groupChangeSchema,
      (groups, from) => from !== notifier.nodeId && this.#emitGroupChanges(groups),
    );
    notifier.on('many changes', z.number(), (_counts, from) => from !== notifier.nodeId && this.#emitUnknownChanges());
    notifier.on('capacity', z.string(), (_items, from) => from !== notifier.nodeId && this.#events.emit('capacity'));
    notifier.onGap(() => this.#emitUnknownChanges());
  }

  /**
   * Notifies the other nodes inside the transaction, so that a crash cannot separate a change from its notification.
   */
  notifyOtherNodes({ notify }: WriteContext, rows: readonly ChangedRow[], groups: readonly GroupRow[]): void {
    if (groups.length > 0) notify('groups', groups.map(groupChangeOf));
    if (rows.length > MAX_NOTIFIED_ROWS) notify('many changes', [rows.length]);
    else notify('changes', rows.map(changeOf));
  }

  /** Notifies the listeners in this process. Call it once the rows are on disk. */
  announce(rows: readonly ChangedRow[], groups: readonly GroupRow[]): void {
    this.#emitChanges(rows.map(changeOf));
    this.#emitGroupChanges(groups.map(groupChangeOf));
  }

  /** Announces to all nodes that more transfers may be claimable, although none has been queued. */
  async announceCapacity(): Promise<void> {
    this.announceCapacityLocally();
    await this.#notifier.notify('capacity', ['freed']);
  }

  announceCapacityLocally(): void {
    this.#events.emit('capacity');
  }

  onCapacity(listener: () => void): void {
    this.#events.on('capacity', listener);
  }

  onAny(listener: (change: Change) => void): void {
    this.#events.on('change', listener);
  }

  /** Returns a function that removes the listener. */
  onGroup(listener: (change: GroupChange) => void): () => void {
    this.#events.on('group', listener);
    return () => this.#events.off('group', listener);
  }

  /** The listener is called when any transfer may have changed. */
  onUnknownChanges(listener: () => void): void {
    this.#events.on('unknown', listener);
  }

  /**
   * The listener is called when this transfer or group has changed, or may have changed. Returns a function that
   * removes the listener.
   */
  on(id: string, listener: () => void): () => void {
    this.#eventsById.on(id, listener);
    return () => this.#eventsById.off(id, listener);
  }

  #emitChanges(changes: Change[]): void {
    for (const change of changes) {
      this.#events.emit('change', change);
      this.#eventsById.emit(change.id);
    }
  }

  #emitGroupChanges(changes: GroupChange[]): void {
    for (const change of changes) {
      this.#events.emit('group', change);
      this.#eventsById.emit(change.id);
    }
  }

  #emitUnknownChanges(): void {
    this.#events.emit('unknown');
    for (const id of this.#eventsById.eventNames()) this.#eventsById.emit(id);
  }
}
