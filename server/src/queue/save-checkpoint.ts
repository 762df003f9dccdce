import { bytesIn, type Checkpoint, type Job } from '../core/job.ts';
import { isClaimedBy } from '../db/conditions.ts';
import { toJson } from '../db/schema.ts';
import { searchTextOf } from '../db/search-text.ts';
import type { QueueContext } from './context.ts';

/** Records the bytes that a crash would leave usable. It is no change of state, so it is not announced. */
export async function saveCheckpoint({ database }: QueueContext, job: Job, checkpoint: Checkpoint): Promise<boolean> {
  const { file, ranges } = checkpoint;
  const name = job.name ?? file.name;
  const { numUpdatedRows } = await database.write((sql) =>
    sql
      .updateTable('transfers')
      .set({
        checkpoint: toJson(checkpoint),
        bytes: bytesIn(ranges),
        total_bytes: file.size,
        name,
        search_text: searchTextOf({ ...job, name }),
      })
      .where(isClaimedBy(job))
      .executeTakeFirstOrThrow(),
  );
  return numUpdatedRows > 0;
}
