import { randomBytes } from 'node:crypto';
import { type NextcloudSettings, Problem } from '@towline/shared';
import { z } from 'zod';
import { type Author, audit, describeChanges } from '../db/audit.ts';
import type { Database, Sql } from '../db/database.ts';
import { SecretBox } from '../db/secret-box.ts';
import { baseUrlOf } from '../storage/webdav/nextcloud-server.ts';

const ROW_ID = 'nextcloud';
const AUDIT_SUBJECT = { name: 'Nextcloud' };
const secretsSchema = z.object({ secret: z.string() });

export interface Nextcloud extends NextcloudSettings {
  /** Encrypts and authenticates every message between Towline and the app, with their shared secret. */
  sharedBox: SecretBox;
}

async function readRow(sql: Sql): Promise<(NextcloudSettings & { secrets: string }) | undefined> {
  return sql.selectFrom('nextcloud').select(['url', 'group_id as group', 'secrets']).executeTakeFirst();
}

async function revokeTokens(sql: Sql): Promise<void> {
  await sql.deleteFrom('credentials').where('kind', '=', 'nextcloud').execute();
}

/**
 * Stores the one Nextcloud whose users can use Towline. Nothing is cached, so a change applies to all nodes at once.
 */
export class NextcloudStore {
  readonly #database: Database;
  readonly #box: SecretBox;

  constructor(database: Database, box: SecretBox) {
    this.#database = database;
    this.#box = box;
  }

  async settings(): Promise<NextcloudSettings | null> {
    const row = await readRow(this.#database.read);
    return row ? { url: row.url, group: row.group } : null;
  }

  async require(): Promise<Nextcloud> {
    const row = await readRow(this.#database.read);
    if (!row) throw new Problem('not_found', 'Towline is not set up for a Nextcloud.');
    const secrets = this.#box.open(row.secrets, ROW_ID, secretsSchema);
    if (!secrets)
      throw new Problem(
        'wrong_state',
        "Towline's secret key has changed. An admin must create a new set-up code under Settings > Nextcloud in Towline.",
      );
    return { url: row.url, group: row.group, sharedBox: new SecretBox(secrets.secret) };
  }

  /**
   * Resolves to the shared secret if a new one was created. Another address gets a new secret, so that the previous
   * Nextcloud can no longer vouch for anyone.
   */
  set(author: Author, address: URL, group: string, wantsNewSecret: boolean): Promise<string | null> {
    const url = baseUrlOf(address);
    return this.#database.write(async (sql) => {
      const before = await readRow(sql);
      const keptSecrets = !wantsNewSecret && before?.url === url && before.secrets;
      const secret = randomBytes(32).toString('base64url');
      const secrets = keptSecrets || this.#box.seal({ secret }, ROW_ID);
      if (!keptSecrets) await revokeTokens(sql);
      await sql.deleteFrom('nextcloud').execute();
      await sql.insertInto('nextcloud').values({ id: ROW_ID, url, group_id: group, secrets }).execute();
      const detail = describeChanges(before ?? { group: '' }, { url, group, secrets }, ['url', 'group']);
      if (detail) await audit(sql, author, 'server.changed', AUDIT_SUBJECT, detail);
      return keptSecrets ? null : secret;
    });
  }

  remove(author: Author): Promise<void> {
    return this.#database.write(async (sql) => {
      const before = await readRow(sql);
      await revokeTokens(sql);
      await sql.deleteFrom('nextcloud').execute();
      if (before) await audit(sql, author, 'server.changed', AUDIT_SUBJECT, `Turned off for ${before.url}.`);
    });
  }
}
