import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import type { Sql } from '../../db/database.ts';
import { copyFromSqlite } from '../../db/postgres/copy-from-sqlite.ts';
import { openSqlite } from '../../db/sqlite.ts';
import { sqliteCopyMark } from '../../db/sqlite-file.ts';
import { MINUTE, systemClock } from '../../lib/clock.ts';
import { withTeardown } from '../../lib/teardown.ts';
import { syncFolder } from '../../storage/disk/durable.ts';
import { type Config, SettingError } from '../config.ts';
import { dataFolderAt } from './data-folder.ts';
import { bindFolder, checkFolder, connectPostgres, lockFolder, refuseLostDatabase } from './database.ts';
import { handleRestore } from './restore.ts';

/** Throws unless the database is empty or contains only the remains of an interrupted move. */
async function checkIsEmpty(sql: Sql): Promise<void> {
  const { state } = await sql.selectFrom('installation').select('state').executeTakeFirstOrThrow();
  const anyUser = await sql.selectFrom('users').select('id').limit(1).executeTakeFirst();
  if (state === 'bound' || (state === 'new' && anyUser))
    throw new SettingError('The database at TOWLINE_DATABASE_URL is already used by Towline. Use an empty database.');
}

/**
 * Copies the data in one transaction, marks the folder, and only then renames the SQLite file. If this is interrupted
 * at any point, no server can start on the partial result, and running it again completes the move. Resolves to the row
 * count of each table and the SQLite file's new path.
 */
export function moveToPostgres(config: Config): Promise<{ rows: Record<string, number>; keptAs: string }> {
  const [folder, url] = [dataFolderAt(config.TOWLINE_DATA_DIR), config.TOWLINE_DATABASE_URL];
  if (!url) throw new SettingError('Set TOWLINE_DATABASE_URL to the empty PostgreSQL database to move to.');
  if (!existsSync(folder.database))
    throw new SettingError(
      existsSync(folder.postgresId)
        ? `${folder.root} already uses PostgreSQL.`
        : `There is no database in ${folder.root}. Set TOWLINE_DATA_DIR to the server's data folder.`,
    );

  return withTeardown(async (defer) => {
    if (!existsSync(folder.postgresId)) await refuseLostDatabase(folder);
    defer(await lockFolder(folder, 'Stop that server before moving the data.'));
    const postgres = await connectPostgres(url, { idleTimeoutMs: MINUTE, queryTimeoutMs: 0 });
    defer(() => postgres.close());
    await checkIsEmpty(postgres.read);
    await checkFolder(postgres.read, folder);
    const sqlite = await openSqlite(folder.database);
    // Handle any restore now. The signs of a restore that no server has seen yet would be lost in the move.
    await handleRestore({ database: sqlite, copyMark: sqliteCopyMark, folder, clock: systemClock });
    const copy = (from: Sql): Promise<Record<string, number>> =>
      postgres.write(async (to) => {
        await checkIsEmpty(to);
        await to.updateTable('installation').set({ state: 'moving' }).execute();
        return copyFromSqlite(from, to);
      });
    // Read inside a write transaction, so that no other command adds data during the copy.
    const rows = await sqlite.write(copy).finally(() => sqlite.close());
    const keptAs = `${folder.database}.moved`;
    await bindFolder(postgres, folder, async () => {
      await rename(folder.database, keptAs);
      await syncFolder(folder.root);
    });
    return { rows, keptAs };
  });
}
