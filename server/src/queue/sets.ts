// Reserves further small transfers for the slots that a claim has filled. A claimed transfer and its reserved
// transfers are one set.

import { compileOnce, limitOf } from '../db/compile-once.ts';
import { isReady } from '../db/conditions.ts';
import type { TransferRow } from '../db/schema.ts';
import type { Job } from '../model/job.ts';
import { type Claimant, type ClaimedSet, MAX_SET_FILE_BYTES, MAX_SET_SIZE } from '../model/job-queue.ts';
import { expectedBytesOf, type Owner, reserveMany } from './claim-rows.ts';
import { deliveriesInOrder } from './delivery-order.ts';
import { selectLaneHeads, selectNextPrepared } from './lanes.ts';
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

/** A transfer that has bytes to resume from or a commit to recover, or that may be large, needs its own slot. */
function fitsInSet(row: TransferRow): boolean {
  const isFresh = row.commit_intent === null && (row.step === 'deliver' || row.checkpoint === null);
  return isFresh && row.error_code !== 'disk_full' && (expectedBytesOf(row) ?? 0) <= MAX_SET_FILE_BYTES;
}

function takeWhile<T>(items: T[], predicate: (item: T) => boolean): T[] {
  const end = items.findIndex((item) => !predicate(item));
  return end < 0 ? items : items.slice(0, end);
}

/**
 * A transfer must see the result of an earlier transfer that has one of its keys, so the two cannot share a set. Downloads
 * that keep both files are exempt, because many links show their real names only in their responses.
 */
function conflictKeysOf({ step, if_exists, destination_id, folder, name, business_key }: TransferRow): string[] {
  const pathKeys =
    step === 'fetch' && if_exists === 'keep_both' ? [] : [`path ${destination_id} ${folder}/${name}`.toLowerCase()];
  return step === 'deliver' && business_key !== null ? [...pathKeys, `key ${business_key}`] : pathKeys;
}

/** Returns the waiting deliveries that directly follow `lead` in its connection's order. */
async function deliveriesAfter({ sql }: Transaction, lead: TransferRow, count: number): Promise<TransferRow[]> {
  const order = await deliveriesInOrder(sql, { id: lead.destination_id, isLibrary: false }, MAX_SET_SIZE);
  const ids = order.slice(1, count + 1).map(({ id }) => id);
  const rows = await findTransfers(sql, ids);
  return takeWhile(
    ids.map((id) => rows.get(id) as TransferRow),
    (row) => row.step === 'deliver' && row.due_at === 0 && row.claim_token === null && row.owner_id === lead.owner_id,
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

/** Returns the waiting transfers that would get the lead's slot next. */
async function candidatesAfter(
  transaction: Transaction,
  lead: TransferRow,
  count: number,
  rules: SetRules,
): Promise<TransferRow[]> {
  const [{ sql }, { owner_id: ownerId, group_id: groupId, lane }] = [transaction, lead];
  if (lead.mode === 'immediate') {
    const rows = groupId && needsSite(lead) ? (await selectNextPrepared(sql, { groupId, count })).rows : [];
    return takeWhile(rows, (row) => row.lane === lane);
  }
  if (!needsSite(lead))
    return (await rules.occupancy.overlapsDeliveries(lead)) ? deliveriesAfter(transaction, lead, count) : [];
  if (await hasUserWithoutSlot(transaction, lane, rules)) return [];
  return (await selectFrontOfLane(sql, { ownerId, lane, count })).rows;
}

/** Returns the transfers that may join the sets of these leads, which share an owner and a lane. */
async function followersOf(transaction: Transaction, leads: Lead[], rules: SetRules): Promise<TransferRow[]> {
  const { row } = leads[0] as Lead;
  const count = (rules.claimant.setSizeFor(row.lane, expectedBytesOf(row) !== null) - 1) * leads.length;
  const candidates = count > 0 ? await candidatesAfter(transaction, row, count, rules) : [];
  const keys = new Set(leads.flatMap((lead) => conflictKeysOf(lead.row)));
  const isIndependent = (next: TransferRow): boolean =>
    conflictKeysOf(next).every((key) => !keys.has(key) && keys.add(key));
  return takeWhile(candidates, (next) => fitsInSet(next) && rules.mayRun(next) && isIndependent(next));
}

/** The leads of one lane take its next transfers in turn, so that all their sets end at about the same time. */
export async function formSets(transaction: Transaction, leads: Lead[], rules: SetRules): Promise<ClaimedSet[]> {
  const sets = new Map<Lead, ClaimedSet>();
  const leadsByLane = new Map<string, Lead[]>();
  for (const lead of leads) {
    const { row, job } = lead;
    const mayBeSmall = fitsInSet(row) && (row.mode === 'background' || row.group_id !== null);
    sets.set(lead, { jobs: [job], lane: mayBeSmall ? row.lane : null, isInGroup: row.group_id !== null });
    const key = `${row.mode === 'immediate' ? row.group_id : row.owner_id} ${row.lane}`;
    if (mayBeSmall) leadsByLane.set(key, [...(leadsByLane.get(key) ?? []), lead]);
  }
  for (const sameLane of leadsByLane.values()) {
    const rows = await followersOf(transaction, sameLane, rules);
    const jobs = await reserveMany(transaction, rows, (sameLane[0] as Lead).owner, rules.leaseMs);
    for (const [index, job] of jobs.entries()) sets.get(sameLane[index % sameLane.length] as Lead)?.jobs.push(job);
  }
  return [...sets.values()];
}
