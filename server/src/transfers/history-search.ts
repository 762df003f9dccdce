import { inBatches, type ListQuery } from '@towline/shared';
import { type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { anyOf, type Candidates, candidatesFor, contains } from '../db/search-index.ts';
import { MAX_LINK_PART, type Spelling, searchedWords } from '../db/search-text.ts';
import { TimeSlice } from '../lib/time-slice.ts';

/** A step looks at more rows while steps are quick, and at fewer while they are slow. */
const ROWS_PER_STEP = { min: 64, max: 2048 };
const QUICK_STEP_MS = 20;

export type Transfers = SelectQueryBuilder<Schema, 'transfers', object>;

type Page = { beforeSeq: number; limit: number };
type Found = { rows: TransferRow[]; total: number };

interface Wanted {
  condition: RawBuilder<boolean>;
  candidates: Candidates | null;
}

/** The rest of a long link is not in the search text, so it is looked for in the row's link, and may be encoded there. */
function holds({ text, start, end }: Spelling): RawBuilder<boolean> {
  if (start === text) return contains('search_text', text);
  const isCutShort = sql`length(url) > ${sql.lit(MAX_LINK_PART)} and ${contains('search_text', start)}`;
  return sql`(${contains('search_text', text)} or (${isCutShort} and lower(url) like ${`%${end.join('%')}%`}))`;
}

/** What a query asks for that takes a search. Null if there is nothing of the kind. */
export async function wantedBy(database: Sql, { search = '', since, before }: ListQuery): Promise<Wanted | null> {
  const words = searchedWords(search);
  const conditions = [
    ...words.map((spellings) => anyOf(spellings.map(holds))),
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

/** A page of the rows that are wanted, and their number. */
export async function search(
  database: Sql,
  transfers: Transfers,
  { condition, candidates }: Wanted,
  page: Page,
): Promise<Found> {
  if (!candidates) return scan(database, transfers, condition, page);
  const found = await scan(database, transfers.where('seq', '>', candidates.through), condition, page);
  const slice = new TimeSlice();
  for (const seqs of inBatches(
    candidates.seqs.toSorted((a, b) => b - a),
    ROWS_PER_STATEMENT,
  )) {
    await slice.next();
    const matching = transfers.where('seq', 'in', seqs).where(condition);
    const matches = await matching.select('seq').execute();
    found.total += matches.length;
    if (matches.length > 0 && found.rows.length < page.limit)
      found.rows.push(...(await pageBefore(matching, page.beforeSeq, page.limit - found.rows.length)));
  }
  return found;
}

/** Looks at each row. It goes in steps, since SQLite runs on the event loop. */
async function scan(database: Sql, transfers: Transfers, condition: RawBuilder<boolean>, page: Page): Promise<Found> {
  const slice = new TimeSlice();
  const rows: TransferRow[] = [];
  let total = 0;
  let size = ROWS_PER_STEP.min;
  for (let end = Number.MAX_SAFE_INTEGER; ; ) {
    await slice.next();
    const startedAt = performance.now();
    const step = transfers
      .select(['seq', 'search_text', 'url', 'created_at'])
      .where('seq', '<', end)
      .orderBy('seq', 'desc')
      .limit(size);
    const { start, matches } = await database
      .selectFrom(step.as('step'))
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
    const wanted = performance.now() - startedAt < QUICK_STEP_MS ? size * 2 : size / 2;
    size = Math.min(Math.max(wanted, ROWS_PER_STEP.min), ROWS_PER_STEP.max);
    end = start;
  }
}
