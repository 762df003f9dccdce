// A group's totals are updated in the transaction that changes its transfers. The same transaction ends the group and
// raises its single alert.

import type { Group } from '@towline/shared';
import { sql as raw } from 'kysely';
import prettyBytes from 'pretty-bytes';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { channelsWanting } from '../alerts/raising/recipients.ts';
import { compileOnce } from '../db/compile-once.ts';
import type { Sql } from '../db/database.ts';
import type { GroupCounts, GroupRow, TransferRow } from '../db/schema.ts';
import { failureOf } from '../db/transfer-row.ts';
import { HOUR } from '../lib/clock.ts';
import { reportFailedTransfers } from './schedule-outage.ts';

/**
 * A group may stay open for days if a file is paused or scheduled for later. Its failures are reported after this
 * delay, without waiting for the end.
 */
export const REPORT_FAILURES_AFTER_MS = HOUR;
const MAX_FAILURES_NAMED = 5;

export const NO_COUNTS: GroupCounts = {
  total: 0,
  done: 0,
  skipped: 0,
  failed: 0,
  cancelled: 0,
  unsized: 0,
  bytes: 0,
  total_bytes: 0,
};
const COUNTS = Object.keys(NO_COUNTS) as (keyof GroupCounts)[];

function countsOf({ status, delivery, bytes, listed_bytes }: TransferRow): GroupCounts {
  const isDone = status === 'done';
  const size = isDone ? bytes : listed_bytes;
  const wasSkipped = (delivery ?? 'sent') !== 'sent';
  return {
    total: 1,
    done: Number(isDone && !wasSkipped),
    skipped: Number(isDone && wasSkipped),
    failed: Number(status === 'failed'),
    cancelled: Number(status === 'cancelled'),
    unsized: Number(size === null),
    bytes: isDone ? bytes : 0,
    total_bytes: size ?? 0,
  };
}

export function statusOf(group: GroupRow): Group['status'] {
  if (group.ended_at === null) return group.list_at === null ? 'running' : 'listing';
  if (group.cancel_reason) return 'cancelled';
  if (hasFailures(group)) return 'failed';
  return group.cancelled > 0 || group.error ? 'cancelled' : 'done';
}

export function hasFailures(group: GroupRow): boolean {
  return group.failed > 0 || (group.error !== null && failureOf(group)?.code !== 'listing_cancelled');
}

export async function raiseGroupFailureAlert(sql: Sql, now: number, group: GroupRow): Promise<void> {
  const { id, name, owner_id: ownerId, sender_id: senderId, failed, total, ended_at } = group;
  const first = await sql
    .selectFrom('transfers')
    .select(['name', 'error'])
    .where('group_id', '=', id)
    .where('status', '=', 'failed')
    .orderBy('seq')
    .limit(MAX_FAILURES_NAMED)
    .execute();
  const lines = [failureOf(group)?.message, ...first.map((row) => `${row.name}: ${failureOf(row)?.message}`)];
  const summary =
    failed > 0 ? `${failed.toLocaleString('en')} of ${total.toLocaleString('en')} files failed` : 'Listing failed';
  const title = `${summary}${ended_at === null ? ' so far' : ''}: ${name}`;
  const body = [...lines, `Group ID: ${id}.`].filter(Boolean).join('\n');
  const alert = { ownerId, senderId, causeId: id, type: 'transfer.failed', subject: name, title, body } as const;
  await reportFailedTransfers(sql, now, ['group_id', id], alert);
}

/**
 * Raises no alert for an immediate group, whose user saw it end, or for failures that were reported when the group
 * ended before.
 */
async function raiseGroupEndAlert(sql: Sql, now: number, group: GroupRow, hasNewFailures: boolean): Promise<void> {
  const { name, owner_id: ownerId, sender_id: senderId, done, skipped, bytes, mode } = group;
  const status = statusOf(group);
  if (mode === 'immediate' || status === 'cancelled') return;
  if (status === 'failed') return hasNewFailures ? raiseGroupFailureAlert(sql, now, group) : undefined;
  if ((await channelsWanting(sql, [ownerId, senderId], 'transfer.done')).length === 0) return;
  const skippedNote = skipped > 0 ? ` ${skipped.toLocaleString('en')} already existed.` : '';
  const body = `${(done + skipped).toLocaleString('en')} files, ${prettyBytes(bytes)}.${skippedNote}`;
  await raiseAlert(sql, now, { ownerId, senderId, type: 'transfer.done', subject: name, title: `Done: ${name}`, body });
}

const addCounts = compileOnce((sql, change: GroupCounts & { id: string }) =>
  sql
    .updateTable('groups')
    .set(Object.fromEntries(COUNTS.map((count) => [count, raw`${raw.ref(count)} + ${change[count]}`])))
    .set({ revision: raw`revision + 1` })
    .where('id', '=', change.id)
    .returningAll(),
);

function stateChangesFor(group: GroupRow, change: GroupCounts, now: number): Partial<GroupRow> | null {
  const { total, done, skipped, failed, cancelled, list_at, action, ended_at, report_at } = group;
  const isFinished = total === done + skipped + failed + cancelled && list_at === null;
  if (ended_at !== null)
    return isFinished ? null : { ended_at: null, dismissed: 0, cancel_reason: null, mode: 'background' };
  if (isFinished && action === null) return { ended_at: now, paused: 0, report_at: null };
  return change.failed > 0 && report_at === null ? { report_at: now + REPORT_FAILURES_AFTER_MS } : null;
}

/** Collects one transaction's changes to the counts of groups. */
export class GroupTally {
  readonly #changes = new Map<string, GroupCounts>();

  /**
   * Marks the group as changed, even if its counts stay the same. It is then announced, and ended if it has nothing
   * left to do.
   */
  touch(id: string): GroupCounts {
    const change = this.#changes.get(id) ?? { ...NO_COUNTS };
    this.#changes.set(id, change);
    return change;
  }

  /** `before` is null for a new row. A transfer that is deleted from the history still counts in its group. */
  recordChange(before: TransferRow | null, after: TransferRow): void {
    // Most changes, such as a claim, leave the counts as they are.
    if (before && before.group_id === after.group_id && before.listed_bytes === after.listed_bytes)
      if (before.ended_at === null && after.ended_at === null) return;
    for (const [row, sign] of [
      [before, -1],
      [after, 1],
    ] as const) {
      if (!row?.group_id) continue;
      const [change, share] = [this.touch(row.group_id), countsOf(row)];
      for (const count of COUNTS) change[count] += sign * share[count];
    }
  }

  /** Writes the changes, and resolves to the updated groups. */
  async apply(sql: Sql, now: number): Promise<GroupRow[]> {
    const groups: GroupRow[] = [];
    for (const [id, change] of this.#changes) {
      const [counted] = (await addCounts(sql, { id, ...change })).rows;
      if (!counted) continue;
      const stateChanges = stateChangesFor(counted, change, now);
      const group = { ...counted, ...stateChanges };
      groups.push(group);
      // The last file has left the group, for example for another destination.
      if (change.total < 0 && group.total === 0 && group.ended_at !== null) {
        await sql.deleteFrom('groups').where('id', '=', id).execute();
      } else if (stateChanges) {
        await sql.updateTable('groups').set(stateChanges).where('id', '=', id).execute();
        if (stateChanges.ended_at)
          await raiseGroupEndAlert(sql, now, group, counted.report_at !== null || change.failed > 0);
      }
    }
    return groups;
  }
}
