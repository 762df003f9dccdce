// A group's totals follow its transfers in the transaction that changes them, and so do its end and its one notice.

import type { Group } from '@towline/shared';
import { sql as raw } from 'kysely';
import prettyBytes from 'pretty-bytes';
import { compileOnce } from '../db/compile-once.ts';
import type { Sql } from '../db/database.ts';
import { raiseAlert } from '../db/raise-alert.ts';
import { channelsWanting } from '../db/recipients.ts';
import type { GroupCounts, GroupRow, TransferRow } from '../db/schema.ts';
import { failureOf } from '../db/transfer-row.ts';
import { HOUR } from '../lib/clock.ts';
import { reportFailedTransfers } from './schedule-outage.ts';

/** A group may stay open for days, with a file that is paused or set for later. Its failures do not wait for that. */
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

function shareOf({ status, delivery, bytes, listed_bytes }: TransferRow): GroupCounts {
  const isDone = status === 'done';
  const size = isDone ? bytes : listed_bytes;
  const wasThere = (delivery ?? 'sent') !== 'sent';
  return {
    total: 1,
    done: Number(isDone && !wasThere),
    skipped: Number(isDone && wasThere),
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

export async function alertOfGroupFailures(sql: Sql, now: number, group: GroupRow): Promise<void> {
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
  const finding =
    failed > 0 ? `${failed.toLocaleString('en')} of ${total.toLocaleString('en')} files failed` : 'Listing failed';
  const title = `${finding}${ended_at === null ? ' so far' : ''}: ${name}`;
  const body = [...lines, `Group ${id}.`].filter(Boolean).join('\n');
  const alert = { ownerId, senderId, causeId: id, type: 'transfer.failed', subject: name, title, body } as const;
  await reportFailedTransfers(sql, now, ['group_id', id], alert);
}

/** Not for an immediate one, whose user saw it end, nor for failures that an earlier end has reported. */
async function alertOfEnd(sql: Sql, now: number, group: GroupRow, hasNewFailures: boolean): Promise<void> {
  const { name, owner_id: ownerId, sender_id: senderId, done, skipped, bytes, mode } = group;
  const status = statusOf(group);
  if (mode === 'immediate' || status === 'cancelled') return;
  if (status === 'failed') return hasNewFailures ? alertOfGroupFailures(sql, now, group) : undefined;
  if ((await channelsWanting(sql, [ownerId, senderId], 'transfer.done')).length === 0) return;
  const wereThere = skipped > 0 ? ` ${skipped.toLocaleString('en')} were there already.` : '';
  const body = `${(done + skipped).toLocaleString('en')} files, ${prettyBytes(bytes)}.${wereThere}`;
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

function consequencesFor(group: GroupRow, change: GroupCounts, now: number): Partial<GroupRow> | null {
  const { total, done, skipped, failed, cancelled, list_at, action, ended_at, report_at } = group;
  const isOver = total === done + skipped + failed + cancelled && list_at === null;
  if (ended_at !== null)
    return isOver ? null : { ended_at: null, dismissed: 0, cancel_reason: null, mode: 'background' };
  if (isOver && action === null) return { ended_at: now, paused: 0, report_at: null };
  return change.failed > 0 && report_at === null ? { report_at: now + REPORT_FAILURES_AFTER_MS } : null;
}

/** What one transaction does to the counts of groups. */
export class GroupTally {
  readonly #changes = new Map<string, GroupCounts>();

  /** The group is announced, and ended if it has nothing left to do, even if its counts stay. */
  touch(id: string): GroupCounts {
    const change = this.#changes.get(id) ?? { ...NO_COUNTS };
    this.#changes.set(id, change);
    return change;
  }

  /** Null stands for a row that was not there before. One that is cleared from the history goes on counting. */
  note(before: TransferRow | null, after: TransferRow): void {
    // Most changes, such as a claim, leave the counts as they are.
    if (before && before.group_id === after.group_id && before.listed_bytes === after.listed_bytes)
      if (before.ended_at === null && after.ended_at === null) return;
    for (const [row, sign] of [
      [before, -1],
      [after, 1],
    ] as const) {
      if (!row?.group_id) continue;
      const [change, share] = [this.touch(row.group_id), shareOf(row)];
      for (const count of COUNTS) change[count] += sign * share[count];
    }
  }

  /** Resolves to the groups as they are now. */
  async apply(sql: Sql, now: number): Promise<GroupRow[]> {
    const groups: GroupRow[] = [];
    for (const [id, change] of this.#changes) {
      const [counted] = (await addCounts(sql, { id, ...change })).rows;
      if (!counted) continue;
      const consequences = consequencesFor(counted, change, now);
      const group = { ...counted, ...consequences };
      groups.push(group);
      // The last file has left the group, for example for another destination.
      if (change.total < 0 && group.total === 0 && group.ended_at !== null) {
        await sql.deleteFrom('groups').where('id', '=', id).execute();
      } else if (consequences) {
        await sql.updateTable('groups').set(consequences).where('id', '=', id).execute();
        if (consequences.ended_at) await alertOfEnd(sql, now, group, counted.report_at !== null || change.failed > 0);
      }
    }
    return groups;
  }
}
