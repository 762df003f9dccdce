// Run this manually in a clone with full history:
// npx tsx test/upgrade/generate.ts COMMIT [BUILT_CHECKOUT]
// It builds the commit, runs COMMIT/usage.ts against it on SQLite and on PostgreSQL, and saves the data in fixtures/.
// The build is skipped if a built checkout of the commit is given. It needs sqlite3 in addition to the programs that
// the tests use.
import { join, resolve } from 'node:path';
import { newDatabase, startPostgres } from '../support/postgres.ts';
import { mustRun } from '../support/processes.ts';
import { endScope, tempFolder } from '../support/scope.ts';
import { Program } from '../support/towline.ts';
import { saveFixture } from './fixture.ts';

async function build(commit) {
  const [archive, checkout] = [join(tempFolder(), 'source.tar'), tempFolder()];
  await mustRun('git', ['archive', '--output', archive, commit], { cwd: new URL('../..', import.meta.url) });
  await mustRun('tar', ['-xf', archive], { cwd: checkout });
  for (const command of [['install', '--frozen-lockfile'], ['build']])
    await mustRun('npx', ['--yes', 'pnpm@12', ...command], { cwd: checkout });
  return checkout;
}

const [commit, built] = process.argv.slice(2);
if (!commit) throw new Error('Name the commit.');
const { useAndKill } = await import(`./${commit}/usage.ts`);

try {
  const checkout = built ? resolve(built) : await build(commit);
  const databases = { sqlite: undefined, postgres: await newDatabase((await startPostgres()).url) };
  for (const [dialect, url] of Object.entries(databases)) {
    const settings = { TOWLINE_DATABASE_URL: url, TOWLINE_REDIS_URL: undefined, TOWLINE_RETRY_DELAYS: '1h' };
    const server = new Program(settings, join(checkout, 'dist/towline.cjs'));
    await saveFixture(commit, dialect, server, await useAndKill(server, checkout));
  }
} finally {
  await endScope();
}
