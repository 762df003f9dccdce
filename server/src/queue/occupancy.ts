import { compileOnce } from '../db/compile-once.ts';
import { countsTowardsCaps } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { ConnectionRow, TransferRow } from '../db/schema.ts';

const SLOT_COLUMNS = ['user_id', 'mode', 'lane', 'claim_token'] as const;
type Slot = Pick<TransferRow, (typeof SLOT_COLUMNS)[number]>;
type ConnectionRule = Pick<ConnectionRow, 'id' | 'max_at_once' | 'held'>;

/** Immediate downloads that need no connection count towards nothing, and may be a thousand. */
const selectSlots = compileOnce((sql) => sql.selectFrom('transfers').select(SLOT_COLUMNS).where(countsTowardsCaps));

/** The connection that a transfer needs for its next step. */
export function connectionOf({ lane }: Slot): string | null {
  return /^(?:to|from) (.+)/.exec(lane)?.[1] ?? null;
}

export function isSite(lane: string): boolean {
  return lane.startsWith('site ');
}

/** What is running on all nodes, and so which caps are reached. It lives for one claiming transaction. */
export class Occupancy {
  readonly #sql: Sql;
  readonly #slots: Slot[];
  readonly #rules = new Map<string, ConnectionRule | undefined>();

  private constructor(sql: Sql, slots: Slot[]) {
    this.#sql = sql;
    this.#slots = slots;
  }

  static async read(sql: Sql): Promise<Occupancy> {
    return new Occupancy(sql, (await selectSlots(sql, {})).rows);
  }

  get background(): Slot[] {
    return this.#slots.filter((slot) => slot.mode === 'background');
  }

  add(slot: Slot): void {
    this.#slots.push(slot);
  }

  heldBy(userId: string): number {
    return this.background.filter((slot) => slot.user_id === userId).length;
  }

  heldIn(lane: string): Slot[] {
    return this.background.filter((slot) => slot.lane === lane);
  }

  lanesOfFullSites(maxPerSite: number): string[] {
    const counts = new Map<string, number>();
    for (const { lane } of this.background) if (isSite(lane)) counts.set(lane, (counts.get(lane) ?? 0) + 1);
    return [...counts].flatMap(([lane, count]) => (count >= maxPerSite ? lane : []));
  }

  /** A connection that has been removed has room: its transfers must run, to fail. */
  async hasRoom(connectionId: string): Promise<boolean> {
    const rule = await this.#ruleOf(connectionId);
    return (
      !rule ||
      (!rule.held && this.#slots.filter((slot) => connectionOf(slot) === connectionId).length < rule.max_at_once)
    );
  }

  async keepsOrder(connectionId: string): Promise<boolean> {
    return (await this.#ruleOf(connectionId))?.max_at_once === 1;
  }

  async #ruleOf(id: string): Promise<ConnectionRule | undefined> {
    if (!this.#rules.has(id))
      this.#rules.set(
        id,
        await this.#sql
          .selectFrom('connections')
          .select(['id', 'max_at_once', 'held'])
          .where('id', '=', id)
          .executeTakeFirst(),
      );
    return this.#rules.get(id);
  }
}
