// Acts on any number of transfers, one page at a time, so that no transaction holds up other requests.
import type { TransferStatus } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import type { Schema } from '../db/schema.ts';
import { IDS_PER_TRANSACTION, type QueueContext } from './transaction.ts';

export type TransferQuery<Row = object> = SelectQueryBuilder<Schema, 'transfers', Row>;

/** Queries that are read one after another, each in the order of `seq`. An index must give each query that order. */
export type Selection<Row = object> = TransferQuery<Row>[];

/** A position in a selection: the index of a query, and the last transfer that was read from that query. */
export interface Cursor {
  pass: number;
  afterSeq: number;
}

export const START: Cursor = { pass: 0, afterSeq: 0 };

/** Makes one query for each status, because the indexes order transfers by `seq` only within a status. */
export function byStatus<Row>(query: TransferQuery<Row>, statuses: readonly TransferStatus[]): Selection<Row> {
  return statuses.map((status) => query.where('status', '=', status));
}

/** Reads as many transfers as one transaction may change. `next` is null at the end of the selection. */
export async function readPage<Row extends { seq: number }>(
  selection: Selection<Row>,
  cursor: Cursor,
): Promise<{ rows: Row[]; next: Cursor | null }> {
  const rows: Row[] = [];
  for (const [pass, query] of [...selection.entries()].slice(cursor.pass)) {
    const unread = query.where('seq', '>', pass === cursor.pass ? cursor.afterSeq : 0).orderBy('seq');
    rows.push(...(await unread.limit(IDS_PER_TRANSACTION - rows.length).execute()));
    const last = rows[IDS_PER_TRANSACTION - 1];
    if (last) return { rows, next: { pass, afterSeq: last.seq } };
  }
  return { rows, next: null };
}

/** Calls `action` for each page, and resolves to the number of transfers. Transfers that are added meanwhile are skipped. */
export async function applyToSelection(
  queue: QueueContext,
  selection: Selection,
  action: (queue: QueueContext, ids: string[]) => Promise<unknown>,
): Promise<number> {
  const newestFirst = queue.database.read.selectFrom('transfers').select('seq').orderBy('seq', 'desc');
  const lastSeq = (await newestFirst.limit(1).executeTakeFirst())?.seq ?? 0;
  const existing = selection.map((query) => query.select(['id', 'seq']).where('seq', '<=', lastSeq));
  let count = 0;
  let cursor = START;
  while (true) {
    const { rows, next } = await readPage(existing, cursor);
    const ids = rows.map(({ id }) => id);
    if (ids.length > 0) await action(queue, ids);
    count += ids.length;
    if (!next) return count;
    cursor = next;
  }
}
