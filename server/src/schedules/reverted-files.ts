// Files of a repository or a Metalink are identified by their hashes, so a file that is reverted to earlier content
// would count as already taken. Such a file therefore gets a new version with its own key.

import { inBatches } from '@towline/shared';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import type { ListedKeyRow } from '../db/schedule-schema.ts';
import { mapInSlices, yieldIfBusy } from '../lib/time-slice.ts';
import type { ListedFile } from '../model/listing.ts';
import type { Run } from './run.ts';

async function storeListedKeys(run: Run, rows: ListedKeyRow[]): Promise<void> {
  for (const batch of inBatches(rows, ROWS_PER_STATEMENT))
    await run.write(({ sql }) =>
      sql
        .insertInto('listed_keys')
        .values(batch)
        .onConflict((conflict) =>
          conflict
            .columns(['schedule_id', 'path', 'file'])
            .doUpdateSet(({ ref }) => ({ version: ref('excluded.version'), replaced: ref('excluded.replaced') })),
        )
        .execute(),
    );
}

/** Records the keys of each path, and replaces the key of each file that has ever been reverted. */
export async function applyReverts(run: Run, files: ListedFile[], keyFor: (path: string) => string): Promise<void> {
  const schedule_id = run.schedule.id;
  const pathOf = (file: ListedFile): string => keyFor(file.unnumberedPath ?? file.path);
  const keys = run.deps.queue.database.read.selectFrom('listed_keys').where('schedule_id', '=', schedule_id);
  const listed = new Set(await mapInSlices(files, ({ key }) => key));
  for (const batch of inBatches(files, ROWS_PER_STATEMENT)) {
    await yieldIfBusy();
    const rows = await keys.selectAll().where('path', 'in', batch.map(pathOf)).execute();
    const stored = new Map(rows.map((row) => [row.file, row]));
    const changed = rows.flatMap((row) => (row.replaced || listed.has(row.file) ? [] : { ...row, replaced: 1 }));
    for (const file of batch) {
      const before = stored.get(file.key);
      // A key whose transfer has failed also gets a new version, because the old transfer is not allowed to replace a
      // later copy.
      const version = before ? before.version + before.replaced : 0;
      const row = { schedule_id, path: before?.path ?? pathOf(file), file: file.key, version, replaced: 0 };
      if (!before || before.replaced) changed.push(row);
      if (version > 0) file.key = `${file.key} ${version}`;
    }
    await storeListedKeys(run, changed);
  }
}
