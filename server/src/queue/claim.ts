import type { Claims, Job } from '../core/job.ts';
import { isBackground, isOpenDelivery, ONE } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { type QueueContext, type Transaction, transact } from './context.ts';
import { connectionOf, Occupancy } from './occupancy.ts';
import { take } from './take.ts';
import { endDelays, firstInLine, readyImmediate, usersInLine } from './waiting-rows.ts';

export interface ClaimRules {
  maxBackground: number;
  maxPerSite: number;
  workerLeaseMs: number;
}

/** When each user was last given a slot, as a rising number. Kept in memory: it only breaks ties. */
export type Turns = Map<string, number>;

/** What a claim must know of the node that makes it. */
interface Claimant {
  turns: Turns;
  isOurs(token: string): boolean;
}

/** Immediate transfers wait for nothing but room on a connection. */
async function claimImmediate(transaction: Transaction, occupancy: Occupancy, rules: ClaimRules): Promise<Job[]> {
  const { rows } = await readyImmediate(transaction.sql, {});
  const jobs: Job[] = [];
  for (const row of rows.sort((a, b) => a.seq - b.seq)) {
    const connectionId = connectionOf(row);
    if (connectionId && !(await occupancy.hasRoom(connectionId))) continue;
    jobs.push(await take(transaction, row, { ...row, id: row.user_id, name: row.user_name }, rules.workerLeaseMs));
    occupancy.add(row);
  }
  return jobs;
}

/**
 * An earlier delivery holds up a later one while it is fetched or waits to retry, but not while it is paused, set for later, or
 * asking for a file that is not there yet.
 */
async function isNextForDestination({ sql, now }: Transaction, row: TransferRow): Promise<boolean> {
  const first = await sql
    .selectFrom('transfers')
    .select('id')
    .where(isOpenDelivery)
    .where('destination_id', '=', row.destination_id)
    .where(isBackground)
    .where((other) =>
      other.or([
        other('sealed', '=', 1),
        other('patience', 'is', null),
        other('attempts', '<=', 1).and('error', 'is', null),
      ]),
    )
    .where((other) => other.or([other('due_at', '<=', now), other('error', 'is not', null)]))
    .orderBy('rank')
    .orderBy('seq')
    .limit(ONE)
    .executeTakeFirst();
  return first?.id === row.id;
}

async function mayUse(
  transaction: Transaction,
  occupancy: Occupancy,
  connectionId: string,
  row: TransferRow,
): Promise<boolean> {
  if (!(await occupancy.hasRoom(connectionId))) return false;
  return !row.sealed || !(await occupancy.keepsOrder(connectionId)) || isNextForDestination(transaction, row);
}

/** Each free slot goes to the user who holds the fewest, and among those to the one who has waited longest. */
async function claimBackground(
  transaction: Transaction,
  occupancy: Occupancy,
  rules: ClaimRules,
  { turns, isOurs }: Claimant,
): Promise<Job[]> {
  const freeSlots = rules.maxBackground - occupancy.background.filter((slot) => isOurs(slot.claim_token ?? '')).length;
  if (freeSlots <= 0) return [];
  const { sql } = transaction;
  const { rows: users } = await usersInLine(sql, {});

  const jobs: Job[] = [];
  const closed: string[] = [];
  while (jobs.length < freeSlots) {
    const [user] = users.sort(
      (a, b) => occupancy.heldBy(a.id) - occupancy.heldBy(b.id) || (turns.get(a.id) ?? 0) - (turns.get(b.id) ?? 0),
    );
    if (!user) break;
    const row = await firstInLine(sql, {
      userId: user.id,
      closed: [...closed, ...occupancy.lanesOfFullSites(rules.maxPerSite)],
    });
    const connectionId = row && connectionOf(row);
    if (!row) {
      users.shift();
    } else if (connectionId && !(await mayUse(transaction, occupancy, connectionId, row))) {
      closed.push(row.lane);
    } else {
      jobs.push(await take(transaction, row, user, rules.workerLeaseMs));
      occupancy.add(row);
      turns.set(user.id, Math.max(0, ...turns.values()) + 1);
    }
  }
  return jobs;
}

/** Claims everything that may run now. Counting and claiming share one transaction, so no cap can be overshot. */
export function claim(context: QueueContext, rules: ClaimRules, claimant: Claimant): Promise<Claims> {
  return transact(context, async (transaction) => {
    const nextDueAt = await endDelays(transaction.sql, transaction.now);
    const occupancy = await Occupancy.read(transaction.sql);
    const jobs = [
      ...(await claimImmediate(transaction, occupancy, rules)),
      ...(await claimBackground(transaction, occupancy, rules, claimant)),
    ];
    return { jobs, nextDueAt };
  });
}
