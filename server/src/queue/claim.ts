import { type RawBuilder, sql as raw } from 'kysely';
import type { Claims, Job } from '../core/job.ts';
import { isOpenImmediate } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { isHalting } from './group-actions.ts';
import { endDelays, Fronts, groupsToMind, headsOfLane, readyImmediate, usersInLine } from './lanes.ts';
import { type Caps, needsSite, Occupancy } from './occupancy.ts';
import { take } from './take.ts';
import { type QueueContext, type Transaction, transact } from './transaction.ts';

const MAX_REMEMBERED = 10_000;

/** When each user was last given a slot, as a rising number. Kept in memory: it only breaks ties. */
export class Turns {
  readonly #last = new Map<string, number>();
  #count = 0;

  /** Zero for never. With a lane, only the slots count that others waited for in that lane. */
  lastOf(ownerId: string, lane = ''): number {
    return this.#last.get(`${ownerId} ${lane}`) ?? 0;
  }

  note(ownerId: string, lane = ''): void {
    if (this.#last.size >= MAX_REMEMBERED) this.#last.clear();
    this.#count += 1;
    this.#last.set(`${ownerId} ${lane}`, this.#count);
  }
}

export interface ClaimRules extends Caps {
  workerLeaseMs: number;
}

/** False for a transfer whose group is being paused or cancelled. */
type MayRun = (row: TransferRow) => boolean;

/** What a claim must know of the node that makes it. */
interface Claimant {
  turns: Turns;
  isOurs(token: string): boolean;
}

/** So many files of an immediate group run at once. The others stay prepared, which keeps them out of every line. */
export const AT_ONCE_IN_A_GROUP = 4;

/** While so many wait for one of their first retries, no more begin, which spares a site that is in trouble. */
const MAX_BEGUN_IN_A_GROUP = 16;
const FIRST_RETRIES = 2;

/** Resolves to how many more of its files may run. */
async function beginNextOf(transaction: Transaction, groupId: string): Promise<number> {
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
  const room = Math.min(AT_ONCE_IN_A_GROUP, MAX_BEGUN_IN_A_GROUP - waiting) - running - ready;
  const next =
    room > 0 ? await members.selectAll().where('status', '=', 'prepared').orderBy('seq').limit(room).execute() : [];
  for (const row of next) await transaction.apply(row, { type: 'start' });
  return AT_ONCE_IN_A_GROUP - running;
}

/** Immediate transfers wait for nothing but room on a connection, and in their group. */
async function claimImmediate(
  transaction: Transaction,
  occupancy: Occupancy,
  rules: ClaimRules,
  mayRun: MayRun,
  roomInGroups: Map<string | null, number>,
): Promise<Job[]> {
  const { rows } = await readyImmediate(transaction.sql, {});
  const jobs: Job[] = [];
  for (const row of rows.filter(mayRun).sort((a, b) => a.rank - b.rank || a.seq - b.seq)) {
    const room = roomInGroups.get(row.group_id) ?? Number.POSITIVE_INFINITY;
    if (room <= 0 || (await occupancy.connectionObstacle(row))) continue;
    roomInGroups.set(row.group_id, room - 1);
    jobs.push(await take(transaction, row, { ...row, id: row.owner_id, name: row.user_name }, rules.workerLeaseMs));
    occupancy.add(row);
  }
  return jobs;
}

/**
 * Who gets a site's last slot, of `first` and the other users who wait for that site: the one who holds the fewest
 * there, and among those the one who has waited longest for it.
 */
async function nextForSite(
  transaction: Transaction,
  occupancy: Occupancy,
  turns: Turns,
  first: TransferRow,
  users: { id: string }[],
  mayRun: MayRun,
): Promise<TransferRow> {
  const { lane } = first;
  const others = new Set(users.map(({ id }) => id).filter((id) => id !== first.owner_id));
  if (others.size > 0) await transaction.writeHeld();
  const rivals =
    others.size > 0
      ? (await headsOfLane(transaction.sql, { lane })).rows.filter((row) => others.has(row.owner_id) && mayRun(row))
      : [];
  if (rivals.length === 0) return first;
  const slots = occupancy.heldIn(lane);
  const held = ({ owner_id }: TransferRow): number => slots.filter((slot) => slot.owner_id === owner_id).length;
  const [next = first] = [first, ...rivals].sort(
    (a, b) => held(a) - held(b) || turns.lastOf(a.owner_id, lane) - turns.lastOf(b.owner_id, lane),
  );
  turns.note(next.owner_id, lane);
  return next;
}

/** Each free slot goes to the user who holds the fewest, and among those to the one who has waited longest. */
async function claimBackground(
  transaction: Transaction,
  occupancy: Occupancy,
  rules: ClaimRules,
  { turns, isOurs }: Claimant,
  mayRun: MayRun,
): Promise<Job[]> {
  const freeSlots = occupancy.slotsLeft(isOurs);
  const { sql } = transaction;
  let { rows: users } = await usersInLine(sql, {});

  const jobs: Job[] = [];
  const fronts = new Fronts(transaction);
  const closed: string[] = [];
  const halted: TransferRow[] = [];
  while (true) {
    if (jobs.length >= freeSlots) users = users.filter(({ id }) => occupancy.mayExceedNode(id));
    const [user] = users.sort(
      (a, b) => occupancy.heldBy(a.id) - occupancy.heldBy(b.id) || turns.lastOf(a.id) - turns.lastOf(b.id),
    );
    if (!user) return jobs;
    const first = await fronts.first(
      {
        ownerId: user.id,
        closed: [
          ...closed,
          ...halted.flatMap((row) => (row.owner_id === user.id ? row.lane : [])),
          ...occupancy.lanesOfFullSites(),
        ],
      },
      Math.min((freeSlots - jobs.length) / users.length, 2 * rules.maxPerSite),
    );
    const obstacle = first && (await occupancy.connectionObstacle(first));
    if (!first) {
      users.shift();
    } else if (!mayRun(first) || obstacle?.reason === 'earlier_delivery') {
      halted.push(first);
    } else if (obstacle) {
      closed.push(first.lane);
    } else {
      const fillsSite = needsSite(first) && occupancy.heldIn(first.lane).length === rules.maxPerSite - 1;
      const row = fillsSite ? await nextForSite(transaction, occupancy, turns, first, users, mayRun) : first;
      const owner = users.find(({ id }) => id === row.owner_id) ?? user;
      jobs.push(await take(transaction, row, owner, rules.workerLeaseMs));
      occupancy.add(row);
      fronts.noteTaken(row);
      turns.note(owner.id);
    }
  }
}

/** Claims everything that may run now. Counting and claiming share one transaction, so no cap can be overshot. */
export function claim(
  context: QueueContext,
  rules: ClaimRules,
  claimant: Claimant,
): Promise<Claims & { waitsForSite: boolean }> {
  return transact(context, async (transaction) => {
    const nextDueAt = await endDelays(transaction.sql, transaction.now);
    const occupancy = await Occupancy.read(transaction.sql, rules);
    const { rows: groups } = await groupsToMind(transaction.sql, {});
    const halting = new Set<string | null>(groups.filter(isHalting).map(({ id }) => id));
    const mayRun: MayRun = (row) => !halting.has(row.group_id);
    const roomInGroups = new Map<string | null, number>();
    for (const { id, mode } of groups)
      if (mode === 'immediate' && !halting.has(id)) roomInGroups.set(id, await beginNextOf(transaction, id));
    const jobs = await transaction.together(async () => [
      ...(await claimImmediate(transaction, occupancy, rules, mayRun, roomInGroups)),
      ...(await claimBackground(transaction, occupancy, rules, claimant, mayRun)),
    ]);
    const hasSlotLeft = occupancy.slotsLeft(claimant.isOurs) > 0;
    return { jobs, nextDueAt, waitsForSite: hasSlotLeft && occupancy.lanesOfFullSites().length > 0 };
  });
}
