// The queries with which a claim finds waiting rows. Their cost grows with the number of users, not with the number of
// rows.

import { type QueryResult, type RawBuilder, sql as raw } from 'kysely';
import { compileOnce, isAnyOf, limitOf } from '../db/compile-once.ts';
import { isDelayed, isInQueue, isOpenImmediate, isQueued, isReady, ONE } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';

interface QueueFilter {
  ownerId: string;
  /** The lanes that have no free slot. */
  closed: string[];
  maxLanes: number;
}

const FRONT_ROWS = 32;
/** If the front of a user's queue is blocked, only this many open lanes are compared to find the next transfer. */
const MAX_OPEN_LANES = 500;
/** Later claims handle the remaining rows, which keeps each transaction short. */
const MAX_DELAYS_ENDED = 1000;

export const selectReadyImmediate = compileOnce((sql) =>
  sql
    .selectFrom('transfers')
    .innerJoin('users', 'users.id', 'transfers.owner_id')
    .selectAll('transfers')
    .select(['users.name as user_name', 'quota_bytes', 'hears_of_done', 'suspended'])
    .where(isOpenImmediate)
    .where(isQueued)
    .where('claim_token', 'is', null)
    .where('hold', 'is', null)
    .where('due_at', '=', raw.lit(0)),
);

/** Selects the next files of an immediate group that have been neither started nor reserved. */
export const selectNextPrepared = compileOnce((sql, { groupId, count }: { groupId: string; count: number }) =>
  sql
    .selectFrom('transfers')
    .selectAll()
    .where('group_id', '=', groupId)
    .where(raw<boolean>`status = 'prepared' and claim_token is null`)
    .orderBy('seq')
    .limit(limitOf(count)),
);

/** Selects the groups that are immediate and open, or have an action in progress. */
export const selectActiveGroups = compileOnce((sql) => {
  const groups = sql.selectFrom('groups').select(['id', 'mode', 'action', 'paused', 'cancel_reason']);
  return groups.where(isOpenImmediate).union(groups.where('action', 'is not', null));
});

/** Selects the users who have a ready transfer. It avoids `exists`, for which PostgreSQL may scan the whole queue. */
export const selectWaitingUsers = compileOnce((sql) =>
  sql
    .selectFrom('users')
    .select(['id', 'name', 'quota_bytes', 'hears_of_done', 'suspended'])
    .where(
      raw`(select lane from transfers where ${isReady} and owner_id = users.id order by lane limit 1)`,
      'is not',
      null,
    ),
);

type Query = (sql: Sql, filter: QueueFilter) => Promise<QueryResult<TransferRow>>;

/** Builds a query for the rows whose `seq` the subquery returns. */
function selectRowsBySeq(seqIn: (sql: Sql, filter: QueueFilter) => RawBuilder<number>): Query {
  return compileOnce((sql, filter: QueueFilter) =>
    sql.selectFrom('transfers').selectAll().where('seq', 'in', seqIn(sql, filter)),
  );
}

const selectFront = selectRowsBySeq(
  (sql, { ownerId, closed }) => raw`(
  select seq from (
    select seq, rank, lane, due_at, claim_token from transfers where ${isInQueue} and owner_id = ${ownerId}
    order by rank, seq limit ${raw.lit(FRONT_ROWS)}
  ) as front
  where due_at = 0 and claim_token is null and not ${isAnyOf(sql, 'lane', closed)} order by rank, seq limit 1)`,
);

/**
 * Skips through the index from the first row of each lane to the first row of the next, so the length of a closed lane
 * does not matter.
 */
const selectFirstLaneHead = selectRowsBySeq(
  (sql, { ownerId, closed, maxLanes }) => raw`(
  with recursive heads (seq, lane, rank, number) as (
    select * from (
      select seq, lane, rank, 1 from transfers where ${isReady} and owner_id = ${ownerId}
      order by lane, rank, seq limit 1
    ) as first_head
    union all
    select head.seq, head.lane, head.rank, heads.number + 1 from heads join transfers as head on head.seq = (
      select seq from transfers where ${isReady} and owner_id = ${ownerId} and lane > heads.lane
      order by lane, rank, seq limit 1)
    where heads.number < ${maxLanes}
  )
  select seq from heads where not ${isAnyOf(sql, 'lane', closed)} order by rank, seq limit 1)`,
);

/** Returns the user's first transfer that is due and in an open lane. */
export async function firstInQueue(sql: Sql, ownerId: string, closed: string[]): Promise<TransferRow | undefined> {
  const filter = { ownerId, closed, maxLanes: closed.length + MAX_OPEN_LANES };
  return (await selectFront(sql, filter)).rows[0] ?? (await selectFirstLaneHead(sql, filter)).rows[0];
}

/** Selects the first transfer of each user who waits in this lane. */
export const selectLaneHeads = compileOnce((sql, { lane }: { lane: string }) => {
  const headOfUser = raw`select seq from transfers where ${isReady} and owner_id = users.id and lane = ${lane}
    order by rank, seq limit 1`;
  const heads = raw`select (${headOfUser}) from users`;
  // With `in`, PostgreSQL would join the heads to every transfer.
  return sql
    .selectFrom('transfers')
    .selectAll()
    .where(sql.dialect === 'sqlite' ? raw<boolean>`seq in (${heads})` : raw<boolean>`seq = any(array(${heads}))`);
});

const selectFirstDelayed = compileOnce((sql) =>
  sql.selectFrom('transfers').select('due_at').where(isDelayed).orderBy('due_at').limit(ONE),
);

async function nextDueAt(sql: Sql): Promise<number | null> {
  return (await selectFirstDelayed(sql, {})).rows[0]?.due_at ?? null;
}

/**
 * Puts delayed transfers that are now due in their lanes. Resolves to the next due time, or to null if there is none.
 */
export async function releaseDueTransfers(sql: Sql, now: number): Promise<number | null> {
  const dueAt = await nextDueAt(sql);
  if (dueAt === null || dueAt > now) return dueAt;
  const due = await sql
    .selectFrom('transfers')
    .select('seq')
    .where(isDelayed)
    .where('due_at', '<=', now)
    .orderBy('due_at')
    .orderBy('seq')
    .limit(MAX_DELAYS_ENDED)
    .execute();
  const seqs = due.map(({ seq }) => seq);
  await sql.updateTable('transfers').set({ due_at: 0 }).where('seq', 'in', seqs).execute();
  return nextDueAt(sql);
}
