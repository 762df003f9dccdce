// Tracks the running transfers and what they block. Both claims and the explanations of waiting transfers use this.

import { compileOnce } from '../db/compile-once.ts';
import { countsTowardsLimits } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import type { ConnectionRow, TransferRow } from '../db/schema.ts';
import { storedConnectionSchema } from '../db/stored-settings.ts';
import { type Delivery, deliveriesInOrder, isInDownloadLane, isLibrary, overlapsDeliveries } from './delivery-order.ts';

export interface ConcurrencyLimits {
  maxBackground: number;
  maxPerSite: number;
}

/**
 * The limit for each of a library's two download lanes. Large files have their own lane, so small files never wait for
 * them.
 */
const DOWNLOADS_PER_LANE = 4;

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
type Connection = Pick<ConnectionRow, 'id' | 'name' | 'owner_id' | 'max_at_once' | 'held'> & {
  isLibrary: boolean;
  overlaps: boolean;
};

/** True for the claim of a set that has fetched its files, and is still committing them. */
type HasReleasedSite = (token: string) => boolean;

export type ConnectionObstacle =
  | { reason: 'connection_held' | 'connection_busy'; connection: Connection }
  | { reason: 'earlier_delivery'; connection: Connection; earlier: Delivery };

/**
 * Excludes immediate downloads that need no connection. They count towards no limit, and there may be thousands of
 * them.
 */
const selectSlots = compileOnce((sql) => sql.selectFrom('transfers').select(SLOT_COLUMNS).where(countsTowardsLimits));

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

/** Whether the transfer's next step counts towards the limit of its link's site. */
export function needsSite(slot: Slot): boolean {
  return slot.source_kind === 'link' && slot.step === 'fetch';
}

/**
 * The transfers that are running on all nodes, and the limits that they have reached. An instance is used for one claim
 * or one API reply.
 */
export class Occupancy {
  readonly #sql: Sql;
  readonly #limits: ConcurrencyLimits;
  readonly #slots: Slot[];
  readonly #hasReleasedSite: HasReleasedSite;
  /** Both maps are keyed by connection id. */
  readonly #connections = new Map<string, Connection | undefined>();
  readonly #firstInOrder = new Map<string, Delivery | undefined>();

  private constructor(sql: Sql, limits: ConcurrencyLimits, slots: Slot[], hasReleasedSite: HasReleasedSite) {
    this.#sql = sql;
    this.#limits = limits;
    this.#slots = slots;
    this.#hasReleasedSite = hasReleasedSite;
  }

  static async read(
    sql: Sql,
    limits: ConcurrencyLimits,
    hasReleasedSite: HasReleasedSite = () => false,
  ): Promise<Occupancy> {
    return new Occupancy(sql, limits, (await selectSlots(sql, {})).rows, hasReleasedSite);
  }

  get #background(): Slot[] {
    return this.#slots.filter((slot) => slot.mode === 'background');
  }

  get #siteSlots(): Slot[] {
    return this.#background.filter(
      (slot) => needsSite(slot) && !(slot.claim_token && this.#hasReleasedSite(slot.claim_token)),
    );
  }

  add(slot: Slot): void {
    this.#slots.push(slot);
  }

  slotsHeldBy(ownerId: string): number {
    return this.#background.filter((slot) => slot.owner_id === ownerId).length;
  }

  slotsInLane(lane: string): Slot[] {
    return this.#siteSlots.filter((slot) => slot.lane === lane);
  }

  lanesOfFullSites(): string[] {
    const counts = new Map<string, number>();
    for (const { lane } of this.#siteSlots) counts.set(lane, (counts.get(lane) ?? 0) + 1);
    return [...counts].flatMap(([lane, count]) => (count >= this.#limits.maxPerSite ? lane : []));
  }

  /**
   * Returns the free slots on the node whose claims `isOurs` recognises. A row from `add` has no token, because it was
   * read before it was claimed, and counts as ours.
   */
  slotsLeft(isOurs: (token: string) => boolean): number {
    const taken = this.#background.filter(({ claim_token }) => claim_token === null || isOurs(claim_token));
    return this.#limits.maxBackground - taken.length;
  }

  /** A user who holds no slot gets one even on a full node, so that nobody waits for another user's slow transfers. */
  mayExceedNodeLimit(ownerId: string): boolean {
    return this.slotsHeldBy(ownerId) === 0;
  }

  /**
   * Returns why the connection that the row needs next cannot accept it now. Null for a removed connection, so that the
   * transfer runs and fails.
   */
  async connectionObstacle(row: TransferRow): Promise<ConnectionObstacle | null> {
    const id = connectionOf(row);
    const connection = id !== null && (await this.#connection(id));
    if (!connection) return null;
    if (connection.held) return { reason: 'connection_held', connection };

    const keepsOrder = connection.max_at_once === 1;
    const skipsOrder = (slot: Slot): boolean => keepsOrder && connection.isLibrary && isInDownloadLane(slot);
    const busy = { reason: 'connection_busy', connection } as const;
    if (skipsOrder(row))
      return this.#slots.filter(({ lane }) => lane === row.lane).length < DOWNLOADS_PER_LANE ? null : busy;

    const earlier =
      keepsOrder && row.step === 'deliver' && row.mode === 'background' && (await this.#firstDelivery(connection));
    if (earlier && earlier.id !== row.id) return { reason: 'earlier_delivery', connection, earlier };
    const running = this.#slots.filter((slot) => connectionOf(slot) === id && !skipsOrder(slot));
    return running.length < connection.max_at_once ? null : busy;
  }

  /** Whether the deliveries after this one may be uploaded before their turn. */
  async overlapsDeliveries(row: TransferRow): Promise<boolean> {
    const connection = row.step === 'deliver' ? await this.#connection(row.destination_id) : undefined;
    return connection?.overlaps ?? false;
  }

  async #firstDelivery(connection: Connection): Promise<Delivery | undefined> {
    const { id } = connection;
    if (!this.#firstInOrder.has(id)) this.#firstInOrder.set(id, (await deliveriesInOrder(this.#sql, connection, 1))[0]);
    return this.#firstInOrder.get(id);
  }

  async #connection(id: string): Promise<Connection | undefined> {
    if (!this.#connections.has(id)) {
      const [row] = (await selectConnection(this.#sql, { id })).rows;
      const settings = row && fromJson(row.settings, storedConnectionSchema);
      this.#connections.set(
        id,
        settings && { ...row, isLibrary: isLibrary(settings), overlaps: overlapsDeliveries(settings) },
      );
    }
    return this.#connections.get(id);
  }
}
