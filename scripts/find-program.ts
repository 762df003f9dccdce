import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';

const POSTGRES_DIR = '/usr/lib/postgresql';

/**
 * Returns the path of the first of these commands that exists. Also searches the folders in which Debian installs
 * servers, because they are not on a user's PATH.
 */
export function findProgram(...commands: string[]): string | undefined {
  const versions = existsSync(POSTGRES_DIR) ? readdirSync(POSTGRES_DIR).sort((a, b) => Number(b) - Number(a)) : [];
  const path = [process.env.PATH, '/usr/sbin', ...versions.map((version) => join(POSTGRES_DIR, version, 'bin'))].join(
    delimiter,
  );
  return commands.flatMap((command) => which.sync(command, { path, nothrow: true }) ?? [])[0];
}
