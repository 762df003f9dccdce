import { KiB, MiB, peek } from '../../lib/bytes.ts';
import type { Allowance } from '../../model/allowance.ts';
import type { Checkpoint, Job } from '../../model/job.ts';
import type { Reading, Source } from '../../model/source.ts';
import type { StagedFile } from '../../model/staging.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { STOPPED, type WorkerDependencies } from '../step.ts';
import { Pieces } from './partial-file.ts';

/**
 * This many bytes before the gap are fetched again and compared with the staged bytes. That detects a site whose
 * validators stay the same when its file changes, and a replacement link to a different file that happens to have the
 * same validators.
 */
const OVERLAP_BYTES = 4 * KiB;

export type Resumption =
  /** The reading continues the staged bytes at `offset`. */
  | { kind: 'resumed'; reading: Reading; offset: number }
  /** The staged bytes are unusable, and the reading is the whole file. */
  | { kind: 'afresh'; reading: Reading }
  | { kind: 'already whole' };

/**
 * Opens the source at the checkpoint's first gap if the site still has the same file. Otherwise opens it from the
 * start.
 */
export async function resume(
  source: Source,
  checkpoint: Checkpoint,
  staged: StagedFile,
  signal: AbortSignal,
): Promise<Resumption> {
  const pieces = new Pieces(checkpoint.file.size, checkpoint.ranges);
  const [gap] = pieces.unfinished();
  if (!gap) return { kind: 'already whole' };

  const offset = gap.written;
  const overlap = Math.min(OVERLAP_BYTES, offset);
  const response = await source.openRange(checkpoint.file, offset - overlap, pieces.endOf(gap), signal);
  if (response.kind === 'whole') return { kind: 'afresh', reading: response.reading };

  if (response.kind === 'range') {
    const { reading } = response;
    const compared = Math.min(OVERLAP_BYTES, Math.min(offset, reading.end ?? offset) - reading.start);
    const { head, stream } = await peek(reading.body, compared);
    const fits = (reading.file.size ?? 0) >= (checkpoint.ranges.at(-1)?.end ?? 0);
    if (fits && head.equals(await staged.read(reading.start, compared)))
      return { kind: 'resumed', reading: { ...reading, body: stream }, offset };
    reading.close();
  }
  return { kind: 'afresh', reading: await source.open(signal) };
}

const COPY_CHUNK_BYTES = 4 * MiB;

async function copyRanges(
  from: StagedFile,
  to: StagedFile,
  { ranges }: Checkpoint,
  signal: AbortSignal,
): Promise<void> {
  for (const { start, end } of ranges) {
    for (let position = start; position < end; position += COPY_CHUNK_BYTES) {
      signal.throwIfAborted();
      await to.write([await from.read(position, Math.min(COPY_CHUNK_BYTES, end - position))], position);
    }
  }
  await to.sync();
}

/**
 * Copies a contested checkpoint's bytes to a new file that belongs to this claim. Renaming would not be enough, because
 * the previous writer still has the file open. Returns null if the bytes are gone or the disk has no space for a second
 * copy. The download then restarts.
 */
export async function copyContested(
  { staging, queue }: WorkerDependencies,
  job: Job,
  contested: Checkpoint,
  staged: string,
  allowance: Allowance,
  signal: AbortSignal,
): Promise<Checkpoint | null> {
  const size = contested.ranges.at(-1)?.end ?? 0;
  const newCheckpoint = { ...contested, staged, contested: false };
  const from = await staging.reopen(contested.staged, size);
  if (!from) return null;
  let to: StagedFile | undefined;
  let kept: Checkpoint | null = newCheckpoint;
  try {
    await allowance.expect(0, size);
    to = await staging.create(newCheckpoint.staged);
    await copyRanges(from, to, contested, signal);
  } catch (error) {
    await staging.discard(newCheckpoint.staged);
    if (!(error instanceof TransferError && error.code === 'disk_full')) throw error;
    kept = null;
  } finally {
    from.close();
    to?.close();
  }
  if (!(await queue.saveCheckpoint(job, kept ?? { ...newCheckpoint, ranges: [], prefix: undefined }))) throw STOPPED;
  await staging.discard(contested.staged);
  return kept;
}
