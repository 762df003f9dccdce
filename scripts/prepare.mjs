// npm runs this script for `npm pack` and for an install from git. npm does not understand the pnpm workspace, so the
// script fetches pnpm to install and build the project. It is plain JavaScript, because no dependencies may be
// installed yet.
import { execFileSync } from 'node:child_process';

if (!process.env.npm_config_user_agent?.startsWith('pnpm')) {
  // The nested npm must not inherit the outer npm's mode and install target. Its output goes to stderr, so that `npm
  // pack` prints only the name of the package file on stdout.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_config_(global|prefix|local_prefix|location|dry_run|json)$/i.test(name),
  );
  const options = {
    env: { ...Object.fromEntries(inherited), CI: 'true' },
    stdio: ['ignore', process.stderr, process.stderr],
  };
  for (const command of [
    ['install', '--frozen-lockfile'],
    ['run', 'build'],
  ])
    execFileSync('npx', ['--yes', 'pnpm@12', ...command], options);
}
