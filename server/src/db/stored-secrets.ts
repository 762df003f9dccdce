// Checks which stored secrets a key can decrypt, and records which key the installation uses.
import type { Sql } from './database.ts';
import { isSealedEmpty, type SecretBox } from './secret-box.ts';

const SEALED_TABLES = ['connections', 'channels', 'schedules', 'logins', 'listings', 'transfers', 'nextcloud'] as const;
const ROWS_PER_PAGE = 2000;
const KEY_CHECK = 'key check';

type SealedTable = (typeof SEALED_TABLES)[number];

/** A row that holds a secret, with its owner's name. */
export interface SecretHolder {
  table: SealedTable;
  id: string;
  name: string;
  user: string;
}

export interface SecretSurvey {
  readable: number;
  unreadable: SecretHolder[];
  /** Rows that were sealed with another key but contain no secret, such as a schedule without a login. */
  empty: SecretHolder[];
}

async function* sealedRows(sql: Sql, table: SealedTable): AsyncGenerator<SecretHolder & { secrets: string }> {
  if (table === 'nextcloud') {
    const rows = await sql.selectFrom(table).select(['id', 'url as name', 'secrets']).execute();
    return yield* rows.map((row) => ({ ...row, table, user: 'The server' }));
  }
  for (let after: string | undefined = ''; after !== undefined; ) {
    const rows: { id: string; name: string; user: string; secrets: string | null }[] = await sql
      // The tables have these columns in common.
      .selectFrom(`${table as 'transfers'} as holder`)
      .innerJoin('users', 'users.id', 'holder.owner_id')
      .select(['holder.id', 'holder.name', 'users.name as user', 'holder.secrets'])
      .where('holder.secrets', 'is not', null)
      .where('holder.id', '>', after)
      .orderBy('holder.id')
      .limit(ROWS_PER_PAGE)
      .execute();
    for (const row of rows) yield { ...row, table, secrets: row.secrets ?? '' };
    after = rows.at(-1)?.id;
  }
}

/** Tries to decrypt every stored secret. If `box` is null, all secrets count as unreadable. */
export async function surveySecrets(sql: Sql, box: SecretBox | null): Promise<SecretSurvey> {
  const survey: SecretSurvey = { readable: 0, unreadable: [], empty: [] };
  for (const table of SEALED_TABLES) {
    for await (const { secrets, ...holder } of sealedRows(sql, table)) {
      if (box?.canOpen(secrets, holder.id)) survey.readable += 1;
      else survey[isSealedEmpty(secrets) ? 'empty' : 'unreadable'].push(holder);
    }
  }
  return survey;
}

export async function compareWithRecordedKey(sql: Sql, box: SecretBox | null): Promise<'same' | 'other' | 'none'> {
  const { key_check } = await sql.selectFrom('installation').select('key_check').executeTakeFirstOrThrow();
  if (key_check === null) return 'none';
  return box?.canOpen(key_check, KEY_CHECK) ? 'same' : 'other';
}

/**
 * Records this key as the installation's key. Unreadable secrets are kept, so that their holders ask the user to enter
 * them again.
 */
export async function recordKey(sql: Sql, box: SecretBox, { empty }: SecretSurvey): Promise<void> {
  for (const { table, id } of empty)
    await sql
      .updateTable(table)
      .set({ secrets: box.seal({}, id) })
      .where('id', '=', id)
      .execute();
  await sql
    .updateTable('installation')
    .set({ key_check: box.seal({}, KEY_CHECK) })
    .execute();
}
