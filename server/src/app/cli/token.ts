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
  const token = new Command('token').description('manage API tokens (run this on the server)');
  token
    .command('create <name>')
    .description('create an API token for an account and print it')
    .option('--label <text>', 'a label that says what the token is for', 'Command line')
    .option('--downloads-only', 'limit the token to adding and viewing downloads')
    .action(create);
  return token;
}
