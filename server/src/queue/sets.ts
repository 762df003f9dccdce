// Reserves further small transfers for the slots that a claim has filled. A claimed transfer and its reserved
// transfers are one set.

import { compileOnce, limitOf } from '../db/compile-once.ts';
import { isReady } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import { type Claimant, type ClaimedSet, type Job, MAX_SET_FILE_BYTES, MAX_SET_SIZE } from '../model/job.ts';
import { type Owner, reserveMany } from './claim-rows.ts';
import { deliveriesInOrder } from './delivery-order.ts';
import { selectLaneHeads } from './lanes.ts';
import { needsSite, type Occupancy } from './occupancy.ts';
import { findTransfers, type Transaction } from './transaction.ts';

/** A transfer that has been given a slot. `row` is its state before the claim. */
export interface Lead {
  row: TransferRow;
  owner: Owner;
  job: Job;
}

interface SetRules {
  occupancy: Occupancy;
  claimant: Claimant;
  leaseMs: number;
  mayRun(row: TransferRow): boolean;
}

const selectFrontOfLane = compileOnce(
  (sql, { ownerId, lane, count }: { ownerId: string; lane: string; count: number }) =>
    sql
      .selectFrom('transfers')
      .selectAll()
      .where(isReady)
      .where('owner_id', '=', ownerId)
      .where('lane', '=', lane)
      .orderBy('rank')
      .orderBy('seq')
      .limit(limitOf(count)),
);

function knownSizeOf(row: TransferRow): number | null {
  return row.total_bytes ?? row.listed_bytes;
}

/** A transfer that has bytes to resume from or a commit to recover, or that may be large, needs its own slot. */
function fitsInSet(row: TransferRow): boolean {
  const isFresh = row.commit_intent === null && (row.step === 'deliver' || row.checkpoint === null);
  return isFresh && row.error_code !== 'disk_full' && (knownSizeOf(row) ?? 0) <= MAX_SET_FILE_BYTES;
}

function takeWhile<T>(items: T[], predicate: (item: T) => boolean): T[] {
  const end = items.findIndex((item) => !predicate(item));
  return end < 0 ? items : items.slice(0, end);
}

/**
 * Returns the deliveries that directly follow `lead` in its connection's order. The list ends before a name or a
 * business key repeats, because such a delivery must see the result of the earlier delivery.
 */
async function deliveriesAfter({ sql }: Transaction, lead: TransferRow, count: number): Promise<TransferRow[]> {
  const order = await deliveriesInOrder(sql, { id: lead.destination_id, isLibrary: false }, MAX_SET_SIZE);
  const ids = order.slice(1, count + 1).map(({ id }) => id);
  const rows = await findTransfers(sql, ids);
  const keysOf = ({ name, business_key, id }: TransferRow): string[] => [
    `name ${name.toLowerCase()}`,
    `key ${business_key ?? id}`,
  ];
  const seen = new Set(keysOf(lead));
  return takeWhile(
    ids.map((id) => rows.get(id) as TransferRow),
    (row) => {
      const isDue = row.step === 'deliver' && row.due_at === 0 && row.claim_token === null;
      return isDue && row.owner_id === lead.owner_id && keysOf(row).every((key) => !seen.has(key) && seen.add(key));
    },
  );
}

/** Whether a user waits for this site and has none of its slots. The users then take turns after each file. */
async function hasUserWithoutSlot(
  { sql }: Transaction,
  lane: string,
  { occupancy, mayRun }: SetRules,
): Promise<boolean> {
  const served = new Set(occupancy.slotsInLane(lane).map(({ owner_id }) => owner_id));
  return (await selectLaneHeads(sql, { lane })).rows.some((head) => !served.has(head.owner_id) && mayRun(head));
}

/** Returns the transfers that may join the sets of these leads, which share an owner and a lane. */
async function followersOf(transaction: Transaction, leads: Lead[], rules: SetRules): Promise<TransferRow[]> {
  const { row } = leads[0] as Lead;
  const count = (rules.claimant.setSizeFor(row.lane, knownSizeOf(row) !== null) - 1) * leads.length;
  if (count <= 0 || (needsSite(row) && (await hasUserWithoutSlot(transaction, row.lane, rules)))) return [];
  const candidates = needsSite(row)
    ? (await selectFrontOfLane(transaction.sql, { ownerId: row.owner_id, lane: row.lane, count })).rows
    : (await rules.occupancy.overlapsDeliveries(row))
      ? await deliveriesAfter(transaction, row, count)
      : [];
  return takeWhile(candidates, (candidate) => fitsInSet(candidate) && rules.mayRun(candidate));
}

/** The leads of one lane take its next transfers in turn, so that all their sets end at about the same time. */
export async function formSets(transaction: Transaction, leads: Lead[], rules: SetRules): Promise<ClaimedSet[]> {
  const sets = new Map<Lead, ClaimedSet>();
  const leadsByLane = new Map<string, Lead[]>();
  for (const lead of leads) {
    const { row, job } = lead;
    const mayBeSmall = fitsInSet(row);
    sets.set(lead, { jobs: [job], lane: mayBeSmall ? row.lane : null, isInGroup: row.group_id !== null });
    const key = `${row.owner_id} ${row.lane}`;
    if (mayBeSmall) leadsByLane.set(key, [...(leadsByLane.get(key) ?? []), lead]);
  }
  for (const sameLane of leadsByLane.values()) {
    const rows = await followersOf(transaction, sameLane, rules);
    const jobs = await reserveMany(transaction, rows, (sameLane[0] as Lead).owner, rules.leaseMs);
    for (const [index, job] of jobs.entries()) sets.get(sameLane[index % sameLane.length] as Lead)?.jobs.push(job);
  }
  return [...sets.values()];
}
