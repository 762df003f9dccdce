// Explains why a transfer that is not running waits.

import type { WaitReason } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import type { Claimant } from '../model/job-queue.ts';
import { isStopping } from './group-actions.ts';
import { selectActiveGroups } from './lanes.ts';
import { type ConcurrencyLimits, type ConnectionObstacle, connectionOf, Occupancy } from './occupancy.ts';

export type Wait = ConnectionObstacle | { reason: Exclude<WaitReason, ConnectionObstacle['reason']> };

/**
 * Returns the reason that follows from the row alone. The reason is `turn` for a row that a claim would consider now.
 */
export function waitReasonFromRow(row: TransferRow, now: number): { reason: WaitReason } | null {
  if (row.status === 'prepared') return { reason: row.group_id ? 'group' : 'start' };
  if (row.status !== 'queued') return null;
  if (row.hold) return { reason: 'resume' };
  if (row.outdated) return { reason: 'changed_settings' };
  if (row.due_at > now && row.error_code === 'disk_missing') return { reason: 'connection_held' };
  if (row.due_at > now) return { reason: row.error ? 'retry' : 'start_time' };
  return { reason: 'turn' };
}

/** Whether other transfers or a connection can block the row. Nothing can block a single immediate download. */
function canBeBlocked(row: TransferRow): boolean {
  return row.mode === 'background' || row.group_id !== null || connectionOf(row) !== null;
}

/**
 * Returns, by transfer id, what blocks the rows that are otherwise ready to be claimed. The number of queries grows
 * with the connections that the rows need, not with the rows or the length of the queue.
 */
export async function findObstacles(
  sql: Sql,
  limits: ConcurrencyLimits,
  isPaused: Claimant['isPaused'],
  rows: TransferRow[],
  now: number,
): Promise<Map<string, Wait>> {
  const due = rows.filter((row) => waitReasonFromRow(row, now)?.reason === 'turn' && canBeBlocked(row));
  const obstacles = new Map<string, Wait>();
  if (due.length === 0) return obstacles;
  const occupancy = await Occupancy.read(sql, limits);
  const groups = due.some(({ group_id }) => group_id) ? (await selectActiveGroups(sql, {})).rows : [];
  const stoppingGroupIds = new Set<string | null>(groups.filter(isStopping).map(({ id }) => id));
  const fullSites = new Set(occupancy.lanesOfFullSites());
  // With several nodes, a row that still waits has found all nodes full.
  const isNodeFull = occupancy.slotsLeft(() => true) <= 0;

  async function obstacleTo(row: TransferRow): Promise<Wait | null> {
    if (stoppingGroupIds.has(row.group_id)) return { reason: 'group' };
    const atConnection = await occupancy.connectionObstacle(row);
    if (atConnection) return atConnection;
    if (row.mode === 'immediate') return row.group_id ? { reason: 'group' } : null;
    if (isPaused(row.owner_id, row.lane)) return { reason: 'site_paused' };
    if (fullSites.has(row.lane)) return { reason: 'site_limit' };
    return isNodeFull && !occupancy.mayExceedNodeLimit(row.owner_id) ? { reason: 'node_limit' } : null;
  }

  for (const row of due) {
    const obstacle = await obstacleTo(row);
    if (obstacle) obstacles.set(row.id, obstacle);
  }
  return obstacles;
}
