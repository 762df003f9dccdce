import { EventEmitter } from 'node:events';
import { type HistoryEvent, historyEventSchema } from '@towline/shared';
import { z } from 'zod';
import type { Halt } from '../core/job.ts';
import type { Writing } from '../db/database.ts';
import type { Notifier } from '../db/notifier.ts';
import type { GroupRow, TransferRow } from '../db/schema.ts';

const changeSchema = z.object({
  id: z.string(),
  ownerId: z.string(),
  senderId: z.string(),
  /** Something may have become claimable. */
  makesWork: z.boolean(),
  /** What has happened to it, unless that is for its group, schedule or feed to tell. */
  event: historyEventSchema.shape.type.optional(),
  /** The claim whose worker must stop. */
  halt: z.object({ token: z.string(), bytes: z.enum(['keep', 'discard']) }).nullable(),
});
export type Change = z.output<typeof changeSchema>;

const groupChangeSchema = z.object({
  id: z.string(),
  ownerId: z.string(),
  /** It is to be listed, or has an action under way. */
  hasWork: z.boolean(),
});
export type GroupChange = z.output<typeof groupChangeSchema>;

/** Of a larger change, the other nodes are told only that there was one. */
const MAX_TOLD = 200;

/** What the row asks of the worker that holds it, if that is to stop. */
export function haltOf(row: Pick<TransferRow, 'status' | 'cancel_reason' | 'hold' | 'outdated'>): Halt | null {
  if (row.cancel_reason === 'user') return 'discard';
  return row.cancel_reason || row.hold || (row.outdated && row.status === 'running') ? 'keep' : null;
}

/** A row as a transaction has left it. */
export type ChangedRow = TransferRow & { event?: HistoryEvent['type'] | undefined };

function changeOf(row: ChangedRow): Change {
  const bytes = haltOf(row);
  return {
    event: row.group_id || row.ordered_by ? undefined : row.event,
    id: row.id,
    ownerId: row.owner_id,
    senderId: row.sender_id,
    // Whatever becomes of a delivery, the one behind it may be next.
    makesWork:
      row.status === 'queued' ||
      row.destination_kind === 'connection' ||
      (row.status === 'prepared' && row.group_id !== null),
    halt: row.claim_token && bytes ? { token: row.claim_token, bytes } : null,
  };
}

function groupChangeOf({ id, owner_id, list_at, action }: GroupRow): GroupChange {
  return { id, ownerId: owner_id, hasWork: list_at !== null || action !== null };
}

/** Tells this process and the other nodes which transfers and groups have changed. */
export class Changes {
  readonly #notifier: Notifier;
  readonly #events = new EventEmitter<{ change: [Change]; group: [GroupChange]; room: []; unknown: [] }>();
  /** Its events are named by the ids of transfers and groups. */
  readonly #ofOne = new EventEmitter().setMaxListeners(0);

  constructor(notifier: Notifier) {
    this.#notifier = notifier;
    notifier.on('changes', changeSchema, (changes, from) => from !== notifier.nodeId && this.#pass(changes));
    notifier.on('groups', groupChangeSchema, (groups, from) => from !== notifier.nodeId && this.#passGroups(groups));
    notifier.on('many changes', z.number(), (_counts, from) => from !== notifier.nodeId && this.#passUnknown());
    notifier.on('room', z.string(), (_items, from) => from !== notifier.nodeId && this.#events.emit('room'));
    notifier.onGap(() => this.#passUnknown());
  }

  /** For the other nodes, inside the transaction, so that a crash cannot come between the change and its notification. */
  tellOthers({ tell }: Writing, rows: readonly ChangedRow[], groups: readonly GroupRow[]): void {
    if (groups.length > 0) tell('groups', groups.map(groupChangeOf));
    if (rows.length > MAX_TOLD) tell('many changes', [rows.length]);
    else tell('changes', rows.map(changeOf));
  }

  /** For this process, once the rows are on disk. */
  announce(rows: readonly ChangedRow[], groups: readonly GroupRow[]): void {
    this.#pass(rows.map(changeOf));
    this.#passGroups(groups.map(groupChangeOf));
  }

  /** More may be claimed, although no transfer has been queued. */
  async announceRoom(): Promise<void> {
    this.announceRoomHere();
    await this.#notifier.tell('room', ['made']);
  }

  announceRoomHere(): void {
    this.#events.emit('room');
  }

  onRoom(listener: () => void): void {
    this.#events.on('room', listener);
  }

  onAny(listener: (change: Change) => void): void {
    this.#events.on('change', listener);
  }

  /** Returns the way to stop listening. */
  onGroup(listener: (change: GroupChange) => void): () => void {
    this.#events.on('group', listener);
    return () => this.#events.off('group', listener);
  }

  /** Any transfer may have changed. */
  onUnknown(listener: () => void): void {
    this.#events.on('unknown', listener);
  }

  /** Called when this transfer has, or may have, changed. Returns the way to stop listening. */
  on(id: string, listener: () => void): () => void {
    this.#ofOne.on(id, listener);
    return () => this.#ofOne.off(id, listener);
  }

  #pass(changes: Change[]): void {
    for (const change of changes) {
      this.#events.emit('change', change);
      this.#ofOne.emit(change.id);
    }
  }

  #passGroups(changes: GroupChange[]): void {
    for (const change of changes) {
      this.#events.emit('group', change);
      this.#ofOne.emit(change.id);
    }
  }

  #passUnknown(): void {
    this.#events.emit('unknown');
    for (const id of this.#ofOne.eventNames()) this.#ofOne.emit(id);
  }
}
