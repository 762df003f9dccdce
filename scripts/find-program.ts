import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import which from 'which';

const POSTGRES = '/usr/lib/postgresql';

/** The path of the first of these commands that exists. Debian keeps servers off a user's PATH. */
export function findProgram(...commands: string[]): string | undefined {
  const versions = existsSync(POSTGRES) ? readdirSync(POSTGRES).sort((a, b) => Number(b) - Number(a)) : [];
  const path = [process.env.PATH, '/usr/sbin', ...versions.map((one) => join(POSTGRES, one, 'bin'))].join(delimiter);
  return commands.flatMap((command) => which.sync(command, { path, nothrow: true }) ?? [])[0];
}
