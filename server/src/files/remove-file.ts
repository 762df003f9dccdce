import type { Sql } from '../db/database.ts';
import { removalDenialReason } from '../db/usage-rights.ts';
import type { RemoveFile } from '../model/removal.ts';
import { storageError } from '../model/storage-error.ts';
import { NothingWrittenError, TransferError } from '../model/transfer-error.ts';
import type { LocalFolders } from './local-folders.ts';
import type { Trash } from './trash/trash.ts';

/**
 * Creates the function that removes files. It checks the user's permission and the file's identity immediately before
 * the change, and moves a local file to the trash.
 */
export function createFileRemover(sql: Sql, folders: LocalFolders, trash: Trash): RemoveFile {
  return async ({ userId, location, path, reason, isIntended, perform = async () => {} }) => {
    const denialReason = await removalDenialReason(sql, userId, location.id);
    if (denialReason) throw new NothingWrittenError(new TransferError('permanent', 'not_permitted', denialReason));
    if (isIntended && !(await isIntended())) return null;

    const folder = await folders.at(location);
    if (!folder || reason === 'moved') return (await perform()) === false ? null : { trashId: null };
    const item = { folder, path, reason, userId };
    return (reason === 'replaced' ? trash.replace(item, perform) : trash.delete(item)).catch((error: unknown) => {
      // Only raw system errors are wrapped. Errors from `perform` are already classified.
      throw error instanceof Error && 'syscall' in error ? new NothingWrittenError(storageError(error)) : error;
    });
  };
}
