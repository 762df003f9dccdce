import { type RawBuilder, sql as raw } from 'kysely';
import { isOpenImmediate } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import type { Job } from '../model/job.ts';
import type { Claimant, Claims } from '../model/job-queue.ts';
import { claimMany, type Owner } from './claim-rows.ts';
import { isStopping } from './group-actions.ts';
import {
  firstInQueue,
  releaseDueTransfers,
  selectActiveGroups,
  selectLaneHeads,
  selectNextPrepared,
  selectReadyImmediate,
  selectWaitingUsers,
} from './lanes.ts';
import { type ConcurrencyLimits, needsSite, Occupancy } from './occupancy.ts';
import { formSets, type Lead } from './sets.ts';
import { type QueueContext, type Transaction, transact } from './transaction.ts';

const MAX_REMEMBERED = 10_000;

/** Records, as an increasing number, when each user last got a slot. It only breaks ties, so it is kept in memory. */
export class RoundRobin {
  readonly #last = new Map<string, number>();
  #count = 0;

  /**
   * Zero if the user never got a slot. With a lane, only slots that other users were waiting for in that lane count.
   */
  lastServed(ownerId: string, lane = ''): number {
    return this.#last.get(`${ownerId} ${lane}`) ?? 0;
  }

  markServed(ownerId: string, lane = ''): void {
    if (this.#last.size >= MAX_REMEMBERED) this.#last.clear();
    this.#count += 1;
    this.#last.set(`${ownerId} ${lane}`, this.#count);
  }
}

export interface ClaimRules extends ConcurrencyLimits {
  workerLeaseMs: number;
}

/** False for a transfer whose group is being paused or cancelled, or whose site has asked its owner to wait. */
type MayRun = (row: TransferRow) => boolean;

/**
 * This many files or sets of an immediate group run at once. The other files stay `prepared`, which keeps them out of the
 * queue.
 */
export const GROUP_CONCURRENCY = 4;

/**
 * A group starts no further file or set while this many of its files run or wait for one of their first retries. The limit
 * protects a site that is failing.
 */
const MAX_STARTED_PER_GROUP = 16;
const FIRST_RETRIES = 2;

/** Queues the next prepared files of an immediate group. Resolves to how many more of its files may run. */
async function startNextInGroup(transaction: Transaction, groupId: string): Promise<number> {
  const members = transaction.sql.selectFrom('transfers').where('group_id', '=', groupId);
  const count = (condition: string): RawBuilder<number> => raw`count(*) filter (where ${raw.raw(condition)})`;
  const { running, ready, waiting } = await members
    .select([
      count("status != 'queued'").as('running'),
      count("status = 'queued' and due_at = 0").as('ready'),
      count(`status = 'queued' and due_at > 0 and retries <= ${FIRST_RETRIES}`).as('waiting'),
    ])
    .where(isOpenImmediate)
    .where('status', 'in', ['queued', 'running', 'committing'])
    .executeTakeFirstOrThrow();
  const freeSlots = Math.min(GROUP_CONCURRENCY, MAX_STARTED_PER_GROUP - waiting) - running - ready;
  const next = freeSlots > 0 ? (await selectNextPrepared(transaction.sql, { groupId, count: freeSlots })).rows : [];
  for (const row of next) await transaction.apply(row, { type: 'start' });
  return GROUP_CONCURRENCY - running;
}

/** Immediate transfers wait only for a free slot on their connection and in their group. */
async function claimImmediate(
  transaction: Transaction,
  occupancy: Occupancy,
  rules: ClaimRules,
  mayRun: MayRun,
  freeSlotsByGroup: Map<string | null, number>,
): Promise<Lead[]> {
  const { rows } = await selectReadyImmediate(transaction.sql, {});
  const starting: { row: TransferRow; owner: Owner }[] = [];
  for (const row of rows.filter(mayRun).sort((a, b) => a.rank - b.rank || a.seq - b.seq)) {
    const freeSlots = freeSlotsByGroup.get(row.group_id) ?? Number.POSITIVE_INFINITY;
    if (freeSlots <= 0 || (await occupancy.connectionObstacle(row))) continue;
    freeSlotsByGroup.set(row.group_id, freeSlots - 1);
    starting.push({ row, owner: { ...row, id: row.owner_id, name: row.user_name } });
    occupancy.add(row);
  }
  const jobs = await claimMany(transaction, starting, rules.workerLeaseMs);
  return starting.map((lead, index) => ({ ...lead, job: jobs[index] as Job }));
}

/**
 * Picks who gets a site's last slot, among the owner of `first` and the other users who wait for that site. The user
 * who holds the fewest slots there wins. Ties go to the user who has waited longest.
 */
async function nextForSite(
  transaction: Transaction,
  occupancy: Occupancy,
  roundRobin: RoundRobin,
  first: TransferRow,
  users: { id: string }[],
  mayRun: MayRun,
): Promise<TransferRow> {
  const { lane } = first;
  const others = new Set(users.map(({ id }) => id).filter((id) => id !== first.owner_id));
  const competitors =
    others.size > 0
      ? (await selectLaneHeads(transaction.sql, { lane })).rows.filter((row) => others.has(row.owner_id) && mayRun(row))
      : [];
  if (competitors.length === 0) return first;
  const slots = occupancy.slotsInLane(lane);
  const slotsHeld = ({ owner_id }: TransferRow): number => slots.filter((slot) => slot.owner_id === owner_id).length;
  const [next = first] = [first, ...competitors].sort(
    (a, b) =>
      slotsHeld(a) - slotsHeld(b) || roundRobin.lastServed(a.owner_id, lane) - roundRobin.lastServed(b.owner_id, lane),
  );
  roundRobin.markServed(next.owner_id, lane);
  return next;
}

/** Each free slot goes to the user who holds the fewest slots. Ties go to the user who has waited longest. */
async function claimBackground(
  transaction: Transaction,
  occupancy: Occupancy,
  rules: ClaimRules,
  claimant: Claimant,
  roundRobin: RoundRobin,
  mayRun: MayRun,
): Promise<Lead[]> {
  const freeSlots = occupancy.slotsLeft(claimant.isOurs);
  const { sql } = transaction;
  let { rows: users } = await selectWaitingUsers(sql, {});

  const leads: Lead[] = [];
  const closed: string[] = [];
  const blockedRows: TransferRow[] = [];
  while (true) {
    if (leads.length >= freeSlots) users = users.filter(({ id }) => occupancy.mayExceedNodeLimit(id));
    const [user] = users.sort(
      (a, b) =>
        occupancy.slotsHeldBy(a.id) - occupancy.slotsHeldBy(b.id) ||
        roundRobin.lastServed(a.id) - roundRobin.lastServed(b.id),
    );
    if (!user) return leads;
    const first = await firstInQueue(sql, user.id, [
      ...closed,
      ...blockedRows.flatMap((row) => (row.owner_id === user.id ? row.lane : [])),
      ...occupancy.lanesOfFullSites(),
    ]);
    const obstacle = first && (await occupancy.connectionObstacle(first));
    if (!first) {
      users.shift();
    } else if (!mayRun(first) || obstacle?.reason === 'earlier_delivery') {
      blockedRows.push(first);
    } else if (obstacle) {
      closed.push(first.lane);
    } else {
      const fillsSite = needsSite(first) && occupancy.slotsInLane(first.lane).length === rules.maxPerSite - 1;
      const row = fillsSite ? await nextForSite(transaction, occupancy, roundRobin, first, users, mayRun) : first;
      const owner = users.find(({ id }) => id === row.owner_id) ?? user;
      const [job] = await claimMany(transaction, [{ row, owner }], rules.workerLeaseMs);
      leads.push({ row, owner, job: job as Job });
      occupancy.add(row);
      roundRobin.markServed(owner.id);
    }
  }
}

/** Claims everything that may run now. Counting and claiming share one transaction, so no limit can be exceeded. */
export function claim(
  context: QueueContext,
  rules: ClaimRules,
  claimant: Claimant,
  roundRobin: RoundRobin,
): Promise<Claims & { waitsForSite: boolean }> {
  return transact(context, async (transaction) => {
    const nextDueAt = await releaseDueTransfers(transaction.sql, transaction.now);
    const occupancy = await Occupancy.read(transaction.sql, rules, claimant.hasReleasedSite);
    const { rows: groups } = await selectActiveGroups(transaction.sql, {});
    const stoppingGroupIds = new Set<string | null>(groups.filter(isStopping).map(({ id }) => id));
    const mayRun: MayRun = (row) =>
      !stoppingGroupIds.has(row.group_id) && (row.mode === 'immediate' || !claimant.isPaused(row.owner_id, row.lane));
    const freeSlotsByGroup = new Map<string | null, number>();
    for (const { id, mode } of groups)
      if (mode === 'immediate' && !stoppingGroupIds.has(id))
        freeSlotsByGroup.set(id, await startNextInGroup(transaction, id));
    const leads = [
      ...(await claimImmediate(transaction, occupancy, rules, mayRun, freeSlotsByGroup)),
      ...(await claimBackground(transaction, occupancy, rules, claimant, roundRobin, mayRun)),
    ];
    const sets = await formSets(transaction, leads, { occupancy, claimant, mayRun, leaseMs: rules.workerLeaseMs });
    const hasSlotLeft = occupancy.slotsLeft(claimant.isOurs) > 0;
    return { sets, nextDueAt, waitsForSite: hasSlotLeft && occupancy.lanesOfFullSites().length > 0 };
  });
}
