// What a transfer that is not running waits for.

import type { WaitReason } from '@towline/shared';
import type { Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import { isHalting } from './group-actions.ts';
import { groupsToMind } from './lanes.ts';
import { type Caps, type ConnectionObstacle, connectionOf, Occupancy } from './occupancy.ts';

export type Wait = ConnectionObstacle | { reason: Exclude<WaitReason, ConnectionObstacle['reason']> };

/** As far as the row itself tells. It is `turn` for a row that a claim would consider now. */
export function ownWaitOf(row: TransferRow, now: number): { reason: WaitReason } | null {
  if (row.status === 'prepared') return { reason: row.group_id ? 'group' : 'start' };
  if (row.status !== 'queued') return null;
  if (row.hold) return { reason: 'resume' };
  if (row.outdated) return { reason: 'changed_settings' };
  if (row.due_at > now && row.error_code === 'disk_missing') return { reason: 'connection_held' };
  if (row.due_at > now) return { reason: row.error ? 'retry' : 'start_time' };
  return { reason: 'turn' };
}

/** Whether other transfers or a connection can keep it waiting. Nothing can for a single immediate download. */
function canBeBlocked(row: TransferRow): boolean {
  return row.mode === 'background' || row.group_id !== null || connectionOf(row) !== null;
}

/**
 * By id, what keeps those of the rows from being claimed that wait only for their turn. The number of queries grows
 * with the connections that the rows need, and not with the rows or the length of the queue.
 */
export async function obstaclesTo(sql: Sql, caps: Caps, rows: TransferRow[], now: number): Promise<Map<string, Wait>> {
  const due = rows.filter((row) => ownWaitOf(row, now)?.reason === 'turn' && canBeBlocked(row));
  const obstacles = new Map<string, Wait>();
  if (due.length === 0) return obstacles;
  const occupancy = await Occupancy.read(sql, caps);
  const groups = due.some(({ group_id }) => group_id) ? (await groupsToMind(sql, {})).rows : [];
  const halting = new Set<string | null>(groups.filter(isHalting).map(({ id }) => id));
  const fullSites = new Set(occupancy.lanesOfFullSites());
  // With several nodes, a row that still waits has found every one of them full.
  const isNodeFull = occupancy.slotsLeft(() => true) <= 0;

  async function obstacleTo(row: TransferRow): Promise<Wait | null> {
    if (halting.has(row.group_id)) return { reason: 'group' };
    const atConnection = await occupancy.connectionObstacle(row);
    if (atConnection) return atConnection;
    if (row.mode === 'immediate') return row.group_id ? { reason: 'group' } : null;
    if (fullSites.has(row.lane)) return { reason: 'site_limit' };
    return isNodeFull && !occupancy.mayExceedNode(row.owner_id) ? { reason: 'node_limit' } : null;
  }

  for (const row of due) {
    const obstacle = await obstacleTo(row);
    if (obstacle) obstacles.set(row.id, obstacle);
  }
  return obstacles;
}
