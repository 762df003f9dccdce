// What is running, and what that keeps from running. Claims and the explanations of waiting transfers both ask here.

import { compileOnce } from '../db/compile-once.ts';
import { countsTowardsCaps } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import type { ConnectionRow, TransferRow } from '../db/schema.ts';
import { storedConnectionSchema } from '../db/stored-settings.ts';
import { type Delivery, firstInOrder, isInDownloadLane, isLibrary } from './delivery-order.ts';

export interface Caps {
  maxBackground: number;
  maxPerSite: number;
}

/** For each of a library's two download lanes. Large files have their own lane, so small files never wait for them. */
const DOWNLOADS_AT_ONCE = 4;

const SLOT_COLUMNS = [
  'owner_id',
  'mode',
  'lane',
  'claim_token',
  'step',
  'source_kind',
  'source_id',
  'destination_id',
] as const;
type Slot = Pick<TransferRow, (typeof SLOT_COLUMNS)[number]>;
type Connection = Pick<ConnectionRow, 'id' | 'name' | 'owner_id' | 'max_at_once' | 'held'> & { isLibrary: boolean };

export type ConnectionObstacle =
  | { reason: 'connection_held' | 'connection_busy'; connection: Connection }
  | { reason: 'earlier_delivery'; connection: Connection; earlier: Delivery };

/** Immediate downloads that need no connection count towards nothing, and may be thousands. */
const selectSlots = compileOnce((sql) => sql.selectFrom('transfers').select(SLOT_COLUMNS).where(countsTowardsCaps));

const selectConnection = compileOnce((sql, { id }: { id: string }) =>
  sql
    .selectFrom('connections')
    .select(['id', 'name', 'owner_id', 'max_at_once', 'held', 'settings'])
    .where('id', '=', id),
);

/** The connection that a transfer needs for its next step. */
export function connectionOf(slot: Slot): string | null {
  if (slot.step === 'deliver') return slot.destination_id;
  return slot.source_kind === 'connection' ? slot.source_id : null;
}

/** Its next step counts towards the cap of its link's site. */
export function needsSite(slot: Slot): boolean {
  return slot.source_kind === 'link' && slot.step === 'fetch';
}

/** What is running on all nodes, and so which caps are reached. It lives for one claim, or for one reply. */
export class Occupancy {
  readonly #sql: Sql;
  readonly #caps: Caps;
  readonly #slots: Slot[];
  /** Both by the connection's id. */
  readonly #connections = new Map<string, Connection | undefined>();
  readonly #firstInOrder = new Map<string, Delivery | undefined>();

  private constructor(sql: Sql, caps: Caps, slots: Slot[]) {
    this.#sql = sql;
    this.#caps = caps;
    this.#slots = slots;
  }

  static async read(sql: Sql, caps: Caps): Promise<Occupancy> {
    return new Occupancy(sql, caps, (await selectSlots(sql, {})).rows);
  }

  get #background(): Slot[] {
    return this.#slots.filter((slot) => slot.mode === 'background');
  }

  add(slot: Slot): void {
    this.#slots.push(slot);
  }

  heldBy(ownerId: string): number {
    return this.#background.filter((slot) => slot.owner_id === ownerId).length;
  }

  heldIn(lane: string): Slot[] {
    return this.#background.filter((slot) => slot.lane === lane && needsSite(slot));
  }

  lanesOfFullSites(): string[] {
    const counts = new Map<string, number>();
    for (const { lane } of this.#background.filter(needsSite)) counts.set(lane, (counts.get(lane) ?? 0) + 1);
    return [...counts].flatMap(([lane, count]) => (count >= this.#caps.maxPerSite ? lane : []));
  }

  /** On the node whose claims `isOurs` recognises. A row that was added here had no claim when it was read. */
  slotsLeft(isOurs: (token: string) => boolean): number {
    const taken = this.#background.filter(({ claim_token }) => claim_token === null || isOurs(claim_token));
    return this.#caps.maxBackground - taken.length;
  }

  /** A user who holds no slot gets one even on a full node, so that nobody waits for another user's slow transfers. */
  mayExceedNode(ownerId: string): boolean {
    return this.heldBy(ownerId) === 0;
  }

  /** Why the connection that the row needs next cannot take it now. A removed connection takes it, so that it fails. */
  async connectionObstacle(row: TransferRow): Promise<ConnectionObstacle | null> {
    const id = connectionOf(row);
    const connection = id !== null && (await this.#connection(id));
    if (!connection) return null;
    if (connection.held) return { reason: 'connection_held', connection };

    const keepsOrder = connection.max_at_once === 1;
    const skipsOrder = (slot: Slot): boolean => keepsOrder && connection.isLibrary && isInDownloadLane(slot);
    const busy = { reason: 'connection_busy', connection } as const;
    if (skipsOrder(row))
      return this.#slots.filter(({ lane }) => lane === row.lane).length < DOWNLOADS_AT_ONCE ? null : busy;

    const earlier =
      keepsOrder && row.step === 'deliver' && row.mode === 'background' && (await this.#first(connection));
    if (earlier && earlier.id !== row.id) return { reason: 'earlier_delivery', connection, earlier };
    const running = this.#slots.filter((slot) => connectionOf(slot) === id && !skipsOrder(slot));
    return running.length < connection.max_at_once ? null : busy;
  }

  async #first(connection: Connection): Promise<Delivery | undefined> {
    const { id } = connection;
    if (!this.#firstInOrder.has(id)) this.#firstInOrder.set(id, await firstInOrder(this.#sql, connection));
    return this.#firstInOrder.get(id);
  }

  async #connection(id: string): Promise<Connection | undefined> {
    if (!this.#connections.has(id)) {
      const [row] = (await selectConnection(this.#sql, { id })).rows;
      this.#connections.set(
        id,
        row && { ...row, isLibrary: isLibrary(fromJson(row.settings, storedConnectionSchema)) },
      );
    }
    return this.#connections.get(id);
  }
}
