import { Credentials } from '../../accounts/credentials.ts';
import { Users } from '../../accounts/users.ts';
import type { Author } from '../../db/audit.ts';
import { systemClock } from '../../lib/clock.ts';
import type { Config } from '../config.ts';
import { openDataFolder } from './data-folder.ts';
import { openDatabase } from './database.ts';

/** Gives a command direct access to the accounts in the database, whether or not the server is running. */
export async function withAccounts<T>(
  config: Config,
  work: (users: Users, credentials: Credentials, author: Author) => Promise<T>,
): Promise<T> {
  const database = await openDatabase(config, openDataFolder(config));
  const author: Author = { name: null, via: 'command line', address: null, at: systemClock.now() };
  return work(new Users(database), new Credentials(database, systemClock), author).finally(() => database.close());
}
