import { MINUTE } from '../lib/clock.ts';
import { systemCode, TransferError } from './transfer-error.ts';

const PERMANENT_CAUSES: Record<string, string> = {
  EACCES: 'Towline is not allowed there. Ask the admin to mend the permissions, then retry.',
  EPERM: 'Towline is not allowed there. Ask the admin to mend the permissions, then retry.',
  EROFS: 'the disk is read-only. Ask the admin to mend it, then retry.',
  ENOTDIR: 'a file has the name of the folder. Rename that file, then retry.',
  EEXIST: 'a file has the name of the folder. Rename that file, then retry.',
  ENAMETOOLONG: 'its folder and name are too long for this disk.',
  EFBIG: 'it is larger than this disk allows for one file.',
};

export function isDiskFullError(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(systemCode(error));
}

export function diskFull(detail = ''): TransferError {
  return new TransferError(
    'held',
    'disk_full',
    `The server's disk is full${detail}. The download goes on by itself once there is room.`,
  );
}

/** The retry delay is long, because the transfers are woken as soon as the disk is mounted again. */
export function diskMissing(connectionName: string): TransferError {
  return new TransferError(
    'held',
    'disk_missing',
    `The disk of "${connectionName}" is not mounted. Its transfers wait, and continue when the disk is back.`,
    { retryAfterMs: 5 * MINUTE },
  );
}

export function stagedCopyLost(): TransferError {
  return new TransferError(
    'transient',
    'staged_copy_lost',
    "Something outside Towline changed or removed this file's copy in the server's staging folder, so it must come again.",
  );
}

export function isStagedCopyLost(error: unknown): boolean {
  return error instanceof TransferError && error.code === 'staged_copy_lost';
}

/** Classifies an error from the server's own disk. The message omits local paths. */
export function storageError(cause: unknown): TransferError {
  if (cause instanceof TransferError) return cause;
  if (isDiskFullError(cause)) return diskFull();
  const code = systemCode(cause);
  const permanentCause = PERMANENT_CAUSES[code];
  return permanentCause
    ? new TransferError('permanent', 'storage_error', `The server's disk refused: ${permanentCause}`, { cause })
    : new TransferError('transient', 'storage_error', `The server's disk reported an error (${code || 'unknown'}).`, {
        cause,
      });
}

export function throwStorageError(cause: unknown): never {
  throw storageError(cause);
}

/** For `.catch`: turns a missing file or folder into null. */
export function nullIfMissing(error: unknown): null {
  if (['ENOENT', 'ENOTDIR'].includes(systemCode(error))) return null;
  throw error;
}
