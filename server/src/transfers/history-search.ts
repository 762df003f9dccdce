import { inBatches, type ListQuery } from '@towline/shared';
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { anyOf, type Candidates, candidatesFor, contains } from '../db/search-index.ts';
import { MAX_SEARCHED_LINK_LENGTH, type Spelling, searchedWords } from '../db/search-text.ts';
import { TimeSlice } from '../lib/time-slice.ts';

/** The batch size grows while batches are fast, and shrinks while they are slow. */
const ROWS_PER_BATCH = { min: 64, max: 2048 };
const FAST_BATCH_MS = 20;

export type Transfers = SelectQueryBuilder<Schema, 'transfers', object>;

type Page = { beforeSeq: number; limit: number };
type SearchResult = { rows: TransferRow[]; total: number };

interface SearchFilter {
  condition: RawBuilder<boolean>;
  candidates: Candidates | null;
}

/**
 * The search text contains only the start of a long link. The rest is matched against the row's `url`, where it may be
 * encoded.
 */
function matchesSpelling({ text, start, end }: Spelling): RawBuilder<boolean> {
  if (start === text) return contains('search_text', text);
  const isTruncated = sql`length(url) > ${sql.lit(MAX_SEARCHED_LINK_LENGTH)} and ${contains('search_text', start)}`;
  return sql`(${contains('search_text', text)} or (${isTruncated} and lower(url) like ${`%${end.join('%')}%`}))`;
}

/** Builds the filter for the parts of a query that need a search: words and dates. Null if the query has neither. */
export async function buildSearchFilter(
  database: Sql,
  { search = '', since, before }: ListQuery,
): Promise<SearchFilter | null> {
  const words = searchedWords(search);
  const conditions = [
    ...words.map((spellings) => anyOf(spellings.map(matchesSpelling))),
    ...(since === undefined ? [] : [sql`created_at >= ${since}`]),
    ...(before === undefined ? [] : [sql`created_at < ${before}`]),
  ];
  if (conditions.length === 0) return null;
  return {
    condition: sql<boolean>`(${sql.join(conditions, sql` and `)})`,
    candidates: await candidatesFor(
      database,
      words.map((spellings) => spellings.map(({ start }) => start)),
    ),
  };
}

/** The newest `limit` rows that come before `seq`. */
export function pageBefore(transfers: Transfers, seq: number, limit: number): Promise<TransferRow[]> {
  return transfers.selectAll().where('seq', '<', seq).orderBy('seq', 'desc').limit(limit).execute();
}

/** Returns a page of the matching rows, and the total number of matches. */
export async function search(
  database: Sql,
  transfers: Transfers,
  { condition, candidates }: SearchFilter,
  page: Page,
): Promise<SearchResult> {
  if (!candidates) return scan(database, transfers, condition, page);
  const result = await scan(database, transfers.where('seq', '>', candidates.through), condition, page);
  const slice = new TimeSlice();
  for (const seqs of inBatches(
    candidates.seqs.toSorted((a, b) => b - a),
    ROWS_PER_STATEMENT,
  )) {
    await slice.next();
    const matching = transfers.where('seq', 'in', seqs).where(condition);
    const matches = await matching.select('seq').execute();
    result.total += matches.length;
    if (matches.length > 0 && result.rows.length < page.limit)
      result.rows.push(...(await pageBefore(matching, page.beforeSeq, page.limit - result.rows.length)));
  }
  return result;
}

/** Checks every row. It works in batches, because SQLite runs on the event loop. */
async function scan(
  database: Sql,
  transfers: Transfers,
  condition: RawBuilder<boolean>,
  page: Page,
): Promise<SearchResult> {
  const slice = new TimeSlice();
  const rows: TransferRow[] = [];
  let total = 0;
  let size = ROWS_PER_BATCH.min;
  for (let end = Number.MAX_SAFE_INTEGER; ; ) {
    await slice.next();
    const startedAt = performance.now();
    const batch = transfers
      .select(['seq', 'search_text', 'url', 'created_at'])
      .where('seq', '<', end)
      .orderBy('seq', 'desc')
      .limit(size);
    const { start, matches } = await database
      .selectFrom(batch.as('step'))
      .select(({ fn }) => [
        fn.min<number | null>('seq').as('start'),
        fn.countAll<number>().filterWhere(condition).as('matches'),
      ])
      .executeTakeFirstOrThrow();
    if (start === null) return { rows, total };
    total += matches;
    if (matches > 0 && rows.length < page.limit && start < page.beforeSeq) {
      const matching = transfers.where('seq', '>=', start).where(condition);
      rows.push(...(await pageBefore(matching, Math.min(end, page.beforeSeq), page.limit - rows.length)));
    }
    const nextSize = performance.now() - startedAt < FAST_BATCH_MS ? size * 2 : size / 2;
    size = Math.min(Math.max(nextSize, ROWS_PER_BATCH.min), ROWS_PER_BATCH.max);
    end = start;
  }
}
