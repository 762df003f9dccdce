// npx pnpm test:module MODULE runs the tests beside a module's source and those under test/MODULE, on one database.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const [name = '', ...options] = process.argv.slice(2);
const folders = [`server/src/${name}/`, `test/${name}/`, `${name}/src/`].filter((folder) => name && existsSync(folder));
if (folders.length === 0) {
  console.error('Name a folder of server/src or of test, such as queue, storage/ftp or feeds.');
  process.exit(2);
}
const projects = name === 'cluster' ? ['postgres', 'isolated'] : ['sqlite'];
const args = ['run', ...projects.map((project) => `--project=${project}`), ...folders, ...options];
process.exitCode = spawnSync('vitest', args, { stdio: 'inherit' }).status ?? 1;
