// Installs the committed code as a user would. Needs the npm registry, and may compile SQLite.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { downloadNow, openSignedIn, rowOf } from '../support/browser.ts';
import { hashOf, KiB, noise } from '../support/bytes.ts';
import { mustRun } from '../support/processes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { Program } from '../support/towline.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const FILE = noise(300 * KiB);
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(npm|pnpm)_|^NODE_(ENV|PATH)$/.test(name)),
);

async function packedTarball() {
  const clone = tempFolder();
  await mustRun('git', ['clone', '--quiet', CHECKOUT, clone]);
  return join(clone, (await mustRun('npm', ['pack', '--silent'], { cwd: clone, env })).trim());
}

async function installGlobally() {
  const prefix = tempFolder();
  await mustRun(
    'npm',
    ['install', '--global', '--allow-scripts=better-sqlite3', '--prefix', prefix, await packedTarball()],
    { cwd: prefix, env },
  );
  return join(prefix, 'bin/towline');
}

async function installFromGit() {
  const folder = tempFolder();
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ allowScripts: { 'better-sqlite3': true } }));
  await mustRun('npm', ['install', '--allow-git=root', '--prefix', folder, `git+file://${CHECKOUT}`], {
    cwd: folder,
    env,
  });
  return join(folder, 'node_modules/.bin/towline');
}

test.for([
  ['the tarball', installGlobally],
  ['a git URL', installFromGit],
])('an installation from %s serves the page and downloads a file', { timeout: 900_000 }, async ([, install]) => {
  const program = await install();
  expect(await mustRun(program, ['--version'])).toMatch(/^\d+\.\d+\.\d+\n$/);
  const server = new Program({ TOWLINE_REDIS_URL: undefined }, program);
  const [ann, site] = [await server.addUser('ann'), await startSite((visit) => visit.file(FILE))];
  const { page } = await openSignedIn((await server.start()).url);
  await downloadNow(page, `${site.url}/a.bin`);
  await rowOf(page, 'Done').waitFor();
  expect(hashOf(ann.read('a.bin'))).toBe(hashOf(FILE));
});
