// Stores an installation as text files: database.sql, files.json (the data folder and other folders) and manifest.json.
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import BetterSqlite from 'better-sqlite3';
import { runSql } from '../support/postgres.ts';
import { mustRun, requireProgram } from '../support/processes.ts';

const folderOf = (commit, dialect) => fileURLToPath(new URL(`fixtures/${commit}/${dialect}`, import.meta.url));

/**
 * Reads a folder tree with its modification times, by which feeds and schedules identify a file. A folder's entry has
 * no `text`.
 */
function readTree(root) {
  const paths = readdirSync(root, { recursive: true }).filter((path) => !path.startsWith('towline.db'));
  return Object.fromEntries(
    paths.sort().map((path) => {
      const stats = statSync(join(root, path));
      return [path, { at: stats.mtimeMs, text: stats.isFile() ? readFileSync(join(root, path), 'utf8') : undefined }];
    }),
  );
}

function writeTree(root, tree) {
  for (const [path, { text }] of Object.entries(tree)) {
    if (text === undefined) mkdirSync(join(root, path), { recursive: true });
    else writeFileSync(join(root, path), text);
  }
  for (const [path, { at }] of Object.entries(tree)) utimesSync(join(root, path), at / 1000, at / 1000);
}

async function dump({ dataDir, settings: { TOWLINE_DATABASE_URL: url } }) {
  if (!url) return mustRun(requireProgram('sqlite3'), [join(dataDir, 'towline.db'), '.dump']);
  const text = await mustRun(requireProgram('pg_dump'), ['--no-owner', '--rows-per-insert=1000', url]);
  // Remove the lines that only psql or only this version of PostgreSQL understands.
  return text.replace(/^(--.*|\\.*|SET .*|)\n/gm, '');
}

/**
 * Loads the dump and marks the database as the original. Otherwise Towline would treat either kind of database as a
 * restored backup, and would hold its unfinished transfers.
 */
async function loadAsOriginal({ dataDir, settings: { TOWLINE_DATABASE_URL: url } }, text) {
  if (url) {
    await runSql(url, text);
    // See WAS_LOADED in migration 004.
    await runSql(url, 'update installation set state = state');
    // For dumps made after migration 004, see copy-mark.ts.
    if (text.includes('CREATE TABLE public.witness'))
      await runSql(url, "update installation set witness = (select tableoid::text || ' ' || xmin::text from witness)");
  } else {
    // A dump creates the search index by writing to sqlite_master, which needs the unsafe mode.
    const database = new BetterSqlite(join(dataDir, 'towline.db')).unsafeMode().exec(text);
    // See markIfCopy.
    database.exec('pragma journal_mode = wal').close();
  }
}

/** Expires all leases. PostgreSQL checks leases against its own clock, which may be earlier than the recorded time. */
async function endLeases({ settings: { TOWLINE_DATABASE_URL: url } }, text) {
  if (!url) return;
  const locks = text.includes('CREATE TABLE public.locks') ? 'locks' : 'holds';
  await runSql(
    url,
    `update transfers set claim_expires_at = 1 where claim_token is not null; update ${locks} set expires_at = 1`,
  );
}

/** Writes an array of objects with identical fields as columns and rows, which halves its size. */
function packTable(_key, value) {
  if (!Array.isArray(value) || value.length < 2 || value[0]?.constructor !== Object) return value;
  const columns = Object.keys(value[0]);
  const isUniform = value.every((item) => String(Object.keys(item)) === String(columns));
  return isUniform ? { columns, rows: value.map(Object.values) } : value;
}

function unpackTable(_key, value) {
  if (!value?.columns) return value;
  return value.rows.map((row) => Object.fromEntries(value.columns.map((column, index) => [column, row[index]])));
}

/** Formats JSON with one line for each value at `depth`. */
function toLines(value, depth) {
  if (depth === 0 || typeof value !== 'object') return JSON.stringify(value, packTable);
  const lines = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${toLines(inner, depth - 1)}`);
  return `{\n${lines.join(',\n')}\n}`;
}

/**
 * `folders` are saved in addition to the data folder. The values of `variables`, such as the path of a temporary
 * folder, are saved as `$NAME`. The test passes its own values to `readFixture`.
 */
export async function saveFixture(commit, dialect, server, { folders, manifest, variables = {} }) {
  const trees = Object.entries({ data: server.dataDir, ...folders }).map(([name, root]) => [name, readTree(root)]);
  const texts = {
    'database.sql': await dump(server),
    'files.json': `${toLines(Object.fromEntries(trees), 2)}\n`,
    'manifest.json': `${toLines(manifest, 2)}\n`,
  };
  for (const [name, text] of Object.entries(texts)) {
    const path = join(folderOf(commit, dialect), name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      Object.entries(variables).reduce((all, [key, value]) => all.replaceAll(value, `$${key}`), text),
    );
  }
}

export function readFixture(commit, dialect, variables = {}) {
  const read = (name) =>
    Object.entries(variables).reduce(
      (all, [key, value]) => all.replaceAll(`$${key}`, value),
      readFileSync(join(folderOf(commit, dialect), name), 'utf8'),
    );
  const files = JSON.parse(read('files.json'));
  return {
    ...JSON.parse(read('manifest.json'), unpackTable),
    files,
    /** Loads the fixture. The server must never have been started, and the folders must be empty. */
    async load(server, folders) {
      await server.prepare();
      const text = read('database.sql');
      await loadAsOriginal(server, text);
      await endLeases(server, text);
      for (const [name, root] of Object.entries({ data: server.dataDir, ...folders })) writeTree(root, files[name]);
    },
  };
}
