// What a claim asks: which rows wait. Its cost grows with the users, not with the rows.

import { type QueryResult, type RawBuilder, sql as raw } from 'kysely';
import { compileOnce } from '../db/compile-once.ts';
import { isDelayed, isInLine, isOpenImmediate, isQueued, isReady, ONE } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import type { Transaction } from './transaction.ts';

interface Line {
  ownerId: string;
  /** Lanes with no room. */
  closed: string[];
}

const FRONT_ROWS = 32;
/** With more open lanes than this behind a blocked front, a user's order is kept only among the first of them. */
const MAX_OPEN_LANES = 500;
/** The rest are left to the next claims, so that no transaction is long. */
const MAX_DELAYS_ENDED = 1000;

export const readyImmediate = compileOnce((sql) =>
  sql
    .selectFrom('transfers')
    .innerJoin('users', 'users.id', 'transfers.owner_id')
    .selectAll('transfers')
    .select(['users.name as user_name', 'quota_bytes', 'hears_of_done'])
    .where(isOpenImmediate)
    .where(isQueued)
    .where('due_at', '=', raw.lit(0)),
);

/** Those that are immediate, or have an action under way. */
export const groupsToMind = compileOnce((sql) => {
  const groups = sql.selectFrom('groups').select(['id', 'mode', 'action', 'paused', 'cancel_reason']);
  return groups.where(isOpenImmediate).union(groups.where('action', 'is not', null));
});

/** Not `exists`, which PostgreSQL may answer by reading the whole queue. */
export const usersInLine = compileOnce((sql) =>
  sql
    .selectFrom('users')
    .select(['id', 'name', 'quota_bytes', 'hears_of_done'])
    .where(
      raw`(select lane from transfers where ${isReady} and owner_id = users.id order by lane limit 1)`,
      'is not',
      null,
    ),
);

type Query = (sql: Sql, line: Line) => Promise<QueryResult<TransferRow>>;

/** Asks for the rows whose `seq` this subquery gives. */
function rowsAt(seqIn: (line: Line) => RawBuilder<number>): Query {
  return compileOnce((sql, line: Line) => sql.selectFrom('transfers').selectAll().where('seq', 'in', seqIn(line)));
}

const READ_AHEAD = [2, 4, 8, 16];

/** One statement for each limit, which must be a literal. */
const nearTheFront = READ_AHEAD.map((limit) =>
  rowsAt(
    ({ ownerId, closed }) => raw`(
  select seq from (
    select seq, rank, lane, due_at from transfers where ${isInLine} and owner_id = ${ownerId}
    order by rank, seq limit ${raw.lit(FRONT_ROWS)}
  ) as front
  where due_at = 0 and lane not in (${raw.join(['', ...closed])}) order by rank, seq limit ${raw.lit(limit)})`,
  ),
);

/** Steps through the index from each lane's first row to the next lane's, and so past a closed lane of any length. */
const atTheHeadOfALane = rowsAt(
  ({ ownerId, closed }) => raw`(
  with recursive heads (seq, lane, rank, number) as (
    select * from (
      select seq, lane, rank, 1 from transfers where ${isReady} and owner_id = ${ownerId}
      order by lane, rank, seq limit 1
    ) as first_head
    union all
    select head.seq, head.lane, head.rank, heads.number + 1 from heads join transfers as head on head.seq = (
      select seq from transfers where ${isReady} and owner_id = ${ownerId} and lane > heads.lane
      order by lane, rank, seq limit 1)
    where heads.number < ${raw.lit(closed.length + MAX_OPEN_LANES)}
  )
  select seq from heads where lane not in (${raw.join(['', ...closed])}) order by rank, seq limit 1)`,
);

/** The users' lines, for one claiming transaction, during which lanes only close. */
export class Fronts {
  readonly #transaction: Transaction;
  /** By owner, in order. */
  readonly #readAhead = new Map<string, TransferRow[]>();

  constructor(transaction: Transaction) {
    this.#transaction = transaction;
  }

  /** The user's first transfer that is due and in an open lane. Up to `wanted` more may be asked for. */
  async first(line: Line, wanted: number): Promise<TransferRow | undefined> {
    const known = this.#readAhead.get(line.ownerId)?.find(({ lane }) => !line.closed.includes(lane));
    if (known) return known;
    const { sql } = this.#transaction;
    await this.#transaction.writeHeld();
    const { rows } = await (nearTheFront.at(READ_AHEAD.findIndex((limit) => limit >= wanted)) as Query)(sql, line);
    this.#readAhead.set(
      line.ownerId,
      rows.sort((a, b) => a.rank - b.rank || a.seq - b.seq),
    );
    return rows[0] ?? (await atTheHeadOfALane(sql, line)).rows[0];
  }

  noteTaken({ owner_id, seq }: TransferRow): void {
    this.#readAhead.set(owner_id, this.#readAhead.get(owner_id)?.filter((row) => row.seq !== seq) ?? []);
  }
}

/** The first transfer of each user who waits in this lane. */
export const headsOfLane = compileOnce((sql, { lane }: { lane: string }) =>
  sql
    .selectFrom('users')
    .innerJoin('transfers as head', (join) =>
      join.on(
        'head.seq',
        '=',
        raw<number>`(select seq from transfers where ${isReady} and owner_id = users.id and lane = ${lane}
          order by rank, seq limit 1)`,
      ),
    )
    .selectAll('head'),
);

const firstDelayed = compileOnce((sql) =>
  sql.selectFrom('transfers').select('due_at').where(isDelayed).orderBy('due_at').limit(ONE),
);

async function nextDueAt(sql: Sql): Promise<number | null> {
  return (await firstDelayed(sql, {})).rows[0]?.due_at ?? null;
}

/** Puts the transfers whose time has come in their lanes. Resolves to when the next one's does. */
export async function endDelays(sql: Sql, now: number): Promise<number | null> {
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
