import type { Job } from '../core/job.ts';
import { NothingWritten, TransferError } from '../core/transfer-error.ts';
import type { EngineDependencies } from './step.ts';

/** As a taken name, the failure offers "Keep both", and "Replace it" to those who may replace the file. */
function refused(path: string, reason: string): NothingWritten {
  return new NothingWritten(new TransferError('permanent', 'name_taken', `"${path}" is there already. ${reason}`));
}

/** Runs a write that replaces the file at `path`, and resolves to the write's result. */
export async function replacing<Result extends string | undefined>(
  { removeFile, queue }: EngineDependencies,
  job: Job,
  path: string,
  write: () => Promise<Result>,
): Promise<Result> {
  const { replacedBy } = job.options;
  let written: { result: Result } | undefined;
  await removeFile({
    userId: replacedBy ?? job.senderId,
    location: job.destination,
    path,
    reason: 'replaced',
    // A user who pressed "Replace it" has chosen to replace the present file. An upload may be delivered at a set time.
    isIntended: async () =>
      Boolean(replacedBy) || job.source.kind === 'upload' || !(await queue.isSuperseded(job, path)),
    async perform() {
      written = { result: await write() };
      return written.result === 'published' || written.result === 'written';
    },
  }).catch((error: unknown) => {
    throw error instanceof TransferError && error.code === 'not_permitted' ? refused(path, error.message) : error;
  });
  if (!written) throw refused(path, 'A later transfer or run has saved that file, which may be newer.');
  return written.result;
}
