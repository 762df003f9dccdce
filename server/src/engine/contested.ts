import type { Allowance } from '../core/allowance.ts';
import type { Checkpoint, Job } from '../core/job.ts';
import { MiB } from '../core/sizes.ts';
import { type StagedFile, stagedNameFor } from '../core/staging.ts';
import { TransferError } from '../core/transfer-error.ts';
import type { EngineDependencies } from './dependencies.ts';
import { STOPPED } from './step.ts';

const COPY_STEP_BYTES = 4 * MiB;

async function copyRanges(
  from: StagedFile,
  to: StagedFile,
  { ranges }: Checkpoint,
  signal: AbortSignal,
): Promise<void> {
  for (const { start, end } of ranges) {
    for (let position = start; position < end; position += COPY_STEP_BYTES) {
      signal.throwIfAborted();
      await to.write([await from.read(position, Math.min(COPY_STEP_BYTES, end - position))], position);
    }
  }
  await to.sync();
}

/**
 * Moves a contested checkpoint's bytes to a file of this claim's own. Renaming the file would not do: its old writer
 * has it open. Null if the bytes are gone, or the disk cannot hold them twice; the download then starts again.
 */
export async function copyContested(
  { staging, queue }: EngineDependencies,
  job: Job,
  contested: Checkpoint,
  allowance: Allowance,
  signal: AbortSignal,
): Promise<Checkpoint | null> {
  const size = contested.ranges.at(-1)?.end ?? 0;
  const own = { ...contested, staged: stagedNameFor(job.id, job.token), contested: false };
  const from = await staging.reopen(contested.staged, size);
  if (!from) return null;
  let to: StagedFile | undefined;
  let kept: Checkpoint | null = own;
  try {
    await allowance.expect(0, size);
    to = await staging.create(own.staged);
    await copyRanges(from, to, contested, signal);
  } catch (error) {
    await staging.discard(own.staged);
    if (!(error instanceof TransferError && error.code === 'disk_full')) throw error;
    kept = null;
  } finally {
    from.close();
    to?.close();
  }
  if (!(await queue.saveCheckpoint(job, kept ?? { ...own, ranges: [], prefix: undefined }))) throw STOPPED;
  await staging.discard(contested.staged);
  return kept;
}
