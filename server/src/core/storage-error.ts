import { MINUTE } from '../lib/clock.ts';
import { systemCode, TransferError } from './transfer-error.ts';

const LASTING_CAUSES: Record<string, string> = {
  EACCES: 'Towline is not allowed there. Ask the admin to mend the permissions, then retry.',
  EPERM: 'Towline is not allowed there. Ask the admin to mend the permissions, then retry.',
  EROFS: 'the disk is read-only. Ask the admin to mend it, then retry.',
  ENOTDIR: 'a file has the name of the folder. Rename that file, then retry.',
  EEXIST: 'a file has the name of the folder. Rename that file, then retry.',
  ENAMETOOLONG: 'its folder and name are too long for this disk.',
  EFBIG: 'it is larger than this disk allows for one file.',
};

export function meansFullDisk(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(systemCode(error));
}

export function diskFull(detail = ''): TransferError {
  return new TransferError(
    'held',
    'disk_full',
    `The server's disk is full${detail}. The download goes on by itself once there is room.`,
  );
}

/** The transfers are woken when the disk is back, so they need not look often. */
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

/** Classifies an error of the server's own disk. The message leaves out the server's paths. */
export function storageError(cause: unknown): TransferError {
  if (cause instanceof TransferError) return cause;
  if (meansFullDisk(cause)) return diskFull();
  const code = systemCode(cause);
  const lasting = LASTING_CAUSES[code];
  return lasting
    ? new TransferError('permanent', 'storage_error', `The server's disk refused: ${lasting}`, { cause })
    : new TransferError('transient', 'storage_error', `The server's disk reported an error (${code || 'unknown'}).`, {
        cause,
      });
}

export function throwStorageError(cause: unknown): never {
  throw storageError(cause);
}

/** For `.catch`: something that is not there becomes null. */
export function nullIfMissing(error: unknown): null {
  if (['ENOENT', 'ENOTDIR'].includes(systemCode(error))) return null;
  throw error;
}
