// A repository or a Metalink knows a file by its hash, so a file that is reverted would count as taken already.
// Instead each change of the hash gives the file a new version, with a key of its own.

import { inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { ListedFile } from '../../core/listing.ts';
import { ROWS_PER_STATEMENT } from '../../db/database.ts';
import type { ListedKeyRow } from '../../db/schedule-schema.ts';
import { pace } from '../../lib/time-slice.ts';
import type { Run } from './run.ts';

/** Records the key of each path, and replaces the key of each file that has ever changed. */
export async function applyHashVersions(
  run: Run,
  files: ListedFile[],
  keyFor: (listedKey: string) => string,
): Promise<void> {
  const schedule_id = run.schedule.id;
  const keys = run.parts.queue.database.read.selectFrom('listed_keys').where('schedule_id', '=', schedule_id);
  for (const batch of inBatches(files, ROWS_PER_STATEMENT)) {
    await pace();
    const byPath = new Map(batch.map((file) => [keyFor(file.path), file]));
    const rows = await keys
      .selectAll()
      .where('path', 'in', [...byPath.keys()])
      .execute();
    const stored = new Map(rows.map((row) => [row.path, row]));
    const changed: ListedKeyRow[] = [];
    for (const [path, file] of byPath) {
      const before = stored.get(path);
      const version = before ? before.version + Number(before.file !== file.key) : 0;
      if (version !== before?.version) changed.push({ schedule_id, path, file: file.key, version });
      if (version > 0) file.key = `${file.key} ${version}`;
    }
    if (changed.length === 0) continue;
    const replaced = { file: raw.ref<string>('excluded.file'), version: raw.ref<number>('excluded.version') };
    await run.write(({ sql }) =>
      sql
        .insertInto('listed_keys')
        .values(changed)
        .onConflict((conflict) => conflict.columns(['schedule_id', 'path']).doUpdateSet(replaced))
        .execute(),
    );
  }
}
