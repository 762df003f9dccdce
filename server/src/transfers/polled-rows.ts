import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';
import { afterMicrotasks, batchCalls } from '../lib/batch-calls.ts';
import type { Changes } from '../queue/changes.ts';
import { findTransfers } from '../queue/transaction.ts';

/** Bounds the cache, because the end of some transfers is never announced, for example when their user is removed. */
const MAX_CACHED_ROWS = 50_000;

/** Every change to such a row is announced, except for the values that live progress reports. */
function isPlainDownload(row: TransferRow): boolean {
  return (
    row.status === 'running' &&
    row.mode === 'immediate' &&
    row.source_kind === 'link' &&
    row.destination_kind === 'home'
  );
}

/**
 * Reads rows for progress polls. Running immediate downloads come from a cache, and concurrent reads of other rows
 * share one statement.
 */
export class PolledRows {
  readonly #sql: Sql;
  readonly #isLive: (row: TransferRow) => boolean;
  /** A symbol marks a row that is being read, so that a change during the read prevents it from being cached. */
  readonly #cache = new Map<string, TransferRow | symbol>();

  constructor(sql: Sql, changes: Changes, isLive: (row: TransferRow) => boolean) {
    this.#sql = sql;
    this.#isLive = isLive;
    changes.onAny(({ id }) => this.#cache.delete(id));
    changes.onUnknownChanges(() => this.#cache.clear());
  }

  /** Returns the rows in the requested order. */
  async find(ids: string[]): Promise<TransferRow[]> {
    const wanted = [...new Set(ids)];
    const cached = wanted.map((id) => this.#cache.get(id));
    return cached.every((row): row is TransferRow => typeof row === 'object' && this.#isLive(row))
      ? cached
      : this.#read(wanted);
  }

  readonly #read = batchCalls<string[], TransferRow[]>(ROWS_PER_STATEMENT, async (take) => {
    await afterMicrotasks();
    const [ids, mark] = [take().flat(), Symbol()];
    if (this.#cache.size > MAX_CACHED_ROWS) this.#cache.clear();
    for (const id of ids) this.#cache.set(id, mark);
    const rowsById = await findTransfers(this.#sql, ids);
    for (const id of ids.filter((candidate) => this.#cache.get(candidate) === mark)) {
      const row = rowsById.get(id);
      if (row && isPlainDownload(row)) this.#cache.set(id, row);
      else this.#cache.delete(id);
    }
    return take().map((wanted) => wanted.flatMap((id) => rowsById.get(id) ?? []));
  });
}
