import { MINUTE, parseInput, userNameSchema } from '@towline/shared';
import { Command } from 'commander';
import { type Config, urlOf } from '../config.ts';
import { isNewInstallation } from '../installation/database.ts';
import { withAccounts } from '../installation/local-accounts.ts';
import { localConfig } from './local-config.ts';
import { readNewPassword } from './read-password.ts';
import { printJson } from './remote.ts';

const LINK_TTL_MINUTES = 15;

interface UserOptions {
  admin?: boolean;
  passwordStdin?: boolean;
  json?: boolean;
}

/** Only warns. The password is still stored, so that an operator can prepare for turning passwords on. */
function warnIfPasswordsAreOff({ TOWLINE_PASSWORDS }: Config, name: string): void {
  if (TOWLINE_PASSWORDS === 'off')
    console.error(
      `The password will not work until TOWLINE_PASSWORDS is on. Until then, use "towline user sign-in ${name}".`,
    );
}

async function add(name: string, { admin = false, passwordStdin = false, json }: UserOptions): Promise<void> {
  const config = await localConfig({ mayBeNew: true });
  const account = { name: parseInput(userNameSchema, name), password: await readNewPassword(passwordStdin), admin };
  const isNew = isNewInstallation(config);
  const user = await withAccounts(config, (users, _credentials, author) => users.add(author, account));
  warnIfPasswordsAreOff(config, user.name);
  if (isNew)
    console.error(
      `Created a new database in ${config.TOWLINE_DATA_DIR}. The account exists only for a server that uses this data folder.`,
    );
  if (json) printJson(user);
  else console.log(`Created the ${admin ? 'admin ' : ''}account ${user.name}.`);
}

async function passwd(name: string, { passwordStdin = false, json }: UserOptions): Promise<void> {
  const config = await localConfig();
  await withAccounts(config, async (users, _credentials, author) => {
    const user = await users.named(name);
    await users.change(author, user.id, { password: await readNewPassword(passwordStdin) });
    warnIfPasswordsAreOff(config, user.name);
    if (json) printJson(user);
    else console.log(`Changed the password of ${user.name} and signed the account out of all browsers.`);
  });
}

async function signIn(name: string): Promise<void> {
  const config = await localConfig();
  const { secret } = await withAccounts(config, async (users, credentials, author) =>
    credentials.issue(author, 'link', await users.named(name), { label: '', ttlMs: LINK_TTL_MINUTES * MINUTE }),
  );
  console.error(
    `This sign-in link works once and expires in ${LINK_TTL_MINUTES} minutes. If Towline is behind a proxy, replace the part before the # with the proxy's address.`,
  );
  console.log(`${urlOf(config, config.TOWLINE_PORT)}#/sign-in/${secret}`);
}

export function userCommand(): Command {
  const user = new Command('user').description('manage accounts (run this on the server)');
  const withPassword = (command: Command): Command =>
    command
      .option('--password-stdin', 'read the password from standard input instead of prompting')
      .option('--json', 'print the account as JSON');
  withPassword(user.command('add <name>'))
    .description('create an account')
    .option('--admin', 'make the account an admin')
    .action(add);
  withPassword(user.command('passwd <name>')).description('set a new password').action(passwd);
  user.command('sign-in <name>').description('print a link that signs in without a password').action(signIn);
  return user;
}
