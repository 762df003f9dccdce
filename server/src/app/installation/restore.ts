// Detects that the database has been restored: it is marked as a backup, or it is older than its data folder.
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CopyMark, Database, Sql } from '../../db/database.ts';
import type { Clock } from '../../lib/clock.ts';
import type { Log } from '../../lib/log.ts';
import { withTeardown } from '../../lib/teardown.ts';
import { nullIfMissing } from '../../model/storage-error.ts';
import { holdRestored, recordRestore } from '../../queue/restored.ts';
import { replaceFile } from '../../storage/disk/durable.ts';
import { unusedAmong } from '../../transfers/sweep-staging.ts';
import type { Config } from '../config.ts';
import { type DataFolder, openDataFolder, setAside } from './data-folder.ts';
import { openExclusively } from './database.ts';

interface Dependencies {
  database: Database;
  copyMark: CopyMark;
  folder: DataFolder;
  clock: Clock;
  log?: Log;
}

async function generationOf(folder: DataFolder): Promise<number> {
  const generation = Number(await readFile(folder.generation, 'utf8').catch(nullIfMissing));
  return Number.isSafeInteger(generation) ? generation : 0;
}

/** Updates the database before the folder, so that a crash in between never leaves the folder's generation ahead. */
export async function advanceGeneration(database: Database, folder: DataFolder): Promise<void> {
  const { generation } = await database.write((sql) =>
    sql
      .updateTable('installation')
      .set((row) => ({ generation: row('generation', '+', 1) }))
      .returning('generation')
      .executeTakeFirstOrThrow(),
  );
  if (generation > (await generationOf(folder))) await replaceFile(folder.generation, `${generation}\n`);
}

/**
 * Sets aside staged files that the database does not know. An upload made after the backup has its only copy in
 * staging, where the sweep would delete it.
 */
async function rescueStaged({ database, folder, log }: Dependencies): Promise<void> {
  const names = await unusedAmong(database.read, (await readdir(folder.staging).catch(nullIfMissing)) ?? []);
  if (names.length === 0) return;
  const paths = names.map((name) => join(folder.staging, name));
  const keptIn = await setAside(folder, paths);
  log?.warn(
    { event: 'restore.set_aside', files: names.length, keptIn },
    'keeping staged files that are not recorded in the backup',
  );
}

/**
 * After a restore, holds all unfinished transfers. Every node calls this before it starts working. The signs of the
 * restore are cleared only by the last write, so neither a crash nor a second node can let a transfer start.
 */
export async function handleRestore(deps: Dependencies): Promise<void> {
  const { database, copyMark, folder, clock } = deps;
  const folderGeneration = await generationOf(folder);
  const isRestored = async (sql: Sql): Promise<boolean> => {
    const { generation } = await sql.selectFrom('installation').select('generation').executeTakeFirstOrThrow();
    return generation < folderGeneration || copyMark.isSet(sql);
  };
  if (!(await isRestored(database.read))) return;

  await rescueStaged(deps);
  for (let after: number | null = 0; after !== null; ) {
    const from: number = after;
    after = await database.write(async (sql) => {
      if (!(await isRestored(sql))) return null;
      const lastSeq = await holdRestored(sql, from, clock.now());
      if (lastSeq !== null) return lastSeq;
      await recordRestore(sql, clock.now());
      await sql
        .updateTable('installation')
        .set({ generation: folderGeneration })
        .where('generation', '<', folderGeneration)
        .execute();
      await copyMark.clear(sql);
      return null;
    });
  }
}

/**
 * Declares a restore that cannot be detected. It sets the folder's generation ahead of the database's, which the next
 * start detects.
 */
export function declareRestore(config: Config): Promise<void> {
  const folder = openDataFolder(config);
  return withTeardown(async (defer) => {
    const { read } = await openExclusively(config, folder, defer);
    const { generation } = await read.selectFrom('installation').select('generation').executeTakeFirstOrThrow();
    await replaceFile(folder.generation, `${generation + 1}\n`);
  });
}
