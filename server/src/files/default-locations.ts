import { type DefaultLocation, invalidField, type User } from '@towline/shared';
import { serverFoldersOf } from '../accounts/admin-role.ts';
import type { Database } from '../db/database.ts';
import { idsByName, ownerRow, referenceIn } from '../db/resource-names.ts';

/** Each user's default destination for downloads from the page, the command line and the aria2 RPC. */
export class DefaultLocations {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async of(user: User): Promise<DefaultLocation> {
    const row = await this.#database.read
      .selectFrom('default_locations')
      .select([referenceIn('connections', 'connection_id', 'default_locations.owner_id').as('destination'), 'folder'])
      .where('default_locations.owner_id', '=', user.id)
      .executeTakeFirst();
    return row ?? { destination: null, folder: '' };
  }

  async change(user: User, { destination, folder }: DefaultLocation): Promise<DefaultLocation> {
    await this.#database.write(async (sql) => {
      const values = {
        connection_id: (await idsByName(sql, 'connections', user.id))(destination, 'destination'),
        folder,
      };
      const forbiddenFolders = (await ownerRow(sql, user.id)).admin ? [] : await serverFoldersOf(sql, user.id);
      if (forbiddenFolders.some(({ id }) => id === values.connection_id))
        throw invalidField('destination', `"${destination}" is a server folder, and only an admin can use it.`);
      await sql
        .insertInto('default_locations')
        .values({ owner_id: user.id, ...values })
        .onConflict((conflict) => conflict.column('owner_id').doUpdateSet(values))
        .execute();
    });
    return this.of(user);
  }
}
