import { MINUTE } from '../lib/clock.ts';
import { systemCode, TransferError } from './transfer-error.ts';

const PERMANENT_CAUSES: Record<string, string> = {
  EACCES: 'Towline does not have permission to use the folder. Ask an admin to fix the permissions, then retry.',
  EPERM: 'Towline does not have permission to use the folder. Ask an admin to fix the permissions, then retry.',
  EROFS: 'the disk is read-only. Ask an admin to fix the disk, then retry.',
  ENOTDIR: 'a file has the same name as the folder. Rename that file and retry, or choose another folder.',
  EEXIST: 'a file has the same name as the folder. Rename that file and retry, or choose another folder.',
  ENAMETOOLONG: 'the path is too long for this disk.',
  EFBIG: 'the file is larger than the maximum file size of this disk.',
};

export function isDiskFullError(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(systemCode(error));
}

export function diskFull(detail = ''): TransferError {
  return new TransferError(
    'held',
    'disk_full',
    `The server's disk is full${detail}. The download will continue automatically when there is enough free space.`,
  );
}

/** The retry delay is long, because the transfers are woken as soon as the disk is mounted again. */
export function diskMissing(connectionName: string): TransferError {
  return new TransferError(
    'held',
    'disk_missing',
    `The disk for "${connectionName}" is not mounted. Transfers will continue when the disk is mounted again.`,
    { retryAfterMs: 5 * MINUTE },
  );
}

export function stagedCopyLost(): TransferError {
  return new TransferError(
    'transient',
    'staged_copy_lost',
    "Another program changed or removed the temporary copy of this file in the server's staging folder. The file must be downloaded again.",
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
    ? new TransferError('permanent', 'storage_error', `Disk error on the server: ${permanentCause}`, { cause })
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
