import { SECOND } from '@towline/shared';
import { SpeedMeter } from '../../lib/speed-meter.ts';
import type { Commit } from '../../model/job.ts';
import type { Content } from '../../model/remote.ts';
import type { Digest } from '../../model/staging.ts';
import { stagedCopyLost } from '../../model/storage-error.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { WorkerDependencies } from '../step.ts';

/** A staged copy that is open for one upload. It is hashed again while it is read, so only verified bytes are published. */
export interface OutgoingCopy extends Content {
  /** The staged file's stamp when it was opened. */
  stamp: string;
  progress(): { sentBytes: number; bytesPerSecond: number };
  /** Throws unless the file still has its SHA-256. */
  verify(): Promise<void>;
  /** Call after the upload. A file that was linked instead of read is checked only by its stamp. */
  checkUnchanged(): Promise<void>;
  close(): void;
}

export async function openCopy({ staging, clock }: WorkerDependencies, copy: Commit): Promise<OutgoingCopy> {
  const { size, sha256, date } = copy;
  const staged = await staging.reopen(copy.staged, size);
  if (!staged) throw stagedCopyLost();
  const stamp = await staged.stamp().catch((error: unknown) => {
    staged.close();
    throw error;
  });
  const meter = new SpeedMeter(3 * SECOND, clock.now());
  let sentBytes = 0;
  let digest: Digest | undefined;
  let hashing: Promise<string> | undefined;
  const hash = (): Promise<string> => {
    digest ??= staged.digest('sha256');
    hashing ??= digest.finish(size);
    hashing.catch(() => {});
    return hashing;
  };
  const verify = async (): Promise<void> => {
    if ((await hash()) !== sha256) throw stagedCopyLost();
  };
  return {
    size,
    date,
    stamp,
    path: staged.path,
    read(position, length) {
      void hash();
      return staged.read(position, length);
    },
    hash: async (algorithm) => (algorithm === 'sha256' ? sha256 : staged.digest(algorithm).finish(size)),
    reportSent(bytes, { earlier = false } = {}) {
      sentBytes += bytes;
      if (!earlier) meter.add(bytes, clock.now());
    },
    progress: () => ({ sentBytes, bytesPerSecond: Math.round(meter.rate(clock.now())) }),
    verify,
    async checkUnchanged() {
      if (hashing || stamp !== copy.stamp) await verify();
      if ((await staged.stamp()) === stamp) return;
      // The error is transient, because only the timestamp may have changed. The next attempt's hash check will decide.
      throw new TransferError(
        'transient',
        'storage_error',
        'The temporary copy of the file was modified while it was being sent.',
      );
    },
    close() {
      digest?.abandon();
      staged.close();
    },
  };
}
