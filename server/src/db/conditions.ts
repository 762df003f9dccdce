import { type RawBuilder, sql } from 'kysely';

// A partial index is used only if the query repeats its condition with literals, not parameters. SQLite also replans a
// statement on every execution if such a column, or the limit, is given as a parameter.

const isWaiting = sql<boolean>`status = 'queued' and hold is null`;
export const isInQueue = sql<boolean>`${isWaiting} and mode = 'background'`;
export const isReady = sql<boolean>`${isInQueue} and due_at = 0 and claim_token is null`;
export const isDelayed = sql<boolean>`${isWaiting} and due_at != 0`;
export const isUngrouped = sql<boolean>`group_id is null`;
export const isOutsideQueue = sql<boolean>`status = 'queued' and (hold is not null or mode = 'immediate') and ${isUngrouped}`;
export const isCommitting = sql<boolean>`commit_intent is not null and ended_at is null`;
export const isOpenImmediate = sql<boolean>`mode = 'immediate' and ended_at is null`;
/** Includes the waiting transfers that are reserved for a set. */
export const isClaimed = sql<boolean>`claim_token is not null`;
export const isRunning = sql<boolean>`${isClaimed} and status in ('running', 'committing')`;
export const isEndedAndShown = sql<boolean>`ended_at is not null and dismissed = 0 and ${isUngrouped}`;
export const isFailedAndShown = sql<boolean>`status = 'failed' and dismissed = 0 and ${isUngrouped}`;
export const isShown = sql<boolean>`dismissed = 0`;
export const hasFile = sql<boolean>`path is not null and file_gone = 0`;
export const needsSourceFile = sql<boolean>`source_id is not null and status != 'done'`;
export const holdsBytes = sql<boolean>`reserved_bytes > 0`;
export const isQueued = sql<boolean>`status = 'queued'`;
export const isHeldByRestore = sql<boolean>`hold in ('restore', 'restore_and_user') and ended_at is null`;
export const isOutdated = sql<boolean>`outdated is not null and status = 'queued'`;
export const isDueDelivery = sql<boolean>`destination_kind = 'connection' and ended_at is null and hold is null and mode = 'background' and (due_at = 0 or error is not null)`;
export const countsTowardsLimits = sql<boolean>`${isRunning} and (mode = 'background' or source_kind = 'connection' or destination_kind = 'connection')`;
export const ONE = sql.lit(1);

export function isClaimedBy({ id, token }: { id: string; token: string }): RawBuilder<boolean> {
  return sql<boolean>`id = ${id} and claim_token = ${token}`;
}
