import { parseInput, tokenLabelSchema } from '@towline/shared';
import { Command } from 'commander';
import { withAccounts } from '../installation/local-accounts.ts';
import { localConfig } from './local-config.ts';

async function create(
  name: string,
  { label: text, downloadsOnly }: { label: string; downloadsOnly?: boolean },
): Promise<void> {
  const label = parseInput(tokenLabelSchema, text);
  const { secret } = await withAccounts(await localConfig(), async (users, credentials, author) =>
    credentials.issue(author, 'token', await users.named(name), { label, scope: downloadsOnly ? 'downloads' : 'all' }),
  );
  console.log(secret);
}

export function tokenCommand(): Command {
  const token = new Command('token').description('manage API tokens, on the machine that holds the data');
  token
    .command('create <name>')
    .description('print a new API token for that account')
    .option('--label <text>', 'what it is for', 'Command line')
    .option('--downloads-only', 'it can only add and watch downloads')
    .action(create);
  return token;
}
