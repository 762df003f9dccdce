import { Problem, type User } from '@towline/shared';
import type { Author } from '../db/audit.ts';
import type { SecretBox } from '../db/secret-box.ts';
import type { Users } from './users.ts';

const PURPOSE = 'first admin';

/**
 * The one-time link that creates the first account. Its token is sealed with the secret key, so any node can verify it.
 */
export class FirstAdmin {
  readonly token: string;
  readonly #users: Users;
  readonly #box: SecretBox;

  constructor(users: Users, box: SecretBox) {
    this.token = Buffer.from(box.seal({}, PURPOSE), 'base64').toString('base64url');
    this.#users = users;
    this.#box = box;
  }

  async create(
    author: Author,
    { token, name, password }: { token: string; name: string; password: string },
  ): Promise<User> {
    if (!this.#box.canOpen(token, PURPOSE))
      throw new Problem(
        'forbidden',
        'This setup link is not valid. Use the link that the server printed when it started.',
      );
    return this.#users.add(author, { name, password, admin: true }, { onlyAsFirst: true });
  }
}
