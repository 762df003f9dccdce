import { nextcloudAddressSchema, parseInput } from '@towline/shared';
import { Command } from 'commander';
import { readConfig } from '../config.ts';
import { EXIT } from './exit-codes.ts';
import { readPassword } from './read-password.ts';

async function check(address: string, username: string, { passwordStdin = false }): Promise<void> {
  const [config, url] = [readConfig(process.env), parseInput(nextcloudAddressSchema, address)];
  const login = { username, password: await readPassword(passwordStdin) };
  const { checkNextcloud } = await import('../nextcloud-check/run.ts');
  const hasPassed = await checkNextcloud(config, url, login, (statement, problem) =>
    console.log(problem === null ? `ok      ${statement}` : `FAILED  ${statement}\n        ${problem}`),
  );
  process.exitCode = hasPassed ? EXIT.ok : EXIT.failed;
}

export function checkNextcloudCommand(): Command {
  return new Command('check-nextcloud')
    .description('check that a running Nextcloud works with Towline and its app')
    .argument('<address>', 'any address of the Nextcloud')
    .argument('<user>', 'a login name in the Nextcloud')
    .option('--password-stdin', 'read the password from standard input instead of prompting')
    .action(check);
}
