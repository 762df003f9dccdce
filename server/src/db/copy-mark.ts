import type { Sql } from './database.ts';

/** Shows that a database came from a backup, until that has been acted on. */
export interface CopyMark {
  isSet(sql: Sql): Promise<boolean>;
  /** Within a write. */
  clear(sql: Sql): Promise<void>;
}
