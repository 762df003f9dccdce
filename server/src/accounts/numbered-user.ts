// Creates the account of a user who comes from a sign-on provider or from Nextcloud.

import type { User } from '@towline/shared';
import type { Author } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { insertUser } from './users.ts';

const MAX_NAME_LENGTH = 56;

/** Returns the valid user name that is closest to the first usable name. */
function userNameFor(names: string[]): string {
  const candidates = names.map((name) =>
    name
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.@-]+/g, '-')
      .slice(0, MAX_NAME_LENGTH)
      .replace(/^[\W_]+|[\W_]+$/g, ''),
  );
  return candidates.find(Boolean) ?? 'user';
}

/** The account has no password. If its name is taken, a number is appended. */
export async function insertNumberedUser(
  sql: Sql,
  author: Author,
  names: string[],
  admin: boolean,
): Promise<{ user: User; isRenamed: boolean }> {
  for (let number = 1; ; number += 1) {
    const name = userNameFor(names) + (number > 1 ? `-${number}` : '');
    const user = await insertUser(sql, author, { name, admin }, '');
    if (user) return { user, isRenamed: number > 1 };
  }
}
