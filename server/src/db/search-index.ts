// A trigram index of the transfers' search texts. It covers every row up to the last indexed row. Newer rows are
// scanned, so creating a transfer has no indexing cost, and a small installation never fills the index.

import { type RawBuilder, sql as raw } from 'kysely';
import type { Database, Sql } from './database.ts';

const UNINDEXED_ROWS = 5000;
const ROWS_PER_BATCH = 500;
const MAX_TRIGRAMS = 300;
const MAX_CANDIDATES = 5000;

/** Among the rows up to `through`, only those in `seqs` can contain all of the words. */
export interface Candidates {
  through: number;
  seqs: number[];
}

export function contains(column: string, word: string): RawBuilder<boolean> {
  return raw`${raw.ref(column)} like ${`%${word.replace(/[%_!]/g, '!$&')}%`} escape '!'`;
}

export function anyOf(conditions: RawBuilder<boolean>[]): RawBuilder<boolean> {
  return raw`(${raw.join(conditions, raw` or `)})`;
}

async function lastIndexed(sql: Sql): Promise<number> {
  const { rows } = await raw<{
    seq: number;
  }>`select rowid as seq from search_index order by rowid desc limit 1`.execute(sql);
  return rows[0]?.seq ?? 0;
}

function trigramsOf(word: string): string[] {
  const characters = [...word];
  return characters.slice(2).map((_last, index) => characters.slice(index, index + 3).join(''));
}

function ftsQueryFor(text: string): string {
  return `(${[...new Set(trigramsOf(text))]
    .slice(0, MAX_TRIGRAMS)
    .map((trigram) => `"${trigram.replaceAll('"', '""')}"`)
    .join(' ')})`;
}

/**
 * Each word is a list of spellings, and a row must contain one of them. Resolves to null if the words are too short or
 * too common for the index to help.
 */
export async function candidatesFor(sql: Sql, words: string[][]): Promise<Candidates | null> {
  const usable = words.filter((spellings) => spellings.every((text) => trigramsOf(text).length > 0));
  const through = usable.length > 0 ? await lastIndexed(sql) : 0;
  if (through === 0) return null;
  const condition =
    sql.dialect === 'sqlite'
      ? raw`search_index match ${usable.map((spellings) => `(${spellings.map(ftsQueryFor).join(' OR ')})`).join(' AND ')}`
      : raw.join(
          usable.map((spellings) => anyOf(spellings.map((text) => contains('words', text)))),
          raw` and `,
        );
  const { rows } = await raw<{
    seq: number;
  }>`select rowid as seq from search_index where ${condition} limit ${raw.lit(MAX_CANDIDATES + 1)}`.execute(sql);
  return rows.length > MAX_CANDIDATES
    ? null
    : { through, seqs: rows.flatMap(({ seq }) => (seq <= through ? seq : [])) };
}

/** Indexes one small batch of rows. Resolves to false if there was nothing to index. */
export async function indexNextBatch(database: Database): Promise<boolean> {
  const newest = database.read.selectFrom('transfers').select('seq').orderBy('seq', 'desc');
  const upTo = (await newest.limit(1).offset(UNINDEXED_ROWS).executeTakeFirst())?.seq ?? 0;
  if (upTo <= (await lastIndexed(database.read))) return false;
  await database.write(async (sql) =>
    raw`insert into search_index (rowid, words) select seq, search_text from transfers
      where seq > ${await lastIndexed(sql)} and seq <= ${upTo} order by seq limit ${raw.lit(ROWS_PER_BATCH)}`.execute(
      sql,
    ),
  );
  return true;
}
