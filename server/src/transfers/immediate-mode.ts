import { type CancelReason, OPEN_STATUSES, type TransferMode } from '@towline/shared';
import { isOpenImmediate, isUngrouped } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { MINUTE, SECOND } from '../lib/clock.ts';
import { Loop } from '../lib/loop.ts';
import type { Leases } from '../model/leases.ts';
import { type BackgroundReason, cancel, moveToBackground, startImmediate } from '../queue/actions.ts';
import { GROUP_CONCURRENCY } from '../queue/claim.ts';
import { beginAction, type GroupAction } from '../queue/group-actions.ts';
import type { QueueContext } from '../queue/transaction.ts';

const CHECK_INTERVAL_MS = SECOND;
const MIN_CHECK_INTERVAL_MS = 100;
const PREPARED_TTL_MS = 5 * MINUTE;
/**
 * If Towline itself was unavailable for this long, heartbeats could not reach it, so missing heartbeats do not mean
 * that the user left.
 */
const DOWNTIME_THRESHOLD_MS = 4 * SECOND;

type Leased = Pick<TransferRow, 'id' | 'mode' | 'ended_at' | 'sender_id'>;

/** The holder of a lease: a group, or a transfer that is in no group. */
interface Holder {
  id: string;
  status: TransferRow['status'] | 'group';
  created_at: number;
}

/**
 * Ties immediate transfers and groups to their viewers' leases. They are cancelled only if the user leaves. Any other
 * problem moves them to the background.
 */
export class ImmediateMode {
  readonly #queue: QueueContext;
  readonly #leases: Leases;
  readonly #maxPerUser: number;
  readonly #checkLoop: Loop;
  #lastCheckAt = Number.NEGATIVE_INFINITY;
  /**
   * The transfers that were in progress during Towline's last downtime. Until `until`, an expired lease moves them to
   * the background and does not cancel them.
   */
  #downtimeGrace = { ids: new Set<string>(), until: 0 };
  #backlogSince: number | null = null;

  constructor(queue: QueueContext, leases: Leases, maxPerUser: number) {
    this.#queue = queue;
    this.#leases = leases;
    this.#maxPerUser = maxPerUser;
    this.#checkLoop = new Loop({
      name: 'leases',
      everyMs: CHECK_INTERVAL_MS,
      clock: queue.clock,
      log: queue.log,
      round: () => this.#checkLeases(),
    });
  }

  get available(): boolean {
    return this.#leases.available;
  }

  get availableMode(): TransferMode {
    return this.available ? 'immediate' : 'background';
  }

  start(): void {
    this.#checkLoop.start();
  }

  stop(): Promise<void> {
    return this.#checkLoop.stop();
  }

  /**
   * While TCP connections wait to be accepted, one of them may carry a heartbeat. That time does not count against any
   * lease.
   */
  setBacklog(hasBacklog: boolean): void {
    this.#backlogSince = hasBacklog ? this.#queue.clock.now() : null;
  }

  /** Starts a prepared transfer. Any other transfer is left unchanged. */
  async startTransfer(row: TransferRow): Promise<void> {
    if (row.status !== 'prepared' || row.group_id) return;
    // Record the first heartbeat before the row changes, or a check in between would find no lease.
    if (await this.#leases.renew([row.id])) await startImmediate(this.#queue, row.id, this.#maxPerUser);
    else await moveToBackground(this.#queue, [row.id], 'lease_lost');
  }

  /**
   * Records the first heartbeat of a group that is about to be stored. Resolves to the mode that the group can have.
   */
  async leaseGroup(senderId: string, id: string): Promise<TransferMode> {
    const openGroups = this.#queue.database.read
      .selectFrom('groups')
      .select('id')
      .where(isOpenImmediate)
      .where('sender_id', '=', senderId);
    const hasCapacity = (await openGroups.execute()).length * GROUP_CONCURRENCY < this.#maxPerUser;
    return hasCapacity && (await this.#leases.renew([id])) ? 'immediate' : 'background';
  }

  /** Renews only the sender's own transfers. A colleague who watches a download does not keep it alive. */
  async heartbeat(senderId: string, rows: Leased[]): Promise<void> {
    const ids = rows
      .filter((row) => row.sender_id === senderId && row.mode === 'immediate' && row.ended_at === null)
      .map((row) => row.id);
    if (ids.length > 0) await this.#leases.renew(ids);
  }

  leave(transfers: Leased[], groups: Leased[], tab: 'closed' | 'frozen'): Promise<void> {
    const holders = [...transfers, ...groups.map(({ id }) => ({ id, status: 'group' as const }))];
    return tab === 'closed' ? this.#cancel(holders, 'tab_closed') : this.#moveToBackground(holders, 'tab_frozen');
  }

  /** Moves all started immediate transfers and groups to the background. */
  async moveAllToBackground(reason: BackgroundReason): Promise<void> {
    const started = (await this.#openHolders()).filter(({ status }) => status !== 'prepared');
    await this.#moveToBackground(started, reason);
  }

  #cancel(holders: Partial<Holder>[], reason: CancelReason): Promise<void> {
    return this.#apply(holders, (ids) => cancel(this.#queue, ids, reason), { name: 'cancel', reason });
  }

  #moveToBackground(holders: Partial<Holder>[], reason: BackgroundReason): Promise<void> {
    return this.#apply(holders, (ids) => moveToBackground(this.#queue, ids, reason), { name: 'background', reason });
  }

  async #apply(
    holders: Partial<Holder>[],
    toTransfers: (ids: string[]) => Promise<unknown>,
    toGroups: GroupAction,
  ): Promise<void> {
    const idsOf = (areGroups: boolean): string[] =>
      holders.flatMap(({ id = '', status }) => ((status === 'group') === areGroups ? id : []));
    if (idsOf(false).length > 0) await toTransfers(idsOf(false));
    for (const id of idsOf(true)) await beginAction(this.#queue, id, toGroups);
  }

  async #openHolders(): Promise<Holder[]> {
    const { read } = this.#queue.database;
    const transfers = read
      .selectFrom('transfers')
      .select(['id', 'status', 'created_at'])
      .where('status', 'in', OPEN_STATUSES)
      .where(isUngrouped);
    const groups = read.selectFrom('groups').select(['id', 'created_at']);
    return [
      ...(await transfers.where(isOpenImmediate).where('cancel_reason', 'is', null).execute()),
      ...(await groups.where(isOpenImmediate).where('cancel_reason', 'is', null).execute()).map((group) => ({
        ...group,
        status: 'group' as const,
      })),
    ];
  }

  /** Handles expired and lost leases. Resolves to the milliseconds until the next lease could expire. */
  async #checkLeases(): Promise<number> {
    const open = await this.#openHolders();
    const started = open.filter(({ status }) => status !== 'prepared' && status !== 'committing');
    const ids = started.map(({ id }) => id);
    const msLeft = ids.length > 0 ? await this.#leases.millisecondsLeft(ids) : [];
    const now = this.#queue.clock.now();
    if (now - this.#lastCheckAt > DOWNTIME_THRESHOLD_MS)
      this.#downtimeGrace = { ids: new Set(ids), until: now + DOWNTIME_THRESHOLD_MS };
    this.#lastCheckAt = now;

    const lost = started.filter((_holder, index) => msLeft[index] === null);
    const backlogMs = now - (this.#backlogSince ?? now);
    const expired = started.filter((_holder, index) => (msLeft[index] ?? 1) + backlogMs <= 0);
    const unstarted = open.filter(
      ({ status, created_at }) => status === 'prepared' && now - created_at >= PREPARED_TTL_MS,
    );
    const isInGracePeriod = ({ id }: Holder): boolean =>
      now < this.#downtimeGrace.until && this.#downtimeGrace.ids.has(id);
    await this.#cancel([...unstarted, ...expired.filter((holder) => !isInGracePeriod(holder))], 'lease_expired');
    await this.#moveToBackground([...lost, ...expired.filter(isInGracePeriod)], 'lease_lost');
    const soonest = msLeft.reduce<number>(
      (least, ms) => (ms !== null && ms > 0 ? Math.min(least, ms) : least),
      CHECK_INTERVAL_MS,
    );
    return Math.max(soonest, MIN_CHECK_INTERVAL_MS);
  }
}
