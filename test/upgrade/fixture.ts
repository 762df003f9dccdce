// An installation as text: database.sql, files.json (the data folder and other folders) and manifest.json.
import { mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import BetterSqlite from 'better-sqlite3';
import { ask } from '../support/postgres.ts';
import { mustRun, requireProgram } from '../support/processes.ts';

const folderOf = (commit, dialect) => fileURLToPath(new URL(`fixtures/${commit}/${dialect}`, import.meta.url));

/** With their times, by which feeds and schedules know a file. A folder has no `text`. */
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
  // Without what only psql, or only this version of PostgreSQL, understands.
  return text.replace(/^(--.*|\\.*|SET .*|)\n/gm, '');
}

/** Either database would otherwise be taken for a restored backup, whose unfinished transfers wait. */
async function loadAsOriginal({ dataDir, settings: { TOWLINE_DATABASE_URL: url } }, text) {
  if (url) {
    await ask(url, text);
    // See WAS_LOADED in migration 004.
    await ask(url, 'update installation set state = state');
    // From that migration on, see copy-mark.ts.
    if (text.includes('CREATE TABLE public.witness'))
      await ask(url, "update installation set witness = (select tableoid::text || ' ' || xmin::text from witness)");
  } else {
    // A dump creates the search index by writing to sqlite_master, which needs the unsafe mode.
    const database = new BetterSqlite(join(dataDir, 'towline.db')).unsafeMode().exec(text);
    // See markIfCopy.
    database.exec('pragma journal_mode = wal').close();
  }
}

/** PostgreSQL judges leases by its own clock, which may be before the recorded time. */
async function endLeases({ settings: { TOWLINE_DATABASE_URL: url } }, text) {
  if (!url) return;
  const locks = text.includes('CREATE TABLE public.locks') ? 'locks' : 'holds';
  await ask(
    url,
    `update transfers set claim_expires_at = 1 where claim_token is not null; update ${locks} set expires_at = 1`,
  );
}

/** Writes a list of objects that have the same fields as a table, which halves it. */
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

/** One line for each value at this depth. */
function toLines(value, depth) {
  if (depth === 0 || typeof value !== 'object') return JSON.stringify(value, packTable);
  const lines = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}: ${toLines(inner, depth - 1)}`);
  return `{\n${lines.join(',\n')}\n}`;
}

/**
 * `folders` are saved beside the data folder. The values of `variables`, such as the path of a temporary folder, are
 * saved as `$NAME`, and the test gives its own values to `readFixture`.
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
    /** Into a server that has never been started, and empty folders. */
    async load(server, folders) {
      await server.prepare();
      const text = read('database.sql');
      await loadAsOriginal(server, text);
      await endLeases(server, text);
      for (const [name, root] of Object.entries({ data: server.dataDir, ...folders })) writeTree(root, files[name]);
    },
  };
}
