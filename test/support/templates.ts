// Migrating takes longer than most tests. So the current migrations run once, and each test gets a copy of the result.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openPostgres } from '../../server/src/db/postgres/postgres.ts';
import { openSqlite } from '../../server/src/db/sqlite.ts';
import { runSql, testDatabase } from './postgres.ts';
import { tempFolder } from './scope.ts';

const POSTGRES_TEMPLATE = 'migrated';
let sqliteTemplate: Promise<Buffer> | undefined;

async function makeSqliteTemplate() {
  const path = join(tempFolder(), 'template.db');
  await (await openSqlite(path)).close();
  return readFileSync(path);
}

/** Writes a migrated SQLite database without users. */
export async function copySqliteTemplate(path) {
  sqliteTemplate ??= makeSqliteTemplate();
  writeFileSync(path, await sqliteTemplate, { mode: 0o600 });
}

export async function makePostgresTemplate(serverUrl) {
  await runSql(serverUrl, `create database ${POSTGRES_TEMPLATE}`);
  const url = new URL(POSTGRES_TEMPLATE, serverUrl).href;
  await (await openPostgres(url, { idleTimeoutMs: 60_000, queryTimeoutMs: 0 })).close();
}

/** Resolves to the URL of a migrated PostgreSQL database without users, which ends with the scope. */
export async function copyPostgresTemplate() {
  const url = await testDatabase(`template ${POSTGRES_TEMPLATE}`);
  await runSql(url, 'update installation set id = gen_random_uuid()');
  return url;
}
