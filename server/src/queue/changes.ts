import { z } from 'zod';
import type { Halt } from '../core/job.ts';
import type { Channel } from '../db/channel.ts';
import type { Writing } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';

const changeSchema = z.object({
  id: z.string(),
  userId: z.string(),
  /** Something may have become claimable. */
  makesWork: z.boolean(),
  /** The claim whose worker must stop. */
  halt: z.object({ token: z.string(), bytes: z.enum(['keep', 'discard']) }).nullable(),
});
export type Change = z.output<typeof changeSchema>;

/** Of a larger change, the other nodes are told only that there was one. */
const MOST_TOLD = 200;

/** What the row asks of the worker that holds it, if that is to stop. */
export function haltOf({ cancel_reason, paused }: Pick<TransferRow, 'cancel_reason' | 'paused'>): Halt | null {
  if (cancel_reason === 'user') return 'discard';
  return cancel_reason || paused ? 'keep' : null;
}

function changeOf(row: TransferRow): Change {
  const bytes = haltOf(row);
  return {
    id: row.id,
    userId: row.user_id,
    // Whatever becomes of a delivery, the one behind it may be next.
    makesWork: row.status === 'queued' || row.destination_id !== null,
    halt: row.claim_token && bytes ? { token: row.claim_token, bytes } : null,
  };
}

/** Tells this process and the other nodes which transfers have changed. */
export class Changes {
  readonly #channel: Channel;
  readonly #ofAll = new Set<(change: Change) => void>();
  readonly #ofRoom = new Set<() => void>();
  readonly #ofUnknown = new Set<() => void>();
  readonly #ofOne = new Map<string, Set<() => void>>();

  constructor(channel: Channel) {
    this.#channel = channel;
    channel.on('changes', changeSchema, (changes, from) => from !== channel.nodeId && this.#pass(changes));
    channel.on('many changes', z.number(), (_counts, from) => from !== channel.nodeId && this.#passUnknown());
    channel.on('room', z.string(), (_items, from) => from !== channel.nodeId && call(this.#ofRoom));
    channel.onGap(() => this.#passUnknown());
  }

  /** For the other nodes, inside the transaction, so that a crash cannot come between the change and its news. */
  tellOthers({ tell }: Writing, rows: readonly TransferRow[]): void {
    if (rows.length > MOST_TOLD) tell('many changes', [rows.length]);
    else tell('changes', rows.map(changeOf));
  }

  /** For this process, once the rows are on disk. */
  announce(rows: readonly TransferRow[]): void {
    this.#pass(rows.map(changeOf));
  }

  /** More may be claimed, although no transfer has been queued. */
  async announceRoom(): Promise<void> {
    call(this.#ofRoom);
    await this.#channel.tell('room', ['made']);
  }

  onRoom(listener: () => void): void {
    this.#ofRoom.add(listener);
  }

  onAny(listener: (change: Change) => void): void {
    this.#ofAll.add(listener);
  }

  /** Any transfer may have changed. */
  onUnknown(listener: () => void): void {
    this.#ofUnknown.add(listener);
  }

  /** Called when this transfer has, or may have, changed. Returns the way to stop listening. */
  on(id: string, listener: () => void): () => void {
    const listeners = this.#ofOne.get(id) ?? new Set();
    this.#ofOne.set(id, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.#ofOne.delete(id);
    };
  }

  #pass(changes: Change[]): void {
    for (const change of changes) {
      for (const listener of this.#ofAll) listener(change);
      call(this.#ofOne.get(change.id) ?? []);
    }
  }

  #passUnknown(): void {
    for (const listeners of [this.#ofUnknown, ...this.#ofOne.values()]) call(listeners);
  }
}

function call(listeners: Iterable<() => void>): void {
  for (const listener of listeners) listener();
}
