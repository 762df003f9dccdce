import { type Kysely, Migrator } from 'kysely';
import type { Database } from './database.ts';
import * as initial from './migrations/001-initial.ts';
import * as watching from './migrations/002-watching.ts';
import * as nodes from './migrations/003-nodes.ts';
import * as installation from './migrations/004-installation.ts';
import * as references from './migrations/005-references.ts';
import * as savedFiles from './migrations/006-saved-files.ts';
import * as logins from './migrations/007-logins.ts';
import * as temporaryNames from './migrations/008-temporary-names.ts';
import * as explicitModel from './migrations/009-explicit-model.ts';
import * as groups from './migrations/010-groups.ts';
import * as locations from './migrations/011-locations.ts';
import * as teams from './migrations/012-teams.ts';
import * as indexes from './migrations/013-indexes.ts';
import * as trash from './migrations/014-trash.ts';
import * as accounts from './migrations/015-accounts.ts';
import * as alerts from './migrations/016-alerts.ts';
import * as schedules from './migrations/017-schedules.ts';
import * as queue from './migrations/018-queue.ts';
import * as leftOut from './migrations/019-left-out.ts';
import * as runListings from './migrations/020-run-listings.ts';
import * as transferState from './migrations/021-transfer-state.ts';
import * as sets from './migrations/022-sets.ts';
import * as overview from './migrations/023-overview.ts';
import * as nextcloud from './migrations/024-nextcloud.ts';
import type { Dialect } from './migrations/columns.ts';

/** Never change a released migration. Add a new migration to change the format. */
export const MIGRATIONS: Record<string, (db: Kysely<unknown>, dialect: Dialect) => Promise<void>> = {
  '001-initial': initial.up,
  '002-watching': watching.up,
  '003-nodes': nodes.up,
  '004-installation': installation.up,
  '005-references': references.up,
  '006-saved-files': savedFiles.up,
  '007-logins': logins.up,
  '008-temporary-names': temporaryNames.up,
  '009-explicit-model': explicitModel.up,
  '010-groups': groups.up,
  '011-locations': locations.up,
  '012-teams': teams.up,
  '013-indexes': indexes.up,
  '014-trash': trash.up,
  '015-accounts': accounts.up,
  '016-alerts': alerts.up,
  '017-schedules': schedules.up,
  '018-queue': queue.up,
  '019-left-out': leftOut.up,
  '020-run-listings': runListings.up,
  '021-transfer-state': transferState.up,
  '022-sets': sets.up,
  '023-overview': overview.up,
  '024-nextcloud': nextcloud.up,
};

/**
 * Runs all migrations in one transaction, so that a crash or a second process that starts at the same time sees all or
 * none of them.
 */
export function migrate(database: Database, dialect: Dialect): Promise<void> {
  const migrations = Object.fromEntries(
    Object.entries(MIGRATIONS).map(([name, up]) => [name, { up: (db: Kysely<unknown>) => up(db, dialect) }]),
  );
  return database.write(async (db) => {
    const provider = { getMigrations: async () => migrations };
    const { error } = await new Migrator({ db, provider, disableTransactions: true }).migrateToLatest();
    if (error) throw error;
  });
}
